"""Does the model suit this questionnaire? A held-out scale, and a simulation."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ... import progress
from ...arrays import Bools, Floats, Ints
from ...findings import Finding, InputError, caution, note
from ...models.normal import critical_value
from ...models.questionnaire.fit import (
    draws_for,
    estimate_population,
    fit_questionnaire,
    sample_rows,
)
from ...models.questionnaire.layout import Layout
from ...models.questionnaire.population import Population, Sample
from ...models.questionnaire.posterior import Draws, summarise_all
from ...models.questionnaire.probit import probit_mass
from ...models.spec import ModelSpec
from ..parallel import run_each
from .persons import sum_scores
from .population import correlation, pair_names, pairs
from .result import Scores
from .units import moments

MOST_CHECKED = 5_000  # a check takes a random sample of this many people at most
PREDICTORS = ("conditional", "marginal", "model_free", "sample_shares")


@dataclass(frozen=True, eq=False, repr=False)
class HeldOut:
    table: pd.DataFrame  # a row per scale: each predictor's mean log-likelihood a person
    verdict: Finding

    def __repr__(self) -> str:
        return f"<HeldOut: {self.verdict}>"


def held_out_check(scores: Scores) -> HeldOut:
    """Hide one scale of each person's, refit, and predict each hidden answer in several ways.

    Parameters
    ----------
    scores : Scores
        From `score_questionnaire`, with two or more scales.

    Returns
    -------
    HeldOut
        Its `table` has a row per scale, with each way's mean log-likelihood a person. Its
        `verdict` says whether the model did better than people's own counts of each response.

    Examples
    --------
    >>> from likertnorms.core import held_out_check, score_questionnaire
    >>> check = held_out_check(score_questionnaire("answers.csv", "key.csv"))
    >>> bool((check.table["conditional"] > check.table["model_free"]).all())
    True
    """
    layout, category = scores.fit.layout, _checked_rows(scores)
    answered = layout.by_scale(category >= 0) > 0
    rows = np.flatnonzero(answered.sum(axis=1) > 1)
    if len(rows) < 2 * len(scores.scales):
        raise InputError(
            "one_scale", "Holding out a scale needs people who answered two or more scales."
        )
    # People take turns, each among the scales that they answered.
    turn = np.random.default_rng(0).permutation(len(rows)) % answered[rows].sum(axis=1)
    hidden = (answered[rows].cumsum(axis=1) > turn[:, None]).argmax(axis=1)
    truth, rest = np.full_like(category, -1), category.copy()
    truth[rows] = np.where(layout.scale == hidden[:, None], category[rows], -1)
    rest[truth >= 0] = -1

    population = estimate_population(scores.fit.spec, layout, Sample.of(rest)).population
    progress.report("Predicting the held-out answers")
    modelled = held_out_logs(population, rest[rows], truth[rows])
    logs = np.column_stack([modelled, _model_free_logs(layout, rest, truth)[rows]])

    people = pd.DataFrame(logs, columns=PREDICTORS)
    people["gain"] = people["conditional"] - people["model_free"]
    by_scale = people.groupby(np.array(scores.scales)[hidden])
    table = by_scale.mean().assign(gain_se=by_scale["gain"].sem(), N=by_scale.size())
    table = table.reindex([scale for scale in scores.scales if scale in table.index])
    return HeldOut(table.rename_axis("scale").reset_index(), _held_out_verdict(table))


def _checked_rows(scores: Scores) -> Ints:
    return scores.sample.category[sample_rows(scores.sample.category >= 0, MOST_CHECKED)]


def held_out_logs(population: Population, seen: Ints, hidden: Ints) -> Floats:
    """People × (conditional, marginal): the sum of each hidden answer's log probability."""
    model, n = population.model, population.model.layout.n_scales
    sd = np.sqrt(population.covariance.diagonal()[:n, None])

    def summary(draws: Draws) -> Floats:
        truth = hidden[draws.sample.rows]
        # The person's style, with traits that could be anyone's
        average, above = draws.theta.copy(), draws.theta.copy()
        average[:, :n] = population.mean[:n, None]
        above[:, :n] = average[:, :n] + sd
        spread = np.sqrt(1 + (model.eta(above) - model.eta(average)) ** 2)
        kinds = model.bounds(truth, draws.theta), model.bounds(truth, average) / spread
        return np.column_stack([np.log(draws.mean(probit_mass(x)[0])).sum(axis=1) for x in kinds])

    return summarise_all(population, Sample.of(seen), summary, draws_for(model.layout))


def _model_free_logs(layout: Layout, seen: Ints, hidden: Ints) -> Floats:
    """People × (their own counts of each response, everyone's counts on the hidden scale)."""
    logs = np.zeros((len(seen), 2))
    for n in range(len(layout.response_scales)):
        counts, truth = layout.counts_on(n, seen), layout.counts_on(n, hidden)
        own, everyone = counts.sum(axis=(1, 2), keepdims=True), counts.sum(axis=0)
        for place, table in enumerate([own + 0.5, everyone + 0.5]):
            shares = table / table.sum(axis=-1, keepdims=True)
            logs[:, place] += (truth * np.log(shares)).sum(axis=(1, 2, 3))
    return logs


def _held_out_verdict(table: pd.DataFrame) -> Finding:
    text = "The model predicts a person's held-out answers better than their own counts do"
    if lost := list(table.index[table["gain"] <= 0]):
        return caution(
            "held_out",
            text + " on {won} of {n} scales: not on {lost:list}.",
            won=len(table) - len(lost),
            n=len(table),
            lost=lost,
        )
    return note("held_out", text + ", on every scale.")


@dataclass(frozen=True, eq=False, repr=False)
class Recovery:
    """Means over the repeats."""

    scores: pd.DataFrame  # a row per scale: each kind of score's r with the truth, and coverage
    correlations: pd.DataFrame  # a row per pair of scales: the truth and its estimates
    repeats: int
    verdict: Finding

    def __repr__(self) -> str:
        return f"<Recovery: {self.verdict}>"


def recovery_check(scores: Scores, repeats: int) -> Recovery:
    """Simulate from the fitted population, with the same people answering the same items.

    Parameters
    ----------
    scores : Scores
        From `score_questionnaire`.
    repeats : int
        How many studies to simulate and score.

    Returns
    -------
    Recovery
        Its `scores` has a row per scale, with the correlations of sum scores and of latent scores
        with the truth. Its `correlations` has a row per pair of scales.

    Examples
    --------
    >>> from likertnorms.core import recovery_check, score_questionnaire
    >>> check = recovery_check(score_questionnaire("answers.csv", "key.csv"), repeats=1)
    >>> list(check.scores.columns)
    ['scale', 'r_sum', 'r_latent', 'coverage']
    """
    fit, asked, level = scores.fit, _checked_rows(scores) >= 0, scores.settings.level
    study = fit.spec, fit.population, asked, partial(_sums, scores), level
    jobs = [partial(recover, *study, seed) for seed in range(repeats)]
    # Each fit already uses several cores, so repeats run in turn unless joblib is told otherwise.
    results = list(run_each(jobs, "Simulating this study"))
    by_scale, by_pair = (pd.concat(x).groupby(level=0).mean() for x in zip(*results, strict=True))
    by_scale.insert(0, "scale", scores.scales)
    by_pair = pd.concat([pd.DataFrame(pair_names(scores.scales)), by_pair], axis=1)
    latent, sums, coverage = by_scale[["r_latent", "r_sum", "coverage"]].mean()
    poor = latent < 0.7 or latent < sums or coverage < level - 0.05
    verdict = (caution if poor else note)(
        "recovery",
        "If the model is right, latent scores from this design correlate {latent:.2f} with the "
        "true traits, and sum scores {sums:.2f}. The {level:.0%} intervals hold the truth "
        "{coverage:.0%} of the time.",
        latent=latent,
        sums=sums,
        level=level,
        coverage=coverage,
    )
    return Recovery(by_scale, by_pair, repeats, verdict)


def _sums(scores: Scores, category: Ints) -> Floats:
    """Of answers in the model's categories."""
    responses = scores.responses
    kept = (np.append(scores.positions[n], -1) for n in responses.response_scale)
    places = [one[answers] for one, answers in zip(kept, category.T, strict=True)]
    return sum_scores(responses, np.column_stack(places))


def recover(
    spec: ModelSpec,
    population: Population,
    asked: Bools,
    sums_of: Callable[[Ints], Floats],
    level: float,
    seed: int,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One simulated study, scored: a table by scale, and one by pair of scales."""
    rng, model = np.random.default_rng(seed), population.model
    theta, n = population.draw_participants(rng, len(asked)), model.layout.n_scales
    category = np.where(asked, model.simulate(theta, rng), -1)
    fit = fit_questionnaire(spec, model.layout, Sample.of(category))
    sums, refitted = pd.DataFrame(sums_of(category)), fit.population.model
    truth = pd.DataFrame(model.traits(theta[..., None], model.unit_exponent)[..., 0])
    truth = truth.where(sums.notna())
    # The two fits' typical σs differ a little, and with them the size of their units.
    stretch = (model.typical_sigma / refitted.typical_sigma) ** refitted.unit_exponent
    missed_by = (truth - fit.persons.means * stretch).abs() / (fit.persons.means_sd * stretch)
    inside = missed_by < critical_value(level)
    by_scale = {
        "r_sum": truth.corrwith(sums),
        "r_latent": truth.corrwith(pd.DataFrame(fit.persons.means)),
        "coverage": inside.sum() / truth.count(),
    }
    true, latent = (moments(one, None)[1][:n, :n] for one in (population, fit.population))
    by_pair = {
        "true": pairs(correlation(true)),
        "sum": pairs(sums.corr().to_numpy()),
        "latent": pairs(correlation(latent)),
    }
    return pd.DataFrame(by_scale), pd.DataFrame(by_pair)
