"""Rows that can't be used. Each one that is left out is counted, with its reason."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from ...arrays import Bools, Ints
from ...findings import InputError, Remedy, phrase
from ...settings import Settings
from ...words import counted, quoted
from ..grid import EMPTY
from ..layout.headings import SUMMARY
from ..layout.shapes import header_role
from ..table import Table
from ..values import NO_ANSWER, NO_NUMBER, fold


def answered(table: Table, columns: Sequence[str], rows: Ints) -> Bools:
    """Which of some rows have anything in these columns."""
    cells = table.cells[rows[:, None], [table.places[column] for column in columns]]
    codes = pd.unique(cells.ravel())
    blank = [fold(word) in NO_ANSWER | NO_NUMBER for word in table.words(codes)]
    return ~np.asarray(np.isin(cells, codes[np.array(blank, bool)]).all(axis=1))


def from_whole_files(table: Table, needed: Sequence[str], settings: Settings) -> Table:
    """A file that lacks a column would otherwise lose all its ratings as 'no answer'."""
    ratings = set(settings.rating) & set(needed)
    lacking = [
        place
        for place, columns in enumerate(table.file_columns)
        if not (set(needed) - ratings <= columns and (ratings & columns or not ratings))
    ]
    drop = np.isin(table.file, lacking)
    if drop.any() and not settings.skip_files:
        first = int(table.file[drop.argmax()])
        absent = [column for column in needed if column not in table.file_columns[first]]
        raise InputError(
            "file_lacks_column",
            "{file} has no column {absent:names or}"
            + (", and nor {more:has/have} {more:,} more" if lacking[1:] else "")
            + ". It may be an unfinished run or another kind of file.",
            file=table.origins[first],
            absent=absent,
            more=len(lacking) - 1,
            remedies=[
                *_renamings(table, first, absent[0], settings),
                Remedy(f"Leave out {counted(len(lacking), 'such file')}", {"skip_files": True}),
            ],
        )
    return table.without(drop, "file lacks the columns")


def _renamings(table: Table, file: int, absent: str, settings: Settings) -> Iterator[Remedy]:
    """The file may have the column under a name that the files which do have it lack."""
    elsewhere = frozenset().union(*(own for own in table.file_columns if absent in own))
    for column in get_close_matches(absent, table.file_columns[file] - elsewhere, 3, 0):
        change = {"rename": (*settings.rename, f"{column}={absent}")}
        yield Remedy(f"There it is called {quoted(column)}", change)


def with_ids(table: Table, ids: Sequence[str], columns: Sequence[str], settings: Settings) -> Table:
    """The rows that say whose rating of what they are. Part of an item's name may be empty."""
    if settings.blank_ids == "fill":
        table = _filled(table, ids)
    others = [[column] for column in ids if column not in settings.item]
    for names in filter(None, [list(settings.item), *others]):
        blank = ~np.asarray(table.block(names).any(axis=1))
        if not blank.any():
            continue
        rated = blank.copy()
        rated[blank] = answered(table, columns, np.flatnonzero(blank))
        is_own_row = names == [settings.participant] and header_role(settings) == "item"
        if is_own_row and settings.blank_ids == "number":
            words = [f"({table.where(row)})" for row in np.flatnonzero(rated).tolist()]
            table = table.with_column(names[0], np.arange(len(words)), words, rated)
            blank, rated = blank & ~rated, np.zeros_like(rated)
        if rated.any() and settings.blank_ids != "drop":
            n = int(rated.sum())
            number = Remedy("Each is a participant: number them", {"blank_ids": "number"})
            more = phrase(" and {n:count more row}" if n > 1 else "", n=n - 1)
            raise InputError(
                "blank_ids",
                "There is a rating but nothing under {columns:names} in {row}{more}. What are "
                "such rows?",
                remedies=[
                    *([number] if is_own_row else []),
                    Remedy("Leave them out", {"blank_ids": "drop"}),
                    Remedy("An empty cell repeats the one above", {"blank_ids": "fill"}),
                ],
                columns=names,
                row=table.where(int(rated.argmax())),
                more=more,
            )
        empty = blank & ~rated
        table = table.without(empty, "no answer").without(rated[~empty], f"no {names[0]}")
    return table


def _filled(table: Table, columns: Sequence[str]) -> Table:
    cells = table.cells.copy(order="F")
    starts = np.diff(table.file, prepend=-1) != 0
    for column in columns:
        codes = cells[:, table.places[column]]
        source = np.where((codes != EMPTY) | starts, np.arange(len(codes)), 0)
        codes[:] = codes[np.maximum.accumulate(source)]
    return replace(table, cells=cells)


def without_summaries(table: Table, column: str | None) -> Table:
    """Nobody is called 'Mean' or 'Total'. An item may be, so this looks only at participants."""
    if column not in table.places:
        return table
    index, words = table.factor(column)
    is_summary = np.array([bool(SUMMARY.fullmatch(w.casefold().rstrip(":"))) for w in words], bool)
    return table.without(is_summary[index], "row of totals or means")
