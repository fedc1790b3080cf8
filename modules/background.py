"""Work that runs in a child process while the page stays alive.

A page says what it wants as a reactive `partial`. Outcomes are filed under the call that made
them and looked up by the current call, so a result for other data or settings is out of reach.
"""

import asyncio
import contextvars
import logging
import traceback
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from htmltools import Tag, TagChild, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui
from shiny.session import require_active_session
from shiny.types import SilentException

from likertnorms.core.errors import UserError
from likertnorms.hosting import jobs

from .widgets import event_button, message

T = TypeVar("T")
Call = Callable[[], partial[T] | None]
OnRemedy = Callable[[Mapping[str, Any]], object]


@dataclass(frozen=True)
class _Outcome:
    call: partial[Any] | None  # holds the arguments, whose identities are in the key
    value: Any = None
    error: UserError | None = None
    cancelled: bool = False


class Job(Generic[T]):
    """Keeps the outcome of `call()` up to date.

    A job that isn't `automatic` waits for `start()`. A `brief` one is left to finish when the call
    changes, which is cheaper than replacing its process.
    """

    def __init__(
        self, call: Call[T], *, keep: int = 1, automatic: bool = True, brief: bool = False
    ) -> None:
        self.status = jobs.Status("Starting")
        self._keep, self._automatic, self._brief = keep, automatic, brief
        self._visitor = require_active_session(None).id
        self._outcomes = reactive.value[dict[Hashable, _Outcome]]({})
        self._asked = reactive.value[tuple[Hashable, Any]]((None, None))
        self._call = reactive.calc(lambda: attempt(call))
        self._key = reactive.calc(lambda: _key(self._call()))
        self._active: tuple[Hashable, asyncio.Task[None]] | None = None
        self._follower = reactive.effect(self._follow, priority=1)

    def value(self) -> T | None:
        return self._outcome().value

    def result(self) -> T:
        """The current call's result. Until there is one, whatever asks for it stays empty."""
        if (value := self.value()) is None:
            raise SilentException
        return value

    def error(self) -> UserError | None:
        return self._outcome().error

    def cancelled(self) -> bool:
        return self._outcome().cancelled

    def pending(self) -> bool:
        """There is something to do, and it has no outcome yet."""
        return isinstance(self._call(), partial) and self._key() not in self._outcomes()

    def running(self) -> bool:
        return self.pending() and (self._automatic or self._asked()[0] == self._key())

    def start(self) -> None:
        """Run the current call, or run it again."""
        key = self._key()
        self._asked.set((key, self._call()))
        self._outcomes.set({k: one for k, one in self._outcomes().items() if k != key})

    def cancel(self) -> None:
        if self.running():
            self._file(self._key(), _Outcome(self._call(), cancelled=True))

    def _outcome(self) -> _Outcome:
        if isinstance(call := self._call(), UserError):
            return _Outcome(None, error=call)
        return self._outcomes().get(self._key(), _Outcome(None))

    def _follow(self) -> None:
        self._outcomes()  # when a brief job ends, the next may start
        wanted = self._key() if self.running() else None
        if self._active:
            key, task = self._active
            if key == wanted or self._brief:
                return
            task.cancel()
            self._active = None
        if wanted is not None:
            self.status = jobs.Status("Starting")
            work = self._run(wanted, self._call())
            self._active = wanted, asyncio.create_task(work, context=contextvars.Context())

    async def _run(self, key: Hashable, call: partial[T]) -> None:
        try:
            listen = partial(setattr, self, "status")
            outcome = _Outcome(call, await jobs.run(call, visitor=self._visitor, on_status=listen))
        except UserError as error:
            outcome = _Outcome(call, error=error)
        async with reactive.lock():
            self._active = None
            with reactive.isolate():
                self._file(key, outcome)
            await reactive.flush()

    def _file(self, key: Hashable, outcome: _Outcome) -> None:
        # A failure or a cancellation isn't remembered for long, and doesn't push out a result.
        kept = [(k, one) for k, one in self._outcomes().items() if one.value is not None]
        if outcome.value is not None:
            kept = kept[max(0, len(kept) + 1 - self._keep) :]
        self._outcomes.set(dict(kept) | {key: outcome})


def attempt(call: Callable[[], T]) -> Any:
    """`call()`; None if it isn't ready; or its failure as a message, lest it end the session."""
    try:
        return call()
    except SilentException:
        return None
    except UserError as error:
        return error
    except Exception as error:
        frames = "".join(traceback.format_tb(error.__traceback__))  # the message may quote data
        logging.getLogger("likertnorms").error("%s in a page:\n%s", type(error).__name__, frames)
        return UserError("This failed through a fault in likertnorms. Your data are still here.")


def _key(value: object) -> Hashable:
    """Plain values compare by equality; data and results, which can't be hashed, by identity."""
    if isinstance(value, partial):
        return value.func, _key(value.args), _key(sorted(value.keywords.items()))
    if isinstance(value, tuple | list):
        return tuple(map(_key, value))
    try:
        hash(value)
    except TypeError:
        return "id", id(value)
    return value


@module.ui
def job_ui() -> Tag:
    return ui.output_ui("state", class_="job")


@module.server
def job_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    call: Call[T],
    on_remedy: OnRemedy | None = None,
    start: str | None = None,
    keep: int = 1,
) -> Job[T]:
    """A job with its progress, Cancel and errors. Given `start`, it waits for that button."""
    job = Job(call, keep=keep, automatic=start is None)

    @render.ui
    def state() -> TagChild:
        if error := job.error():
            return message(str(error), tags.div(ways_on(error), class_="actions"), kind="error")
        if job.cancelled():
            again = event_button("start", "", start or "Start again")
            return message("Cancelled. Your data are still here.", again)
        if job.running():
            cancel = event_button("cancel", "", "Cancel", class_="btn btn-quiet btn-sm")
            return tags.div(ui.output_ui("progress"), cancel, class_="job-running", data_busy="")
        return event_button("start", "", start, class_="btn btn-primary") if job.pending() else None

    def ways_on(error: UserError) -> list[Tag]:
        if isinstance(error, jobs.JobError):
            return [event_button("start", "", "Try again")]
        remedies = error.remedies if on_remedy else ()
        return [event_button("remedy", n, remedy.label) for n, remedy in enumerate(remedies)]

    @render.ui
    def progress() -> TagChild:
        if not job.running():
            return None
        reactive.invalidate_later(0.3)
        status = job.status
        bar = tags.progress(value=status.share, max=1, aria_label="Progress")
        return tags.div(tags.span(status.message), bar, class_="job-progress")

    @reactive.effect
    @reactive.event(input.start)
    def _start() -> None:
        job.start()

    @reactive.effect
    @reactive.event(input.cancel)
    def _cancel() -> None:
        job.cancel()

    @reactive.effect
    @reactive.event(input.remedy)
    def _remedy() -> None:
        error = job.error()
        for n, remedy in enumerate(error.remedies if error else ()):
            if on_remedy and str(n) == input.remedy():
                on_remedy(remedy.change)

    return job
