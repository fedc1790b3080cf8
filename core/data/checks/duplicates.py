"""Rows that repeat others: copies, real repeats, or ratings of something else."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ... import limits
from ...arrays import Ints
from ...findings import InputError, Phrase, Remedy, caution, phrase
from ...settings import Settings
from ...settings.reading import BY_FILE, BY_ROW, Reading
from ..layout.contents import DISTINCT_SHARE
from ..layout.headings import bare_name
from ..table import Table, combinations, count_distinct, count_levels
from ..values import numbers

LEAST_ITEMS = 5  # for equal rows without IDs to be copies
LEAST_ROWS = 20  # distinct ones, for a repeated run of rows to be no chance
COPIED_SHARE = 0.4  # of the rows, in such a run
LEAST_CELLS = 40  # for two equal files to be copies
MOST_DISTINCT_PAIRS = 0.75  # participant-item pairs a row; with more, repeats are too few to ask
LEAST_SPLIT = 1.3  # how many times more pairs a column must tell apart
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
    if settings.participant == BY_ROW and len(answers) < LEAST_ITEMS and not settings.duplicates:
        return table  # with few items, different people give the same answers
    columns = (*ids, *answers, settings.time, *getattr(settings, "modelled_columns", ()))
    if getattr(settings, "estimates_effects", False):  # any column may be a condition
        columns = tuple(column for column in table.columns if column not in table.unnamed)
    keys = [table.codes(c) for c in columns if c and c in table.places]
    keys += [table.file] if settings.participant == BY_FILE else []
    # Most tables are cleared by their first row.
    copies_of_first = np.arange(len(table))
    for key in keys:
        copies_of_first = copies_of_first[key[copies_of_first] == key[0]]
    if settings.duplicates == "keep" or (len(copies_of_first) == 1 and not settings.duplicates):
        return table
    index = combinations(keys)
    sizes = np.bincount(index)
    times = int(np.gcd.reduce(sizes))
    if settings.duplicates == "drop":
        # A design's own repeats survive the removal of a whole copy.
        nth = pd.Series(index).groupby(index).cumcount().to_numpy()
        return table.without(nth >= (sizes[index] // times if times > 1 else 1), "copy of a row")
    if times > 1 and len(sizes) > 2:
        text = (
            "Every row appears {times}, as when data are pasted in again: {copy} repeats {first}."
        )
        often = "twice" if times == 2 else f"{times} times"
        raise _copies(
            phrase(text, times=often, copy=table.where(copies_of_first[1]), first=table.where(0))
        )
    # More may have been added after the copy.
    n = int(
        np.cumprod(index[copies_of_first[1] :] == index[: len(index) - copies_of_first[1]]).sum()
    )
    if count_levels(index) >= LEAST_ROWS and n >= COPIED_SHARE * len(table):
        text = "The first {n:,} rows appear again from {copy}, as when data are pasted in twice."
        raise _copies(phrase(text, n=n, copy=table.where(copies_of_first[1])))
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
        if (
            np.count_nonzero(cells) >= LEAST_CELLS
            and seen.setdefault(cells.tobytes(), file) != file
        ):
            copies[file] = seen[cells.tobytes()]
    if copies and not settings.duplicates:
        copy, original = next(iter(copies.items()))
        text = "Every row of {original} appears again in {copy}."
        raise _copies(phrase(text, original=table.origins[original], copy=table.origins[copy]))
    return table.without(np.isin(table.file, list(copies)), "copy of a file")


def _copies(problem: Phrase) -> InputError:
    return InputError(
        "copies",
        "{problem} Are these copies, or real repeats?",
        remedies=[
            Remedy("Copies: use each once", {"duplicates": "drop"}),
            Remedy("Real repeats: keep them all", {"duplicates": "keep"}),
        ],
        problem=problem,
    )


def checked_for_pooling(
    table: Table, keys: Sequence[Ints], others: Sequence[str], guessed: bool, settings: Settings
) -> Table:
    """Where raters meet each item several times, another column may say that these differ."""
    if settings.duplicates == "keep" or settings.estimates_effects or not others:
        return table
    pairs = count_distinct(*keys)
    if pairs > MOST_DISTINCT_PAIRS * len(table):
        return table
    splitting = []
    for column in others:
        index, words = table.factor(column)
        if 1 < len(words) <= limits.DIMENSIONS.most and not OCCASION.search(column):
            n = count_distinct(*keys, index)
            if n >= LEAST_SPLIT * pairs:
                splitting.append((column, words, n))
    for column, words, n in splitting:
        # A column of words that a guessed item leaves out may well be part of its name.
        wordy = guessed and np.isnan(numbers(words)).all()
        if (wordy or ASKED.fullmatch(bare_name(column))) and n > DISTINCT_SHARE * len(table):
            remedies = [Remedy("Dimensions, each with its own norms", {"dimension": column})]
            if settings.item:
                remedies.append(
                    Remedy("Part of the item's name", {"item": (*settings.item, column)})
                )
            raise InputError(
                "what_are_repeats",
                "Participants rated each item once for each {column:name}: {values:names}. What "
                "are these?",
                remedies=[*remedies, Remedy("Repeats of one rating", {"duplicates": "keep"})],
                column=column,
                values=words,
            )
    if not splitting:
        return table
    return table.noting(
        caution(
            "repeats_pooled",
            "Participants rated the same item on rows that differ in {columns:names or}, and "
            "these are pooled. If they are different items, add that column to the item's name.",
            columns=[column for column, *_ in splitting],
        )
    )
