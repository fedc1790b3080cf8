"""Intraclass correlations of the raw ratings, for any design of raters and items.

The variances of items, raters and noise come from Henderson's (1953) method I. Where every rater
rated every item, these are Shrout and Fleiss's (1979) ICC(2,1), ICC(2,k), ICC(3,1) and ICC(3,k).
"""

from dataclasses import dataclass

import numpy as np

from ...data.ratings import Ratings
from ...data.table import combinations


@dataclass(frozen=True)
class Intraclass:
    single: float  # agreement, for one rating
    average: float  # agreement, for an item's mean
    single_consistency: float  # the same, with raters' own means set aside
    average_consistency: float  # those count only as far as items had different raters
    raters_per_item: float  # the harmonic mean


def intraclass(ratings: Ratings) -> Intraclass | None:
    """A rater's repeats of an item count as one rating: their mean."""
    pair = combinations([ratings.item, ratings.participant])
    repeats = np.bincount(pair)
    y = np.bincount(pair, ratings.value) / repeats
    y -= y.mean()
    item, participant = np.zeros((2, len(y)), int)
    item[pair], participant[pair] = ratings.item, ratings.participant
    k, m = np.bincount(item), np.bincount(participant)
    n, a, b = len(y), np.count_nonzero(k), np.count_nonzero(m)
    if a < 2 or b < 2 or n == a or np.ptp(y) < 1e-12:
        return None

    by_item = np.sum(np.bincount(item, y) ** 2 / np.maximum(k, 1))
    by_participant = np.sum(np.bincount(participant, y) ** 2 / np.maximum(m, 1))
    # Each sum of squares' expected value, as multiples of the three variances.
    items, participants = k @ k / n, m @ m / n
    expected = np.array(
        [
            [n - items, a - participants, a - 1],
            [b - items, n - participants, b - 1],
            [n - items, n - participants, n - 1],
        ]
    )
    # Where nobody rated two items, raters can't be told from noise, and count as noise.
    terms = [0, 2] if b == n else [0, 1, 2]
    variances = np.zeros(3)
    squares = np.array([by_item, by_participant, y @ y])
    variances[terms] = np.linalg.lstsq(expected[np.ix_(terms, terms)], squares[terms])[0]
    between, raters, noise = variances.tolist()
    # The raters' estimate may be below zero, as in the textbook formulas, but no error's can be.
    between, total, noise = max(between, 0), max(raters + noise, 0), max(noise, 0)

    inverse = np.sum(1 / k[k > 0])
    overlap = (np.sum(np.bincount(participant, 1 / k[item]) ** 2) - inverse) / (a * (a - 1))
    unshared = max(raters, 0) * (inverse / a - overlap)
    errors = (total, total * inverse / a, noise, unshared + noise * inverse / a)
    shares = [float(between / (between + error)) if between else 0.0 for error in errors]
    return Intraclass(*[*shares, float(a / inverse)])
