"""Ratings that are listed in one cell for each item, as in '2,2,4,1'."""

import re
from itertools import chain

import numpy as np

from ...findings import caution
from ..layout.headings import columns_named_for
from ..table import Table

MOST_COLUMNS = 50
LIST = re.compile(r"[\[(]?(-?\d{1,3}(\.\d+)?((\s*[,;|]\s*|\s+)-?\d{1,3}(\.\d+)?)*)[\])]?")


def with_lists_split(table: Table) -> Table:
    """A row for each rating. A place in a list is no rater, so each has its own ID."""
    if len(table.columns) > MOST_COLUMNS or columns_named_for(table.columns, "participant"):
        return table
    for column in chain.from_iterable(columns_named_for(table.columns, "rating")):
        first = [word for word in table.words(table.codes(column)[:20]) if word]
        # Two numbers around a comma may be one with decimals.
        if not first or 2 * sum(len(_parts(word)) > 2 for word in first) <= len(first):
            continue
        index, words = table.factor(column)
        lists = [_parts(word) for word in words]
        table, part = table.repeated(index, np.array([len(one) for one in lists]))
        ids = [str(n + 1) for n in range(len(table))]
        table = table.with_column(column, part, list(chain.from_iterable(lists)))
        text = (
            "The ratings are listed in the cells of {column:name}, with no raters. Each counts as "
            "a different rater's, so raters' styles can't be allowed for."
        )
        table = table.with_column("participant", np.arange(len(table)), ids)
        return table.noting(caution("ratings_listed", text, column=column))
    return table


def _parts(text: str) -> list[str]:
    return re.split(r"[\s,;|]+", found[1]) if (found := LIST.fullmatch(text)) else [text]
