"""The parts that a model is built from: sets of parameters, and how they reach the ratings."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...arrays import Floats, Ints


class Prior(NamedTuple):
    """A half-normal prior on an effect's SD, which ends at a limit."""

    scale: float
    limit: float


# Where the ratings can't tell an effect from noise, its SD settles near its prior's scale.
ITEM, PARTICIPANT = Prior(2.5, 10.0), Prior(1.25, 10.0)  # u and v
CONTRAST = Prior(0.75, 3.0)  # d: per group, or per SD of the slope's number
LOG = Prior(0.6, 1.5)  # a, b, and the logs of raters' gaps and stretches


class Term:
    """A vector of parameters for each of some levels, which moves two of each rating's predictors.

    Ratings that share a level and a Jacobian make a cell, and most of the algebra is done per cell.
    A random term, which has priors, moves η and t. A population term moves η and ω.
    """

    def __init__(
        self,
        level: Ints,
        n_levels: int,
        size: int,
        variant: Ints | None = None,
        priors: tuple[Prior, ...] = (),
    ):
        """`level` and `variant` are given per rating, and kept per cell."""
        self.shape, self.random = (n_levels, size), bool(priors)
        self.rows = slice(0, 2) if priors else slice(0, 3, 2)
        self.rated = np.bincount(level, minlength=n_levels) > 0
        if variant is None:
            self.cell = level
            self.level, self.variant = np.arange(n_levels), np.zeros(n_levels, int)
        else:
            n_variants = variant.max() + 1
            keys, self.cell = np.unique(level * n_variants + variant, return_inverse=True)
            self.level, self.variant = np.divmod(keys, n_variants)
        n_cells = len(self.level)
        columns = np.tile((self.level[:, None] * size + np.arange(size)).ravel(), 2)
        self._matrix = sparse.csr_array(
            (np.zeros(len(columns)), columns, np.arange(2 * n_cells + 1) * size),
            shape=(2 * n_cells, n_levels * size),
        )
        self._transpose = self._matrix.T  # shares the data
        self.jacobian = self._matrix.data.reshape(2, n_cells, size)  # the model fills it in
        self.gain: Floats | None = None  # per rating, a multiplier of the Jacobian's row for η
        self.logs = np.zeros(size, bool)  # the parameters that reach η through exp
        # The place of a scale effect. Its mean is held at 0, and it correlates with no other.
        self.centred: int | None = None
        self.scales, self.limits = np.reshape(priors, (-1, 2)).T
        self.n_means = 1  # how many means of the levels the population's parameters take up

    @cached_property
    def free(self) -> Ints:
        """The entries of a flattened Σ that are estimated."""
        apart = np.arange(self.shape[1]) == self.centred
        return np.flatnonzero(apart == apart[:, None])

    def to_ratings(self, values: Floats) -> Floats:
        """Jx: from the levels' parameters to the ratings' two predictors."""
        moved = (self._matrix @ values.ravel()).reshape(2, -1).take(self.cell, axis=1)
        if self.gain is not None:
            moved[0] *= self.gain
        return moved

    def to_levels(self, gradient: Floats) -> Floats:
        """J′g: from a gradient by the two predictors to one by the parameters."""
        return (self._transpose @ self._per_cell(gradient, (1, 0)).ravel()).reshape(self.shape)

    def variances(self, covariance: Floats) -> Floats:
        """JVJ′ for every rating."""
        half = (self._matrix @ covariance.reshape(-1, self.shape[1])).reshape(self.jacobian.shape)
        pairs = [
            np.einsum("cd,cd->c", half[r], self.jacobian[s]) for r, s in ((0, 0), (0, 1), (1, 1))
        ]
        return np.array(pairs).take(self.cell, axis=1)

    def precision(self, sites: Floats) -> Floats:
        """ΣJ′ΛJ for every level."""
        summed, (first, second) = self._per_cell(sites, (2, 1, 0))[:, :, None], self.jacobian
        half = summed[:2] * first + summed[1:] * second
        size = self.shape[1]
        return (self._transpose @ half.reshape(-1, size)).reshape(-1, size, size)

    def _per_cell(self, rows: Floats, gains: tuple[int, ...]) -> Floats:
        if self.gain is not None:
            rows = np.array(
                [row * self.gain**power for row, power in zip(rows, gains, strict=True)]
            )
        return np.array([np.bincount(self.cell, row, len(self.level)) for row in rows])
