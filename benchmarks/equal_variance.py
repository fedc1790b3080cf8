"""The default model, beside ordinal::clmm and interlace-lme.

    python benchmarks/equal_variance.py [--peers]

`--peers` needs R with ordinal, and `pip install interlace-lme`; it takes about half an hour.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from common import SHARED, alone, print_table, ratings, seconds

from likertnorms.core import fit_norms
from likertnorms.core.models.design import Design
from likertnorms.core.models.fitting import fit_model

HERE = Path(__file__).parent
PATIENCE = 900  # seconds that a peer may take
REAL = {  # each file's columns for the participant, the item and the rating
    "iconicity.csv": ("prolificID", ["identifier"], "rating"),
    "insteval.csv.gz": ("s", ["d"], "y"),
    "acceptability.tsv.gz": ("participant", ["verb", "frame"], "response"),
}


def designs() -> Iterator[tuple[str, pd.DataFrame]]:
    yield "100 items × 101 raters", ratings("small")
    yield "2,704 × 677", ratings("paper")
    yield "2,704 × 677, in 23 lists", ratings("paper", lists=23)
    for name, (participant, item, rating) in REAL.items():
        if (path := SHARED / "data" / name).exists():
            raw = pd.read_csv(path, sep="\t" if ".tsv" in name else ",").dropna(subset=rating)
            columns = [raw[participant], raw.groupby(item).ngroup(), raw[rating]]
            yield name, pd.concat(columns, axis=1, keys=["participant", "item", "rating"])
    yield "40,000 × 4,237", ratings("large")


def ours(path: Path) -> tuple[float, float, float, float]:
    """Seconds for the fit with its standard errors, the library call and the whole command."""
    frame = pd.read_csv(path)
    repeats = 9 if len(frame) < 1e6 else 1
    norms = fit_norms(frame)
    command = [Path(sys.executable).with_name("likertnorms"), "norms", path, "--out", path.parent]
    return (
        seconds(lambda: fit_model(Design.of(norms.ratings), norms.settings), repeats),
        seconds(lambda: fit_norms(frame), repeats),
        seconds(lambda: subprocess.run(command, check=True, capture_output=True), min(repeats, 3)),
        norms.fit.log_likelihood,
    )


def peer(command: list[str], path: Path, log_likelihood: float) -> str:
    """A peer's seconds, and how far its log-likelihood lies from ours."""
    try:
        done = subprocess.run([*command, path], capture_output=True, timeout=PATIENCE, check=True)
    except subprocess.TimeoutExpired:
        return f"over {PATIENCE}"
    except subprocess.CalledProcessError:
        return "failed"
    result = json.loads(done.stdout)
    return f"{result['seconds']:.3g} ({result['log_likelihood'] - log_likelihood:+.0e})"


def rows(peers: dict[str, list[str]]) -> Iterator[list[object]]:
    for name, frame in designs():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "ratings.csv")
            frame.to_csv(path, index=False)
            (*times, log_likelihood), memory = alone(ours, path)
            tried = name in ("100 items × 101 raters", "2,704 × 677", "iconicity.csv")
            theirs = [peer(one, path, log_likelihood) if tried else "" for one in peers.values()]
        yield [name, f"{len(frame):,}", *times, memory, *theirs]


def main() -> None:
    peers = {
        "clmm": ["Rscript", str(HERE / "clmm.R")],
        "interlace-lme": [sys.executable, str(HERE / "interlace_clmm.py")],
    }
    peers = peers if "--peers" in sys.argv else {}
    print_table(["Data", "Ratings", "Fit", "fit_norms", "Command", "Peak GB", *peers], rows(peers))


if __name__ == "__main__":
    main()
