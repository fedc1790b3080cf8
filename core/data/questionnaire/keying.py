"""Whether the answers bear the key out."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np

from ...arrays import Floats, Ints
from ...findings import Finding, InputError, Remedy, caution, note, phrase
from .key import Key

MOST_PEOPLE = 5_000  # enough to tell a correlation's sign
LEAST_CORRELATION = 0.1
FEWEST_TO_UNSETTLE = 30
CLEAR_Z = 2  # standard errors from 0


@dataclass(frozen=True)
class Keying:
    doubtful: dict[str, float]  # items that run against their scale as keyed, and how strongly
    undecided: tuple[
        tuple[str, ...], ...
    ]  # scales' items of which either half may be the wrong one
    unconfirmed: tuple[str, ...]  # items whose direction these few answers can't tell
    looks_reverse_scored: bool


def check_keying(category: Ints, key: Key, is_settled: bool = False) -> Keying:
    """`category` is persons × items as the people answered, negative for no answer.

    A key that `is_settled` by earlier results is questioned only by many people's answers.
    """
    if is_settled and len(category) < FEWEST_TO_UNSETTLE:
        return Keying({}, (), (), looks_reverse_scored=False)
    r, n = _correlations(category[:: ceil(len(category) / MOST_PEOPLE)])
    clear = np.maximum(LEAST_CORRELATION, CLEAR_Z / np.sqrt(n.clip(1)))
    sign, scale = np.where(key.reverse, -1, 1), key.scale
    doubtful: dict[str, float] = {}
    undecided, unconfirmed = [], []
    for j in np.unique(scale):
        own = np.flatnonzero((scale == j) & (r.diagonal() > 0))
        if len(own) < 2:
            continue
        items = [key.items[item] for item in own]
        keyed = r[np.ix_(own, own)] * np.outer(sign[own], sign[own])
        # Several wrong items would hide one another, so each is compared with the rest as they
        # should be keyed. The majority says which way the scale runs.
        turn = np.where(np.linalg.eigh(keyed)[1][:, -1] < 0, -1, 1)
        turn *= np.sign(turn.sum()) or turn[0]
        rest = turn * (1 - np.eye(len(own)))
        with_rest = (keyed * rest).sum(axis=1) / np.sqrt((rest @ keyed * rest).sum(axis=1).clip(1))
        against = (turn < 0) & (with_rest < -clear[own])
        doubtful |= {items[k]: float(with_rest[k]) for k in np.flatnonzero(against)}
        if against.any() and not turn.sum():
            undecided.append(tuple(items))
        # With many people, an item that goes neither way is weak, which the items' table says.
        unsure = ~against & (with_rest < clear[own]) & (clear[own] > LEAST_CORRELATION)
        unconfirmed += [items[k] for k in np.flatnonzero(unsure)]
    reverse_scored = _looks_reverse_scored(r, clear, key)
    return Keying(
        doubtful, tuple(undecided), () if is_settled else tuple(unconfirmed), reverse_scored
    )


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


def item_counts(category: Ints, n_categories: int) -> Ints:
    """Items × categories, from persons × items with −1 for no answer."""
    return np.array([np.bincount(x + 1, minlength=n_categories + 1)[1:] for x in category.T])


def keying_notes(keying: Keying, reverse_scored: str | None) -> Iterator[Finding]:
    if keying.looks_reverse_scored and reverse_scored is None:
        raise InputError(
            "looks_reverse_scored",
            "The data look reverse-scored already: the reversed items rise with the rest of their "
            "scales, where raw answers would fall. Reversing them twice would spoil every score.",
            remedies=[
                Remedy("They are reverse-scored already", {"reverse_scored": "yes"}),
                Remedy("They are the answers as given", {"reverse_scored": "no"}),
            ],
        )
    tied = {item for items in keying.undecided for item in items}
    if named := {item: r for item, r in keying.doubtful.items() if item not in tied}:
        yield caution(
            "key_disagrees",
            "The key disagrees with the answers for {n:count item}, which as keyed would run "
            "against the rest of the scale: {items:list}. Check the wording, and whether the file "
            "has it reverse-scored already. A wrong key gives wrong scores.",
            n=len(named),
            items=[phrase("{item} (r = {r:signed})", item=item, r=r) for item, r in named.items()],
        )
    for items in keying.undecided:
        yield caution(
            "key_disagrees_either_way",
            "As keyed, {one:list} would run against {other:list}. The answers can't tell which "
            "side is mis-keyed, so check the wording of both. A wrong key gives wrong scores.",
            one=[item for item in items if item not in keying.doubtful],
            other=[item for item in items if item in keying.doubtful],
        )
    if keying.unconfirmed:
        yield note(
            "keying_unconfirmed",
            "With so few people, the answers can't tell whether {items:list 10} {n:is/are} keyed "
            "the right way round. Check the wording.",
            items=keying.unconfirmed,
            n=len(keying.unconfirmed),
        )
