"""Inverting the Schur complement S = C − X′R⁻¹X of crossed.py, one linked set at a time."""

from abc import ABC, abstractmethod
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from ... import limits
from ...arrays import Floats, Ints

SMALLEST_BLOCK = 24  # columns; smaller linked sets are inverted together
CHUNK = 100_000  # entries looked up at once, so that they stay in the processor's cache


class Block(ABC):
    """Rows and columns that share no rating with any others."""

    def __init__(self, starts: Ints, row: Ints, column: Ints, columns: slice):
        self.ratings, self.columns = slice(starts[0], starts[-1]), columns
        self.starts = starts - starts[0]
        self.row = row[self.ratings] - row[starts[0]]
        self.column = column[self.ratings] - columns.start
        self.n_rows, self.n_columns = len(starts) - 1, columns.stop - columns.start

    @abstractmethod
    def matrix(self, values: Floats) -> Floats | sparse.csr_array:
        """The ratings' values, by row and column."""

    @abstractmethod
    def gram(self, x: Floats, z: Floats) -> Floats:
        """X′Z, dense."""

    @abstractmethod
    def at_ratings(self, z: Floats, inverse: Floats) -> Floats:
        """ZS⁻¹, only where there is a rating."""

    def invert(self, weight: Floats, z: Floats, c: Floats) -> tuple[float, Floats, Floats]:
        """log |S|, S⁻¹, and R⁻¹XS⁻¹ at each rating; z holds the entries of R⁻¹X."""
        scaled = self.matrix(z[self.ratings])
        s = self.gram(self.matrix(-weight[self.ratings]), scaled)
        s.flat[:: self.n_columns + 1] += c[self.columns]
        # S is symmetric, so whichever way it lies in memory LAPACK can work in place.
        root, failed = lapack.dpotrf(s if s.flags.f_contiguous else s.T, lower=1, overwrite_a=1)
        if failed:
            raise np.linalg.LinAlgError("The effects are not at a mode.")
        log_det = 2 * np.log(np.diagonal(root)).sum()
        inverse = _mirrored(lapack.dpotri(root, lower=1, overwrite_c=1)[0].T)
        return log_det, inverse, self.at_ratings(scaled, inverse)


class DenseBlock(Block):
    """Most rows meet most columns, so whole matrix products are quickest."""

    def matrix(self, values: Floats) -> Floats:
        cell = self.row * self.n_columns + self.column
        return np.bincount(cell, values, self.n_rows * self.n_columns).reshape(self.n_rows, -1)

    def gram(self, x: Floats, z: Floats) -> Floats:
        return x.T @ z

    def at_ratings(self, z: Floats, inverse: Floats) -> Floats:
        return (z @ inverse).take(self.row * self.n_columns + self.column)


class SparseBlock(Block):
    """A row meets few columns, so only the entries of S⁻¹ for pairs of them are looked up."""

    def matrix(self, values: Floats) -> sparse.csr_array:
        pattern = self.column.astype(np.int32), self.starts.astype(np.int32)
        return sparse.csr_array((values, *pattern), shape=(self.n_rows, self.n_columns))

    def gram(self, x: sparse.csr_array, z: sparse.csr_array) -> Floats:
        return (x.T.tocsr() @ z).toarray()

    def at_ratings(self, z: sparse.csr_array, inverse: Floats) -> Floats:
        result, lengths = np.empty(len(z.data)), np.diff(self.starts)
        # Rows are sorted by their number of ratings, m, so runs of them make regular arrays.
        for first, last in pairwise([0, *(np.flatnonzero(np.diff(lengths)) + 1), self.n_rows]):
            m, end = lengths[first], self.starts[last]
            stride = m * max(1, CHUNK // m**2)
            for start in range(self.starts[first], end, stride):
                run = slice(start, min(start + stride, end))
                column = self.column[run].reshape(-1, m)
                pairs = inverse.take(column[:, :, None] * self.n_columns + column[:, None, :])
                result[run] = (pairs @ z.data[run].reshape(-1, m, 1)).ravel()
        return result


def split_into_blocks(
    starts: Ints, row: Ints, column: Ints, row_sets: Ints, column_sets: Ints
) -> list[Block]:
    """The rows and columns come sorted by their linked set."""
    edges = [0]
    for edge in np.flatnonzero(np.diff(column_sets)) + 1:
        if edge - edges[-1] >= SMALLEST_BLOCK:
            edges.append(int(edge))
    row_edges = [*np.searchsorted(row_sets, column_sets[edges]), len(row_sets)]
    blocks: list[Block] = []
    for (top, bottom), (left, right) in zip(
        pairwise(row_edges), pairwise([*edges, len(column_sets)]), strict=True
    ):
        limits.LINKED_LEVELS.check(right - left)
        own = starts[top : bottom + 1]
        # One looked-up pair costs about as much as 60 steps of a matrix product.
        dense = (bottom - top) * (right - left) ** 2 < 60 * np.sum(np.diff(own) ** 2)
        blocks.append((DenseBlock if dense else SparseBlock)(own, row, column, slice(left, right)))
    return blocks


def _mirrored(upper: Floats) -> Floats:
    """Fill in a symmetric matrix from its upper triangle, in strips to save memory."""
    for start in range(0, len(upper), 128):
        strip, rest = slice(start, start + 128), slice(start + 128, None)
        upper[strip, strip] += np.triu(upper[strip, strip], 1).T
        upper[rest, strip] = upper[strip, rest].T
    return upper
