"""Scores: a questionnaire's answers, a fit to them, and the tables that are published."""

from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints
from ...data.earlier import Earlier
from ...data.questionnaire.responses import Responses
from ...findings import Finding
from ...models.questionnaire import terms
from ...models.questionnaire.fit import (
    QuestionnaireFit,
    fit_questionnaire,
    lay_out,
    pool_categories,
)
from ...models.questionnaire.population import Sample
from ...models.spec import ModelSpec
from ...settings import ScoreSettings
from ...words import counted, listed
from .calibration import Calibration
from .conclusions import correction_notes, covariate_notes, invariance_notes, style_notes
from .covariates import Covariates
from .differences import differences
from .groups import group_means
from .invariance import ItemScores, item_differences
from .items import item_notes, item_table, scale_table
from .notes import sample_notes, score_notes
from .persons import persons_table, sum_scores
from .population import style_parameters, trait_correlations
from .predictions import predicted_counts, predicted_for
from .saved import FORMAT_VERSION, population_record, records, score_against
from .styles import style_correlations


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Scores(Calibration):
    """A result carries the data and settings that made it, so the two can never be mixed up."""

    responses: Responses
    sample: Sample  # the answers in the model's categories, and the covariates in the model
    positions: list[Ints]  # those categories' places on each response scale
    fit: QuestionnaireFit
    persons: pd.DataFrame  # a row per person, in the file's order
    correlations: pd.DataFrame  # a row per pair of scales
    groups: pd.DataFrame | None  # mean scores by the grouping column
    group_differences: pd.DataFrame | None  # a row per scale and pair of groups
    coefficients: pd.DataFrame | None  # a row per scale and predictor's column
    style_differences: pd.DataFrame | None  # the same two, for each parameter of style
    style_coefficients: pd.DataFrame | None
    item_differences: pd.DataFrame | None  # a row per item: do groups answer it differently?
    items: pd.DataFrame  # a row per item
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
    def spec(self) -> ModelSpec:
        return self.fit.spec

    @property
    def plain(self) -> bool:
        """Whether the model is the paper's, as it is when anchored to results that were."""
        return self.spec == terms.PAPER

    @cached_property
    def scale_table(self) -> pd.DataFrame:
        return scale_table(self.responses, self.reliability)

    @property
    def anchored(self) -> bool:
        return self.fit.estimate is None

    @property
    def symmetric(self) -> bool:
        """Whether a lean to the left or right stays in any scores."""
        return any(one.symmetric for one in self.fit.layout.response_scales)

    @property
    def unit_exponent(self) -> float:
        return self.unit.exponent

    @property
    def unit_exponent_se(self) -> float | None:
        return self.unit.se

    @property
    def unit_known(self) -> bool:
        return self.unit.known

    @cached_property
    def counts(self) -> Ints:
        """People × scales × (plain, reversed) × the categories of the first response scale."""
        return self.fit.layout.counts_on(0, self.sample.category)

    @property
    def labels(self) -> list[str]:
        """Of those categories."""
        return [self.responses.response_scales[0].labels[k] for k in self.positions[0]]

    @property
    def values(self) -> Floats:
        """(plain, reversed) × those categories: what each answer adds to a sum score."""
        values = self.responses.response_scales[0].values
        return np.array([values, values[::-1]], float)[:, self.positions[0]]

    def thresholds_for(self, row: int) -> Floats:
        """One person's thresholds between those categories, in the unit of their scores."""
        people, model = self.fit.persons, self.fit.population.model
        relative = people.sigma[row, 0] / np.exp(model.typical_log_sigma[0])
        return people.thresholds[row, : len(self.labels) - 1] / relative**model.unit_exponent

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
        return predicted_counts(self.fit.population, self.sample.category)

    def predicted_for(self, row: int) -> Floats:
        return predicted_for(self.fit.population, self.sample.category[row], self.settings.level)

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
        estimate, account = self.fit.estimate, self.responses.answers.account
        answered = self.persons["N"].to_numpy() > 0
        comparisons = {
            "group_differences": self.group_differences,
            "coefficients": self.coefficients,
        }
        return {
            "format_version": FORMAT_VERSION,
            "model": "person-thresholds",
            "anchored": self.anchored,
            "converged": True,  # a fit that doesn't converge raises FitError
            "iterations": estimate.passes if estimate else 0,
            "last_step_in_standard_errors": estimate and estimate.last_step,
            "log_likelihood": float(self.fit.persons.log_marginal[answered].sum(dtype=float)),
            "log_likelihood_approximation": "importance sampling, over everyone who answered",
            "level": self.settings.level,
            **population_record(self.responses, self.fit, self.positions, self),
            "trait_correlations": records(self.correlations),
            **{name: records(table) for name, table in comparisons.items() if table is not None},
            "spearman_gain": self.spearman_gain,
            "styles": self.persons["style"].value_counts(sort=False).to_dict(),
            "n_persons": int(answered.sum()),
            "n_items": len(self.responses.key.items),
            "answers_read": account.read,
            "answers_left_out": dict(account.left_out),
            "notes": [note.text for note in self.notes],
            "version": version("likertnorms"),
        }


def compute_scores(responses: Responses, anchor: Earlier | None = None) -> Scores:
    """Fit the model, or take the `anchor`'s population, and tabulate it beside the sum scores."""
    key, level, group = responses.key, responses.settings.level, responses.answers.group
    covariates = Covariates.of(responses)
    if anchor:
        sample, positions, fit, calibration = score_against(anchor, responses)
    else:
        sample, positions, fit = _fitted(responses, covariates)
        calibration = Calibration.of(fit, key, sample.category, level)
    sums, latent = sum_scores(responses, responses.category), fit.persons.means
    shares, pairs = calibration.average_shares, calibration.population_correlations
    correlations = trait_correlations(
        pairs, calibration.depends_on_unit, key.scales, sums, latent, level
    )
    estimate = fit.estimate if "covariates" in fit.spec else None
    style = style_parameters(fit.layout)
    item_scores = ItemScores.of(fit.population, sample) if estimate else None
    found = differences(
        covariates, key.scales, sums, latent, estimate, item_scores, calibration.unit, style, level
    )
    by_item, unlinked = None, []
    if estimate:
        unlinked = [
            x for x, held in zip(key.scales, estimate.priors.unlinked, strict=True) if len(held)
        ]
    if item_scores and covariates.group is not None:
        by_item = item_differences(item_scores, covariates.group, key, level)
    items = item_table(responses, calibration.item_parameters, by_item)
    persons = persons_table(responses, sample.category, fit, sums, positions, shares)
    groups = None if group is None else group_means(persons, key.scales, group)
    unused = [
        label
        for scale, kept in zip(responses.response_scales, positions, strict=True)
        for k, label in enumerate(scale.labels)
        if k not in kept
    ]
    notes = [
        *responses.notes,
        *sample_notes(sample.category, fit, unused),
        *covariate_notes(covariates, group, unlinked, in_model=bool(estimate)),
        *(correction_notes(found, correlations) if fit.own_prior and not anchor else ()),
        *style_notes(found, level),
        *item_notes(items),
        *invariance_notes(by_item),
        *score_notes(key, fit, persons, correlations, groups, calibration, level),
    ]
    return Scores(
        **vars(calibration),
        responses=responses,
        sample=sample,
        positions=positions,
        fit=fit,
        persons=persons,
        correlations=correlations,
        groups=groups,
        group_differences=found.groups,
        coefficients=found.coefficients,
        style_differences=found.style_groups,
        style_coefficients=found.style_coefficients,
        item_differences=by_item,
        items=items,
        notes=tuple(notes),
    )


def _fitted(
    responses: Responses, covariates: Covariates
) -> tuple[Sample, list[Ints], QuestionnaireFit]:
    key, which = responses.key, responses.response_scale
    sizes = [len(scale.labels) for scale in responses.response_scales]
    layout, positions = lay_out(responses.category, key.scale, key.reverse, which, sizes)
    spec, x = terms.PAPER if responses.settings.plain else terms.WITH_ITEMS, None
    if covariates.names and spec != terms.PAPER:
        spec, x = spec.with_terms(terms.covariates(covariates.names)), covariates.whitened()
    sample = Sample.of(pool_categories(responses.category, which, positions), x)
    return sample, positions, fit_questionnaire(spec, layout, sample)
