"""What stands between the network and the Shiny app, however the app is started."""

import asyncio
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from . import jobs, logs, policy, upkeep
from .connection import Connection, upload_refusal

HEADERS = {
    # Shiny evaluates panels' conditions, and writes scripts and styles into the page.
    "Content-Security-Policy": (
        "default-src 'self' data: blob:; script-src 'self' 'unsafe-inline' 'unsafe-eval'; "
        "style-src 'self' 'unsafe-inline'; object-src 'none'; base-uri 'self'; form-action 'self'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}


def guarded(app: ASGIApp) -> ASGIApp:
    """`app`, with its workers running, its requests checked and its logs kept clean."""

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await _lifespan(app, scope, receive, send)
        if reason := _refusal(scope):
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close", "code": 1008})
            return await PlainTextResponse(reason, 403, HEADERS)(scope, receive, send)
        if policy.current().public or not _is_local(scope):
            policy.go_public()
            logs.withhold_messages()
        if scope["type"] == "websocket":
            await Connection(receive, send).serve(app, scope)
            upkeep.collect_soon()
        else:
            await _respond(app, scope, receive, send)

    return guard


async def _lifespan(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    async def receive_event() -> Message:
        event = await receive()
        if event["type"] == "lifespan.shutdown":
            await asyncio.to_thread(jobs.close)
        return event

    asyncio.get_running_loop().set_exception_handler(logs.report_loop_error)
    jobs.warm()
    upkeep.prepare()
    await app(scope, receive_event, send)


async def _respond(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).update(HEADERS)
        await send(message)

    length = Headers(scope=scope).get("content-length", "")
    size = int(length) if length.isdecimal() else 0
    if scope["method"] == "POST" and (reason := upload_refusal([size])):
        app = PlainTextResponse(reason, 413)
    else:  # a body need not declare its length, so it is counted as well
        app = RequestBodyLimitMiddleware(app, policy.current().upload_mb * policy.MB)
    await app(scope, receive, send_with_headers)


def _refusal(scope: Scope) -> str | None:
    """Why a request seems to come from another site's page, if it does."""
    headers, hosts = Headers(scope=scope), policy.current().hosts
    host, origin = headers.get("host", "").lower(), headers.get("origin", "").lower()
    # Any site can point its own name at this computer, so the name must be one that we know.
    name = _hostname(f"//{host}")
    if (hosts or _is_loopback(_address(scope))) and not (name in hosts or _is_loopback(name)):
        return f"This app does not answer to '{name}'. Its host can add that to LIKERTNORMS_HOSTS."
    if origin and origin.partition("://")[2] != host and _hostname(origin) not in hosts:
        return "This app does not answer pages from other sites."
    return None


def _is_local(scope: Scope) -> bool:
    return _is_loopback(_address(scope)) and "x-forwarded-for" not in Headers(scope=scope)


def _address(scope: Scope) -> str:
    """This computer's address in the connection."""
    return (scope.get("server") or [""])[0]


def _hostname(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _is_loopback(name: str) -> bool:
    try:
        address = ip_address(name.removeprefix("::ffff:"))
    except ValueError:
        return name == "localhost"
    return address.is_loopback or address.is_unspecified
