"""Which columns hold each dimension's ratings, and what their headers name."""

import re
from dataclasses import dataclass

from ... import limits
from ...findings import InputError
from ...settings import Settings
from ..table import Table
from .headings import SUMMARY
from .proposals import wide_remedies
from .roles import filter_columns, given_roles, ignored_columns
from .templates import fitting, header_pattern, template_fields

# A question's words before its item, after it, or around quotation marks
ITEM_IN_TITLE = (
    r"(?s)(?P<before>.+?) [-–—] (?P<item>.+)(?P<after>)",
    r"(?s)(?P<before>)(?P<item>.+) [-–—] (?P<after>.+)",
    r"(?s)(?P<before>.+?: )(?P<item>.+)(?P<after>)",
    r"(?s)(?P<before>.+?[\"“„«‘])(?P<item>.+)(?P<after>[\"”“»’].*)",
)


@dataclass(frozen=True)
class DimensionColumns:
    """One dimension's columns. In a wide table each also stands for an item or a participant."""

    name: str
    columns: list[str]
    heads: list[str] | None = None


def header_role(settings: Settings) -> str | None:
    """What runs across a wide table's header: 'item', 'participant', or None in a long table."""
    fields = [name for template in settings.columns for name in template_fields(template)]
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


def matching(table: Table, settings: Settings) -> list[str]:
    """The columns that a wide table's patterns and templates choose, whatever their other roles."""
    templates = [header_pattern(template) for template in settings.columns]
    ignored, by_item = (
        ignored_columns(table, settings),
        bool(header_role(settings) == "participant"),
    )
    return [
        name
        for name in fitting(table, settings.wide or settings.raters or ["*"])
        if name not in ignored
        and not (by_item and SUMMARY.fullmatch(name.casefold()) and name not in settings.raters)
        and (not templates or any(template.fullmatch(name) for template in templates))
    ]


def dimension_columns(table: Table, settings: Settings) -> list[DimensionColumns]:
    if not (way := header_role(settings)):
        return [DimensionColumns(column, [column]) for column in settings.rating]
    if "{dimension}" not in "".join(settings.columns) and len(settings.rating) > 1:
        text = "A wide table has several dimensions only if {option.columns} names them."
        raise InputError("dimensions_need_template", text)
    patterns = [header_pattern(template) for template in settings.columns or [f"{{{way}}}"]]
    only = settings.rating[0] if settings.rating else "rating"
    heads: dict[str, dict[str, str]] = {}  # by dimension and column
    for column in _wide_columns(table, settings):
        found = next(filter(None, (pattern.fullmatch(column) for pattern in patterns)))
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
    """A pattern that matches nothing would lose its items unseen, so it is refused."""
    roles = {c for role, given in given_roles(settings).items() if role != "rating" for c in given}
    roles |= filter_columns(table, settings)
    columns = [column for column in matching(table, settings) if column not in roles]
    setting = "wide" if settings.wide else "raters" if settings.raters else "columns"
    given = settings.wide or settings.raters
    idle = [one for one in given if one not in table.places and not fitting(table, [one])]
    if columns and not idle:
        return columns
    pattern = (idle or given or settings.columns)[0]
    raise InputError(
        "no_column_matches",
        "No column of ratings matches {pattern:name}. The columns are {columns:names 12}.",
        remedies=list(wide_remedies(table)),
        asks=setting,
        pattern=pattern,
        columns=table.columns,
    )


def item_words(table: Table, columns: list[str], names: list[str]) -> list[str]:
    """A survey's items by their words, less the question that they share, if these differ."""
    titles = [table.titles.get(column, "") for column in columns]
    if not all(titles):
        return names
    for pattern in ITEM_IN_TITLE:
        while len(titles) > 1 and all(found := [re.fullmatch(pattern, one) for one in titles]):
            if len({(m["before"], m["after"]) for m in found if m}) > 1:
                break
            titles = [m["item"].strip() for m in found if m]
    return titles if all(titles) and len(set(titles)) == len(titles) else names
