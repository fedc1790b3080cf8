"""The default model, beside ordinal::clmm and interlace-lme.

    python benchmarks/equal_variance.py [--peers | --terms]

`--peers` needs R with ordinal, and `pip install interlace-lme`; it takes about half an hour.
`--terms` times the engine alone, in CPU seconds, on larger models and designs.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from common import SEVEN, SHARED, alone, print_table, ratings, seconds

from likertnorms.core import fit_norms
from likertnorms.core.models.design import Design, Predictor
from likertnorms.core.models.fitting import fit_model
from likertnorms.core.models.laplace.fit import fit
from likertnorms.core.models.spec import ITEM, LIST, PARTICIPANT, Effect, ModelSpec, Term
from likertnorms.core.simulation.ratings import assign_participants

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


TERMS = {  # items, raters, ratings an item, lists, calibrators and slopes
    "Two intercepts": (2704, 677, 30, 1, 0, 0),
    "The list term, 23 lists": (2704, 690, 30, 23, 0, 0),
    "The list term, 23 ragged lists joined by 5 items": (2774, 690, 28, 23, 5, 0),
    "20,000 items × 20,000 raters": (20_000, 20_000, 25, 1, 0, 0),
    "Three slopes for 32 items and 60 raters": (32, 60, 60, 1, 0, 3),
    "A slope for 5,000 items and 1,000 raters": (5000, 1000, 50, 1, 0, 1),
    "A slope for 2,500 items and 2,500 raters": (2500, 2500, 100, 1, 0, 1),
}


def engine(name: str) -> tuple[int, float]:
    """The number of ratings, and the least CPU time of a few fits with their standard errors."""
    n_items, n_participants, each, lists, calibrators, slopes = TERMS[name]
    rng = np.random.default_rng(1)
    item, participant = assign_participants(n_items, n_participants, each, lists, rng)
    heights = rng.normal(size=lists)[item * lists // n_items] * (lists > 1)
    item = np.append(item, n_items + np.arange(calibrators).repeat(n_participants))
    participant = np.append(participant, np.tile(np.arange(n_participants), calibrators))
    x = rng.choice([-1.0, 1.0], (len(item), slopes))
    latent = rng.normal(np.pad(heights, (0, calibrators * n_participants)))
    for level, sd in ((item, 1.0), (participant, 0.6)):
        effects = rng.normal(size=(level.max() + 1, 1 + slopes))[level]
        latent += sd * effects[:, 0] + 0.25 * np.sum(effects[:, 1:] * x, axis=1)
    design = Design(
        item=item,
        participant=participant,
        category=np.digitize(latent, SEVEN),
        positions=np.arange(7),
        n_items=n_items + calibrators,
        n_participants=n_participants,
        predictors={"x": Predictor(x, tuple(map(str, range(slopes))))},
    )
    own = (Effect("x"),) if slopes else ()
    spec = ModelSpec((Term("fixed", None, own), ITEM.adding(*own), PARTICIPANT.adding(*own)))
    times = []
    for _ in range(3 if len(item) < 100_000 else 1):
        start = time.process_time()
        fit(design, spec.with_terms(LIST) if lists > 1 else spec)
        times.append(time.process_time() - start)
    return len(item), min(times)


def main() -> None:
    if "--terms" in sys.argv:
        measured = ((name, *alone(engine, name)) for name in TERMS)
        table = ([name, f"{n:,}", cpu, memory] for name, (n, cpu), memory in measured)
        return print_table(["Model", "Ratings", "CPU seconds", "Peak GB"], table)
    peers = {
        "clmm": ["Rscript", str(HERE / "clmm.R")],
        "interlace-lme": [sys.executable, str(HERE / "interlace_clmm.py")],
    }
    peers = peers if "--peers" in sys.argv else {}
    print_table(["Data", "Ratings", "Fit", "fit_norms", "Command", "Peak GB", *peers], rows(peers))


if __name__ == "__main__":
    main()
