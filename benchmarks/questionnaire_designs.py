"""Simulated questionnaires with a known truth. Nothing here uses the model that is being tested.

A person feels 0.9 · loading · trait + level + the item's offset + noise about an item, or the
opposite if it is reversed, and answers by their own thresholds. The second half of the people are
the group "b". The halves have exactly the same mean traits, unless a design moves them apart.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

FIVE = np.array([-1.8, -0.6, 0.6, 1.8])


@dataclass(frozen=True)
class Study:
    answers: pd.DataFrame  # with the column `group`
    key: pd.DataFrame  # with each item's true `offset` and `loading`
    traits: np.ndarray
    correlation: float  # within groups
    d: np.ndarray  # for each scale
    unit_exponent: float | None  # None where no one value is true


def study(
    seed: int,
    people: int = 1000,
    scales: int = 3,
    items: int = 8,
    correlation: float = 0.0,
    d: Any = 0.0,
    difficulty: float = 0.5,
    loading_sd: float = 0.0,
    level: float = 0.0,
    stretch_sd: float = 0.0,
    noise_sd: float = 0.0,
    lean_sd: float = 0.0,
    middle_sd: float = 0.0,
    thresholds: np.ndarray = FIVE,
    thresholds_b: np.ndarray | None = None,
    noise_b: float = 1.0,
    common_items: int | None = None,
    reverse_every: int | None = 2,
    unit_exponent: float | None = None,
    exact: bool = True,
) -> Study:
    """With `common_items`, each group gets those and a form of its own: the easier or the harder.

    Without `exact`, the groups' traits are random samples, as a test of a difference assumes.
    """
    rng, b = np.random.default_rng(seed), np.arange(people) >= people // 2
    shared, own = rng.normal(size=(people, 1)), rng.normal(size=(people, scales))
    traits = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * own
    for half in (b, ~b) if exact else ():
        traits[half] -= traits[half].mean(axis=0)
    traits[b] += d
    cuts = np.where(b[:, None], thresholds if thresholds_b is None else thresholds_b, thresholds)
    inner = np.abs(thresholds) < np.abs(thresholds).min() + 1e-9
    cuts = np.sort(cuts * rng.lognormal(0, middle_sd, (people, 1)) ** inner, axis=1)
    cuts = (cuts + rng.normal(0, lean_sd, (people, 1))) * rng.lognormal(0, stretch_sd, (people, 1))
    noise = np.where(b, noise_b, 1) * rng.lognormal(0, noise_sd, people)
    steps = np.linspace(-1, 1, items) / np.linspace(-1, 1, items).std()
    answers, key = {"group": np.where(b, "b", "a")}, []
    for j in range(scales):
        for i, step in enumerate(rng.permutation(steps)):
            back = bool(reverse_every) and i % reverse_every == 1
            offset, loading = difficulty * step, rng.lognormal(0, loading_sd)
            felt = (-1) ** back * (0.9 * loading * traits[:, j] + level + offset)
            felt += noise * rng.normal(size=people)
            answer = pd.Series(1 + (felt[:, None] > cuts).sum(axis=1), dtype="Int8")
            if (
                common_items is not None
                and abs(step) >= np.sort(np.abs(steps))[common_items] - 1e-9
            ):
                answer = answer.mask(b == (step > 0))
            answers[f"s{j}_{i}"] = answer
            key.append((f"s{j}_{i}", f"s{j}", int(back), offset, loading))
    frame = pd.DataFrame(key, columns=["item", "scale", "reversed", "offset", "loading"])
    return Study(
        pd.DataFrame(answers), frame, traits, correlation, d + np.zeros(scales), unit_exponent
    )


STYLES = {"stretch_sd": 0.35, "noise_sd": 0.15, "lean_sd": 0.25, "middle_sd": 0.25}
HIGH = {"level": 1.2}  # most people agree with most items, which is when the unit matters
DESIGNS: dict[str, Callable[..., Study]] = {
    name: partial(study, **options)
    for name, options in {
        "uneven items": {"scales": 4, "items": 4, "correlation": 0.5, "difficulty": 0.8},
        "uneven loadings, all styles": {"correlation": 0.5, "loading_sd": 0.3, "d": 0.5, **STYLES},
        "unequal forms": {"items": 12, "difficulty": 0.8, "common_items": 4},
        "forms with no common item": {"items": 12, "difficulty": 0.8, "common_items": 0},
        "neighbouring scales": {"items": 5, "correlation": 0.6, "d": np.array([0.8, 0.8, 0])},
        "b avoids the midpoint": {
            "thresholds_b": np.array([-1.8, -0.25, 0.25, 1.8]),
            "unit_exponent": 1,
            **HIGH,
        },
        "b uses the ends": {"thresholds_b": 0.6 * FIVE, "unit_exponent": 1, **HIGH},
        "b agrees with anything": {"thresholds_b": FIVE - 0.5, "items": 5},
        "b is noisier": {"noise_b": 1.6, "unit_exponent": 0, **HIGH},
        "b uses the ends, noise varies": {"thresholds_b": 0.6 * FIVE, "noise_sd": 0.3, **HIGH},
        "thresholds vary": {"stretch_sd": 0.4, "correlation": 0.3, "unit_exponent": 1, **HIGH},
        "noise varies": {"noise_sd": 0.4, "correlation": 0.3, "unit_exponent": 0, **HIGH},
        "thresholds vary, like items": {"stretch_sd": 0.4, "difficulty": 0, **HIGH},
        "noise varies, like items": {"noise_sd": 0.4, "difficulty": 0, **HIGH},
        "no reversed items, at the floor": {
            "reverse_every": None,
            "thresholds": np.array([0.3, 1.4, 2.0]),
            "correlation": 0.5,
        },
        "30 people": {"people": 30, "items": 6, "correlation": 0.3},
        "30 people, high": {"people": 30, "items": 6, "correlation": 0.3, **HIGH},
        "30 people, all styles": {"people": 30, "correlation": 0.3, **STYLES},
        "30 people, four items": {"people": 30, "scales": 1, "items": 4},
        "300 people, four items": {"people": 300, "scales": 1, "items": 4},
    }.items()
}
