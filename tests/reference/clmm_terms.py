"""Writes the simulated experiments that clmm_terms.R fits, each with its formula in that script."""

from pathlib import Path

import numpy as np
import pandas as pd

FIVE = (-1.3, -0.4, 0.3, 1.4)


def experiment(seed, n_participants, n_items, slope_sd=0.4, cuts=FIVE, repeats=1, kept=1.0):
    """A Latin square of a and b, with a number x, a three-level c, groups, sites and families."""
    rng = np.random.default_rng(seed)
    participant, item = np.divmod(np.arange(n_participants * n_items).repeat(repeats), n_items)
    cell, n = (participant + item) % 4, len(item)
    a, b, x = cell % 2 * 2 - 1, cell // 2 * 2 - 1, rng.normal(3, 1, n).round(1)
    c, group = rng.integers(3, size=n), participant % 2 * 2 - 1
    site, family = participant // 4, item // 3
    latent = 0.3 * a - 0.2 * b + 0.15 * a * b + 0.25 * (x - 3) + 0.2 * (c - 1) + 0.2 * group
    slopes = slope_sd * np.column_stack([a, 0.7 * b, 0.7 * (x - 3), 0.7 * (c - 1)])
    for level in (participant, item):
        effects = rng.normal(size=(level.max() + 1, 5))[level]
        latent += 0.6 * effects[:, 0] + np.sum(effects[:, 1:] * slopes, axis=1)
    for level in (site, family, participant * n_items + item):
        latent += 0.6 * rng.normal(size=level.max() + 1)[level]
    rating = 1 + np.digitize(latent + rng.normal(size=n), cuts)
    columns = {"participant": participant, "item": item, "site": site, "family": family}
    columns |= {"group": group, "a": a, "b": b, "c": c, "x": x, "rating": rating}
    return pd.DataFrame(columns)[rng.random(n) < kept]


DESIGNS = {
    "square": experiment(1, 20, 12),
    "no_slopes": experiment(2, 20, 12, slope_sd=0),
    "ragged": experiment(3, 28, 18, kept=0.6),
    "binary": experiment(4, 24, 16, cuts=(0.2,)),
    "repeats": experiment(5, 12, 9, repeats=3),
    "slider": experiment(6, 20, 15, cuts=np.linspace(-2.5, 2.5, 10)),
}

if __name__ == "__main__":
    table = pd.concat(DESIGNS, names=["design", None]).reset_index("design")
    table.to_csv(Path(__file__).with_name("clmm_terms.csv"), index=False)
