"""From a data frame to a table of text."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..grid import EMPTY, SPACES, TEXT, Grid, as_text, check_size, pool_texts
from ..table import Codebook, Table
from .header import name_columns


def table_of_frame(frame: pd.DataFrame) -> Table:
    """An index that says something, by its name or its values, becomes a column."""
    index = frame.index
    is_renumbered = (
        index.inferred_type == "integer"
        and index.is_unique
        and not index.equals(pd.RangeIndex(len(frame)))
    )
    if any(name is not None and name not in frame.columns for name in index.names):
        frame = frame.reset_index([n for n in frame.index.names if n and n not in frame.columns])
    elif index.inferred_type == "string" or (is_renumbered and index.name is None):
        frame = frame.reset_index(names="", allow_duplicates=True)
    columns, unnamed = name_columns([as_text(name).strip(SPACES) for name in frame.columns])
    grid = _grid(frame)
    return Table(
        grid.texts,
        grid.cells,
        columns=columns,
        unnamed=unnamed,
        row=np.arange(1, len(frame) + 1),
        file=np.zeros(len(frame), np.int32),
        codebooks={
            name: Codebook(order=tuple(words_of(kind.categories)))
            for name, kind in zip(columns, frame.dtypes, strict=True)
            if isinstance(kind, pd.CategoricalDtype) and kind.ordered
        },
    )


def _grid(frame: pd.DataFrame) -> Grid:
    check_size(*frame.shape)
    cells = np.zeros(frame.shape, np.int32, order="F")
    lists = []
    for place, (_, column) in enumerate(frame.items()):
        try:
            cells[:, place], values = column.array.factorize()
        except TypeError:  # lists and the like
            cells[:, place], values = column.astype(str).array.factorize()
        lists.append(texts_of(values))
    texts, renumbered = pool_texts(lists)
    for place, codes in enumerate(renumbered):
        cells[:, place] = np.append(codes, np.int32(EMPTY))[cells[:, place]]  # missing is -1
    return Grid(texts, cells)


def texts_of(values: Any) -> pa.Array:
    """An array's values as text; plain numbers and text without a Python loop."""
    if isinstance(values.dtype, pd.StringDtype):
        return pa.chunked_array([pa.array(values)]).combine_chunks().cast(TEXT)
    array = np.asarray(values)
    if array.dtype.kind in "iu":
        return pa.array(array).cast(TEXT)
    if array.dtype not in (np.float32, np.float64):
        return pa.array([as_text(value) for value in values], TEXT)
    # Arrow would write an ID of eleven digits as 1.2345678901e+10.
    is_whole = (np.abs(array) < 2**53) & (array == array.round())
    whole = pa.array(np.where(is_whole, array, 0).astype(np.int64)).cast(TEXT)
    return pc.if_else(is_whole, whole, pa.array(array).cast(TEXT))


def words_of(values: Any) -> list[str]:
    """A few values, such as those of a codebook, spelled as a table's cells are."""
    return pc.utf8_trim(texts_of(pd.Index(values)), SPACES).to_pylist()
