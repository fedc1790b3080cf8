"""The one pipeline, from files or a data frame to validated ratings or questionnaire answers.

Both kinds choose their rows (`_chosen_rows`), settle the columns' roles, set aside the rows that
can't be used (`_participants_rows`), and put the responses on a scale (`code_responses`).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Generic

import numpy as np
import pandas as pd

from .. import limits
from ..arrays import Floats, Ints
from ..findings import Finding, InputError, caution, note
from ..settings import Settings
from ..settings.reading import BY_FILE, BY_ROW, NO_ITEM, Reading
from .checks.columns import check_all_rated, check_no_ids, check_not_means
from .checks.conditions import check_conditions
from .checks.duplicates import checked_for_pooling, without_copied_files, without_copies
from .checks.lookalikes import lookalikes, shared_headers
from .checks.screens import check_no_practice, check_one_kind
from .dimension import RowFacts, ratings_of
from .grid import EMPTY
from .layout.account import column_account, column_roles, left_out_columns, unused_raters
from .layout.guesses import with_roles
from .layout.properties import carried, group_of, items_of, modelled_of, slopes_of, times_of
from .layout.roles import (
    filter_columns,
    found_columns,
    given_roles,
    ignored_columns,
    without_ignored,
)
from .layout.shapes import DimensionColumns, dimension_columns, header_role
from .layout.wide import row_ids
from .ratings import Account, ColumnUse, Ratings, S, Study
from .read.files import Source, read_table
from .rows.filters import kept, personal_rules
from .rows.participants import (
    NUMBERED,
    apart_by_file,
    id_frame,
    participants_lost,
    participants_of,
    with_file_ids,
)
from .rows.usable import answered, from_whole_files, with_ids, without_summaries
from .scale.prefixes import check_prefixes
from .table import Table

__all__ = ["Source", "read_study"]


MOST_FREE_COLUMNS = 200  # that are looked at for conditions, practice and dimensions


def read_study(source: Source, settings: Settings) -> Study:
    """Every dimension's ratings, or an InputError that says what to change."""
    whole = read_table(source, settings)
    whole = whole.without(~whole.filled_rows(), "blank row")
    table = _chosen_rows(whole, settings)
    check_not_means(table, settings)
    guessed, settings = not settings.item, with_roles(table, settings)
    uses, way = column_account(table, column_roles(table, settings)), header_role(settings)
    raters_aside = unused_raters(table, uses) if way == "participant" else ()
    table = table if way else without_ignored(table, settings)
    if NO_ITEM in settings.item:
        table = table.with_column(NO_ITEM, np.zeros(len(table), int), ["all"])
    parts = dimension_columns(table, settings)
    columns = [column for part in parts for column in part.columns]
    decided = {*settings.trust, *ignored_columns(whole, settings), *table.unnamed}
    free = [use.name for use in uses if not use.role and use.name not in decided]
    free = free[:MOST_FREE_COLUMNS]

    table = from_whole_files(table, [*settings.item, *([] if way else columns)], settings)
    check_one_kind(table, columns, settings)
    check_no_practice(table, columns, free, settings)
    table = _participants_rows(table, _id_columns(table, settings), columns, settings)
    for part in parts if way else ():
        check_all_rated(table, part.columns, settings)
    facts = replace(_row_facts(table, whole, settings), unused_raters=raters_aside)
    table = table.noting(*_assumptions(table, facts, uses, settings))
    keys = [key for key in (facts.item, facts.participant) if key is not None]
    keys += [
        table.codes(c)
        for c in (settings.dimension, *settings.modelled_columns)
        if c in table.places
    ]
    table = checked_for_pooling(table, keys, free, guessed, settings)

    dimensions = _dimensions(table, list(_split(table, parts, settings)), facts, settings)
    for ratings in dimensions:
        check_conditions(table, ratings, free, settings)
    return Study(dimensions, settings, table.files, uses)


@dataclass(frozen=True, kw_only=True)
class Respondents(Generic[S]):
    """A questionnaire's rows, one for each person, in the file's order."""

    table: Table
    participants: pd.DataFrame  # one column of IDs, as text
    time: Floats | None
    account: Account  # of whole rows, counted in cells
    notes: tuple[Finding, ...]
    personal_rules: tuple[str, ...]  # those of --keep and --drop that may name someone
    settings: S  # with the guesses filled in


def read_respondents(whole: Table, columns: Sequence[str], settings: S) -> Respondents[S]:
    """The people who were asked the items in these columns."""
    settings = found_columns(whole, settings, ("participant", "group", "time"))
    table, items = _chosen_rows(whole, settings), set(columns)
    others = [column for column in table.columns if column not in items]
    participant = settings.participant or row_ids(table, settings, others, never=items)
    if participant == BY_ROW and not settings.participant:
        check_no_ids(table, [c for c in others if c not in (settings.group, settings.time)])
        table = table.noting(NUMBERED)
    settings = settings.changed(participant=participant)
    # With no IDs, people are known by their order, so someone who answered nothing keeps a row.
    if participant != BY_ROW:
        table = table.without(~table.filled_rows(), "blank row")
    table = _participants_rows(table, [participant], columns, settings)
    limits.LEVELS.check(len(table))
    index, ids = participants_of(table, participant)
    if repeated := len(table) - len(ids):
        text = "The ID on {n:count row} is also on an earlier one. Each row is scored as a person."
        table = table.noting(caution("repeated_ids", text, n=repeated))
    roles = {c: role for role, given in given_roles(settings).items() for c in given}
    roles |= dict.fromkeys(filter_columns(table, settings), "filter")
    uses = column_account(table, roles | dict.fromkeys(columns, "rating"))
    lost = participants_lost(whole, table, participant)
    return Respondents(
        table=table,
        participants=id_frame(participant, ids, index),
        time=times_of(table, settings),
        account=table.account(len(columns), unit="cell").of_participants(len(table), lost),
        notes=(*table.notes, *shared_headers(table, items), *left_out_columns(uses, is_wide=True)),
        personal_rules=personal_rules(whole, settings),
        settings=settings,
    )


def _chosen_rows(table: Table, settings: Reading) -> Table:
    return kept(without_copied_files(table, settings), settings)


def _participants_rows(
    table: Table, ids: Sequence[str], columns: Sequence[str], settings: Reading
) -> Table:
    """The rows that hold someone's own responses, once each."""
    table = without_summaries(with_file_ids(table, settings.participant), settings.participant)
    if isinstance(settings, Settings):
        table = with_ids(table, ids, columns, settings)
    elif settings.participant in table.places:  # a questionnaire is scored even without an ID
        is_nobody = table.codes(ids[0]) == EMPTY
        is_nobody[is_nobody] = ~answered(table, columns, np.flatnonzero(is_nobody))
        table = table.without(is_nobody, "no ID and no answer")
    table.check_not_empty()
    return without_copies(table, ids, columns, settings)


def _id_columns(table: Table, settings: Settings) -> list[str]:
    names = (settings.participant, *settings.item, settings.dimension)
    return [name for name in names if name and name in table.places]


def _row_facts(table: Table, whole: Table, settings: Settings) -> RowFacts:
    """`whole` is the table before any rows were chosen."""
    facts = RowFacts(
        time=times_of(table, settings),
        columns=modelled_of(table, settings),
        personal_rules=personal_rules(whole, settings),
    )
    if settings.item:
        item, items = items_of(table, settings.item)
        details = carried(table, item, settings.carry)
        facts = replace(facts, item=item, items=items, details=details)
    if settings.participant:
        as_given = participants_of(table, settings.participant)
        index, ids = apart_by_file(table, *as_given, table.file, facts.item, settings)
        limits.LEVELS.check(len(ids))
        facts = replace(
            facts,
            participant=index,
            ids=ids,
            group=group_of(table, index, settings),
            slopes=slopes_of(table, index, settings),
            lost=participants_lost(whole, table, settings.participant),
        )
    return facts


def _assumptions(
    table: Table, facts: RowFacts, uses: Sequence[ColumnUse], settings: Settings
) -> Iterator[Finding]:
    """Remarks on what was taken for granted."""
    if settings.participant == BY_FILE and len(table.origins) > 1:
        yield note("file_is_participant", "Each file is one participant, named after it.")
    if settings.participant == BY_ROW:
        yield NUMBERED
    yield from lookalikes(facts.items, () if settings.participant == BY_ROW else facts.ids)
    yield from shared_headers(table, {use.name for use in uses if use.role})
    if header_role(settings) or not settings.estimates_effects:
        yield from left_out_columns(uses, is_wide=bool(header_role(settings)))


def _dimensions(
    table: Table,
    parts: Sequence[tuple[DimensionColumns, Ints]],
    facts: RowFacts,
    settings: Settings,
) -> tuple[Ratings, ...]:
    """Each dimension's ratings. One with nothing to model doesn't stop the others."""
    names = [part.name for part, _ in parts]
    limits.DIMENSIONS.check(len(names))
    check_prefixes(table, names, settings)
    if absent := [name for name in settings.reverse if name not in names]:
        text = "There is no dimension {absent:names} to reverse, only {names:names}."
        raise InputError("no_such_dimension", text, asks="reverse", absent=absent, names=names)
    found, empty = [], None
    for part, mine in parts:
        try:
            found.append(ratings_of(table, part, mine, facts, settings, names))
        except InputError as error:
            if error.code != "no_ratings":
                raise
            empty = error
    if empty and not found:
        raise empty
    usable = [one for one in found if len(one.item) and np.ptp(one.category)] or found
    if unusable := [name for name in names if name not in {one.name for one in usable}]:
        text = "There are no norms for {names:names}: no two ratings differ there."
        skipped = caution("dimension_unusable", text, names=unusable)
        usable = [replace(one, notes=(*one.notes, skipped)) for one in usable]
    return tuple(usable)


def _split(
    table: Table, parts: Sequence[DimensionColumns], settings: Settings
) -> Iterator[tuple[DimensionColumns, Ints]]:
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
