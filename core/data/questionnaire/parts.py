"""A battery in several files, each with its own items: a person's rows become one, by their ID."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations as pairs_of

import numpy as np
import pandas as pd

from ...arrays import Bools, Ints
from ...findings import Finding, InputError, Remedy, caution, note
from ...settings import ScoreSettings
from ...settings.reading import BY_FILE, BY_ROW
from ...words import quoted
from ..grid import EMPTY
from ..layout.headings import columns_named_for
from ..layout.properties import times_of
from ..study import read_respondents
from ..table import Table, combinations, first_rows
from ..values import fold, written

DISTINCT_SHARE = 0.9  # of a file's rows, for a column's values to be IDs
MATCHED_SHARE = 0.3  # of the smallest file's IDs, for a column to link the files
APART = Remedy("Each file has different people", {"shared_ids": "different"})
NOT_JOINED = caution(
    "files_not_joined",
    "The files have different items and no IDs in common, so they are taken to hold different "
    "people.",
)


def joined_by_id(
    whole: Table, items: Sequence[str], settings: ScoreSettings
) -> tuple[Table, ScoreSettings, Counter[str]]:
    """The table, the settings with its ID column, and the people lost before joining, by reason.

    Files with the same items are different people or occasions, and stay as they are.
    """
    if len(whole.origins) < 2 or settings.shared_ids == "different":
        return whole, settings, Counter()
    has = np.array([[item in own for item in items] for own in whole.file_columns])
    if len(np.unique(has[np.unique(whole.file)], axis=0)) < 2:
        return whole, settings, Counter()
    if (column := _link(whole, items, has, settings)) is None:
        is_split = not has[np.unique(whole.file)].all(axis=0).any()
        return whole.noting(*[NOT_JOINED] * is_split), settings, Counter()
    settings = settings.changed(participant=column)
    # A filter may name a column of one file, so it waits until the rows are joined.
    rows = read_respondents(whole, items, settings.changed(keep=(), drop=()))
    table, ids = rows.table, rows.table.codes(column)
    person = combinations([ids, np.where(ids == EMPTY, 1 + np.arange(len(ids)), 0)])
    _check_one_row_each(table, person, has, column, settings)
    lost = Counter(rows.account.participants_left_out)
    return _merged(table, person, items, settings), settings, lost


def _link(whole: Table, items: Sequence[str], has: Bools, settings: ScoreSettings) -> str | None:
    """The column that says who is who in every file, or None if the files hold different people."""
    if settings.participant in (BY_FILE, BY_ROW):
        return None
    files = np.unique(whole.file)
    if settings.participant:
        given = [whole.find(settings.participant, "participant")]
    else:
        given = [c for c in whole.columns if c not in items and c not in whole.unnamed]
    shared = [c for c in given if all(c in whole.file_columns[file] for file in files)]
    if settings.participant and shared:
        return shared[0] if _overlap(whole, shared[0]) > 0 else None
    links = [c for c in shared[:200] if _are_ids(whole, c) and _overlap(whole, c) >= MATCHED_SHARE]
    named = [c for tier in columns_named_for(links, "participant") for c in tier]
    if len(links) == 1 or named:
        return (named or links)[0]
    renamings = [] if links else _renamings(whole, items, settings)
    are_forms = has[files].all(axis=0).any() or len(set(np.bincount(whole.file)[files])) > 1
    if are_forms and not (links or renamings):
        return None
    raise InputError(
        "which_id_joins",
        "The files have different items. Which column holds the IDs that say who is who? It must "
        "have the same name in every file, or be given one with {option.rename}.",
        remedies=[
            *(Remedy(f"Use {quoted(c)}", {"participant": c}) for c in links[:4]),
            *renamings,
            APART,
        ],
        asks="participant",
    )


def _are_ids(table: Table, column: str) -> bool:
    codes = table.codes(column)
    distinct = len(np.unique(combinations([codes, table.file])[codes != EMPTY]))
    return bool(distinct >= DISTINCT_SHARE * np.count_nonzero(codes) > len(table) / 2)


def _overlap(table: Table, column: str) -> float:
    """How many of a column's values are in several files, as a share of the smallest file."""
    codes = table.codes(column)
    once_a_file = codes[first_rows(combinations([codes, table.file]))]
    sizes = np.bincount(table.file)
    return np.count_nonzero(np.bincount(once_a_file)[EMPTY + 1 :] > 1) / sizes[sizes > 0].min()


def _renamings(table: Table, items: Sequence[str], settings: ScoreSettings) -> list[Remedy]:
    """Columns of different files that hold the same IDs."""
    others = [column for column in table.columns if column not in items][:200]
    least = max(10, np.bincount(table.file)[table.file].min() / 2)
    held = {c: set(table.codes(c).tolist()) - {EMPTY} for c in others}
    return [
        Remedy(f"{quoted(new)} is {quoted(old)}", {"rename": (*settings.rename, f"{new}={old}")})
        for old, new in pairs_of([c for c in others if len(held[c]) >= least], 2)
        if not any({old, new} <= own for own in table.file_columns)
        and len(held[old] & held[new]) >= least
    ][:3]


def _check_one_row_each(
    table: Table, person: Ints, has: Bools, column: str, settings: ScoreSettings
) -> None:
    """Two rows of one person can't be joined if they are from one file."""
    visit = combinations([person, table.file])
    if (twice := np.bincount(visit)[visit] > 1).any():
        first, second = np.flatnonzero(visit == visit[twice.argmax()])[:2]
        who = table.words(table.codes(column)[[first]])[0]
        raise InputError(
            "id_twice_in_file",
            "The files can't be joined, since the ID {participant:name} is in both {first} and "
            "{second}. Remove one of the two rows from the file.",
            remedies=[APART],
            participant=who,
            first=table.where(first),
            second=table.where(second),
        )
    if settings.shared_ids is None and has.sum(axis=0).max() > 1:
        asked = pd.DataFrame(has[table.file]).groupby(person).sum().to_numpy()
        if asked.max() > 1:
            raise InputError(
                "id_in_several_files",
                "The files have some items in common, and some IDs. Is an ID that is in several "
                "files one person?",
                remedies=[Remedy("One person", {"shared_ids": "same"}), APART],
            )


def _merged(table: Table, person: Ints, items: Sequence[str], settings: ScoreSettings) -> Table:
    """A row per person, in the order of first appearance, with each column's first value."""
    first = first_rows(person)
    cells = np.zeros((len(first), len(table.columns)), table.cells.dtype, order="F")
    used = {*items, settings.group, *settings.predictor, *settings.carry}
    for place, column in enumerate(table.columns):
        rows = np.flatnonzero(codes := table.codes(column))[::-1]
        cells[person[rows], place] = codes[rows]
        if column in used:
            _check_agree(table, column, rows, cells[person[rows], place], person)
    merged = replace(
        table,
        cells=cells,
        row=table.row[first],
        file=table.file[first],
        place=None,
        removed=(),
        file_columns=(frozenset(table.columns),) * len(table.origins),
        notes=(*(x for x in table.notes if x.code != "repeated_ids"), _joined_note(table, person)),
    )
    if settings.time and (times := times_of(table, settings)) is not None:
        index, totals = pd.factorize(np.bincount(person, times), use_na_sentinel=False)
        merged = merged.with_column(settings.time, index, list(map(written, totals)))
    return merged


def _check_agree(table: Table, column: str, rows: Ints, chosen: Ints, person: Ints) -> None:
    differs = table.codes(column)[rows] != chosen
    own, other = table.words(table.codes(column)[rows[differs]]), table.words(chosen[differs])
    for row, one, another in zip(rows[differs], own, other, strict=True):
        if fold(one) != fold(another):
            raise InputError(
                "files_disagree",
                "The files can't be joined, since one person has {one:name} under {column:name} "
                "in {row}, and {other:name} in {other_row}.",
                remedies=[APART],
                column=column,
                one=another,
                row=table.where(int(np.argmax(person == person[row]))),
                other=one,
                other_row=table.where(row),
            )


def _joined_note(table: Table, person: Ints) -> Finding:
    files = np.bincount(person)
    fewer = int(np.count_nonzero(files < files.max()))
    text = "The files were joined by ID, which gave {n:count person/people}."
    if not fewer:
        return note("files_joined", text, n=len(files))
    text += " Of those, {fewer:,} {fewer:is/are} missing from a file: check their IDs for slips."
    return caution("files_joined", text, n=len(files), fewer=fewer)
