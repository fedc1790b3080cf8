"""A file's cells before anything is known about them.

Each distinct text is stored once and a cell is its number, so that all later work is done on
distinct values or on integers, however large the file.
"""

import datetime
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .. import limits
from ..arrays import Bools, Ints
from ..findings import InputError

EMPTY = 0  # the number of the empty text
TEXT = pa.large_string()
# Zero-width spaces and byte-order marks come with pasted text, and are as invisible as a space.
SPACES = "".join(c for c in map(chr, range(0x3001)) if c.isspace()) + "\u200b\ufeff"


@dataclass(frozen=True, eq=False)
class Grid:
    texts: pa.Array
    cells: Ints  # rows × columns of places in `texts`
    # Whether blank rows are a text file's empty lines, and not records of empty cells
    empty_lines: bool = field(default=False, kw_only=True)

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
    # An accent may be stored with its letter or after it, and both look the same.
    if not (trimmed := pc.utf8_normalize(pc.utf8_trim(texts, SPACES), "NFC")).equals(texts):
        pooled = trimmed.dictionary_encode()
        texts, codes = pooled.dictionary, pooled.indices.to_numpy()[codes]
    return texts, np.split(codes, np.cumsum([len(one) for one in lists], dtype=int))[:-1]


def grid_of_blocks(blocks: Iterable[Sequence[pa.Array]]) -> Grid:
    """Blocks of rows, each a list of columns. They come singly, so that a limit stops early."""
    lists, height, width = [], 0, 0
    for columns in blocks:
        height, width = height + len(columns[0]), len(columns)
        check_size(height, width)
        lists.append(pa.concat_arrays(columns).fill_null(""))
    texts, codes = pool_texts(lists)
    parts = [block.reshape(width, -1) for block in codes] or [np.zeros((0, 0), np.int32)]
    return Grid(texts, np.concatenate(parts, axis=1).T)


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
def unreadable(problem: InputError) -> Iterator[None]:
    """Each library has its own errors for a damaged file; Rust's panics aren't even Exceptions."""
    try:
        yield
    except (InputError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        raise problem from error
