"""The rater-by-item term: repeats of a rating by one rater, whose noise is correlated.

The unit is the whole noise of one rating, so each rating alone has the likelihood that it would
have without the term. A pair's m ratings then count as m / (1 + (m − 1)r), Kish's design effect,
where r is the correlation of their scores. Each likelihood is raised to its share of that, and
fitted by power EP (Minka, 2004, "Power EP", Microsoft Research report MSR-TR-2004-149).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, ndtri

from ...arrays import Floats
from ..design import Design
from ..links import LINKS, Link
from ..normal import normal_nodes

NODES, WEIGHTS = normal_nodes(41)
PROBIT = LINKS["probit"]
MOST_SHARE = (
    0.98  # of the noise's variance; beyond it a pair's likelihood is too sharp for the nodes
)


class PairFit(NamedTuple):
    sd: float
    se: float
    log_likelihood_gain: float  # of the pairs' likelihood over their ratings' weighted ones


class Repeats:
    def __init__(self, design: Design):
        self.pair = design.factor("pair").level
        self.counts = np.bincount(self.pair)
        self.others = (self.counts - 1)[self.pair]

    def powers(self, correlation: Floats) -> Floats:
        """How much each rating counts."""
        return 1 / (1 + self.others * correlation.clip(0, 1))

    def score_correlation(self, score: Floats, information: Floats) -> float:
        """r, from how much less the scores vary within pairs than the information implies."""
        apart = score - (np.bincount(self.pair, score) / self.counts)[self.pair]
        expected = float(information @ (self.others / (self.others + 1)))
        return float(np.clip(1 - apart @ apart / max(expected, 1e-12), 0, 1))

    def fit(
        self,
        link: Link,
        predictors: Floats,
        reach: Floats,
        variance: Floats,
        shift: Floats,
        powers: Floats,
    ) -> PairFit:
        """The term's SD, by maximum likelihood for whole pairs at their cavities.

        The bounds are taken to the normal scale, so repeats have a normal copula under every link.
        `shift` is how far each rating moves its η from the cavity, whose variance is given.
        """
        from scipy.optimize import minimize_scalar  # slow to import, and seldom needed

        precision = np.exp(predictors[1]) if len(predictors) == 3 else 1.0
        eta = predictors[0] - np.bincount(self.pair, shift)[self.pair]
        bounds = (reach * np.exp(predictors[-1]) - eta) * precision
        bounds = ndtri(link.cdf(bounds).clip(1e-15, 1 - 1e-15))
        variance = variance * (precision / link.sd) ** 2

        def cost(share: float) -> float:
            shared, own = np.sqrt(share + variance), np.sqrt(1 - share)
            logs = [
                np.bincount(self.pair, PROBIT.log_mass(*(bounds - node * shared) / own))
                for node in NODES
            ]
            return -float(logsumexp(logs, axis=0, b=WEIGHTS[:, None]).sum())

        step = 0.005
        best = minimize_scalar(cost, bounds=(step, MOST_SHARE), options={"xatol": 1e-3})
        information = (cost(best.x - step) - 2 * best.fun + cost(best.x + step)) / step**2
        sd, apart = np.sqrt(best.x), powers @ PROBIT.log_mass(*bounds / np.sqrt(1 + variance))
        se = 1 / (2 * sd * np.sqrt(max(information, 1)))
        return PairFit(link.sd * sd, link.sd * se, -best.fun - apart)
