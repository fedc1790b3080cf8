"""Fit the population, then score every person."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...findings import InputError
from ..threads import blas_threads
from .person import ParticipantModel
from .population import PopulationFit, fit_population
from .posterior import Draws, Population, summarise_all

FEWEST_PEOPLE = 10
RARE = 0.002
RARE_AS_UNIT = 0.01
MOST_FITTED = 20_000  # the population is fitted to a random sample of this many people at most
MANY = 5_000  # beyond this many, errors of integration have more people to cancel among


@dataclass(frozen=True)
class Persons:
    """Posterior means and SDs, a row per person."""

    means: Floats  # μ
    means_sd: Floats
    ratios: Floats  # μ / σ
    ratios_sd: Floats
    thresholds: Floats
    sigma: Floats
    log_marginal: Floats
    effective_draws: Floats


@dataclass(frozen=True)
class QuestionnaireFit:
    estimate: PopulationFit
    persons: Persons

    @property
    def population(self) -> Population:
        return self.estimate.population

    @property
    def model(self) -> ParticipantModel:
        return self.population.model


def model_for(counts: Ints) -> ParticipantModel:
    """Left and right styles can be told from traits only by a scale with items of both keyings."""
    both = counts.sum(axis=(0, 3)).min(axis=1).any()
    return ParticipantModel(counts.shape[1], counts.shape[3], symmetric=not both)


def pool_rare_categories(counts: Ints) -> tuple[Ints, Ints]:
    """The counts with each very rare category added to its nearest, and the places of those kept.

    How a category's width varies between people can't be estimated if hardly anyone chose it.
    """
    shares = counts.sum(axis=(0, 1, 2)) / counts.sum()
    if model_for(counts).symmetric:  # a category shares its mirror's width
        shares = (shares + shares[::-1]) / 2
    kept = np.flatnonzero(shares >= RARE)
    while len(kept) >= 3 and shares[central := kept[(len(kept) - 1) // 2]] < RARE_AS_UNIT:
        kept = kept[kept != central]
    if len(kept) < 3:
        raise InputError(
            "too_few_categories",
            "Nearly all the answers fall in {n:count category/categories}. "
            "Response style can be told from traits only with three or more.",
            n=len(kept),
        )
    nearest = np.abs(np.arange(len(shares))[:, None] - kept).argmin(axis=1)
    starts = np.searchsorted(nearest, range(len(kept)))
    return np.add.reduceat(counts, starts, axis=3, dtype=counts.dtype), kept


def set_aside(counts: Ints) -> Bools:
    """Who is left out of the population's fit: those who ignored the items, unless they are rare.

    They gave one answer throughout, to several plain and several reversed items alike. The normal
    distribution's tails can hold the odd one, but more of them inflate every style's variance.
    """
    by_keying = counts.sum(axis=1)
    one_answer = np.count_nonzero(by_keying.sum(axis=1), axis=1) == 1
    straightlining = one_answer & (by_keying.sum(axis=2) >= 3).all(axis=1)
    return straightlining & (straightlining.mean() > RARE)


def fit_questionnaire(counts: Ints) -> QuestionnaireFit:
    """From the table that `count_answers` makes. Raises FitError if the fit doesn't converge."""
    # The matrices are tiny, so the cores are better spent on separate blocks of people.
    with blas_threads():
        estimate = estimate_population(model_for(counts), counts)
        return QuestionnaireFit(estimate, score_persons(estimate.population, counts))


def estimate_population(model: ParticipantModel, counts: Ints) -> PopulationFit:
    fitted = counts[~set_aside(counts)]
    fitted = fitted[sample_rows(fitted, MOST_FITTED)]
    if len(fitted) < FEWEST_PEOPLE:
        raise InputError(
            "too_few_participants",
            "Only {n:count person/people} gave usable answers. The model learns from the whole "
            "sample: it needs {fewest}, and 100 or more to do well.",
            n=len(fitted),
            fewest=FEWEST_PEOPLE,
        )
    return fit_population(model, fitted, draws_for(model) // (2 if len(fitted) > MANY else 1))


def sample_rows(counts: Ints, most: int) -> Ints:
    """The rows of everyone who answered, or of a fixed random sample of them."""
    rows = np.flatnonzero(counts.any(axis=(1, 2, 3)))
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def draws_for(model: ParticipantModel) -> int:
    """Draws a person while fitting. Scoring takes more, as it is each person's own result."""
    return 128 if model.size <= 12 else 256


def score_persons(population: Population, counts: Ints) -> Persons:
    model = population.model
    n_draws = draws_for(model) * (2 if len(counts) > MANY else 4)

    def summary(draws: Draws) -> Floats:
        means, sigma = model.means(draws.theta), model.sigma(draws.theta)
        return np.column_stack(
            [
                *draws.mean_and_sd(means),
                *draws.mean_and_sd(means / sigma),
                draws.mean(model.thresholds(draws.theta)),
                draws.mean(sigma),
                draws.log_marginal,
                draws.effective,
            ]
        )

    n, table = model.n_scales, summarise_all(population, counts, summary, n_draws)
    return Persons(*np.split(table[:, :-3], np.arange(1, 5) * n, axis=1), *table[:, -3:].T)
