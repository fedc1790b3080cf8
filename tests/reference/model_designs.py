"""Writes the simulated ratings behind skewed_brms.* and groups_clmm.*."""

from pathlib import Path

import numpy as np

from likertnorms.core.simulation.ratings import simulate_ratings

HERE = Path(__file__).parent


def skewed():
    """75% of the ratings, and 21 of the 126 items wholly, are at the floor."""
    sds = {"item_sd": 1.2, "participant_sd": 0.6, "item_scale_sd": 0.4, "participant_scale_sd": 0.3}
    return simulate_ratings(126, 70, 20, (1.2, 1.8, 2.4, 3.1), **sds, seed=45).frame


def groups():
    """Two groups of unequal size, whose difference varies by item and grows with its mean."""
    study, rng = simulate_ratings(50, 64, 30, participant_sd=0.7, seed=1), np.random.default_rng(2)
    item, rater = study.frame["item"], study.frame["participant"]
    second = rater >= 40
    difference = 0.3 + 0.2 * study.u + rng.normal(0, 0.5, 50)
    latent = study.u[item] + study.v[rater] + second * difference[item] + rng.normal(size=len(item))
    rating = 1 + np.searchsorted((-1.8, -0.6, 0.6, 1.8), latent)
    return study.frame.assign(rating=rating, group=np.where(second, "b", "a"))


if __name__ == "__main__":
    for design in (skewed, groups):
        design().to_csv(HERE / f"{design.__name__}.csv", index=False)
