"""Keeps a page's analysis in its browser tab (www/keeping.js), so the server needs to keep nothing.

The page sends its settings at each change, and the browser fetches its files whenever they change.
After a reload the browser sends both back, and the results are worked out again.
"""

import json
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from typing import Any
from uuid import uuid4

from htmltools import Tag, tags
from shiny import Inputs, Outputs, Session, module, reactive
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from likertnorms.core.data.read.files import File
from likertnorms.core.settings.saved import read_settings, settings_bytes

from ..loading.upload import JOINED, Upload, upload_server, upload_ui
from ..wiring import on
from .analysis import Analysis

View = Callable[[], Mapping[str, str]]  # what is on show, such as the tab
_DATA = ""  # stands where an attachment has its name
_CHUNK = 1 << 18


@module.ui
def browser_ui() -> Tag:
    return tags.div(upload_ui("files", "The files from before the reload"), hidden=True)


@module.server
def browser_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    analysis: Analysis[Any],
    view: View,
    upload: Upload | None = None,
) -> Callable[[], Mapping[str, Any]]:
    """Gives what the browser held at the start, for as long as its data are awaited."""
    id = session.ns("held")
    returning = upload_server("files")
    held = reactive.value[Mapping[str, Any] | None](None, name="held")
    # The browser knows a set of files by a token, and fetches none that it has already.
    tokens: dict[tuple[tuple[str, File], ...], str] = {}

    def files() -> tuple[tuple[str, File], ...]:
        every = {_DATA: upload.files() if upload else (), **analysis.attachments()}
        return tuple((name, file) for name, own in every.items() for file in own)

    def name_files(token: str) -> None:
        tokens.clear()
        tokens[files()] = token

    def respond(request: Request) -> Response:
        if request.query_params.get("token") != tokens.get(files(), ""):
            return Response(status_code=409)
        content = _joined([file for _, file in files()])
        return StreamingResponse(content, headers={"Cache-Control": "no-store"}, media_type=JOINED)

    url = session.dynamic_route("files", respond)

    def resume(record: Mapping[str, Any]) -> None:
        held.set(record)
        if record.get("settings"):
            analysis.set(read_settings(record["settings"].encode(), type(analysis.defaults)))
            analysis.awaits_data.set(upload is not None)
            analysis.resumed.update(record["view"])
            analysis.resumes.set(True)

    def load(returned: Sequence[File]) -> None:
        record = held()
        returning.load(())
        if upload and record and analysis.awaits_data():
            by_name: dict[str, list[File]] = {}
            for name, file in zip(record["files"]["roles"], returned, strict=True):
                by_name.setdefault(name, []).append(file)
            upload.load(by_name.pop(_DATA, []))
            for name, own in by_name.items():
                analysis.attach(name, own)
            name_files(record["files"]["token"])

    on(input.held, resume)
    on(lambda: returning.files() or None, load)

    @reactive.effect(priority=-1)
    async def _send() -> None:
        if (before := held()) is None:
            return await session.send_custom_message("resume", {"id": id})
        record: dict[str, Any] = {"files": before.get("files")}
        if upload is None or upload.files() or not analysis.awaits_data():
            if files() not in tokens:
                name_files(uuid4().hex)
            record["files"] = _described(files(), tokens[files()])
            if before:
                held.set({})
        if upload is None or upload.files() or analysis.awaits_data():
            record["settings"] = settings_bytes(analysis()).decode()
            record["view"] = {**view(), **analysis.resumed}
        await session.send_custom_message("keep", {"id": id, "url": url, "record": record})

    return lambda: held() or {}


def _described(files: Sequence[tuple[str, File]], token: str) -> dict[str, Any] | None:
    names = [file.name for role, file in files if role == _DATA]
    roles = [role for role, _ in files]
    return {"token": token, "roles": roles, "names": names} if names else None


async def _joined(files: Sequence[File]) -> AsyncIterator[bytes]:
    """As modules/loading/upload.py reads several files that come as one."""
    yield json.dumps([[file.name, len(file.data)] for file in files]).encode() + b"\n"
    for file in files:
        for start in range(0, len(file.data), _CHUNK):
            yield file.data[start : start + _CHUNK]
