"""The expected information on the variance parameters, under the restricted likelihood.

Near its optimum the model is a linear one, with weights W and covariance V = W⁻¹ + ZΣZ′. With P
the precision once the fixed effects are projected out, and M = Z′PZ, the information on parameters
k and l is ½ tr(∂ₖΣ M ∂ₗΣ M). The largest grouping's part of M is block diagonal less a matrix of
low rank, and is never formed.
"""

from dataclasses import dataclass
from itertools import accumulate, combinations_with_replacement

import numpy as np
from scipy import sparse
from scipy.linalg import block_diag

from ...arrays import Floats
from ...models.design import Factor
from ...models.laplace.solution import Solution
from .coding import CodedModel, RandomBlocks

MOST_WORK = 5e9  # multiplications; only a study with thousands of both raters and items needs more


@dataclass(frozen=True)
class _Grouping:
    factor: Factor
    columns: Floats  # ratings × effects
    covariance: Floats
    slopes: Floats  # ∂Σ by each of the model's variance parameters

    @property
    def shape(self) -> tuple[int, int]:
        return self.factor.n_levels, len(self.covariance)

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    def matrix(self) -> sparse.csr_array:
        """Its part of Z, with one level's effects after another's."""
        n, width = self.columns.shape
        places = (self.factor.level[:, None] * width + np.arange(width)).ravel()
        entries = self.columns.ravel(), places, width * np.arange(n + 1)
        return sparse.csr_array(entries, shape=(n, self.size))


def variance_information(model: CodedModel, solution: Solution) -> Floats | None:
    """None where it would take too long. A last parameter multiplies all of V, noise included."""
    residual = len(model.variables.frame) - sum(map(model.variables.width, model.fixed)) - 1
    if not model.random:
        return np.array([[residual / 2]])
    first, *rest = groupings = _groupings(model, solution)
    edges = [0, *accumulate(grouping.size for grouping in rest)]
    if first.size * first.shape[1] * edges[-1] ** 2 > MOST_WORK:
        return None
    weight, x = solution.point.weight, model.variables.columns(model.fixed)
    x = np.column_stack([np.ones(len(x)), (x - x.mean(axis=0)) / x.std(axis=0)])
    others = sparse.hstack([*(grouping.matrix() for grouping in rest), sparse.csr_array(x)], "csr")
    weighted = others * weight[:, None]

    # Integrate out the first grouping, a level at a time.
    (n, width), m = first.shape, others.shape[1]
    products = first.columns[:, :, None] * first.columns[:, None] * weight[:, None, None]
    own = np.zeros((n, width, width))
    np.add.at(own, first.factor.level, products)
    shrink = np.linalg.inv(np.eye(width) + own @ first.covariance)
    raw = (first.matrix().T @ weighted).toarray().reshape(n, width, m)
    own, cross = shrink @ own, shrink @ raw
    among = (others.T @ weighted).toarray()
    among -= raw.reshape(-1, m).T @ (first.covariance @ cross).reshape(-1, m)

    # And then the other groupings, with the fixed effects under a flat prior.
    roots = [sparse.kron(sparse.eye_array(g.shape[0]), _root(g.covariance)) for g in rest]
    root = sparse.block_diag([*roots, sparse.eye_array(x.shape[1])], "csr")
    precision = root.T @ among @ root + np.diag(np.arange(m) < edges[-1])
    half = root @ np.linalg.inv(np.linalg.cholesky(precision)).T
    low, rest_low = (cross.reshape(-1, m) @ half).reshape(n, width, m), among @ half
    between = (
        cross.reshape(-1, m) - low.reshape(-1, m) @ rest_low.T,
        among - rest_low @ rest_low.T,
    )

    information = _contracted(first, first, _largest_sums(own, low))
    traces = np.tensordot(first.slopes, own.sum(axis=0) - np.tensordot(low, low, ((0, 2), (0, 2))))
    for a, b in combinations_with_replacement(range(len(groupings)), 2):
        if b:
            rows = between[1][edges[a - 1] : edges[a]] if a else between[0]
            block = rows[:, edges[b - 1] : edges[b]].reshape(
                *groupings[a].shape, *groupings[b].shape
            )
            sums = np.tensordot(block, block, ((0, 2), (0, 2)))
            part = _contracted(groupings[a], groupings[b], sums)
            information += part if a == b else part + part.T
            if a == b:
                traces += np.tensordot(groupings[a].slopes, np.einsum("papb->ab", block))
    return np.block([[information, traces[:, None] / 2], [traces / 2, residual / 2]])


def _largest_sums(own: Floats, low: Floats) -> Floats:
    """Σ M[p a, q b] · M[p c, q d] over levels p and q, where M = diag(own) − low · low′."""
    diagonal = low @ low.transpose(0, 2, 1)
    sums = np.tensordot(own - diagonal, own - diagonal, (0, 0))
    sums -= np.tensordot(diagonal, diagonal, (0, 0))
    grams = np.tensordot(low, low, (0, 0))
    return sums + np.tensordot(grams, grams, ((1, 3), (1, 3))).transpose(0, 2, 1, 3)


def _contracted(first: _Grouping, second: _Grouping, sums: Floats) -> Floats:
    by_first = np.tensordot(first.slopes, sums, ((1, 2), (0, 2)))
    return np.tensordot(by_first, second.slopes, ((1, 2), (1, 2))) / 2


def _groupings(model: CodedModel, solution: Solution) -> list[_Grouping]:
    """The random terms, joined where they share a factor, with the largest first."""
    by_factor: dict[frozenset[str], list[RandomBlocks]] = {}
    for group in model.random:
        by_factor.setdefault(frozenset(group.part.factor), []).append(group)
    groupings = []
    for groups in by_factor.values():
        fitted = [solution.random[group.name] for group in groups]
        slopes = [block_diag(*each) for each in zip(*(own.slopes for own in fitted), strict=True)]
        groupings.append(
            _Grouping(
                model.variables.factor(groups[0].part.factor),
                model.variables.columns([block for group in groups for block in group.blocks]),
                block_diag(*(own.covariance for own in fitted)),
                np.array(slopes),
            )
        )
    return sorted(groupings, key=lambda grouping: -grouping.size)


def _root(covariance: Floats) -> Floats:
    values, vectors = np.linalg.eigh(covariance)
    return vectors * np.sqrt(np.maximum(values, 0))
