"""Estimates of S⁻¹ and log |S| that need only products with S, for when it is too large to invert.

The covariances come from draws of the effects, with each level's own share taken exactly (Sidén,
Lindgren, Bolin and Villani 2018, Journal of Computational and Graphical Statistics 27, 898–909).
The determinant comes from stochastic Lanczos quadrature (Ubaru, Chen and Saad 2017, SIAM Journal on
Matrix Analysis and Applications 38, 1075–1099). The random numbers are the same at every call, so
the estimates are smooth functions of the parameters, and a fit can be repeated exactly.
"""

import numpy as np
from scipy import sparse
from scipy.linalg import eigh_tridiagonal

from ...arrays import Floats, Ints
from .conjugate import conjugate_gradients
from .hessian import Hessian, inverses, per_level

BATCH = 16  # draws made at once
BATCHES = 4
CHUNK = 20_000  # entries worked on at once


def sampled_covariances(hessian: Hessian, vectors: Floats) -> tuple[Floats, Floats, Floats]:
    """The fields `own`, `total` and `products` of inverse.Selected."""
    pattern, rng = hessian.pattern, np.random.default_rng(0)
    terms, start = pattern.terms, pattern.rows.size
    root = np.sqrt(np.maximum(hessian.weight, 0))[:, None]
    batches = []
    for _ in range(BATCHES):
        # This has the covariance H, so its solution has the covariance H⁻¹.
        noise = hessian.matrix.totals(root * _signs(rng, len(root))) + _prior_noise(hessian, rng)
        batches.append(hessian.solve(noise, 1e-4)[start : terms.size])
    draws = np.hstack(batches) / np.sqrt(BATCH * BATCHES)
    shared = hessian.row_moves(draws)[2]

    total = _products(shared, pattern.c_first, shared, pattern.c_second)
    own, images = total.copy(), hessian.times(draws)
    for t, block in enumerate(hessian.level_blocks, 1):
        if pattern.host and t == len(terms) - 1:
            block = _member_diagonal(hessian)[None, None]
        # A level's variance is that given all the others, plus that of its mean given them.
        inverse, columns = inverses(block), pattern.columns[t]
        residuals = per_level(inverse, images[columns.ravel()]).reshape(*columns.shape, -1)
        for result, x in ((own, draws), (total, shared)):
            means = x[columns] - residuals
            result[pattern.c_entries[t, t]] = inverse + np.einsum("ank,bnk->abn", means, means)
    products = np.empty_like(vectors)
    for row, vector in zip(products, vectors, strict=True):
        moved = pattern.x_matrix(vector[None]) @ shared
        row[:] = _products(moved, pattern.row, shared, pattern.column)
    return own, total, products


def sampled_log_det(hessian: Hessian) -> float:
    """log |S| = log |D| + tr log(D⁻¹S), for the diagonal preconditioner D."""
    diagonal, pattern = hessian.preconditioner[:, None], hessian.pattern
    probes = _prior_noise(hessian, np.random.default_rng(1))[pattern.rows.size : pattern.terms.size]
    history: list[tuple[Floats, Floats]] = []
    start = np.sqrt(diagonal) * probes
    conjugate_gradients(hessian.times, lambda x: x / diagonal, start, 1e-4, history)
    traces = []
    for lengths, declines in np.transpose(history, (2, 1, 0)):
        main = 1 / lengths + np.append(0, (declines / lengths)[:-1])
        values, vectors = eigh_tridiagonal(main, (np.sqrt(declines) / lengths)[:-1])
        traces.append(len(probes) * vectors[0] ** 2 @ np.log(values))
    return float(np.log(diagonal).sum() + np.mean(traces))


def _member_diagonal(hessian: Hessian) -> Floats:
    """S's exact diagonal for a multiple-membership term whose host is among the columns."""
    pattern = hessian.pattern
    hosts = pattern.columns[pattern.host or 0].ravel()
    shares = sparse.kron(hessian.matrix.loading[:, None], pattern.terms[-1].membership, "csr")
    among = pattern.c_matrix(hessian.c).tocsr()[hosts][:, hosts]
    crossed = [pattern.x_matrix(row[None])[:, hosts] @ shares for row in hessian.x]
    result = 1 + (shares * (among @ shares)).sum(axis=0)
    for a, b in np.ndindex(hessian.p.shape[:2]):
        result -= hessian.p[a, b] @ (crossed[a] * crossed[b])
    return result


def _signs(rng: np.random.Generator, n: int) -> Floats:
    return 2 * rng.integers(2, size=(n, BATCH), dtype=np.int8) - 1


def _prior_noise(hessian: Hessian, rng: np.random.Generator) -> Floats:
    """Random signs, turned with each Λ so that they don't depend on its eigenvectors' signs."""
    matrix = hessian.matrix
    turns = [(root / np.linalg.norm(root, axis=0)).T for root in matrix.roots]
    return matrix.terms.transformed(turns, _signs(rng, matrix.terms.size))


def _products(first: Floats, rows: Ints, second: Floats, columns: Ints) -> Floats:
    """Some entries of `first` times the transpose of `second`."""
    result = np.empty(len(rows))
    for start in range(0, len(rows), CHUNK):
        part = slice(start, start + CHUNK)
        result[part] = np.einsum("nk,nk->n", first[rows[part]], second[columns[part]])
    return result
