"""Keeps visitors' data out of a public host's logs.

An exception's message may quote data, and Shiny prints exceptions straight to standard error. So
of whatever is printed there, only tracebacks' frames and exceptions' types get through.
"""

import asyncio
import io
import logging
import re
import sys
from typing import Any, TextIO

from .worker import describe

_FRAME = re.compile(r'Traceback \(most recent call last\):\n\Z|  File "[^"\n]+\.py", line \d+, in ')
_TYPE = re.compile(r"[\w.]+(Error|Exception)(?=:|\n)")


class _FramesOnly(io.TextIOBase):
    def __init__(self, stream: TextIO):
        self.stream = stream

    def write(self, text: str) -> int:
        if _FRAME.match(text):
            self.stream.write(text)
        elif kind := _TYPE.match(text):
            self.stream.write(f"{kind[0]} (message withheld)\n")
        return len(text)

    def flush(self) -> None:
        self.stream.flush()


def _without_message(record: logging.LogRecord) -> bool:
    if record.exc_info and (error := record.exc_info[1]):
        record.msg, record.args, record.exc_info = "%s", (describe(error),), None
    return True


def report_loop_error(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Windows's event loop reports each closed tab as an error, which it isn't."""
    if not isinstance(context.get("exception"), ConnectionResetError):
        loop.default_exception_handler(context)


def withhold_messages() -> None:
    if isinstance(sys.stderr, _FramesOnly):
        return
    logging.lastResort = logging.StreamHandler(sys.stderr)  # so that our own lines still show
    logging.lastResort.setLevel(logging.WARNING)
    for name in ("uvicorn.error", "asyncio"):
        logging.getLogger(name).addFilter(_without_message)
    sys.stderr = _FramesOnly(sys.stderr)
