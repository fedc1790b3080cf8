"""Keeps the server's one thread free, and its memory to what present visitors need."""

import asyncio
import gc
import importlib
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import pyarrow
from shiny import reactive


@contextmanager
def _isolate() -> Iterator[None]:
    """Shiny's own stays on the list of dependents of all that it has read."""
    with reactive.isolate():
        try:
            yield
        finally:
            reactive.get_current_context().invalidate()


# Shiny has no public way to do either of these. A test fails if it moves one, or mends it.
REPLACEMENTS: dict[tuple[str, str], Callable[..., object]] = {
    # For telemetry, even when that is off, Shiny reads the source code of every reactive that each
    # visitor makes. It is most of the time that a new visitor holds the lock that all share.
    ("shiny.reactive._reactives", "extract_source_ref"): lambda _: {},
    ("shiny.session._session", "extract_source_ref"): lambda _: {},
    # This is called for every output at every click, so a long visit would grow without end.
    ("shiny.session._session", "isolate"): _isolate,
}
_delay = 1.0  # seconds
_timer: asyncio.TimerHandle | None = None


def prepare() -> None:
    for (module, name), replacement in REPLACEMENTS.items():
        with suppress(ImportError):  # a Shiny that is arranged otherwise is merely left as it is
            setattr(importlib.import_module(module), name, replacement)
    gc.freeze()  # or every full collection walks through all the libraries


def collect_soon() -> None:
    """Free the data of a visitor who has left: an idle server never collects reference cycles."""
    global _timer
    if _timer is None:
        _timer = asyncio.get_running_loop().call_later(_delay, _collect)


def _collect() -> None:
    global _delay, _timer
    start = time.thread_time()
    gc.collect()
    pyarrow.default_memory_pool().release_unused()
    # Small and often when the server is quiet, but never much of a busy one's time.
    _delay, _timer = max(1.0, 30 * (time.thread_time() - start)), None
