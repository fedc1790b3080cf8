"""Several files' tables as one."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from ...findings import InputError, note
from ..grid import check_size, pool_texts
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
