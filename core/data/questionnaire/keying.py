"""Whether the answers bear the key out."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from ...arrays import Floats, Ints
from .key import Key

MOST_PEOPLE = 5_000  # enough to tell a correlation's sign
LEAST_CORRELATION = 0.1


@dataclass(frozen=True)
class Keying:
    doubtful: dict[str, float]  # items that run against their scale as keyed, and how strongly
    looks_reverse_scored: bool


def check_keying(category: Ints, key: Key) -> Keying:
    """`category` is persons × items as the people answered, negative for no answer."""
    r, n = _correlations(category[:: ceil(len(category) / MOST_PEOPLE)])
    clear = np.maximum(LEAST_CORRELATION, 2.5 / np.sqrt(n.clip(1)))
    sign, scale = np.where(key.reverse, -1, 1), key.scale
    doubtful = {}
    for j in np.unique(scale):
        own = np.flatnonzero(scale == j)
        keyed = r[np.ix_(own, own)] * np.outer(sign[own], sign[own])
        # Several wrong items would hide one another, so each is compared with the rest as they
        # should be keyed. The majority, or else the first item, says which way the scale runs.
        turn = np.where(np.linalg.eigh(keyed)[1][:, -1] < 0, -1, 1)
        turn *= np.sign(turn.sum()) or turn[0]
        for place in np.flatnonzero(turn < 0):
            rest = np.where(np.arange(len(own)) == place, 0, turn)
            with_rest = keyed[place] @ rest / np.sqrt(max(rest @ keyed @ rest, 1))
            if with_rest < -clear[own[place]]:
                doubtful[key.items[own[place]]] = float(with_rest)
    return Keying(doubtful, _looks_reverse_scored(r, clear, key))


def _looks_reverse_scored(r: Floats, clear: Floats, key: Key) -> bool:
    """Nearly every reversed item rises with its scale's plain ones, much as those do together."""
    partners = (key.scale[:, None] == key.scale) & ~key.reverse & ~np.eye(len(r), dtype=bool)
    has = partners.any(axis=1)
    typical = (r * partners).sum(axis=1) / partners.sum(axis=1).clip(1)
    back, plain = typical[has & key.reverse], typical[has & ~key.reverse]
    if len(back) < 3:  # too few to tell from a slip in the key
        return False
    enough = max(np.median(clear) / 2, LEAST_CORRELATION, plain.mean() / 2 if len(plain) else 0)
    return bool(np.mean(back > 0) >= 0.8 and back.mean() > enough)


def _correlations(category: Ints) -> tuple[Floats, Ints]:
    """Between items, over the people who answered both; and each item's number of answers."""
    given = (category >= 0).astype(float)
    n = given.sum(axis=0)
    centred = (category - (category * given).sum(axis=0) / n.clip(1)) * given
    squares = (centred**2).T @ given
    return centred.T @ centred / np.sqrt(squares * squares.T).clip(1e-9), n.astype(int)


def shorter_ranges(category: Ints, key: Key, n_categories: int) -> dict[str, tuple[int, int]]:
    """Items that seem to have had fewer categories than the rest, with their lowest and highest.

    Answers that merely keep to one end thin out towards the other. These stop dead: so many are in
    their last category that, at a quarter of the other items' rate, some would have gone past it.
    """
    table = item_counts(category, n_categories)
    everyone = table.sum(axis=0)
    found: dict[str, tuple[int, int]] = {}
    each_item = [np.array([item]) for item in range(len(table))]
    each_scale = [np.flatnonzero(key.scale == j) for j in range(len(key.scales))]
    for own in each_item + each_scale:
        mine = table[own].sum(axis=0)
        used, others = np.flatnonzero(mine), everyone - mine
        if len(used) < 2:
            continue
        low, high = int(used[0]), int(used[-1])
        for edge, beyond in (low, others[:low].sum()), (high, others[high + 1 :].sum()):
            if mine[edge] * np.log1p(min(beyond / (others[edge] + 1), 2) / 4) > np.log(1e5):
                found |= dict.fromkeys(np.array(key.items)[own].tolist(), (low, high))
    return found


def item_counts(category: Ints, n_categories: int) -> Ints:
    """Items × categories, from persons × items with −1 for no answer."""
    return np.array([np.bincount(x + 1, minlength=n_categories + 1)[1:] for x in category.T])
