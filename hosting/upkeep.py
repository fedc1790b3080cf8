"""Keeps the server's one thread free, and its memory to what present visitors need."""

import asyncio
import gc
import pkgutil
from collections.abc import Callable
from contextlib import suppress

import pyarrow

# For telemetry, even when that is off, Shiny reads the source code of every reactive that each
# visitor makes. It is most of the time that a new visitor holds the lock that all share.
_SOURCE_READERS: dict[tuple[str, str], Callable[[object], object]] = {
    ("shiny.reactive._reactives", "extract_source_ref"): lambda _: {},
    ("shiny.session._session", "extract_source_ref"): lambda _: {},
    ("shiny.reactive:Value", "_extract_caller_source_ref"): lambda _: {},
    ("shiny.reactive:Value", "_try_infer_name"): lambda _: None,
}
_TIDY_SECONDS = 3
_tidying: asyncio.TimerHandle | None = None


def prepare() -> None:
    for (owner, name), nothing in _SOURCE_READERS.items():
        with suppress(ImportError):  # a Shiny that is arranged otherwise is merely left as it is
            setattr(pkgutil.resolve_name(owner), name, nothing)
    gc.freeze()  # or every full collection walks through all the libraries


def tidy_soon() -> None:
    """Call when a visitor has left. Their data lie in cycles, which an idle server never frees."""
    global _tidying
    if _tidying is None:
        _tidying = asyncio.get_running_loop().call_later(_TIDY_SECONDS, _tidy)


def _tidy() -> None:
    global _tidying
    _tidying = None
    gc.collect()
    pyarrow.default_memory_pool().release_unused()
