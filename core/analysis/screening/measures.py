"""Measures of how a participant answered, which need no model. docs/review.md states the rules."""

import numpy as np
import pandas as pd
from scipy.special import betaln, gammaln

from ...arrays import Bools, Floats, Ints

CRITICAL_Z = 1.9  # standard errors that a difference must exceed
NEARLY_ALL = 0.9
FEWEST_FOR_CONSTANT = 9  # with fewer answers, none can make up NEARLY_ALL · (n + 1) of them
TOO_FAST = 1 / 3  # of the typical participant's time


def longest_run(participant: Ints, category: Ints, n_participants: int) -> Ints:
    """The most identical answers that each participant gave in a row, in the order given here."""
    order = np.argsort(participant, kind="stable")
    participant, category = participant[order], category[order]
    changes = (np.diff(participant, prepend=-1) != 0) | (np.diff(category, prepend=-1) != 0)
    starts = np.flatnonzero(changes)
    longest = np.zeros(n_participants, int)
    np.maximum.at(longest, participant[starts], np.diff(starts, append=len(order)))
    return longest


def completion(participant: Ints, item: Ints, n_participants: int) -> Floats:
    """Each participant's answers, as a share of a full set.

    A file seldom says how many items someone was given, and lists differ in length. So an item's
    full set is the 90th percentile of the numbers of answers of those who answered it, and a
    participant's is the median over their items.
    """
    n = np.bincount(participant, minlength=n_participants)
    of_item = _quantiles(item, n[participant], int(item.max()) + 1, 0.9)
    full = _quantiles(participant, of_item[item], n_participants, 0.5)
    return np.minimum(n / np.maximum(full, 1), 1)


def _quantiles(level: Ints, values: Ints, n_levels: int, share: float) -> Ints:
    """A quantile of whole numbers within each level, or 0 for a level with none, by one sort."""
    base, n = int(values.max()) + 1, np.bincount(level, minlength=n_levels)
    ordered = np.sort(level.astype(np.int64) * base + values)
    place = np.cumsum(n) - n + np.rint(share * (n - 1)).astype(int)
    return np.where(n > 0, ordered[place.clip(0, len(ordered) - 1)] % base, 0)


def nearly_constant(most: Ints, n: Ints, rate: Floats) -> Bools:
    """Whether `most` of n answers are nearly all, and too many for the others' `rate` of them."""
    constant = most >= NEARLY_ALL * (n + 1)  # allowing that the next answer might have differed
    most, n, rate = most[constant], n[constant], rate[constant]
    # An honest participant's own rate varies around the others', so the count is beta-binomial.
    # scipy.stats has this tail, but would add a third of a second to every run.
    a, b, terms = 20 * rate, 20 * (1 - rate), n - most + 1
    who = np.repeat(np.arange(len(n)), terms)
    rest = np.arange(terms.sum()) - (terms.cumsum() - terms)[who]
    hits = n[who] - rest
    ways = gammaln(n[who] + 1) - gammaln(hits + 1) - gammaln(rest + 1)
    log = ways + betaln(a[who] + hits, b[who] + rest) - betaln(a, b)[who]
    constant[constant] = np.bincount(who, np.exp(log), len(n)) < 0.005
    return constant


def speed(participant: Ints, time: Floats, n_participants: int) -> tuple[Floats, Bools]:
    """Each participant's median time, and whether it is clearly under a third of the usual."""
    timed = np.isfinite(time) & (time >= 0)
    if not (time[timed] > 0).any():
        return np.full(n_participants, np.nan), np.zeros(n_participants, bool)
    participant, time = participant[timed], time[timed]
    median = pd.Series(time).groupby(participant).median().reindex(range(n_participants)).to_numpy()
    least = time[time > 0].min() / 2  # a time of 0 is below the clock's resolution
    centre = np.log(np.maximum(median, least))
    n = np.bincount(participant, minlength=n_participants)
    deviations = np.abs(np.log(np.maximum(time, least)) - centre[participant])[n[participant] > 1]
    # The usual factors, from a median deviation to an SD and from a mean's error to a median's
    within = 1.4826 * np.median(deviations) if len(deviations) else 0
    se = 1.2533 * within / np.sqrt(np.maximum(n, 1))
    return median, centre + CRITICAL_Z * se < np.nanmedian(centre) + np.log(TOO_FAST)
