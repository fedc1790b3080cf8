"""How well each way of norming recovers the truth of one simulated study."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...findings import FitError, UserError
from ...models.design import Design
from ...models.fitting import fit_model
from ...models.laplace.linear import fit_linear
from ...settings import Settings
from ...settings.simulation import Scenario
from ...simulation.ratings import Simulated
from ..norms.result import raw_statistics

METHODS = {
    "raw": "Raw ratings",
    "z-scores": "Within-rater z-scores",
    "linear": "Linear mixed model",
    "clmm-items": "CLMM, items only",
    "clmm": "CLMM, items and raters",
    "unequal-variance": "CLMM, unequal variance",
    "person-thresholds": "CLMM, own thresholds",
}
NUMERIC = ("raw", "z-scores", "linear")  # these treat the responses as equally spaced numbers
MEASURES = ("unexplained", "bend", "r", "rank_r", "slope")

# A method gives each item a "mean" and perhaps an "SD".
Estimates = dict[str, Floats]


def estimate_all(study: Simulated, scenario: Scenario) -> dict[str, Estimates | str]:
    """Every method that suits the scenario, or the reason why it couldn't be fitted."""
    values = study.frame["rating"].to_numpy(float)
    positions, category = np.unique(study.frame["rating"].to_numpy() - 1, return_inverse=True)
    design = Design(
        item=study.frame["item"].to_numpy(),
        participant=study.frame["participant"].to_numpy(),
        category=category,
        positions=positions,
        n_items=scenario.items,
        n_participants=scenario.participants,
    )
    methods: dict[str, Callable[[], Estimates]] = {
        "raw": partial(_raw, design, values),
        "z-scores": partial(_z_scores, design, values),
        "linear": partial(_linear, design, values),
        "clmm-items": partial(_clmm, design, Settings(effects="item")),
        "clmm": partial(_clmm, design, Settings()),
    }
    for model in richer_models(scenario):
        methods[model] = partial(_clmm, design, Settings(model=model))
    return {name: _attempt(method) for name, method in methods.items()}


def richer_models(scenario: Scenario) -> list[str]:
    """Those that have something to find in this scenario."""
    suits = {
        "unequal-variance": scenario.item_scale_sd or scenario.participant_scale_sd,
        "person-thresholds": scenario.pattern == "mixed",
    }
    return [model for model, found in suits.items() if found]


def truth_of(study: Simulated) -> Estimates:
    """Centred, as the models' effects are: ratings can't say where the latent scale's zero is."""
    return {"mean": study.u - study.u.mean(), "SD": np.exp(study.a.mean() - study.a)}


def measure(truth: Floats, estimate: Floats) -> dict[str, float]:
    """All but `slope` ignore the estimates' unit, so that the methods can be compared."""
    if np.ptp(estimate) < 1e-9:  # the same estimate for every item explains nothing
        return dict.fromkeys(MEASURES, 0.0) | {"unexplained": 1.0}
    r = np.corrcoef(truth, estimate)[0, 1]
    curve = np.polynomial.Polynomial.fit(truth, estimate, 3)(truth)
    return {
        "unexplained": 1 - r**2,
        "bend": curve.var() / estimate.var() - r**2,  # what a cubic explains and a line doesn't
        "r": r,
        "rank_r": np.corrcoef(pd.Series(truth).rank(), pd.Series(estimate).rank())[0, 1],
        "slope": r * estimate.std() / truth.std(),
    }


def _attempt(method: Callable[[], Estimates]) -> Estimates | str:
    try:
        return method()
    except UserError as error:
        return str(error)


def _raw(design: Design, values: Floats) -> Estimates:
    raw = raw_statistics(design.item, values, design.n_items)
    return {"mean": raw["M"], "SD": raw["SD"]}


def _z_scores(design: Design, values: Floats) -> Estimates:
    """A rater whose ratings don't vary gets z-scores of zero."""
    raters = raw_statistics(design.participant, values, design.n_participants)
    spread = np.where(raters["SD"] > 0, raters["SD"], 1)
    z = (values - raters["M"][design.participant]) / spread[design.participant]
    return {"mean": raw_statistics(design.item, z, design.n_items)["M"]}


def _linear(design: Design, values: Floats) -> Estimates:
    return {"mean": fit_linear(_varying(design), values).items}


def _clmm(design: Design, settings: Settings) -> Estimates:
    columns = fit_model(_varying(design), settings).item_columns()
    names = {"mean": "latent_M", "SD": "latent_SD"}
    return {quantity: columns[name] for quantity, name in names.items() if name in columns}


def _varying(design: Design) -> Design:
    if design.n_categories < 2:
        raise FitError("Every rating is the same.")
    return design
