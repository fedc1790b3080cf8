"""From files to a table, with its sheet, its encoding and a preview."""

from collections.abc import Callable, Mapping
from functools import partial

from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, render, ui

from likertnorms.core.data.read.files import File, read_table
from likertnorms.core.data.read.formats import FILE_SETTINGS
from likertnorms.core.data.table import Table
from likertnorms.core.settings.reading import ALL_SHEETS, SEPARATORS, Reading
from likertnorms.core.words import counted, listed

from ..form import Form, field, fields, render_form, setting
from ..job_card import job_server, job_ui
from ..widgets import advanced, scrolling_table
from ..wiring import Editable
from .choices import with_sheet

ENCODINGS = {
    "": "Automatic",
    "utf-8": "UTF-8",
    "utf-16-le": "UTF-16",
    "cp1252": "Western (Windows)",
    "mac_roman": "Western (Mac)",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp1258": "Vietnamese",
    "cp874": "Thai",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
    "cp932": "Japanese",
    "cp949": "Korean",
}
PREVIEW_ROWS, PREVIEW_COLUMNS = 6, 60


@module.ui
def source_ui() -> TagList:
    return TagList(job_ui("job"), ui.output_ui("preview"), ui.output_ui("options"))


@module.server
def source_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    files: Callable[[], tuple[File, ...]],
    settings: Editable[Reading],
    roles: Callable[[], Mapping[str, str]] = dict,
) -> Callable[[], Table | None]:
    """`roles` labels columns in the preview."""
    change = settings.change

    def reading() -> partial[Table] | None:
        now = settings()
        how = Reading(**{name: getattr(now, name) for name in (*FILE_SETTINGS, "rename")})
        return partial(read_table, files(), how) if files() else None

    job = job_server("job", reading, change=change)

    @render.ui
    def preview() -> TagChild:
        if (table := job.value()) is None:
            return None
        size = f"{counted(len(table), 'row')} and {counted(len(table.columns), 'column')}"
        return TagList(
            tags.p(f"{listed(table.files, 3)}: {size}", class_="explanation file-names"),
            _preview(table, roles()),
        )

    def set_header(row: str) -> None:
        change(header_row=int(row) if row.isdecimal() else None)

    @render_form
    def options(form: Form) -> TagChild:
        if not files():
            return None
        now, table = settings(), job.value()
        sheets = {name: name for name in table.sheets} if table is not None else {}
        sheets |= {ALL_SHEETS: "(all sheets)"} if sheets or now.sheet else {}
        sheet = now.sheet or (table.sheet if table is not None else None)
        row = "" if now.header_row is None else str(now.header_row)
        menu = form.select("Sheet", sheets, sheet, lambda name: change(**with_sheet(now, name)))
        letters = form.select("Encoding", ENCODINGS, now.encoding, setting(change, "encoding"))
        marks = {"": "Automatic"} | {name: name.capitalize() for name in SEPARATORS}
        separator = form.select("Separator", marks, now.separator, setting(change, "separator"))
        header = form.text("Header row", row, "Automatic", set_header, type="number", min="0")
        controls = fields(
            field("Sheet", menu) if sheet else None,
            None if sheets else field("Encoding", letters, hint="Change it if letters look wrong."),
            None if sheets else field("Separator", separator),
            field("Header row", header, hint="0 if there is none."),
        )
        if sheet or now.encoding or now.separator or row or job.error():
            return tags.div(controls, class_="mt-3")
        return advanced("Letters or column names look wrong?", controls)

    return job.value


def _preview(table: Table, roles: Mapping[str, str]) -> Tag:
    """The first rows, with each column's role above it."""
    frame = table.to_frame(PREVIEW_ROWS, PREVIEW_COLUMNS)
    marks = [roles.get(name, "") for name in frame.columns]
    kinds = [f"role-{mark.split()[0]}" if mark else None for mark in marks]
    more = len(table.columns) - len(frame.columns)
    head = tags.tr(
        tags.th("Row", scope="col", class_="number"),
        *(
            tags.th(
                tags.span(mark, class_="role") if mark else None,
                name[:200],
                scope="col",
                class_=kind,
                title=table.titles.get(name, name)[:500],
            )
            for name, mark, kind in zip(frame.columns, marks, kinds, strict=True)
        ),
        tags.th(f"and {more:,} more", scope="col") if more else None,
    )
    rows = [
        tags.tr(
            tags.th(str(number), scope="row", class_="number"),
            *(tags.td(cell[:200], class_=kind) for cell, kind in zip(cells, kinds, strict=True)),
        )
        for number, cells in zip(table.row, frame.to_numpy().tolist(), strict=False)
    ]
    return scrolling_table("The first rows of the file", head, rows).add_class("preview")
