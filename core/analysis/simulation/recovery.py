"""How well each way of norming recovers the truth of one simulated study."""

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...findings import Finding, FitError, UserError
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


def estimate_all(study: Simulated, scenario: Scenario) -> dict[str, Estimates | Finding]:
    """Every method that suits the scenario, or the reason why it couldn't be fitted."""
    values = study.frame["rating"].to_numpy(float)
    positions, category = np.unique(study.frame["rating"].to_numpy() - 1, return_inverse=True)
    design = Design(
        item=study.frame["item"].to_numpy(),
        participant=study.frame["participant"].to_numpy(),
        category=category,
        positions=positions,
        labels=tuple(map(str, positions + 1)),
        n_items=scenario.items,
        n_participants=scenario.participants,
    )
    estimates: dict[str, Estimates | Finding] = {}
    for method in (*NUMERIC, "clmm-items", "clmm", *richer_models(scenario)):
        try:
            estimates[method] = _estimate(method, design, values)
        except UserError as error:
            estimates[method] = error.finding
    return estimates


def richer_models(scenario: Scenario) -> list[str]:
    """The richer models whose extra terms this scenario really has."""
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


def _estimate(method: str, design: Design, values: Floats) -> Estimates:
    if method == "z-scores":  # a rater whose ratings don't vary gets zeros
        own = raw_statistics(design.participant, values, design.n_participants)
        sd = np.where(own["SD"] > 0, own["SD"], 1)
        values = (values - own["M"][design.participant]) / sd[design.participant]
    if method in ("raw", "z-scores"):
        raw = raw_statistics(design.item, values, design.n_items)
        return {"mean": raw["M"]} | ({"SD": raw["SD"]} if method == "raw" else {})
    if design.n_categories < 2:
        raise FitError("constant_ratings", "Every rating is the same.")
    if method == "linear":
        return {"mean": fit_linear(design, values).items}
    settings = {"clmm-items": Settings(effects="item"), "clmm": Settings()}
    # These are the norming paper's simulations, so they get its models as published.
    published = (settings.get(method) or Settings(model=method)).changed(plain=True)
    columns = fit_model(design, published).item_columns()
    names = {"mean": "latent_M", "SD": "latent_SD"}
    return {quantity: columns[name] for quantity, name in names.items() if name in columns}
