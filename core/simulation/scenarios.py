"""The studies that the simulation runs: response patterns, and the norming paper's designs."""

from dataclasses import fields

import numpy as np
import pandas as pd

from .. import limits
from ..settings.simulation import PAPER, SHAPES, Scenario, SimulationSettings
from .ratings import Simulated, simulate_ratings

# The paper doesn't print its thresholds. These are ours, chosen so that a latent 2.5 gives the
# responses that it states: 4, 3, 5, 5 and 4.
THRESHOLDS = {
    "equidistant": (-3.0, -1.0, 1.0, 3.0),
    "left-biased": (0.0, 1.75, 3.0, 3.75),
    "right-biased": (-3.75, -3.0, -1.75, 0.0),
    "edge-biased": (-0.75, -0.25, 0.25, 0.75),
    "centre-biased": (-3.0, -2.0, 2.0, 3.0),
}
_SDS = (0.25, 1.0, 2.5, 5.0)

# The conditions of each of the paper's simulations.
PAPER_CONDITIONS: dict[str, dict[str, Scenario]] = {
    "1": {name: Scenario(pattern=name, participant_sd=0) for name in THRESHOLDS},
    "2": {name: Scenario(pattern=name) for name in THRESHOLDS},
    "2b": {
        f"items {i:g}, raters {p:g}": Scenario(item_sd=i, participant_sd=p)
        for i in _SDS
        for p in _SDS
    },
    "3": {
        name: Scenario(pattern=name, item_scale_sd=0.5, participant_scale_sd=0.5)
        for name in THRESHOLDS
    },
    "4a": {name: Scenario(noise=name) for name in SHAPES},
    "4b": {name: Scenario(item_shape=name) for name in SHAPES},
}


def experiments(settings: SimulationSettings) -> dict[str, dict[str, Scenario]]:
    """What the settings ask for, by name: the paper's simulations, or one study of the user's."""
    if settings.paper:
        chosen = [name for name in PAPER if {name, "all"} & set(settings.paper)]
        return {name: PAPER_CONDITIONS[name] for name in chosen}
    own = Scenario(**{spec.name: getattr(settings, spec.name) for spec in fields(Scenario)})
    return {"custom": {own.pattern: own}}


def simulate_study(scenario: Scenario, seed: int, repeat: int = 0) -> Simulated:
    """One repeat. Its random draws are the same under every response pattern, as in the paper."""
    if scenario.pattern == "mixed":  # raters take the five patterns in turn
        cuts = np.array(list(THRESHOLDS.values()))[np.arange(scenario.participants) % 5]
    else:
        cuts = np.array(THRESHOLDS[scenario.pattern])
    return simulate_ratings(
        scenario.items,
        scenario.participants,
        scenario.per_item,
        cuts,
        item_sd=scenario.item_sd,
        participant_sd=scenario.participant_sd,
        item_scale_sd=scenario.item_scale_sd,
        participant_scale_sd=scenario.participant_scale_sd,
        noise=scenario.noise,
        item_shape=scenario.item_shape,
        seed=seed * limits.REPEATS.most + repeat,
    )


def study_table(settings: SimulationSettings) -> pd.DataFrame:
    """The first repeat's ratings, ready for `likertnorms norms`, with the truth beside them."""
    study = simulate_study(settings, settings.seed)
    item, participant = study.frame["item"], study.frame["participant"]
    return pd.DataFrame(
        {
            "participant": "rater_" + (participant + 1).astype(str),
            "item": "item_" + (item + 1).astype(str),
            "rating": study.frame["rating"],
            "true_latent_M": study.u[item],
            "true_latent_SD": np.exp(-study.a[item]),
        }
    )
