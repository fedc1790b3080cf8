"""Items whose norms deserve a second look."""

import numpy as np
import pandas as pd

from ...arrays import Bools
from ...data.ratings import Ratings
from ..screening.exclusion import flag_text

FEW_RATINGS = 5
FEW_KNEW = 0.5


def item_rules(ratings: Ratings) -> dict[str, Bools]:
    """For each flag, which items have it."""
    n_items = len(ratings.items)
    n = np.bincount(ratings.item, minlength=n_items)

    def all_chose(category: int) -> Bools:
        chose = np.bincount(ratings.item[ratings.category == category], minlength=n_items)
        return (chose == n) & (n > 0)

    known = ratings.item_details.get("share_known")
    return {
        # Few in absolute terms, or under half of this study's median.
        "few ratings": n < max(FEW_RATINGS, np.median(n) / 2),
        "few knew it": np.zeros(n_items, bool) if known is None else known.to_numpy() < FEW_KNEW,
        # Nobody went beyond the lowest category in use, so that is the floor that the model sees.
        "floor": all_chose(ratings.category.min()),
        "ceiling": all_chose(ratings.category.max()),
    }


def item_flags(ratings: Ratings) -> pd.Series:
    return flag_text(item_rules(ratings))
