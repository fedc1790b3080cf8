"""What the figures show of one item or one rater, beyond the tables."""

import numpy as np

from ...arrays import Bools, Floats
from ...models.ep.item_thresholds import ItemThresholdsFit
from ...models.ep.person_thresholds import PersonFit
from ...models.ep.unequal import UnequalFit
from .result import Norms

_CHUNK = 20_000  # ratings whose probabilities are held at once


def response_shares(norms: Norms, which: Bools) -> tuple[Floats, Floats]:
    """The observed share of each response among these ratings, and the share predicted for them."""
    ratings, fit, rows = norms.ratings, norms.fit, np.flatnonzero(which)
    observed = np.bincount(ratings.category[rows], minlength=len(ratings.scale.values))
    predicted = np.zeros(len(observed))
    for part in np.array_split(rows, 1 + len(rows) // _CHUNK):
        p = fit.probabilities(ratings.item[part], ratings.participant[part])
        predicted[fit.design.positions] += p.sum(axis=0)
    return observed / len(rows), predicted / len(rows)


def item_cuts(norms: Norms, item: int) -> Floats:
    """The thresholds by which a typical rater judges this item."""
    own = own_thresholds(norms, "items")
    return norms.fit.thresholds.value if own is None else own[item]


def participant_cuts(norms: Norms, participant: int) -> Floats:
    """A rater's thresholds, less what their group or their slope adds to the average item."""
    fit, items = norms.fit, np.flatnonzero(norms.fit.design.item_counts)
    added = fit.covariates.shift(items, np.full(len(items), participant)) if fit.covariates else 0
    return fit.cuts(np.array([participant]))[0] - np.mean(added)


def own_thresholds(norms: Norms, kind: str) -> Floats | None:
    """A row of thresholds for each of the "items" or "participants", if the model has them."""
    fit = norms.fit
    if kind == "items":
        return fit.own.thresholds.value if isinstance(fit, ItemThresholdsFit) else None
    own = fit.own if isinstance(fit, PersonFit | UnequalFit) else None
    return own.thresholds.value if own else None
