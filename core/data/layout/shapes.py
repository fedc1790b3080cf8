"""Which columns hold each dimension's ratings, and what their headers name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ... import limits
from ...findings import InputError
from ...settings import Settings
from ..grid import EMPTY
from ..table import Table
from .columns import like_answers
from .headings import BACKGROUND, SUMMARY, bare_name
from .proposals import wide_remedies
from .roles import filter_columns, ignored_columns
from .templates import fits_pattern, header_pattern, template_fields


@dataclass(frozen=True)
class DimensionColumns:
    """One dimension's columns. In a wide table each also stands for an item or a participant."""

    name: str
    columns: list[str]
    heads: list[str] | None = None


def header_role(settings: Settings) -> str | None:
    """What runs across a wide table's header: 'item', 'participant', or None in a long table."""
    fields = template_fields(settings.columns) if settings.columns else []
    ways = {"item"} if settings.wide else set()
    ways |= {"participant"} if settings.raters else set()
    ways |= set(fields) - {"dimension"}
    if len(ways) > 1:
        raise InputError(
            "items_and_participants",
            "The columns can be items ({option.wide}, {{item}}) or participants ({option.raters}, "
            "{{participant}}), but not both.",
        )
    return next(iter(ways), None)


def _fitting(table: Table, settings: Settings) -> list[str]:
    """The columns that fit the pattern and the template of a wide table's headers."""
    pattern = settings.wide or settings.raters or "*"
    template = header_pattern(settings.columns) if settings.columns else None
    by_item = header_role(settings) == "participant"
    return [
        name
        for name in table.columns
        if name not in table.unnamed
        and not (by_item and SUMMARY.fullmatch(name.casefold()))
        and fits_pattern(name, pattern)
        and (template is None or template.fullmatch(name))
    ]


def matching(table: Table, settings: Settings) -> list[str]:
    """The columns that the patterns choose, before those with a role are set aside."""
    ignored = ignored_columns(table, settings)
    return [column for column in _fitting(table, settings) if column not in ignored]


def dimension_columns(table: Table, settings: Settings) -> list[DimensionColumns]:
    if not (way := header_role(settings)):
        return [DimensionColumns(column, [column]) for column in settings.rating]
    columns = _wide_columns(table, settings)
    if "{dimension}" not in (settings.columns or "") and len(settings.rating) > 1:
        raise InputError(
            "dimensions_need_template",
            "A wide table has several dimensions only if {option.columns} names them.",
        )
    pattern = header_pattern(settings.columns or f"{{{way}}}")
    only = settings.rating[0] if settings.rating else "rating"
    heads: dict[str, dict[str, str]] = {}  # by dimension and column
    for column in columns:
        found = pattern.fullmatch(column)
        assert found
        dimension = found.groupdict().get("dimension", only).strip()
        heads.setdefault(dimension, {})[column] = found[way].strip()
    if absent := [name for name in settings.rating if name not in heads]:
        raise InputError(
            "no_such_dimension",
            "The headers name the dimensions {dimensions:names}, and not {absent:names}.",
            asks="rating",
            dimensions=list(heads),
            absent=absent,
        )
    limits.DIMENSIONS.check(len(settings.rating or heads))
    parts = []
    for name in settings.rating or heads:
        own, names = list(heads[name]), list(heads[name].values())
        parts.append(
            DimensionColumns(name, own, item_words(table, own, names) if way == "item" else names)
        )
    return parts


def _wide_columns(table: Table, settings: Settings) -> list[str]:
    roles = {settings.participant, settings.group, settings.slope, settings.dimension}
    roles |= {*settings.item, *settings.carry, *filter_columns(table, settings)}
    if columns := [column for column in matching(table, settings) if column not in roles]:
        return columns
    given = {"columns": settings.columns, "wide": settings.wide, "raters": settings.raters}
    setting, pattern = next((name, value) for name, value in given.items() if value)
    raise InputError(
        "no_column_matches",
        "No column of ratings matches {pattern:name}. The columns are {columns:names 12}.",
        remedies=list(wide_remedies(table)),
        asks=setting,
        pattern=pattern,
        columns=table.columns,
    )


def unused_raters(
    table: Table, parts: Sequence[DimensionColumns], settings: Settings
) -> tuple[str, ...]:
    """Where columns are raters, the ignored or carried ones whose header may be a rater's ID."""
    if header_role(settings) != "participant" or not (settings.ignore or settings.carry):
        return ()
    ignored = ignored_columns(table, settings)
    aside = [c for c in _fitting(table, settings) if c in ignored or c in settings.carry]
    rated = table.block([column for part in parts for column in part.columns])
    answers = np.append(pd.unique(rated.ravel("K")), np.int32(EMPTY))
    # A rater may have been ignored for using another scale.
    other_scale = like_answers(table, [column for column in aside if column in ignored])
    return tuple(
        column
        for column in aside
        if not BACKGROUND.fullmatch(bare_name(column))
        and (column in other_scale or np.isin(table.codes(column), answers).mean() >= 0.9)
    )


def item_words(table: Table, columns: list[str], names: list[str]) -> list[str]:
    """A survey's items by their words, less the question that they share, if these differ."""
    if not table.titles:
        return names
    titles = [table.titles.get(column, "") for column in columns]
    pieces = [re.split(" [-–—] ", title) for title in titles]
    while len(pieces) > 1 and all(len(p) > 1 for p in pieces):
        if len({p[0] for p in pieces}) == 1:
            pieces = [p[1:] for p in pieces]
        elif len({p[-1] for p in pieces}) == 1:
            pieces = [p[:-1] for p in pieces]
        else:
            break
    words = [" - ".join(p).strip() for p in pieces]
    return words if all(words) and len(set(words)) == len(words) else names
