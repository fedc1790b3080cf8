"""Work that runs in a child process while the page stays alive.

A page says what it wants as a reactive `partial`. Outcomes are stored under the call that made
them and looked up by the current call, so a result for other data or settings is never shown.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from shiny import reactive
from shiny.session import require_active_session

from likertnorms.core.findings import UserError
from likertnorms.hosting import jobs

from .wiring import Switch, attempt, changing, detached, ready

T = TypeVar("T")
REFRESH = 0.3  # seconds, at least, between reports of progress
Call = Callable[[], partial[T] | None]


@dataclass(frozen=True)
class _Outcome:
    call: partial[Any] | None = None  # keeps alive the arguments whose identities are in its key
    value: Any = None
    error: UserError | None = None


class JobCache:
    """Runs what its jobs want, stops what they no longer want, and keeps the last few outcomes.

    Jobs that share one never do the same work twice. `brief` work is left to finish and runs one
    piece at a time, which is cheaper than replacing its process.
    """

    def __init__(self, keep: int = 1, brief: bool = False) -> None:
        self.keep, self._brief = keep, brief
        self._jobs: list[Job[Any]] = []
        self._statuses: dict[Hashable, jobs.Status] = {}
        self._refresh_task: asyncio.Task[None] | None = None
        self._progressed = reactive.value[object](None, name="progressed")
        self._outcomes: dict[Hashable, _Outcome] = {}
        # One signal a call, so that an outcome redraws only the outputs that asked for it.
        self._changed = defaultdict[int, reactive.Value[object]](
            lambda: reactive.value(None, name="changed")
        )
        self._joined = reactive.value(0, name="joined")
        self._finished = reactive.value[object](None, name="finished")
        self._tasks: dict[Hashable, asyncio.Task[None]] = {}
        self._visitor = require_active_session(None).id
        self._scheduler = reactive.effect(priority=1)(self._schedule)

    def join(self, job: "Job[Any]") -> None:
        self._jobs.append(job)
        self._joined.set(len(self._jobs))

    def outcome(self, call: object) -> _Outcome:
        self._changed[hash(_key(call))]()
        return self._outcomes.get(_key(call), _Outcome())

    def status(self, call: object) -> jobs.Status:
        self._progressed()
        return self._statuses.get(_key(call), jobs.Status("Starting"))

    def store(self, outcome: _Outcome) -> None:
        self.forget(outcome.call)
        self._outcomes[_key(outcome.call)] = outcome
        in_use = {_key(job.call()) for job in self._jobs}
        spare = [one for key, one in self._outcomes.items() if key not in in_use]
        for old in spare[: max(0, len(self._outcomes) - self.keep)]:
            self.forget(old.call)

    def forget(self, call: object) -> None:
        self._outcomes.pop(_key(call), None)
        self._changed[hash(_key(call))].set(object())

    def clear(self) -> None:
        for outcome in list(self._outcomes.values()):
            self.forget(outcome.call)

    def _schedule(self) -> None:
        self._joined()  # a job may come later, when its tab is opened
        wanted = {_key(job.call()): job.call() for job in self._jobs if job.running()}
        if self._brief and self._tasks:
            self._finished()  # look again then
            return
        for key in self._tasks.keys() - wanted.keys():
            self._tasks.pop(key).cancel()
            self._statuses.pop(key, None)
        for key in wanted.keys() - self._tasks.keys():
            self._tasks[key] = detached(self._run(key, wanted[key]))

    async def _run(self, key: Hashable, call: partial[Any]) -> None:
        try:
            listen = partial(self._record_status, key)
            outcome = _Outcome(call, await jobs.run(call, visitor=self._visitor, on_status=listen))
        except UserError as error:
            outcome = _Outcome(call, error=error.with_traceback(None))
        async with changing():
            del self._tasks[key]
            self._statuses.pop(key, None)
            self._finished.set(object())
            self.store(outcome)

    def _record_status(self, key: Hashable, status: jobs.Status) -> None:
        # Not by `invalidate_later`, which prints a traceback if it is cancelled at a busy moment.
        if key in self._tasks and not self._brief:
            self._statuses[key] = status
            self._refresh_task = self._refresh_task or detached(self._refresh())

    async def _refresh(self) -> None:
        await asyncio.sleep(REFRESH)
        async with changing():
            self._refresh_task = None
            self._progressed.set(object())


class Job(Generic[T]):
    """The outcome of `call()`, kept up to date. One that isn't `automatic` waits to be asked.

    A `switch` is the setting that says whether this work is part of the analysis. Starting the
    job turns it on, and cancelling turns it off.
    """

    def __init__(
        self,
        call: Call[T],
        cache: JobCache | None = None,
        automatic: bool = True,
        switch: Switch | None = None,
    ) -> None:
        self._cache, self._automatic, self._switch = cache or JobCache(), automatic, switch
        self._asked = reactive.value[partial[T] | None](None, name="asked")
        self._cancelled = reactive.value[partial[T] | None](None, name="cancelled")

        @reactive.calc
        def current() -> Any:
            found = attempt(call)
            with reactive.isolate():  # a cancelled call runs again if it is chosen again
                if _key(found) != _key(self._cancelled()):
                    self._cancelled.set(None)
            return found

        self.call = current
        self._cache.join(self)

    def value(self) -> T | None:
        return self._outcome().value

    def result(self) -> T:
        """The current call's result. Until there is one, whatever asks for it stays empty."""
        return ready(self.value())

    def error(self) -> UserError | None:
        return self._outcome().error

    def cancelled(self) -> bool:
        if self._outcome().call or self._cancelled() is None:  # another job may have finished it
            return False
        return self._switch is None or self.switched_off()

    def switched_off(self) -> bool:
        return self._switch is not None and not self._switch.is_on()

    def pending(self) -> bool:
        """There is something to do, and it has no outcome yet."""
        undone = isinstance(self.call(), partial) and self._outcome().call is None
        return undone and not self.cancelled()

    def running(self) -> bool:
        if not self.pending() or self.switched_off():
            return False
        return self._automatic or _key(self._asked()) == _key(self.call())

    def status(self) -> jobs.Status:
        return self._cache.status(self.call())

    def ask(self) -> None:
        """Run the current call, unless it has an outcome."""
        self._asked.set(self.call())
        if self._switch:
            self._switch.turn(True)

    def start(self) -> None:
        """Run the current call, even if it failed or was cancelled."""
        self.ask()
        self._cancelled.set(None)
        if self.error():
            self._cache.forget(self.call())

    def cancel(self) -> None:
        if self.running():
            self._cancelled.set(self.call())
            if self._switch:
                self._switch.turn(False)

    def _outcome(self) -> _Outcome:
        if isinstance(call := self.call(), UserError):
            return _Outcome(error=call)
        return _Outcome() if self.switched_off() else self._cache.outcome(call)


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
