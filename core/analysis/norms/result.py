"""Norms: one dimension's ratings, a fit to them, and the tables that are published."""

from dataclasses import dataclass
from importlib.metadata import version
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints
from ...data.layout.headings import rename_clashes
from ...data.ratings import Ratings
from ...findings import Finding
from ...models.design import Design
from ...models.estimate import Estimate
from ...models.fit import Fit
from ...models.fitting import fit_model
from ...models.predictors import design_for
from ...settings import Settings
from ...words import counted
from .design_notes import borrowing_notes, design_notes
from .item_flags import item_flags


@dataclass(frozen=True, kw_only=True, repr=False)
class Norms:
    """A result carries the data and settings that made it, so the two can never be mixed up."""

    ratings: Ratings
    settings: Settings
    fit: Fit
    items: pd.DataFrame  # a row for each of ratings.items, in that order
    participants: pd.DataFrame
    notes: tuple[Finding, ...]

    def __repr__(self) -> str:
        ratings = self.ratings
        return (
            f"<Norms of '{ratings.name}' by the {self.settings.model} model: "
            f"{counted(len(ratings.item), 'rating')}, {counted(len(self.items), 'item')}, "
            f"{counted(len(self.participants), 'rater')}, {counted(len(self.notes), 'note')}>"
        )

    @property
    def threshold_names(self) -> list[str]:
        """Each threshold, named for the categories that it separates."""
        return [f"{low}|{high}" for low, high in pairwise(self.fit.design.labels)]

    @property
    def parameters(self) -> pd.DataFrame:
        """The population's thresholds and effect SDs, with standard errors and intervals."""
        estimates: list[Estimate] = [self.fit.thresholds, *self.fit.sds.values()]
        columns = [estimate.columns("estimate") for estimate in estimates]
        return pd.DataFrame(
            {"parameter": [*self.threshold_names, *self.fit.sds]}
            | {name: np.hstack([one[name] for one in columns]) for name in columns[0]}
        )

    def summary(self) -> dict[str, Any]:
        """What model_<rating>.json holds."""
        fit, ratings = self.fit, self.ratings
        return {
            "rating": ratings.name,
            "model": self.settings.model,
            "link": fit.link,
            "threshold_structure": self.settings.thresholds,
            "terms": [term.described() for term in fit.spec.terms],
            "method": fit.method,
            "converged": True,  # a fit that doesn't converge raises FitError
            "iterations": fit.convergence.iterations,
            "correct_decimals": fit.convergence.correct_decimals,
            "log_likelihood": fit.log_likelihood,
            "log_likelihood_approximation": fit.approximation,
            "n_parameters": fit.n_parameters,
            "aic": fit.aic,
            "level": self.settings.level,
            "scale": list(ratings.scale.labels),
            "threshold_names": self.threshold_names,
            **fit.thresholds.plain("thresholds"),
            "item_sd": None,
            "participant_sd": None,
            **{key: x for name, sd in fit.sds.items() for key, x in sd.plain(name).items()},
            "coefficients": {name: one.plain() for name, one in fit.coefficients.items()},
            **fit.details(),
            "n_ratings": len(ratings.item),
            "n_items": int(np.count_nonzero(fit.design.item_counts)),
            "n_participants": int(np.count_nonzero(fit.design.participant_counts)),
            "answers_read": ratings.account.read,
            "answers_left_out": dict(ratings.account.left_out),
            "notes": [note.text for note in self.notes],
            "version": version("likertnorms"),
        }


def compute_norms(ratings: Ratings, settings: Settings) -> Norms:
    """Fit the model that the settings name, and tabulate it beside the raw statistics."""
    fit = fit_model(design_for(ratings, settings), settings)
    items = _table(
        ratings.items,
        raw_statistics(ratings.item, ratings.value, len(ratings.items)),
        fit.item_columns() | _predictions(fit, ratings),
        ratings.item_details,
        _by_group(ratings, fit.design) | {"flags": item_flags(ratings)},
    )
    participants = _table(
        ratings.participants,
        raw_statistics(ratings.participant, ratings.value, len(ratings.participants)),
        fit.participant_columns(),
        pd.DataFrame({one.name: one for one in ratings.participant_properties()}),
        {},
    )
    notes = (
        *ratings.notes,
        *design_notes(ratings, fit.design),
        *fit.notes,
        *borrowing_notes(settings.borrow),
    )
    return Norms(
        ratings=ratings,
        settings=settings,
        fit=fit,
        items=items,
        participants=participants,
        notes=notes,
    )


def raw_statistics(level: Ints, value: Floats, n_levels: int) -> dict[str, Any]:
    """N, M and SD (n − 1) of each item's or rater's values."""
    n = np.bincount(level, minlength=n_levels)
    mean = np.bincount(level, value, n_levels) / np.where(n > 0, n, np.nan)
    squares = np.bincount(level, (value - mean[level]) ** 2, n_levels)
    return {"N": n, "M": mean, "SD": np.sqrt(squares / np.where(n > 1, n - 1, np.nan))}


def _predictions(fit: Fit, ratings: Ratings) -> dict[str, Floats]:
    """Each item's expected rating, and its probability of every response on the user's scale."""
    scale = ratings.scale
    p = np.zeros((len(scale.values), len(ratings.items)))
    p[fit.design.positions] = fit.item_probabilities().T
    if fit.items is None:
        p[:] = np.nan
    shares = {f"p_{label}": row for label, row in zip(scale.labels, p, strict=True)}
    return {"expected_rating": np.array(scale.values) @ p, **shares}


def _by_group(ratings: Ratings, design: Design) -> dict[str, Any]:
    """The raw statistics within each group of raters."""
    columns: dict[str, Any] = {}
    if design.group is None:
        return columns
    for code, name in enumerate(design.group_names):
        own = design.group[design.participant] == code
        raw = raw_statistics(ratings.item[own], ratings.value[own], design.n_items)
        columns |= {f"group_{name}_{statistic}": values for statistic, values in raw.items()}
    return columns


def _table(
    names: pd.DataFrame,
    raw: dict[str, Any],
    modelled: dict[str, Any],
    details: pd.DataFrame,
    last: dict[str, Any],
) -> pd.DataFrame:
    if not (rated := raw["N"] > 0).all():
        # Without a rating the model has only its prior, which would pass for an estimate.
        modelled = {name: pd.Series(values).where(rated) for name, values in modelled.items()}
    ours = {*raw, *modelled, *last, "flags"}
    names, details = (rename_clashes(theirs, ours) for theirs in (names, details))
    return pd.DataFrame(dict(names.items()) | raw | modelled | dict(details.items()) | last)
