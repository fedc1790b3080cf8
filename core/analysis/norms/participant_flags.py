"""Raters whose answers deserve a second look. No rule needs a fit, so no model changes a flag.

Each rule asks for a difference that is both large and beyond chance, so a rater who gave few
ratings is flagged only on strong evidence. docs/review.md states the rules.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betaln, gammaln

from ...arrays import Bools, Floats, Ints
from ...data.ratings import Ratings
from ...data.table import combinations
from ...models.normal import normal_scores

FEWEST = 6  # ratings, below which agreement isn't judged
CHANCE = 1.9  # standard errors
NEARLY_ALL = 0.9
BANDS = 11  # on a slider, "one answer" is one of this many bands
TOO_FAST = 1 / 3  # of the typical rater's time


@dataclass(frozen=True)
class Agreement:
    """Each rater's correlation with what the others made of the same items."""

    r: Floats  # NaN where it can't be judged
    expected: Floats  # for a typical rater with these items, who uses the scale as coarsely
    n: Ints

    def _z(self, against: Floats | float) -> Floats:
        fisher = np.arctanh(np.clip(self.r, -0.999, 0.999)) - np.arctanh(against)
        return fisher * np.sqrt(np.maximum(self.n - 3, 0))

    @property
    def follows_items(self) -> Bools:
        """Clearly better than answering blind."""
        return (self._z(0) > CHANCE) & (self.r > self.expected / 3)

    @property
    def reversed(self) -> Bools:
        return (self._z(0) < -2.5) & (self.r < -self.expected / 2)

    @property
    def disagrees(self) -> Bools:
        low = (self._z(self.expected) < -CHANCE) & (self.r < self.expected * 2 / 3)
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
    compared, n_raters = others > 0, len(trusted)
    rater, x = ratings.participant[compared], consensus[compared]
    n = np.bincount(rater, minlength=n_raters)

    def mean(values: Floats) -> Floats:
        return np.bincount(rater, values, n_raters) / np.maximum(n, 1)

    # Scoring each rater's answers by their own frequencies makes their thresholds irrelevant.
    y = _normal_scores(rater, ratings.category[compared], n_raters)
    x = x - mean(x)[rater]
    spread, fineness = np.sqrt(mean(x * x)), np.sqrt(mean(y * y))
    judged = (n >= FEWEST) & (spread > 1e-9) & (fineness > 1e-9)
    r = mean(x * y) / np.where(judged, spread * fineness, np.nan)
    if not (judged & trusted).any():
        return Agreement(r, np.zeros(n_raters), n)
    # r ≈ fineness · ρ, where the latent correlation ρ has ρ / √(1 − ρ²) = signal · spread.
    rho = np.clip(r / np.where(judged, fineness, np.nan), -0.99, 0.99)
    signal = max(np.median((rho / np.sqrt(1 - rho**2) / spread)[judged & trusted]), 0)
    return Agreement(r, fineness * signal * spread / np.hypot(1, signal * spread), n)


def _consensus(ratings: Ratings, trusted: Bools) -> tuple[Floats, Floats]:
    """For each rating, the other raters' view of its item, and the number of their ratings."""
    rater, n_raters = ratings.participant, len(trusted)
    score = _normal_scores(np.zeros_like(rater), ratings.category, 1)
    # Each rater's lean is taken out. Here and below, + 1 shrinks a mean of few ratings.
    lean = np.bincount(rater, score, n_raters) / (np.bincount(rater, minlength=n_raters) + 1)
    score -= lean[rater]
    weight, pair = trusted[rater].astype(float), _pairs(ratings)
    total, count = (_others(ratings.item, pair, x) for x in (weight * score, weight))
    view = total / (count + 1)
    if ratings.group is not None:  # groups may differ in earnest: lean on the rater's own
        cell = ratings.item + len(ratings.items) * ratings.group.cat.codes.to_numpy(int)[rater]
        view = (_others(cell, pair, weight * score) + view) / (_others(cell, pair, weight) + 1)
    return view, count


def _pairs(ratings: Ratings) -> Ints:
    return combinations([ratings.item, ratings.participant])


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
    rater, n_raters, k = ratings.participant, len(ratings.participants), len(ratings.scale.values)
    band = np.rint(ratings.category * min(1, (BANDS - 1) / max(k - 1, 1))).astype(int)
    counts = _counts(rater, band, n_raters)
    n, most, favourite = counts.sum(axis=1), counts.max(axis=1), counts.argmax(axis=1)
    share = most / np.where(n > 0, n, np.nan)
    # How often the others gave that answer to the same items: on a floor, everyone is constant.
    by_item, pair = _counts(ratings.item, band, len(ratings.items)), _pairs(ratings)
    own = np.bincount(pair, band == favourite[rater])[pair]
    same = by_item[ratings.item, favourite[rater]] - own
    others = _others(ratings.item, pair, np.ones(len(rater)))
    overall = (by_item.sum(axis=0)[favourite] - most + 1) / (len(rater) - n + counts.shape[1] + 1)
    rates = (same + overall[rater]) / (others + 1)
    rate = np.bincount(rater, rates, n_raters) / np.maximum(n, 1)
    constant = most >= NEARLY_ALL * (n + 1)  # allowing that the next answer might have differed
    constant[constant] = _chance_of_as_many(most[constant], n[constant], rate[constant]) < 0.005
    return share, constant


def _chance_of_as_many(most: Ints, n: Ints, rate: Floats) -> Floats:
    """A beta-binomial tail, since honest raters' own rates vary around the others'."""
    a, b = 20 * rate, 20 * (1 - rate)
    terms = n - most + 1
    who = np.repeat(np.arange(len(n)), terms)
    rest = np.arange(terms.sum()) - (terms.cumsum() - terms)[who]
    hits = n[who] - rest
    ways = gammaln(n[who] + 1) - gammaln(hits + 1) - gammaln(rest + 1)
    log = ways + betaln(a[who] + hits, b[who] + rest) - betaln(a, b)[who]
    return np.bincount(who, np.exp(log), len(n))


def speed(rater: Ints, time: Floats, n_raters: int) -> tuple[Floats, Bools]:
    """Each rater's median time, and whether it is clearly under a third of the typical rater's."""
    timed = np.isfinite(time) & (time >= 0)
    if not (time[timed] > 0).any():
        return np.full(n_raters, np.nan), np.zeros(n_raters, bool)
    rater, time = rater[timed], time[timed]
    median = pd.Series(time).groupby(rater).median().reindex(range(n_raters)).to_numpy()
    least = time[time > 0].min() / 2  # a time of 0 is below the clock's resolution
    centre = np.log(np.maximum(median, least))
    n = np.bincount(rater, minlength=n_raters)
    deviations = np.abs(np.log(np.maximum(time, least)) - centre[rater])[n[rater] > 1]
    # The usual factors, from a median deviation to an SD and from a mean's error to a median's
    within = 1.4826 * np.median(deviations) if len(deviations) else 0
    se = 1.2533 * within / np.sqrt(np.maximum(n, 1))
    return median, centre + CHANCE * se < np.nanmedian(centre) + np.log(TOO_FAST)
