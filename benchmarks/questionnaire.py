"""Time `likertnorms score` from file to files, on simulated answers to 50 items.

python benchmarks/questionnaire.py [PEOPLE ...]; the default sizes end with a million.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import alone, print_table
from questionnaire_study import REVERSED, population

from likertnorms.core.export.outputs import write_outputs
from likertnorms.core.runs.scores import run
from likertnorms.core.settings import ScoreSettings

SIZES = (1_000, 20_000, 1_000_000)
AT_A_TIME = 20_000


def write_study(folder: Path, n_participants: int) -> None:
    rng, people = np.random.default_rng(1), population(0.2)
    scale, place = np.divmod(np.arange(50), 10)
    back = (place < REVERSED[scale]).astype(int)
    items = [f"trait{j + 1}_{n + 1}" for j, n in zip(scale, place, strict=True)]
    key = {"item": items, "scale": [item.split("_")[0] for item in items], "reversed": back}
    pd.DataFrame(key).to_csv(folder / "key.csv", index=False)
    for start in range(0, n_participants, AT_A_TIME):
        n = min(AT_A_TIME, n_participants - start)
        bounds = people.model.bounds(people.sample(rng, n))[:, scale, back]
        answers = 1 + (rng.standard_normal((n, 50, 1)) > bounds).sum(axis=2)
        frame = pd.DataFrame(answers, pd.RangeIndex(start, start + n, name="id"), items)
        frame.to_csv(folder / "answers.csv", mode="a", header=start == 0)


def score(folder: Path) -> tuple[float, float]:
    """Seconds on the clock and on the processor, without Python's start."""
    wall, cpu = time.perf_counter(), time.process_time()
    outputs = run([folder / "answers.csv"], ScoreSettings(key=str(folder / "key.csv")))
    write_outputs(outputs, folder / "results")
    return time.perf_counter() - wall, time.process_time() - cpu


def row(n_participants: int) -> list[object]:
    with tempfile.TemporaryDirectory() as name:
        write_study(Path(name), n_participants)
        (wall, cpu), memory = alone(score, Path(name))
    return [f"{n_participants:,}", wall, cpu, memory]


def main() -> None:
    sizes = [int(n) for n in sys.argv[1:]] or SIZES
    print_table(["People × 50 items", "Seconds", "CPU seconds", "Peak GB"], map(row, sizes))


if __name__ == "__main__":
    main()
