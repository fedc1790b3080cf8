"""Linear algebra for two crossed effects.

The effects b have the curvature H = Z′WZ + Φ⁻¹, where Z picks each rating's two levels, W holds the
ratings' weights and Φ the effects' variances. Call the factor with more levels the rows, and the
other the columns. Then H = [[R, X], [X′, C]] with R and C diagonal, and eliminating the rows leaves
S = C − X′R⁻¹X, which is only as large as the smaller factor.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ...arrays import Floats, Ints
from ..design import Design
from .schur import split_into_blocks

FACTORS = ("item", "participant")


class Crossed:
    """A design's ratings and rated levels, sorted so that H is quick to work with.

    A factor that isn't fitted gets a single level, whose variance the caller holds at zero.
    """

    def __init__(self, design: Design, fitted: tuple[str, ...]):
        nobody = np.zeros(len(design.item), np.intp)
        codes = {name: getattr(design, name) if name in fitted else nobody for name in FACTORS}
        counts = {name: np.bincount(code) for name, code in codes.items()}
        linked = dict(zip(FACTORS, design.linked_sets, strict=True)) if len(fitted) == 2 else {}
        self.factors = sorted(FACTORS, key=lambda name: -np.count_nonzero(counts[name]))
        self.levels: dict[str, Ints] = {}  # for each place in b, the level's number in the design
        places, sets = [], []
        for name in self.factors:
            rated = np.flatnonzero(counts[name])
            label = linked[name][rated] if linked else np.zeros_like(rated)
            order = np.lexsort((counts[name][rated], label))
            self.levels[name] = rated[order]
            place = np.empty(len(counts[name]), np.intp)
            place[rated[order]] = np.arange(len(rated))
            places.append(place[codes[name]])
            sets.append(label[order])
        self.n_rows, self.n_columns = self.sizes = [len(one) for one in sets]
        self.order = np.argsort(places[0] * self.n_columns + places[1], kind="stable")
        self.row, self.column = places[0][self.order], places[1][self.order]
        self.starts = np.searchsorted(self.row, np.arange(self.n_rows + 1))
        self.blocks = split_into_blocks(self.starts, self.row, self.column, *sets)
        self.pattern = (self.column.astype(np.int32), self.starts.astype(np.int32))

    @property
    def largest(self) -> int:
        """The order of the largest matrix to invert."""
        return max(block.n_columns for block in self.blocks)

    @property
    def large(self) -> bool:
        """Whether inverting S takes much longer than a pass over the ratings."""
        return self.largest > 150

    def at_ratings(self, b: Floats) -> Floats:
        """Zb: each rating's two effects, added."""
        return b[: self.n_rows].take(self.row) + b[self.n_rows :].take(self.column)

    def total(self, x: Floats) -> Floats:
        """Z′x: the sum over each level's ratings."""
        return np.concatenate([self.row_total(x), np.bincount(self.column, x)])

    def row_total(self, x: Floats) -> Floats:
        return np.add.reduceat(x, self.starts[:-1])

    def per_level(self, two: Floats) -> Floats:
        """A value for the rows and one for the columns, repeated for every level."""
        return np.repeat(two, self.sizes)

    def by_factor(self, x: Floats) -> Floats:
        """Two columns: x on the rows' levels alone, and on the columns' alone."""
        both = np.zeros((len(x), 2))
        both[: self.n_rows, 0], both[self.n_rows :, 1] = x[: self.n_rows], x[self.n_rows :]
        return both

    def unsorted(self, name: str, x: Floats, n_levels: int, unrated: float) -> Floats:
        """One factor's part of x, in the design's order."""
        result = np.full(n_levels, unrated)
        result[self.levels[name]] = np.split(x, [self.n_rows])[self.factors.index(name)]
        return result


@dataclass(frozen=True)
class Inverse:
    """The parts of H⁻¹ that the Laplace approximation and its gradient need."""

    log_det: float  # log |H|
    variance: Floats  # diag(H⁻¹): each effect's conditional variance
    leverage: Floats  # diag(ZH⁻¹Z′): that of each rating's latent mean
    blocks: tuple[Floats, ...] | None  # S⁻¹, unless it was approximated


class Hessian:
    """H, for one set of weights and variances."""

    def __init__(self, crossed: Crossed, weight: Floats, precision: Floats, floor: float = 1.0):
        self.crossed, self.weight = crossed, weight
        self.level_weight = crossed.total(weight)
        # Only the cauchit link has negative weights, and so needs the floor.
        self.diagonal = np.maximum(self.level_weight + precision, floor * precision)
        self.r, self.c = self.diagonal[: crossed.n_rows], self.diagonal[crossed.n_rows :]
        shape = (crossed.n_rows, crossed.n_columns)
        self.x = sparse.csr_array((weight, *crossed.pattern), shape=shape)
        self.x_transposed = self.x.T

    def weighted(self, b: Floats) -> Floats:
        """Z′WZb, for each column of b."""
        n = self.crossed.n_rows
        across = np.concatenate([self.x @ b[n:], self.x_transposed @ b[:n]])
        return self.level_weight[:, None] * b + across

    def invert(self, approximate: bool) -> Inverse:
        """If `approximate`, S is taken to be diagonal: quick, and close where S is large."""
        crossed = self.crossed
        z = self.weight / self.r.take(crossed.row)  # the entries of R⁻¹X
        blocks = None
        if approximate:
            pivots = np.maximum(self.c - np.bincount(crossed.column, self.weight * z), 1e-8)
            log_det, column_variance = np.log(pivots).sum(), 1 / pivots
            cross = z * column_variance.take(crossed.column)
        else:
            dets, blocks, parts = zip(
                *(block.invert(self.weight, z, self.c) for block in crossed.blocks), strict=True
            )
            log_det, cross = sum(dets), np.concatenate(parts)
            column_variance = np.concatenate([np.diagonal(block) for block in blocks])
        # `cross` is R⁻¹XS⁻¹ at each rating: minus the covariance of its two effects.
        row_variance = 1 / self.r + crossed.row_total(z * cross)
        variance = np.concatenate([row_variance, column_variance])
        leverage = crossed.at_ratings(variance) - 2 * cross
        return Inverse(np.log(self.r).sum() + log_det, variance, leverage, blocks)

    def solve(self, g: Floats, tolerance: float, inverse: Inverse | None = None) -> Floats:
        """H⁻¹g, for one column or several; by conjugate gradients unless S⁻¹ is at hand."""
        n, r = self.crossed.n_rows, self.r[:, None]
        g_rows, g_columns = g.reshape(len(g), -1)[:n], g.reshape(len(g), -1)[n:]
        reduced = g_columns - self.x_transposed @ (g_rows / r)
        if inverse is None or inverse.blocks is None:
            columns = self._conjugate_gradients(reduced, tolerance)
        else:
            pairs = zip(inverse.blocks, self.crossed.blocks, strict=True)
            columns = np.concatenate([s @ reduced[block.columns] for s, block in pairs])
        return np.concatenate([(g_rows - self.x @ columns) / r, columns]).reshape(g.shape)

    def _conjugate_gradients(self, residual: Floats, tolerance: float) -> Floats:
        """S⁻¹ times each column, with C as the preconditioner."""
        r, c = self.r[:, None], self.c[:, None]
        solution, direction = np.zeros_like(residual), residual / c
        size = np.einsum("ij,ij->j", residual, direction) + 1e-300
        goal = size * tolerance**2 + 1e-200
        for _ in range(1000):
            image = c * direction - self.x_transposed @ (self.x @ direction / r)
            curvature = np.einsum("ij,ij->j", direction, image)
            if (curvature < 0).any():  # not yet near a mode; what has been found leads uphill
                return solution + direction * size / np.einsum("ij,ij->j", direction, c * direction)
            length = size / (curvature + 1e-300)
            solution += length * direction
            residual = residual - length * image
            scaled = residual / c
            size, before = np.einsum("ij,ij->j", residual, scaled) + 1e-300, size
            if (size < goal).all():
                break
            direction = scaled + size / before * direction
        return solution
