"""The roles in a table with a row per participant or per item."""

from collections.abc import Container, Sequence
from typing import Any

import numpy as np

from ...findings import InputError, Remedy
from ...settings import Settings
from ...settings.reading import BY_FILE, BY_ROW, Reading
from ..scale.known_labels import is_known, key
from ..table import Table
from ..values import numbers
from .contents import (
    DISTINCT_SHARE,
    has_digits,
    is_date,
    is_distinct,
    is_text,
    like_responses,
    numbering,
)
from .headings import (
    DOUBTFUL_PARTICIPANT,
    ONLY_AN_ID,
    bare_name,
    columns_named_for,
    unnumbered,
)
from .roles import check_first_row, free_columns, given_roles, which_column
from .shapes import matching

RECURRING_SHARE = 0.7  # of numbers in a header that occur below it too, if it is a row of ratings


def wide_roles(table: Table, settings: Settings, way: str) -> Settings:
    """`way` is what runs across the header."""
    _check_wide(settings, way)
    chosen = set(matching(table, settings))
    if _are_answers(table, [column for column in table.columns if column in chosen]):
        check_first_row(table, settings)
    others = [column for column in free_columns(table, settings) if column not in chosen]
    if way == "item":
        participant = settings.participant or row_ids(table, settings, others)
        if settings.wide and not settings.participant and columns_named_for([participant], "item"):
            raise _which_way(participant, "participant", {"wide": (), "raters": settings.wide})
        return settings.changed(participant=participant)
    if settings.item:
        return settings
    candidates = _naming_rows(table, free_columns(table, settings), others, "item")
    if len(candidates) != 1:
        raise which_column("item", table, candidates)
    if settings.raters and columns_named_for(candidates, "participant"):
        raise _which_way(candidates[0], "item", {"raters": (), "wide": settings.raters})
    return settings.changed(item=candidates[0])


def _check_wide(settings: Settings, way: str) -> None:
    row = "participant" if way == "item" else "item"
    unusable = ("item", "carry") if way == "item" else ("participant", "group", "slope")
    for role in (*unusable, "time"):
        if role in given_roles(settings):
            remedies = [Remedy("Do without it", {role: None})]
            if role == "item" and settings.wide:
                change = {"wide": (), "raters": settings.wide}
                remedies.append(Remedy("A row per item; the columns are participants", change))
            raise InputError(
                "role_not_in_shape",
                "A table with a row per {row} has no column for {setting:options}.",
                remedies=remedies,
                row=row,
                setting=[role],
            )


def _which_way(column: str, role: str, turned: dict[str, Any]) -> InputError:
    """The rows were said to be of one kind, but the column that names them suggests the other."""
    other, given = ("item", "wide") if role == "participant" else ("participant", "raters")
    return InputError(
        "which_way_round",
        "With {setting:options}, the table has a row per {role}, but its rows are named under "
        "{column:name}. Which way round is it?",
        remedies=[
            Remedy(f"A row per {other}", turned),
            Remedy(f"A row per {role}", {role: column}),
        ],
        setting=[given],
        role=role,
        column=column,
    )


def _are_answers(table: Table, columns: Sequence[str]) -> bool:
    """Whether a wide table's headers are a first row of ratings. Items numbered in order aren't."""
    heads = [unnumbered(column) for column in columns]
    values = numbers(heads)
    rated = [h for h, v in zip(heads, values, strict=True) if not np.isnan(v) or is_known(key(h))]
    if 2 * len(rated) <= len(heads):
        return False
    if len(set(rated)) < DISTINCT_SHARE * len(rated):
        return True
    below = set(table.words(np.unique(table.block(columns)[:200])))
    values = values[~np.isnan(values)]
    is_shuffled = np.any(np.diff(values) < 0) and not np.all(np.diff(np.sort(values)) == 1)
    return bool(is_shuffled and np.mean([head in below for head in rated]) > RECURRING_SHARE)


def row_ids(
    table: Table, settings: Reading, others: Sequence[str], never: Container[str] = ()
) -> str:
    """The IDs of a table with a row per participant. With none, rows are told apart as they are."""
    free = [column for column in free_columns(table, settings) if column not in never]
    if candidates := _naming_rows(table, free, others, "participant"):
        return candidates[0]
    if len(table.origins) == len(table) > 1:
        return BY_FILE
    # Whole numbers in front that never recur are IDs under any name, and better than an index.
    for column in numbering(table, [c for c in _front(table, 1)[::-1] if c in others]):
        if len(set(table.distinct(column)) - {""}) == table.filled_rows().sum():
            return column
    return BY_ROW


def _front(table: Table, n: int) -> Sequence[str]:
    """The first columns, and an index before them. A tool's own columns and dates don't count."""
    first = [c for c in table.columns[:40] if c not in table.tool.own and not is_date(table, c)]
    return first[: n + (table.columns[0] in table.unnamed)]


def _naming_rows(table: Table, free: Sequence[str], others: Sequence[str], role: str) -> list[str]:
    """Columns that name a wide table's rows. An item called 'worker' or 'word' isn't one."""
    front, apart = _front(table, 2), set(others)
    for tier in columns_named_for(free, role):
        rated = [c for c in tier if c not in apart and like_responses(table, c)]
        found = [
            column
            for column in tier
            if (column not in rated or column in front or ONLY_AN_ID.fullmatch(bare_name(column)))
            and (is_distinct(table, column) or _may_recur(table, column, column in rated))
        ]
        if found:
            return found
    if role == "participant" and table.tool.participant in free:
        return [table.tool.participant]
    texts = [c for c in front if c in free and is_text(table, c) and is_distinct(table, c)]
    return [c for c in texts if c in apart or not like_responses(table, c)][:1]


def _may_recur(table: Table, column: str, like_ratings: bool) -> bool:
    """Whether a column holds IDs although some are on several rows."""
    if bare_name(column) in DOUBTFUL_PARTICIPANT.split("|") and not has_digits(table, column):
        return False
    return not like_ratings and 2 * int(np.count_nonzero(table.codes(column))) > len(table)
