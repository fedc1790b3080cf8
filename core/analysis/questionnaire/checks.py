"""Does the model suit this questionnaire? Its predictions, a held-out scale, and a simulation."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ... import progress
from ...arrays import Floats, Ints
from ...findings import Finding, InputError, uncoded
from ...models.likelihood import between
from ...models.normal import critical_value
from ...models.questionnaire.fit import (
    draws_for,
    estimate_population,
    fit_questionnaire,
    sample_rows,
)
from ...models.questionnaire.person import PROBIT, SIGNS
from ...models.questionnaire.posterior import Draws, Population, summarise, summarise_all
from ...words import listed
from ..parallel import run_each
from .population import correlation, pair_names, pairs, traits
from .result import Scores, sum_scores

MOST_CHECKED = 5_000  # a check takes a random sample of this many people at most
MOST_PREDICTED = 1_000
PREDICTORS = ("conditional", "marginal", "model_free", "sample_shares")


def predicted_counts(scores: Scores) -> tuple[Ints, Floats]:
    """Persons × categories, observed and expected, for everyone or a random sample."""
    counts = scores.counts[sample_rows(scores.counts, MOST_PREDICTED)]
    population, model = scores.fit.population, scores.fit.model

    def summary(draws: Draws) -> Floats:
        return draws.mean(model.probabilities(draws.theta))

    shares = summarise_all(population, counts, summary, draws_for(model) // 2)
    return counts.sum(axis=(1, 2)), np.einsum("pjs,pjsk->pk", counts.sum(axis=3), shares)


def predicted_for(scores: Scores, row: int) -> Floats:
    """The mean, lower and upper end of how often one person would choose each category again."""
    counts, population, model = scores.counts[[row]], scores.fit.population, scores.fit.model
    tail = (1 - scores.settings.level) / 2

    def summary(draws: Draws) -> Floats:
        rng = np.random.default_rng(0)
        theta = rng.choice(draws.theta[0], 2000, p=draws.weights[0])
        again = model.simulate(theta, counts.sum(axis=3), rng).sum(axis=(1, 2))
        return np.vstack([again.mean(axis=0), np.quantile(again, [tail, 1 - tail], axis=0)])[None]

    return summarise(population, counts, summary, 4 * draws_for(model))[0]


@dataclass(frozen=True, eq=False)
class HeldOut:
    table: pd.DataFrame  # a row per scale: each predictor's mean log-likelihood a person
    verdict: Finding


def held_out_check(scores: Scores) -> HeldOut:
    """Hide one scale of each person's, refit, and predict each hidden answer in several ways."""
    counts = scores.counts[sample_rows(scores.counts, MOST_CHECKED)]
    answered = counts.sum(axis=(2, 3)) > 0
    rows = np.flatnonzero(answered.sum(axis=1) > 1)
    if len(rows) < 2 * len(scores.scales):
        raise InputError("Holding out a scale needs people who answered two or more scales.")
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
        won = len(table) - len(lost)
        return uncoded(
            f"{text} on {won} of {len(table)} scales: not on {listed(lost)}.", caution=True
        )
    return uncoded(f"{text}, on every scale.")


@dataclass(frozen=True, eq=False)
class Recovery:
    """Means over the repeats."""

    scores: pd.DataFrame  # a row per scale: each kind of score's r with the truth, and coverage
    correlations: pd.DataFrame  # a row per pair of scales: the truth and its estimates
    repeats: int
    verdict: Finding


def recovery_check(scores: Scores, repeats: int) -> Recovery:
    """Simulate from the fitted population, with the same people answering the same items."""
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
    verdict = uncoded(
        f"If the model is right, latent scores from this design correlate {latent:.2f} with the "
        f"true traits, and sum scores {sums:.2f}. The {level:.0%} intervals hold the truth "
        f"{coverage:.0%} of the time.",
        caution=bool(latent < 0.7 or latent < sums or coverage < level - 0.05),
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
