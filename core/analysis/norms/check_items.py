"""Check items among a dimension's ratings."""

import numpy as np

from ...arrays import Bools, Ints
from ...data.ratings import Ratings
from ...settings.screening import Exclusion
from ..screening import check_items


def right_answers(ratings: Ratings, settings: Exclusion) -> dict[int, Bools]:
    """For each check item's row, which of the scale's categories are right."""
    if not settings.check_item:
        return {}
    items, reverse = ratings.item_names(), ratings.name in getattr(settings, "reverse", ())
    scales = [ratings.scale] * len(items)
    return check_items.right_answers(
        settings, items, scales, ratings.name, ratings.other_dimensions, reverse
    )


def missed_checks(ratings: Ratings, answers: dict[int, Bools]) -> tuple[Ints, Ints]:
    """How many check items each rater answered wrongly, and how many they answered."""
    rows = np.array(sorted(answers))
    asked = np.isin(ratings.item, rows)
    right = np.array([answers[row] for row in rows])
    wrong = ~right[np.searchsorted(rows, ratings.item[asked]), ratings.category[asked]]
    who, n = ratings.participant[asked], len(ratings.participants)
    return np.bincount(who[wrong], minlength=n), np.bincount(who, minlength=n)
