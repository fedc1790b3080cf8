"""The weak priors that keep small samples stable, and the pooling of items' parameters."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import linalg

from ...arrays import Floats, Ints
from ..spec import ModelSpec
from .information import trace_form
from .layout import Layout
from .population import Population, Sample
from .terms import PAPER

# Before seeing any items: the SDs of difficulties, in σ₀, and of loadings; and what that is worth
ITEM_SDS, IMAGINARY_ITEMS = np.array([0.3, 0.2]), np.array([1.0, 2.0])
# γ and κ are about equally likely from 0 to 1, and unlikely much further than REACH from ½.
MIDDLE, SHAPE_SD, REACH = 0.5, 1.0, 0.75
UNIT_SD = 0.3  # of γ about κ, so that where items are alike the population's shape gives a guess
# The imaginary participant has this share of the starting variance of style. All of it, as in the
# paper's model, makes small samples seem to have styles that they don't. The share grows past 1,000
# people, or errors of integration would drive a variance near zero lower without end.
IMAGINARY_STYLE = 0.1
HELD = 1e6  # a precision that amounts to a constraint


@dataclass(frozen=True, eq=False)
class Priors:
    imaginary: Population  # of one imaginary participant, who keeps the covariance regular
    free: tuple[Floats, Floats, Floats]  # the directions in which δ, a and (γ, κ) may move
    item_sds: Floats
    unlinked: list[Floats]  # for each scale; see `_unlinked`

    @classmethod
    def of(cls, spec: ModelSpec, start: Population, sample: Sample) -> Self:
        """A scale's difficulties average 0 and its loadings 1, over the answers given."""
        layout, n_answers = start.model.layout, (sample.category >= 0).sum(axis=0)
        bases = {
            "difficulty": _within_scales(layout, n_answers, leaning=True),
            "loading": _within_scales(layout, n_answers, leaning=False),
            "unit": np.eye(2),
        }
        difficulty, loading, unit = (x if term in spec else x[:, :0] for term, x in bases.items())
        share = 1 if spec == PAPER else IMAGINARY_STYLE * max(len(sample) / 1000, 1)
        shares = np.where(layout.kinds == "trait", 1, share)
        imaginary = replace(start, covariance=start.covariance * shares)
        return cls(imaginary, (difficulty, loading, unit), ITEM_SDS, _unlinked(layout, sample))

    @property
    def basis(self) -> Floats:
        """ψ × its free directions."""
        return linalg.block_diag(*self.free)

    def gradient(self, population: Population) -> tuple[Floats, Floats]:
        """The log prior's gradient and information, in the terms of information.py."""
        white, size = population.whitener, len(population.mean)
        identity, (rows, columns) = np.eye(size), np.triu_indices(size)
        z = (self.imaginary.coefficients - population.coefficients) @ white.T
        spread = z.T @ z + white @ self.imaginary.covariance @ white.T
        of_spread = np.where(rows == columns, 0.5, 1) * (spread - identity)[rows, columns]
        of_items, precision = self.of_items(population)
        if n := self.free[2].shape[1]:  # the density exp(−x⁶/2), which is left out of the intervals
            x = (population.model.item_parameters[-n:] - MIDDLE) / REACH
            of_items[-n:] -= 3 * x**5 / REACH
            precision[-n:, -n:] += np.diag(15 * x**4 / REACH**2)
        information = linalg.block_diag(
            np.eye(z.size), trace_form(spread + identity / 2), precision
        )
        return np.concatenate([z.ravel(), of_spread, of_items]), information

    def of_unlinked(self, population: Population, size: int) -> tuple[Floats, Floats]:
        """The gradient and information that hold unlinked slopes at 0. Intervals leave them out."""
        rows = np.zeros((sum(map(len, self.unlinked)), size))
        held = [(j, np.r_[0, c]) for j, directions in enumerate(self.unlinked) for c in directions]
        values = np.array([c @ population.coefficients[:, j] for j, c in held])
        for row, (j, c) in zip(rows, held, strict=True):
            row[: population.coefficients.size] = np.kron(c, population.root[j])
        return -HELD * values @ rows, HELD * rows.T @ rows

    def of_items(self, population: Population) -> tuple[Floats, Floats]:
        """The gradient and information in ψ's free directions."""
        n, basis = len(population.model.layout.scale), self.basis
        exponents = np.array([[1, -1], [-1, 1]]) / UNIT_SD**2 + np.diag([0, SHAPE_SD**-2])
        precision = linalg.block_diag(np.diag(self.item_sds.repeat(n) ** -2), exponents)
        mean = np.r_[np.zeros(n), np.ones(n), MIDDLE, MIDDLE]
        gradient = precision @ (mean - population.model.item_parameters)
        return basis.T @ gradient, basis.T @ precision @ basis

    def pooled(self, population: Population, variances: Floats) -> Self:
        """With the items' SDs estimated again, from the variances of ψ's free directions.

        This is the update of MacKay (1992), "Bayesian interpolation", Neural Computation 4.
        """
        model, sizes = population.model, [basis.shape[1] for basis in self.free[:2]]
        unresolved = [part.sum() for part in np.split(variances, np.cumsum(sizes))[:2]]
        resolved = (sizes - unresolved / self.item_sds**2).clip(0)
        squares = np.square([model.difficulty, model.loading - 1]).sum(axis=1)
        variance = (squares + IMAGINARY_ITEMS * ITEM_SDS**2) / (resolved + IMAGINARY_ITEMS)
        return replace(self, item_sds=np.sqrt(variance))


def _unlinked(layout: Layout, sample: Sample) -> list[Floats]:
    """For each scale, the combinations of covariates that vary among no item's respondents.

    Their slopes can't be told from the items' difficulties, as when each group has its own form.
    """
    x = sample.covariates
    within = np.zeros((layout.n_scales, x.shape[1], x.shape[1]))
    for j, answered in zip(layout.scale, (sample.category >= 0).T, strict=True):
        centred = x[answered] - x[answered].sum(axis=0) / max(answered.sum(), 1)
        within[j] += centred.T @ centred
    values, vectors = np.linalg.eigh(within)
    return [one.T[size < 1e-6] for size, one in zip(values, vectors, strict=True)]


def _within_scales(layout: Layout, n_answers: Ints, leaning: bool) -> Floats:
    """An orthonormal basis of the changes to items that leave each scale's weighted mean alone.

    `leaning` also rules out moving all the items of a response scale to its left or right, which
    is the part of the thresholds' location.
    """
    held = [layout.scale == j for j in range(layout.n_scales)]
    for n, response_scale in enumerate(layout.response_scales):
        if leaning and not response_scale.symmetric:
            held.append(layout.sign * (layout.response_scale == n))
    return linalg.null_space(np.array(held) * (n_answers + 1.0))
