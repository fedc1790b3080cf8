"""Scores: a questionnaire's answers, a fit to them, and the tables that are published."""

from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints
from ...data.layout.headings import rename_clashes
from ...data.questionnaire.responses import Responses
from ...findings import Finding
from ...models.normal import critical_value
from ...models.questionnaire.fit import QuestionnaireFit, fit_questionnaire, pool_rare_categories
from ...models.questionnaire.person import count_answers
from ...settings import ScoreSettings
from ...words import counted, listed
from .groups import group_means
from .notes import person_flags, sample_notes, score_notes
from .population import correlation, population_tables, style_parameters, trait_correlations
from .predictions import predicted_counts, predicted_for
from .styles import style_correlations, styles

DECIMALS = 4  # the integration is good to about two


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Scores:
    """A result carries the data and settings that made it, so the two can never be mixed up."""

    responses: Responses
    counts: Ints  # persons × scales × (plain, reversed) × the model's categories
    positions: Ints  # those categories' places on the response scale
    fit: QuestionnaireFit
    persons: pd.DataFrame  # a row per person, in the file's order
    population: pd.DataFrame  # a row per parameter and unit
    population_correlations: pd.DataFrame  # a row per pair of parameters and unit
    correlations: pd.DataFrame  # a row per pair of scales
    groups: pd.DataFrame | None  # mean scores by the grouping column
    reliability: pd.Series  # of each scale's latent scores
    notes: tuple[Finding, ...]

    def __repr__(self) -> str:
        people = counted(len(self.persons), "person", "people")
        return f"<Scores: {people} on {listed(self.scales)}; {counted(len(self.notes), 'note')}>"

    @property
    def settings(self) -> ScoreSettings:
        return self.responses.settings

    @property
    def scales(self) -> list[str]:
        return self.responses.key.scales

    @property
    def labels(self) -> list[str]:
        return [self.responses.answers.scale.labels[k] for k in self.positions]

    @property
    def values(self) -> Floats:
        """(plain, reversed) × categories: what each answer adds to a sum score."""
        return _keyed_values(self.responses)[:, self.positions]

    @property
    def spearman_gain(self) -> float | None:
        """The paper's headline: how much larger ρ is between scores than between sums, on average.

        A ρ near zero can give a huge ratio, so read it beside the correlations themselves.
        """
        sums, scores = (self.correlations[f"spearman_{x}"].abs() for x in ("sum", "scores"))
        ratios = (scores / sums.where(sums > 0)).dropna()
        return float(ratios.mean() - 1) if len(ratios) else None

    @cached_property
    def predicted_counts(self) -> tuple[Ints, Floats]:
        return predicted_counts(self.fit.population, self.counts)

    def predicted_for(self, row: int) -> Floats:
        return predicted_for(self.fit.population, self.counts[[row]], self.settings.level)

    @cached_property
    def style_means(self) -> pd.DataFrame:
        return group_means(self.persons, self.scales, self.persons["style"])

    def style_correlations(self, first: str, second: str) -> pd.DataFrame:
        return style_correlations(self.persons, first, second, self.settings.level)

    def names(self) -> list[str]:
        return self.persons.iloc[:, 0].astype("str").tolist()

    def columns(self, kind: str) -> Floats:
        """Persons × scales of "sum", "latent", "latent_sigma" and so on."""
        return self.persons[[f"{scale}_{kind}" for scale in self.scales]].to_numpy()

    def summary(self) -> dict[str, Any]:
        """What model.json holds."""
        fit, population, account = self.fit, self.fit.population, self.responses.answers.account
        answered = self.persons["N"].to_numpy() > 0
        return {
            "model": "person-thresholds",
            "converged": True,  # a fit that doesn't converge raises FitError
            "iterations": fit.estimate.passes,
            "last_step_in_standard_errors": fit.estimate.last_step,
            "log_likelihood": float(fit.persons.log_marginal[answered].sum()),
            "log_likelihood_approximation": "importance sampling, over everyone who answered",
            "level": self.settings.level,
            "scales": self.scales,
            "categories": self.labels,
            "symmetric_thresholds": fit.model.symmetric,
            "parameters": [*self.scales, *style_parameters(fit.model)],
            "mean": population.mean.tolist(),
            "sd": np.sqrt(population.covariance.diagonal()).tolist(),
            "correlation": correlation(population.covariance).tolist(),
            "population": _records(self.population),
            "population_correlations": _records(self.population_correlations),
            "trait_correlations": _records(self.correlations),
            "spearman_gain": self.spearman_gain,
            "reliability": self.reliability.to_dict(),
            "styles": self.persons["style"].value_counts(sort=False).to_dict(),
            "n_persons": int(answered.sum()),
            "n_persons_in_population_fit": fit.estimate.n_persons,
            "n_items": len(self.responses.key.items),
            "answers_read": account.read,
            "answers_left_out": dict(account.left_out),
            "notes": [note.text for note in self.notes],
            "version": version("likertnorms"),
        }


def compute_scores(responses: Responses, earlier: Scores | None = None) -> Scores:
    """Fit the model, and tabulate it beside the sum scores.

    The fit depends on the counts alone, so an `earlier` one serves where they are the same.
    """
    key, level = responses.key, responses.settings.level
    labels = responses.answers.scale.labels
    counts = count_answers(responses.category, key.scale, key.reverse, len(labels))
    sums = sum_scores(counts, _keyed_values(responses), np.bincount(key.scale))
    counts, positions = pool_rare_categories(counts)
    if earlier and np.array_equal(earlier.counts, counts):
        fit = earlier.fit
    else:
        fit = fit_questionnaire(counts)
    persons = _persons(responses, counts, fit, sums, positions)
    population, all_pairs = population_tables(fit.estimate, key.scales, level)
    correlations = trait_correlations(all_pairs, sums, fit.persons.means, level)
    error = np.mean(fit.persons.means_sd**2, axis=0, where=np.isfinite(sums))
    variance = fit.population.covariance.diagonal()[: len(key.scales)]
    reliability = pd.Series((1 - error / variance).clip(0), key.scales)
    group = responses.answers.group
    groups = None if group is None else group_means(persons, key.scales, group)
    notes = [
        *sample_notes(counts, fit, [x for k, x in enumerate(labels) if k not in positions]),
        *score_notes(key, fit, persons, correlations, groups, reliability),
    ]
    return Scores(
        responses=responses,
        counts=counts,
        positions=positions,
        fit=fit,
        persons=persons,
        population=population,
        population_correlations=all_pairs,
        correlations=correlations,
        groups=groups,
        reliability=reliability,
        notes=(*responses.notes, *notes),
    )


def _keyed_values(responses: Responses) -> Floats:
    values = responses.answers.scale.values
    return np.array([values, values[::-1]], float)


def sum_scores(counts: Ints, values: Floats, n_items: Ints) -> Floats:
    """Persons × scales: the mean of the keyed answers, times the scale's number of items."""
    totals = np.einsum("pjsk,sk->pj", counts, values)
    n = counts.sum(axis=(2, 3))
    return totals * n_items / np.where(n > 0, n, np.nan)


def _persons(
    responses: Responses, counts: Ints, fit: QuestionnaireFit, sums: Floats, positions: Ints
) -> pd.DataFrame:
    people, answers = fit.persons, responses.answers
    z = critical_value(responses.settings.level)
    columns: dict[str, Floats] = {}
    for j, scale in enumerate(responses.key.scales):
        mean, se = people.means[:, j], people.means_sd[:, j]
        columns |= {
            f"{scale}_sum": sums[:, j],
            f"{scale}_latent": mean,
            f"{scale}_latent_se": se,
            f"{scale}_latent_lower": mean - z * se,
            f"{scale}_latent_upper": mean + z * se,
            f"{scale}_latent_sigma": people.ratios[:, j],
            f"{scale}_latent_sigma_se": people.ratios_sd[:, j],
        }
    columns["sigma"] = people.sigma
    # Named for the response below, so that pooling a rare one leaves the other names as they were
    below = (positions[:-1] + positions[1:]) // 2 + 1
    columns |= {f"threshold_{k}": cut for k, cut in zip(below, people.thresholds.T, strict=True)}
    style = styles(fit, positions, len(answers.scale.labels))
    table = pd.DataFrame(columns).round(DECIMALS).assign(style=style)
    n = counts.sum(axis=(1, 2, 3))
    # Without an answer the model has only the population, which would pass for an estimate.
    table.loc[n == 0] = np.nan
    table = table.assign(N=n, flags=person_flags(counts, fit, responses.key.scales))
    group = (
        [] if answers.group is None else [rename_clashes(answers.group.to_frame(), table.columns)]
    )
    return pd.concat([rename_clashes(answers.participants, table.columns), table, *group], axis=1)


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows as JSON takes them, with null for what has no value."""
    return table.astype(object).where(table.notna(), None).to_dict("records")
