"""From files or a data frame to a study's validated ratings.

source → table (files.py) → roles (roles.py, shapes.py) → rows (rows.py) → values (coding.py)
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .. import limits
from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from ..notes import Note, counted
from ..settings import Settings
from ..settings.reading import BY_FILE, BY_ROW
from . import properties, rows
from .coding import MISSING, UNKNOWN, Coder, answer_cells, reversed_coding
from .files import Source, read_table
from .grid import EMPTY
from .ratings import Ratings, Study
from .roles import with_roles
from .shapes import Part, across, parts_of
from .table import Table, named, quoted
from .values import fold, for_dimension

__all__ = ["Source", "read_study"]


@dataclass(frozen=True, kw_only=True)
class RowFacts:
    """What each row says besides its ratings. A wide table has one side in its header instead."""

    item: Ints | None = None
    items: pd.DataFrame | None = None
    details: pd.DataFrame | None = None
    participant: Ints | None = None
    ids: Sequence[str] = ()
    group: pd.Series | None = None
    slope: pd.Series | None = None
    time: Floats | None = None


def read_study(source: Source, settings: Settings) -> Study:
    """Every dimension's ratings, or an InputError that says what to change."""
    table = read_table(source, settings)
    table = table.without(~table.filled_rows(), "blank row")
    table = rows.kept(rows.without_copied_files(table, settings), settings)
    guessed = not settings.item
    settings = with_roles(table, settings.changed(sheet=settings.sheet or table.sheet))
    parts = parts_of(table, settings)
    table = _usable_rows(table, parts, settings)
    facts = _row_facts(table, settings)
    table = _checked(table, parts, facts, guessed, settings)
    dimensions = list(_split(table, parts, settings))
    names = [part.name for part, _ in dimensions]
    limits.DIMENSIONS.check(len(names))
    if absent := [name for name in settings.reverse if name not in names]:
        raise InputError(
            f"There is no dimension {named(absent)} to reverse, only {named(names)}.",
            asks="reverse",
        )
    found = (_ratings(table, part, mine, facts, settings, names) for part, mine in dimensions)
    return Study(tuple(found), settings, table.files)


def _id_columns(table: Table, settings: Settings) -> list[str]:
    names = (settings.participant, *settings.item, settings.dimension)
    return [name for name in names if name and name in table.places]


def _usable_rows(table: Table, parts: Sequence[Part], settings: Settings) -> Table:
    columns = [column for part in parts for column in part.columns]
    ids = _id_columns(table, settings)
    needed = [*settings.item, *([] if across(settings) else columns)]
    table = rows.from_whole_files(table, needed, settings)
    rows.check_one_kind(table, columns, settings)
    table = properties.with_file_ids(table, settings.participant)
    table = rows.without_summaries(table, settings.participant)
    table = rows.with_ids(table, ids, columns, settings)
    if not len(table):
        raise InputError(f"No ratings are left. {table.account().describe()}")
    used = ids + columns + ([settings.time] if settings.time else [])
    keys = [table.codes(column) for column in used]
    if settings.participant == BY_FILE:
        keys.append(table.file)
    elif settings.participant == BY_ROW and len(columns) < 5 and not settings.duplicates:
        return table  # with few items, different people give the same answers
    return rows.without_copies(table, keys, settings)


def _row_facts(table: Table, settings: Settings) -> RowFacts:
    facts = RowFacts(time=properties.times_of(table, settings))
    if settings.item:
        item, items = properties.items_of(table, settings.item)
        details = properties.carried(table, item, settings.carry)
        facts = replace(facts, item=item, items=items, details=details)
    if settings.participant:
        index, ids = properties.participants_of(table, settings.participant)
        index, ids = properties.apart_by_file(table, index, ids, facts.item, settings)
        limits.LEVELS.check(len(ids))
        group = properties.group_of(table, index, settings)
        slope = properties.slope_of(table, index, settings)
        facts = replace(facts, participant=index, ids=ids, group=group, slope=slope)
    return facts


def _checked(
    table: Table, parts: Sequence[Part], facts: RowFacts, guessed: bool, settings: Settings
) -> Table:
    """The table with remarks on what was taken for granted."""
    if settings.participant == BY_FILE and len(table.origins) > 1:
        table = table.noting("Each file is one participant, named after it.")
    names = [] if facts.items is None else [column.unique() for _, column in facts.items.items()]
    if alike := next(filter(None, (_alike(column.tolist()) for column in names)), None):
        table = table.noting(
            f"{named(alike)} differ only in case, spacing or typography, and count as different "
            "items.",
            caution=True,
        )
    if settings.participant != BY_ROW and _alike(facts.ids):
        table = table.noting(
            "Some participants' IDs differ only in case or spacing, and count as different people.",
            caution=True,
        )
    heads = [head for part in parts for head in part.heads or ()]
    if about := [h for h in heads[:3] + heads[3:][-3:] if fold(h) in ("age", "sex", "gender")]:
        table = table.noting(
            f"{named(about)} counts among the columns of ratings. If it describes the raters, "
            "leave it out.",
            caution=True,
        )
    keys = [key for key in (facts.item, facts.participant) if key is not None]
    keys += [table.codes(settings.dimension)] if settings.dimension else []
    used = {*_id_columns(table, settings), settings.time, *table.unnamed}
    used |= {column for part in parts for column in part.columns}
    return rows.checked_for_pooling(rows.noting_twins(table, used), keys, used, guessed, settings)


def _alike(names: Sequence[str]) -> list[str]:
    """The first two names that a reader would take for one."""
    seen: dict[str, str] = {}
    for name in names:
        if (first := seen.setdefault(fold(name), name)) != name:
            return [first, name]
    return []


def _split(
    table: Table, parts: Sequence[Part], settings: Settings
) -> Iterator[tuple[Part, Bools | None]]:
    """Each dimension's columns and, where a column names the dimension, its rows."""
    if not settings.dimension:
        yield from ((part, None) for part in parts)
        return
    index, names = table.factor(settings.dimension)
    limits.DIMENSIONS.check(len(names) * len(parts))
    for part in parts:
        for place, name in enumerate(names):
            full = name if len(parts) == 1 else f"{part.name} {name}"
            yield replace(part, name=full), index == place


def _ratings(
    table: Table,
    part: Part,
    mine: Bools | None,
    facts: RowFacts,
    settings: Settings,
    names: Sequence[str],
) -> Ratings:
    width = len(part.columns)
    cells = answer_cells(table, part.columns, settings.unknown)
    left_out, notes = {}, []
    used = np.ones(len(table), bool)
    for reason, drop, note in _other_rows(mine, facts):
        left_out[reason] = width * int(np.count_nonzero(drop & used))
        used &= ~drop
        notes += [note] if note else []
    cells[~used] = EMPTY
    coded = Coder(table, cells, part.columns, settings, part.name, names).read()
    if part.name in settings.reverse:
        coded = reversed_coding(coded)
    category = coded.category[cells]
    category[~used] = MISSING
    limits.RATINGS.check(n := int(np.count_nonzero(category >= 0)))
    left_out["item not known"] = int(np.count_nonzero(category == UNKNOWN))
    left_out["no answer"] = cells.size - n - sum(left_out.values())
    account = table.account(width, left_out, "cell" if part.heads else "row")

    head, heads = pd.factorize(np.array(part.heads or [""], object))
    row, column = np.nonzero(category >= 0)
    present: Ints
    if facts.item is None or facts.items is None or facts.details is None:
        items = pd.DataFrame({"item": heads}, dtype=str)
        details, present = pd.DataFrame(index=items.index), np.arange(len(items))
        item, unknown = head[column], np.bincount(head, (category == UNKNOWN).sum(axis=0))
    else:
        present, place = _renumbered(facts.item if mine is None else facts.item[mine], facts.items)
        items, details = (
            f.iloc[present].reset_index(drop=True) for f in (facts.items, facts.details)
        )
        item = place[facts.item[row]]
        unknown = np.bincount(facts.item, (category == UNKNOWN).sum(axis=1))[present]
    if for_dimension(settings.unknown, part.name, names):
        known = pd.Series(np.bincount(item, minlength=len(items)))
        details = details.rename(columns={"share_known": "share_known_input"})
        details["share_known"] = known / (known + unknown)

    rater, ids = (
        (head[column], heads) if facts.participant is None else (facts.participant[row], facts.ids)
    )
    raters, place = _renumbered(rater, ids)
    group, slope = (
        None if each is None else each.iloc[raters].reset_index(drop=True)
        for each in (facts.group, facts.slope)
    )
    if group is not None and (group := group.cat.remove_unused_categories()).nunique() < 2:
        raise InputError(f"Only one {quoted(str(group.name))} gave ratings of {quoted(part.name)}.")
    return Ratings(
        name=part.name,
        scale=coded.scale,
        item=item,
        participant=place[rater],
        category=category[row, column].astype(np.intp),
        value=coded.value[cells[row, column]],
        time=None if facts.time is None else facts.time[row],
        items=items,
        item_details=details,
        participants=pd.DataFrame(
            {properties.id_heading(settings.participant): np.array(ids, object)[raters]}, dtype=str
        ),
        group=group,
        slope=slope,
        account=account,
        notes=(*table.notes, *coded.notes, *notes, *account.notes()),
    )


def _other_rows(mine: Bools | None, facts: RowFacts) -> Iterator[tuple[str, Bools, Note | None]]:
    """Rows that give this dimension nothing, with the reason."""
    if mine is not None:
        yield "another dimension", ~mine, None
    for each in (facts.group, facts.slope):
        if each is not None and (n := int(each.isna().sum())):
            text = (
                f"{counted(n, 'participant')} with no {quoted(str(each.name))} "
                f"{'is' if n == 1 else 'are'} left out, so N may be lower than without it."
            )
            yield f"no {each.name}", each.isna().to_numpy()[facts.participant], Note(text, True)


def _renumbered(index: Ints, levels: Sequence | pd.DataFrame) -> tuple[Ints, Ints]:
    """The levels that occur, and each level's place among them."""
    occurs = np.bincount(index, minlength=len(levels)) > 0
    return np.flatnonzero(occurs), np.cumsum(occurs) - 1
