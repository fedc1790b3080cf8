"""Norming studies as people run them, each with a known truth, to judge the default models by.

A study is an allocation of raters to items, the items' true means, and a way of responding. Most
break an assumption of the published models. benchmarks/known_truth.py runs them all.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..arrays import Bools, Floats, Ints
from .ratings import SHAPES, STYLES, assign_participants

SEVEN_POINTS = np.linspace(-2, 2, 6)


@dataclass(frozen=True)
class Study:
    """An entry per rating, before the latent values are cut into responses."""

    rng: np.random.Generator
    item: Ints
    participant: Ints
    means: Floats  # per item, in units of one rating's noise
    noise: Floats
    participant_sd: float = 0.6
    gain: Floats | float = 1.0  # how strongly the rater follows the item's mean

    @classmethod
    def of(cls, rng: np.random.Generator, item: Ints, participant: Ints, means: Floats) -> Self:
        return cls(rng, item, participant, means, rng.normal(size=len(item)))

    @classmethod
    def asking(cls, rng: np.random.Generator, asked: Bools, means: Floats) -> Self:
        """`asked` is items × raters."""
        item, participant = np.nonzero(asked)
        return cls.of(rng, item, participant, means)

    def per_participant(self, sd: float) -> Floats:
        """A normal value for each rater, repeated for their ratings."""
        return self.rng.normal(0, sd, self.participant.max() + 1)[self.participant]

    def rated(self, thresholds: Floats = SEVEN_POINTS) -> "Truth":
        """`thresholds` is one row for all ratings, or a row for each."""
        lean = self.per_participant(self.participant_sd)
        latent = self.gain * self.means[self.item] + lean + self.noise
        rating = 1 + (latent[:, None] > thresholds).sum(axis=1)
        columns = {"participant": self.participant, "item": self.item, "rating": rating}
        return Truth(pd.DataFrame(columns), self.means)


@dataclass(frozen=True)
class Truth:
    frame: pd.DataFrame  # participant, item and rating; items are numbered from 0
    means: Floats


def random_raters(
    rng: np.random.Generator, items: int = 300, raters: int = 60, each: int = 15, sd: float = 1.0
) -> Study:
    item, participant = assign_participants(items, raters, each, 1, rng)
    return Study.of(rng, item, participant, rng.normal(0, sd, items))


def lists(
    rng: np.random.Generator, list_sd: float = 1.0, calibrators: int = 0, ragged: bool = False
) -> Study:
    """Raters get one of twelve lists at random. Ragged lists differ in length and in raters."""
    sizes = rng.integers(25, 110, 12) if ragged else np.full(12, 60)
    raters = rng.integers(6, 18, 12) if ragged else np.full(12, 10)
    heights = rng.normal(size=12)
    heights *= list_sd / heights.std()
    item_list, rater_list = np.repeat(np.arange(12), sizes), np.repeat(np.arange(12), raters)
    means = np.append(rng.normal(heights[item_list], 0.7), np.linspace(-1.5, 1.5, calibrators))
    asked = item_list[:, None] == rater_list
    if ragged:  # some raters stop early
        asked &= rng.random(asked.shape) < rng.uniform(0.6, 1.3, len(rater_list))
    asked = np.vstack([asked, np.ones((calibrators, len(rater_list)), bool)])
    return Study.asking(rng, asked, means)


def second_wave(rng: np.random.Generator, anchors: int = 5) -> Study:
    """New raters rate 100 new items, which are higher than the 300 old, and a few of the old."""
    means = np.append(rng.normal(0, 0.7, 300), rng.normal(1, 0.7, 100))
    is_new_item, is_new_rater = np.arange(400) >= 300, np.arange(130) >= 100
    asked = (is_new_item[:, None] == is_new_rater) & (
        rng.random((400, 130)) < np.where(is_new_rater, 0.5, 0.15)
    )
    asked[:anchors, is_new_rater] = rng.random((anchors, 30)) < 0.5
    return replace(Study.asking(rng, asked, means), participant_sd=0.8)


def batches(rng: np.random.Generator) -> Study:
    """Items are posted in order of frequency, and each worker rates a run of neighbouring ones."""
    means = np.linspace(-1.3, 1.3, 600) + rng.normal(0, 0.7, 600)
    starts = np.linspace(-45, 595, 150).astype(int)
    offset = np.arange(600)[:, None] - starts
    return Study.asking(rng, ((offset >= 0) & (offset < 50)), means)


def at_floor(study: Study, above: float = 0.1, categories: int = 5) -> Truth:
    """Only the share `above` of the ratings leaves the lowest category."""
    spread = np.sqrt(study.means.var() + study.participant_sd**2 + study.noise.var())
    return study.rated(study.means.mean() - ndtri(above) * spread + 0.7 * np.arange(categories - 1))


def repeated(study: Study, times: int = 4, share: float = 1.0, stable: float = 0.8) -> Truth:
    """Raters meet a share of their items several times, and hold a stable opinion of each."""
    counts = np.where(study.rng.random(len(study.item)) < share, times, 1)
    rows = np.repeat(np.arange(len(counts)), counts)
    noise = stable * study.noise[rows] + study.rng.normal(0, np.sqrt(1 - stable**2), len(rows))
    return replace(
        study, item=study.item[rows], participant=study.participant[rows], noise=noise
    ).rated()


def with_missing(study: Study) -> Truth:
    """Raters skip more of the low items, as they do with words that they don't know."""
    truth = study.rated()
    skipped = study.rng.random(len(study.item)) < np.where(study.means < 0, 0.5, 0.1)[study.item]
    return replace(truth, frame=truth.frame[~skipped])


def with_midpoint_raters(study: Study) -> Truth:
    """A quarter of the raters give the middle rating nine times in ten."""
    truth, chance = study.rated(), study.rng.random(len(study.item))
    truth.frame.loc[(study.participant % 4 == 0) & (chance < 0.9), "rating"] = 4
    return truth


def with_styles(study: Study) -> Truth:
    return study.rated(STYLES[study.participant % len(STYLES)])


def with_gains(study: Study) -> Truth:
    gain = np.exp(study.per_participant(0.4) - 0.08)  # with a mean of 1
    return replace(study, gain=gain).rated()


def with_item_sds(study: Study, log_sd: float = 0.4) -> Study:
    sds = study.rng.lognormal(0, log_sd, len(study.means))
    return replace(study, noise=study.noise * sds[study.item])


def with_noise(study: Study, shape: str) -> Study:
    noise = SHAPES[shape](study.rng, len(study.item))
    return replace(study, noise=(noise - noise.mean()) / noise.std())


def with_groups(study: Study, stretch: float = 0.75) -> Truth:
    """Two groups see every item alike, but one's thresholds lie `stretch` times as far apart."""
    second = study.participant % 2 == 1
    truth = study.rated(np.where(second[:, None], stretch, 1) * SEVEN_POINTS)
    return replace(truth, frame=truth.frame.assign(group=np.where(second, "b", "a")))


_many = partial(random_raters, items=800, raters=50, sd=1.5)
Simulator = Callable[[np.random.Generator], Truth]

# The published equal-variance model is true of these.
PLAIN_DESIGNS: dict[str, Simulator] = {
    "Random raters": lambda rng: random_raters(rng).rated(),
    "Small and complete": lambda rng: random_raters(rng, 40, 20, 20).rated(),
    "Three ratings an item": lambda rng: random_raters(rng, 1000, 60, 3).rated(),
    "Lists alike": lambda rng: lists(rng, 0).rated(),
    "Missing answers": lambda rng: with_missing(random_raters(rng)),
}
LIST_DESIGNS: dict[str, Simulator] = {
    "Lists differ a little": lambda rng: lists(rng, 0.3).rated(),
    "Lists differ": lambda rng: lists(rng).rated(),
    "Lists with 5 calibrators": lambda rng: lists(rng, calibrators=5).rated(),
    "Small differences, 5 calibrators": lambda rng: lists(rng, 0.3, 5).rated(),
    "Ragged lists": lambda rng: lists(rng, ragged=True).rated(),
    "Second wave": lambda rng: second_wave(rng).rated(),
    "Overlapping batches": lambda rng: batches(rng).rated(),
    "Lists, 70% at the floor": lambda rng: at_floor(lists(rng), 0.3),
}
FLOOR_DESIGNS: dict[str, Simulator] = {
    "90% at the floor": lambda rng: at_floor(_many(rng, each=5)),
    "70% at the floor": lambda rng: at_floor(_many(rng, each=8), 0.3),
    "Rare yes": lambda rng: at_floor(_many(rng, each=10), 0.05, 2),
    "Binary, 4 ratings an item": lambda rng: at_floor(_many(rng, each=4, sd=1.0), 0.5, 2),
}
OTHER_DESIGNS: dict[str, Simulator] = {
    "Four repeats": lambda rng: repeated(random_raters(rng, 200, 40, 10)),
    "Repeats nearly alike": lambda rng: repeated(random_raters(rng, 200, 40, 10), 2, 1, 0.98),
    "A fifth rated twice": lambda rng: repeated(random_raters(rng), 2, 0.2),
    "Logistic noise": lambda rng: with_noise(random_raters(rng), "logistic").rated(),
    "Skewed noise": lambda rng: with_noise(random_raters(rng), "half-normal").rated(),
    "Unequal item SDs": lambda rng: with_item_sds(random_raters(rng)).rated(),
    "Raters' gains": lambda rng: with_gains(random_raters(rng)),
    "Five styles": lambda rng: with_styles(random_raters(rng)),
    "Midpoint raters": lambda rng: with_midpoint_raters(random_raters(rng)),
}
DESIGNS = PLAIN_DESIGNS | LIST_DESIGNS | FLOOR_DESIGNS | OTHER_DESIGNS
