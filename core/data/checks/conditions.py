"""A column that varies within items and moves the ratings, such as a Latin square's condition.

Pooled over it, an item's norm depends on which conditions it happened to be rated in. The test is
the F test for the column's levels, once items' and participants' means are taken out. Where each
participant has one level, the test is on participants' mean residuals.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from ...arrays import Ints
from ...findings import InputError, Remedy
from ...settings import Settings
from ..layout.contents import contents
from ..ratings import Ratings
from ..scale.known_labels import known_order
from ..table import Table, count_distinct, count_levels
from .duplicates import OCCASION

CONDITION = re.compile(r"cond|treatment|manip|bedingung", re.IGNORECASE)
MOST_RATINGS = 100_000  # more would tell nothing new
MOST_LEVELS = 8
MOST_NUMBERED_LEVELS = 3  # more numbers, under no such name, are likelier another rating
LEAST_LEVELS_EACH = 1.3  # for a column to vary within items, or within participants
# The greatest p and the least share of the residual variance, with and without such a name
EVIDENCE = {True: (0.05, 0.005), False: (0.001, 0.02)}


def check_conditions(
    table: Table, ratings: Ratings, free: Sequence[str], settings: Settings
) -> None:
    if ratings.row is None or settings.estimates_effects or settings.duplicates == "keep":
        return
    rows, item, participant, category = (
        each[:MOST_RATINGS]
        for each in (ratings.row, ratings.item, ratings.participant, ratings.category)
    )
    for column in free:
        held, is_named = contents(table, column), bool(CONDITION.search(column))
        is_response = len(held.numbers) > MOST_NUMBERED_LEVELS or known_order(held.labels or [""])
        if not 2 <= len(held) <= MOST_LEVELS or column in table.tool.own:
            continue
        if not is_named and (is_response or OCCASION.search(column)):
            continue
        level = pd.factorize(table.codes(column)[rows])[0]
        in_item, in_participant, in_category = (
            count_distinct(one, level) >= LEAST_LEVELS_EACH * count_distinct(one)
            for one in (item, participant, category)
        )
        if not (in_item and in_category and (in_participant or is_named)):
            continue
        p, share = _evidence(level, category, item, participant, in_participant)
        if p < EVIDENCE[is_named][0] and share > EVIDENCE[is_named][1]:
            split = "item" if in_participant and settings.item else "group"
            raise InputError(
                "condition_moves_ratings",
                "The column {column:name} ({values:names}) varies within items, and the ratings "
                "differ with it. What should the norms do about it?",
                remedies=[
                    Remedy("Give norms for each", {split: (*getattr(settings, split), column)}),
                    Remedy("Take out its effect", {"adjust": (*settings.adjust, column)}),
                    Remedy("Pool the ratings", {"trust": (*settings.trust, column)}),
                ],
                column=column,
                values=table.factor(column)[1],
            )


def _evidence(
    level: Ints, category: Ints, item: Ints, participant: Ints, is_within: bool
) -> tuple[float, float]:
    """The F test's p, and the share of the residual variance that the levels explain."""
    data = pd.DataFrame(np.column_stack([np.eye(count_levels(level))[level, 1:], category]))
    for factor in (item, participant) * 3 if is_within else (item,):
        data -= data.groupby(factor).transform("mean")
    used = count_distinct(item) + count_distinct(participant) if is_within else 1
    values = (data if is_within else data.groupby(participant).mean()).to_numpy()
    x, y = np.hsplit(values - values.mean(axis=0), [-1])
    coefficients, _, rank, _ = np.linalg.lstsq(x, y)
    left = len(y) - used - rank
    if left < 1 or not rank or not y.any():
        return 1, 0
    share = min(np.sum((x @ coefficients) ** 2) / np.sum(y**2), 1 - 1e-12)
    return fdtrc(rank, left, share / (1 - share) * left / rank), share
