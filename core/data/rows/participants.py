"""Who the participants are."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...arrays import Ints
from ...findings import InputError, Remedy, note
from ...settings import Settings
from ...settings.reading import BY_FILE, BY_ROW
from ..grid import EMPTY
from ..table import Table, combinations, count_distinct, first_rows

NUMBERED = note(
    "participants_numbered",
    "No column holds IDs, so participants are numbered from 1, in the order of the rows.",
)
NOBODY = ("blank row", "row of totals or means", "no ID and no answer")  # reasons to leave rows out


def file_ids(table: Table) -> list[str]:
    """Files' names without their endings; those from different folders may be the same."""
    ids, seen = [], Counter[str]()
    for name in table.origins:
        stem = re.sub(r"(?<=.)\.[a-z]{3,4}(\.gz)?$", "", name, flags=re.IGNORECASE)
        seen[stem] += 1
        ids.append(stem if seen[stem] == 1 else f"{stem} [{seen[stem]}]")
    return ids or ["1"]


def with_file_ids(table: Table, column: str | None) -> Table:
    """Where a whole file of several has no ID, its name serves."""
    if column not in table.places or len(table.origins) < 2:
        return table
    has_id = np.bincount(table.file, table.codes(column) != EMPTY, len(table.origins)) > 0
    if not (rows := ~has_id[table.file] & table.filled_rows()).any():
        return table
    return table.with_column(column, table.file[rows], file_ids(table), rows).noting(
        note(
            "file_name_as_id",
            "{n:count file} had no ID, so the name is used.",
            n=len(np.unique(table.file[rows])),
        )
    )


def participants_of(table: Table, column: str) -> tuple[Ints, list[str]]:
    """Each row's participant, and their IDs."""
    if column == BY_ROW:
        # Someone's number doesn't depend on who else is kept.
        index = np.arange(len(table))
        return index, (1 + (index if table.place is None else table.place)).astype(str).tolist()
    if column == BY_FILE:
        index, files = pd.factorize(table.file)
        ids = file_ids(table)
        return index, [ids[file] for file in files]
    return table.factor(column)


def id_frame(column: str | None, ids: Sequence[str], index: Ints) -> pd.DataFrame:
    """Some of the IDs, under their column's name."""
    heading = "participant" if column in (None, BY_FILE, BY_ROW) else column
    return pd.DataFrame({heading: pd.array(ids, "str").take(index)})


def apart_by_file(
    table: Table, index: Ints, ids: Sequence[str], file: Ints, item: Ints | None, settings: Settings
) -> tuple[Ints, Sequence[str]]:
    """One ID in two files is one person in two sessions, or two people who were both given 1."""
    if len(table.origins) < 2 or settings.shared_ids == "same":
        return index, ids
    visit = combinations([index, file])
    first = first_rows(visit)
    shared = np.bincount(index[first]) > 1
    if not shared.any():
        return index, ids
    if settings.shared_ids == "different":
        files = file_ids(table)
        pairs = zip(index[first].tolist(), file[first].tolist(), strict=True)
        return visit, [f"{ids[i]} ({files[f]})" if shared[i] else ids[i] for i, f in pairs]
    renumbered = shared[0] and all(ids[i].isdigit() for i in np.flatnonzero(shared).tolist())
    same_items = item is None or (count_distinct(visit, item) > count_distinct(index, item))
    if not (renumbered or same_items):
        return index, ids
    one = int(shared.argmax())
    files = [table.origins[f] for f in file[first][index[first] == one]]
    raise InputError(
        "id_in_several_files",
        "The ID {participant:name} is in several files: {files:names 3}. Is an ID that is in "
        "several files one person?",
        remedies=[
            Remedy("One person", {"shared_ids": "same"}),
            Remedy("A different person in each file", {"shared_ids": "different"}),
        ],
        participant=ids[one],
        files=files,
    )


def participants_lost(whole: Table, table: Table, column: str) -> Counter[str]:
    """How many participants each step took the last row of, between the whole table and this."""
    if column in whole.places:
        participant = whole.codes(column)
    else:
        participant = 1 + (whole.file if column == BY_FILE else np.arange(len(whole)))
    is_counted = np.zeros(participant.max() + 1, bool)
    is_counted[participant[table.place]] = is_counted[EMPTY] = True
    lost = Counter[str]()
    for reason, rows in reversed(table.removed):
        if reason not in NOBODY:
            last = np.unique(participant[rows][~is_counted[participant[rows]]])
            lost[reason], is_counted[last] = lost[reason] + len(last), True
    return Counter(dict(reversed((+lost).items())))
