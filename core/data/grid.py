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
PIECE = 2**17  # cells that are worked on at a time, so that the memory is used again
TEXT = pa.large_string()
# Zero-width spaces and byte-order marks come with pasted text, and are as invisible as a space.
SPACES = "".join(c for c in map(chr, range(0x3001)) if c.isspace()) + "\u200b\ufeff"


@dataclass(frozen=True, eq=False)
class Grid:
    texts: pa.Array
    cells: Ints  # rows × columns of places in `texts`
    # Whether blank rows are a text file's empty lines, and not records of empty cells
    empty_lines: bool = field(default=False, kw_only=True)
    # The first lines of a text file that end in a separator, and so in an empty cell
    open_ended: frozenset[int] = field(default=frozenset(), kw_only=True)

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
    texts = pa.concat_arrays([pa.array([""], kind), *map(_trimmed, lists)])
    codes: Ints = np.zeros(len(texts), np.int32)
    distinct, n = [], 0
    for places in _partition(texts):
        encoded = texts.take(places).dictionary_encode()
        codes[places] = n + encoded.indices.to_numpy()
        distinct.append(encoded.dictionary)
        n += len(encoded.dictionary)
    del texts
    ends = np.cumsum([len(one) for one in lists], dtype=int)
    return pa.concat_arrays(distinct).cast(TEXT), np.split(codes[1:], ends)[:-1]


def _trimmed(texts: pa.Array) -> pa.Array:
    """An accent may be stored with its letter or after it, so that is made uniform too."""
    trimmed = pc.utf8_trim(texts, SPACES)
    if not pc.all(pc.string_is_ascii(trimmed)).as_py():
        trimmed = pc.utf8_normalize(trimmed, "NFC")
    return texts if trimmed.equals(texts) else trimmed


def _partition(texts: pa.Array) -> list[Ints]:
    """Sets of places with no text in common, the empty text's first. Millions of response times
    are hashed in a third of the time, and far less memory, in tables that fit the cache."""
    if len(texts) < 2**17:
        return [np.arange(len(texts))]
    _, offsets, data = texts.buffers()
    ends: Ints = np.frombuffer(offsets, "i8" if texts.type == TEXT else "i4")[: len(texts) + 1]
    letters, last = np.frombuffer(data, np.uint8), ends[1:] - 1
    key = (letters[last] * 11 + letters[last - 1]) * (np.diff(ends) > 1)
    return np.split(
        np.argsort(key, kind="stable").astype(np.int32), np.cumsum(np.bincount(key))[:-1]
    )


def grid_of_blocks(blocks: Iterable[Sequence[pa.Array]]) -> Grid:
    """Blocks of rows, each a list of columns. They come singly, so that a limit stops early."""
    pieces, height, width = [], 0, 0
    for columns in blocks:
        rows = slice(height, height + len(columns[0]))
        height, width = rows.stop, len(columns)
        check_size(height, width)
        # Long columns are encoded singly, and short ones several at a time.
        step = 1 + PIECE // (1 + len(columns[0]))
        for n in range(0, width, step):
            piece = pa.concat_arrays(columns[n : n + step])  # a copy, which lets the block go
            pieces.append(((slice(n, n + step), rows), *_encoded(piece)))
    texts, codes = pool_texts([texts for *_, texts in pieces])
    cells = np.zeros((width, height), np.int32)
    for (place, filled, index, _), own in zip(pieces, codes, strict=True):
        if filled is None:
            cells[place] = own[index].reshape(cells[place].shape)
        else:
            cells[place][np.divmod(filled, cells[place].shape[1])] = own[index]
    return Grid(texts, cells.T)


def _encoded(cells: pa.Array) -> tuple[Ints | None, Ints | slice, pa.Array]:
    """Which cells are filled, unless all are; their places in a list of texts; and that list."""
    filled = (
        pc.indices_nonzero(cells.is_valid()).cast(pa.int32()).to_numpy()
        if cells.null_count
        else None
    )
    texts = cells.drop_null()
    if len(texts) > 10_000 and len(texts[:2000].unique()) > 1950:  # nothing would be saved
        return filled, slice(None), texts
    encoded = texts.dictionary_encode()
    index = encoded.indices.to_numpy().astype(np.min_scalar_type(len(encoded.dictionary)))
    return filled, index, encoded.dictionary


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
