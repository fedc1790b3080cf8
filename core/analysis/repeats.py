"""The same job many times over, with progress."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from joblib import Parallel, delayed

from .. import progress

Result = TypeVar("Result")


def run_each(
    jobs: Sequence[Callable[[], Result]], doing: str, workers: int | None = None
) -> Iterator[Result]:
    """Results in the jobs' order. They go through joblib, which can send them to a cluster."""
    progress.report(doing, 0)
    results = Parallel(workers, return_as="generator")(delayed(_quietly)(job) for job in jobs)
    for done, result in enumerate(results, start=1):
        progress.report(f"{doing}: {done:,} of {len(jobs):,}", done / len(jobs))
        yield result


def _quietly(job: Callable[[], Result]) -> Result:
    """The fits inside a job would otherwise report their own progress over the whole's."""
    with progress.listening(None):
        return job()
