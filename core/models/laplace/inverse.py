"""The parts of H⁻¹ that the Laplace approximation and its gradient need.

With V = S⁻¹, the rows have the covariance R⁻¹ + JVJ′, and JV with the columns. These are needed
only where H itself has entries. V comes in one of three ways: exactly; from the small blocks on
the diagonal of S, which is quick and often close; or from random draws, where
S is too large to invert.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Ints
from .hessian import Hessian, inverses, log_det
from .sampled import sampled_covariances, sampled_log_det
from .schur import Block, inverted


class Selected(NamedTuple):
    """V, as far as it is needed."""

    log_det: float  # log |S|
    own: Floats  # V at the entries of C
    total: Floats  # the same, for effects with their multiple-membership share
    products: Floats  # each row of J₀, and then any of M, times V; at the entries of X
    blocks: list[Floats] | None = None  # the whole of V, one linked set at a time


class Inverse:
    """The effects' conditional covariance. If `approximate`, S is taken to be block diagonal."""

    def __init__(self, hessian: Hessian, approximate: bool = False):
        self.hessian, pattern = hessian, hessian.pattern
        _, moves, j = hessian.factors
        vectors = np.vstack([moves, pattern.membership]) if pattern.host == 0 else moves
        if approximate:
            selected = _block_diagonal(hessian, vectors)
        elif pattern.sampled:
            selected = Selected(sampled_log_det(hessian), *sampled_covariances(hessian, vectors))
        else:
            selected = _exact(hessian, vectors)
        self.blocks, self._columns = selected.blocks, selected.total
        self.log_det = selected.log_det - log_det(hessian.p)
        self._cross = selected.products[: len(j)]
        self._rows = hessian.p + pattern.row_sums(self._cross, moves)
        # The covariance of each level's own effects, term by term.
        self.variances = [self._rows]
        self.variances += [
            selected.own[pattern.c_entries[t, t]] for t in range(1, len(pattern.own))
        ]
        if pattern.host == 0:
            self._cross = self._cross + np.outer(hessian.matrix.loading, selected.products[-1])
            self._rows = hessian.p + pattern.row_sums(self._cross, j)
        if pattern.cell is not None:
            shared = hessian.nested_ratio**2 * self._cell_variance
            self.variances.append((1 / hessian.nested_pivot + shared)[None, None])
            self.log_det += np.log(hessian.nested_pivot).sum()

    @cached_property
    def _cell_variance(self) -> Floats:
        return self._variance(self.hessian.values, slice(None))

    @cached_property
    def leverage(self) -> Floats:
        """diag(AH⁻¹A′): the conditional variance of each rating's latent mean."""
        hessian, cell = self.hessian, self.hessian.pattern.cell
        if cell is None:
            return self._cell_variance
        pivot = hessian.nested_pivot
        return ((hessian.nested_value[0] ** 2 + self._cell_variance / pivot) / pivot).take(cell)

    def variance(self, weights: Sequence[Floats], ratings: Ints) -> Floats:
        """The variance of weighted sums of the effects that each of these ratings has.

        The weights are like the model matrix's `values`. A nested term's are taken to be zero.
        """
        cell = self.hessian.pattern.cell
        return self._variance(weights, ratings if cell is None else cell[ratings])

    def _variance(self, weights: Sequence[Floats], at: Ints | slice) -> Floats:
        pattern = self.hessian.pattern
        result = pattern.own[0].forms(weights[0], self._rows, weights[0], at)
        for t in pattern.terms.direct[1:]:
            cross = pattern.take(self._cross, t)
            result += pattern.x_cells[t].forms(2 * weights[0], cross, weights[t], at)
            for s in pattern.terms.direct[1:]:
                among = self._columns[pattern.c_entries[t, s]]
                result += pattern.c_cells[t, s].forms(weights[t], among, weights[s], at)
        return result


def _exact(hessian: Hessian, vectors: Floats) -> Selected:
    pattern, (y, _, j) = hessian.pattern, hessian.factors
    own, total = np.empty((2, len(hessian.c)))
    products, blocks, log_dets = np.empty_like(vectors), [], 0.0
    for block in pattern.blocks:
        s = block.schur_complement(y, j, hessian.c)
        if pattern.host:
            # The multiple-membership term's columns come last, and add N times their u to the rest.
            shares = _shares(hessian, block)
            last = slice(block.order - shares.shape[1], None)
            s[:, last] = s @ shares
            s[last, last] = shares.T @ s[:, last]
        s.flat[:: block.order + 1] += 1
        one, inverse = inverted(s)
        log_dets += one
        blocks.append(inverse)
        own[block.c_entries] = inverse.take(block.c_places)
        if pattern.host:
            inverse = inverse + shares @ inverse[last]
            inverse += inverse[:, last] @ shares.T
        total[block.c_entries] = inverse.take(block.c_places)
        block.multiply(vectors, inverse, products)
    return Selected(log_dets, own, total, products, blocks)


def _shares(hessian: Hessian, block: Block) -> Floats:
    """N, for a multiple-membership term whose host is among the columns."""
    pattern, columns = hessian.pattern, block.columns
    hosts, first = pattern.columns[pattern.host or 0], pattern.columns[-1][0, 0]
    members = columns[columns >= first] - first
    is_host = (hosts[0, 0] <= columns) & (columns <= hosts[-1, -1])
    effect, level = np.divmod(columns[is_host] - hosts[0, 0], hosts.shape[1])
    shares = np.zeros((len(columns), len(members)))
    membership = pattern.terms[-1].membership[level][:, members].toarray()
    shares[is_host] = hessian.matrix.loading[effect, None] * membership
    return shares


def _block_diagonal(hessian: Hessian, vectors: Floats) -> Selected:
    pattern = hessian.pattern
    own, products = np.zeros_like(hessian.c), np.zeros_like(vectors)
    for t, block in enumerate(hessian.level_blocks, 1):
        own[pattern.c_entries[t, t]] = inverse = inverses(block)
        if t in pattern.x_cells:
            inverse = inverse.take(pattern.x_cells[t].second, axis=2)
            pattern.put(products, t, np.einsum("aqn,qrn->arn", pattern.take(vectors, t), inverse))
    return Selected(sum(map(log_det, hessian.level_blocks)), own, own, products)
