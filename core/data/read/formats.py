"""Which format a file is in. Its first bytes tell that better than its name."""

import re
from contextlib import suppress
from dataclasses import replace

from ...findings import note, phrase
from ...settings.reading import ALL_SHEETS, Reading
from ..table import Table
from .delimited import as_utf8, read_delimited
from .frames import table_of_frame
from .header import table_of_grid
from .statistics import read_r, read_spss_or_stata
from .vendors import jspsych, pcibex
from .workbooks import other_format, read_workbook, which_sheet

FILE_SETTINGS = ("encoding", "separator", "sheet", "header_row")
# Those that each kind of file has a use for
USES = {
    "a text file": ("encoding", "separator", "header_row"),
    "a workbook": ("sheet", "header_row"),
    "an R file": ("sheet",),
    **dict.fromkeys(["an SPSS file", "a Stata file", "a JSON file"], ("encoding",)),
}
STATA = re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00")
R = re.compile(rb"RD[XA][23]\n|X\n\x00\x00\x00[\x02\x03]")
DOCUMENT = re.compile(rb"\s*(<\?xml|<!DOCTYPE|<html|%PDF|\{\\rtf)", re.IGNORECASE)


def read_format(data: bytes, settings: Reading) -> tuple[str, dict[str, Table]]:
    """The kind of file, and its table; or each sheet's by name, if several are read."""
    if data.startswith((b"$FL2", b"$FL3")):
        return "an SPSS file", {"": read_spss_or_stata(data, settings.encoding, "SPSS")}
    if STATA.match(data):
        return "a Stata file", {"": read_spss_or_stata(data, settings.encoding, "Stata")}
    if R.match(data):
        return "an R file", _chosen_frames(read_r(data), settings.sheet)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        grids, sheets = read_workbook(data, settings.sheet)
        tables = {name: table_of_grid(grid, settings.header_row) for name, grid in grids.items()}
        return "a workbook", _as_sheets(tables, sheets)
    if DOCUMENT.match(data) or (b"\0" in data[:1000] and not settings.encoding):
        _check_not_another_format(data)
    text, encoding = as_utf8(data, settings.encoding)
    if re.match(rb'[\s[]*\{\s*"', text):
        return "a JSON file", {"": table_of_frame(jspsych.frame_of_json(text.decode().strip()))}
    grid = read_delimited(text, settings)
    table = pcibex.table_of(grid) or table_of_grid(grid, settings.header_row, is_text=True)
    if encoding == "cp1252" and not settings.encoding:
        assumed = (
            "The text was read as Windows Western (cp1252). If letters look wrong, name its "
            "encoding."
        )
        table = table.noting(note("encoding_assumed", assumed))
    return "a text file", {"": table}


def _chosen_frames(frames: dict[str, Table], sheet: str | None) -> dict[str, Table]:
    """An R file's data frames are chosen as a workbook's sheets are."""
    if sheet not in (*frames, ALL_SHEETS) and (sheet or len(frames) > 1):
        raise which_sheet(phrase("The R file has {n:count data frame}.", n=len(frames)), [*frames])
    return _as_sheets({sheet: frames[sheet]} if sheet in frames else frames, tuple(frames))


def _as_sheets(tables: dict[str, Table], sheets: tuple[str, ...]) -> dict[str, Table]:
    if len(tables) > 1:
        return {name: replace(table, sheets=sheets) for name, table in tables.items()}
    ((name, table),) = tables.items()
    if len(sheets) > 1:
        table = replace(table, sheet=name)
        table = table.noting(note("sheet_read", "Read the sheet {sheet:name}.", sheet=name))
    return {"": replace(table, sheets=sheets)}


def _check_not_another_format(data: bytes) -> None:
    import puremagic

    with suppress(puremagic.PureError):
        best = puremagic.magic_string(data)[0]
        if not data.startswith((b"\xff\xfe", b"\xfe\xff")) and best.confidence >= 0.3:
            what = "a picture" if best.mime_type.startswith("image/") else "another kind of file"
            raise other_format(what, best.name)
