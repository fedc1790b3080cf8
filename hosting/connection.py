"""One visitor's websocket: what may come in, and how it goes out without holding others up."""

import asyncio
import html
import json
import shutil
import tempfile
from contextlib import suppress
from typing import Any

import psutil
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from likertnorms.core import limits

from . import policy
from .policy import MB

MESSAGE_MB = 12  # a selection of a million items fits; uvicorn hangs up at 16
BACKLOG_MB = 64
_RESERVE_MB = 500  # of memory and of disk, kept for the visitors who are already at work
_EMPTY_UPDATE = json.dumps({"values": {}, "inputMessages": [], "errors": {}})


def upload_refusal(sizes: list[int]) -> str | None:
    """Why files of these sizes can't be uploaded, if they can't."""
    allowed, size = policy.current(), sum(sizes)
    if len(sizes) > limits.FILES.most:
        return f"That is over the limit of {limits.FILES.most:,} files in one upload."
    if size > allowed.upload_mb * MB:
        return (
            f"That is over the limit of {allowed.upload_mb:,} MB in one upload. Gzip it, or run "
            "likertnorms on your own computer with a larger --max-upload-mb."
        )
    if allowed.public:
        disk, memory = shutil.disk_usage(tempfile.gettempdir()), psutil.virtual_memory()
        # A file's table, ratings and results take several times its size.
        if min(disk.free - size, memory.available - 10 * size) < _RESERVE_MB * MB:
            return "The server has no room for that just now. Try again later."
    return None


class Connection:
    """Shiny sends to every visitor while it holds one lock, so one slow line would stall them all.
    Here a send only joins this visitor's outbox."""

    def __init__(self, receive: Receive, send: Send):
        self._receive, self._send = receive, send
        self._outbox: asyncio.Queue[Message | None] = asyncio.Queue()
        self._backlog = 0
        self._last_was_empty = False

    async def serve(self, app: ASGIApp, scope: Scope) -> None:
        delivery = asyncio.create_task(self._deliver())
        try:
            await app(scope, self.receive, self.send)
            self._outbox.put_nowait(None)
            await asyncio.wait([delivery], timeout=5)
        finally:
            delivery.cancel()

    async def send(self, message: Message) -> None:
        text = message.get("text") or ""
        # Whenever anyone does anything, Shiny tells everyone else that nothing has changed.
        if text == _EMPTY_UPDATE and self._last_was_empty:
            return
        if text and self._backlog > BACKLOG_MB * MB:
            raise ConnectionError("The visitor has stopped reading.")  # Shiny then closes
        self._last_was_empty = text == _EMPTY_UPDATE
        self._backlog += len(text)
        self._outbox.put_nowait(message)

    async def receive(self) -> Message:
        while True:
            message = await self._receive()
            if message["type"] != "websocket.receive":
                return message
            try:
                if await self._admits(message["text"]):
                    return message
            except (ValueError, TypeError, LookupError, RecursionError):  # no page sends this
                self._outbox.put_nowait({"type": "websocket.close", "code": 1008})
                return {"type": "websocket.disconnect", "code": 1008}

    async def _deliver(self) -> None:
        with suppress(OSError, RuntimeError):  # the visitor has gone, as `receive` will find
            while message := await self._outbox.get():
                await self._send(message)
                self._backlog -= len(message.get("text") or "")

    async def _admits(self, text: str) -> bool:
        if len(text) > MESSAGE_MB * MB:
            await self._notify(
                f"That was ignored: it is over the limit of {MESSAGE_MB} MB an entry."
            )
            return False
        request = json.loads(text, object_hook=_without_paths)
        if request["method"] == "uploadInit":
            reason = upload_refusal([file["size"] for file in request["args"][0]])
            if reason:
                await self._send_json({"response": {"tag": request["tag"], "error": reason}})
                await self._notify(reason)
                return False
        return True

    async def _notify(self, text: str) -> None:
        notice = {"id": "refused", "type": "error", "html": html.escape(text), "action": ""}
        options = {"deps": [], "duration": 20_000, "closeButton": True}
        await self._send_json({"notification": {"type": "show", "message": notice | options}})

    async def _send_json(self, content: dict[str, Any]) -> None:
        await self.send({"type": "websocket.send", "text": json.dumps(content)})


def _without_paths(value: dict[str, Any]) -> dict[str, Any]:
    # Shiny lets a client set any input. A file input set by hand could name any file of the
    # server's, which the app would then read and delete.
    if "datapath" in value:
        raise ValueError("Only the server says where an upload is.")
    return value
