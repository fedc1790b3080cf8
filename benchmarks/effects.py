"""Times the analysis of effects. With RSCRIPT, it also times R's clmm on the first design.

python benchmarks/effects.py [RSCRIPT]
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import SEVEN, SHARED, print_table

from likertnorms.core import fit_effects
from likertnorms.core.export.effects.files import dimension_files
from likertnorms.core.plots.effects.catalogue import EFFECTS_PLOTS, plot_effects
from likertnorms.core.plots.style import figure_bytes
from likertnorms.core.simulation.effects import varying

FACTORIAL = {"predictor": ["structure", "length"]}


def large(raters: int, items: int, each: int) -> pd.DataFrame:
    """Each rater rates `each` items at random, in one of two conditions."""
    rng = np.random.default_rng(1)
    rater = np.repeat(np.arange(raters), each)
    item = np.concatenate([rng.choice(items, each, replace=False) for _ in range(raters)])
    columns = np.column_stack([np.ones(len(item)), rng.choice([-1, 1], len(item))])
    latent = 0.2 * columns[:, 1] + rng.normal(size=len(item))
    latent += varying(rng, rater, columns, (0.6, 0.25)) + varying(rng, item, columns, (0.5, 0.2))
    condition, rating = np.where(columns[:, 1] > 0, "a", "b"), np.searchsorted(SEVEN, latent) + 1
    return pd.DataFrame({"participant": rater, "item": item, "a": condition, "rating": rating})


def whole_page(frame: pd.DataFrame) -> None:
    """Every table, and the figures of the page's first tab."""
    effects = fit_effects(frame, **FACTORIAL)
    for file in dimension_files(effects, "rating"):
        file.to_bytes()
    for name in ("interaction", "main_effects"):
        if EFFECTS_PLOTS[name].applies(effects):
            figure_bytes(plot_effects(effects, name, 12), "png", dpi=96)


def timed(name: str, work: Callable[[], object], repeats: int) -> tuple[str, float, float]:
    """The median seconds, of CPU and by the clock."""
    times = []
    for _ in range(repeats):
        start = time.process_time(), time.perf_counter()
        work()
        times.append((time.process_time() - start[0], time.perf_counter() - start[1]))
    return name, *np.median(times, axis=0).tolist()


def in_r(frame: pd.DataFrame, rscript: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for file in dimension_files(fit_effects(frame, spread="equal", **FACTORIAL), "rating"):
            Path(folder, file.name).write_bytes(file.to_bytes())
        subprocess.run([rscript, "model_rating.R"], cwd=folder, check=True, capture_output=True)


def rows() -> Iterator[tuple[str, float, float]]:
    if (path := SHARED / "reference" / "factorial.csv").exists():
        frame = pd.read_csv(path)
        fit = partial(fit_effects, frame, **FACTORIAL)
        yield timed("2 × 2, all slopes: clmm's model", partial(fit, spread="equal"), 5)
        yield timed("The same, with the check of spread", fit, 5)
        yield timed("The same, with the files and figures", partial(whole_page, frame), 3)
        if sys.argv[1:]:
            yield timed("The same in R (by the clock)", partial(in_r, frame, sys.argv[1]), 1)
    for raters, items in (2500, 400), (2500, 5000):
        work = partial(fit_effects, large(raters, items, 100), predictor="a")
        yield timed(f"250,000 ratings: {raters:,} raters, {items:,} items", work, 1)


if __name__ == "__main__":
    print_table(["Work", "CPU seconds", "Seconds"], rows())
