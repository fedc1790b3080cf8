"""Excel and OpenDocument workbooks."""

import io
import math
import re
import zipfile
from functools import lru_cache
from typing import IO, Any

import pyarrow as pa

from ... import limits
from ...findings import InputError, Phrase, Remedy, phrase
from ...settings.reading import ALL_SHEETS
from ...words import quoted
from ..grid import TEXT, Grid, as_text, check_size, grid_of_blocks, unreadable


def read_workbook(data: bytes, sheet: str | None) -> tuple[dict[str, Grid], tuple[str, ...]]:
    """The chosen sheets' cells by name, and the names of all the sheets."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    problem = InputError(
        "unreadable_workbook",
        "This can't be opened as an xlsx, xls or ods workbook. It may be damaged, have a password, "
        "or be over the limit of {most:,} {what}.",
        **vars(limits.ODS_CELLS),
    )
    with unreadable(problem):
        if data.startswith(b"PK"):
            _check_unpacked(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        about = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        names = [s.name for s in about]
        if sheet in names:
            chosen = {sheet: _sheet(book, sheet)}
        elif sheet in (None, ALL_SHEETS):
            visible = [s.name for s in about if s.visible == SheetVisibleEnum.Visible]
            chosen = _tables(book, visible or names, several=sheet == ALL_SHEETS)
        else:
            raise which_sheet(phrase("There is no sheet {sheet:name}.", sheet=sheet), names)
        return {name: _grid(cells) for name, cells in chosen.items()}, tuple(names)


def _sheet(book: Any, name: str) -> Any:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _grid(cells: Any) -> Grid:
    from python_calamine import CellError

    last_row, last_column = cells.end or (0, 0)
    check_size(last_row + 1, last_column + 1)
    # By default an error such as #DIV/0! would come as an empty cell.
    rows = cells.to_python(skip_empty_area=False, preserve_errors=True)
    written = lru_cache(2**16)(as_text)  # ratings are a few numbers many times over

    def text(cell: Any) -> str:
        if type(cell) is str:
            return cell
        if type(cell) is float:
            return written(cell)
        return cell.value if type(cell) is CellError else as_text(cell)

    columns = [pa.array(map(text, column), TEXT) for column in zip(*rows, strict=True)]
    return grid_of_blocks([columns] if columns else [])


def _tables(book: Any, names: list[str], several: bool) -> dict[str, Any]:
    """The sheets that could hold ratings: empty ones and a column of notes can't."""
    tables = {}
    for name in names:
        cells = _sheet(book, name)
        if cells.height > 1 and cells.width > 1:
            tables[name] = cells
        if len(tables) > 1 and not several:
            raise which_sheet(phrase("The workbook has several sheets with data."), names)
    return tables or {names[0]: _sheet(book, names[0])}


def which_sheet(problem: Phrase, names: list[str]) -> InputError:
    each = [Remedy(f"Read {quoted(name)}", {"sheet": name}) for name in names[:12]]
    return InputError(
        "which_sheet",
        "{problem} Which should be read: {sheets:names 12 or}?",
        remedies=[*each, Remedy("Read them all, as if each were a file", {"sheet": ALL_SHEETS})],
        asks="sheet",
        problem=problem,
        sheets=names,
    )


def _check_unpacked(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        for folder, program in (("word/", "Word"), ("ppt/", "PowerPoint")):
            if any(member.filename.startswith(folder) for member in members):
                raise other_format("a document", program)
        limits.UNPACKED_MB.check(math.ceil(sum(member.file_size for member in members) / 1e6))
        for member in members:
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename):
                with archive.open(member) as xml:
                    check_size(*_extent(xml))


def _extent(xml: IO[bytes]) -> tuple[int, int]:
    """How far a sheet's values reach. A cell in a far corner costs a whole rectangle's memory."""
    rows = columns = 1
    while chunk := xml.read(2**22):
        last_value = chunk.rfind(b' r="', 0, max(chunk.rfind(b"</v>"), chunk.rfind(b"</is>"), 0))
        if found := re.match(rb' r="[A-Z]*(\d+)', chunk[last_value : last_value + 20]):
            rows = max(rows, int(found[1]))
        for letters in set(re.findall(rb'<c r="([A-Z]{2,3})\d[^>/]*>', chunk)):
            columns = max(columns, sum((c - 64) * 26**k for k, c in enumerate(letters[::-1])))
    return rows, columns


def other_format(what: str, name: str) -> InputError:
    text = (
        "This is {what} ({name}), not a table. Export the data as CSV, Excel, ODS, SPSS, Stata or "
        "R."
    )
    return InputError("not_a_table", text, what=what, name=name)
