"""How the levels of a random term vary: its covariance Σ, given the levels' posteriors.

Each block of Σ has the prior |Σ|^½ · exp(−Σ_d σ_d² / 2s_d²) on the scale of log Σ. For one SD
that is a half-normal. It keeps Σ off zero, where every interval would collapse to a point.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from .terms import Block, Term

WIDEST = 2.0  # no posterior variance may be more than this many times the prior's


class Posterior(NamedTuple):
    """The levels' covariances V, with what is needed to take a site out of them."""

    covariance: Floats
    most: Floats  # the largest share of a level's precision that one rating can plausibly hold


def symmetric(function: Callable[[Floats], Floats], matrix: Floats) -> Floats:
    """A function of a symmetric matrix, through its eigenvalues."""
    values, vectors = np.linalg.eigh(matrix)
    return (vectors * function(values)[..., None, :]) @ np.swapaxes(vectors, -1, -2)


def posterior(sigma: Floats, precision: Floats) -> Posterior:
    """V = (Σ⁻¹ + Λ)⁻¹, kept proper even where the ratings' precision Λ is negative."""
    root = np.linalg.cholesky(sigma)
    values, vectors = np.linalg.eigh(root.T @ precision @ root)
    values = np.maximum(1 + values, 1 / WIDEST)
    half = root @ vectors / np.sqrt(values)[:, None, :]
    return Posterior(
        half @ np.swapaxes(half, 1, 2), 1 - 1 / (WIDEST * np.maximum(values[:, -1], 1))
    )


class Scoring:
    """Fisher scoring for one block, in the coordinates Δ of Σ = R exp(Δ) R′."""

    def __init__(self, term: Term, block: Block, sigma: Floats, mean: Floats, covariance: Floats):
        self.root, self.limits = (
            np.linalg.cholesky(sigma[block.grid]),
            term.limits[block.grid[1][0]],
        )
        white, size = np.linalg.inv(self.root), len(block.dims)
        identity = np.eye(size)
        m = mean[:, block.dims] @ white.T
        # Γ, the share of each level's prior variance that its ratings explain.
        learnt = identity - white @ covariance[:, *block.grid] @ white.T
        free = max(1 - term.n_means / term.rated.sum(), 0)  # as in REML
        prior = (self.root.T / [prior.scale**2 for prior in block.priors]) @ self.root
        self.gradient = (m.T @ m - free * learnt.sum(axis=0) + identity - prior) / 2

        flat = learnt.reshape(len(m), -1)
        fisher = free * (flat.T @ flat).reshape((size,) * 4).swapaxes(1, 2)
        bent = np.multiply.outer(identity, identity + 2 * prior).swapaxes(1, 2)
        both = fisher + (bent + bent.transpose(1, 0, 3, 2)) / 2
        self.information = both.reshape(size**2, size**2) / 2

    def improved(self) -> Floats:
        """The block of Σ after a step, in which no variance changes by more than a factor e."""
        step = np.linalg.solve(self.information, self.gradient.ravel()).reshape(self.root.shape)
        sigma = self.root @ symmetric(lambda x: np.exp(np.clip(x, -1, 1)), step) @ self.root.T
        shrink = np.minimum(self.limits / np.sqrt(np.diag(sigma)), 1)
        return sigma * np.outer(shrink, shrink)

    def log_sd_variance(self, direction: Floats) -> float:
        """The posterior variance of the log SD of a linear combination of the block's effects."""
        white = direction @ self.root
        slope = np.outer(white, white).ravel() / (2 * white @ white)
        return float(slope @ np.linalg.solve(self.information, slope))
