"""A term's parameters, and the Jacobian through which they reach the ratings' predictors."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...arrays import Floats, Ints
from ..spec import Effect


class Column(NamedTuple):
    """One of the parameters that each level of a block has."""

    effect: Effect
    values: Floats  # of its predictor, for each rating
    widths: Floats  # how much it adds to the log width of each inner category


class Block:
    """A vector of parameters for each level of a factor. Fixed effects have a single level.

    Ratings that share a level and a Jacobian make a cell, and most of the algebra is done per cell.
    """

    def __init__(self, level: Ints, n_levels: int, columns: list[Column], key: Ints, rows: slice):
        """Ratings with the same `key` share a cell. `rows` are the predictors that it moves."""
        _, self.first, self.cell = np.unique(key, return_index=True, return_inverse=True)
        self.level, self.rows, self.shape = level[self.first], rows, (n_levels, len(columns))
        self.rated = np.bincount(level, minlength=n_levels) > 0
        self.effects = [column.effect for column in columns]
        self.values = np.column_stack([column.values[self.first] for column in columns])
        self.widths = np.array([column.widths for column in columns])
        self.logs = self.acts_on("log width", "log stretch")  # these reach η through exp
        self.scale, self.gain = (
            next(map(int, np.flatnonzero(self.acts_on(target))), None)
            for target in ("log scale", "gain")
        )
        self.centred = self.gain if self.scale is None else self.scale  # its mean sets the unit
        # The places of the effects whose means over the levels are held at 0.
        self.held = [] if self.centred is None else [self.centred]
        self.linear = self.acts_on("location", "log scale")
        # For each rating, the stretch or gain that multiplies the Jacobian's row for η.
        self.multiplier: Floats | None = None

        self.n_rows = len(range(3)[rows])
        n_cells, size = self.values.shape
        places = np.tile((self.level[:, None] * size + np.arange(size)).ravel(), self.n_rows)
        self._matrix = sparse.csr_array(
            (np.zeros(len(places)), places, np.arange(self.n_rows * n_cells + 1) * size),
            shape=(self.n_rows * n_cells, n_levels * size),
        )
        self._transpose = self._matrix.T  # shares the data
        self.jacobian = self._matrix.data.reshape(self.n_rows, n_cells, size)
        self.jacobian[0] = self.values * self.acts_on("location")
        if self.scale is not None:
            self.jacobian[1] = self.values * self.acts_on("log scale")

    def acts_on(self, *targets: str) -> np.ndarray:
        """Which columns act on one of these parts of the model."""
        return np.array([effect.acts_on in targets for effect in self.effects])

    def to_ratings(self, values: Floats) -> Floats:
        """Jx: from the levels' parameters to the ratings' predictors."""
        moved = (self._matrix @ values.ravel()).reshape(self.n_rows, -1).take(self.cell, axis=1)
        if self.multiplier is not None:
            moved[0] *= self.multiplier
        return moved

    def to_levels(self, gradient: Floats) -> Floats:
        """J′g: from a gradient by the predictors to one by the parameters."""
        summed = [self._per_cell(row, j == 0) for j, row in enumerate(gradient)]
        return (self._transpose @ np.concatenate(summed)).reshape(self.shape)

    def variances(self, covariance: Floats) -> Floats:
        """JVJ′ for every rating."""
        half = (self._matrix @ covariance.reshape(-1, self.shape[1])).reshape(self.jacobian.shape)
        result = np.einsum("rcd,scd->rsc", half, self.jacobian).take(self.cell, axis=2)
        if self.multiplier is not None:
            result[0] *= self.multiplier
            result[:, 0] *= self.multiplier
        return result

    def precision(self, sites: Floats) -> Floats:
        """ΣJ′ΛJ for every level."""
        size, summed = self.shape[1], np.empty((self.n_rows, self.n_rows, len(self.level)))
        for r in range(self.n_rows):
            for s in range(r + 1):
                summed[r, s] = summed[s, r] = self._per_cell(sites[r, s], (r == 0) + (s == 0))
        half = np.einsum("rsc,scd->rcd", summed, self.jacobian)
        return (self._transpose @ half.reshape(-1, size)).reshape(-1, size, size)

    def _per_cell(self, row: Floats, power: int) -> Floats:
        if self.multiplier is not None and power:
            row = row * self.multiplier**power
        return np.bincount(self.cell, row, len(self.level))


class GainBlock(Block):
    """Participants' effects with a gain, whose column of the Jacobian differs within a cell."""

    item_means: Floats  # that column, for each rating; the model keeps it up to date

    @cached_property
    def _level(self) -> Ints:
        return self.level[self.cell]

    def to_ratings(self, values: Floats) -> Floats:
        moved = super().to_ratings(values)
        moved[0] += self.item_means * values[:, self.gain].take(self._level)
        return moved

    def to_levels(self, gradient: Floats) -> Floats:
        result = super().to_levels(gradient)
        result[:, self.gain] = np.bincount(self._level, self.item_means * gradient[0], len(result))
        return result

    def variances(self, covariance: Floats) -> Floats:
        result, with_gain = super().variances(covariance), covariance[:, self.gain]
        result[0] += self.item_means * super().to_ratings(with_gain)
        result[:, 0] += self.item_means * self.to_ratings(with_gain)
        return result

    def precision(self, sites: Floats) -> Floats:
        result = super().precision(sites)
        result[:, self.gain] = result[..., self.gain] = self.to_levels(self.item_means * sites[0])
        return result


class SharedBlock:
    """Intercepts that have no sites, such as those of lists and of families of items.

    Each rating has a `host`, such as its item, and gets that row of `loadings` times the effects.
    """

    rows, centred, linear, logs = slice(0, 1), None, np.ones(1, bool), np.zeros(1, bool)

    def __init__(self, host: Ints, loadings: sparse.csr_array):
        self.host, self.loadings, self.shape = host, loadings, (loadings.shape[1], 1)
        self.multiplier: Floats | None = None
        self.held: list[int] = []
        self._squares = loadings.power(2).T
        self.rated = self.to_levels(np.ones((1, len(host))))[:, 0] > 0

    def to_ratings(self, values: Floats) -> Floats:
        return self._multiplied((self.loadings @ values[:, 0])[None, self.host], 1)

    def to_levels(self, gradient: Floats) -> Floats:
        return (self.loadings.T @ self._per_host(self._multiplied(gradient[0], 1)))[:, None]

    def precision(self, sites: Floats) -> Floats:
        """Only the diagonal of J′ΛJ."""
        return (self._squares @ self._per_host(self._multiplied(sites[0, 0], 2)))[:, None, None]

    def _multiplied(self, row: Floats, power: int) -> Floats:
        return row if self.multiplier is None else row * self.multiplier**power

    def _per_host(self, row: Floats) -> Floats:
        return np.bincount(self.host, row, self.loadings.shape[0])


def same_rows(*columns: np.ndarray) -> Ints:
    """A number for each distinct combination of these columns' values."""
    key = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        if np.ptp(column):
            _, code = np.unique(column, return_inverse=True)
            key = (
                np.unique(key * (code.max() + 1) + code, return_inverse=True)[1]
                if key.any()
                else code
            )
    return key
