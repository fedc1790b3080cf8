"""Ways of heading a column that several tools share."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ...table import Table
from ..header import repeats_header


def without_header_rows(table: Table, n: int, titles: Mapping[str, str]) -> Table:
    """The table less its first rows and their repeats. They are no data, so aren't counted."""
    is_header = np.arange(len(table)) < n
    for cells in table.cells[:n]:
        is_header |= repeats_header(table, cells)
    return replace(table.without(is_header, ""), titles=titles, left_out=table.left_out)


def first_row(table: Table) -> dict[str, str]:
    return dict(zip(table.columns, table.words(table.cells[0]), strict=True))


def grid_titles(table: Table) -> dict[str, str]:
    """A grid's columns are headed 'The question [the row]'. Other headers are their own titles."""
    found = {name: re.fullmatch(r"(.*\S)\s*\[(.+)\]", name, re.DOTALL) for name in table.columns}
    return {name: f"{m[1]} - {m[2]}" if m else name for name, m in found.items()}
