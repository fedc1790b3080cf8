"""Downloads. A file is built whole, in a child process, from what is current at the click."""

import asyncio
from collections.abc import Callable
from functools import partial
from mimetypes import guess_type
from typing import Any
from urllib.parse import quote

from htmltools import Tag, tags
from shiny import Inputs, Outputs, Session, module, ui
from shiny.render.renderer import Renderer
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from likertnorms.core.errors import UserError
from likertnorms.hosting import jobs

from .background import Call, attempt

PATIENCE = 0.8  # seconds


class render_json(Renderer[Any]):
    """Hands a value to one of the output bindings in www/."""

    async def transform(self, value: Any) -> Any:
        return value


@module.ui
def download_ui(label: str, primary: bool = False, class_: str | None = None) -> Tag:
    style = class_ or f"btn {'btn-primary' if primary else 'btn-quiet'}"
    return tags.a(
        label,
        id=module.resolve_id("link"),
        class_=f"download {style}",
        download="",
        role="link",
        aria_disabled="true",
    )


@module.server
def download_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    filename: Callable[[], str],
    content: Call[bytes],
) -> None:
    url = download_route(session, "file", filename, content)

    @render_json
    def link() -> str | None:
        return url if content() else None


def download_route(
    session: Session, name: str, filename: Callable[[], str], content: Call[bytes]
) -> str:
    """The address of a file, for this visitor only."""

    async def respond(request: Request) -> Response:
        wanted = attempt(lambda: (call := content()) and (filename(), call))
        try:
            if not isinstance(wanted, tuple):
                raise wanted or UserError("The results are changing. Try again when they are back.")
            data = await _built(wanted[0], wanted[1], session)
        except UserError as error:
            ui.notification_show(f"No download. {error}", type="error", duration=None)
            return PlainTextResponse(str(error), 409)
        headers = {
            "Content-Disposition": f"attachment; filename*=utf-8''{quote(wanted[0], safe='')}",
            "Cache-Control": "no-store",
        }
        kind = guess_type(wanted[0])[0] or "application/octet-stream"
        return Response(data, headers=headers, media_type=kind)

    return session.dynamic_route(name, respond)  # type: ignore[arg-type]


async def _built(filename: str, call: Callable[[], bytes], session: Session) -> bytes:
    """The file's bytes. If they take a while, the visitor is told that they are coming."""
    notice = f"download_{id(call)}"
    tell = partial(ui.notification_show, f"Preparing {filename}…", duration=None, id=notice)
    timer = asyncio.get_running_loop().call_later(PATIENCE, tell)
    try:
        return await jobs.run(call, visitor=session.id)
    finally:
        timer.cancel()
        ui.notification_remove(notice)
