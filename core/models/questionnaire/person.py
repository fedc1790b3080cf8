"""The likelihood of one participant's answers, given their parameters θ.

An answer to item i of scale j is in category k with probability Φ(λ_k/σ − η) − Φ(λ_(k−1)/σ − η),

    η = s_i · (a_i · t_j/σ₀ · (σ/σ₀)^(κ−1) − δ_i · (σ/σ₀)^(γ−1)).

Here s_i is −1 for a reversed item, a_i is its loading, δ_i its difficulty, and σ₀ a typical σ. The
data tell γ from how items' differences grow with σ, and the trait is then t · (σ/σ₀)^(κ−γ). The
exponent κ only makes t normal in the population, so that the population's shape can't decide γ.

With a = 1 and δ = κ = γ = 0, this is the model of "A solution to the pervasive problem of response
bias in self-reports" (PNAS), and t is its μ.

Arrays of θ are participants × parameters × draws, and results keep their precision.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ...arrays import Floats, Ints
from ..likelihood import Likelihood
from ..links import LINKS
from .layout import Layout
from .probit import probit_mass

PROBIT = LINKS["probit"]
CACHED = 2**16  # this many numbers at a time stay in the processor's cache


@dataclass(frozen=True)
class Derivatives:
    """Of each participant's log-likelihood at one θ. The Hessians are Gauss–Newton's, negated."""

    log: Floats
    gradient: Floats  # in θ
    hessian: Floats
    score: Floats  # in each item's η
    weight: Floats
    mixed: Floats  # participants × items × parameters: the Hessian in η and θ


@dataclass(frozen=True, eq=False)
class ParticipantModel:
    layout: Layout
    typical_log_sigma: Floats  # log σ₀, for each response scale
    item_parameters: Floats  # ψ: each δ, each a, γ and κ

    @classmethod
    def with_like_items(cls, layout: Layout, typical_log_sigma: Floats) -> Self:
        """The paper's model."""
        n = len(layout.scale)
        return cls(layout, typical_log_sigma, np.r_[np.zeros(n), np.ones(n), 0, 0])

    def moved(self, step: Floats) -> Self:
        return replace(self, item_parameters=self.item_parameters + step)

    @property
    def difficulty(self) -> Floats:
        return self.item_parameters[: len(self.layout.scale)]

    @property
    def loading(self) -> Floats:
        return self.item_parameters[len(self.layout.scale) : -2]

    @property
    def unit_exponent(self) -> float:
        return float(self.item_parameters[-2])

    @property
    def shape_exponent(self) -> float:
        return float(self.item_parameters[-1])

    @cached_property
    def typical_sigma(self) -> Floats:
        """σ₀, for each scale."""
        return np.exp(self.typical_log_sigma[self.layout.main_response_scale])

    def log_sigma(self, theta: Floats) -> Floats:
        """For each response scale."""
        return _times(self.layout.log_sigma, theta)

    def relative_log_sigma(self, theta: Floats) -> Floats:
        return self.log_sigma(theta) - _column(self.typical_log_sigma, theta)

    def traits(self, theta: Floats, exponent: float) -> Floats:
        """μ / (σ/σ₀)^exponent."""
        relative = self.relative_log_sigma(theta)[:, self.layout.main_response_scale]
        return theta[:, : self.layout.n_scales] * np.exp(
            (self.shape_exponent - exponent) * relative
        )

    def edges(self, theta: Floats) -> Floats:
        """λ, with each response scale's two infinite ends."""
        layout, widths = self.layout, theta.copy()
        widths[:, layout.gaps] = np.exp(theta[:, layout.gaps])
        return _times(layout.edge_slopes, widths) + _column(layout.fixed_edges, theta)

    def standard_edges(self, theta: Floats) -> Floats:
        """λ / σ."""
        precision = np.exp(-self.log_sigma(theta))
        return self.edges(theta) * precision[:, self.layout.edge_response_scale]

    def _gains(self, theta: Floats) -> tuple[Floats, Floats, Floats]:
        """For each block of items: log σ/σ₀, and what multiplies s·δ and s·a·t in η."""
        scale, response_scale, _ = self.layout.blocks
        relative = self.relative_log_sigma(theta)[:, response_scale]
        of_trait = np.exp((self.shape_exponent - 1) * relative)
        of_trait /= _column(self.typical_sigma[scale], theta)
        return relative, -np.exp((self.unit_exponent - 1) * relative), of_trait

    def features(self, theta: Floats) -> Floats:
        """What multiplies s·δ in each block of items, and then what multiplies s·a."""
        _, of_item, of_trait = self._gains(theta)
        return np.concatenate([of_item, of_trait * theta[:, self.layout.blocks[0]]], axis=1)

    @cached_property
    def _item_matrix(self) -> Floats:
        """η = this @ features."""
        scale, _, block = self.layout.blocks
        signed = np.eye(len(scale))[block] * self.layout.sign[:, None]
        return np.hstack([signed * self.difficulty[:, None], signed * self.loading[:, None]])

    def eta(self, theta: Floats) -> Floats:
        return _times(self._item_matrix, self.features(theta))

    def eta_slopes(self, theta: Floats) -> Floats:
        """Participants × items × (δ_i, a_i, γ, κ) × draws: the slopes of η_i."""
        (_, response_scale, block), n = self.layout.blocks, len(theta)
        features = self.features(theta).reshape(n, 2, len(response_scale), -1)
        relative = self.relative_log_sigma(theta)[:, None, response_scale]
        by_block = np.concatenate([features, features * relative], axis=1).transpose(0, 2, 1, 3)
        ones = np.ones(len(block))
        factors = self.layout.sign * np.array([ones, ones, self.difficulty, self.loading])
        return by_block[:, block] * _column(factors.T, theta)

    def bounds(self, category: Ints, theta: Floats) -> Floats:
        """(lower, upper) × participants × items × draws: λ/σ − η on either side of each answer."""
        return self._about(category, self.standard_edges(theta)) - self.eta(theta)

    def _about(self, category: Ints, by_edge: Floats) -> Floats:
        n, n_edges, last = by_edge.shape
        rows = self.layout.edges_of(category) + n_edges * np.arange(n)[:, None]
        return by_edge.reshape(n * n_edges, last).take(rows, axis=0)

    def log_likelihood(self, category: Ints, theta: Floats, score: Floats | None = None) -> Floats:
        """Participants × draws. Fills `score`, if given, with each answer's ∂ℓ/∂η."""
        n, _, n_draws = theta.shape
        edges, features = self.standard_edges(theta), self.features(theta)
        rows = self.layout.edges_of(category) + edges.shape[1] * np.arange(n)[:, None]
        edges, matrix = edges.reshape(-1, n_draws), self._item_matrix.astype(theta.dtype)
        logs = np.empty((n, n_draws), theta.dtype)
        for start in range(0, n, stride := max(CACHED // (len(matrix) * n_draws), 1)):
            part = slice(start, start + stride)
            bounds = edges.take(rows[:, part], axis=0)
            bounds -= matrix @ features[part]
            mass, density = probit_mass(bounds)
            if score is not None:
                np.divide(density[0] - density[1], mass, out=score[part])
            logs[part] = np.log(mass, out=mass).sum(axis=1)
        return logs

    def simulate(self, theta: Floats, rng: np.random.Generator) -> Ints:
        """Participants × items of categories, for θ as participants × parameters."""
        layout, theta = self.layout, theta[..., None]
        felt = self.eta(theta)[..., 0] + rng.standard_normal((len(theta), len(layout.scale)))
        category = np.full(felt.shape, -1, np.int8)
        edges = self.standard_edges(theta)[..., 0]
        for edge, response_scale in zip(edges.T, layout.edge_response_scale, strict=True):
            category += (felt > edge[:, None]) & (layout.response_scale == response_scale)
        return category

    def derivatives(self, category: Ints, theta: Floats) -> Derivatives:
        """For θ as participants × parameters."""
        answer = Likelihood(PROBIT, *self.bounds(category, theta[..., None])[..., 0])
        # Single precision is ample for a proposal, and halves the time.
        jacobian = self._about(category, self._edge_jacobian(theta).astype(np.float32))
        jacobian -= _times(self._item_matrix, self._feature_jacobian(theta).astype(np.float32))
        lower, upper = jacobian
        parts = answer.d_lower, answer.d_upper, answer.score_lower, answer.score_upper
        d_lower, d_upper, score_lower, score_upper = (_column(x, jacobian) for x in parts)
        gradient = (lower.mT @ d_lower + upper.mT @ d_upper)[..., 0]
        by_lower, by_upper, width = score_lower * lower, score_upper * upper, upper - lower
        hessian = lower.mT @ by_lower + upper.mT @ by_upper - width.mT @ (d_upper * d_lower * width)
        # Gauss–Newton misses the information in not choosing a category.
        gaps = self.layout.gaps
        hessian[:, gaps, gaps] -= gradient[:, gaps].clip(max=0)
        log, mixed = answer.log.sum(axis=1), -(by_lower + by_upper)
        return Derivatives(log, gradient, hessian, answer.score, answer.weight, mixed)

    def _edge_jacobian(self, theta: Floats) -> Floats:
        """∂(λ/σ)/∂θ."""
        layout, log_sigma = self.layout, self.layout.log_sigma[self.layout.edge_response_scale]
        growth = np.ones_like(theta)
        growth[:, layout.gaps] = np.exp(theta[:, layout.gaps])
        jacobian = layout.edge_slopes * growth[:, None] - self.edges(theta[..., None]) * log_sigma
        return jacobian * np.exp(-log_sigma @ theta[..., None])

    def _feature_jacobian(self, theta: Floats) -> Floats:
        scale, response_scale, _ = self.layout.blocks
        log_sigma = self.layout.log_sigma[response_scale]
        _, of_item, of_trait = self._gains(theta[..., None])
        growth = (self.shape_exponent - 1) * theta[:, scale, None] * log_sigma
        by_trait = of_trait * (np.eye(self.layout.size)[scale] + growth)
        return np.concatenate([(self.unit_exponent - 1) * of_item * log_sigma, by_trait], axis=1)


def _times(matrix: Floats, theta: Floats) -> Floats:
    return matrix.astype(theta.dtype) @ theta


def _column(values: Floats, theta: Floats) -> Floats:
    """The values in θ's precision, with a last axis for the draws."""
    return values.astype(theta.dtype)[..., None]
