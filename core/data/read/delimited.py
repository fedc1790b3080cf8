"""CSV, TSV and their kin. DuckDB finds the separator and splits the rows."""

import codecs
import io
import re
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ... import limits
from ...findings import InputError, Remedy
from ...settings.reading import SEPARATORS, Reading
from ..grid import Grid, grid_of_blocks

# DuckDB skips empty lines, which would change the row numbers that users see and give. This
# invisible character holds their places.
BLANK_LINE = "\ufeff"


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
    text = str(best).lstrip("\ufeff").encode(errors="replace")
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

    data = re.sub(rb"\r\r?\n|\r", b"\n", data).rstrip(b"\n\x1a")  # 0x1a ends a file from DOS
    limits.ROWS.check(data.count(b"\n"))
    # DuckDB takes minutes over a row that is far too wide, so that is refused first.
    first_line = io.BytesIO(data).readline()
    limits.COLUMNS.check(max(map(first_line.count, b",;\t|")) + 1)
    data = re.sub(rb"\n(?=\n)", f"\n{BLANK_LINE}".encode(), b"\n" + data + b"\n")[1:]
    try:
        with _database().cursor() as cursor:
            rows = cursor.read_csv(
                io.BytesIO(data),
                sep=SEPARATORS.get(settings.separator or ""),
                header=False,
                all_varchar=True,
                null_padding=True,
                parallel=False,
                quotechar='"',
                escapechar='"',
                comment="",
                sample_size=2048,
                max_line_size=2**24,
            )
            grid = grid_of_blocks(batch.columns for batch in rows.to_arrow_reader(2**17))
    except (duckdb.Error, OSError, pa.ArrowException) as error:
        raise _cannot_split() from error
    if grid.cells.shape[1] == 1 and not settings.separator and re.search(rb"[,;\t| ]", data[:200]):
        raise _cannot_split()
    has_blank_records = re.search(rb"\n[,;\t|]+\n", data) is not None
    texts = pc.replace_substring(grid.texts, BLANK_LINE, "")
    return Grid(texts, grid.cells, empty_lines=not has_blank_records)


@cache
def _database() -> Any:
    """It is kept, since opening one takes longer than reading a participant's file."""
    import duckdb

    return duckdb.connect(config={"threads": 1, "temp_directory": ""})


def _cannot_split() -> InputError:
    return InputError(
        "cannot_split_rows",
        "The rows can't be split into columns. A quotation mark (\") may never be closed, a row "
        "may have more values than the header, or the separator may be an unusual one. Name the "
        "separator, or save the file again from a spreadsheet.",
        remedies=[Remedy(f"The separator is a {name}", {"separator": name}) for name in SEPARATORS],
    )
