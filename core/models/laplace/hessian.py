"""The effects' Hessian H = A′WA + I, and solving with it. pattern.py names its parts R, X and C.

Small matrices, one for each level, are stacked along the last axis.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from ...arrays import Floats
from ..matrices import symmetric
from .conjugate import conjugate_gradients
from .pattern import Pattern
from .terms import ModelMatrix, at_ratings


class Hessian:
    """H for one weight a rating. No level's own curvature is allowed below `floor`."""

    def __init__(self, pattern: Pattern, matrix: ModelMatrix, weight: Floats, floor: float = 1.0):
        self.pattern, self.matrix, self.weight, self.floor = pattern, matrix, weight, floor
        values = matrix.values
        if pattern.cell is not None:
            # Eliminating the nested term shrinks the total weight in each of its cells.
            *values, self.nested_value = (at_ratings(x, pattern.kept) for x in values)
            weight = np.bincount(pattern.cell, weight)
            self.nested_pivot = np.maximum(1 + self.nested_value[0] ** 2 * weight, floor)
            weight = weight / self.nested_pivot
            self.nested_ratio = self.nested_value[0] * weight
        self.values = values

        identity = np.eye(pattern.rows.width)[..., None]
        self.g = pattern.own[0].sums(weight, values[0], values[0])  # R − I
        # Only the cauchit link has negative weights, and so needs the floor.
        if floor > 1 or weight.min() < 0:
            floored = symmetric(lambda x: np.maximum(x, floor - 1), self.g.T)
            self.g = np.ascontiguousarray(floored.T)
        self.p = inverses(self.g + identity)  # R⁻¹

        self.x = np.zeros((pattern.rows.width, len(pattern.row)))
        self.c = np.zeros(len(pattern.c_first))  # C − I
        for t in pattern.terms.direct[1:]:
            sums = pattern.x_cells[t].sums(weight, values[0], values[t])
            pattern.put(self.x, t, sums)
            for s in pattern.terms.direct[1:]:
                sums = pattern.c_cells[t, s].sums(weight, values[t], values[s])
                self.c[pattern.c_entries[t, s]] = sums
        self.c[pattern.c_diagonal] = np.maximum(self.c[pattern.c_diagonal], floor - 1)
        self._x = pattern.x_matrix(self.x)
        self._x_transposed = self._x.T

    @cached_property
    def _c(self) -> sparse.coo_array:
        return self.pattern.c_matrix(self.c)

    @cached_property
    def factors(self) -> tuple[Floats, Floats, Floats]:
        """Y, J₀ and J, at the entries of X, such that S = C + Y′J above its diagonal.

        Y is H's block between the rows and the columns, and J₀ = −R⁻¹Y says how the rows' modes
        move with the columns. J says the same of the rows with their multiple-membership share.
        """
        pattern, y = self.pattern, self.x
        if pattern.host == 0:
            loading = self.matrix.loading
            y = y + np.tensordot(loading, self.g, 1).take(pattern.row, axis=1) * pattern.membership
        moves = -np.einsum("abn,bn->an", self.p.take(pattern.row, axis=2), y)
        if pattern.host == 0:
            return y, moves, moves + np.outer(loading, pattern.membership)
        return y, moves, moves

    @cached_property
    def level_blocks(self) -> list[Floats]:
        """The small blocks on the diagonal of S: for each term after the first, one a level."""
        pattern, (y, _, j) = self.pattern, self.factors
        blocks: list[Floats] = []
        for t, term in enumerate(pattern.terms[1:], 1):
            block = self.c[pattern.c_entries[t, t]]
            if t in pattern.x_cells:
                level = pattern.x_cells[t].second
                products = np.einsum("aqn,arn->qrn", pattern.take(y, t), pattern.take(j, t))
                block += [[np.bincount(level, x, term.n_levels) for x in row] for row in products]
            elif pattern.host:  # this leaves out the entries between different levels of the host
                loading, host = self.matrix.loading, blocks[pattern.host - 1]
                block += np.einsum("a,abn,b->n", loading, host, loading) @ term.membership**2
            blocks.append(block)
        return [block + np.eye(len(block))[..., None] for block in blocks]

    def solve(self, g: Floats, tolerance: float, blocks: Sequence[Floats] | None = None) -> Floats:
        """H⁻¹g, for one column or several; by conjugate gradients unless `blocks` holds S⁻¹."""
        columns = g.reshape(len(g), -1)
        if self.pattern.cell is None:
            return self._solve(columns, tolerance, blocks).reshape(g.shape)
        # A′ of one rating from each cell carries the nested term's part to the other terms.
        n, kept, ratio = self.pattern.terms.size, self.pattern.kept, self.nested_ratio[:, None]
        at_ratings = np.zeros((len(self.pattern.cell), columns.shape[1]))
        at_ratings[kept] = ratio * columns[n:]
        result = np.zeros_like(columns)
        reduced = columns[:n] - self.matrix.totals(at_ratings)[:n]
        result[:n] = self._solve(reduced, tolerance, blocks)
        shared = self.matrix.times(result)[kept]
        result[n:] = columns[n:] / self.nested_pivot[:, None] - ratio * shared
        return result.reshape(g.shape)

    def _solve(self, g: Floats, tolerance: float, blocks: Sequence[Floats] | None) -> Floats:
        n = self.pattern.rows.size
        alone = per_level(self.p, g[:n])
        reduced = g[n:] - self._x_transposed @ alone
        if self.pattern.member:
            reduced += self._to_members(alone - g[:n], reduced - g[n:])
        if blocks is None:
            diagonal = self.preconditioner[:, None]
            columns = conjugate_gradients(self.times, lambda x: x / diagonal, reduced, tolerance)
        else:
            columns = np.empty_like(reduced)
            for inverse, block in zip(blocks, self.pattern.blocks, strict=True):
                columns[block.columns] = inverse @ reduced[block.columns]
        return np.concatenate([alone + self.row_moves(columns)[0], columns])

    @cached_property
    def preconditioner(self) -> Floats:
        if len(self.pattern.terms) <= 2:  # C is nearly as good as S here, and comes free
            return 1 + self.c[self.pattern.c_diagonal]
        diagonals = [np.einsum("aan->an", block).ravel() for block in self.level_blocks]
        return np.maximum(np.concatenate(diagonals), self.floor)

    def row_moves(self, v: Floats) -> tuple[Floats, Floats, Floats]:
        """J₀v and Jv, and the columns v with their multiple-membership share."""
        n = self.pattern.rows.size
        if not self.pattern.member:
            moves = -per_level(self.p, self._x @ v)
            return moves, moves, v
        whole = np.zeros((self.matrix.terms.size, v.shape[1]))
        whole[n : n + len(v)] = v
        whole = self.matrix.with_memberships(whole)
        share, v = whole[:n], whole[n : n + len(v)]
        moves = -per_level(self.p, self._x @ v + per_level(self.g, share))
        return moves, moves + share, v

    def times(self, v: Floats) -> Floats:
        """Sv."""
        moves, rows, columns = self.row_moves(v)
        image = self._x_transposed @ rows + self._c @ columns
        if self.pattern.member:
            image += self._to_members(-moves, image)
        return v + image

    def _to_members(self, rows: Floats, columns: Floats) -> Floats:
        """What a vector over the rows and columns passes on to the multiple-membership term."""
        n, end = len(rows), len(rows) + len(columns)
        whole = np.zeros((self.matrix.terms.size, rows.shape[1]))
        whole[:n], whole[n:end] = rows, columns
        return self.matrix.to_memberships(whole)[n:end] - columns


def inverses(matrices: Floats) -> Floats:
    if len(matrices) == 1:
        return 1 / matrices
    return np.ascontiguousarray(np.linalg.inv(matrices.T).T)


def log_det(matrices: Floats) -> float:
    """The sum of the log-determinants."""
    if len(matrices) > 1:
        return 2 * np.log(np.einsum("naa->na", np.linalg.cholesky(matrices.T))).sum()
    return np.log(np.maximum(matrices, 1e-8)).sum()


def per_level(matrices: Floats, x: Floats) -> Floats:
    """Each level's matrix times its vector, in each column of x."""
    if len(matrices) == 1:
        return matrices[0].T * x
    by_level = x.reshape(len(matrices), matrices.shape[2], -1)
    return np.einsum("abn,bnk->ank", matrices, by_level).reshape(x.shape)
