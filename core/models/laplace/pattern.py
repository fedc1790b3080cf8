"""Where the effects' Hessian has entries. This is worked out once for a fit.

Call the first term's effects the rows, and all the others the columns. Then the Hessian is
[[R, X], [X′, C]], and R is block diagonal with a small block for each level. Eliminating the rows
leaves the Schur complement S = C − X′R⁻¹X, which is only as large as the smaller factors.
"""

from dataclasses import replace
from functools import cached_property
from itertools import product

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ...arrays import Floats, Ints
from ..design import Factor
from .schur import Block
from .terms import RandomTerm, RandomTerms, at_ratings

SMALLEST_BLOCK = 24  # columns; smaller linked sets are inverted together
QUICK_ORDER = 150  # a matrix of this order is inverted in about the time of a pass over the ratings
LARGEST_ORDER = 5000  # beyond this, the inverse is estimated from random draws
LARGEST_EXACT_ORDER = 12_000  # the same, for a caller who will wait for the published numbers


class Cells:
    """The pairs of two terms' levels that have ratings, in order."""

    def __init__(self, first: RandomTerm, second: RandomTerm):
        if first is second:
            self.cell = first.level
            self.first = self.second = np.arange(first.n_levels)
        elif second.membership is None:
            key = first.level.astype(np.int64) * second.n_levels + second.level
            keys, self.cell = np.unique(key, return_inverse=True)
            self.first, self.second = np.divmod(keys, second.n_levels)
        else:  # a multiple-membership term meets its host's levels, and no rating directly
            entries, self.cell = second.membership.tocoo(), second.level
            self.first, self.second = entries.row.astype(np.intp), entries.col.astype(np.intp)

    def sums(self, weight: Floats, first: Floats, second: Floats) -> Floats:
        """Each cell's weighted sum of its ratings' outer products; cells are on the last axis."""
        n = len(self.first)
        if first.size == second.size == 1:
            return (first * second)[..., None] * np.bincount(self.cell, weight, n)
        weighted = weight * first
        return np.array([[np.bincount(self.cell, a * b, n) for b in second] for a in weighted])

    def forms(self, first: Floats, matrices: Floats, second: Floats, at: Ints | slice) -> Floats:
        """first′ · (its cell's matrix) · second, for each of these ratings."""
        if first.size == second.size == 1:
            return (first.item() * second.item() * matrices[0, 0]).take(self.cell[at])
        return np.einsum("an,abn,bn->n", first, matrices.take(self.cell[at], axis=2), second)


class Pattern:
    """The entries of X, in the order of a CSR matrix, and those of C."""

    def __init__(self, terms: RandomTerms, exact: bool = False):
        self.largest_order = LARGEST_EXACT_ORDER if exact else LARGEST_ORDER
        self.cell: Ints | None = None
        if terms.nested:
            # The last term is eliminated first, which leaves one weight for each of its levels.
            self.cell = terms[-1].level
            self.kept = kept = Factor(self.cell, terms[-1].n_levels).representatives
            terms = RandomTerms([_at(term, kept) for term in terms[:-1]])
        self.terms, self.rows = terms, terms[0]
        self.n_columns = terms.size - self.rows.size
        self.own = [Cells(term, term) for term in terms]
        # The index, among the columns, of each effect of each level: effects × levels.
        self.columns = terms.split(np.arange(terms.size) - self.rows.size)
        self.member, self.host = terms.member, terms.host
        self._lay_out_x()
        self._lay_out_c()

    def _lay_out_x(self) -> None:
        terms, rows = self.terms, self.rows
        met = range(1, len(terms)) if self.host == 0 else terms.direct[1:]
        self.x_cells = {t: Cells(rows, terms[t]) for t in met}
        row = _flat([np.tile(cells.first, terms[t].width) for t, cells in self.x_cells.items()])
        column = _flat([self.columns[t][:, cells.second] for t, cells in self.x_cells.items()])
        order = np.argsort(row, kind="stable")
        self.row, self.column, place = row[order], column[order], np.empty_like(order)
        place[order] = np.arange(len(order))
        self.x_entries: dict[int, Ints] = {}  # for each term, effects × cells
        for t, cells in self.x_cells.items():
            own, place = np.split(place, [terms[t].width * len(cells.first)])
            self.x_entries[t] = own.reshape(terms[t].width, -1)
        self.row_lengths = np.bincount(self.row, minlength=rows.n_levels)
        starts = np.cumsum(np.append(0, np.tile(self.row_lengths, rows.width)), dtype=np.int32)
        self._csr = np.tile(self.column.astype(np.int32), rows.width), starts
        self.membership = np.zeros(len(order) if self.host == 0 else 0)  # M, at X's entries
        if self.host == 0:
            self.membership[self.x_entries[len(terms) - 1][0]] = terms[-1].membership.data

    def _lay_out_c(self) -> None:
        terms = self.terms
        self.c_cells = {(t, t): self.own[t] for t in range(1, len(terms))} | {
            (t, s): Cells(terms[t], terms[s])
            for t, s in product(terms.direct[1:], repeat=2)
            if t != s
        }
        self.c_entries: dict[tuple[int, int], Ints] = {}  # effects × effects × cells
        firsts, seconds, n = [], [], 0
        for (t, s), cells in self.c_cells.items():
            first, second = np.broadcast_arrays(
                self.columns[t][:, None, cells.first], self.columns[s][None, :, cells.second]
            )
            self.c_entries[t, s] = n + np.arange(first.size).reshape(first.shape)
            firsts.append(first)
            seconds.append(second)
            n += first.size
        self.c_first, self.c_second = _flat(firsts), _flat(seconds)
        self.c_diagonal = np.flatnonzero(self.c_first == self.c_second)  # in the columns' order

    def take(self, values: Floats, t: int) -> Floats:
        """From rows of values at X's entries, those of term t: rows × effects × cells."""
        entries = self.x_entries[t]
        return (
            values[:, None] if entries.shape[1] == len(self.row) else values.take(entries, axis=1)
        )

    def put(self, values: Floats, t: int, own: Floats) -> None:
        """The reverse of `take`."""
        entries = self.x_entries[t]
        for row, part in zip(values, own, strict=True):
            row[np.s_[:] if entries.shape[1] == len(self.row) else entries] = part

    def x_matrix(self, values: Floats) -> sparse.csr_array:
        """`values` has a column for each entry; each of its rows makes a row for every level."""
        n, (columns, starts) = len(values) * self.rows.n_levels, self._csr
        entries = values.ravel(), columns[: values.size], starts[: n + 1]
        return sparse.csr_array(entries, shape=(n, self.n_columns))

    def c_matrix(self, values: Floats) -> sparse.coo_array:
        shape = (self.n_columns, self.n_columns)
        return sparse.coo_array((values, (self.c_first, self.c_second)), shape=shape)

    def row_sums(self, first: Floats, second: Floats) -> Floats:
        """For each level of the first term, the outer products at its entries, added up."""
        result, met = np.zeros((len(first), len(second), self.rows.n_levels)), self.row_lengths > 0
        starts = self._csr[1][: len(met)][met]
        for own, a in zip(result, first, strict=True):
            own[:, met] = np.add.reduceat(a * second, starts, axis=1)
        return result

    @cached_property
    def _linked_sets(self) -> Ints:
        """A label for each column. S has no entry between columns with different labels."""
        terms, n = self.terms, self.rows.n_levels
        # A graph of the first term's levels and the columns, where a level's effects are linked.
        links = [(self.row, n + self.column), (n + self.c_first, n + self.c_second)]
        if self.host:
            cells = Cells(terms[self.host], terms[-1])
            hosts, members = self.columns[self.host][0], self.columns[-1][0]
            links.append((n + hosts[cells.first], n + members[cells.second]))
        first, second = (np.concatenate(ends) for ends in zip(*links, strict=True))
        size = n + self.n_columns
        graph = sparse.csr_array((np.ones(len(first)), (first, second)), shape=(size, size))
        labels = connected_components(graph, directed=False)[1][n:]
        sizes = np.bincount(labels)
        merged, filled, label = np.empty_like(sizes), 0, 0
        for k, count in enumerate(sizes.tolist()):
            merged[k], filled = label, filled + count
            if filled >= SMALLEST_BLOCK:
                filled, label = 0, label + 1
        return merged[labels]

    @cached_property
    def order(self) -> int:
        """The order of the largest matrix to invert."""
        return int(np.bincount(self._linked_sets).max(initial=0))

    @property
    def large(self) -> bool:
        """Whether inverting S takes much longer than a pass over the ratings."""
        widest = max(term.width for term in self.terms)
        return self.order > QUICK_ORDER * np.sqrt(widest) * (1 if self.separable else 2)

    @property
    def costly(self) -> bool:
        """Whether S is large, and has no quick approximation."""
        return self.large and not self.separable

    @property
    def sampled(self) -> bool:
        return self.order > self.largest_order

    @cached_property
    def separable(self) -> bool:
        """Whether S is near its block diagonal, as it is unless one factor is nested in another."""
        return self.member is None and all(
            len(cells.first) >= 2 * len(np.unique(cells.first))
            for (t, s), cells in self.c_cells.items()
            if t != s
        )

    @cached_property
    def blocks(self) -> list[Block]:
        labels = self._linked_sets
        n = labels.max(initial=-1) + 1
        local = np.empty_like(labels)
        columns = _grouped(labels, n)
        for own in columns:
            local[own] = np.arange(len(own))
        x_entries, c_entries = _grouped(labels[self.column], n), _grouped(labels[self.c_first], n)
        return [
            Block(
                own,
                (x, self.row[x], local[self.column[x]]),
                (c, local[self.c_first[c]], local[self.c_second[c]]),
            )
            for own, x, c in zip(columns, x_entries, c_entries, strict=True)
        ]


def _at(term: RandomTerm, ratings: Ints) -> RandomTerm:
    if term.membership is not None:
        return term
    return replace(term, level=term.level[ratings], columns=at_ratings(term.columns, ratings))


def _flat(arrays: list[Ints]) -> Ints:
    return np.concatenate([np.zeros(0, np.intp), *(array.ravel() for array in arrays)])


def _grouped(labels: Ints, n: int) -> list[Ints]:
    """The positions that hold each label, in order."""
    edges = np.cumsum(np.bincount(labels, minlength=n))
    return list(np.split(np.argsort(labels, kind="stable"), edges)[:-1])
