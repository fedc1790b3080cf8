"""Inverting the Schur complement S = C + Y′J, one linked set at a time.

Y and J have the pattern of X; hessian.py says what they hold. Each is given as its entries, with a
row for each of the first term's effects. Only the upper triangle of Y′J is read.
"""

from abc import ABC, abstractmethod
from functools import cached_property, reduce
from operator import iadd

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from ...arrays import Floats, Ints

CHUNK = 100_000  # entries looked up at once, so that they stay in the processor's cache
Entries = tuple[Ints, Ints, Ints]  # their places in the whole pattern, their rows and their columns


class Block:
    """Columns that share no row with any others, with their entries of C and, row by row, of X."""

    def __init__(self, columns: Ints, x: Entries, c: Entries):
        self.columns, self.order = columns, len(columns)
        self.c_entries, self.c_places = c[0], c[1] * self.order + c[2]
        entries, row, column = x
        lengths = np.diff(np.flatnonzero(np.diff(row, prepend=-1, append=-1)))
        # One looked-up pair costs about as much as 60 steps of a matrix product.
        long = 60 * lengths**2 >= self.order**2
        self.parts: list[Rows] = []
        for kind, rows in ((DenseRows, long), (SparseRows, ~long)):
            if rows.any():
                own = np.repeat(rows, lengths)
                self.parts.append(kind(entries[own], column[own], lengths[rows], self.order))

    def schur_complement(self, y: Floats, j: Floats, c: Floats) -> Floats:
        grams = [part.gram(y.take(part.entries, 1), j.take(part.entries, 1)) for part in self.parts]
        s = reduce(iadd, grams) if grams else np.zeros((self.order, self.order))
        s.reshape(-1)[self.c_places] += c[self.c_entries]
        return s

    def multiply(self, j: Floats, inverse: Floats, result: Floats) -> None:
        """Put JS⁻¹ into `result`, at this block's entries."""
        for part in self.parts:
            found = part.product(j.take(part.entries, axis=1), inverse)
            for row, values in zip(result, found, strict=True):
                row[part.entries] = values


class Rows(ABC):
    """Some rows of a block: each entry's place and column, and each row's number of entries."""

    def __init__(self, entries: Ints, column: Ints, lengths: Ints, order: int):
        self.entries, self.column, self.lengths, self.order = entries, column, lengths, order

    @abstractmethod
    def gram(self, y: Floats, j: Floats) -> Floats:
        """Y′J, dense."""

    @abstractmethod
    def product(self, j: Floats, inverse: Floats) -> Floats:
        """JS⁻¹, only at J's own entries."""


class DenseRows(Rows):
    """Rows that meet many of the columns, for which whole matrix products are quickest."""

    @cached_property
    def places(self) -> Ints:
        return np.repeat(np.arange(len(self.lengths)) * self.order, self.lengths) + self.column

    def _matrix(self, values: Floats) -> Floats:
        matrix = np.zeros((len(values), len(self.lengths) * self.order))
        for row, own in zip(matrix, values, strict=True):
            row[self.places] = own
        return matrix.reshape(-1, self.order)

    def gram(self, y: Floats, j: Floats) -> Floats:
        return self._matrix(y).T @ self._matrix(j)

    def product(self, j: Floats, inverse: Floats) -> Floats:
        return (self._matrix(j) @ inverse).reshape(len(j), -1).take(self.places, axis=1)


class SparseRows(Rows):
    """Rows that meet few columns, for which only the entries of S⁻¹ for those are looked up."""

    @cached_property
    def runs(self) -> list[Ints]:
        """Rows of one length m make a regular array of entries, rows × m."""
        starts, runs = np.cumsum(self.lengths) - self.lengths, []
        for m in np.unique(self.lengths):
            entries = starts[self.lengths == m, None] + np.arange(m)
            runs += np.array_split(entries, min(len(entries), 1 + entries.size * m // CHUNK))
        return runs

    def _matrix(self, values: Floats) -> sparse.csr_array:
        starts = np.cumsum(np.append(0, np.tile(self.lengths, len(values))), dtype=np.int32)
        column = np.tile(self.column.astype(np.int32), len(values))
        return sparse.csr_array((values.ravel(), column, starts), (len(starts) - 1, self.order))

    def gram(self, y: Floats, j: Floats) -> Floats:
        return (self._matrix(y).T.tocsr() @ self._matrix(j)).toarray()

    def product(self, j: Floats, inverse: Floats) -> Floats:
        by_entry, result = np.ascontiguousarray(j.T), np.empty(j.shape[::-1])
        for entries in self.runs:
            column = self.column.take(entries)
            pairs = inverse.take(column[:, :, None] * self.order + column[:, None, :])
            result[entries] = pairs @ by_entry.take(entries, axis=0)
        return result.T


def inverted(s: Floats) -> tuple[float, Floats]:
    """log |S| and S⁻¹, from the upper triangle of S, which is overwritten."""
    root, failed = lapack.dpotrf(s.T, lower=1, overwrite_a=1)
    if failed:
        raise np.linalg.LinAlgError("The effects are not at a mode.")
    log_det = 2 * np.log(np.diagonal(root)).sum()
    return log_det, _mirrored(lapack.dpotri(root, lower=1, overwrite_c=1)[0].T)


def _mirrored(upper: Floats) -> Floats:
    """Fill in a symmetric matrix from its upper triangle, in strips to save memory."""
    for start in range(0, len(upper), 128):
        strip, rest = slice(start, start + 128), slice(start + 128, None)
        upper[strip, strip] += np.triu(upper[strip, strip], 1).T
        upper[rest, strip] = upper[strip, rest].T
    return upper
