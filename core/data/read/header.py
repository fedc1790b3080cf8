"""From a grid to a table: find the header, and set aside the rows that aren't data."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from ...arrays import Bools, Ints
from ...findings import InputError, note
from ..grid import EMPTY, Grid
from ..layout.headings import columns_named_for
from ..table import Table

SPANNING_SHARE = 0.75  # of the usual columns that a row must fill to be taken for the header
MOST_TITLES = 6  # rows that span the table, above a header that plainly names its columns
HEAD = 100  # the rows that are searched for the header


def table_of_grid(grid: Grid, header_row: int | None, is_text: bool = False) -> Table:
    filled = grid.filled_rows()
    if not filled.any():
        raise InputError("empty_file", "The file is empty.")
    end = len(filled)
    top = _find_header(grid, filled) + 1 if header_row is None else header_row
    if not 0 <= top <= end:
        raise InputError(
            "no_such_header_row",
            "The header can't be in row {top}: there are {end:,}.",
            asks="header_row",
            top=top,
            end=end,
        )
    header = grid.cells[top - 1] if top else np.zeros(grid.cells.shape[1], np.int32)
    body = grid.cells[top:]
    if top and is_text and top not in grid.open_ended:
        header = np.roll(header, _row_names(grid, top))
    used = (header != EMPTY) | body.any(axis=0)
    names = grid.words(header[used])
    columns, unnamed = name_columns(names)
    table = Table(
        grid.texts,
        body if used.all() else body[:, used],
        columns=columns,
        unnamed=unnamed if top else frozenset(),
        row=np.arange(top + 1, end + 1),
        file=np.zeros(end - top, np.int32),
    )
    if titles := int(filled[: max(top - 1, 0)].sum()):
        table = table.noting(
            note("title_rows", "Skipped {n:count title row} above the header.", n=titles)
        )
    # A row of empty cells may be someone who answered nothing, on whom the others' numbers depend.
    # Below the last filled row no number does, and Excel leaves such rows by the hundred.
    is_below = np.arange(top, end) > np.flatnonzero(filled)[-1]
    table = table.without(~filled[top:] if grid.empty_lines else is_below, "blank row")
    fences = pc.indices_nonzero(pc.starts_with(grid.texts, "```")).to_numpy()
    table = table.without(np.isin(table.cells[:, 0], fences), "Markdown fence")
    if top:
        table = table.without(repeats_header(table, header[used]), "repeated header")
    return table


def name_columns(names: Sequence[str]) -> tuple[tuple[str, ...], frozenset[str]]:
    """Distinct names for a header's cells, and those that had to be made up."""
    columns: dict[str, None] = {}
    unnamed, seen = set(), Counter[str]()
    for place, name in enumerate(names, 1):
        base = name or f"column {place}"
        seen[base] += 1
        while (new := base if seen[base] == 1 else f"{base} ({seen[base]})") in columns:
            seen[base] += 1
        columns[new] = None
        # What pandas and R call an index once it has been read and saved again
        if not name or (place == 1 and re.fullmatch(r"Unnamed: 0|\.\.\.1", name)):
            unnamed.add(new)
    return tuple(columns), frozenset(unnamed)


def _find_header(grid: Grid, filled_rows: Bools) -> int:
    """The first row that spans the table, unless a later one plainly names its columns."""
    rows = np.flatnonzero(filled_rows)[:HEAD]
    filled = grid.cells[rows] != EMPTY
    sizes = filled.sum(axis=1)
    is_full = 2 * sizes > sizes.max()
    usual = filled[:, 2 * filled[is_full].sum(axis=0) > is_full.sum()]
    # A header's first cell is empty above an index.
    spans = is_full & (
        (usual.sum(axis=1) >= SPANNING_SHARE * usual.shape[1]) | usual[:, 1:].all(axis=1)
    )
    first = int(spans.argmax())
    for place in range(min(first + MOST_TITLES, len(rows))):
        words = grid.words(grid.cells[rows[place], :200])
        roles = sum(
            bool(columns_named_for(words, role)) for role in ("participant", "item", "rating")
        )
        starts_with_ids = place == 0 and columns_named_for(words[:1], "participant")
        if (roles >= 2 or starts_with_ids) and (place >= first or sizes[place] >= 3):
            return int(rows[place])
        if roles and place == first and not words[0].startswith("#"):
            break
    return int(rows[first])


def _row_names(grid: Grid, top: int) -> int:
    """1 if every row has a name that the header leaves out, as R writes; else rows must fit it."""
    width, body = int(np.flatnonzero(grid.cells[top - 1]).max(initial=0)) + 1, grid.cells[top:]
    beyond = body[:, width:].any(axis=1)
    if not beyond.any():
        return 0
    if (
        len(np.unique(body[:, 0])) == len(body)
        and not body[:, width + 1 :].any()
        and beyond.mean() > 0.5
    ):
        return 1
    row = top + int(beyond.argmax())
    raise InputError(
        "row_longer_than_header",
        "Row {row} has {n} values, but the header in row {top} names {width:count column}. A value "
        "may hold the separator, such as a comma, without quotation marks around it. Add them, "
        "name the separator, or save the file again from a spreadsheet.",
        row=row + 1,
        n=int(np.flatnonzero(grid.cells[row])[-1]) + 1,
        top=top,
        width=width,
        # Where other rows fit the header, it is the right one.
        asks=None if 2 * beyond.sum() < len(body) else "header_row",
    )


def repeats_header(table: Table, cells: Ints) -> Bools:
    """The rows that repeat a header, whatever an index column holds there."""
    same = np.ones(len(table), bool)
    places = np.flatnonzero(cells != EMPTY)
    # Raters of items named 1 to 5 may well answer 1 to 5.
    if all(word.isdigit() for word in table.words(cells[places])):
        return ~same
    for place in places:
        same &= table.cells[:, place] == cells[place]
        if not same.any():
            break
    return same
