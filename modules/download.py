"""Downloads. A file is built whole, in a child process, from what is current at the click."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from mimetypes import guess_type
from urllib.parse import quote
from uuid import uuid4

import pandas as pd
from htmltools import Tag, TagList, tags
from shiny import Inputs, Outputs, Session, module, ui
from shiny.session import require_active_session
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from likertnorms.core.export.publication import ResultFile
from likertnorms.core.export.tables import csv_bytes
from likertnorms.core.findings import UserError
from likertnorms.hosting import jobs

from .background import REFRESH
from .job_card import progress_bar, running
from .widgets import QUIET, notify
from .wiring import attempt, render_json
from .wording import worded

NOTICE_AFTER = 0.8  # seconds, before the visitor is told that a file is coming
_CHANGING = "The results are changing. Try again when they are back."
Content = Callable[[], partial[bytes] | bytes | None]  # how to build the file, or the file itself
Name = Callable[[], str] | str


@module.ui
def download_ui(label: str, class_: str = QUIET, **more: str) -> Tag:
    return tags.a(
        label,
        id=module.resolve_id("link"),
        class_=f"download {class_}",
        download="",
        role="link",
        aria_disabled="true",
        **more,
    )


@module.server
def download_server(
    input: Inputs, output: Outputs, session: Session, filename: Name, content: Content
) -> None:
    url = download_route(session, "file", filename, content)

    @render_json
    def link() -> str | None:
        return url if content() else None


def serve_csv(id: str, filename: Name, frame: Callable[[], pd.DataFrame]) -> None:
    download_server(id, filename, lambda: partial(csv_bytes, frame()))


def serve_file(id: str, file: Callable[[], ResultFile]) -> None:
    download_server(id, lambda: file().name, lambda: partial(ResultFile.to_bytes, file()))


def download_route(session: Session, id: str, filename: Name, content: Content) -> str:
    """The address of a file, for this visitor only."""

    def current() -> tuple[str, partial[bytes] | bytes] | None:
        if (file := content()) is None:
            return None
        return filename() if callable(filename) else filename, file

    async def respond(request: Request) -> Response:
        wanted = attempt(current)
        try:
            if not isinstance(wanted, tuple):
                raise wanted or UserError("results_changing", _CHANGING)
            name, file = wanted
            data = file if isinstance(file, bytes) else await _built(name, file, request)
        except UserError as error:
            notify(f"No download. {worded(error)}")
            return PlainTextResponse(worded(error), 409)
        if data is None:
            return PlainTextResponse("Cancelled.", 409)
        headers = {
            "Content-Disposition": f"attachment; filename*=utf-8''{quote(name, safe='')}",
            "Cache-Control": "no-store",
        }
        kind = guess_type(name)[0] or "application/octet-stream"
        return Response(data, headers=headers, media_type=kind)

    return session.dynamic_route(id, respond)  # type: ignore[arg-type]


async def _built(name: str, call: partial[bytes], request: Request) -> bytes | None:
    """A slow file shows its progress. None if it is cancelled, there or in the browser's list."""
    session = require_active_session(None)  # in a route, the whole page's and not its module's
    statuses, shown = [jobs.Status("Starting")], None
    task = asyncio.create_task(jobs.run(call, visitor=session.id, on_status=statuses.append))
    notice = f"download_{uuid4().hex}"  # also the input that its button sets
    try:
        while not (await asyncio.wait([task], timeout=REFRESH if shown else NOTICE_AFTER))[0]:
            if notice in session.input or await request.is_disconnected():
                return None
            # In coarse steps, since redrawing the button could lose a click.
            now = statuses[-1]
            status = replace(now, share=now.share and round(now.share, 1))
            if status != shown:
                shown = status
                about = TagList(tags.p(f"Preparing {name}"), running(progress_bar(status), notice))
                ui.notification_show(about, duration=None, close_button=False, id=notice)
        return None if task.cancelled() else task.result()
    finally:
        task.cancel()
        if shown:
            ui.notification_remove(notice)
