"""Reading an experiment: its ratings, and the columns that may move them."""

from dataclasses import replace
from difflib import get_close_matches
from typing import Any, cast

import numpy as np
import pandas as pd

from ..findings import InputError, Remedy
from ..settings.effects import EffectsSettings
from ..settings.effects_formula import parse_formula
from ..settings.reading import NO_ITEM
from ..words import quoted
from .layout.headings import columns_named_for
from .layout.properties import modelled_of
from .ratings import Ratings, Study
from .study import Source, read_study
from .table import Table
from .values import NO_ANSWER, fold

MOST_OFFERED = 200  # columns


def read_experiment(source: Source, settings: EffectsSettings) -> Study:
    settings = _with_formula_roles(settings)
    try:
        return read_study(source, settings)
    except InputError as error:
        if not settings.formula or (role := error.asks) not in ("participant", "item"):
            raise
        # Which grouping is the raters can't be guessed, since a report hides only their names.
        taken = (settings.participant, *settings.item)
        if free := [name for name in parse_formula(settings.formula).factors if name not in taken]:
            own = [Remedy(f"Use {quoted(name)}", {role: name}) for name in free]
            error.amend(remedies=(*own, *error.remedies))
        if free or role == "participant" or settings.item:
            raise
    return read_experiment(source, settings.changed(item=NO_ITEM))


def _with_formula_roles(settings: EffectsSettings) -> EffectsSettings:
    """A formula names the column of ratings, and may name those of the raters and the items."""
    if not settings.formula or settings.wide or settings.raters or settings.columns:
        return settings
    formula = parse_formula(settings.formula)
    roles = {"rating": formula.response}
    for role in ("participant", "item"):
        free = [x for x in formula.factors if x not in (*roles.values(), settings.participant)]
        if tiers := columns_named_for([x for x in free if x not in settings.item], role):
            roles[role] = tiers[0][0]
    return settings.changed(**{role: x for role, x in roles.items() if not getattr(settings, role)})


def with_columns(ratings: Ratings, study: Study, settings: EffectsSettings) -> Ratings:
    """The ratings with every modelled column, from the file, the items' names or a joined table."""
    own = dict(() if ratings.columns is None else ratings.columns.items())
    about_items = dict(ratings.item_details.items()) | dict(ratings.items.items())
    for name in settings.modelled_columns:
        if name not in own and name in about_items:
            own[name] = _typed(about_items[name], name in ratings.items).take(ratings.item)
        elif name not in own and name != ratings.participants.columns[0]:
            known = [*(use.name for use in study.columns if not use.role), *about_items]
            near = [] if settings.formula else get_close_matches(name, known, 2)
            raise InputError(
                "no_such_column",
                "There is no column {column:name}. The predictors could be {columns:names 12 or}.",
                remedies=[_in_place_of(name, other, settings) for other in near],
                asks="formula" if settings.formula else "predictor",
                column=name,
                columns=known,
            )
    return replace(ratings, columns=pd.DataFrame(own, pd.RangeIndex(len(ratings.item))))


def _in_place_of(wrong: str, right: str, settings: EffectsSettings) -> Remedy:
    role = "predictor" if wrong in settings.predictor else "cluster"
    names = tuple(right if name == wrong else name for name in getattr(settings, role))
    return Remedy(f"Use {quoted(right)}", {role: names})


def possible_predictors(table: Table, study: Study) -> dict[str, pd.Series]:
    """The distinct values of each column that could be a predictor, as it would be read."""
    settings, ratings = study.settings, study.dimensions[0]
    free = [use.name for use in study.columns if use.role in ("", "filter", "time")]
    found: dict[str, Any] = {}
    for name in [*settings.item * (len(settings.item) > 1), *free[:MOST_OFFERED]]:
        try:
            found |= dict(cast(pd.DataFrame, modelled_of(table, settings.changed(predictor=name))))
        except InputError:  # the question is asked once the column is chosen
            found[name] = _typed(pd.Series(table.distinct(name)), is_name=False)
    if not settings.item:  # a wide table's columns may be its conditions
        found |= {name: _typed(column, is_name=True) for name, column in ratings.items.items()}
    found |= {name: _typed(column, is_name=False) for name, column in ratings.item_details.items()}
    distinct = {name: pd.Series(x).dropna().drop_duplicates() for name, x in found.items()}
    return {name: x.sort_values() for name, x in distinct.items() if len(x) > 1}


def _typed(column: pd.Series, is_name: bool) -> np.ndarray | pd.Categorical:
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    given = column.fillna("").map(lambda text: is_name or fold(text) not in NO_ANSWER)
    return pd.Categorical(column.where(given))


def model_frame(ratings: Ratings) -> pd.DataFrame:
    """What a formula may name, with a row for each rating. Raters are numbered."""
    names = {name: pd.factorize(column)[0][ratings.item] for name, column in ratings.items.items()}
    names[ratings.participants.columns[0]] = ratings.participant
    return pd.DataFrame(names | dict(() if ratings.columns is None else ratings.columns.items()))
