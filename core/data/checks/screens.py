"""Rows of an experiment's log that hold something other than ratings."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...findings import InputError, Remedy
from ...settings import Settings
from ...words import counted, quoted
from ..rows.usable import answered
from ..table import Table


def check_one_kind(table: Table, columns: Sequence[str], settings: Settings) -> None:
    """jsPsych and Gorilla log every screen, and a 'Continue' button's 0 looks like a rating."""
    is_jspsych = {"trial_type", "trial_index"} <= set(table.columns)
    kinds = ["trial_type", "task"] if is_jspsych else ["Zone Type", "Response Type"]
    if settings.keep or not (is_jspsych or "Event Index" in table.places):
        return
    rows = np.flatnonzero(answered(table, columns, np.arange(len(table))))
    levels = {c: pd.Series(table.codes(c)[rows]).value_counts() for c in kinds if c in table.places}
    remedies = []
    for column, sizes in levels.items():
        if len(sizes) > 1:
            rules = [f"{column}={word}" for word in table.words(sizes.index.to_numpy())]
            remedies += [
                Remedy(f"Only {quoted(rule)} ({counted(n, 'row')})", {"keep": (rule,)})
                for rule, n in zip(rules[:6], sizes, strict=False)
            ]
            everything = Remedy("All of them are ratings", {"keep": tuple(rules)})
    if remedies:
        raise InputError(
            "several_kinds_of_screen",
            "The responses come from several kinds of screen. Which rows are the ratings?",
            remedies=[*remedies, everything],
            asks="keep",
        )
