"""A file's cells before anything is known about them.

Each distinct text is stored once and a cell is its number, so that all later work is done on
distinct values or on integers, however large the file.
"""

import datetime
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ... import limits
from ...arrays import Bools, Ints
from ...findings import InputError

EMPTY = 0  # the number of the empty text
TEXT = pa.large_string()
# Zero-width spaces and byte-order marks come with pasted text, and are as invisible as a space.
SPACES = "".join(c for c in map(chr, range(0x3001)) if c.isspace()) + "\u200b\ufeff"
# Some rows: their texts column by column, and how many fields each row has
Block: TypeAlias = tuple[pa.Array, Ints]


@dataclass(frozen=True, eq=False)
class Grid:
    texts: pa.Array
    cells: Ints  # rows × columns of places in `texts`
    # Only in delimited text
    lengths: Ints | None = field(default=None, kw_only=True)  # the fields written in each row
    empty_lines: bool = field(default=False, kw_only=True)  # blank rows are lines, not records

    def words(self, codes: Ints | Sequence[int]) -> list[str]:
        return self.texts.take(np.asarray(codes, np.intp)).to_pylist()

    def filled_rows(self) -> Bools:
        return np.asarray(self.cells.any(axis=1))


def check_size(rows: int, columns: int) -> None:
    limits.ROWS.check(rows)
    limits.COLUMNS.check(columns)
    limits.CELLS.check(rows * columns)


def pool_texts(lists: Sequence[pa.Array]) -> tuple[pa.Array, list[Ints]]:
    """The distinct trimmed texts of several lists, and where each list's texts are among them."""
    kind = lists[0].type if lists else TEXT
    pooled = pa.chunked_array([pa.array([""], kind), *lists]).dictionary_encode().combine_chunks()
    texts, codes = pooled.dictionary.cast(TEXT), pooled.indices.to_numpy()[1:]
    if not (trimmed := pc.utf8_trim(texts, SPACES)).equals(texts):
        pooled = trimmed.dictionary_encode()
        texts, codes = pooled.dictionary, pooled.indices.to_numpy()[codes]
    return texts, np.split(codes, np.cumsum([len(one) for one in lists], dtype=int))[:-1]


def grid_of_blocks(blocks: Iterable[Block]) -> Grid:
    """Blocks one below another. They come one at a time, so that a limit stops them early."""
    lists, lengths, height, width = [], [], 0, 0
    for texts, sizes in blocks:
        height, width = height + len(sizes), max(width, int(sizes.max(initial=0)))
        check_size(height, width)
        lists.append(texts)
        lengths.append(sizes)
    texts, codes = pool_texts(lists)
    cells, top = np.zeros((height, width), np.int32, order="F"), 0
    for block, sizes in zip(codes, lengths, strict=True):
        rows = block.reshape(sizes.max(initial=0), len(sizes)).T
        cells[top : top + len(rows), : rows.shape[1]] = rows
        top += len(sizes)
    return Grid(texts, cells, lengths=np.concatenate([np.zeros(0, np.int32), *lengths]))


def blocks_of_rows(rows: Iterable[Sequence[str]]) -> Iterator[Block]:
    rows = iter(rows)
    while some := list(islice(rows, 500)):
        texts = list(chain.from_iterable(zip_longest(*some, fillvalue="")))
        yield pa.array(texts, pa.string()), np.fromiter(map(len, some), np.int32)


def as_text(value: Any) -> str:
    """A typed cell as text: 7 and not 7.0."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


@contextmanager
def unreadable(message: str) -> Iterator[None]:
    """Each library has its own errors for a damaged file; Rust's panics aren't even Exceptions."""
    try:
        yield
    except (InputError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        raise InputError(message) from error
