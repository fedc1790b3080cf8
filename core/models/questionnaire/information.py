"""The gradient of the marginal log-likelihood, and its information.

Both are in these terms, in this order: each row of the coefficients moves by L·b, the covariance
becomes L·exp(Δ)·Lᵀ, and the items' parameters ψ move as they are. The gradient is the posterior
mean of the gradient with θ known. The observed information follows Louis (1982), "Finding the
observed information matrix when using the EM algorithm", Journal of the Royal Statistical
Society B 44.
"""

from collections.abc import Iterator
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
    """Sums over a sample's participants. It keeps their modes, as the next pass's start."""

    sample: Sample
    centres: Floats
    with_items: bool  # whether ψ is estimated
    points: Floats | None = None  # None takes each posterior to be the Gaussian at its mode
    kept: list[Floats] = field(default_factory=list)  # the information about the means and ψ

    def gradient(self, population: Population, moved_far: bool) -> tuple[Floats, Floats]:
        """The gradient, and a rough information that takes posteriors to be Gaussian.

        The information about ψ changes slowly, so the last pass's serves unless ψ has moved far.
        """
        refresh = self.with_items and (moved_far or self.points is None)
        model, white = population.model, population.whitener
        identity = np.eye(len(white))
        rows, columns = np.triu_indices(len(white))

        def block(part: slice) -> list[Floats]:
            sample, x = self.sample[part], _with_intercept(self.sample[part])
            posterior = mode = at_mode(population, sample, self.centres[part])
            self.centres[part] = mode.centre
            items = _at_mode(population, sample, mode) if refresh else []
            if self.points is not None:
                draws, score = self._draws(population, part, mode)
                posterior = draws.moments()
                if score is not None:
                    items[:1] = [_item_gradient(population, draws, score)]
            z = population.whitened(sample, posterior.centre[..., None])[..., 0]
            spread = white @ (posterior.covariance - population.covariance).sum(axis=0) @ white.T
            # A is the share of the population's variance that a participant's answers resolve.
            resolved = identity - white @ mode.covariance @ white.T
            upper = resolved[:, rows, columns]
            return [x.T @ z, z.T @ z + spread, _by_covariates(x, resolved), upper.T @ upper, *items]

        first, second, of_means, products, *items = _summed(
            in_blocks(block, len(self.sample), len(model.layout.scale) * 128)
        )
        place = np.zeros(identity.shape, int)
        place[rows, columns] = place[columns, rows] = np.arange(len(rows))
        a, b, c, d = rows[:, None], columns[:, None], rows, columns
        half = np.where(rows == columns, 0.5, 1)
        # Σ ½·tr(A·E·A·E′) over participants, for each two symmetric unit matrices E and E′
        of_spread = products[place[a, c], place[b, d]] + products[place[a, d], place[b, c]]
        if refresh or not self.with_items:
            self.kept = [of_means, *items[1:]]
        of_means, *of_items = self.kept
        gradient = np.concatenate([first.ravel(), half * second[rows, columns], *items[:1]])
        information = linalg.block_diag(of_means, of_spread * np.outer(half, half), *of_items[:1])
        if items:
            _set_beside(information, of_items[1], len(gradient) - len(items[0]))
        return gradient, information

    def observed(self, population: Population) -> tuple[Floats, Floats]:
        """The information that known θs would give about ψ, and all that not knowing them loses."""
        assert self.points is not None
        model, size = population.model, len(population.mean)
        rows, columns = np.triu_indices(size)

        def block(part: slice) -> list[Floats]:
            sample, x = self.sample[part], _with_intercept(self.sample[part])
            mode = at_mode(population, sample, self.centres[part])
            draws, score = self._draws(population, part, mode)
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
            of_means = _by_covariates(x, with_z[..., :size])
            return [known, of_means, beside, (rest @ rest.T).astype(float)]

        each = (len(rows) + 4 * len(model.layout.scale)) * self.points.shape[-1]
        known, of_means, beside, rest = _summed(in_blocks(block, len(self.sample), each))
        return known, np.block([[of_means, beside], [beside.T, rest]])

    def _draws(
        self, population: Population, part: slice, mode: Gaussian
    ) -> tuple[Draws, Floats | None]:
        """Participants take turns with the sets of points, so that errors of integration cancel."""
        assert self.points is not None
        sample = self.sample[part]
        points = self.points[(part.start + np.arange(len(sample))) % len(self.points)]
        shape = *sample.category.shape, points.shape[-1]
        score = np.empty(shape, np.float32) if self.with_items else None
        return draw(population, sample, widened(population, sample, mode), points, score), score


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


def _at_mode(population: Population, sample: Sample, mode: Gaussian) -> list[Floats]:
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


def _by_covariates(x: Floats, matrices: Floats) -> Floats:
    """Σ x·xᵀ ⊗ matrix, over participants."""
    sums = np.tensordot(x[:, :, None] * x[:, None], matrices, (0, 0))
    return sums.transpose(0, 2, 1, 3).reshape(x.shape[1] * matrices.shape[1], -1)


def _set_beside(matrix: Floats, block: Floats, first_row: int) -> None:
    matrix[first_row:, : block.shape[1]] = block
    matrix[: block.shape[1], first_row:] = block.T


def _summed(blocks: Iterator[list[Floats]]) -> list[Floats]:
    return reduce(lambda totals, more: list(map(np.add, totals, more)), blocks)
