"""The gradient of the marginal log-likelihood, and its information.

Both are in these terms, in this order: each row of the coefficients moves by L·b, the covariance
becomes L·exp(Δ)·Lᵀ, and the items' parameters ψ move as they are. The gradient is the posterior
mean of the gradient with θ known. The observed information follows Louis (1982), "Finding the
observed information matrix when using the EM algorithm", Journal of the Royal Statistical
Society B 44.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce

import numpy as np
from scipy import linalg

from ...arrays import Floats
from .person import ParticipantModel
from .population import Population, Sample
from .posterior import Draws, Gaussian, at_mode, draw, in_blocks, widened
from .probit import probit_mass


@dataclass
class Integrator:
    """Sums over a sample's participants. It keeps their proposals from one pass to the next."""

    sample: Sample
    centres: Floats
    with_items: bool  # whether ψ is estimated
    points: Floats | None = None  # None takes each posterior to be the Gaussian at its mode
    proposals: Floats = field(init=False)  # their covariances

    def __post_init__(self) -> None:
        self.proposals = np.empty((*self.centres.shape, self.centres.shape[1]))

    def at_modes(self, population: Population) -> tuple[Floats, Floats]:
        """Renew the proposals. Returns the gradient and information if posteriors are Gaussian."""
        white = population.whitener
        identity, (rows, columns) = np.eye(len(white)), np.triu_indices(len(white))

        def block(part: slice) -> list[Floats]:
            sample = self.sample[part]
            mode = at_mode(population, sample, self.centres[part])
            self.centres[part] = mode.centre
            self.proposals[part] = widened(population, sample, mode).covariance
            # A is the share of the population's variance that a participant's answers resolve.
            resolved = identity - white @ mode.covariance @ white.T
            upper, of_means = resolved[:, rows, columns], _by_covariates(sample, resolved)
            items = _items_at_mode(population, sample, mode) if self.with_items else []
            return [
                _population_gradient(population, sample, mode),
                of_means,
                upper.T @ upper,
                *items,
            ]

        gradient, of_means, products, *items = self._summed(block, 128)
        place = np.zeros(identity.shape, int)
        place[rows, columns] = place[columns, rows] = np.arange(len(rows))
        a, b, c, d = rows[:, None], columns[:, None], rows, columns
        half = np.where(rows == columns, 0.5, 1)
        # Σ ½·tr(A·E·A·E′) over participants, for each two symmetric unit matrices E and E′
        of_spread = products[place[a, c], place[b, d]] + products[place[a, d], place[b, c]]
        information = linalg.block_diag(of_means, of_spread * np.outer(half, half))
        if not items:
            return gradient, information
        of_items, own, shared = items
        shared = np.pad(shared, [(0, 0), (0, len(rows))])
        return np.r_[gradient, of_items], np.block([[information, shared.T], [shared, own]])

    def gradient(self, population: Population) -> Floats:
        """By importance sampling."""

        def block(part: slice) -> list[Floats]:
            draws, score = self._draws(population, part)
            gradient = _population_gradient(population, draws.sample, draws.moments())
            return (
                [gradient]
                if score is None
                else [gradient, _item_gradient(population, draws, score)]
            )

        assert self.points is not None
        return np.concatenate(self._summed(block, self.points.shape[-1]))

    def observed(self, population: Population) -> tuple[Floats, Floats]:
        """The information that known θs would give about ψ, and all that not knowing them loses."""
        assert self.points is not None
        model, size = population.model, len(population.mean)
        rows, columns = np.triu_indices(size)

        def block(part: slice) -> list[Floats]:
            draws, score = self._draws(population, part)
            sample, x = draws.sample, _with_intercept(draws.sample)
            z = population.whitened(sample, draws.theta)
            scores, known = [z, z[:, rows] * z[:, columns]], np.zeros((0, 0))
            scores[1][:, rows == columns] /= 2
            if score is not None:
                weight = answer_derivatives(model, draws)[1]
                slopes = model.eta_slopes(draws.theta)
                known = _item_information(slopes, weight * draws.weights[:, None])
                scores.append(_by_parameter(slopes * score[:, :, None]))
            spread = np.concatenate(scores, axis=1)
            spread -= spread @ draws.weights[..., None]
            spread *= np.sqrt(draws.weights)[:, None]
            with_z = (spread[:, :size] @ spread.mT).astype(float)
            rest = spread[:, size:].transpose(1, 0, 2).reshape(spread.shape[1] - size, -1)
            beside = np.tensordot(x, with_z[..., size:], (0, 0)).reshape(-1, len(rest))
            of_means = _by_covariates(sample, with_z[..., :size])
            return [known, of_means, beside, (rest @ rest.T).astype(float)]

        depth = (4 + len(rows) // len(model.layout.scale)) * self.points.shape[-1]
        known, of_means, beside, rest = self._summed(block, depth)
        return known, np.block([[of_means, beside], [beside.T, rest]])

    def _summed(self, block: Callable[[slice], list[Floats]], depth: int) -> list[Floats]:
        """`depth` is how many numbers the work takes for each answer."""
        blocks = in_blocks(block, len(self.sample), self.sample.category.shape[1] * depth)
        return reduce(lambda totals, more: list(map(np.add, totals, more)), blocks)

    def _draws(self, population: Population, part: slice) -> tuple[Draws, Floats | None]:
        """Participants take turns with the sets of points, so that errors of integration cancel."""
        assert self.points is not None
        sample = self.sample[part]
        points = self.points[(part.start + np.arange(len(sample))) % len(self.points)]
        shape = *sample.category.shape, points.shape[-1]
        score = np.empty(shape, np.float32) if self.with_items else None
        return draw(
            population, sample, Gaussian(self.centres[part], self.proposals[part]), points, score
        ), score


def answer_derivatives(model: ParticipantModel, draws: Draws) -> tuple[Floats, Floats]:
    """∂ℓ/∂η and −∂²ℓ/∂η², for each answer and draw."""
    bounds = model.bounds(draws.sample.category, draws.theta)
    mass, density = probit_mass(bounds)
    score = (density[0] - density[1]) / mass
    return score, score**2 + (bounds[1] * density[1] - bounds[0] * density[0]) / mass


def trace_form(matrix: Floats) -> Floats:
    """tr(E·matrix·E′), for each two symmetric unit matrices E and E′."""
    identity, (c, d) = np.eye(len(matrix)), np.triu_indices(len(matrix))
    a, b, half = c[:, None], d[:, None], np.where(c == d, 0.5, 1)
    orders = (matrix, identity), (identity, matrix)
    return np.outer(half, half) * sum(x[a, c] * y[b, d] + x[a, d] * y[b, c] for x, y in orders)


def _population_gradient(population: Population, sample: Sample, posterior: Gaussian) -> Floats:
    white, (rows, columns) = population.whitener, np.triu_indices(len(population.mean))
    z = population.whitened(sample, posterior.centre[..., None])[..., 0]
    second = z.T @ z + white @ (posterior.covariance - population.covariance).sum(axis=0) @ white.T
    of_spread = np.where(rows == columns, 0.5, 1) * second[rows, columns]
    return np.r_[(_with_intercept(sample).T @ z).ravel(), of_spread]


def _items_at_mode(population: Population, sample: Sample, mode: Gaussian) -> list[Floats]:
    """The gradient in ψ, its information less what θ absorbs, and that shared with the means."""
    model = population.model
    here = model.derivatives(sample.category, mode.centre)
    slopes = model.eta_slopes(mode.centre[..., None])
    gradient = _by_parameter(slopes * here.score[..., None, None]).sum(axis=(0, 2))
    mixed = _by_parameter(slopes * here.mixed[:, :, None])
    absorbed = mixed @ mode.covariance
    information = _item_information(slopes, here.weight[..., None])
    information -= np.tensordot(absorbed, mixed, ((0, 2), (0, 2)))
    shared = np.tensordot(_with_intercept(sample), absorbed, (0, 0)) @ population.whitener.T
    return [gradient, information, np.hstack(list(shared))]


def _item_gradient(population: Population, draws: Draws, score: Floats) -> Floats:
    """As the posterior mean of score × `eta_slopes`, without building those for every draw."""
    model = population.model
    _, response_scale, block = model.layout.blocks
    features = model.features(draws.theta) * draws.weights[:, None]
    relative = model.relative_log_sigma(draws.theta)[:, np.tile(response_scale, 2)]
    sums = (score @ np.concatenate([features, features * relative], axis=1).mT).sum(0, float)
    own = sums.reshape(len(block), 4, -1)[np.arange(len(block)), :, block].T * model.layout.sign
    return np.r_[own[0], own[1], own[2] @ model.difficulty, own[3] @ model.loading]


def _by_parameter(values: Floats) -> Floats:
    """From participants × items × (δ_i, a_i, γ, κ) × anything to participants × ψ × anything."""
    return np.concatenate([values[:, :, 0], values[:, :, 1], values[:, :, 2:].sum(axis=1)], axis=1)


def _item_information(slopes: Floats, weight: Floats) -> Floats:
    """Σ weight · slope · slopeᵀ, over participants, items and draws."""
    n = slopes.shape[1]
    by_item = ((slopes * weight[:, :, None]) @ slopes.mT).sum(axis=0, dtype=float)
    place = np.column_stack([np.arange(n), n + np.arange(n), np.tile([2 * n, 2 * n + 1], (n, 1))])
    information = np.zeros((2 * n + 2, 2 * n + 2))
    np.add.at(information, (place[:, :, None], place[:, None]), by_item)
    return information


def _with_intercept(sample: Sample) -> Floats:
    return np.column_stack([np.ones(len(sample)), sample.covariates])


def _by_covariates(sample: Sample, matrices: Floats) -> Floats:
    """Σ x·xᵀ ⊗ matrix, over participants."""
    x = _with_intercept(sample)
    sums = np.tensordot(x[:, :, None] * x[:, None], matrices, (0, 0))
    return sums.transpose(0, 2, 1, 3).reshape(x.shape[1] * matrices.shape[1], -1)
