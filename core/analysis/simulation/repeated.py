"""A simulated study, repeated under each of its conditions."""

from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np
import pandas as pd

from ...findings import Finding, uncoded
from ...models.fitting import RICH_COST
from ...settings.simulation import Scenario, SimulationSettings
from ...simulation.scenarios import experiments, simulate_study
from ...words import counted
from ..parallel import run_each, workers_for
from .recovery import MEASURES, METHODS, NUMERIC, estimate_all, measure, richer_models, truth_of

MOST_POINTS = 10_000  # items kept for the figures, in each condition
_KEYS = ["simulation", "condition", "quantity", "method"]


@dataclass(frozen=True, kw_only=True)
class Simulation:
    name: str  # the paper's number for it, or "custom"
    settings: SimulationSettings
    conditions: dict[str, Scenario]
    scores: pd.DataFrame  # a row per condition, repeat, quantity and method; NaN if it failed
    points: pd.DataFrame  # a row per item of the first repeats; columns such as "clmm mean"

    @property
    def summary(self) -> pd.DataFrame:
        """Means over the repeats that could be fitted, with the main one's Monte Carlo error."""
        groups = self.scores.groupby(_KEYS, sort=False)
        summary = groups[list(MEASURES)].mean()
        summary.insert(0, "repeats", groups["r"].count())
        summary.insert(1, "failed", groups.size() - summary["repeats"])
        summary.insert(3, "unexplained_se", groups["unexplained"].sem())
        return summary.reset_index()

    @property
    def readable_summary(self) -> pd.DataFrame:
        summary = self.summary
        return pd.DataFrame(
            {
                "Condition": summary["condition"],
                "Estimate of": summary["quantity"],
                "Method": summary["method"].map(METHODS),
                "Error (%)": 100 * summary["unexplained"],
                "Bend (%)": 100 * summary["bend"],
                "Rank r": summary["rank_r"],
                "Repeats": summary["repeats"],
            }
        )

    @property
    def verdict(self) -> str:
        """Raw means against the ordinal model that suits the design, whichever of them won."""
        means = self.scores[self.scores["quantity"] == "mean"]
        error = means.groupby("method", sort=False)["unexplained"].mean().dropna()
        model = [method for method in METHODS if method in error][-1]
        where = "In this study" if len(means) == means["method"].nunique() else "On average"
        text = f"{where}, raw means miss {error['raw']:.1%} of the true differences between items."
        if model in NUMERIC:
            return text
        return f"{text} The ordinal model ({METHODS[model]}) misses {error[model]:.1%}."

    @property
    def notes(self) -> tuple[Finding, ...]:
        means = self.scores[self.scores["quantity"] == "mean"]
        reasons = means.groupby("method", sort=False)["failure"].agg(["count", "size", "first"])
        where = "" if self.name == "custom" else f" in simulation {self.name}"
        return tuple(
            uncoded(
                f"'{METHODS[method]}' couldn't be fitted to {counted(n, 'study', 'studies')} of "
                f"{of:,}{where}, which its results leave out. {reason}",
                caution=True,
            )
            for method, n, of, reason in reasons.itertuples()
            if n
        )


def simulate(settings: SimulationSettings) -> list[Simulation]:
    """Repeats go through joblib, so `joblib.parallel_config` can send them to a cluster."""
    plan = experiments(settings)
    tasks = [
        (name, condition, scenario, repeat)
        for name, conditions in plan.items()
        for condition, scenario in conditions.items()
        for repeat in range(settings.repeats)
    ]
    jobs = [partial(_one_repeat, *task, settings.seed) for task in tasks]
    results = run_each(jobs, "Fitting simulated studies", settings.jobs or _workers(tasks))
    scores: dict[str, list[dict[str, object]]] = {name: [] for name in plan}
    points: dict[str, list[pd.DataFrame]] = {name: [] for name in plan}
    for (name, *_), (rows, items) in zip(tasks, results, strict=True):
        scores[name] += rows
        if items is not None:
            points[name].append(items)
    return [
        Simulation(
            name=name,
            settings=settings,
            conditions=conditions,
            scores=pd.DataFrame(scores[name]),
            points=pd.concat(points[name], ignore_index=True),
        )
        for name, conditions in plan.items()
    ]


def _workers(tasks: list[tuple[str, str, Scenario, int]]) -> int | None:
    scenarios = [task[2] for task in tasks]
    fits = sum(3 + RICH_COST * len(richer_models(one)) for one in scenarios)
    return workers_for(fits, max(one.items * one.per_item for one in scenarios))


def _one_repeat(
    name: str, condition: str, scenario: Scenario, repeat: int, seed: int
) -> tuple[list[dict[str, object]], pd.DataFrame | None]:
    study = simulate_study(scenario, seed, repeat)
    estimates = estimate_all(study, scenario)
    truth = truth_of(study)
    # SDs are scored only where the items' true SDs differ.
    wanted = [("mean", method) for method in estimates]
    wanted += [("SD", "raw"), ("SD", "unequal-variance")] if scenario.item_scale_sd else []
    rows: list[dict[str, object]] = []
    for quantity, method in wanted:
        found = estimates[method]
        keys = dict(zip(_KEYS, (name, condition, quantity, method), strict=True))
        scores: dict[str, object]
        if isinstance(found, str):
            scores = {**dict.fromkeys(MEASURES, np.nan), "failure": found}
        else:
            scores = {**measure(truth[quantity], found[quantity]), "failure": None}
        rows.append({**keys, "repeat": repeat + 1, **scores})
    if repeat >= ceil(MOST_POINTS / scenario.items):
        return rows, None
    columns = {
        f"{method} {quantity}": values[:MOST_POINTS]
        for method, found in {"true": truth, **estimates}.items()
        if not isinstance(found, str)
        for quantity, values in found.items()
    }
    return rows, pd.DataFrame({"condition": condition, **columns})
