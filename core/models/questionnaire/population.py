"""The population's mean and covariance, by marginal maximum likelihood.

Its gradient needs only each person's posterior mean and covariance, as in EM. But EM's steps crawl
where people's answers say little, so these are Fisher scoring steps, with Anderson acceleration.
Steps are taken in whitened terms: the mean moves by L·δ, and the covariance becomes L·exp(Δ)·Lᵀ.
The observed information follows Louis (1982), "Finding the observed information matrix when using
the EM algorithm", Journal of the Royal Statistical Society B 44.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
from scipy import linalg

from ... import progress
from ...arrays import Floats, Ints
from ...findings import FitError
from ..anderson import Anderson
from ..matrices import stepped, symmetric
from .person import PROBIT, SIGNS, ParticipantModel
from .posterior import Draws, Gaussian, Population, at_mode, draw, in_blocks, normal_points, widened

TOLERANCE = 0.02  # stop when the next step would move no estimate by this many standard errors
ROUGH = 3.0  # the same, for the opening steps that do without draws
MAX_PASSES = 150
SLOW = (25, 45, 65)  # after these many passes, take more draws
MOST_DRAWS = 1_500_000  # in one pass
POINT_SETS = 256  # people take turns with these, so that their errors of integration cancel
# One imaginary person of this variance keeps the covariance from becoming singular.
PRIOR_VARIANCE = 0.2


@dataclass(frozen=True)
class PopulationFit:
    population: Population
    information: Floats  # about δ and the upper triangle of Δ
    n_persons: int
    passes: int
    last_step: float  # in standard errors

    def standard_errors(self, quantity: Callable[[Population], Floats]) -> Floats:
        """Of any function of the population, by the delta method."""
        h, at = 1e-4, quantity(self.population)
        root = np.linalg.cholesky(self.information)
        directions = linalg.solve_triangular(root, np.eye(len(root)), lower=True)
        slopes = [(quantity(_moved(self.population, h * one)) - at) / h for one in directions]
        return np.sqrt(np.square(slopes).sum(axis=0))


def fit_population(model: ParticipantModel, counts: Ints, n_draws: int) -> PopulationFit:
    """Raises FitError unless the estimates settle."""
    # Sorted, so that the order of the file's rows makes no difference.
    counts = counts[np.lexsort(counts.reshape(len(counts), -1).T)]
    population = prior = _pooled(model, counts)
    centres = np.tile(population.mean, (len(counts), 1))
    points: Floats | None = None
    fresh = partial(Anderson, np.ones(model.size * (model.size + 1)), damping=1.0)
    anderson = fresh()
    for passes in range(1, MAX_PASSES + 1):
        progress.report(f"Fitting the population, step {passes}")
        slope, information = _score(population, prior, counts, centres, points)
        step = linalg.solve(information, slope, assume_a="pos")
        size = float(np.sqrt(step @ slope))
        if points is not None and size < TOLERANCE:
            information = _observed(population, counts, centres, points, information)
            return PopulationFit(population, information, len(counts), passes, size)
        population = _accelerated(anderson, population, _moved(population, step))
        if points is None and (size < ROUGH or passes >= 12):
            points, anderson = _points(model, len(counts), n_draws), fresh()
        elif passes in SLOW and 4 * n_draws * len(counts) <= MOST_DRAWS:
            # Where answers say very little, errors of integration keep the estimates drifting.
            n_draws *= 4
            points, anderson = _points(model, len(counts), n_draws), fresh()
    raise FitError(
        "not_converged",
        "The model didn't settle in {steps} steps, so there are no scores. That happens with "
        "very few people or items, or when nearly all answers are the same. Check the key, and "
        "leave out scales of one or two items.",
        steps=MAX_PASSES,
    )


def _points(model: ParticipantModel, n_participants: int, n_draws: int) -> Floats:
    return normal_points(n_draws, model.size, min(n_participants, POINT_SETS))


def _pooled(model: ParticipantModel, counts: Ints) -> Population:
    """A start, from everyone's answers taken together."""
    table = counts.sum(axis=0) + 0.5 / model.n_categories
    shares = table.sum(axis=(0, 1))
    shares = (shares + shares[::-1]) / (2 * shares.sum())
    edges = PROBIT.quantile(shares.cumsum()[:-1])
    widths = np.diff(edges)  # of categories 1 to K − 2
    unit = widths[model.central - 1]
    middles = PROBIT.quantile(shares.cumsum() - shares / 2)
    means = (table @ middles) @ SIGNS / table.sum(axis=(1, 2))
    location = [] if model.symmetric else [edges[model.central - 1] / unit]
    gaps = [np.log(widths[k - 1] / unit) for k in model.gap_categories]
    mean = np.array([*means / unit, np.log(0.75 / unit), *location, *gaps])
    variance = np.full(model.size, PRIOR_VARIANCE)
    variance[: model.n_scales] /= unit**2
    return Population(model, mean, np.diag(variance))


def _score(
    population: Population, prior: Population, counts: Ints, centres: Floats, points: Floats | None
) -> tuple[Floats, Floats]:
    """The gradient in δ and Δ, and the information. Updates `centres`, the next pass's start."""
    size, white = population.model.size, population.whitener
    identity, (rows, columns) = np.eye(size), np.triu_indices(size)

    def block(part: slice) -> list[Floats]:
        proposal = posterior = at_mode(population, counts[part], centres[part])
        centres[part] = proposal.centre
        if points is not None:
            posterior = _draws(population, counts, proposal, points, part).moments()
        z = population.whitened(posterior.centre)
        spread = white @ (posterior.covariance - population.covariance).sum(axis=0) @ white.T
        # A is the share of the population's variance that a person's answers resolve.
        resolved = identity - white @ proposal.covariance @ white.T
        upper = resolved[:, rows, columns]
        return [z.sum(axis=0), z.T @ z + spread, resolved.sum(axis=0), upper.T @ upper]

    first, second, resolved, products = _summed(in_blocks(block, len(counts), size * 200))
    place = np.zeros((size, size), int)
    place[rows, columns] = place[columns, rows] = np.arange(len(rows))
    a, b, c, d = rows[:, None], columns[:, None], rows, columns
    half = np.where(rows == columns, 0.5, 1)
    # Σ ½·tr(A·E·A·E′) over people, for each two symmetric unit matrices E and E′
    hessian = products[place[a, c], place[b, d]] + products[place[a, d], place[b, c]]
    z = population.whitened(prior.mean)
    imaginary = np.outer(z, z) + white @ prior.covariance @ white.T
    hessian = hessian * np.outer(half, half) + _trace_form(imaginary + identity / 2)
    slope = np.concatenate([first + z, half * (second + imaginary - identity)[rows, columns]])
    return slope, linalg.block_diag(resolved + identity, hessian)


def _observed(
    population: Population, counts: Ints, centres: Floats, points: Floats, rough: Floats
) -> Floats:
    """The observed information, by Louis's rule: that of known θs, less what not knowing loses.

    The `rough` information of the steps takes posteriors as Gaussian, and gives narrow intervals.
    """
    size, n = population.model.size, len(counts)
    rows, columns = np.triu_indices(size)

    def block(part: slice) -> list[Floats]:
        proposal = at_mode(population, counts[part], centres[part])
        draws = _draws(population, counts, proposal, points, part)
        z = population.whitened(draws.theta).astype(np.float32).transpose(2, 0, 1).copy()
        scores = np.concatenate([z, z[rows] * z[columns]])
        scores[size:][rows == columns] /= 2
        weights = draws.weights.astype(np.float32)
        scores -= np.einsum("qpd,pd->qp", scores, weights)[..., None]
        scores *= np.sqrt(weights)
        flat = scores.reshape(len(scores), -1)
        return [(flat @ flat.T).astype(float)]

    (lost,) = _summed(in_blocks(block, n, len(rough) * points.shape[1] // 4))
    # At the estimate, the whitened θs have mean 0 and covariance I, with the imaginary person.
    known = (n + 1) * linalg.block_diag(np.eye(size), _trace_form(np.eye(size) / 2))
    # Where the answers say next to nothing, the difference is mostly error of integration.
    ratios, vectors = linalg.eigh(known - lost, rough)
    directions = rough @ vectors
    return (directions * ratios.clip(0.2, 1.5)) @ directions.T


def _draws(
    population: Population, counts: Ints, proposal: Gaussian, points: Floats, part: slice
) -> Draws:
    turns = (part.start + np.arange(len(proposal.centre))) % len(points)
    return draw(
        population, counts[part], widened(population, counts[part], proposal), points[turns]
    )


def _summed(blocks: Iterator[list[Floats]]) -> list[Floats]:
    return reduce(lambda totals, more: list(map(np.add, totals, more)), blocks)


def _trace_form(matrix: Floats) -> Floats:
    """tr(E·matrix·E′), for each two symmetric unit matrices E and E′."""
    identity, (c, d) = np.eye(len(matrix)), np.triu_indices(len(matrix))
    a, b, half = c[:, None], d[:, None], np.where(c == d, 0.5, 1)
    orders = (matrix, identity), (identity, matrix)
    return np.outer(half, half) * sum(x[a, c] * y[b, d] + x[a, d] * y[b, c] for x, y in orders)


def _moved(population: Population, step: Floats) -> Population:
    """Take the step (δ, Δ), or as much of it as is safe."""
    size, root = population.model.size, population.root
    change = np.zeros((size, size))
    rows, columns = np.triu_indices(size)
    change[rows, columns] = change[columns, rows] = step[size:]
    mean = population.mean + root @ step[:size].clip(-2, 2)
    return Population(population.model, mean, stepped(root, change))


def _accelerated(anderson: Anderson, current: Population, proposed: Population) -> Population:
    """Extrapolate in the mean and the log of the covariance, where every value is allowed."""
    here, target = (
        np.concatenate([one.mean, symmetric(np.log, one.covariance).ravel()])
        for one in (current, proposed)
    )
    state, n = anderson.next(here, target), current.model.size
    return Population(current.model, state[:n], symmetric(np.exp, state[n:].reshape(n, n)))
