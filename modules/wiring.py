"""How the pages meet Shiny: events, failures, settings that change, and outputs for www/."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from contextlib import asynccontextmanager
from contextvars import Context
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

from shiny import reactive
from shiny.render.renderer import Renderer
from shiny.types import SilentException

from likertnorms.core.findings import UserError
from likertnorms.core.settings.option import Options
from likertnorms.hosting.worker import describe

from .widgets import notify

T = TypeVar("T")
S = TypeVar("S", bound=Options, covariant=True)
Change = Callable[..., object]  # takes settings as keywords


def attempt(call: Callable[[], T]) -> Any:
    """`call()`; None if it isn't ready; or its error, which if raised would end the session."""
    try:
        return call()
    except SilentException:
        return None
    except UserError as error:
        return error
    except Exception as error:
        logging.getLogger("likertnorms").error("A page failed:\n%s", describe(error))
        return UserError(
            "page_fault", "This failed through a fault in likertnorms. Your data are still here."
        )


def ready(value: T | None) -> T:
    """Until there is a value, whatever asks for it stays empty."""
    if value is None:
        raise SilentException
    return value


def on(event: Callable[[], T | None], act: Callable[[T], object], priority: int = 0) -> None:
    """Act on each new value but None. A failure is shown, and the visit goes on."""

    @reactive.effect(priority=priority)
    @reactive.event(event)
    def _act() -> None:
        if isinstance(error := attempt(lambda: act(cast(T, event()))), UserError):
            notify(error)


def serve_when_opened(tab: Callable[[], str], servers: Mapping[str, Callable[[], object]]) -> None:
    """Start each tab's server when it is first opened, since all visitors wait while one starts."""
    unopened = dict(servers)
    on(tab, lambda name: unopened.pop(name)() if name in unopened else None)


def detached(work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
    """Start work outside the lock that every visitor shares, and outside any reactive."""
    return asyncio.create_task(work, context=Context())


@asynccontextmanager
async def changing() -> AsyncIterator[None]:
    """Within this, detached work may read and set reactive values."""
    async with reactive.lock():
        with reactive.isolate():
            yield
        await reactive.flush()


class Editable(Generic[S]):
    """A page's settings: call it for those of the moment."""

    def __init__(self, defaults: S) -> None:
        self.defaults = defaults
        self._now = reactive.value(defaults, name="settings")

    def __call__(self) -> S:
        return self._now()

    def set(self, settings: Any) -> None:
        with reactive.isolate():
            if settings != self._now():
                self._now.set(settings)

    def change(self, **changes: Any) -> None:
        with reactive.isolate():
            self.set(self._now().changed(**changes))

    def reset(self) -> None:
        self.set(self.defaults)


@dataclass(frozen=True)
class Switch:
    """A setting that is either off (False or 0) or on. Turning it on gives it the value `on`."""

    settings: Editable[Any]
    name: str
    on: Any = True

    def is_on(self) -> bool:
        return bool(getattr(self.settings(), self.name))

    def turn(self, on: bool) -> None:
        with reactive.isolate():
            if on != self.is_on():
                self.settings.change(**{self.name: self.on if on else type(self.on)()})


class render_json(Renderer[Any]):
    """Hands a value to one of the output bindings in www/."""

    async def transform(self, value: Any) -> Any:
        return value
