"""One Newton step for all the means at once, by preconditioned conjugate gradients.

Moving items, raters and thresholds together is what keeps the sweeps few: a list of items can
trade height with its raters at almost no cost, and separate updates would crawl along that ridge.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from ...arrays import Floats
from .terms import Term

FORCING = 0.05  # the step is solved until its residual has shrunk to this share
MOST_ITERATIONS = 50


class System:
    """The matrix J′WJ + P, for the ratings' weights W and each level's own precision P."""

    def __init__(self, terms: Sequence[Term], weights: Floats, own: Sequence[Floats]):
        self.terms, self.weights, self.own = terms, weights, own
        self.roots = [
            _InverseRoot(
                term, term.precision(weights[:3] if term.random else weights[[0, 3, 5]]) + precision
            )
            for term, precision in zip(terms, own, strict=True)
        ]
        self.edges = np.cumsum([0] + [np.prod(term.shape) for term in terms])

    def split(self, vector: Floats) -> list[Floats]:
        return [
            vector[start:stop].reshape(term.shape)
            for term, start, stop in zip(self.terms, self.edges, self.edges[1:], strict=False)
        ]

    def hessian_product(self, moves: Sequence[tuple[Term, Floats]]) -> Floats:
        """WJδ: how much each rating's gradient falls when these parameters move."""
        w, moved = self.weights, np.zeros((3, self.weights.shape[1]))
        for term, move in moves:
            moved[term.rows] += term.to_ratings(move)
        eta, t, omega = moved
        decrease = np.empty_like(moved)
        decrease[:2] = w[:2] * eta + w[1:3] * t + w[3:5] * omega
        decrease[2] = w[3] * eta + w[4] * t + w[5] * omega
        return decrease

    def solve(self, gradients: Sequence[Floats]) -> tuple[list[Floats], Floats]:
        """The step δ, and WJδ. It is solved for R⁻¹δ, where RR′ is the preconditioner."""

        def steps(whitened: Floats) -> list[tuple[Term, Floats]]:
            parts = zip(self.terms, self.roots, self.split(whitened), strict=True)
            return [(term, root.times(part)) for term, root, part in parts]

        def whiten(parts: Sequence[Floats]) -> Floats:
            pairs = zip(self.roots, parts, strict=True)
            return np.concatenate([root.transpose_times(part).ravel() for root, part in pairs])

        def product(whitened: Floats) -> Floats:
            moves = steps(whitened)
            decrease = self.hessian_product(moves)
            return whiten(
                [
                    term.to_levels(decrease[term.rows]) + _apply(own, move)
                    for (term, move), own in zip(moves, self.own, strict=True)
                ]
            )

        matrix = LinearOperator((self.edges[-1],) * 2, product, dtype=float)
        found, _ = cg(matrix, whiten(gradients), rtol=FORCING, atol=1e-10, maxiter=MOST_ITERATIONS)
        moves = steps(found)
        return [move for _, move in moves], self.hessian_product(moves)

    def solve_alone(self, term: Term, gradient: Floats) -> Floats:
        """The step of one term if the others stood still."""
        root = self.roots[self.terms.index(term)]
        return root.times(root.transpose_times(gradient))


class _InverseRoot:
    """R, where RR′ inverts a term's diagonal blocks among the steps that keep it centred."""

    def __init__(self, term: Term, precision: Floats):
        self.blocks = np.linalg.cholesky(np.linalg.inv(precision))
        self.normal = np.zeros(term.shape)  # to the constraint, in whitened coordinates
        if term.centred is not None:
            self.normal = self.blocks[:, term.centred] * term.rated[:, None]
            self.normal /= np.linalg.norm(self.normal)

    def _projected(self, vectors: Floats) -> Floats:
        return vectors - self.normal * np.vdot(self.normal, vectors)

    def times(self, vectors: Floats) -> Floats:
        return _apply(self.blocks, self._projected(vectors))

    def transpose_times(self, vectors: Floats) -> Floats:
        return self._projected(_apply(self.blocks.swapaxes(1, 2), vectors))


def _apply(matrices: Floats, vectors: Floats) -> Floats:
    return np.einsum("lde,le->ld", matrices, vectors)
