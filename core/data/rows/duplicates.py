"""Rows that repeat others: copies, real repeats, or ratings of something else."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...arrays import Ints
from ...findings import InputError, Remedy
from ...settings import Settings
from ...settings.reading import BY_FILE, BY_ROW, Reading
from ..layout.headings import plain
from ..scale.values import numbers
from ..table import Table, combinations, count, count_distinct, named, quoted

ASKED = re.compile(
    r"(rating|question)?(dimension|scale|attribute|property|trait|measure|variable|question|task"
    r"|aspect|modality|type)(name|type)?"
)
OCCASION = re.compile(
    r"block|session|phase|time|trial|rep|day|date|wave|run|round|occasion|order|test|visit|half",
    re.IGNORECASE,
)


def without_copies(
    table: Table, ids: Sequence[str], answers: Sequence[str], settings: Reading
) -> Table:
    """Data pasted twice would halve every variance."""
    if settings.participant == BY_ROW and len(answers) < 5 and not settings.duplicates:
        return table  # with few items, different people give the same answers
    keys = [table.codes(c) for c in (*ids, *answers, settings.time) if c and c in table.places]
    keys += [table.file] if settings.participant == BY_FILE else []
    # Most tables are cleared by their first row.
    twins = np.arange(len(table))
    for key in keys:
        twins = twins[key[twins] == key[0]]
    if settings.duplicates == "keep" or (len(twins) == 1 and not settings.duplicates):
        return table
    index = combinations(keys)
    sizes = np.bincount(index)
    times = int(np.gcd.reduce(sizes))
    if settings.duplicates == "drop":
        # A design's own repeats survive the removal of a whole copy.
        nth = pd.Series(index).groupby(index).cumcount().to_numpy()
        return table.without(nth >= (sizes[index] // times if times > 1 else 1), "copy of a row")
    if times > 1 and len(sizes) > 2:
        raise _copies(
            f"Every row appears {'twice' if times == 2 else f'{times} times'}, as when data are "
            f"pasted in again: {table.where(twins[1])} repeats {table.where(0)}."
        )
    # More may have been added after the copy.
    n = int(np.cumprod(index[twins[1] :] == index[: len(index) - twins[1]]).sum())
    if count(index) >= 20 and n >= 0.4 * len(table):
        raise _copies(
            f"The first {n:,} rows appear again from {table.where(twins[1])}, as when data are "
            "pasted in twice."
        )
    return table


def without_copied_files(table: Table, settings: Reading) -> Table:
    """A download made twice would otherwise be a second participant."""
    if len(table.origins) < 2 or settings.duplicates == "keep":
        return table
    ends = np.searchsorted(table.file, np.arange(len(table.origins) + 1))
    seen: dict[bytes, int] = {}
    copies = {}
    for file in range(len(table.origins)):
        cells = table.cells[ends[file] : ends[file + 1]]
        # Two people may well agree on a few items.
        if np.count_nonzero(cells) >= 40 and seen.setdefault(cells.tobytes(), file) != file:
            copies[file] = seen[cells.tobytes()]
    if copies and not settings.duplicates:
        copy, original = next(iter(copies.items()))
        raise _copies(
            f"Every row of {table.origins[original]} appears again in {table.origins[copy]}."
        )
    return table.without(np.isin(table.file, list(copies)), "copy of a file")


def _copies(problem: str) -> InputError:
    return InputError(
        f"{problem} Are these copies, or real repeats?",
        [
            Remedy("Copies: use each once", {"duplicates": "drop"}),
            Remedy("Real repeats: keep them all", {"duplicates": "keep"}),
        ],
    )


def checked_for_pooling(
    table: Table, keys: Sequence[Ints], used: set[str | None], guessed: bool, settings: Settings
) -> Table:
    """Where raters meet each item several times, another column may say that these differ."""
    others = [column for column in table.columns if column not in used]
    if settings.duplicates == "keep" or not 0 < len(others) <= 200:
        return table
    pairs = count_distinct(*keys)
    if pairs > 0.75 * len(table):
        return table
    telling = []
    for column in others:
        index, words = table.factor(column)
        if 1 < len(words) <= 100 and not OCCASION.search(column):
            n = count_distinct(*keys, index)
            if n >= 1.3 * pairs:
                telling.append((column, words, n))
    for column, words, n in telling:
        # A column of words that a guessed item leaves out may well be part of its name.
        wordy = guessed and np.isnan(numbers(words)).all()
        if (wordy or ASKED.fullmatch(plain(column))) and n > 0.9 * len(table):
            remedies = [Remedy("Dimensions, each with its own norms", {"dimension": column})]
            if settings.item:
                remedies.append(
                    Remedy("Part of the item's name", {"item": (*settings.item, column)})
                )
            raise InputError(
                f"Participants rated each item once for each {quoted(column)}: {named(words)}. "
                "What are these?",
                [*remedies, Remedy("Repeats of one rating", {"duplicates": "keep"})],
            )
    if not telling:
        return table
    return table.noting(
        f"Participants rated the same item on rows that differ in "
        f"{named([column for column, *_ in telling], last='or')}, and these are pooled. If they "
        "are different items, add that column to the item's name.",
        caution=True,
    )
