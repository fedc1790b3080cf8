"""`likertnorms app`: one process that serves the app."""

import gc
import os
import socket
import webbrowser
from contextlib import suppress
from ipaddress import ip_address
from threading import Thread

import uvicorn

from likertnorms.core.findings import InputError

from . import jobs, policy

USUAL_PORT = 8000


def serve(
    host: str = "127.0.0.1",
    port: int | None = None,
    open_browser: bool = True,
    max_upload_mb: int | None = None,
) -> None:
    """Serve until interrupted. With no port, take the usual one or else any that is free."""
    if max_upload_mb is not None:
        if max_upload_mb < 1:
            raise InputError("bad_upload_limit", "{option.max_upload_mb} must be at least 1.")
        os.environ["LIKERTNORMS_UPLOAD_MB"] = str(max_upload_mb)
    allowed = policy.current()  # a mistyped variable is refused now, and not at the first visit
    with _listen(host, port) as listener, suppress(KeyboardInterrupt):
        # asyncio skips this for `create_server`'s sockets; without it, small messages wait 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # Or workers would import a statistics.py in the user's folder in place of Python's own.
        os.environ["PYTHONSAFEPATH"] = "1"
        jobs.warm()  # the workers load while the app does
        alone = ip_address(listener.getsockname()[0]).is_loopback and not allowed.public
        config = uvicorn.Config(
            "likertnorms.app:app",
            workers=1,  # a visitor's state lives in one process
            loop="asyncio",  # Shiny doesn't support uvloop
            lifespan="on",
            log_level="warning",
            access_log=False,
            server_header=False,
            ws_per_message_deflate=False,  # compressing would hold up the event loop
            # Pings find visitors who have gone. On one's own computer they would only end the
            # session of a tab that is asleep.
            ws_ping_interval=None if alone else 20,
            timeout_graceful_shutdown=3,
        )
        # The browser starts while the app loads, and its request waits on the open socket.
        url = _url(listener)
        if open_browser:
            Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        gc.disable()  # collections during the imports find nothing, and take a sixth of the time
        config.load()
        gc.freeze()
        gc.enable()
        with suppress(OSError):  # the output may have been closed
            print(f"likertnorms is running at {url}\nPress Ctrl+C to stop it.", flush=True)
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if port is None:
        with suppress(OSError):
            return socket.create_server((host, USUAL_PORT), family=family)
    try:
        return socket.create_server((host, port or 0), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(
            "cannot_listen",
            "The app can't listen there: {reason}. Choose another {option.port} or {option.host}.",
            reason=str(error),
        ) from error


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ip_address(host).is_unspecified:
        host = "localhost"
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
