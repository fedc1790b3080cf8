"""The one pipeline, from files or a data frame to validated ratings or questionnaire answers.

Both kinds choose their rows (`_chosen_rows`), settle the columns' roles, set aside the rows that
can't be used (`_participants_rows`), and put the responses on a scale (`code_responses`).
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from .. import limits
from ..arrays import Ints
from ..findings import InputError, caution, note
from ..settings import Settings
from ..settings.reading import BY_FILE, BY_ROW, Reading
from .checks.columns import check_all_rated, check_columns_alike, check_no_ids
from .checks.duplicates import checked_for_pooling, without_copied_files, without_copies
from .checks.lookalikes import lookalikes, shared_headers
from .checks.screens import check_one_kind
from .dimension import RowFacts, ratings_of
from .grid import EMPTY
from .layout.guesses import with_roles
from .layout.properties import carried, group_of, items_of, slope_of, times_of
from .layout.roles import found_columns, without_ignored
from .layout.shapes import DimensionColumns, dimension_columns, header_role, unused_raters
from .layout.wide import row_ids
from .ratings import Answers, S, Study
from .read.files import Source, read_table
from .rows.filters import kept, personal_rules
from .rows.participants import NUMBERED, apart_by_file, id_frame, participants_of, with_file_ids
from .rows.usable import answered, from_whole_files, with_ids, without_summaries
from .scale.coding import MISSING, code_responses
from .scale.prefixes import check_prefixes
from .scale.responses import distinct_responses
from .table import Table

__all__ = ["Source", "read_study"]


def read_study(source: Source, settings: Settings) -> Study:
    """Every dimension's ratings, or an InputError that says what to change."""
    whole = read_table(source, settings)
    whole = whole.without(~whole.filled_rows(), "blank row")
    table = _chosen_rows(whole, settings)
    guessed = not settings.item
    settings = with_roles(table, settings)
    if not header_role(settings):
        table = without_ignored(table, settings)
    parts = dimension_columns(table, settings)
    columns = [column for part in parts for column in part.columns]
    table = from_whole_files(
        table, [*settings.item, *([] if header_role(settings) else columns)], settings
    )
    check_one_kind(table, columns, settings)
    table = _participants_rows(table, _id_columns(table, settings), columns, settings)
    if header_role(settings):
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
            "no_such_dimension",
            "There is no dimension {absent:names} to reverse, only {dimensions:names}.",
            asks="reverse",
            absent=absent,
            dimensions=names,
        )
    found = (ratings_of(table, part, mine, facts, settings, names) for part, mine in dimensions)
    return Study(tuple(found), settings, table.files, table)


def read_answers(whole: Table, columns: Sequence[str], settings: S) -> Answers[S]:
    """A questionnaire's answers in these columns, which must share one response scale."""
    settings = found_columns(whole, settings, ("participant", "group", "time"))
    check_prefixes(whole, (), settings)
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
    responses = distinct_responses(table, columns, settings)
    check_columns_alike(responses)
    coded = code_responses(responses)
    account = table.account(len(columns), coded.left_out, "cell")
    return Answers(
        category=np.ascontiguousarray(np.maximum(coded.category, MISSING)[responses.cells]),
        items=tuple(columns),
        scale=coded.scale,
        participants=id_frame(participant, ids, index),
        group=group_of(table, np.arange(len(table)), settings),
        time=times_of(table, settings),
        account=account,
        notes=(*table.notes, *shared_headers(table, items), *coded.notes, *account.notes()),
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


def _row_facts(
    table: Table, whole: Table, parts: Sequence[DimensionColumns], settings: Settings
) -> RowFacts:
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
        as_given = participants_of(table, settings.participant)
        index, ids = apart_by_file(table, *as_given, table.file, facts.item, settings)
        limits.LEVELS.check(len(ids))
        group = group_of(table, index, settings)
        slope = slope_of(table, index, settings)
        facts = replace(facts, participant=index, ids=ids, group=group, slope=slope)
    return facts


def _checked(
    table: Table,
    parts: Sequence[DimensionColumns],
    facts: RowFacts,
    guessed: bool,
    settings: Settings,
) -> Table:
    """The table with remarks on what was taken for granted."""
    if settings.participant == BY_FILE and len(table.origins) > 1:
        table = table.noting(
            note("file_is_participant", "Each file is one participant, named after it.")
        )
    if settings.participant == BY_ROW:
        table = table.noting(NUMBERED)
    table = table.noting(
        *lookalikes(facts.items, () if settings.participant == BY_ROW else facts.ids)
    )
    keys = [key for key in (facts.item, facts.participant) if key is not None]
    keys += [table.codes(settings.dimension)] if settings.dimension else []
    used = {*_id_columns(table, settings), settings.time, *table.unnamed}
    used |= {column for part in parts for column in part.columns}
    return checked_for_pooling(
        table.noting(*shared_headers(table, used)), keys, used, guessed, settings
    )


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
