"""Time `likertnorms score` from file to files, on simulated answers to 50 items.

python benchmarks/questionnaire.py [PEOPLE ...]; the default sizes end with a million.
"""

import sys
import tempfile
import time
from pathlib import Path

from common import alone, print_table
from questionnaire_designs import STYLES, study

from likertnorms.core.export.outputs import write_outputs
from likertnorms.core.runs.scores import run
from likertnorms.core.settings import ScoreSettings

SIZES = (1_000, 10_000, 1_000_000)
AT_A_TIME = 20_000


def write_study(folder: Path, n_participants: int) -> None:
    """Every block of people is the same 20,000 again, which makes no difference to the time."""
    people = min(n_participants, AT_A_TIME)
    data = study(
        1, people, scales=5, items=10, correlation=0.2, loading_sd=0.2, level=0.4, **STYLES
    )
    data.key.to_csv(folder / "key.csv", index=False)
    for start in range(0, n_participants, people):
        frame = data.answers.drop(columns="group").head(n_participants - start)
        frame = frame.set_axis(frame.index + start).rename_axis("id")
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
