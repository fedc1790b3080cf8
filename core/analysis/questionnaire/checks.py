"""Does the model suit this questionnaire? A held-out scale, and a simulation."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ... import progress
from ...arrays import Floats, Ints
from ...findings import Finding, InputError, caution, note
from ...models.likelihood import between
from ...models.normal import critical_value
from ...models.questionnaire.fit import (
    draws_for,
    estimate_population,
    fit_questionnaire,
    sample_rows,
)
from ...models.questionnaire.person import PROBIT, SIGNS
from ...models.questionnaire.posterior import Draws, Population, summarise_all
from ..parallel import run_each
from .population import correlation, pair_names, pairs, traits
from .result import Scores, sum_scores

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
    counts = scores.counts[sample_rows(scores.counts, MOST_CHECKED)]
    answered = counts.sum(axis=(2, 3)) > 0
    rows = np.flatnonzero(answered.sum(axis=1) > 1)
    if len(rows) < 2 * len(scores.scales):
        raise InputError(
            "one_scale", "Holding out a scale needs people who answered two or more scales."
        )
    # People take turns, each among the scales that they answered.
    turn = np.random.default_rng(0).permutation(len(rows)) % answered[rows].sum(axis=1)
    hidden = (answered[rows].cumsum(axis=1) > turn[:, None]).argmax(axis=1)
    truth, rest = counts[rows, hidden], counts.copy()
    rest[rows, hidden] = 0

    population = estimate_population(scores.fit.model, rest).population
    progress.report("Predicting the held-out answers")
    logs = np.empty((len(rows), len(PREDICTORS)))
    for j in np.unique(hidden):
        mine = hidden == j
        own = rest[rows[mine]].sum(axis=(1, 2)) + 0.5
        everyone = rest[:, j].sum(axis=0) + 0.5
        modelled = _predict_scale(population, rest[rows[mine]], j)
        for place, p in enumerate([modelled[:, 0], modelled[:, 1], own[:, None], everyone]):
            log_p = np.log((p / p.sum(axis=-1, keepdims=True)).clip(1e-300))
            logs[mine, place] = (truth[mine] * log_p).sum(axis=(1, 2))

    people = pd.DataFrame(logs, columns=PREDICTORS)
    people["gain"] = people["conditional"] - people["model_free"]
    by_scale = people.groupby(np.array(scores.scales)[hidden])
    table = by_scale.mean().assign(gain_se=by_scale["gain"].sem(), N=by_scale.size())
    table = table.reindex([scale for scale in scores.scales if scale in table.index])
    return HeldOut(table.rename_axis("scale").reset_index(), _held_out_verdict(table))


def _predict_scale(population: Population, counts: Ints, j: int) -> Floats:
    """Persons × (conditional, marginal) × (plain, reversed) × categories, for an unseen scale."""
    model = population.model

    def summary(draws: Draws) -> Floats:
        cuts, sigma = model.thresholds(draws.theta)[:, :, None], model.sigma(draws.theta)[..., None]
        own = (cuts - draws.theta[..., j, None, None] * SIGNS[:, None]) / sigma
        # The person's style, with a trait that could be anyone's
        spread = np.sqrt(sigma**2 + population.covariance[j, j])
        anyones = (cuts - population.mean[j] * SIGNS[:, None]) / spread
        return between(draws.mean(PROBIT.cdf(np.stack([own, anyones], axis=2))))

    return summarise_all(population, counts, summary, draws_for(model))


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
    population = scores.fit.population
    asked = scores.counts[sample_rows(scores.counts, MOST_CHECKED)].sum(axis=3)
    values, level = scores.values, scores.settings.level
    jobs = [partial(recover, population, asked, values, level, seed) for seed in range(repeats)]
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


def recover(
    population: Population, asked: Ints, values: Floats, level: float, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One simulated study, scored: a table by scale, and one by pair of scales."""
    rng, model = np.random.default_rng(seed), population.model
    theta = population.sample(rng, len(asked))
    counts = model.simulate(theta, asked, rng)
    fit = fit_questionnaire(counts)
    sums = pd.DataFrame(sum_scores(counts, values, asked.sum(axis=2).max(axis=0)))
    truth = pd.DataFrame(model.means(theta)).where(sums.notna())
    missed_by = (truth - fit.persons.means).abs() / fit.persons.means_sd
    inside = missed_by < critical_value(level)
    by_scale = {
        "r_sum": truth.corrwith(sums),
        "r_latent": truth.corrwith(pd.DataFrame(fit.persons.means)),
        "coverage": inside.sum() / truth.count(),
    }
    by_pair = {
        "true": pairs(correlation(traits(population, "latent")[1])),
        "sum": pairs(sums.corr().to_numpy()),
        "latent": pairs(correlation(traits(fit.population, "latent")[1])),
    }
    return pd.DataFrame(by_scale), pd.DataFrame(by_pair)
