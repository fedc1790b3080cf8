"""Several files' tables as one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from ...findings import InputError, note
from ..grid import EMPTY, check_size, pool_texts
from ..table import Codebook, Table


def joined(tables: Sequence[Table]) -> Table:
    """Several files' rows, with their columns matched by name."""
    names, titles = _joint_names(tables)
    place = {name: n for n, name in enumerate(dict.fromkeys(chain.from_iterable(names)))}
    heights = [len(table) for table in tables]
    check_size(sum(heights), len(place))
    texts, renumbered = pool_texts([table.texts for table in tables])
    cells, top = np.zeros((sum(heights), len(place)), np.int32, order="F"), 0
    for table, codes, own in zip(tables, renumbered, names, strict=True):
        cells[top : top + len(table), [place[name] for name in own]] = codes[table.cells]
        top += len(table)
    empty = heights.count(0)
    notes = (
        [note("empty_files", "Skipped {n:count file} with no rows of data.", n=empty)]
        if empty
        else []
    )
    return Table(
        texts,
        cells,
        columns=tuple(place),
        row=np.concatenate([table.row for table in tables]),
        file=np.repeat(np.arange(len(tables)), heights),
        titles=titles,
        origins=tuple(table.origins[0] for table in tables),
        codebooks=_joint_codebooks(tables),
        unnamed=frozenset().union(*(table.unnamed for table in tables)),
        file_columns=tuple(map(frozenset, names)),
        tool=replace(
            max((table.tool for table in tables), key=lambda tool: len(tool.own)),
            own={name: kind for table in tables for name, kind in table.tool.own.items()},
        ),
        sheets=tables[0].sheets,
        left_out=sum((Counter(table.left_out) for table in tables), Counter()),
        notes=(*dict.fromkeys(note for table in tables for note in table.notes), *notes),
    )


def _joint_names(tables: Sequence[Table]) -> tuple[list[list[str]], dict[str, str]]:
    """Each table's columns as the whole calls them, and the whole's titles.

    Case doesn't matter. Surveys for different lists reuse their names for other questions.
    """
    spelling: dict[str, str] = {}
    titles: dict[str, str] = {}
    names = []
    for table in tables:
        own: dict[str, None] = {}
        for column in table.columns:
            known = spelling.setdefault(column.casefold(), column)
            name = base = column if known in table.places or known in own else known
            title, copy = table.titles.get(column), 1
            while name in own or (title and titles.get(name, title) != title):
                copy += 1
                name = f"{base} ({copy})"
            if title:
                titles[name] = title
            own[name] = None
        names.append(list(own))
    return names, titles


def _joint_codebooks(tables: Sequence[Table]) -> dict[str, Codebook]:
    books: dict[str, Codebook] = {}
    for table in tables:
        for name, book in table.codebooks.items():
            known = books.get(name, book)
            if any(known.labels.get(value, label) != label for value, label in book.labels.items()):
                raise InputError(
                    "labels_differ_by_file",
                    "{file} labels the values of {column:name} differently from an earlier file, "
                    "so the files can't be joined. Export their labels as text.",
                    file=table.origins[0],
                    column=name,
                )
            books[name] = Codebook({**known.labels, **book.labels}, known.missing | book.missing)
    return books


def renamed(table: Table, rules: Sequence[str]) -> Table:
    """The table with each column OLD of --rename joined to the column NEW."""
    for old, _, new in (rule.rpartition("=") for rule in rules):
        if old in table.places and old != new:
            index, words = table.factor(old)
            rows = table.codes(old) != EMPTY
            if new in table.places and table.codes(new)[rows].any():
                text = "{old:name} and {new:name} can't be one column: some rows have both."
                raise InputError("cannot_rename", text, asks="rename", old=old, new=new)
            table = table.with_column(new, index[rows], words, rows).without_columns([old])
            columns = tuple(own | {new} if old in own else own for own in table.file_columns)
            table = replace(table, file_columns=columns)
    return table
