"""Runs the app's work in child processes, so that no visitor can stall or crash another.

Every job starts in the short lane. One that outlasts SHORT_SECONDS moves to the long lane or, if
that is full, is stopped and waits there to start again. So long fits never hold up small ones, a
file or a figure, and nobody has to guess beforehand how long a job will take.
"""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeVar

from likertnorms.core.findings import UserError

from . import policy
from .lane import Lane
from .worker import Outcome, Worker

T = TypeVar("T")

SHORT_SECONDS = 5.0
MOST_WAITING = 500
_TICK = 0.1  # seconds between looks at a job
_SPARES = 3
_RETIRE_MB = 500  # a worker that holds this much after a job is replaced

_FAILURES = {
    "time": "This was stopped at the limit of {seconds:count second} for one job. Try a smaller "
    "job, or install likertnorms on your own computer, where there is no such limit.",
    "memory": "This needs more memory than is free, or than the limit of {mb:,} MB for one job. "
    "Try a smaller job, or install likertnorms on a computer with more memory.",
    "died": "The calculation stopped unexpectedly, perhaps for lack of memory. Your data are still "
    "here, so you can try again.",
    "fault": "The calculation failed through a fault in likertnorms. Your data are still here. The "
    "likertnorms command, run on the same file, gives details for a bug report.",
    "not_started": "The server could not start this job. Try again soon.",
}

_log = logging.getLogger("likertnorms")
_threads = ThreadPoolExecutor(256, "job")  # started as needed; they only wait on workers
_short, _long = Lane(), Lane()
_spares: list[Future[Worker]] = []  # the most recently used comes last
_visitors: dict[asyncio.Task[Any], str] = {}


class JobError(UserError):
    """A job crashed, or passed a limit of this host."""


@dataclass(frozen=True)
class Status:
    message: str
    share: float | None = None
    place: int | None = None  # in the queue, from 1; None once the job is running


async def run(
    job: Callable[[], T], *, visitor: str, on_status: Callable[[Status], object] | None = None
) -> T:
    """The result of `job()`, which must be picklable and safe to repeat. Raises only UserError."""
    if len(_short.waiting) + len(_long.waiting) >= MOST_WAITING:
        raise JobError(
            "queue_full",
            "The server is at its limit of {n} waiting jobs. Try again soon.",
            n=MOST_WAITING,
        )
    task = asyncio.create_task(_Run(job, visitor, on_status).finish())
    _visitors[task] = visitor
    task.add_done_callback(_visitors.pop)
    kind, value = await task
    if kind == "result":
        return value
    if kind in ("died", "fault"):
        _log.error("A job failed:\n%s", value or "Its process died.")
    raise value if kind == "refused" else _failure(kind)


def leave(visitor: str) -> None:
    """Cancel all of a visitor's jobs."""
    for task, owner in _visitors.items():
        if owner == visitor:
            task.cancel()


def warm() -> None:
    """Start spare workers in the background."""
    while len(_spares) < _SPARES:
        _spares.insert(0, _threads.submit(Worker))


def close() -> None:
    """Stop the spare workers and remove their folders."""
    while _spares:
        worker = _spares.pop().result()
        worker.stop()
        worker.close()


class _Run:
    """One job's way through the lanes."""

    def __init__(
        self, job: Callable[[], Any], visitor: str, on_status: Callable[[Status], object] | None
    ):
        self.job, self.visitor, self.on_status = job, visitor, on_status
        self.status = Status("Working")
        self.shown: Status | None = None

    async def finish(self) -> Outcome:
        self.lane, self.ticket = _short, _short.join(self.visitor)
        try:
            while True:
                await self._wait_for_turn()
                if outcome := await self._attempt():
                    return outcome
        finally:
            self.lane.leave(self.ticket)

    async def _wait_for_turn(self) -> None:
        while not self.ticket.admitted.is_set():
            place = self.lane.place(self.ticket)
            self._show(Status(f"Waiting for a turn: number {place} in the queue", place=place))
            with suppress(TimeoutError):
                async with asyncio.timeout(5 * _TICK):
                    await self.ticket.admitted.wait()

    async def _attempt(self) -> Outcome | None:
        """None if the job was stopped to wait in the long lane."""
        self.status = Status("Working")
        self._show(self.status)
        worker, outcome = await _take_worker(), None
        try:
            outcome = await self._watch(worker)
            return outcome
        finally:
            _release(worker, healthy=outcome is not None and outcome[0] in ("result", "refused"))

    async def _watch(self, worker: Worker) -> Outcome | None:
        allowed, start = policy.current(), time.monotonic()
        call = asyncio.wrap_future(_threads.submit(worker.call, self.job, self._record_status))
        ticks = count(1)
        while not (await asyncio.wait([call], timeout=_TICK))[0]:
            self._show(self.status)
            seconds = time.monotonic() - start
            if seconds > allowed.job_seconds:
                return "time", None
            if next(ticks) % 10 == 0:
                worker.find_children()
            if worker.memory() > allowed.job_memory_mb * policy.MB:
                return "memory", None
            if self.lane is _short and seconds > SHORT_SECONDS:
                _short.leave(self.ticket)
                self.lane, self.ticket = _long, _long.join(self.visitor)
                if not self.ticket.admitted.is_set():
                    return None
                warm()
        return call.result()

    def _record_status(self, message: str, share: float | None) -> None:
        self.status = Status(message, share)

    def _show(self, status: Status) -> None:
        if self.on_status and status != self.shown:
            self.shown = status
            self.on_status(status)


async def _take_worker() -> Worker:
    while True:
        spare = _spares.pop() if _spares else _threads.submit(Worker)
        try:
            worker = await asyncio.shield(asyncio.wrap_future(spare))
        except asyncio.CancelledError:
            _spares.append(spare)
            raise
        except Exception as error:
            _log.exception("A worker could not be started.")
            raise _failure("not_started") from error
        if worker.is_alive():
            return worker
        _threads.submit(worker.close)


def _release(worker: Worker, healthy: bool) -> None:
    reusable = healthy and worker.memory() < _RETIRE_MB * policy.MB and not worker.has_children
    if reusable and len(_spares) < max(_SPARES, policy.current().jobs):
        _spares.append(Future())
        _spares[-1].set_result(worker)
    else:
        worker.stop()
        _threads.submit(worker.close)
        warm()


def _failure(kind: str) -> JobError:
    allowed = policy.current()
    return JobError(
        f"job_{kind}", _FAILURES[kind], seconds=allowed.job_seconds, mb=allowed.job_memory_mb
    )
