"""Long work says how far it has got; whoever started it may listen."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[str, float | None], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def report(message: str, share: float | None = None) -> None:
    """Say what is being done and, if it is known, the share of it that is finished."""
    if listener := _listener.get():
        listener(message, share)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send reports to `listener`. None silences them, as around the fits inside a longer job."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
