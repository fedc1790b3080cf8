"""Tables and summaries as bytes that Excel, R and pandas all read as meant."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from .. import progress
from ..arrays import Bools
from ..findings import Finding, InputError, note

DECIMALS = 8  # far finer than any estimate, and coarser than rounding errors
AT_A_TIME = 50_000  # rows, so that a million people's scores need little memory
SHEET_ROWS, SHEET_ROWS_AT_A_TIME = 2**20, 5_000
_FORMULA = r"(?s)^[=+\-@]."
_NUMBER = r"^[+\-]([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+\-]?[0-9]+)?\s*$"


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """UTF-8, with the mark by which Excel knows it. Text that would run gets an apostrophe."""
    header = io.StringIO()
    csv.writer(header).writerow(_for_csv(pd.Series(frame.columns, dtype="str")).to_pylist())
    buffer = io.BytesIO()
    buffer.write(f"{header.getvalue()[:-2]}\n".encode("utf-8-sig"))  # Arrow's line end
    for start in range(0, len(frame), AT_A_TIME):
        progress.report("Writing the table", start / len(frame))
        columns = [_for_csv(column) for _, column in frame.iloc[start : start + AT_A_TIME].items()]
        rows = pa.table(columns, names=[""] * len(columns))
        pyarrow.csv.write_csv(rows, buffer, pyarrow.csv.WriteOptions(include_header=False))
    return buffer.getvalue()


def formula_note(frames: Iterable[pd.DataFrame]) -> tuple[Finding, ...]:
    """A note for the user, if the CSV of any of these tables differs from their text."""
    found: dict[str, None] = {}
    for frame in frames:
        for column in (pd.Series(frame.columns), *(column for _, column in frame.items())):
            if not pd.api.types.is_numeric_dtype(column):
                text = column.astype("str")
                found |= dict.fromkeys(text[_would_run(text)])
    text = (
        "In the CSV files, a leading apostrophe was added to {n:count name} that a spreadsheet "
        "would run as a formula: {names:list 3}. The Excel workbook has every name as it was."
    )
    return (note("formula_escaped", text, n=len(found), names=list(found)),) if found else ()


def xlsx_bytes(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """A workbook in which text is typed as text, whatever it looks like."""
    import xlsxwriter

    if any(len(frame) >= SHEET_ROWS for frame in sheets.values()):
        raise InputError(
            "too_long_for_excel",
            "An Excel sheet holds {most:,} rows at most. Use the CSV files.",
            most=SHEET_ROWS,
        )
    buffer, total, done = io.BytesIO(), sum(map(len, sheets.values())), 0
    # Each finished row goes to a temporary file, so a million people's scores need little memory.
    options = {"constant_memory": True, "use_zip64": True, "nan_inf_to_errors": True}
    with xlsxwriter.Workbook(buffer, options) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # so that the bytes repeat
        bold, as_text = book.add_format({"bold": True}), book.add_format({"num_format": "@"})
        titles = distinct_names([re.sub(r"[\[\]']", "_", name) for name in sheets], most=27)
        for title, frame in zip(titles, sheets.values(), strict=True):
            sheet = book.add_worksheet(title)
            sheet.freeze_panes(1, 0)
            for x, name in enumerate(frame.columns):
                sheet.write_string(0, x, str(name), bold)
            for y, row in enumerate(_sheet_rows(frame), start=1):
                if (done := done + 1) % SHEET_ROWS_AT_A_TIME == 0:
                    progress.report("Writing the workbook", done / total)
                for x, cell in enumerate(row):
                    if type(cell) is float:
                        sheet.write_number(y, x, cell)
                    elif cell is not None:
                        sheet.write_string(y, x, cell, as_text)
    return buffer.getvalue()


def _sheet_rows(frame: pd.DataFrame) -> Iterator[tuple[float | str | None, ...]]:
    def cells(column: pd.Series) -> list[Any]:
        numeric = pd.api.types.is_numeric_dtype(column)
        column = _rounded(column) if numeric else column.astype("str")
        return column.to_numpy(object, na_value=None).tolist()

    for start in range(0, len(frame), SHEET_ROWS_AT_A_TIME):
        part = frame.iloc[start : start + SHEET_ROWS_AT_A_TIME]
        yield from zip(*(cells(column) for _, column in part.items()), strict=True)


def json_bytes(summary: Mapping[str, Any]) -> bytes:
    return (json.dumps(summary, indent=2, allow_nan=False) + "\n").encode()


def safe_name(text: str, most: int = 50) -> str:
    """Users' text as part of a file's name, which it can neither leave nor break."""
    return re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]|\.\.+', "_", text)[:most].strip(". ") or "_"


def distinct_names(texts: Iterable[str], most: int = 50) -> list[str]:
    """Safe names that differ from one another, even where a file system ignores case."""
    names: dict[str, str] = {}
    for text in texts:
        name, copy = safe_name(text, most), 1
        while name.casefold() in names:
            copy += 1
            name = f"{safe_name(text, most)}_{copy}"
        names[name.casefold()] = name
    return list(names.values())


def _rounded(column: pd.Series) -> pd.Series:
    """A small p value keeps its digits, since a zero there would be quoted as one."""
    column = column.astype(float)
    rounded = column.round(DECIMALS) + 0.0  # which turns −0.0 into 0.0
    if re.fullmatch(r"(.*_)?p(_adjusted)?", str(column.name)):
        small = column.abs() < 1e-4
        rounded[small] = [float(f"{p:.4g}") for p in column[small]]
    return rounded


def _would_run(text: pd.Series) -> Bools:
    """Matched by Arrow: pandas would hand patterns like these to Python, a cell at a time."""
    cells = pc.utf8_ltrim_whitespace(pa.array(text.fillna(""), pa.large_string()))
    formula, number = (pc.match_substring_regex(cells, one) for one in (_FORMULA, _NUMBER))
    return pc.and_not(formula, number).to_numpy(zero_copy_only=False)


def _for_csv(column: pd.Series) -> pa.Array:
    if pd.api.types.is_float_dtype(column):
        column = _rounded(column)
    elif not pd.api.types.is_numeric_dtype(column):
        text = column.astype("str")
        column = text.mask(_would_run(text), "'" + text).mask(text == "")
    return pa.array(column, from_pandas=True)
