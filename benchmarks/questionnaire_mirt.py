"""Compare with the graded response model of R's mirt: items, held-out answers and time.

python benchmarks/questionnaire_mirt.py [FOLDER]. It needs Rscript with mirt and jsonlite. mirt's
results are kept in FOLDER, and used again if they are there, as the IPIP's take minutes.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import SHARED, print_table
from questionnaire_designs import Study, study
from scipy import special

from likertnorms.core import score_questionnaire
from likertnorms.core.analysis.questionnaire.checks import held_out_logs


def without_styles() -> Study:
    return study(1, people=1000, scales=2, correlation=0.4, difficulty=0.6, loading_sd=0.3)


def mirt(answers: pd.DataFrame, key: pd.DataFrame, kept: Path, method: str) -> dict[str, Any]:
    if not kept.exists():
        with tempfile.TemporaryDirectory() as folder:
            files = [f"{folder}/answers.csv", f"{folder}/key.csv"]
            answers.to_csv(files[0], index=False)
            key.to_csv(files[1], index=False)
            script = Path(__file__).with_suffix(".R")
            subprocess.run(["Rscript", script, *files, kept, method], check=True)
    return json.loads(kept.read_text())


def in_our_terms(theirs: dict[str, Any], key: pd.DataFrame) -> pd.DataFrame:
    """Loadings that average 1 in a scale, and difficulties in the trait's SDs that average 0."""
    sign = 1 - 2 * key["reversed"]
    slope = sign * theirs["slopes"]
    mean_slope = slope.groupby(key["scale"]).transform("mean")
    # mirt may turn a factor round, and its intercepts hold the lean that our thresholds do.
    hardness = -sign * np.mean(theirs["intercepts"], axis=1)
    held = np.column_stack([pd.get_dummies(key["scale"], dtype=float), sign])
    hardness -= held @ np.linalg.lstsq(held, hardness)[0]
    return pd.DataFrame({"difficulty": hardness / mean_slope.abs(), "loading": slope / mean_slope})


def our_items(scores: Any) -> pd.DataFrame:
    sd = scores.population["sd"].to_numpy()[scores.responses.key.scale]
    items = scores.item_parameters
    return pd.DataFrame({"difficulty": items["difficulty"] / sd, "loading": items["loading"]})


def agreement(name: str, scores: Any, theirs: dict[str, Any], key: pd.DataFrame) -> list[object]:
    ours, other = our_items(scores), in_our_terms(theirs, key)
    r, largest = ours.corrwith(other), (ours - other).abs().max()
    return [name, f"{r.iloc[0]:.3f}", largest.iloc[0], f"{r.iloc[1]:.3f}", largest.iloc[1]]


def graded_logs(
    theirs: dict[str, Any], scale: np.ndarray, seen: np.ndarray, hidden: np.ndarray
) -> np.ndarray:
    """As `held_out_logs`, under mirt's estimates: each person's posterior by Metropolis steps."""
    rng, (n, n_items) = np.random.default_rng(0), seen.shape
    edges = np.pad(theirs["intercepts"], [(0, 0), (1, 1)], constant_values=(np.inf, -np.inf))
    precision, items = np.linalg.inv(theirs["correlation"]), np.arange(n_items)

    def chances(traits: np.ndarray, category: np.ndarray) -> np.ndarray:
        eta = traits[:, scale] * theirs["slopes"]
        upper, lower = (special.expit(eta + edges[items, category.clip(0) + k]) for k in (0, 1))
        return np.where(category < 0, 1, upper - lower)

    def log_posterior(traits: np.ndarray) -> np.ndarray:
        return np.log(chances(traits, seen)).sum(axis=1) - (traits @ precision * traits).sum(1) / 2

    traits, total = np.zeros((n, len(precision))), np.zeros(seen.shape)
    height, burn_in, kept = log_posterior(traits), 300, 6000
    for step in range(burn_in + kept):
        proposed = traits + 0.38 * rng.normal(size=traits.shape)
        new = log_posterior(proposed)
        taken = np.log(rng.random(n)) < new - height
        traits[taken], height[taken] = proposed[taken], new[taken]
        if step >= burn_in and step % 4 == 0:
            total += chances(traits, hidden)
    return np.log(total * 4 / kept).sum(axis=1)


def on_the_ipip(folder: Path) -> list[object]:
    """One answer on each scale is hidden from every model, at random for each person."""
    key = pd.read_csv(SHARED / "data/ipip_key.csv")
    answers = pd.read_csv(SHARED / "reference/ipip_1000.csv")[key["item"]]
    scale, rng = pd.factorize(key["scale"])[0], np.random.default_rng(0)
    lots = pd.DataFrame(rng.random(answers.T.shape))
    hide = (lots == lots.groupby(scale).transform("max")).to_numpy().T
    seen, hidden = (np.where(x, answers - 1, -1) for x in (~hide, hide))
    rest = answers.mask(hide).astype("Int64")
    theirs = mirt(rest, key, folder / "ipip_mirt.json", "MHRM")
    logs, seconds = {}, {"mirt": sum(theirs["cpu_seconds"])}
    for name, plain in ("plain", True), ("default", False):
        start = time.process_time()
        scores = score_questionnaire(rest, key, plain=plain)
        seconds[name] = time.process_time() - start
        logs[name] = held_out_logs(scores.fit.population, seen, hidden)[:, 0]
    logs["mirt"] = graded_logs(theirs, scale, seen, hidden)
    each = pd.DataFrame(logs) / len(scores.scales)
    behind = each.rsub(each["default"], axis=0)
    rows = [
        [x, f"{each[x].mean():.3f}", behind[x].mean(), behind[x].sem(), seconds[x]] for x in each
    ]
    print_table(["Model", "Log probability", "Behind the default", "SE", "CPU seconds"], rows)
    print(f"\nmirt {theirs['version']}, converged: {theirs['converged']}\n")
    return agreement("IPIP", scores, theirs, key)


def main(folder: Path) -> None:
    data = without_styles()
    theirs = mirt(data.answers, data.key, folder / "questionnaire_mirt.json", "EM")
    scores = score_questionnaire(data.answers, data.key)
    rows = [agreement("Simulated, without styles", scores, theirs, data.key)]
    if SHARED.is_dir():
        rows.append(on_the_ipip(folder))
    print_table(["Data", "Difficulties' r", "Largest gap", "Loadings' r", "Largest gap"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else tempfile.mkdtemp()))
