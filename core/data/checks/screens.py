"""Rows of an experiment's log that hold something other than ratings."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ... import limits
from ...findings import InputError, Remedy
from ...settings import Settings
from ...settings.reading import BY_ROW
from ...words import counted, quoted
from ..grid import EMPTY
from ..layout.contents import contents
from ..layout.roles import filter_columns
from ..rows.usable import answered
from ..scale.known_labels import key
from ..table import Table

PRACTICE_VALUE = re.compile(r"(practi[cs]e|training|warm ?up|übung)( trials?| block)?")


def check_one_kind(table: Table, columns: Sequence[str], settings: Settings) -> None:
    """An experiment logs every screen, and a 'Continue' button's 0 looks like a rating."""
    screens = [column for column in table.tool.screens if column in table.places]
    decided = {
        *filter_columns(table, settings),
        *settings.trust,
        settings.dimension,
        *settings.item,
    }
    if not screens or decided.intersection(screens):
        return
    rows = np.flatnonzero(answered(table, columns, np.arange(len(table))))
    offers = []
    for column in screens:
        kinds = pd.Series(table.codes(columns[0])[rows]).groupby(table.codes(column)[rows])
        sizes = kinds.agg(["size", "nunique"])
        for word, (n, n_values) in zip(table.words(sizes.index), sizes.to_numpy(), strict=True):
            rule = f"{column}={word}"
            label = f"Only {quoted(rule)} ({counted(n, 'row')})"
            is_rated = 1 < n_values <= limits.CATEGORIES.most
            if len(sizes) > 1:
                offers.append(
                    (is_rated, n, column, Remedy(label, {"keep": (*settings.keep, rule)}))
                )
    if offers:
        offers.sort(key=lambda offer: offer[:2], reverse=True)
        raise InputError(
            "several_kinds_of_screen",
            "The responses come from several kinds of screen. Which rows are the ratings?",
            remedies=[
                *(remedy for *_, remedy in offers[:8]),
                Remedy("All of them are ratings", {"trust": (*settings.trust, offers[0][2])}),
            ],
            asks="keep",
        )


def check_no_practice(
    table: Table, columns: Sequence[str], free: Sequence[str], settings: Settings
) -> None:
    """Ask about ratings from a practice loop, or on rows that a column calls practice."""
    if settings.participant == BY_ROW:
        return
    participant = (
        table.codes(name) if (name := settings.participant) in table.places else table.file
    )
    for column in free:
        if column in table.tool.practice:
            is_practice = table.codes(column) != EMPTY
            change = {"keep": (*settings.keep, f"{column}=")}
        elif (held := contents(table, column)).kind == "labels" and (
            label := next(filter(PRACTICE_VALUE.fullmatch, held.labels), None)
        ):
            word = next(word for word in table.distinct(column) if key(word) == label)
            is_practice = table.having(column, [word])
            change = {"drop": (*settings.drop, f"{column}={word}")}
        else:
            continue
        n = int(answered(table, columns, np.flatnonzero(is_practice)).sum())
        # Where participants have only such rows, 'training' is their group.
        if n and np.isin(participant[is_practice], participant[~is_practice]).any():
            raise InputError(
                "practice_trials",
                "By the column {column:name}, {n:count row} of ratings {n:is/are} from practice. "
                "Should they count?",
                remedies=[
                    Remedy("Leave out the practice", change),
                    Remedy("They count", {"trust": (*settings.trust, column)}),
                ],
                column=column,
                n=n,
            )
