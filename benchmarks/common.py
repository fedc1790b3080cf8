"""The designs, timers and table that the benchmarks share."""

import os
import resource
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pandas as pd

from likertnorms.core.simulation.ratings import simulate_ratings

# The folder of real data, which isn't part of the project. Rows that need it are left out without.
SHARED = Path(os.environ.get("LIKERTNORMS_SHARED", Path(__file__).resolve().parents[2] / "shared"))
SEVEN = (-1.5, -0.8, -0.3, 0.2, 0.8, 1.5)
SIZES = {  # items, raters, ratings an item
    "small": (100, 101, 25),
    "paper": (2704, 677, 30),
    "large": (40_000, 4237, 28),
}


def ratings(size: str, **options: Any) -> pd.DataFrame:
    """Seven-point ratings; the options are those of simulate_ratings."""
    return simulate_ratings(
        *SIZES[size], SEVEN, **{"participant_sd": 0.6, "seed": 1} | options
    ).frame


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The median wall-clock time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return sorted(times)[repeats // 2]


def alone(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """What `work` returns in a process of its own, and that process's peak memory in GB."""
    # A spawned process would inherit this one's peak.
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(_measured, work, *arguments).result()


def _measured(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    result, peak = work(*arguments), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return result, peak / (1e9 if sys.platform == "darwin" else 1e6)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, a row at a time; a number has three significant digits."""
    for row in [header, ["---"] * len(header)]:
        print("|", " | ".join(row), "|")
    for row in rows:
        cells = [f"{x:.3g}" if isinstance(x, float) else str(x) for x in row]
        print("|", " | ".join(cells), "|", flush=True)
