"""Tables with a row per item, such as the items' wording, joined to a questionnaire's."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ...data.read.files import Source
from ..norms.item_tables import joined_columns
from .result import Scores


def with_item_tables(scores: Scores, sources: Sequence[Source]) -> Scores:
    if not sources:
        return scores
    values, notes = joined_columns(scores.items[["item"]], ["item"], sources, list(scores.items))
    items = pd.concat([scores.items, values], axis=1)
    return replace(scores, items=items, notes=(*scores.notes, *notes))
