"""What Qualtrics adds to a table: two more header rows, and previews."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...layout.headings import bare_name
from ...table import Table
from ..header import repeats_header

QUALTRICS = {"recordeddate", "durationinseconds", "distributionchannel", "userlanguage"}
PREVIEWS = {"survey preview", "survey test", "survey preview spam", "1", "2", "9"}


def without_survey_rows(table: Table) -> Table:
    """Qualtrics has the questions in a second header row, codes in a third, and previews."""
    first, second = (table.words(table.cells[row]) if row < len(table) else [] for row in (0, 1))
    if _is_import_codes(first):
        extra, titles = 1, {}
    elif _is_import_codes(second) or _is_questions(first, table.columns):
        extra = 2 if _is_import_codes(second) else 1
        titles = dict(zip(table.columns, first, strict=True))
    else:
        extra, titles = 0, {}
    if extra:
        is_header = np.arange(len(table)) < extra
        for cells in table.cells[:extra]:
            is_header |= repeats_header(table, cells)
        # Headers are no rows of data, so they aren't counted as left out.
        table = replace(table.without(is_header, ""), titles=titles, left_out=table.left_out)
    spelled = {bare_name(column): column for column in table.columns[:30]}
    # Other software has a status and a response ID too, and there 1 may mean complete.
    is_qualtrics = {"status", "responseid"} <= spelled.keys() and spelled.keys() & QUALTRICS
    if not (extra or table.titles or is_qualtrics):
        return table
    for name, marks in (("status", PREVIEWS), ("distributionchannel", {"preview", "test"})):
        if column := spelled.get(name):
            index, words = table.factor(column)
            is_preview = np.array([word.casefold() in marks for word in words], bool)
            table = table.without(is_preview[index], "survey preview")
    return table


def _is_import_codes(row: Sequence[str]) -> bool:
    return 2 * sum('"ImportId"' in word or "'ImportId'" in word for word in row) > len(row)


def _is_questions(row: Sequence[str], columns: Sequence[str]) -> bool:
    """Qualtrics's own columns repeat their names there; older exports call the first V1."""
    return any(
        bare_name(title) in ("responseid", "startdate")
        and bare_name(name) in (bare_name(title), "v1")
        for name, title in zip(columns, row, strict=False)
    )
