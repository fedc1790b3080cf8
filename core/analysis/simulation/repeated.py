"""A simulated study, repeated under each of its conditions."""

from dataclasses import dataclass
from functools import partial
from itertools import chain
from math import ceil

import numpy as np
import pandas as pd

from ...findings import Finding, InputError, caution, phrase
from ...models.fitting import RICH_COST
from ...settings.simulation import Scenario, SimulationSettings
from ...simulation.scenarios import experiments, simulate_study
from ..parallel import run_each, workers_for
from .recovery import MEASURES, METHODS, NUMERIC, estimate_all, measure, richer_models, truth_of

MOST_POINTS = 10_000  # items kept for the figures, in each condition
_KEYS = ["simulation", "condition", "quantity", "method"]


@dataclass(frozen=True, repr=False)
class Simulation:
    name: str  # the paper's number for it, or "custom"
    settings: SimulationSettings
    conditions: dict[str, Scenario]
    scores: pd.DataFrame  # a row per condition, repeat, quantity and method; NaN if it failed
    points: pd.DataFrame  # a row per item of the first repeats; columns such as "clmm mean"

    def __repr__(self) -> str:
        return f"<Simulation {self.name}: {self.verdict}>"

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
        template = "In this study" if len(means) == means["method"].nunique() else "On average"
        template += ", raw means miss {raw:.1%} of the true differences between items."
        if model not in NUMERIC:
            template += " The ordinal model ({model}) misses {error:.1%}."
        name = METHODS[model]
        return phrase(template, raw=error["raw"], model=name, error=error[model]).text

    @property
    def notes(self) -> tuple[Finding, ...]:
        means = self.scores[self.scores["quantity"] == "mean"]
        reasons = means.groupby("method", sort=False)["failure"].agg(["count", "size", "first"])
        where = "" if self.name == "custom" else phrase(" in simulation {name}", name=self.name)
        template = (
            "'{method}' couldn't be fitted to {n:count study/studies} of {of:,}{where}, which its "
            "results leave out. {why}"
        )
        return tuple(
            caution(
                "failed_fits", template, method=METHODS[method], n=n, of=of, where=where, why=why
            )
            for method, n, of, why in reasons.itertuples()
            if n
        )


def simulate(settings: SimulationSettings) -> list[Simulation]:
    """Simulate studies with a known truth, and measure how well each method recovers it.

    Parameters
    ----------
    settings : SimulationSettings
        The design, or the norming paper's simulations to run: each gives one result. Repeats go
        through joblib, so `joblib.parallel_config` can send them to a cluster.

    Examples
    --------
    >>> from likertnorms.core import SimulationSettings, simulate
    >>> (simulation,) = simulate(SimulationSettings(items=20, repeats=2))
    >>> simulation.summary["method"].tolist()
    ['raw', 'z-scores', 'linear', 'clmm-items', 'clmm']
    """
    if settings.questionnaire:
        raise InputError("is_questionnaire", "For a questionnaire, call simulate_questionnaire.")
    plan = experiments(settings)
    tasks = [
        (name, condition, scenario, repeat)
        for name, conditions in plan.items()
        for condition, scenario in conditions.items()
        for repeat in range(settings.repeats)
    ]
    jobs = [partial(_one_repeat, *task, settings.seed) for task in tasks]
    results = run_each(jobs, "Fitting simulated studies", settings.jobs or _workers(tasks))
    done = list(zip(tasks, results, strict=True))
    simulations = []
    for name, conditions in plan.items():
        scores, points = zip(*(result for task, result in done if task[0] == name), strict=True)
        tables = pd.DataFrame(chain(*scores)), pd.concat(points, ignore_index=True)
        simulations.append(Simulation(name, settings, conditions, *tables))
    return simulations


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
        if isinstance(found, Finding):
            scores, failure = dict.fromkeys(MEASURES, np.nan), found.text
        else:
            scores, failure = measure(truth[quantity], found[quantity]), None
        rows.append({**keys, "repeat": repeat + 1, **scores, "failure": failure})
    if repeat >= ceil(MOST_POINTS / scenario.items):
        return rows, None
    columns = {
        f"{method} {quantity}": values[:MOST_POINTS]
        for method, found in {"true": truth, **estimates}.items()
        if not isinstance(found, Finding)
        for quantity, values in found.items()
    }
    return rows, pd.DataFrame({"condition": condition, **columns})
