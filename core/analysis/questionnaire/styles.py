"""Our rule for naming a person's response style. It isn't the paper's, which we haven't seen.

It asks how a person would answer if their traits were like everyone's, so that it depends on their
thresholds and σ alone, and compares that with the average person.
"""

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats, Ints
from ...models.likelihood import between
from ...models.questionnaire.fit import QuestionnaireFit
from ...models.questionnaire.person import PROBIT
from .population import traits

# The odds ratio, against the average person, from which each style gets its name. People differ
# most in their use of the ends.
MARKED = {"midpoint": 1.5, "extreme": 2.0, "left": 1.5, "right": 1.5}
STYLES = (*MARKED, "other")


def styles(fit: QuestionnaireFit, positions: Ints, n_categories: int) -> pd.Categorical:
    """`positions` are the places of the model's categories on the response scale."""
    mean, covariance = traits(fit.population, "latent_sigma")
    # Of answers to plain and reversed items alike, in units of σ
    spread = np.sqrt(1 + np.mean(mean**2 + covariance.diagonal()))
    cuts = fit.persons.thresholds / (fit.persons.sigma[:, None] * spread)
    shares = np.zeros((len(cuts), n_categories))
    shares[:, positions] = between(PROBIT.cdf(cuts))
    return name_styles(shares)


def name_styles(shares: Floats) -> pd.Categorical:
    """From persons × categories shares of answers. Of several styles, the most marked wins."""
    offset = np.arange(shares.shape[1]) - (shares.shape[1] - 1) / 2
    middle, ends = np.abs(offset) < 1, np.abs(offset) == offset.max()

    def odds_ratio(these: Bools, those: Bools) -> Floats:
        first, second = shares @ these + 1e-9, shares @ those + 1e-9
        return first / second * second.mean() / first.mean()

    right = odds_ratio(offset > 0, offset < 0)
    ratios = [odds_ratio(middle, ~middle), odds_ratio(ends, ~ends), 1 / right, right]
    strengths = np.log(ratios) / np.log(list(MARKED.values()))[:, None]
    codes = np.argmax([*strengths, np.ones(len(shares))], axis=0)
    return pd.Categorical.from_codes(codes, STYLES)
