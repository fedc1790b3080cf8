"""Each person's posterior, given the population: by importance sampling.

The proposal is a Gaussian at the mode, which Gauss–Newton steps find.
The draws are fixed quasi-random points, so that every run gives the same answer.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeVar

import numpy as np
from joblib import cpu_count
from scipy import special

from ... import progress
from ...arrays import Floats, Ints
from .person import ParticipantModel

T = TypeVar("T")
BLOCK = 500_000  # numbers handled at a time
MAX_STEPS = 40
CENTRED = 1e-3  # a Newton decrement below which a guess is close enough
FUNNEL = 0.8  # a little under the 1 of theory, which gave less even weights on real data
ONE_SIDED = 0.4  # shrinks the root of the curvature that answers all at one end give to μ
RETRIES = 3


@dataclass(frozen=True)
class Population:
    """θ ~ N(mean, covariance)."""

    model: ParticipantModel
    mean: Floats
    covariance: Floats

    @cached_property
    def root(self) -> Floats:
        """L, with L·Lᵀ = covariance."""
        return np.linalg.cholesky(self.covariance)

    @cached_property
    def whitener(self) -> Floats:
        """L⁻¹."""
        return np.linalg.inv(self.root)

    @cached_property
    def precision(self) -> Floats:
        return self.whitener.T @ self.whitener

    def sample(self, rng: np.random.Generator, n: int) -> Floats:
        return self.mean + rng.standard_normal((n, self.model.size)) @ self.root.T

    def whitened(self, theta: Floats) -> Floats:
        return (theta - self.mean) @ self.whitener.T

    def log_joint(self, counts: Ints, theta: Floats) -> Floats:
        """log p(answers, θ), but for the powers of 2π; persons × draws."""
        z = self.whitened(theta)
        prior = -0.5 * np.einsum("...d,...d", z, z) - np.log(self.root.diagonal()).sum()
        return self.model.log_likelihood(counts, theta) + prior


@dataclass(frozen=True)
class Gaussian:
    """A Gaussian near each person's posterior."""

    centre: Floats
    covariance: Floats


@dataclass(frozen=True)
class Draws:
    """Weighted draws from each person's posterior."""

    theta: Floats  # persons × draws × parameters
    weights: Floats  # persons × draws; a person's sum to 1
    log_marginal: Floats  # log p(answers)

    @property
    def effective(self) -> Floats:
        """How many independent draws each person's are worth."""
        return 1 / (self.weights**2).sum(axis=1)

    def mean(self, values: Floats) -> Floats:
        """The posterior mean of values that come as persons × draws × anything."""
        flat = values.reshape(*self.weights.shape, -1)
        return (self.weights[:, None] @ flat).reshape(len(values), *values.shape[2:])

    def mean_and_sd(self, values: Floats) -> tuple[Floats, Floats]:
        mean = self.mean(values)
        return mean, np.sqrt((self.mean(values * values) - mean * mean).clip(0))

    def moments(self) -> Gaussian:
        centre = self.mean(self.theta)
        spread = self.theta - centre[:, None]
        return Gaussian(centre, (spread * self.weights[..., None]).transpose(0, 2, 1) @ spread)


def at_mode(population: Population, counts: Ints, start: Floats | None = None) -> Gaussian:
    """Climb to each person's mode, and take the curvature there.

    The joint mode has too small a σ, as a variance does when it is divided by n after fitting
    means. So log σ gets the pull that integrating the means out would give it.
    """
    model, scales = population.model, np.arange(population.model.n_scales)
    precision = population.precision
    centre = np.tile(population.mean, (len(counts), 1)) if start is None else start.copy()
    curvature = np.empty((len(counts), model.size, model.size))
    moving = np.arange(len(counts))
    for _ in range(MAX_STEPS):
        theta = centre[moving]
        slope, hessian = model.gradient_and_hessian(counts[moving], theta)
        curvature[moving] = total = hessian + precision
        pull = np.zeros_like(theta)
        pull[:, model.n_scales] = (hessian[:, scales, scales] / total[:, scales, scales]).sum(
            axis=1
        )
        slope += pull - (theta - population.mean) @ precision
        step = np.linalg.solve(total, slope[..., None])[..., 0]
        decrement = (step * slope).sum(axis=1)
        step *= _step_length(population, counts[moving], theta, step, pull, decrement)[:, None]
        centre[moving] += step
        moving = moving[decrement > CENTRED]
        if not len(moving):
            break
    return Gaussian(centre, np.linalg.inv(curvature))


def widened(population: Population, counts: Ints, proposal: Gaussian) -> Gaussian:
    """A guess to draw from. Answers all at one end bound μ on one side, and leave a long tail."""
    ends = np.maximum(*(counts[:, :, 0, k] + counts[:, :, 1, -1 - k] for k in (0, -1)))
    slack = np.ones_like(proposal.centre)
    slack[:, : ends.shape[1]] = np.where(ends == counts.sum(axis=(2, 3)), ONE_SIDED, 1)
    hessian = (
        (np.linalg.inv(proposal.covariance) - population.precision)
        * slack[:, None]
        * slack[..., None]
    )
    return Gaussian(proposal.centre, np.linalg.inv(hessian + population.precision))


def _step_length(
    population: Population, counts: Ints, theta: Floats, step: Floats, pull: Floats, rise: Floats
) -> Floats:
    """The top of the parabola through each person's start, its slope `rise` and a trial step."""
    # No logarithm moves by more than 1 at a time.
    trial = 1 / np.maximum(np.abs(step[:, population.model.n_scales :]).max(axis=1), 1)
    ends = np.stack([theta, theta + trial[:, None] * step], axis=1)
    heights = population.log_joint(counts, ends) + (ends * pull[:, None]).sum(axis=2)
    shortfall = trial * rise - (heights[:, 1] - heights[:, 0])
    return trial * np.clip(trial * rise / np.maximum(2 * shortfall, 1e-12), 0.1, 1)


def draw(population: Population, counts: Ints, proposal: Gaussian, points: Floats) -> Draws:
    """Move standard normal points onto each person's guess, and weigh them by the posterior.

    The posterior is a funnel: the larger σ, the less the answers say about μ. So the style is
    drawn first, and each μ's spread about it grows with σ as far as the answers decide that μ.
    """
    n = population.model.n_scales
    root = np.linalg.cholesky(proposal.covariance[:, ::-1, ::-1])[:, ::-1, ::-1].transpose(0, 2, 1)
    theta = points[..., n:] @ root[:, n:]
    known = np.linalg.inv(proposal.covariance).diagonal(axis1=1, axis2=2)
    decided = (1 - population.precision.diagonal() / known).clip(0)[:, None, :n]
    log_spread = FUNNEL * decided * theta[..., n, None]
    theta[..., :n] += points[..., :n] @ root[:, :n, :n] * np.exp(log_spread)
    theta += proposal.centre[:, None]
    log_weights = (
        population.log_joint(counts, theta)
        + 0.5 * np.einsum("...d,...d", points, points)
        + np.log(root.diagonal(axis1=1, axis2=2)).sum(axis=1, keepdims=True)
        + np.einsum("...d->...", log_spread)
    )
    top = log_weights.max(axis=1, keepdims=True)
    weights = np.exp(log_weights - top)
    total = weights.sum(axis=1, keepdims=True)
    return Draws(theta, weights / total, (top + np.log(total / points.shape[-2]))[:, 0])


def summarise(
    population: Population, counts: Ints, summary: Callable[[Draws], Floats], n_draws: int
) -> Floats:
    """A row of `summary` for each person. The same answers always give the same row.

    Odd answers can have a posterior far from the guess. Those people get a better guess, from their
    draws, and more draws.
    """
    size = population.model.size
    proposal = widened(population, counts, at_mode(population, counts))
    draws = draw(population, counts, proposal, normal_points(n_draws, size)[0])
    rows = summary(draws)
    for person in np.flatnonzero(draws.effective < n_draws / 4):
        one = [person]
        mine = Draws(draws.theta[one], draws.weights[one], draws.log_marginal[one])
        covariance = proposal.covariance[one]
        for retry in range(1, RETRIES + 1):
            found, trust = mine.moments(), mine.effective / (mine.effective + size)
            covariance = trust * 1.2 * found.covariance + (1 - trust) * covariance
            points = normal_points(n_draws * 2**retry, size)[0]
            mine = draw(population, counts[one], Gaussian(found.centre, covariance), points)
            if mine.effective[0] >= n_draws / 2:
                break
        rows[one] = summary(mine)
    return rows


def summarise_all(
    population: Population, counts: Ints, summary: Callable[[Draws], Floats], n_draws: int
) -> Floats:
    """As `summarise`, in blocks of people and with progress."""

    def block(part: slice) -> Floats:
        return summarise(population, counts[part], summary, n_draws)

    blocks, done = [], 0
    for rows in in_blocks(block, len(counts), n_draws * population.model.size):
        blocks.append(rows)
        done += len(rows)
        progress.report("Scoring each person", done / len(counts))
    return np.concatenate(blocks)


@lru_cache(maxsize=8)
def normal_points(n_draws: int, size: int, n_sets: int = 1) -> Floats:
    """Sets × draws × size. Each set has exactly the mean, covariance and skew of N(0, I).

    A Gaussian posterior is then integrated without error.
    """
    from scipy.stats import qmc  # slow to import, and the app's server never needs it

    needed = n_sets * n_draws // 2
    uniform = qmc.Sobol(size, rng=0).random_base2((needed - 1).bit_length())[:needed]
    half = special.ndtri(uniform.clip(1e-9, 1 - 1e-9)).reshape(n_sets, -1, size)
    # Whitening evens out the points' distances from 0, so those are put back in between.
    shares = (np.arange(half.shape[1]) + 0.5) / half.shape[1]
    distances = np.sqrt(special.chdtri(size, 1 - shares))
    for _ in range(5):
        lengths = np.linalg.norm(half, axis=2)
        half *= (distances[lengths.argsort().argsort()] / lengths)[..., None]
        values, vectors = np.linalg.eigh(half.transpose(0, 2, 1) @ half / half.shape[1])
        half = half @ (vectors / np.sqrt(values)[:, None]) @ vectors.transpose(0, 2, 1)
    return np.concatenate([half, -half], axis=1)


def in_blocks(work: Callable[[slice], T], n_participants: int, each: int) -> Iterator[T]:
    """Do `work` on each block of persons, on several cores. The results come in order.

    `each` is how many numbers a person takes.
    """
    size = max(BLOCK // each, 1)
    with ThreadPoolExecutor(min(cpu_count(), 4)) as pool:
        blocks = (slice(start, start + size) for start in range(0, n_participants, size))
        yield from pool.map(work, blocks)
