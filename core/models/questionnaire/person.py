"""One person's parameters θ, and the likelihood of their answers.

θ holds a latent mean μ per scale, log σ, the thresholds' location, and the log widths of the inner
categories but the central one, whose width is the unit. An answer in category k to an item of
scale j has the bounds (λ_(k−1) − s·μ_j) / σ and (λ_k − s·μ_j) / σ; s is −1 if it is reversed.
The model is that of "A solution to the pervasive problem of response bias in self-reports" (PNAS).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ...arrays import Bools, Floats, Ints
from ..likelihood import Likelihood, between, padded
from ..links import LINKS

PROBIT = LINKS["probit"]
SIGNS = np.array([1.0, -1.0])  # s, for plain and for reversed items
CACHED = 2**15  # this many numbers at a time stay in the processor's cache


def count_answers(category: Ints, scale: Ints, reverse: Bools, n_categories: int) -> Ints:
    """Persons × scales × (plain, reversed) × categories: all that the model needs of the answers.

    `category` is persons × items, from 0, and negative where there is no answer.
    """
    counts = np.zeros((len(category), scale.max() + 1, 2, n_categories), np.int16)
    for answers, j, keying in zip(category.T, scale, reverse.astype(int), strict=True):
        counts[:, j, keying] += answers[:, None] == np.arange(n_categories)
    return counts


@dataclass(frozen=True)
class ParticipantModel:
    """What θ means. Every method takes θ along the last axis."""

    n_scales: int
    n_categories: int
    symmetric: bool  # no left or right style: the thresholds mirror each other about 0

    @property
    def central(self) -> int:
        """The category whose width is the unit, from 0."""
        return (self.n_categories - 1) // 2

    @property
    def gap_categories(self) -> list[int]:
        """The categories whose log width is in θ. A symmetric model's stand for their mirrors."""
        end = self.central if self.symmetric else self.n_categories - 1
        return [k for k in range(1, end) if k != self.central]

    @property
    def first_gap(self) -> int:
        return self.n_scales + (1 if self.symmetric else 2)

    @property
    def size(self) -> int:
        return self.first_gap + len(self.gap_categories)

    @cached_property
    def _threshold_map(self) -> tuple[Floats, Floats]:
        """λ = fixed + location + widths @ steps."""
        place, last = np.arange(self.n_categories - 1), self.n_categories - 1

        def step(k: int) -> Floats:
            """How the thresholds move when category k widens."""
            if self.symmetric:
                outwards = 1.0 * (place >= last - k) - (place < k)
                return outwards / 2 if 2 * k == last else outwards  # the midpoint is its own mirror
            return -1.0 * (place < k) if k < self.central else 1.0 * (place >= k)

        steps = np.array([step(k) for k in self.gap_categories]).reshape(-1, last)
        return step(self.central), steps

    def means(self, theta: Floats) -> Floats:
        return theta[..., : self.n_scales]

    def sigma(self, theta: Floats) -> Floats:
        """σ, with a last axis of length 1."""
        return np.exp(theta[..., self.n_scales, None])

    def thresholds(self, theta: Floats) -> Floats:
        fixed, steps = self._threshold_map
        location = 0 if self.symmetric else theta[..., self.n_scales + 1, None]
        return fixed + location + np.exp(theta[..., self.first_gap :]) @ steps

    def bounds(self, theta: Floats) -> Floats:
        """(λ − s·μ) / σ, as … × scales × (plain, reversed) × thresholds."""
        sigma = self.sigma(theta)
        cuts, centres = self.thresholds(theta) / sigma, self.means(theta) / sigma
        return cuts[..., None, None, :] - (centres[..., None] * SIGNS)[..., None]

    def probabilities(self, theta: Floats) -> Floats:
        """… × scales × (plain, reversed) × categories."""
        return between(PROBIT.cdf(self.bounds(theta)))

    def simulate(self, theta: Floats, asked: Ints, rng: np.random.Generator) -> Ints:
        """Counts of answers, where `asked` is … × scales × (plain, reversed) numbers of items."""
        return rng.multinomial(asked, self.probabilities(theta)).astype(np.int16)

    def log_likelihood(self, counts: Ints, theta: Floats) -> Floats:
        """Persons × draws, for θ as persons × draws × parameters. Empty cells cost nothing."""
        sigma = self.sigma(theta)
        cuts = padded(self.thresholds(theta) / sigma).transpose(0, 2, 1).copy()
        centres = (self.means(theta) / sigma).transpose(0, 2, 1).copy()
        cells = np.nonzero(counts)
        n_cells, n_draws = len(cells[0]), theta.shape[1]
        logs = np.empty((n_cells, n_draws))
        for start in range(0, n_cells, stride := max(CACHED // n_draws, 1)):
            person, j, keying, k = (index[start : start + stride] for index in cells)
            centre = centres[person, j] * SIGNS[keying, None]
            logs[start : start + stride] = PROBIT.log_mass(
                cuts[person, k] - centre, cuts[person, k + 1] - centre
            )
        by_person = (counts[cells].astype(float), (cells[0], np.arange(n_cells)))
        return sparse.csr_array(by_person, shape=(len(counts), n_cells)) @ logs

    def gradient_and_hessian(self, counts: Ints, theta: Floats) -> tuple[Floats, Floats]:
        """Each person's gradient, and their Gauss–Newton curvature, which is never negative."""
        bounds = self.bounds(theta)
        edges, seen = padded(bounds), counts > 0
        cell = Likelihood(PROBIT, edges[..., :-1][seen], edges[..., 1:][seen])

        def summed(values: Floats) -> Floats:
            table = np.zeros(counts.shape)
            table[seen] = values
            return table * counts

        # A threshold is one category's upper bound and the next one's lower, so the curvature in
        # the bounds is tridiagonal.
        mixed = cell.d_upper * cell.d_lower
        slope = summed(cell.d_upper)[..., :-1] + summed(cell.d_lower)[..., 1:]
        diagonal = (
            summed(cell.score_upper - mixed)[..., :-1] + summed(cell.score_lower - mixed)[..., 1:]
        )
        beside = summed(mixed)[..., 1:-1, None]
        jacobian = self._jacobian(theta, bounds)
        product = diagonal[..., None] * jacobian
        product[..., 1:, :] += beside * jacobian[..., :-1, :]
        product[..., :-1, :] += beside * jacobian[..., 1:, :]
        flat = jacobian.reshape(len(theta), -1, self.size).transpose(0, 2, 1)
        gradient = (flat @ slope.reshape(len(theta), -1, 1))[..., 0]
        curvature = flat @ product.reshape(len(theta), -1, self.size)
        # Gauss–Newton misses the information in not choosing a category.
        gaps = np.arange(self.first_gap, self.size)
        curvature[:, gaps, gaps] -= gradient[:, gaps].clip(max=0)
        return gradient, curvature

    def _jacobian(self, theta: Floats, bounds: Floats) -> Floats:
        """∂bounds/∂θ."""
        precision = 1 / self.sigma(theta)
        jacobian = np.zeros((*bounds.shape, self.size))
        for j in range(self.n_scales):
            jacobian[:, j, :, :, j] = -(precision * SIGNS)[..., None]
        jacobian[..., self.n_scales] = -bounds
        if not self.symmetric:
            jacobian[..., self.n_scales + 1] = precision[..., None, None]
        widths = np.exp(theta[:, self.first_gap :]) * precision
        jacobian[..., self.first_gap :] = widths[:, None, None, None] * self._threshold_map[1].T
        return jacobian
