"""One Newton step for all the means at once, by preconditioned conjugate gradients.

Moving items, raters and thresholds together is what keeps the sweeps few: a list of items can
trade height with its raters at almost no cost, and separate updates would crawl along that ridge.
"""

from collections.abc import Sequence

import numpy as np

from ...arrays import Floats
from .terms import Term

FORCING = 0.05  # the step is solved until its residual has shrunk to this share
MOST_ITERATIONS = 50


class System:
    """The matrix J′WJ + P, for the ratings' weights W and each level's own precision P."""

    def __init__(self, terms: Sequence[Term], weights: Floats, own: Sequence[Floats]):
        self.terms, self.weights, self.own = terms, weights, own
        self.inverses = [
            np.linalg.inv(
                term.precision(weights[:3] if term.random else weights[[0, 3, 5]]) + precision
            )
            for term, precision in zip(terms, own, strict=True)
        ]
        self.edges = np.cumsum([0] + [np.prod(term.shape) for term in terms])

    def split(self, vector: Floats) -> list[Floats]:
        return [
            vector[start:stop].reshape(term.shape)
            for term, start, stop in zip(self.terms, self.edges, self.edges[1:], strict=False)
        ]

    def resistance(self, moves: Sequence[tuple[Term, Floats]]) -> Floats:
        """WJδ: how much each rating's gradient falls when these parameters move."""
        w, moved = self.weights, np.zeros((3, self.weights.shape[1]))
        for term, move in moves:
            moved[term.rows] += term.spread(move)
        eta, t, omega = moved
        fall = np.empty_like(moved)
        fall[:2] = w[:2] * eta + w[1:3] * t + w[3:5] * omega
        fall[2] = w[3] * eta + w[4] * t + w[5] * omega
        return fall

    def solve(self, gradients: Sequence[Floats]) -> tuple[list[Floats], Floats]:
        """The step δ, and WJδ."""
        residual = np.concatenate([gradient.ravel() for gradient in gradients])
        step, total = np.zeros_like(residual), np.zeros((3, self.weights.shape[1]))
        direction = self._precondition(residual)
        size = start = residual @ direction
        for _ in range(MOST_ITERATIONS):
            if size <= max(FORCING**2 * start, 1e-20):
                break
            moves = list(zip(self.terms, self.split(direction), strict=True))
            fall = self.resistance(moves)
            image = np.concatenate(
                [
                    (term.collect(fall[term.rows]) + _apply(own, move)).ravel()
                    for (term, move), own in zip(moves, self.own, strict=True)
                ]
            )
            length = size / (direction @ image)
            step += length * direction
            total += length * fall
            residual -= length * image
            better = self._precondition(residual)
            size, last = residual @ better, size
            direction = better + size / last * direction
        return self.split(step), total

    def _precondition(self, residual: Floats) -> Floats:
        parts = zip(self.terms, self.split(residual), strict=True)
        return np.concatenate([self.solve_alone(term, part).ravel() for term, part in parts])

    def solve_alone(self, term: Term, gradient: Floats) -> Floats:
        """The step of one term if the others stood still. A mean that is held at zero stays so."""
        inverse = self.inverses[self.terms.index(term)]
        move = _apply(inverse, gradient)
        if (held := term.centred) is not None:
            along = inverse[:, held] * term.rated[:, None]
            move -= along * (move[:, held].sum() / along[:, held].sum())
        return move


def _apply(matrices: Floats, vectors: Floats) -> Floats:
    return np.einsum("lde,le->ld", matrices, vectors)
