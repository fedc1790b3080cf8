"""Each participant's posterior, given the population, by importance sampling.

The proposal is a Gaussian at the mode, which Gauss–Newton steps find. The draws are fixed
quasi-random points, so that every run gives the same answer.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from typing import Self, TypeVar

import numpy as np
from joblib import cpu_count
from scipy import special

from ...arrays import Floats, Ints
from .person import PROBIT, Derivatives
from .population import Population, Sample

T = TypeVar("T")
BLOCK = 2_000_000  # numbers handled at a time
MAX_STEPS = 40
CENTRED = 1e-3  # a Newton decrement below which a proposal is close enough to the mode
FUNNEL = 0.8  # a little under the 1 of theory, which gave less even weights on real data
ONE_SIDED = 0.4  # shrinks the root of the curvature that answers all at one end give to a trait
RETRIES = 3


@dataclass(frozen=True)
class Gaussian:
    """A Gaussian near each participant's posterior."""

    centre: Floats
    covariance: Floats


@dataclass(frozen=True)
class Draws:
    """Weighted draws from each participant's posterior."""

    sample: Sample
    theta: Floats  # participants × parameters × draws
    weights: Floats  # participants × draws; a participant's sum to 1
    log_marginal: Floats  # log p(answers)

    def __getitem__(self, rows: Ints) -> Self:
        return type(self)(*(part[rows] for part in vars(self).values()))

    @property
    def effective(self) -> Floats:
        """How many independent draws each participant's are worth."""
        return 1 / (self.weights**2).sum(axis=1)

    def mean(self, values: Floats) -> Floats:
        """The posterior mean of values that come as participants × anything × draws."""
        return (values @ self.weights[..., None])[..., 0].astype(float)

    def mean_and_sd(self, values: Floats) -> tuple[Floats, Floats]:
        mean = self.mean(values)
        return mean, np.sqrt((self.mean(values * values) - mean * mean).clip(0))

    def moments(self) -> Gaussian:
        centre = self.theta @ self.weights[..., None]
        spread = self.theta - centre
        covariance = (spread * self.weights[:, None]) @ spread.mT
        return Gaussian(centre[..., 0].astype(float), covariance.astype(float))


def at_mode(
    population: Population, sample: Sample, start: Floats | None = None, centred: float = CENTRED
) -> Gaussian:
    """Climb to each participant's mode, and take the curvature there.

    The joint mode has too small a σ, as a variance does when it is divided by n after fitting
    means. So log σ gets the pull that integrating the traits out would give it.
    """
    model, precision = population.model, population.precision
    traits, prior_means = np.arange(model.layout.n_scales), population.means(sample)
    centre = (prior_means if start is None else start).copy()
    curvature = np.empty((*centre.shape, model.layout.size))
    moving = np.arange(len(centre))
    for _ in range(MAX_STEPS):
        theta = centre[moving]
        here = model.derivatives(sample.category[moving], theta)
        curvature[moving] = total = here.hessian + precision
        decided = here.hessian[:, traits, traits] / total[:, traits, traits]
        pull = (1 - model.shape_exponent) * decided @ model.layout.trait_log_sigma
        slope = here.gradient + pull - (theta - prior_means[moving]) @ precision
        step = np.linalg.solve(total, slope[..., None])[..., 0]
        decrement = (step * slope).sum(axis=1)
        step *= _step_length(population, sample.category[moving], theta, here, step, decrement)
        centre[moving] += step
        moving = moving[decrement > centred]
        if not len(moving):
            break
    return Gaussian(centre, np.linalg.inv(curvature))


def _step_length(
    population: Population,
    category: Ints,
    theta: Floats,
    here: Derivatives,
    step: Floats,
    rise: Floats,
) -> Floats:
    """The top of the parabola through each start, its slope `rise` and a trial step."""
    model = population.model
    # No logarithm moves by more than 1 at a time.
    trial = 1 / np.abs(step[:, model.layout.n_scales :]).max(axis=1, initial=1)
    step = trial[:, None] * step
    there = PROBIT.log_mass(*model.bounds(category, (theta + step)[..., None])).sum(axis=(1, 2))
    straight = (step * (here.gradient + step @ population.precision / 2)).sum(axis=1)
    shortfall = straight - (there - here.log)
    return (trial * np.clip(trial * rise / np.maximum(2 * shortfall, 1e-12), 0.1, 1))[:, None]


def widened(population: Population, sample: Sample, mode: Gaussian) -> Gaussian:
    """A proposal. Answers all at one end bound a trait on one side, and leave a long tail."""
    layout, category = population.model.layout, sample.category
    top = layout.n_categories - 1
    ends = (np.where(layout.reverse, top, 0), np.where(layout.reverse, 0, top))
    elsewhere = np.minimum(*(layout.by_scale((category >= 0) & (category != end)) for end in ends))
    rows = np.flatnonzero((elsewhere == 0).any(axis=1))
    slack, covariance = np.ones((len(rows), layout.size)), mode.covariance.copy()
    slack[:, : layout.n_scales] = np.where(elsewhere[rows] == 0, ONE_SIDED, 1)
    hessian = np.linalg.inv(covariance[rows]) - population.precision
    hessian *= slack[:, None] * slack[..., None]
    covariance[rows] = np.linalg.inv(hessian + population.precision)
    return Gaussian(mode.centre, covariance)


def draw(
    population: Population,
    sample: Sample,
    proposal: Gaussian,
    points: Floats,
    score: Floats | None = None,
) -> Draws:
    """Move standard normal points onto each proposal, and weigh them by the posterior.

    The posterior is a funnel: the larger σ, the less the answers say about μ. So the style is
    drawn first, and each trait's spread about it grows with σ as far as the answers decide it.
    `score` is as for `ParticipantModel.log_likelihood`.
    """
    model, single = population.model, np.float32
    n = model.layout.n_scales
    root = np.linalg.cholesky(proposal.covariance[:, ::-1, ::-1])[:, ::-1, ::-1].astype(single)
    theta = root[..., n:] @ points[..., n:, :]
    known = np.linalg.inv(proposal.covariance).diagonal(axis1=1, axis2=2)
    decided = (1 - population.precision.diagonal() / known).clip(0)[:, :n, None]
    funnel = FUNNEL * (1 - model.shape_exponent) * decided * model.layout.trait_log_sigma
    log_spread = funnel.astype(single) @ theta
    theta[:, :n] += root[:, :n, :n] @ points[..., :n, :] * np.exp(log_spread)
    theta += proposal.centre[..., None].astype(single)
    z = population.whitened(sample, theta)
    log_weights = (
        model.log_likelihood(sample.category, theta, score)
        + 0.5 * ((points * points).sum(axis=-2) - (z * z).sum(axis=1))
        + log_spread.sum(axis=1)
    )
    top = log_weights.max(axis=1, keepdims=True)
    weights = np.exp((log_weights - top).clip(-60))
    total = weights.sum(axis=1, keepdims=True)
    volume = np.log(root.diagonal(axis1=1, axis2=2) / population.root.diagonal()).sum(axis=1)
    log_marginal = volume + (top + np.log(total / points.shape[-1]))[:, 0]
    return Draws(sample, theta, weights / total, log_marginal)


def summarise(
    population: Population,
    sample: Sample,
    summary: Callable[[Draws], Floats],
    n_draws: int,
    mode: Gaussian | None = None,
) -> Floats:
    """A row of `summary` for each participant. The same answers always give the same row.

    Odd answers can have a posterior far from the proposal. Those people get a better proposal,
    from their draws, and more draws.
    """
    size = population.model.layout.size
    proposal = widened(population, sample, mode or at_mode(population, sample))
    draws = draw(population, sample, proposal, normal_points(n_draws, size)[0])
    table, rows, covariance = summary(draws), np.arange(len(sample)), proposal.covariance
    for retry in range(1, RETRIES + 1):
        poor = np.flatnonzero(draws.effective < n_draws / (4 if retry == 1 else 2))
        if not len(poor):
            break
        rows, draws = rows[poor], draws[poor]
        found, trust = draws.moments(), (draws.effective / (draws.effective + size))[:, None, None]
        covariance = trust * 1.2 * found.covariance + (1 - trust) * covariance[poor]
        points = normal_points(n_draws * 2**retry, size)[0]
        draws = draw(population, draws.sample, Gaussian(found.centre, covariance), points)
        table[rows] = summary(draws)
    return table


def summarise_all(
    population: Population, sample: Sample, summary: Callable[[Draws], Floats], n_draws: int
) -> Floats:
    """As `summarise`, in blocks of participants."""

    def block(part: slice) -> Floats:
        return summarise(population, sample[part], summary, n_draws)

    return np.concatenate(list(in_blocks(block, len(sample), n_draws * sample.category.shape[1])))


@lru_cache(maxsize=8)
def normal_points(n_draws: int, size: int, n_sets: int = 1) -> Floats:
    """Sets × size × draws. Each set has exactly the mean, covariance and skew of N(0, I).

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
    return np.concatenate([half, -half], axis=1).mT.astype(np.float32, order="C")


def in_blocks(work: Callable[[slice], T], n_participants: int, each: int) -> Iterator[T]:
    """Do `work` on each block of persons, on several cores. The results come in order.

    `each` is how many numbers a person takes.
    """
    size = max(BLOCK // each, 1)
    with ThreadPoolExecutor(min(cpu_count(), 4)) as pool:
        blocks = (slice(start, start + size) for start in range(0, n_participants, size))
        yield from pool.map(work, blocks)
