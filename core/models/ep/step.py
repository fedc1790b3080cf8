"""One Newton step for all the means at once, by preconditioned conjugate gradients.

Moving items, raters and thresholds together is what keeps the sweeps few: a list of items can
trade height with its raters at almost no cost, and separate updates would crawl along that ridge.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from ...arrays import Floats
from .blocks import Block, SharedBlock
from .sites import times

AnyBlock = Block | SharedBlock

FORCING = 0.05  # the step is solved until its residual has shrunk to this share
MOST_ITERATIONS = 50


class System:
    """The matrix J′WJ + P, for the ratings' weights W and each level's own precision P."""

    def __init__(self, blocks: Sequence[AnyBlock], weights: Floats, own: Sequence[Floats]):
        self.blocks, self.weights, self.own = blocks, weights, own
        self.roots = [
            _InverseRoot(block, block.precision(weights[block.rows, block.rows]) + precision)
            for block, precision in zip(blocks, own, strict=True)
        ]
        self.edges = np.cumsum([0] + [np.prod(block.shape) for block in blocks])

    def split(self, vector: Floats) -> list[Floats]:
        return [
            vector[start:stop].reshape(block.shape)
            for block, start, stop in zip(self.blocks, self.edges, self.edges[1:], strict=False)
        ]

    def hessian_product(self, moves: Sequence[tuple[AnyBlock, Floats]]) -> Floats:
        """WJδ: how much each rating's gradient falls when these parameters move."""
        moved = np.zeros(self.weights.shape[1:])
        for block, move in moves:
            moved[block.rows] += block.to_ratings(move)
        return times(self.weights, moved)

    def solve(self, gradients: Sequence[Floats]) -> tuple[list[Floats], Floats]:
        """The step δ, and WJδ. It is solved for R⁻¹δ, where RR′ is the preconditioner."""

        def steps(whitened: Floats) -> list[tuple[AnyBlock, Floats]]:
            parts = zip(self.blocks, self.roots, self.split(whitened), strict=True)
            return [(block, root.times(part)) for block, root, part in parts]

        def whiten(parts: Sequence[Floats]) -> Floats:
            pairs = zip(self.roots, parts, strict=True)
            return np.concatenate([root.transpose_times(part).ravel() for root, part in pairs])

        def product(whitened: Floats) -> Floats:
            moves = steps(whitened)
            decrease = self.hessian_product(moves)
            return whiten(
                [
                    block.to_levels(decrease[block.rows]) + _apply(own, move)
                    for (block, move), own in zip(moves, self.own, strict=True)
                ]
            )

        matrix = LinearOperator((self.edges[-1],) * 2, product, dtype=float)
        found, _ = cg(matrix, whiten(gradients), rtol=FORCING, atol=1e-10, maxiter=MOST_ITERATIONS)
        moves = steps(found)
        return [move for _, move in moves], self.hessian_product(moves)

    def solve_alone(self, block: AnyBlock, gradient: Floats) -> Floats:
        """The step of one block if the others stood still."""
        root = self.roots[self.blocks.index(block)]
        return root.times(root.transpose_times(gradient))


class _InverseRoot:
    """R, where RR′ inverts a block's diagonal blocks among the steps that keep it centred."""

    def __init__(self, block: AnyBlock, precision: Floats):
        self.blocks = np.linalg.cholesky(np.linalg.inv(precision))
        # An orthonormal basis of the constraints' normals, in whitened coordinates.
        normals = self.blocks[:, block.held] * block.rated[:, None, None]
        self.normals = np.linalg.qr(normals.swapaxes(1, 2).reshape(np.prod(block.shape), -1))[0]

    def _projected(self, vectors: Floats) -> Floats:
        return vectors - (self.normals @ (vectors.ravel() @ self.normals)).reshape(vectors.shape)

    def times(self, vectors: Floats) -> Floats:
        return _apply(self.blocks, self._projected(vectors))

    def transpose_times(self, vectors: Floats) -> Floats:
        return self._projected(_apply(self.blocks.swapaxes(1, 2), vectors))


def _apply(matrices: Floats, vectors: Floats) -> Floats:
    return np.einsum("lde,le->ld", matrices, vectors)
