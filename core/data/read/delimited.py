"""CSV, TSV and their kin. DuckDB finds the separator and splits the rows."""

import codecs
import io
import re
import warnings
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from fsspec.implementations.memory import MemoryFile, MemoryFileSystem

from ... import limits
from ...findings import InputError, Remedy
from ...settings.reading import SEPARATORS, Reading
from ..grid import PIECE, Grid, grid_of_blocks

# DuckDB skips empty lines, which would change the row numbers that users see and give. This
# invisible character holds their places.
BLANK_LINE = "\ufeff"
SMALL = 2**20  # bytes
MOST_LINES = 3  # prose of so few lines may have just as many commas as that many rows
# Every cell as written; short rows, such as titles, are filled out.
OPTIONS = """header=false, all_varchar=true, null_padding=true, parallel=false, quote='"',
    escape='"', comment='', max_line_size=16777216, buffer_size=16777216, sample_size=4096"""


class _Text(MemoryFile):
    @property
    def size(self) -> int:
        return len(self.getvalue())  # the library's own way copies the whole file


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text in UTF-8, and its encoding in the file: the named one, or one of the usual three."""
    from charset_normalizer import from_bytes

    # Judging by one character turns off the library's taste in prose, which tables offend.
    best = from_bytes(
        data,
        cp_isolation=[codec(encoding)] if encoding else ["utf_8", "utf_16", "cp1252"],
        steps=1,
        chunk_size=1,
        threshold=100,
        preemptive_behaviour=False,
    ).best()
    if best is None:
        raise InputError(
            "wrong_encoding",
            "The text isn't in the encoding {encoding:name}. Choose another."
            if encoding
            else "This isn't text in UTF-8, UTF-16 or Windows Western (cp1252). If it is a CSV "
            "file, name its encoding.",
            asks="encoding",
            encoding=encoding,
        )
    is_utf8 = best.encoding == "utf_8" and not best.bom
    text = data if is_utf8 else str(best).lstrip("\ufeff").encode(errors="replace")
    if b"\0" in text:
        raise InputError(
            "not_text",
            "This isn't plain text: line {line} holds a zero byte. It may be damaged, be UTF-16 "
            "with no byte-order mark, or be in a format that isn't read.",
            remedies=[Remedy("Read it as UTF-16", {"encoding": "utf-16-le"})],
            asks="encoding",
            line=text.count(b"\n", 0, text.index(0)) + 1,
        )
    return text, best.encoding


def codec(encoding: str) -> str:
    """The encoding's standard name. A byte-order mark is dropped without being asked for."""
    try:
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except (LookupError, ValueError):
        raise InputError(
            "no_such_encoding",
            "{encoding:name} is no encoding. Examples are cp1251, gbk and shift_jis.",
            asks="encoding",
            encoding=encoding,
        ) from None


def read_delimited(data: bytes, settings: Reading) -> Grid:
    """The cells of some text in UTF-8."""
    import duckdb

    if b"\r" in data:
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if not data.endswith(b"\n") or data.endswith(b"\n\n"):
        data = data.rstrip(b"\n\x1a") + b"\n"  # 0x1a ends a file from DOS
    # DuckDB takes minutes over a row that is far too wide, so that is refused first.
    limits.COLUMNS.check(max(map(data[: data.index(b"\n")].count, b",;\t|")) + 1)
    if has_blank_lines := data.startswith(b"\n") or b"\n\n" in data or b" \n" in data:
        data = re.sub(rb"(?m)^ *\n", f"{BLANK_LINE}\n".encode(), data)
    separator = f", sep='{SEPARATORS[settings.separator]}'" if settings.separator else ""
    database, memory = _database()
    path = f"/{uuid4().hex}"
    memory.store[path] = _Text(memory, path, data)
    try:
        with database.cursor() as cursor, warnings.catch_warnings(action="ignore"):
            # `sql` streams the rows but finds the separator twice; `execute` warns of its copy.
            run = cursor.sql if len(data) > SMALL else cursor.execute
            rows = run(f"FROM read_csv('memory://{path}', {OPTIONS}{separator})")
            grid = grid_of_blocks(batch.columns for batch in rows.to_arrow_reader(PIECE))
    except (duckdb.Error, OSError, pa.ArrowException) as error:
        raise _cannot_split(data) from error
    finally:
        del memory.store[path]
    if not separator and _is_left_whole(grid, data):
        raise _cannot_split(data)
    if b'"' in data:
        _check_no_rows_in_a_cell(grid)
    lines = enumerate(islice(io.BytesIO(data), 100), 1)
    open_ended = frozenset(
        n for n, line in lines if re.fullmatch(rb'(?s).*[,;\t|]("")?\n', line[-4:])
    )
    if has_blank_lines:
        texts = pc.replace_substring(grid.texts, BLANK_LINE, "")
        grid = Grid(texts, grid.cells, empty_lines=not re.search(rb"\n[,;\t|]+\n", data))
    return replace(grid, open_ended=open_ended)


@cache
def _database() -> tuple[Any, Any]:
    """They are kept, since opening them takes longer than reading a participant's file."""
    import duckdb

    database = duckdb.connect(config={"threads": 1, "temp_directory": ""})
    database.register_filesystem(memory := MemoryFileSystem())
    return database, memory


def _is_left_whole(grid: Grid, data: bytes) -> bool:
    """Whether the first row is one cell although it has separators, as many as the next row has."""
    if not grid.cells.size or grid.cells[0, 1:].any():
        return False
    first, second = (lines := io.BytesIO(data)).readline(), lines.readline()
    if grid.cells.shape[1] == 1:
        return any(mark in first + second for mark in b",;\t| ")
    return any(0 < first.count(mark) == second.count(mark) and first[-2] != mark for mark in b";\t")


def _check_no_rows_in_a_cell(grid: Grid) -> None:
    """Two stray quotation marks make one cell of all the rows between them."""
    breaks = pc.count_substring(grid.texts, "\n").to_numpy()
    for mark, least in (("\t", 1), (",", MOST_LINES + 1), (";", MOST_LINES + 1)):
        long = np.flatnonzero(breaks >= least)
        marks = pc.count_substring(grid.texts.take(long), mark).to_numpy()
        if len(
            whole_rows := long[(marks > 0) & (marks == breaks[long] * (grid.cells.shape[1] - 1))]
        ):
            raise InputError(
                "stray_quotation_mark",
                'A quotation mark (") in row {row} makes one cell of the rows below it. Remove it, '
                "or save the file again from a spreadsheet.",
                row=int(np.isin(grid.cells, whole_rows).any(axis=1).argmax()) + 1,
            )


def _cannot_split(data: bytes) -> InputError:
    first = io.BytesIO(data).readline()
    names = sorted(SEPARATORS, key=lambda name: SEPARATORS[name].encode() not in first)
    return InputError(
        "cannot_split_rows",
        "The rows can't be split into columns. A quotation mark (\") may never be closed, a row "
        "may have more values than the header, or the separator may be in doubt. Name the "
        "separator, or save the file again from a spreadsheet.",
        remedies=[Remedy(f"The separator is a {name}", {"separator": name}) for name in names],
    )
