"""Inverting the Schur complement S = C + Y′J, one linked set at a time.

Y and J have the pattern of X; hessian.py says what they hold. Each is given as its entries, with a
row for each of the first term's effects. Only the upper triangle of Y′J is read.
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from ...arrays import Floats, Ints

CHUNK = 100_000  # entries looked up at once, so that they stay in the processor's cache
Entries = tuple[Ints, Ints, Ints]  # their places in the whole pattern, their rows and their columns


class Block(ABC):
    """Columns that share no row with any others, and their entries of X and C."""

    def __init__(self, columns: Ints, x: Entries, c: Entries, lengths: Ints):
        self.columns, self.order, self.lengths = columns, len(columns), lengths
        self.x_entries, _, self.column = x
        self.c_entries, self.c_places = c[0], c[1] * self.order + c[2]

    @abstractmethod
    def gram(self, y: Floats, j: Floats) -> Floats:
        """Y′J, dense."""

    @abstractmethod
    def product(self, j: Floats, inverse: Floats) -> Floats:
        """JS⁻¹, only at J's own entries."""

    def schur_complement(self, y: Floats, j: Floats, c: Floats) -> Floats:
        s = self.gram(y.take(self.x_entries, axis=1), j.take(self.x_entries, axis=1))
        s.reshape(-1)[self.c_places] += c[self.c_entries]
        return s


class DenseBlock(Block):
    """Most rows meet most columns, so whole matrix products are quickest."""

    def __init__(self, columns: Ints, x: Entries, c: Entries, lengths: Ints):
        super().__init__(columns, x, c, lengths)
        self.places = np.repeat(np.arange(len(lengths)) * self.order, lengths) + self.column

    def _matrix(self, values: Floats) -> Floats:
        matrix = np.zeros((len(values), len(self.lengths) * self.order))
        for row, own in zip(matrix, values, strict=True):
            row[self.places] = own
        return matrix.reshape(-1, self.order)

    def gram(self, y: Floats, j: Floats) -> Floats:
        return self._matrix(y).T @ self._matrix(j)

    def product(self, j: Floats, inverse: Floats) -> Floats:
        return (self._matrix(j) @ inverse).reshape(len(j), -1).take(self.places, axis=1)


class SparseBlock(Block):
    """A row meets few columns, so only the entries of S⁻¹ for pairs of them are looked up."""

    def __init__(self, columns: Ints, x: Entries, c: Entries, lengths: Ints):
        super().__init__(columns, x, c, lengths)
        # Rows of one length m make a regular array of entries, rows × m.
        starts, self.runs = np.cumsum(lengths) - lengths, []
        for m in np.unique(lengths):
            entries = starts[lengths == m, None] + np.arange(m)
            self.runs += np.array_split(entries, min(len(entries), 1 + entries.size * m // CHUNK))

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


def make_block(columns: Ints, x: Entries, c: Entries) -> Block:
    """The entries of X come sorted by row."""
    lengths = np.diff(np.flatnonzero(np.diff(x[1], prepend=-1, append=-1)))
    # One looked-up pair costs about as much as 60 steps of a matrix product.
    dense = len(lengths) * len(columns) ** 2 <= 60 * np.sum(lengths**2)
    return (DenseBlock if dense else SparseBlock)(columns, x, c, lengths)


def inverted(s: Floats) -> tuple[float, Floats]:
    """log |S| and S⁻¹, from the upper triangle of S, which is overwritten."""
    root, failed = lapack.dpotrf(s.T, lower=1, overwrite_a=1)
    if failed:
        raise np.linalg.LinAlgError("The effects are not at a mode.")
    log_det = 2 * np.log(np.diagonal(root)).sum()
    return log_det, mirrored(lapack.dpotri(root, lower=1, overwrite_c=1)[0].T)


def mirrored(upper: Floats) -> Floats:
    """Fill in a symmetric matrix from its upper triangle, in strips to save memory."""
    for start in range(0, len(upper), 128):
        strip, rest = slice(start, start + 128), slice(start + 128, None)
        upper[strip, strip] += np.triu(upper[strip, strip], 1).T
        upper[rest, strip] = upper[strip, rest].T
    return upper
