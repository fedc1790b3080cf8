"""Two waves of a norming study with a known truth, for testing how the second is anchored."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints

THRESHOLDS = np.array([-2, -1.2, -0.4, 0.4, 1.2, 2])


@dataclass(frozen=True)
class Waves:
    first: pd.DataFrame
    second: pd.DataFrame
    truth: pd.Series  # each item's latent mean, where the first wave's items average 0


def simulate_waves(
    seed: int,
    *,
    old_items: int = 400,
    new_items: int = 100,
    anchors: int = 10,
    per_item: int = 20,
    item_sd: float = 0.7,
    gap: float = 1.0,
    harshness: float = 0.8,
    noise: float = 1.0,
    spacing: float = 1.0,
    drifted: int = 0,
    drift_sd: float = 0.0,
) -> Waves:
    """New raters rate the first wave's first items again, and new ones that lie `gap` higher.

    They rate lower by `harshness`, and their noise and their thresholds' spacing are multiples of
    the first raters'. The first `drifted` anchors rise by 1.5, and every item moves by `drift_sd`.
    """
    rng = np.random.default_rng(seed)
    means = rng.normal(np.repeat([0, gap], [old_items, new_items]), item_sd)
    means -= means[:old_items].mean()
    later = means + rng.normal(0, drift_sd, len(means)) + 1.5 * (np.arange(len(means)) < drifted)

    def wave(name: str, items: Ints, latent: Floats, noise: float, spacing: float) -> pd.DataFrame:
        n = max(len(items) * per_item // 50, per_item)  # each rates about 50 items
        who = np.concatenate([rng.choice(n, per_item, replace=False) for _ in items])
        item = np.repeat(items, per_item)
        value = latent[item] + rng.normal(0, 0.8, n)[who] + rng.normal(0, noise, len(item))
        rating = 1 + np.searchsorted(spacing * THRESHOLDS, value)
        names = {"participant": [f"{name}{p}" for p in who], "item": [f"w{i}" for i in item]}
        return pd.DataFrame(names | {"rating": rating})

    again = np.r_[:anchors, old_items : len(means)]
    return Waves(
        wave("a", np.arange(old_items), means, 1, 1),
        wave("b", again, later - harshness, noise, spacing),
        pd.Series(means, [f"w{i}" for i in range(len(means))]),
    )
