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
# Every cell as written; short rows, such as titles, are filled out.
OPTIONS = """header=false, all_varchar=true, null_padding=true, parallel=false, quote='"',
    escape='"', comment='', max_line_size=16777216"""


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
    if has_blank_lines := data.startswith(b"\n") or b"\n\n" in data:
        data = re.sub(rb"(?m)^\n", f"{BLANK_LINE}\n".encode(), data)
    separator = f", sep='{SEPARATORS[settings.separator]}'" if settings.separator else ""
    database, memory = _database()
    path = f"/{uuid4().hex}"
    memory.store[path] = MemoryFile(memory, path, data)
    try:
        # `execute` finds the separator once, where `sql` would do so twice. It warns of a copy.
        with database.cursor() as cursor, warnings.catch_warnings(action="ignore"):
            rows = cursor.execute(f"FROM read_csv('memory://{path}', {OPTIONS}{separator})")
            grid = grid_of_blocks(batch.columns for batch in rows.to_arrow_reader(PIECE))
    except (duckdb.Error, OSError, pa.ArrowException) as error:
        raise _cannot_split() from error
    finally:
        del memory.store[path]
    if grid.cells.shape[1] == 1 and not separator and re.search(rb"[,;\t| ]", data[:200]):
        raise _cannot_split()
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


def _cannot_split() -> InputError:
    return InputError(
        "cannot_split_rows",
        "The rows can't be split into columns. A quotation mark (\") may never be closed, a row "
        "may have more values than the header, or the separator may be an unusual one. Name the "
        "separator, or save the file again from a spreadsheet.",
        remedies=[Remedy(f"The separator is a {name}", {"separator": name}) for name in SEPARATORS],
    )
