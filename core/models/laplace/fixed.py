"""The fixed parameters: the thresholds' α, coefficients β on the location and γ on the log scale.

A rating's bounds are (τ − xβ − Au) · exp(sγ), with τ = Tα. The scale is kept inside the link,
so `lower` and `upper` mean the bounds before it, here and in the likelihood.
"""

from copy import copy
from functools import cached_property

import numpy as np
from scipy import sparse

from ...arrays import Floats, Ints
from ..contrasts import RaterContrasts
from ..design import Design
from ..likelihood import Likelihood, padded
from ..links import LINKS, Scaled
from ..spec import Effect, ModelSpec
from ..thresholds import structure_matrix
from .terms import ModelMatrix, whitening


class FixedPart:
    """The columns are made orthonormal, and x is centred too; `to_original` undoes that."""

    def __init__(self, design: Design, spec: ModelSpec):
        self.category, self.n_categories = design.category, design.n_categories
        self.link = LINKS[spec.link]
        self.structure = structure_matrix(design.n_categories - 1, spec.thresholds)
        self.shift = np.linalg.lstsq(self.structure, np.ones(len(self.structure)))[0]
        effects = [effect for term in spec.fixed for effect in term.effects if effect.predictor]
        if any(effect.acts_on not in ("location", "log scale") for effect in effects):
            raise NotImplementedError("Laplace's method fits effects on the location and scale.")
        effects.sort(key=lambda effect: effect.acts_on != "location")
        contrasts, n = RaterContrasts(design), len(design.item)
        self.places: dict[Effect, slice] = {}  # among the coefficients, β and then γ
        rows: list[Floats] = []
        for effect in dict.fromkeys(effects):
            start = len(rows)
            rows += list(contrasts.columns(effect.predictor).T)
            self.places[effect] = slice(start, len(rows))
        columns = np.array(rows, dtype=float).reshape(-1, n)
        n_alpha, n_tau = self.structure.shape[1], len(self.structure)
        n_beta = max((p.stop for e, p in self.places.items() if e.acts_on == "location"), default=0)
        self.size = n_alpha + len(columns)
        self.alpha, self.beta = slice(0, n_alpha), slice(n_alpha, n_alpha + n_beta)
        self.gamma = slice(n_alpha + n_beta, self.size)

        self.means = columns[:n_beta].mean(axis=1)
        columns[:n_beta] -= self.means[:, None]
        matrix = np.zeros((len(columns), len(columns)))
        for part in (slice(0, n_beta), slice(n_beta, None)):
            if len(columns[part]):
                matrix[part, part] = whitening(columns[part])
        self.x, self.s = np.split(columns.T @ matrix.T, [n_beta], axis=1)
        # From these parameters to τ, β and γ for the user's columns.
        self.to_original = np.zeros((n_tau + len(columns), self.size))
        self.to_original[:n_tau, self.alpha] = self.structure
        self.to_original[n_tau:, n_alpha:] = matrix.T
        self.to_original[:n_tau, self.beta] = matrix[:n_beta, :n_beta] @ self.means

    def by_group(self, group: Ints, extra: Floats) -> "FixedPart":
        """For derivatives by further parameters, put first, that move some groups' thresholds.

        `extra` is groups × thresholds × parameters. Each group's categories are numbered apart.
        """
        wider, (n_groups, _, n) = copy(self), extra.shape
        vars(wider).pop("_categories", None)
        wider.category = group * self.n_categories + self.category
        wider.n_categories, wider.size = n_groups * self.n_categories, n + self.size
        structure = np.dstack([extra, np.tile(self.structure, (n_groups, 1, 1))])
        wider.structure = np.concatenate(np.pad(structure, ((0, 0), (0, 1), (0, 0))))[:-1]
        wider.alpha = slice(0, n + self.alpha.stop)
        return wider

    def allows(self, theta: Floats) -> bool:
        """Whether the thresholds are in order, and no scale is on its way to zero or infinity."""
        ordered = np.all(np.diff(self.structure @ theta[self.alpha]) > 0)
        return bool(ordered and (not self.s.size or np.abs(self.s @ theta[self.gamma]).max() < 10))

    def at(self, theta: Floats) -> Likelihood:
        """The likelihood with every random effect at zero."""
        cuts, link = padded(self.structure @ theta[self.alpha]), self.link
        lower, upper = cuts[:-1].take(self.category), cuts[1:].take(self.category)
        if self.x.size:
            eta = self.x @ theta[self.beta]
            lower, upper = lower - eta, upper - eta
        if self.s.size:
            link = Scaled(link, np.exp(self.s @ theta[self.gamma]))
        return Likelihood(link, lower, upper)

    @cached_property
    def _categories(self) -> sparse.csc_array:
        n = len(self.category)
        entries = np.ones(n), self.category, np.arange(n + 1)
        return sparse.csc_array(entries, shape=(self.n_categories, n))

    def chain(self, at: Likelihood, by_lower: Floats, by_upper: Floats, by_scale: Floats) -> Floats:
        """From derivatives by each rating's bounds to derivatives by the parameters.

        `by_scale` is what the log scale adds besides its stretch of the bounds. Each argument may
        have several columns.
        """
        by_tau = (self._categories @ by_lower)[1:] + (self._categories @ by_upper)[:-1]
        parts = [self.structure.T @ by_tau]
        if self.x.size:
            parts.append(-self.x.T @ (by_lower + by_upper))
        if self.s.size:
            parts.append(self.s.T @ (by_scale + (at.lower * by_lower.T + at.upper * by_upper.T).T))
        return np.concatenate(parts)

    def second_derivatives(self, at: Likelihood, matrix: ModelMatrix) -> tuple[Floats, Floats]:
        """−∂²Σℓ among these parameters, and ∂(A′r) by each of them."""
        per_category, n_alpha = self._categories, self.alpha.stop
        mixed = at.d_lower * at.d_upper
        lower, upper, both = (per_category @ x for x in (at.score_lower, at.score_upper, mixed))
        by_tau = np.diag((lower - both)[1:] + (upper - both)[:-1])
        by_tau += np.diag(both[1:-1], 1) + np.diag(both[1:-1], -1)
        among = np.zeros((self.size, self.size))
        among[self.alpha, self.alpha] = self.structure.T @ by_tau @ self.structure
        below = matrix.totals_by(self.category, self.n_categories, at.score_lower)
        above = matrix.totals_by(self.category, self.n_categories, at.score_upper)
        cross = (below[:, 1:] + above[:, :-1]) @ self.structure
        if self.size == n_alpha:
            return among, cross

        # −∂²ℓ by each bound and each coefficient. A scale moves both bounds, and multiplies ∂ℓ.
        on_lower, on_upper = -at.score_lower[:, None] * self.x, -at.score_upper[:, None] * self.x
        if self.s.size:
            gap = (at.upper - at.lower) * mixed
            scale_lower = at.lower * at.score_lower + gap - at.d_lower
            scale_upper = at.upper * at.score_upper - gap - at.d_upper
            on_lower = np.hstack([on_lower, scale_lower[:, None] * self.s])
            on_upper = np.hstack([on_upper, scale_upper[:, None] * self.s])
        among[:, n_alpha:] = self.chain(at, on_lower, on_upper, np.zeros(1))
        among = np.triu(among) + np.triu(among, 1).T
        return among, np.hstack([cross, matrix.totals(on_lower + on_upper)])
