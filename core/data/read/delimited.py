"""CSV, TSV and their kin."""

import codecs
import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ...findings import InputError, Remedy
from ..table import quoted
from .grid import EMPTY, Block, Grid, blocks_of_rows, check_size, grid_of_blocks

# Where two fit equally well the earlier wins, since commas also serve as decimal marks.
SEPARATORS = "\t;|,"
csv.field_size_limit(2**31 - 1)  # experiments log whole pages and recordings in a cell


def _as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, str]:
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
            f"The text isn't in the encoding {quoted(encoding)}. Choose another."
            if encoding
            else "This isn't text in UTF-8, UTF-16 or Windows Western (cp1252). If it is a CSV "
            "file, name its encoding. The other formats are xlsx, xls, ods and sav.",
            asks="encoding",
        )
    return str(best).lstrip("\ufeff").encode(errors="replace"), best.encoding


def codec(encoding: str) -> str:
    """The encoding's standard name. A byte-order mark is dropped without being asked for."""
    try:
        return codecs.lookup(encoding).name.removesuffix("-sig")
    except (LookupError, ValueError):
        raise InputError(
            f"{quoted(encoding)} is no encoding. Examples are cp1251, gbk and shift_jis.",
            asks="encoding",
        ) from None


def read_delimited(data: bytes, encoding: str | None) -> tuple[Grid, str]:
    """The cells, and the encoding that gave them."""
    data, encoding = _as_utf8(data, encoding)
    if b"\r" in data:
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    data = data.rstrip(b"\n\x1a")  # the second ends a file from DOS
    _check_is_table(data)
    separator, width = _separator(data)
    check_size(data.count(b"\n"), width)
    # A last empty record, which only a quotation mark that is never closed can swallow
    blank = separator.encode() * (width - 1)
    has_blank_records = b"\n" + blank + b"\n" in data or data.endswith(b"\n" + blank)
    data += b"\n" + blank + b"\n"
    grid = _read_regular(data, separator, width) or grid_of_blocks(
        blocks_of_rows(_records(data, separator))
    )
    _check_quotes(grid, data, separator, width)
    assert grid.lengths is not None
    cells, lengths = grid.cells[:-1], grid.lengths[:-1]
    return Grid(grid.texts, cells, lengths=lengths, empty_lines=not has_blank_records), encoding


def _check_is_table(data: bytes) -> None:
    if b"\0" in data:
        line = data.count(b"\n", 0, data.index(0)) + 1
        raise InputError(
            f"This isn't plain text: line {line} holds a zero byte. It may be damaged, be UTF-16 "
            "with no byte-order mark, or be none of CSV, TSV, xlsx, xls, ods and sav.",
            [Remedy("Read it as UTF-16", {"encoding": "utf-16-le"})],
            asks="encoding",
        )
    start = b"".join(data[:200].split())
    if start.startswith((b"[{", b'{"', b"<?xml", b"<!DOCTYPE", b"<html", b"%PDF")):
        raise InputError(
            "This is JSON, a web page or a PDF, not a table. Export the data as CSV, TSV, xlsx, "
            "xls, ods or sav."
        )


def _records(data: bytes, separator: str, strict: bool = False) -> Any:
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", errors="ignore", newline="\n")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _head(data: bytes) -> bytes:
    """Whole lines from the top, enough to judge by."""
    end = 0
    for line in range(100):
        end = data.find(b"\n", end) + 1
        if end == 0:
            return data
        if end > 200_000 and line >= 5:
            break
    return data[:end]


def _separator(data: bytes) -> tuple[str, int]:
    """The separator that splits the rows most evenly, and their usual number of fields."""
    head = _head(data.lstrip(b"\n"))
    found: dict[str, tuple[list[int], int]] = {}
    for separator in SEPARATORS + " ":
        if separator == " " and found:  # a space counts only where nothing else splits the rows
            break
        if separator.encode() not in head:
            continue
        widths = [len(row) for row in _records(head, separator) if row]
        split = Counter(width for width in reversed(widths) if width > 1)
        if 3 * split.total() > len(widths):
            found[separator] = (widths, split.most_common(1)[0][0])
    if not found:
        return ",", 1
    titles = min(widths.index(usual) for widths, usual in found.values())

    def evenness(separator: str) -> float:
        widths, usual = found[separator]
        below = np.array(widths[titles:] or [0])
        return float(np.mean(below > 1) + np.mean(below == usual))

    best = max(found, key=evenness)
    return best, found[best][1]


def _read_regular(data: bytes, separator: str, width: int) -> Grid | None:
    """Arrow is several times as quick as Python's reader. It needs the same number of fields in
    every row below the titles, and no space in front of a quotation mark."""
    if separator == " " or (b'"' in data and f'{separator} "'.encode() in data):
        return None
    head = _head(data)
    records, titles, lines = _records(head, separator), [], 0
    for record in records:
        if len(record) == width:
            break
        titles.append(record)
        lines = records.line_num
    body = memoryview(data)[sum(len(line) + 1 for line in head.split(b"\n")[:lines]) :]
    try:
        return grid_of_blocks(chain(blocks_of_rows(titles), _blocks(body, separator, width)))
    except pa.ArrowInvalid:
        return None


def _blocks(data: memoryview, separator: str, width: int) -> Iterator[Block]:
    # Arrow's own thread may be the last to let go of its input. If that is Python's memory and
    # Python is by then exiting, the process aborts. So Arrow gets a copy.
    copy = pa.allocate_buffer(len(data))
    pa.FixedSizeBufferWriter(copy).write(data)
    names = [str(place) for place in range(width)]
    for batch in pyarrow.csv.open_csv(
        copy,
        pyarrow.csv.ReadOptions(
            column_names=names, use_threads=False, block_size=max(2**22, 500 * width)
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), check_utf8=False
        ),
    ):
        yield pa.concat_arrays(batch.columns), np.full(len(batch), width, np.int32)


def _check_quotes(grid: Grid, data: bytes, separator: str, width: int) -> None:
    """A stray quotation mark makes one cell of all the rows up to the next one, or to the end."""
    row = len(grid.cells) - 1 if np.any(grid.cells[-1] != EMPTY) else None
    breaks = pc.count_substring(grid.texts, "\n").to_numpy()
    if row is None and width > 1 and len(broken := np.flatnonzero(breaks)):
        fields = pc.count_substring(grid.texts.take(broken), separator).to_numpy()
        swallowed = broken[fields == breaks[broken] * (width - 1)]
        # A few lines of prose may have just as many commas, but are then properly quoted.
        if len(swallowed) and (
            separator == "\t" or breaks[swallowed].max() > 3 or not _is_well_quoted(data, separator)
        ):
            row = int(np.isin(grid.cells, swallowed).any(axis=1).argmax())
    if row is not None:
        raise InputError(
            f'A quotation mark (") in row {row + 1} is never closed, so the rows below it would '
            "be read as one cell. Remove it, or save the file again from a spreadsheet."
        )


def _is_well_quoted(data: bytes, separator: str) -> bool:
    try:
        for _ in _records(data, separator, strict=True):
            pass
    except csv.Error:
        return False
    return True
