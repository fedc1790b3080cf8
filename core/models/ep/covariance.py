"""How the levels of a random term vary: its covariance Σ, given the levels' posteriors.

Σ has the prior |Σ|^½ · exp(−Σ_d σ_d² / 2s_d²) on the scale of log Σ. For one SD that is a
half-normal. It keeps Σ off zero, where every interval would collapse to a point (Chung,
Rabe-Hesketh, Dorie, Gelman and Liu, 2013, "A nondegenerate penalized likelihood estimator for
variance parameters in multilevel models", Psychometrika 78). Fisher scoring finds its mode.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ...arrays import Bools, Floats, Ints
from ..matrices import stepped
from ..spec import Effect, Term

MAX_VARIANCE_RATIO = 2.0  # no posterior variance may be more than this many times the prior's
# The scale s of an SD's prior, and the SD's limit. Where the ratings can't tell an effect from
# noise, its SD settles near that scale. Locations are in SDs of the link's distribution.
ITEM_PRIOR, INTERCEPT_PRIOR = (2.5, 10.0), (1.25, 10.0)  # u; v and any other intercept
CONTRAST_PRIOR = (0.75, 3.0)  # d: per group, or per SD of the slope's number
LOG_PRIOR = (0.6, 1.5)  # effects on a log scale, width or stretch
GAIN_PRIOR = (0.6, 3.0)


@dataclass
class CovariancePrior:
    scales: Floats
    limits: Floats
    free: Bools  # the entries of Σ that are estimated
    left: float  # the share of the levels' degrees of freedom that fixed effects leave, as in REML

    @classmethod
    def of(cls, term: Term, effects: list[Effect], unit: float, left: float) -> Self:
        intercept = ITEM_PRIOR if term.factor == "item" else INTERCEPT_PRIOR
        priors = [
            np.multiply(unit, CONTRAST_PRIOR if effect.predictor else intercept)
            if effect.acts_on == "location"
            else (GAIN_PRIOR if effect.acts_on == "gain" else LOG_PRIOR)
            for effect in effects
        ]
        sets = {
            "unstructured": np.zeros(len(effects)),
            "diagonal": np.arange(len(effects)),
            "by target": np.array([effect.acts_on for effect in effects]),
        }[term.covariance]
        scales, limits = np.array(priors).T
        return cls(scales, limits, sets == sets[:, None], left)

    def part(self, kept: Ints) -> Self:
        """The prior for some of the effects."""
        free = self.free[np.ix_(kept, kept)]
        return replace(self, scales=self.scales[kept], limits=self.limits[kept], free=free)


class Posterior(NamedTuple):
    """The levels' covariances V, with what is needed to take a site out of them."""

    covariance: Floats
    most: Floats  # the largest share of a level's precision that one rating can plausibly hold


def posterior(sigma: Floats, precision: Floats) -> Posterior:
    """V = (Σ⁻¹ + Λ)⁻¹, kept proper even where the ratings' precision Λ is negative."""
    root = np.linalg.cholesky(sigma)
    values, vectors = np.linalg.eigh(root.T @ precision @ root)
    values = np.maximum(1 + values, 1 / MAX_VARIANCE_RATIO)
    half = root @ vectors / np.sqrt(values)[:, None, :]
    return Posterior(
        half @ np.swapaxes(half, 1, 2), 1 - 1 / (MAX_VARIANCE_RATIO * np.maximum(values[:, -1], 1))
    )


class CovarianceUpdate:
    """Fisher scoring for Σ, in the coordinates Δ of Σ = R exp(Δ) R′."""

    def __init__(
        self,
        prior: CovariancePrior,
        sigma: Floats,
        mean: Floats,
        covariance: Floats,
        reliability: float | None = None,
    ):
        """`reliability` is that of a typical effect, where it isn't the levels' own."""
        self.prior, self.root, self.free = prior, np.linalg.cholesky(sigma), prior.free.ravel()
        white, size = np.linalg.inv(self.root), len(sigma)
        identity, m = np.eye(size), mean @ white.T
        # Γ, the share of each level's prior variance that its ratings explain.
        explained = (identity - white @ covariance @ white.T).reshape(len(m), -1)
        penalty = (self.root.T / prior.scales**2) @ self.root
        gradient = (m.T @ m + identity - penalty).ravel() - prior.left * explained.sum(axis=0)

        from_prior = np.outer(identity, identity / 2 + penalty)
        typical = explained if reliability is None else np.full_like(explained, reliability)
        from_levels = prior.left * explained.T @ typical
        products = (from_levels + from_prior + from_prior.T).reshape((size,) * 4)
        information = products.swapaxes(1, 2).reshape(size**2, -1)
        self.gradient = gradient[self.free] / 2
        self.information = information[self.free][:, self.free] / 2

    def updated(self) -> Floats:
        """Σ after a step, within the prior's limits."""
        step = np.zeros_like(self.root)
        step[self.prior.free] = np.linalg.solve(self.information, self.gradient)
        sigma = stepped(self.root, step)
        shrink = np.minimum(self.prior.limits / np.sqrt(sigma.diagonal()), 1)
        return sigma * shrink * shrink[:, None]

    def log_sd_variance(self, direction: Floats) -> float:
        """The posterior variance of the log SD of a linear combination of the effects."""
        white = direction @ self.root
        slope = np.outer(white, white).ravel()[self.free] / (2 * white @ white)
        return float(slope @ np.linalg.solve(self.information, slope))
