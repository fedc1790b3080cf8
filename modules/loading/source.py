"""From an upload to a table, with its sheet, its encoding and a preview."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from contextvars import Context
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.data.files import File, read_table
from likertnorms.core.data.table import Table
from likertnorms.core.notes import counted, listed
from likertnorms.core.settings.reading import ALL_SHEETS, Reading
from likertnorms.hosting import policy

from ..background import job_server, job_ui
from ..widgets import advanced, scrolling_table
from .controls import Change, field, fields, on_edit, select, text

ENDINGS = [".csv", ".tsv", ".txt", ".dat", ".gz", ".xlsx", ".xlsm", ".xls", ".ods", ".sav", ".zsav"]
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


@dataclass(frozen=True)
class Source:
    files: Callable[[], tuple[File, ...]]  # a new value means a new study
    table: Callable[[], Table | None]
    has_file: Callable[[], bool]
    busy: Callable[[], bool]
    load: Callable[[Sequence[File]], None]


@module.ui
def upload_ui(label: str = "Your ratings", multiple: bool = True) -> Tag:
    chooser = ui.input_file(
        "upload",
        label,
        multiple=multiple,
        accept=ENDINGS,
        button_label="Choose files" if multiple else "Choose a file",
        placeholder="or drop them here" if multiple else "or drop it here",
        width="100%",
    )
    limit = ui.output_text("limit", inline=True)
    return tags.div(
        chooser, tags.p("CSV, TSV, Excel, ODS or SPSS", limit, class_="hint"), class_="upload"
    )


@module.ui
def source_ui() -> TagList:
    """All but the upload itself, which a page may put elsewhere."""
    return TagList(
        job_ui("job"),
        ui.output_ui("preview"),
        ui.output_ui("options"),
    )


@module.server
def source_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    settings: Callable[[], Reading],
    change: Change,
    reset: Callable[[], object] = lambda: None,
    roles: Callable[[], Mapping[str, str]] = dict,
) -> Source:
    """`reset` is called when a file is uploaded. `roles` labels columns in the preview."""
    files = reactive.value[tuple[File, ...]]((), name="files")
    arriving = reactive.value[object](None, name="arriving")  # the upload that is being fetched
    fetching = set()

    async def fetch(uploads: Sequence[Mapping[str, Any]]) -> None:
        """Outside Shiny's lock, which every visitor shares."""
        taken: tuple[File, ...] = ()
        with suppress(OSError):
            taken = await asyncio.to_thread(_take, uploads)
        async with reactive.lock():
            with reactive.isolate():
                if arriving() is uploads:
                    load(taken)
            await reactive.flush()

    def load(new: Sequence[File]) -> None:
        files.set(tuple(new))
        arriving.set(None)

    @reactive.effect
    @reactive.event(input.upload)
    def _uploaded() -> None:
        if uploads := input.upload():
            files.set(())
            arriving.set(uploads)
            reset()
            fetching.add(task := asyncio.create_task(fetch(uploads), context=Context()))
            task.add_done_callback(fetching.discard)

    def reading() -> partial[Table] | None:
        now = settings()
        how = Reading(encoding=now.encoding, sheet=now.sheet, header_row=now.header_row)
        return partial(read_table, files(), how) if files() else None

    job = job_server("job", reading, on_remedy=lambda remedy: change(**remedy))

    @render.text
    def limit() -> str:
        return f", up to {policy.current().upload_mb:,} MB. Deleted from disk once read."

    @render.ui
    def preview() -> TagChild:
        if (table := job.value()) is None:
            return None
        size = f"{counted(len(table), 'row')} and {counted(len(table.columns), 'column')}"
        return TagList(
            tags.p(f"{listed(table.files, 3)}: {size}", class_="explanation file-names"),
            _preview(table, roles()),
        )

    @render.ui
    def options() -> TagChild:
        if not files():
            return None
        now, table = settings(), job.value()
        sheets = {name: name for name in table.sheets} if table is not None else {}
        sheets |= {ALL_SHEETS: "(all sheets)"} if sheets or now.sheet else {}
        sheet = now.sheet or (table.sheet if table is not None else None)
        row = "" if now.header_row is None else str(now.header_row)
        controls = fields(
            field("Sheet", select("sheet", "Sheet", sheets, sheet)) if sheet else None,
            field(
                "Encoding",
                select("encoding", "Encoding", ENCODINGS, now.encoding or ""),
                hint="Change it if letters look wrong.",
            )
            if not sheets
            else None,
            field(
                "Header row",
                text("header_row", "Header row", row, "Automatic", type="number", min="0"),
                hint="0 if there is none.",
            ),
        )
        if sheet or now.encoding or row or job.error():
            return tags.div(controls, class_="mt-3")
        return advanced("Letters or column names look wrong?", controls)

    def edit(name: str, value: str) -> None:
        if name == "header_row":
            change(header_row=int(value) if value.isdecimal() else None)
        elif name in ("sheet", "encoding"):
            change(**{name: value or None})

    on_edit(input, edit)
    return Source(
        files=files.get,
        table=job.value,
        has_file=reactive.calc(lambda: bool(files() or arriving())),
        busy=lambda: bool(arriving()) or job.running(),
        load=load,
    )


def _take(uploads: Sequence[Mapping[str, Any]]) -> tuple[File, ...]:
    """Into memory, and off the disk."""
    try:
        return tuple(File(one["name"], Path(one["datapath"]).read_bytes()) for one in uploads)
    finally:
        for one in uploads:
            Path(one["datapath"]).unlink(missing_ok=True)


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
