"""Effects: one dimension's ratings, a fit to them, and the tables that are published."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from itertools import combinations, pairwise
from typing import Any, cast

import numpy as np
import pandas as pd

from ... import progress
from ...arrays import Ints
from ...data.effects import with_columns
from ...data.layout.headings import rename_clashes
from ...data.ratings import Ratings, Study
from ...findings import Finding, InputError, caution, note
from ...models.laplace.solution import RandomEffects
from ...settings.effects import EffectsSettings
from ...words import counted
from ..norms.result import raw_statistics
from ..norms.screening import Screened, screen_ratings
from ..screening.flow import Step
from ..screening.notes import screening_notes
from ..verdict import Verdict
from .choice import coded_model
from .conditions import conditions_table, contrasts_table
from .fitting import fit_model
from .raw import raw_p_values
from .verdicts import Tables, effect_verdicts, model_verdicts

FORMAT_VERSION = 1


@dataclass(frozen=True, kw_only=True, repr=False)
class Effects(Tables):
    """What moves one dimension's ratings. Each table is described in docs/effects.md."""

    screened: Screened
    notes: tuple[Finding, ...]
    power: pd.DataFrame | None = None

    def __repr__(self) -> str:
        head = f"<Effects on {counted(len(self.ratings.item), 'rating')}: {self.formula}>"
        tests = self.tests[["term", "F", "df", "df_error", "p"]]
        return f"{head}\n{tests.to_string(index=False, float_format='{:.3g}'.format, na_rep='∞')}"

    @property
    def ratings(self) -> Ratings:
        """Those that were fitted."""
        return self.screened.kept

    @property
    def formula(self) -> str:
        return str(self.fit.model.formula)

    @property
    def verdicts(self) -> list[Verdict]:
        """The results in words: one for each term, and then those on the model."""
        return [*effect_verdicts(self), *model_verdicts(self)]

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        fit = self.fit
        names = [pair for block in fit.model.fixed for pair in fit.model.variables.names(block)]
        table = fit.inference.table(np.vstack([fit.rows(block) for block in fit.model.fixed]))
        table.insert(0, "term", [name for name, _ in names])
        return table.assign(meaning=[meaning for _, meaning in names])

    @cached_property
    def thresholds(self) -> pd.DataFrame:
        names = [f"{low}|{high}" for low, high in pairwise(self.fit.model.responses.labels)]
        table = self.fit.inference.table(np.eye(len(names), self.fit.inference.size))
        return pd.DataFrame({"threshold": names}).join(table[["estimate", "se", "lower", "upper"]])

    @cached_property
    def random_effects(self) -> pd.DataFrame:
        """Each SD, and then each correlation between effects that both vary."""
        rows: list[tuple[str, str, str, str, float]] = []
        for factor, names, own in self._random():
            sds = np.sqrt(np.diagonal(own.covariance))
            rows += [(factor, "sd", name, "", sd) for name, sd in zip(names, sds, strict=True)]
            for a, b in combinations(np.flatnonzero(sds > 0), 2):
                r = np.clip(own.covariance[a, b] / (sds[a] * sds[b]), -1, 1)
                rows.append((factor, "correlation", names[a], names[b], r))
        return pd.DataFrame(rows, columns=["factor", "parameter", "term", "other_term", "estimate"])

    @cached_property
    def participants(self) -> pd.DataFrame:
        table = self._own_effects(self.ratings.participants, self.ratings.participant)
        screening = self.screened.columns()
        return pd.concat([rename_clashes(table, screening.columns), screening], axis=1)

    @cached_property
    def items(self) -> pd.DataFrame:
        return self._own_effects(self.ratings.items, self.ratings.item)

    def summary(self) -> dict[str, Any]:
        """What model_<rating>.json holds."""
        fit, ratings = self.fit, self.ratings
        sds: dict[str, dict[str, float]] = {}
        correlations: dict[str, dict[str, dict[str, float]]] = {}
        for factor, parameter, term, other, value in self.random_effects.itertuples(index=False):
            if parameter == "sd":
                sds.setdefault(factor, {})[term] = value
            else:
                correlations.setdefault(factor, {}).setdefault(term, {})[other] = value
        log_sds = {
            name: float(-row @ fit.inference.estimates)
            for block in fit.model.scale
            for (name, _), row in zip(
                fit.model.variables.names(block), fit.rows(block, True), strict=True
            )
        }
        return {
            "format_version": FORMAT_VERSION,
            "rating": ratings.name,
            "formula": self.formula,
            "link": self.settings.link,
            "threshold_structure": self.settings.thresholds,
            "converged": True,  # a fit that doesn't converge raises FitError
            "log_likelihood": fit.log_likelihood,
            "log_likelihood_approximation": fit.approximation,
            "n_parameters": fit.n_parameters,
            "aic": 2 * (fit.n_parameters - fit.log_likelihood),
            "tests": "Wald" if self.settings.plain else "small-sample",
            "level": self.settings.level,
            "scale": list(ratings.scale.labels),
            "levels": {x.label: list(names) for x, names in fit.model.variables.levels.items()},
            "threshold_names": self.thresholds["threshold"].tolist(),
            "thresholds": fit.thresholds.tolist(),
            "coefficients": self.coefficients.set_index("term")["estimate"].to_dict(),
            "standard_errors": self.coefficients.set_index("term")["se"].to_dict(),
            "sds": sds,
            "correlations": correlations,
            "singular": any(own.singular for _, _, own in self._random()),
            "equal_spread_p": fit.spread_test and fit.spread_test.p,
            "log_sd_coefficients": log_sds,
            "n_ratings": len(ratings.item),
            "n_items": len(np.unique(ratings.item)),
            "n_participants": len(np.unique(ratings.participant)),
            "answers_read": ratings.account.read,
            "answers_left_out": dict(ratings.account.left_out),
            "notes": [finding.text for finding in self.notes],
            "version": version("likertnorms"),
        }

    def _random(self) -> Iterator[tuple[str, list[str], RandomEffects]]:
        for group in self.fit.model.random:
            names = [name for x in group.blocks for name, _ in self.fit.model.variables.names(x)]
            yield group.part.name, names, self.fit.random[group.name]

    def _own_effects(self, names: pd.DataFrame, level: Ints) -> pd.DataFrame:
        """Each rater's or item's own intercept and slopes: the coefficient plus its deviation."""
        model, ours = self.fit.model, raw_statistics(level, self.ratings.value, len(names))
        fixed = self.coefficients.set_index("term")["estimate"]
        for group, (_, terms, own) in zip(model.random, self._random(), strict=True):
            if set(group.part.factor) != set(names.columns):
                continue
            place = np.zeros(len(names), int)
            place[level] = model.variables.factor(group.part.factor).level
            rated = np.where(ours["N"] > 0, 1, np.nan)
            for n, term in enumerate(terms):
                name = "intercept" if term == "(Intercept)" else f"slope_{term}"
                ours[name] = rated * (fixed.get(term, 0) + own.modes[place, n])
                ours[f"{name}_se"] = rated * np.sqrt(own.variances[place, n, n])
        return pd.DataFrame(dict(rename_clashes(names, ours).items()) | ours)


def screen_experiment(study: Study) -> list[Screened]:
    """Screen on everything that was rated, and then leave out ratings that lack a predictor."""
    settings = cast(EffectsSettings, study.settings)
    dimensions = [with_columns(ratings, study, settings) for ratings in study.dimensions]
    return [_complete(one) for one in screen_ratings(dimensions, settings)]


def _complete(screened: Screened) -> Screened:
    kept, flow = screened.kept, screened.flow
    for name in () if kept.columns is None else kept.columns:
        given = cast(pd.DataFrame, kept.columns)[name].notna().to_numpy()
        if not given.any():
            template = "No rating that is left has a value of {column:name}."
            raise InputError("empty_predictor", template, asks="predictor", column=name)
        if not given.all():
            people = len(np.unique(kept.participant)) - len(np.unique(kept.participant[given]))
            flow = flow.then(Step("incomplete", name, people, int(np.sum(~given))))
            kept = kept.subset(given, f"no {name}")
    return replace(screened, kept=kept, flow=flow)


def compute_effects(screened: Screened, settings: EffectsSettings) -> Effects:
    ratings = screened.kept
    model, notes = coded_model(ratings, settings)
    fit = fit_model(model, settings)
    progress.report("Comparing the conditions")
    return Effects(
        screened=screened,
        settings=settings,
        fit=fit,
        tests=fit.tests.assign(raw_p=raw_p_values(fit, ratings.value)),
        conditions=conditions_table(fit, ratings),
        contrasts=contrasts_table(fit),
        notes=(
            *ratings.notes,
            *screening_notes(screened, "rater", "rating"),
            *_incomplete_notes(screened.flow.of_kind("incomplete")),
            *notes,
        ),
    )


def _incomplete_notes(steps: Sequence[Step]) -> Iterator[Finding]:
    for step in steps:
        template = "Left out {n:count rating} with no value of {column:name}"
        template += ", and with them {people:count rater}." if step.participants else "."
        kind = caution if step.participants else note
        yield kind(
            "incomplete", template, n=step.answers, column=step.rule, people=step.participants
        )
