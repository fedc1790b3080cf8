"""Simulated ratings with a known truth, for examples, studies, tests and benchmarks."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..arrays import Floats, Ints

# The five distributions of the norming paper's simulation 4.
SHAPES: dict[str, Callable[[np.random.Generator, int], Floats]] = {
    "normal": lambda rng, n: rng.normal(size=n),
    "logistic": lambda rng, n: rng.logistic(size=n),
    "uniform": lambda rng, n: rng.uniform(-2, 2, n),
    "bimodal": lambda rng, n: rng.normal(rng.choice([-1.5, 1.5], n), 0.75),
    "half-normal": lambda rng, n: np.abs(rng.normal(size=n)),
}
# Five ways to use five points: evenly, keeping low, keeping high, at the ends and in the middle.
STYLES = np.array(
    [
        (-1.8, -0.6, 0.6, 1.8),
        (0.3, 1.2, 2, 2.8),
        (-2.8, -2, -1.2, -0.3),
        (-0.45, -0.15, 0.15, 0.45),
        (-3, -1.8, 1.8, 3),
    ]
)


@dataclass(frozen=True)
class Simulated:
    """Ratings and the effects that made them. Items and participants are numbered from 0."""

    frame: pd.DataFrame  # participant, item, rating (1..K)
    u: Floats  # items' latent means
    v: Floats  # participants' latent means
    a: Floats  # an item's latent SD is exp(-a)
    b: Floats  # a participant's latent SD is exp(-b)


def assign_participants(
    n_items: int, n_participants: int, per_item: int, lists: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Give each item `per_item` different raters at random, from its own list's pool."""
    pools = np.array_split(np.arange(n_participants), lists)
    participants = [
        rng.choice(pool, min(per_item, len(pool)), replace=False)
        for pool in (pools[i * lists // n_items] for i in range(n_items))
    ]
    return np.repeat(np.arange(n_items), [len(r) for r in participants]), np.concatenate(
        participants
    )


def simulate_ratings(
    n_items: int = 100,
    n_participants: int = 100,
    per_item: int = 25,
    thresholds: ArrayLike = (-1.8, -0.6, 0.6, 1.8),
    *,
    item_sd: float = 1.0,
    participant_sd: float = 1.0,
    item_scale_sd: float = 0.0,
    participant_scale_sd: float = 0.0,
    lists: int = 1,
    noise: str = "normal",
    item_shape: str = "normal",
    seed: int = 0,
) -> Simulated:
    """Cut `u + v + noise · exp(-a - b)` at the thresholds: one set, or a row per participant.

    The thresholds take no part in the random draws, so one seed gives the same latent values
    under every response pattern.
    """
    rng = np.random.default_rng(seed)
    item, participant = assign_participants(n_items, n_participants, per_item, lists, rng)
    u = item_sd * SHAPES[item_shape](rng, n_items)
    v = participant_sd * rng.normal(size=n_participants)
    a = item_scale_sd * rng.normal(size=n_items)
    b = participant_scale_sd * rng.normal(size=n_participants)
    error = SHAPES[noise](rng, len(item)) * np.exp(-a[item] - b[participant])
    latent = u[item] + v[participant] + error
    cuts = np.asarray(thresholds, dtype=float)
    rating = 1 + (latent[:, None] > (cuts if cuts.ndim == 1 else cuts[participant])).sum(axis=1)
    frame = pd.DataFrame({"participant": participant, "item": item, "rating": rating})
    return Simulated(frame, u, v, a, b)
