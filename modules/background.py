"""Work that runs in a child process while the page stays alive.

A page says what it wants as a reactive `partial`. Outcomes are filed under the call that made
them and looked up by the current call, so a result for other data or settings is out of reach.
"""

import asyncio
import contextvars
import logging
import time
import traceback
from collections import defaultdict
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
    call: partial[Any] | None = None  # keeps alive the arguments whose identities are in its key
    value: Any = None
    error: UserError | None = None
    cancelled: bool = False


class Workshop:
    """Runs what its jobs want, stops what they no longer want, and keeps the last few outcomes.

    Jobs that share one never do the same work twice. `brief` work is left to finish and runs one
    piece at a time, which is cheaper than replacing its process.
    """

    def __init__(self, keep: int = 1, brief: bool = False) -> None:
        self.keep, self._brief = keep, brief
        self.jobs: list[Job[Any]] = []
        self.statuses: dict[Hashable, jobs.Status] = {}
        self._outcomes: dict[Hashable, _Outcome] = {}
        # Values are named, or Shiny searches the stack for a name each time one is made.
        # Only those who asked for a call hear of its outcome, so the rest of the page keeps still.
        self._news = defaultdict[int, reactive.Value[object]](
            lambda: reactive.value(None, name="news")
        )
        self._finished = reactive.value[object](None, name="finished")
        self._tasks: dict[Hashable, asyncio.Task[None]] = {}
        self._visitor = require_active_session(None).id
        self._follower = reactive.effect(priority=1)(self._follow)

    def outcome(self, call: object) -> _Outcome:
        self._news[hash(_key(call))]()
        return self._outcomes.get(_key(call), _Outcome())

    def file(self, outcome: _Outcome) -> None:
        self.forget(outcome.call)
        self._outcomes[_key(outcome.call)] = outcome
        in_use = {_key(job.call()) for job in self.jobs}
        spare = [one for key, one in self._outcomes.items() if key not in in_use]
        for old in spare[: max(0, len(self._outcomes) - self.keep)]:
            self.forget(old.call)

    def forget(self, call: object) -> None:
        self._outcomes.pop(_key(call), None)
        self._news[hash(_key(call))].set(object())

    def clear(self) -> None:
        for outcome in list(self._outcomes.values()):
            self.forget(outcome.call)

    def _follow(self) -> None:
        wanted = {_key(job.call()): job.call() for job in self.jobs if job.running()}
        if self._brief and self._tasks:
            self._finished()  # look again then
            return
        for key in self._tasks.keys() - wanted.keys():
            self._tasks.pop(key).cancel()
            self.statuses.pop(key, None)
        for key in wanted.keys() - self._tasks.keys():
            work = self._run(key, wanted[key])
            self._tasks[key] = asyncio.create_task(work, context=contextvars.Context())

    async def _run(self, key: Hashable, call: partial[Any]) -> None:
        try:
            listen = partial(self.statuses.__setitem__, key)
            outcome = _Outcome(call, await jobs.run(call, visitor=self._visitor, on_status=listen))
        except UserError as error:
            outcome = _Outcome(call, error=error.with_traceback(None))
        async with reactive.lock():
            del self._tasks[key]
            self.statuses.pop(key, None)
            self._finished.set(object())
            with reactive.isolate():
                self.file(outcome)
            await reactive.flush()


class Job(Generic[T]):
    """The outcome of `call()`, kept up to date. One that isn't `automatic` waits for `start()`."""

    def __init__(
        self, call: Call[T], workshop: Workshop | None = None, automatic: bool = True
    ) -> None:
        self.call = reactive.calc(lambda: attempt(call))
        self._workshop, self._automatic = workshop or Workshop(), automatic
        self._workshop.jobs.append(self)
        self._asked = reactive.value[partial[T] | None](None, name="asked")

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
        return isinstance(self.call(), partial) and self._outcome().call is None

    def running(self) -> bool:
        return self.pending() and (self._automatic or _key(self._asked()) == _key(self.call()))

    def status(self) -> jobs.Status:
        return self._workshop.statuses.get(_key(self.call()), jobs.Status("Starting"))

    def start(self) -> None:
        """Run the current call, or run it again."""
        self._asked.set(self.call())
        self._workshop.forget(self.call())

    def cancel(self) -> None:
        if self.running():
            self._workshop.file(_Outcome(self.call(), cancelled=True))

    def _outcome(self) -> _Outcome:
        call = self.call()
        return _Outcome(error=call) if isinstance(call, UserError) else self._workshop.outcome(call)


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


def _bar(share: float | None) -> Tag:
    # A bar with no share sweeps. It is redrawn often, so it is told how far along its sweep it is.
    style = f"animation-delay: -{time.time() % 2:.2f}s" if share is None else f"width: {share:.0%}"
    now = None if share is None else round(100 * share)
    return tags.div(
        tags.div(style=style), role="progressbar", aria_label="Progress", aria_valuenow=now
    )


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
    workshop: Workshop | None = None,
) -> Job[T]:
    """A job with its progress, Cancel and errors. Given `start`, it waits for that button."""
    job = Job(call, workshop or Workshop(keep), automatic=start is None)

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
        status = job.status()
        return tags.div(tags.span(status.message), _bar(status.share), class_="job-progress")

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
