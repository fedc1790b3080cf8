"""The same job many times over, with progress."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from .. import progress

Result = TypeVar("Result")
# Costs, as the number of ratings that the default model would fit in the same time.
FIT_OVERHEAD, POOL_OVERHEAD = 4_000, 1_500_000
# Each process holds a fit of its own, and together they must keep within a public host's memory.
MOST_WORKERS, MOST_RATINGS_HELD = 4, 2_500_000


def workers_for(fits: float, ratings: int) -> int | None:
    """How many processes suit this work. None leaves the choice to `joblib.parallel_config`."""
    import joblib  # here and below, as most runs repeat nothing

    if joblib.effective_n_jobs(None) > 1 or fits * (ratings + FIT_OVERHEAD) < 2 * POOL_OVERHEAD:
        return None
    return min(joblib.cpu_count(), MOST_WORKERS, max(MOST_RATINGS_HELD // ratings, 1))


def run_each(
    jobs: Sequence[Callable[[], Result]], doing: str, workers: int | None = None
) -> Iterator[Result]:
    """Results in the jobs' order. They go through joblib, which can send them to a cluster."""
    from joblib import Parallel, delayed

    progress.report(doing, 0)
    results = Parallel(workers, return_as="generator")(delayed(_quietly)(job) for job in jobs)
    for done, result in enumerate(results, start=1):
        progress.report(f"{doing}: {done:,} of {len(jobs):,}", done / len(jobs))
        yield result


def _quietly(job: Callable[[], Result]) -> Result:
    """The fits inside a job would otherwise report their own progress over the whole's."""
    with progress.listening(None):
        return job()
