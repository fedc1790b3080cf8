"""Writes the simulated designs that clmm.R fits. None is square: ordinal mislabels those."""

from pathlib import Path

import pandas as pd

from likertnorms.core.simulation.ratings import simulate_ratings

FIVE = (-1.4, -0.3, 0.2, 1.5)
SIX = (-1.6, -0.9, 0.1, 0.6, 1.7)
DESIGNS = {
    "crossed": simulate_ratings(30, 18, 10, FIVE, participant_sd=0.6, seed=1),
    "more_raters": simulate_ratings(9, 40, 24, SIX, item_sd=0.7, seed=2),
    "binary": simulate_ratings(60, 14, 5, (0.3,), seed=3),
    "lists": simulate_ratings(48, 15, 5, FIVE, lists=3, seed=4),
    "floor": simulate_ratings(36, 13, 8, (1.0, 1.7, 2.6), item_sd=1.5, seed=5),
    "slider": simulate_ratings(25, 16, 14, [k / 5 for k in range(-10, 10)], seed=6),
    # Enough raters for the fit to begin with its rough stage.
    "large": simulate_ratings(330, 170, 6, FIVE, participant_sd=0.7, seed=7),
}

if __name__ == "__main__":
    frames = {name: design.frame for name, design in DESIGNS.items()}
    again = simulate_ratings(30, 18, 10, FIVE, participant_sd=0.6, seed=1, noise="logistic")
    frames["repeats"] = pd.concat([frames["crossed"], again.frame[::3]])
    table = pd.concat(frames, names=["design", None]).reset_index("design")
    table.to_csv(Path(__file__).with_name("clmm_designs.csv"), index=False)
