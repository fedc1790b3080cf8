"""From files or a data frame to a study's validated ratings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from .. import limits
from ..arrays import Ints
from ..findings import InputError
from ..settings import Settings
from ..settings.reading import BY_FILE, BY_ROW
from .checks.lookalikes import noting_lookalikes, noting_twins
from .dimension import RowFacts, ratings_of
from .layout.guesses import with_roles
from .layout.properties import carried, group_of, items_of, slope_of, times_of
from .layout.roles import without_ignored
from .layout.shapes import Part, across, parts_of, unused_raters
from .layout.wide import check_all_rated
from .ratings import Study
from .read.files import Source, read_table
from .rows.duplicates import checked_for_pooling, without_copied_files, without_copies
from .rows.filters import kept, personal_rules
from .rows.participants import NUMBERED, apart_by_file, participants_of, with_file_ids
from .rows.usable import check_one_kind, from_whole_files, with_ids, without_summaries
from .scale.prefixes import check_prefixes
from .table import Table, named

__all__ = ["Source", "read_study"]


def read_study(source: Source, settings: Settings) -> Study:
    """Every dimension's ratings, or an InputError that says what to change."""
    table = read_table(source, settings)
    whole = table.without(~table.filled_rows(), "blank row")
    table = kept(without_copied_files(whole, settings), settings)
    guessed = not settings.item
    settings = with_roles(table, settings)
    if not across(settings):
        table = without_ignored(table, settings)
    parts = parts_of(table, settings)
    table = _usable_rows(table, parts, settings)
    if across(settings):
        for part in parts:
            check_all_rated(table, part.columns, settings)
    facts = _row_facts(table, whole, parts, settings)
    table = _checked(table, parts, facts, guessed, settings)
    dimensions = list(_split(table, parts, settings))
    names = [part.name for part, _ in dimensions]
    limits.DIMENSIONS.check(len(names))
    check_prefixes(whole, names, settings)
    if absent := [name for name in settings.reverse if name not in names]:
        raise InputError(
            f"There is no dimension {named(absent)} to reverse, only {named(names)}.",
            asks="reverse",
        )
    found = (ratings_of(table, part, mine, facts, settings, names) for part, mine in dimensions)
    return Study(tuple(found), settings, table.files)


def _id_columns(table: Table, settings: Settings) -> list[str]:
    names = (settings.participant, *settings.item, settings.dimension)
    return [name for name in names if name and name in table.places]


def _usable_rows(table: Table, parts: Sequence[Part], settings: Settings) -> Table:
    columns = [column for part in parts for column in part.columns]
    ids = _id_columns(table, settings)
    needed = [*settings.item, *([] if across(settings) else columns)]
    table = from_whole_files(table, needed, settings)
    check_one_kind(table, columns, settings)
    table = with_file_ids(table, settings.participant)
    table = without_summaries(table, settings.participant)
    table = with_ids(table, ids, columns, settings)
    if not len(table):
        raise InputError(f"No ratings are left. {table.account().describe()}")
    return without_copies(table, ids, columns, settings)


def _row_facts(table: Table, whole: Table, parts: Sequence[Part], settings: Settings) -> RowFacts:
    """`whole` is the table before any rows were chosen."""
    facts = RowFacts(
        time=times_of(table, settings),
        unused_raters=unused_raters(table, parts, settings),
        personal_rules=personal_rules(whole, settings),
    )
    if settings.item:
        item, items = items_of(table, settings.item)
        details = carried(table, item, settings.carry)
        facts = replace(facts, item=item, items=items, details=details)
    if settings.participant:
        people = participants_of(table, settings.participant)
        index, ids = apart_by_file(table, *people, table.file, facts.item, settings)
        limits.LEVELS.check(len(ids))
        group = group_of(table, index, settings)
        slope = slope_of(table, index, settings)
        facts = replace(facts, participant=index, ids=ids, group=group, slope=slope)
    return facts


def _checked(
    table: Table, parts: Sequence[Part], facts: RowFacts, guessed: bool, settings: Settings
) -> Table:
    """The table with remarks on what was taken for granted."""
    if settings.participant == BY_FILE and len(table.origins) > 1:
        table = table.noting("Each file is one participant, named after it.")
    if settings.participant == BY_ROW:
        table = table.noting(NUMBERED)
    table = noting_lookalikes(
        table, facts.items, () if settings.participant == BY_ROW else facts.ids
    )
    keys = [key for key in (facts.item, facts.participant) if key is not None]
    keys += [table.codes(settings.dimension)] if settings.dimension else []
    used = {*_id_columns(table, settings), settings.time, *table.unnamed}
    used |= {column for part in parts for column in part.columns}
    return checked_for_pooling(noting_twins(table, used), keys, used, guessed, settings)


def _split(table: Table, parts: Sequence[Part], settings: Settings) -> Iterator[tuple[Part, Ints]]:
    """Each dimension's columns and rows."""
    if not settings.dimension:
        rows = np.arange(len(table))
        yield from ((part, rows) for part in parts)
        return
    index, names = table.factor(settings.dimension)
    limits.DIMENSIONS.check(len(names) * len(parts))
    by_name = np.argsort(index.astype(np.int16), kind="stable")  # short integers sort in one pass
    own_rows = np.split(by_name, np.cumsum(np.bincount(index))[:-1])
    for part in parts:
        for name, rows in zip(names, own_rows, strict=True):
            full = name if len(parts) == 1 else f"{part.name} {name}"
            yield replace(part, name=full), rows
