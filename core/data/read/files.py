"""From files of any format, or a data frame, to one table."""

import gzip
import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from ... import limits, progress
from ...findings import InputError, caution, note
from ...settings.reading import Reading
from ..grid import unreadable
from ..table import Table
from .delimited import read_delimited
from .frames import table_of_frame
from .header import table_of_grid
from .joining import joined
from .spss import read_spss
from .vendors.qualtrics import without_survey_rows
from .workbooks import read_workbook


@dataclass(frozen=True, eq=False)
class File:
    """A file in memory, so that it can be read again after an upload is deleted."""

    name: str
    data: bytes = field(repr=False)


Source: TypeAlias = Table | pd.DataFrame | File | str | Path | Sequence[File | str | Path]


def load_files(paths: Sequence[File | str | Path]) -> tuple[File, ...]:
    limits.FILES.check(len(paths))
    files, size = [], 0
    for path in paths:
        try:
            size += len(path.data) if isinstance(path, File) else Path(path).stat().st_size
            _check_bytes(size)
            files.append(
                path if isinstance(path, File) else File(Path(path).name, Path(path).read_bytes())
            )
        except OSError as error:
            raise InputError(
                "cannot_open",
                "{path} can't be opened: {reason}.",
                path=path,
                reason=error.strerror,
            ) from None
    return tuple(files)


def read_table(source: Source, settings: Reading | None = None) -> Table:
    """All the rows of a source. Of the settings, only those on the file's form matter."""
    settings = settings or Reading()
    if isinstance(source, Table):
        return source
    if isinstance(source, pd.DataFrame):
        table = _with_rows(without_survey_rows(table_of_frame(source)))
        return _noting_idle(table, settings, "a data frame", "encoding", "sheet", "header_row")
    files = load_files([source] if isinstance(source, File | str | Path) else source)
    if not files:
        raise InputError("no_file", "There is no file to read.")
    tables: list[Table] = []
    unpacked = rows = cells = 0
    for done, file in enumerate(files):
        progress.report("Reading", done / len(files) if len(files) > 1 else None)
        try:
            data = _gunzip(file.data, unpacked) if file.data[:2] == b"\x1f\x8b" else file.data
            unpacked += len(data)
            for sheet, table in _read_file(data, settings):
                origin = sheet if sheet and len(files) == 1 else f"{file.name} {sheet}".strip()
                tables.append(replace(without_survey_rows(table), origins=(origin,)))
                rows, cells = rows + len(table), cells + table.cells.size
                limits.ROWS.check(rows)
                limits.CELLS.check(cells)
        except InputError as error:
            if len(files) == 1:
                raise
            if error.code == "empty_file":  # a run that was stopped at once
                tables.append(replace(table_of_frame(pd.DataFrame()), origins=(file.name,)))
                continue
            error.amend(
                template="{file}: {problem}", fields={"file": file.name, "problem": error.finding}
            )
            raise
    table = tables[0] if len(tables) == 1 else joined(tables)
    return _with_rows(replace(table, files=tuple(file.name for file in files)))


def _with_rows(table: Table) -> Table:
    if not table.cells.any():
        raise InputError("no_rows", "There are no rows of data below the header.")
    return table


def _check_bytes(size: int) -> None:
    limits.UNPACKED_MB.check(math.ceil(size / 1e6))


def _gunzip(data: bytes, size: int) -> bytes:
    """Measure before keeping anything: a few kilobytes can unpack to more than there is memory."""
    with unreadable(InputError("unreadable_gzip", "The gzip file is damaged or incomplete.")):
        with gzip.open(io.BytesIO(data)) as stream:
            while chunk := stream.read(2**24):
                size += len(chunk)
                _check_bytes(size)
        return gzip.decompress(data)


def _read_file(data: bytes, settings: Reading) -> Iterator[tuple[str, Table]]:
    """A file's table, or each sheet's with its name. First bytes tell formats better than names."""
    if data.startswith((b"$FL2", b"$FL3")):
        table = read_spss(data, settings.encoding)
        yield "", _noting_idle(table, settings, "an SPSS file", "sheet", "header_row")
    elif data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        grids, sheets = read_workbook(data, settings.sheet)
        for name, grid in grids.items():
            table = replace(table_of_grid(grid, settings.header_row), sheets=sheets)
            table = _noting_idle(table, settings, "a workbook", "encoding")
            if len(sheets) > 1 and len(grids) == 1:
                table = replace(table, sheet=name).noting(
                    note("sheet_read", "Read the sheet {sheet:name}.", sheet=name)
                )
            yield name if len(grids) > 1 else "", table
    else:
        yield "", _noting_idle(_read_text(data, settings), settings, "a text file", "sheet")


def _read_text(data: bytes, settings: Reading) -> Table:
    grid, encoding = read_delimited(data, settings)
    table = table_of_grid(grid, settings.header_row, is_text=True)
    if encoding == "cp1252" and not settings.encoding:
        return table.noting(
            note(
                "encoding_assumed",
                "The text was read as Windows Western (cp1252). If letters look wrong, name its "
                "encoding.",
            )
        )
    return table


def _noting_idle(table: Table, settings: Reading, kind: str, *names: str) -> Table:
    """Say so if any of these settings is given, since this kind of source has no use for it."""
    if idle := [name for name in names if getattr(settings, name) is not None]:
        text = "{idle:options} {n:has/have} no effect on {kind}."
        return table.noting(caution("idle_option", text, idle=idle, n=len(idle), kind=kind))
    return table
