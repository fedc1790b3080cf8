"""The random terms' covariances Σ, and their parameters.

The parameters of a block are the lower triangle of S = √(I + Σ) − I, so Σ = S² + 2S. Near zero S
goes as the variance, so that a singular Σ is an ordinary bound. Far from zero it goes as the SD, as
the thresholds do, so that the way to the optimum stays straight.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ...arrays import Floats
from ..matrices import symmetric
from .terms import RandomTerms

ZERO = 1e-8  # an eigenvalue of S this small stands for exactly zero


@cache
def triangle(width: int) -> tuple[Floats, Floats]:
    """A lower triangular matrix for each parameter, with a single 1; and the symmetric ones."""
    rows, columns = np.tril_indices(width)
    lower = np.eye(width)[rows, :, None] * np.eye(width)[columns, None, :]
    return lower, np.maximum(lower, lower.transpose(0, 2, 1))


def packed(matrices: Floats) -> Floats:
    """The lower triangle of each matrix."""
    lower = triangle(matrices.shape[-1])[0]
    return matrices.reshape(*matrices.shape[:-2], -1) @ lower.reshape(len(lower), -1).T


@dataclass(frozen=True)
class CovarianceBlock:
    term: int
    effects: slice  # among the term's
    parameters: slice  # among all the variance parameters
    values: Floats  # the eigenvalues of S, largest first
    vectors: Floats

    @property
    def variances(self) -> Floats:
        """The eigenvalues of Σ."""
        return self.values * (self.values + 2)

    @cached_property
    def slopes(self) -> Floats:
        """U′(∂Σ)U for each parameter, where U holds the eigenvectors."""
        rotated = self.vectors.T @ triangle(len(self.values))[1] @ self.vectors
        return rotated * (self.values + self.values[:, None] + 2)


class Covariances:
    """Every term's covariance at one value of the parameters, with its root Λ = U√(variances)."""

    def __init__(self, terms: RandomTerms, parameters: Floats):
        self.terms, self.parameters, self.blocks = terms, parameters, []
        self.roots = [np.eye(term.width) for term in terms]
        self.sds = [np.ones(term.width) for term in terms]  # the length of each column of Λ
        start = 0
        for t, term in enumerate(terms):
            for effects in term.blocks:
                basis = triangle(effects.stop - effects.start)[1]
                own = slice(start, start := start + len(basis))
                values, vectors = np.linalg.eigh(basis.T @ parameters[own])
                values, vectors = np.maximum(values[::-1], ZERO), vectors[:, ::-1]
                self.blocks.append(block := CovarianceBlock(t, effects, own, values, vectors))
                self.sds[t][effects] = np.sqrt(block.variances)
                self.roots[t][effects, effects] = vectors * self.sds[t][effects]

    @classmethod
    def of(cls, terms: RandomTerms, matrices: Sequence[Floats]) -> "Covariances":
        """From each term's Σ."""
        parameters = [
            packed(symmetric(lambda x: np.maximum(np.sqrt(1 + x) - 1, ZERO), sigma[block, block]))
            for term, sigma in zip(terms, matrices, strict=True)
            for block in term.blocks
        ]
        return cls(terms, np.concatenate([np.zeros(0), *parameters]))

    @property
    def largest(self) -> float:
        return max((block.values[0] for block in self.blocks), default=0.0)

    @cached_property
    def per_effect(self) -> Floats:
        """The SD that each entry of u stands for."""
        pairs = zip(self.sds, self.terms, strict=True)
        return np.concatenate([np.repeat(sds, term.n_levels) for sds, term in pairs])

    @cached_property
    def relative_slopes(self) -> list[Floats]:
        """Λ⁻¹(∂Σ)Λ⁻ᵀ for each block, and each of its parameters."""
        return [b.slopes / np.sqrt(np.outer(b.variances, b.variances)) for b in self.blocks]

    def gradient(self, variances: Sequence[Floats], u: Floats, other: Floats) -> Floats:
        """½ tr(Λ⁻¹(∂Σ)Λ⁻ᵀ E), where E sums I − variance − u·other′ over a term's levels."""
        parts = zip(variances, self.terms.split(u), self.terms.split(other), strict=True)
        excess = [(np.eye(len(v))[..., None] - v).sum(axis=2) - a @ b.T for v, a, b in parts]
        result = np.empty(len(self.parameters))
        for block, slopes in zip(self.blocks, self.relative_slopes, strict=True):
            own = excess[block.term][block.effects, block.effects]
            result[block.parameters] = np.einsum("kab,ab->k", slopes, own) / 2
        return result

    def moves(self, u: Floats) -> Floats:
        """How each parameter would move Λ⁻¹b if Σ⁻¹b stayed as it is: a column each."""
        result = np.zeros((len(u), len(self.parameters)))
        views, parts = self.terms.split(result), self.terms.split(u)
        for block, slopes in zip(self.blocks, self.relative_slopes, strict=True):
            moved = slopes @ parts[block.term][block.effects]
            views[block.term][block.effects, :, block.parameters] = moved.transpose(1, 2, 0)
        return result

    def quadratic_forms(self, x: Floats) -> Floats:
        """x′Λ⁻¹(∂Σ)Λ⁻ᵀx for each parameter, where x is like u but has several columns."""
        result, parts = (
            np.zeros((len(self.parameters), x.shape[1], x.shape[1])),
            self.terms.split(x),
        )
        for block, slopes in zip(self.blocks, self.relative_slopes, strict=True):
            own = parts[block.term][block.effects]
            products = own.transpose(0, 2, 1)[:, None] @ own[None]
            result[block.parameters] = np.tensordot(slopes, products, 2)
        return result

    def carried(self, b: Floats, dual: Floats, to: "Covariances") -> Floats:
        """u under other covariances, from Λ⁻¹b and Λ′Σ⁻¹b as they are expected to be there.

        b is the better guide along a large variance and Σ⁻¹b along a small one, so their sum is
        what is carried over.
        """
        terms = self.terms
        total = terms.transformed(self.roots, b)
        total += terms.transformed(self.roots, dual / self.per_effect**2)
        return terms.transformed([root.T for root in to.roots], total) / (1 + to.per_effect**2)

    @cached_property
    def directions(self) -> Floats:
        """Columns that span the parameters, along each of which every S stays semidefinite."""
        result = np.zeros((len(self.parameters),) * 2)
        for block in self.blocks:
            sums = np.maximum(*(triangle(len(block.values))[0].sum(axis=k) for k in (1, 2)))
            vectors = sums @ block.vectors.T
            outer = vectors[:, :, None] * vectors[:, None, :]
            result[block.parameters, block.parameters] = packed(outer).T
        return result

    @cached_property
    def sizes(self) -> Floats:
        """What a change in each parameter is judged against: √(S_jj S_kk)."""
        result = np.empty(len(self.parameters))
        for block in self.blocks:
            root = np.sqrt(block.vectors**2 @ block.values)
            result[block.parameters] = packed(np.outer(root, root))
        return result
