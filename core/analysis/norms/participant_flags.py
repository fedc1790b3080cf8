"""Raters whose answers deserve a second look. No rule needs a fit, so no model changes a flag.

Each rule asks for a difference that is both large and beyond chance, so a rater who gave few
ratings is flagged only on strong evidence. docs/review.md states the rules.
"""

from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...data.ratings import Ratings
from ...data.table import combinations
from ...models.normal import normal_scores
from ..screening.measures import CRITICAL_Z, nearly_constant

FEWEST = 6  # ratings, below which agreement isn't judged
BANDS = 11  # on a slider, "one answer" is one of this many bands


@dataclass(frozen=True)
class Agreement:
    """Each rater's correlation with the others' mean for the same items."""

    r: Floats  # NaN where it can't be judged
    expected: Floats  # for a typical rater with these items, who uses the scale as coarsely
    n: Ints

    def _z(self, against: Floats | float) -> Floats:
        fisher = np.arctanh(np.clip(self.r, -0.999, 0.999)) - np.arctanh(against)
        return fisher * np.sqrt(np.maximum(self.n - 3, 0))

    @property
    def follows_items(self) -> Bools:
        """Whose agreement is clearly above that of random answers."""
        return (self._z(0) > CRITICAL_Z) & (self.r > self.expected / 3)

    @property
    def reversed(self) -> Bools:
        return (self._z(0) < -2.5) & (self.r < -self.expected / 2)

    @property
    def disagrees(self) -> Bools:
        low = (self._z(self.expected) < -CRITICAL_Z) & (self.r < self.expected * 2 / 3)
        low &= self.expected > 0.1  # otherwise there is no shared view to disagree with
        return low & ~self.follows_items & ~self.reversed


def agreement(ratings: Ratings) -> Agreement:
    """Compare with everyone else, and then only with those who seemed to follow the items."""
    everyone = np.ones(len(ratings.participants), bool)
    first = _agreement(ratings, everyone)
    # Where most raters oppose the rest, as two raters may, nobody is the odd one out.
    doubtful = first.reversed | first.disagrees
    return _agreement(ratings, ~doubtful) if doubtful.any() else first


def _agreement(ratings: Ratings, trusted: Bools) -> Agreement:
    consensus, others = _consensus(ratings, trusted)
    compared, n_participants = others > 0, len(trusted)
    participant, x = ratings.participant[compared], consensus[compared]
    n = np.bincount(participant, minlength=n_participants)

    def mean(values: Floats) -> Floats:
        return np.bincount(participant, values, n_participants) / np.maximum(n, 1)

    # Scoring each rater's answers by their own frequencies makes their thresholds irrelevant.
    y = _normal_scores(participant, ratings.category[compared], n_participants)
    x = x - mean(x)[participant]
    x_sd, y_sd = np.sqrt(mean(x * x)), np.sqrt(mean(y * y))
    judged = (n >= FEWEST) & (x_sd > 1e-9) & (y_sd > 1e-9)
    r = mean(x * y) / np.where(judged, x_sd * y_sd, np.nan)
    if not (judged & trusted).any():
        return Agreement(r, np.zeros(n_participants), n)
    # r ≈ y_sd · ρ, where the latent correlation ρ has ρ / √(1 − ρ²) = signal · x_sd.
    rho = np.clip(r / np.where(judged, y_sd, np.nan), -0.99, 0.99)
    signal = max(np.median((rho / np.sqrt(1 - rho**2) / x_sd)[judged & trusted]), 0)
    return Agreement(r, y_sd * signal * x_sd / np.hypot(1, signal * x_sd), n)


def _consensus(ratings: Ratings, trusted: Bools) -> tuple[Floats, Floats]:
    """For each rating, the other raters' mean score for its item, and how many they gave."""
    participant, n_participants = ratings.participant, len(trusted)
    score = _normal_scores(np.zeros_like(participant), ratings.category, 1)
    # Each rater's own mean is taken out. Here and below, + 1 shrinks a mean of few ratings.
    offset = np.bincount(participant, score, n_participants) / (
        np.bincount(participant, minlength=n_participants) + 1
    )
    score -= offset[participant]
    weight, pair = (
        trusted[participant].astype(float),
        combinations([ratings.item, ratings.participant]),
    )
    total, count = (_others(ratings.item, pair, x) for x in (weight * score, weight))
    consensus = total / (count + 1)
    if ratings.group is not None:  # groups may truly differ, so the rater's own counts most
        cell = (
            ratings.item + len(ratings.items) * ratings.group.cat.codes.to_numpy(int)[participant]
        )
        consensus = (_others(cell, pair, weight * score) + consensus) / (
            _others(cell, pair, weight) + 1
        )
    return consensus, count


def _others(level: Ints, pair: Ints, values: Floats) -> Floats:
    """Each rating's sum over its level, without any of its own rater's ratings of that item."""
    return np.bincount(level, values)[level] - np.bincount(pair, values)[pair]


def _counts(level: Ints, category: Ints, n_levels: int) -> Ints:
    k = int(category.max(initial=0)) + 1
    return np.bincount(level.astype(int) * k + category, minlength=n_levels * k).reshape(-1, k)


def _normal_scores(level: Ints, category: Ints, n_levels: int) -> Floats:
    """Of each answer, by how often each category was chosen within its level."""
    return normal_scores(_counts(level, category, n_levels))[level, category]


def constancy(ratings: Ratings) -> tuple[Floats, Bools]:
    """The share of each rater's commonest answer, and whether the items can't account for it."""
    participant, n_participants, k = (
        ratings.participant,
        len(ratings.participants),
        len(ratings.scale.values),
    )
    band = np.rint(ratings.category * min(1, (BANDS - 1) / max(k - 1, 1))).astype(int)
    counts = _counts(participant, band, n_participants)
    n, most, mode = counts.sum(axis=1), counts.max(axis=1), counts.argmax(axis=1)
    share = most / np.where(n > 0, n, np.nan)
    # How often the others gave that answer to the same items: on a floor, everyone is constant.
    by_item, pair = (
        _counts(ratings.item, band, len(ratings.items)),
        combinations([ratings.item, ratings.participant]),
    )
    own = np.bincount(pair, band == mode[participant])[pair]
    same = by_item[ratings.item, mode[participant]] - own
    others = _others(ratings.item, pair, np.ones(len(participant)))
    overall = (by_item.sum(axis=0)[mode] - most + 1) / (len(participant) - n + counts.shape[1] + 1)
    rates = (same + overall[participant]) / (others + 1)
    rate = np.bincount(participant, rates, n_participants) / np.maximum(n, 1)
    return share, nearly_constant(most, n, rate)
