"""Fit the population, then score every participant."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from ... import progress
from ...arrays import Bools, Floats, Ints
from ...findings import InputError
from ..spec import ModelSpec
from ..threads import blas_threads
from .estimate import Estimate, fit_population
from .layout import FAR, Layout, ResponseScale
from .population import Population, Sample
from .posterior import CENTRED, Draws, at_mode, in_blocks, summarise
from .terms import PAPER

FEWEST_PEOPLE = 10
RARE = 0.002
RARE_AS_UNIT = 0.01
MOST_FITTED = 20_000  # the population is fitted to a random sample of this many people at most
MANY = 5_000  # beyond this many, errors of integration have more people to cancel among
NEARLY_CENTRED = 0.3  # a Newton decrement; the step that follows it is close enough for a proposal
MOST_PROBED = 2_000  # people enough to tell how well style is measured
# Chosen by simulation: wider leaves less style in the scores, and adds more noise to them.
WIDENING, CHANCE = 18.0, 12.0


@dataclass(frozen=True)
class Persons:
    """Posterior means and SDs, a row per participant."""

    means: Floats  # the traits, each from its own scale's answers and the style
    means_sd: Floats
    ratios: Floats  # the same as μ / σ
    ratios_sd: Floats
    pooled: Floats  # the traits, from all the answers
    pooled_sd: Floats
    thresholds: Floats  # of one response scale after another
    sigma: Floats  # for each response scale
    log_marginal: Floats
    effective_draws: Floats


@dataclass(frozen=True, eq=False)
class QuestionnaireFit:
    spec: ModelSpec
    population: Population
    own_prior: Population | None  # see `separated`
    n_draws: int  # for each participant's scores
    persons: Persons
    estimate: Estimate | None  # None where the population is one saved earlier

    @property
    def layout(self) -> Layout:
        return self.population.model.layout


def lay_out(
    category: Ints, scale: Ints, reverse: Bools, response_scale: Ints, n_categories: list[int]
) -> tuple[Layout, list[Ints]]:
    """The layout, and for each response scale the places of the categories that the model keeps.

    Left and right styles can be told from traits only by a scale with items of both keyings.
    """
    answered, response_scales, positions = (category >= 0).any(axis=0), [], []
    for n, size in enumerate(n_categories):
        mine = (response_scale == n) & answered
        symmetric = not np.intersect1d(scale[mine & reverse], scale[mine & ~reverse]).size
        answers = category[:, mine]
        counts = np.array([np.count_nonzero(answers == k) for k in range(size)])
        # Under symmetry, a category shares its mirror's width.
        positions.append(_common_categories(counts + symmetric * counts[::-1]))
        response_scales.append(ResponseScale(len(positions[-1]), symmetric))
    if (most := max(map(len, positions))) < 3 or min(map(len, positions)) < 2:
        raise InputError(
            "too_few_categories",
            "Nearly all the answers fall in {n:count category/categories}. "
            "Response style can be told from traits only with three or more.",
            n=most if most < 3 else 1,
        )
    return Layout(scale, reverse, response_scale, tuple(response_scales)), positions


def _common_categories(counts: Ints) -> Ints:
    """How a category's width varies between people can't be estimated if hardly anyone chose it."""
    shares = counts / max(counts.sum(), 1)
    kept = np.flatnonzero(shares >= RARE)
    while len(kept) >= 3 and shares[central := kept[(len(kept) - 1) // 2]] < RARE_AS_UNIT:
        kept = kept[kept != central]
    return kept


def pool_categories(category: Ints, response_scale: Ints, positions: list[Ints]) -> Ints:
    """Each answer as the nearest of the categories that the model keeps."""
    pooled, places = category.astype(np.int8), np.arange(category.max() + 1)
    for n, kept in enumerate(positions):
        nearest = np.r_[np.abs(places[:, None] - kept).argmin(axis=1), -1].astype(np.int8)
        for item in np.flatnonzero(response_scale == n):
            pooled[:, item] = nearest[category[:, item]]
    return pooled


def set_aside(layout: Layout, category: Ints) -> Bools:
    """Who is left out of the population's fit: those who ignored the items, unless they are rare.

    They gave one answer throughout, to several plain and several reversed items alike. The normal
    distribution's tails can hold the odd one, but more of them inflate every style's variance.
    """
    answered = category >= 0
    fewest = np.minimum(*(answered[:, layout.reverse == back].sum(axis=1) for back in (0, 1)))
    straightlining = one_answer(layout, category) & (fewest >= 3)
    return straightlining & (straightlining.mean() > RARE)


def one_answer(layout: Layout, category: Ints) -> Bools:
    """Who never varied their answer on any one response scale."""
    parts = (category[:, layout.response_scale == n] for n in np.unique(layout.response_scale))
    same = [((x == x.max(axis=1, keepdims=True)) | (x < 0)).all(axis=1) for x in parts]
    return np.logical_and.reduce(same)


def fit_questionnaire(spec: ModelSpec, layout: Layout, sample: Sample) -> QuestionnaireFit:
    """Raises FitError if the fit doesn't converge."""
    estimate = estimate_population(spec, layout, sample)
    n_draws = scoring_draws(spec, layout, len(sample))
    own_prior = None if spec == PAPER else separated(estimate, sample.category)
    persons = score_participants(estimate.population, own_prior, sample.category, n_draws)
    return QuestionnaireFit(spec, estimate.population, own_prior, n_draws, persons, estimate)


def estimate_population(spec: ModelSpec, layout: Layout, sample: Sample) -> Estimate:
    usable = (sample.category >= 0).any(axis=1) & ~set_aside(layout, sample.category)
    fitted = sample[sample_rows(usable, MOST_FITTED)]
    if len(fitted) < FEWEST_PEOPLE:
        raise InputError(
            "too_few_participants",
            "Only {n:count person/people} gave usable answers. The model learns from the whole "
            "sample: it needs {fewest}, and 100 or more to do well.",
            n=len(fitted),
            fewest=FEWEST_PEOPLE,
        )
    # The matrices are tiny, so the cores are better spent on separate blocks of people.
    with blas_threads():
        n_draws = draws_for(layout) // (2 if len(fitted) > MANY else 1)
        return fit_population(spec, layout, fitted, n_draws)


def sample_rows(answered: Bools | Ints, most: int) -> Ints:
    """The rows of everyone with any entry that isn't zero, or of a fixed random sample of them."""
    rows = np.flatnonzero(answered.reshape(len(answered), -1).any(axis=1))
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def draws_for(layout: Layout) -> int:
    """Draws a participant while fitting. Scoring takes more, as it is each one's own result."""
    return 128 if layout.size <= 12 else 256 if layout.size <= 60 else 512


def scoring_draws(spec: ModelSpec, layout: Layout, n_participants: int) -> int:
    """The paper's model scores everyone once, and the others twice, with half the draws."""
    return draws_for(layout) * (2 if n_participants > MANY else 4) // (1 if spec == PAPER else 2)


def separated(estimate: Estimate, category: Ints) -> Population:
    """The prior for scores that are to be tested against other variables.

    Each trait is independent of all else, so its score borrows from no other scale and no group.
    And a style that is shrunk towards the average is only partly removed, so the style's variance
    is widened, in the directions in which people clearly differ.
    """
    population = estimate.population.marginal
    style, covariance = population.model.layout.kinds != "trait", population.covariance
    styles = np.ix_(style, style)
    sample = Sample.of(category[sample_rows(category >= 0, MOST_PROBED)])
    unresolved = at_mode(population, sample).covariance.mean(axis=0)[styles]
    shares, vectors = linalg.eigh(unresolved, covariance[styles])
    ratio = (1 / shares - 1).clip(1e-9)  # of the style's variance to that of its measurement
    clear = (ratio - CHANCE / np.sqrt(estimate.n_persons)).clip(0)
    directions = covariance[styles] @ vectors
    growth = 1 + WIDENING * clear / np.sqrt(1 + clear) / ratio
    covariance = np.diag(covariance.diagonal())
    covariance[styles] = (directions * growth) @ directions.T
    return replace(population, covariance=covariance)


def score_participants(
    population: Population, own_prior: Population | None, category: Ints, n_draws: int
) -> Persons:
    """No score depends on the participant's covariates. Without `own_prior`, all are pooled."""
    model, layout, everyone = population.model, population.model.layout, Sample.of(category)
    inner = np.abs(layout.fixed_edges) < FAR

    def traits(draws: Draws) -> Floats:
        ratios = np.array(draws.mean_and_sd(model.traits(draws.theta, 1))) / model.typical_sigma
        return np.hstack(
            [*draws.mean_and_sd(model.traits(draws.theta, model.unit_exponent)), *ratios]
        )

    def everything(draws: Draws) -> Floats:
        thresholds = draws.mean(model.edges(draws.theta)[:, inner])
        sigma = draws.mean(np.exp(model.log_sigma(draws.theta)))
        return np.column_stack(
            [traits(draws), thresholds, sigma, draws.log_marginal, draws.effective]
        )

    def block(part: slice) -> Floats:
        sample, n = everyone[part], layout.n_scales
        mode = at_mode(population.marginal, sample, None, NEARLY_CENTRED if own_prior else CENTRED)
        own = pooled = summarise(population.marginal, sample, everything, n_draws, mode)
        if own_prior:
            mode = at_mode(own_prior, sample, mode.centre, NEARLY_CENTRED)
            own = summarise(own_prior, sample, traits, n_draws, mode)
        return np.hstack([own[:, : 4 * n], pooled[:, : 2 * n], pooled[:, 4 * n :]])

    sizes = [layout.n_scales] * 6 + [inner.sum(), len(layout.response_scales)]
    table, done = np.empty((len(category), sum(sizes) + 2), np.float32), 0
    with blas_threads():
        for rows in in_blocks(block, len(category), n_draws * layout.size * 3):
            table[done : done + len(rows)] = rows
            done += len(rows)
            progress.report("Scoring each person", done / len(category))
    return Persons(*np.split(table[:, :-2], np.cumsum(sizes[:-1]), axis=1), *table[:, -2:].T)
