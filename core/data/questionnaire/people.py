"""What else a person's row says: their group, their predictors, and the columns to carry."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...findings import Finding, InputError, Remedy, caution, note
from ...settings import ScoreSettings
from ...words import quoted
from ..layout.contents import contents
from ..layout.properties import carried, categories_of, numbers_of
from ..table import Table
from ..values import matches

MOST_GROUPS = 50
MOST_CODES = 8  # consecutive numbers, for a predictor's values to look like codes


def with_columns_found(table: Table, settings: ScoreSettings) -> ScoreSettings:
    """The settings with these columns spelled as in the file."""
    found = {
        name: tuple(dict.fromkeys(table.find(column, name) for column in getattr(settings, name)))
        for name in ("predictor", "carry")
    }
    group = settings.group and table.find(settings.group, "group")
    if group in found["predictor"]:
        rest = tuple(column for column in found["predictor"] if column != group)
        raise InputError(
            "column_in_two_roles",
            "The column {column:name} can't be both the group and a predictor.",
            remedies=[
                Remedy("Compare its groups", {"predictor": rest}),
                Remedy("Use it as a predictor", {"group": None}),
            ],
            column=group,
        )
    return settings.changed(**found, group=group, group_value=settings.group_value)


def groups_of(table: Table, settings: ScoreSettings) -> pd.Series | None:
    """Each person's group, or NaN for someone in none of those that are compared."""
    if not (column := settings.group):
        return None
    rows, drop = (
        categories_of(table, column, settings),
        Remedy("Do without groups", {"group": None}),
    )
    if settings.group_value:
        names = list(rows.categories)
        chosen = [_group_named(value, names, table, settings) for value in settings.group_value]
        rows = rows.set_categories(list(dict.fromkeys(chosen)))
    if 2 <= (n := len(rows.categories)) <= MOST_GROUPS:
        return pd.Series(rows, name=column)
    largest = tuple(pd.Series(rows).value_counts().index[:5])
    predictor = {"group": None, "predictor": (*settings.predictor, column)}
    remedies = [Remedy(f"Compare the {len(largest)} largest", {"group_value": largest})] * (n > 1)
    if n > 1 and contents(table, column).numbers:
        remedies.insert(0, Remedy("Use it as a predictor", predictor))
    raise InputError(
        "number_of_groups",
        "The column {column:name} gives {n:count group} ({names:names}). Comparing needs from 2 "
        "to {most}.",
        remedies=[*remedies, drop],
        asks="group_value",
        column=column,
        n=n,
        names=list(rows.categories),
        most=MOST_GROUPS,
    )


def _group_named(value: str, names: list[str], table: Table, settings: ScoreSettings) -> str:
    """A group may be given by its label or by its code, in any case."""
    book = table.codebooks.get(settings.group or "")
    if (found := matches(names, [value, book.labels.get(value, value) if book else value])).any():
        return names[int(found.argmax())]
    rest = tuple(other for other in settings.group_value if other != value)
    raise InputError(
        "no_such_group",
        "Nobody has {value:name} under {column:name}. Its values are {names:names 15}.",
        remedies=[Remedy(f"Go on without {quoted(value)}", {"group_value": rest})],
        value=value,
        column=settings.group,
        names=names,
    )


def predictors_of(table: Table, settings: ScoreSettings) -> pd.DataFrame:
    """A column of numbers is one, unless the file labels its values. Any other has categories."""
    columns = {}
    for column in settings.predictor:
        rest = tuple(other for other in settings.predictor if other != column)
        undo = Remedy(f"Do without {quoted(column)}", {"predictor": rest})
        held, book = contents(table, column), table.codebooks.get(column)
        is_labelled = book and len(book.labels.keys() - book.missing) >= max(len(held), 1)
        if len(held.numbers) > len(held.labels) and not is_labelled:
            values = pd.Series(numbers_of(table, column, settings, undo))
        else:
            values = pd.Series(categories_of(table, column, settings))
        n = values.nunique()
        if n < 2 or (n > MOST_GROUPS and values.dtype == "category"):
            raise InputError(
                "unusable_predictor",
                "The column {column:name} has {n:count value}. A predictor needs numbers that "
                "vary, or from 2 to {most} categories.",
                remedies=[undo],
                column=column,
                n=n,
                most=MOST_GROUPS,
            )
        columns[column] = values
    return pd.DataFrame(columns, index=range(len(table)))


def carried_columns(table: Table, settings: ScoreSettings) -> pd.DataFrame:
    """The ID and the group are in the table of persons already."""
    rest = [c for c in settings.carry if c not in (settings.participant, settings.group)]
    return carried(table, np.arange(len(table)), rest)


def people_notes(
    group: pd.Series | None, predictors: pd.DataFrame, settings: ScoreSettings
) -> Iterator[Finding]:
    for name, x in predictors.select_dtypes("number").items():
        if 2 < x.nunique() <= MOST_CODES and x.max() - x.min() == x.nunique() - 1:
            text = (
                "{column:name} is taken as a number that runs from {low:g} to {high:g}. If those "
                "are codes for categories, choose it as {option.group} instead."
            )
            yield note("codes_as_numbers", text, column=name, low=x.min(), high=x.max())
    if group is None or not (n := int(group.isna().sum())):
        return
    where = "none of the chosen groups" if settings.group_value else "no group"
    text = "{n:count person/people} {n:is/are} in " + where + ", and so scored but not compared."
    yield (note if settings.group_value else caution)("without_group", text, n=n)
