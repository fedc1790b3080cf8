"""From files of any format, or a data frame, to one table."""

import bz2
import gzip
import io
import lzma
import math
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
import pyarrow as pa

from ... import limits, progress
from ...findings import InputError, caution
from ...settings.reading import Reading
from ..grid import unreadable
from ..table import Table
from .formats import FILE_SETTINGS, USES, read_format
from .frames import table_of_frame
from .joining import joined, renamed
from .lists import with_lists_split
from .vendors.recognise import as_its_tool_meant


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
        return renamed(source, settings.rename)
    if isinstance(source, pd.DataFrame):
        return _with_rows(_tidied(table_of_frame(source), settings, "a data frame"))
    files = load_files([source] if isinstance(source, File | str | Path) else source)
    if not files:
        raise InputError("no_file", "There is no file to read.")
    members = list(_unpacked(files))
    limits.FILES.check(len(members))
    tables: list[Table] = []
    rows = cells = 0
    for done, file in enumerate(members):
        progress.report("Reading", done / len(members) if members[1:] else None)
        try:
            kind, sheets = read_format(file.data, settings)
        except InputError as error:
            if len(members) == 1:
                raise
            if error.code != "empty_file":  # which is a run that was stopped at once
                fields = {"file": file.name, "problem": error.finding}
                error.amend(template="{file}: {problem}", fields=fields)
                raise
            kind, sheets = "a text file", {"": table_of_frame(pd.DataFrame())}
        for sheet, table in sheets.items():
            origin = sheet if sheet and len(members) == 1 else f"{file.name} {sheet}".strip()
            tables.append(replace(_tidied(table, settings, kind), origins=(origin,)))
            rows, cells = rows + len(table), cells + table.cells.size
            limits.ROWS.check(rows)
            limits.CELLS.check(cells)
    pa.default_memory_pool().release_unused()
    table = renamed(tables[0] if len(tables) == 1 else joined(tables), settings.rename)
    return _with_rows(replace(table, files=tuple(file.name for file in files)))


def _with_rows(table: Table) -> Table:
    if not table.cells.any():
        raise InputError("no_rows", "There are no rows of data below the header.")
    return table


def _check_bytes(size: int) -> None:
    limits.UNPACKED_MB.check(math.ceil(size / 1e6))


def _unpacked(files: Sequence[File]) -> Iterator[File]:
    """The files, with those in archives in their archives' places.

    Sizes are measured before anything is kept: a few kilobytes can unpack to more than all memory.
    """
    size = 0
    for file in files:
        text = "{file} is a damaged or incomplete gzip or zip file, or has a password."
        with unreadable(InputError("unreadable_archive", text, file=file.name)):
            packed = _packed(file)
            for _, open_member in packed:
                with open_member() as stream:
                    while chunk := stream.read(2**24):
                        size += len(chunk)
                        _check_bytes(size)
            members = [File(name, open_member().read()) for name, open_member in packed]
        yield from members or [file]


def _packed(file: File) -> list[tuple[str, Callable[[], Any]]]:
    """The name of each file in an archive, and a way to open it. A workbook is no archive here."""
    for start, library in ((b"\x1f\x8b", gzip), (b"\xfd7zXZ", lzma), (b"BZh91AY", bz2)):
        if file.data.startswith(start):
            return [(file.name, lambda: library.open(io.BytesIO(file.data)))]  # noqa: B023
    if not (file.data.startswith(b"PK") and zipfile.is_zipfile(io.BytesIO(file.data))):
        return []
    archive = zipfile.ZipFile(io.BytesIO(file.data))
    paths = [path for path in archive.namelist() if not re.search(r"(^|/)(\.|__MACOSX|$)", path)]
    if any(path.startswith(("xl/", "[Content_Types]", "mimetype")) for path in paths):
        return []
    return [(path.rpartition("/")[2], partial(archive.open, path)) for path in sorted(paths)]


def _tidied(table: Table, settings: Reading, kind: str) -> Table:
    """A file's table by its tool's conventions, with a caution for idle options."""
    table = with_lists_split(as_its_tool_meant(table))
    given = [name for name in FILE_SETTINGS if getattr(settings, name) is not None]
    if idle := [name for name in given if name not in USES.get(kind, ())]:
        text = "{idle:options} {n:has/have} no effect on {kind}."
        return table.noting(caution("idle_option", text, idle=idle, n=len(idle), kind=kind))
    return table
