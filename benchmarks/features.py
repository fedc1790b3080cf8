"""Every option of the three commands, as a library call and as a whole command.

    python benchmarks/features.py [norms] [score] [simulate]

A cell has the library's seconds, then the command's. The command starts Python, reads the file,
fits, does the task and writes the files. The library call does the task alone, given a result.
"""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import print_table, ratings, seconds
from questionnaire import write_study

from likertnorms import core
from likertnorms.core.export.figures import drawn
from likertnorms.core.export.norms.publication import Dimension, NormsPublication
from likertnorms.core.export.outputs import outputs_of
from likertnorms.core.export.questionnaire.publication import ScoresPublication
from likertnorms.core.simulation.ratings import simulate_ratings

COMMAND = Path(sys.executable).with_name("likertnorms")
SPREADS = {"item_scale_sd": 0.3, "participant_scale_sd": 0.4}
STUDIES: dict[str, Callable[[], pd.DataFrame]] = {
    "2,500 ratings": partial(ratings, "small", **SPREADS),
    "81,120": partial(ratings, "paper", **SPREADS),
    "1,120,000": partial(ratings, "large", **SPREADS),
    "50 items × 5,000 raters": lambda: simulate_ratings(50, 5_000, 4_000, **SPREADS).frame,
    "50,000 on a slider": lambda: (
        simulate_ratings(1_000, 300, 50, np.linspace(-3, 3, 100), **SPREADS).frame
    ),
}


def published(norms: Any) -> NormsPublication:
    return NormsPublication.of([Dimension(norms)])


# Each takes the data and a result of the default fit.
NORMS: dict[str, Callable[[Any, Any], object]] = {
    "": lambda frame, _: outputs_of(published(core.fit_norms(frame, review=True))),
    "--model unequal-variance": lambda frame, _: core.fit_norms(frame, model="unequal-variance"),
    "--model person-thresholds": lambda frame, _: core.fit_norms(frame, model="person-thresholds"),
    "--group site": lambda frame, _: core.fit_norms(frame, group="site"),
    "--slope age": lambda frame, _: core.fit_norms(frame, slope="age"),
    "--compare": lambda _, norms: core.compare_models(norms.ratings, norms.settings),
    "--check-model": lambda _, norms: core.check_model(norms),
    "--splits 100": lambda _, norms: core.split_consistency(norms, 100),
    "--figures png": lambda _, norms: drawn(published(norms).drawings(), ["png"]),
    "--xlsx": lambda _, norms: published(norms).workbook().to_bytes(),
    "--report": lambda _, norms: core.norms_report(norms),
}
PEOPLE = (1_000, 10_000)
SCORES: dict[str, Callable[[Any, Any], object]] = {
    "": lambda files, _: core.score_questionnaire(*files),
    "--held-out": lambda _, scores: core.held_out_check(scores),
    "--recovery 5": lambda _, scores: core.recovery_check(scores, 5),
    "--figures png": lambda _, scores: drawn(ScoresPublication.of(scores).drawings(), ["png"]),
    "--xlsx": lambda _, scores: ScoresPublication.of(scores).workbook().to_bytes(),
    "--report": lambda _, scores: core.scores_report(scores),
}
SIMULATIONS: list[dict[str, Any]] = [
    {"repeats": 1},
    {"repeats": 100},
    {"repeats": 100, "items": 1_000},
    {"repeats": 100, "paper": "2"},
    {"repeats": 100, "paper": "3"},
]


def cell(call: Callable[[], object], words: list[Any]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        command = [COMMAND, *words, "--out", folder]
        whole = partial(subprocess.run, command, check=True, capture_output=True)
        return "; ".join(f"{_steady(work):.3g}" for work in (call, whole))


def _steady(work: Callable[[], object]) -> float:
    """A short time is the median of three, which leaves out first imports."""
    return once if (once := seconds(work, 1)) > 3 else seconds(work, 3)


def norms_column(make: Callable[[], pd.DataFrame], folder: Path) -> Iterator[str]:
    frame, path = make(), folder / "ratings.csv"
    rater = frame["participant"]
    frame = frame.assign(site=np.where(rater % 2, "north", "south"), age=18 + rater % 53)
    frame.to_csv(path, index=False)
    norms = core.fit_norms(frame, review=True)
    for option, task in NORMS.items():
        yield cell(partial(task, frame, norms), ["norms", path, *option.split()])


def score_column(n_persons: int, folder: Path) -> Iterator[str]:
    write_study(folder, n_persons)
    answers, key = files = folder / "answers.csv", folder / "key.csv"
    scores = core.score_questionnaire(*files)
    for option, task in SCORES.items():
        yield cell(partial(task, files, scores), ["score", answers, "--key", key, *option.split()])


def print_columns(
    command: str, options: list[str], column: Callable[[Any, Path], Iterator[str]], inputs: dict
) -> None:
    columns = []
    for one in inputs.values():
        with tempfile.TemporaryDirectory() as folder:
            columns.append(list(column(one, Path(folder))))
    names = [f"`{option}`" if option else "No option" for option in options]
    print_table([f"`{command}`", *inputs], zip(names, *columns, strict=True))


def simulation_rows() -> Iterator[list[str]]:
    for options in SIMULATIONS:
        words = [f"--{name}={value}" for name, value in options.items()]
        call = partial(core.simulate, core.SimulationSettings(**options))
        yield [f"`{' '.join(words)}`", cell(call, ["simulate", *words])]


TABLES = {
    "norms": lambda: print_columns("norms", list(NORMS), norms_column, STUDIES),
    "score": lambda: print_columns(
        "score", list(SCORES), score_column, {f"{n:,} people": n for n in PEOPLE}
    ),
    "simulate": lambda: print_table(["`simulate`", "Seconds"], simulation_rows()),
}

if __name__ == "__main__":
    start = seconds(partial(subprocess.run, [COMMAND, "--help"], check=True, capture_output=True))
    print(f"`likertnorms --help` takes {start:.2f} s.")
    for name in sys.argv[1:] or TABLES:
        print()
        TABLES[name]()
