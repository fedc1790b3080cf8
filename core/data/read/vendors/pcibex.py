"""PCIbex and Ibex: no header, but comments that name the columns of the rows below them."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ...grid import Grid
from ...layout.headings import columns_named_for
from ...table import SetAside, Table, Tool
from ..frames import table_of_frame

OWN = (
    "Results reception time|Time results were received|MD5 hash of .*|Controller name"
    "|(Inner e|E)lement number|PennElementType|PennElementName|Parameter|EventTime|Comments"
)
SCREENS = ("PennElementName", "Parameter", "Label", "Type")
TRIAL_MARKS = SetAside("Parameter", ("_Trial_", "_Header_", "_Footer_"), "a trial's start or end")


def table_of(grid: Grid) -> Table | None:
    """The results by their columns' names, or None if the grid isn't a results file."""
    top = grid.words(grid.cells[:40, 0]) if grid.cells.size else []
    if not any(text.startswith("# Columns below this comment") for text in top):
        return None
    rows, numbers = _named_rows(grid)
    frame = pd.DataFrame(rows, dtype=str)
    if not any(columns_named_for([name], "participant") for name in frame.columns):
        # Several people may share an address, and several submissions a second.
        frame["participant"] = frame.iloc[:, 1] + "-" + frame.iloc[:, 0]
    table = table_of_frame(frame)
    tool = Tool.owning("PCIbex", OWN, table, screens=SCREENS, set_aside=(TRIAL_MARKS,))
    return replace(table, row=np.array(numbers), tool=tool)


def _named_rows(grid: Grid) -> tuple[list[dict[str, str]], list[int]]:
    """A comment may rename only some columns, and Ibex may give names to lines in turn."""
    texts = np.array(grid.texts.to_pylist(), object)
    layouts: list[dict[int, str]] = [{}]
    rows: list[dict[str, str]] = []
    numbers, since = [], 0
    for number, cells in enumerate(texts[grid.cells].tolist(), 1):
        if found := re.fullmatch(r"#\s*(?:Col\. )?(\d+)[.:] (.+?)\.?", cells[0]):
            layouts[-1][int(found[1]) - 1] = found[2]
        elif cells[0].startswith(("# Columns below this comment", "# Line 1:")):
            layouts, since = [{}], len(rows)
        elif re.fullmatch(r"# Line \d+:", cells[0]):
            layouts.append({})
        elif cells[0] and not cells[0].startswith("#"):
            names = layouts[(len(rows) - since) % len(layouts)]
            named = (
                (names.get(n, f"column {n + 1}"), cell) for n, cell in enumerate(cells) if cell
            )
            rows.append({name: cell.replace("%2C", ",") for name, cell in named})
            numbers.append(number)
    return rows, numbers
