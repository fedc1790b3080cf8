"""How the levels of a random term vary: its covariance Σ, given the levels' posteriors.

Σ has the prior |Σ|^½ · exp(−Σ_d σ_d² / 2s_d²) on the scale of log Σ. For one SD that is a
half-normal. It keeps Σ off zero, where every interval would collapse to a point (Chung,
Rabe-Hesketh, Dorie, Gelman and Liu, 2013, "A nondegenerate penalized likelihood estimator for
variance parameters in multilevel models", Psychometrika 78). Fisher scoring finds its mode.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ..matrices import stepped
from .terms import Term

MAX_VARIANCE_RATIO = 2.0  # no posterior variance may be more than this many times the prior's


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

    def __init__(self, term: Term, sigma: Floats, mean: Floats, covariance: Floats):
        self.term, self.root = term, np.linalg.cholesky(sigma)
        white, size = np.linalg.inv(self.root), len(sigma)
        identity, m = np.eye(size), mean @ white.T
        # Γ, the share of each level's prior variance that its ratings explain.
        explained = (identity - white @ covariance @ white.T).reshape(len(m), -1)
        left = max(1 - term.n_means / np.count_nonzero(term.rated), 0)  # as in REML
        prior = (self.root.T / term.scales**2) @ self.root
        gradient = (m.T @ m + identity - prior).ravel() - left * explained.sum(axis=0)

        prior_information = np.outer(identity, identity / 2 + prior)
        products = (
            left * explained.T @ explained + prior_information + prior_information.T
        ).reshape((size,) * 4)
        information = products.swapaxes(1, 2).reshape(size**2, -1)
        self.gradient = gradient[term.free] / 2
        self.information = information[term.free][:, term.free] / 2

    def updated(self) -> Floats:
        """Σ after a step, within the term's limits."""
        step = np.zeros_like(self.root)
        step.flat[self.term.free] = np.linalg.solve(self.information, self.gradient)
        sigma = stepped(self.root, step)
        shrink = np.minimum(self.term.limits / np.sqrt(sigma.diagonal()), 1)
        return sigma * shrink * shrink[:, None]

    def log_sd_variance(self, direction: Floats) -> float:
        """The posterior variance of the log SD of a linear combination of the effects."""
        white = direction @ self.root
        slope = np.outer(white, white).ravel()[self.term.free] / (2 * white @ white)
        return float(slope @ np.linalg.solve(self.information, slope))
