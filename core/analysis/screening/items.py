"""Leaving out items by rules on the columns of their table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...arrays import Ints
from ...findings import InputError, Remedy
from .flow import Step
from .rules import Rule


def drop_items(
    table: pd.DataFrame, answers: Ints, rules: Sequence[Rule]
) -> tuple[Ints, list[Step]]:
    """For each item, the place of the first rule that it meets, or −1; and a step for each rule.

    `answers` is each item's number of answers. An item with none has nothing to lose, and stays.
    """
    first, steps = np.full(len(table), -1), []
    for place, rule in enumerate(rules):
        column, candidates = table[rule.column], (first < 0) & (answers > 0)
        dropped = rule.matches(column) & candidates
        first[dropped] = place
        lost, unjudged = int(answers[dropped].sum()), int(column[candidates].isna().sum())
        steps.append(Step("item rule", rule.text, 0, lost, int(dropped.sum()), unjudged=unjudged))
    if not answers[first < 0].any():
        undo = Remedy("Keep every item", {"drop_item_if": ()})
        template = "These rules drop every item, so there is nothing to fit."
        raise InputError("every_item_dropped", template, remedies=[undo])
    return first, steps
