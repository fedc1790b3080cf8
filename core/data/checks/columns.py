"""Columns that may have another role than the one that they were given."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

import numpy as np
import pandas as pd

from ...findings import InputError, Remedy
from ...settings import Settings
from ...settings.reading import BY_ROW
from ...words import quoted
from ..grid import EMPTY
from ..layout.columns import numbering
from ..layout.headings import BACKGROUND, SUMMARY, bare_name
from ..scale.off_scale import ignoring
from ..scale.responses import DistinctResponses
from ..scale.spans import span_around
from ..table import Table, named
from ..values import numbers, written

LEAST_ROWS = 8  # for a column's few values to say anything
LEAST_ROWS_FOR_IDS = 10  # in fewer, any column's values may all differ
LEAST_OWN_VALUES = 3  # values that the other columns lack, for a column to be questioned
MOST_POINTS = 11  # on a scale that isn't a slider


def check_all_rated(table: Table, columns: Sequence[str], settings: Settings) -> None:
    """A consent box, a gender code or a total looks like a rating. Yet 'total' may be a rated word,
    so a name alone counts only at either end of the columns."""

    def is_named(column: str) -> bool:
        name = bare_name(column)
        return bool(BACKGROUND.fullmatch(name) or SUMMARY.fullmatch(name)) and "check" not in name

    odd = {*takewhile(is_named, columns), *takewhile(is_named, reversed(columns))}
    if len(table) >= LEAST_ROWS and len(columns) >= 4:
        has = {c: set(pd.unique(table.codes(c)[:2000]).tolist()) - {EMPTY} for c in columns}
        shared = Counter(code for codes in has.values() for code in codes)
        usual = np.median([len(codes) for codes in has.values()])
        for column, codes in has.items() if usual > 2 else ():
            is_alone = len(codes) == 1 and shared[min(codes)] == 1 and table.codes(column).all()
            if is_alone or (0 < len(codes) <= 2 and is_named(column)):
                odd.add(column)
    if found := [c for c in columns if c in odd and c not in settings.trust]:
        raise InputError(
            "odd_rating_columns",
            "The columns of ratings include {columns:names}, which may be something else, such as "
            "a total or a fact about the rater. Are these ratings?",
            remedies=[
                Remedy(f"Leave out {named(found, 3)}", {"ignore": (*settings.ignore, *found)}),
                Remedy("They are ratings", {"trust": (*settings.trust, *found)}),
            ],
            columns=found,
        )


def check_columns_alike(responses: DistinctResponses) -> None:
    """Row numbers, ages or means among a wide table's ratings would stretch the scale unseen."""
    settings = responses.settings
    if len(responses.columns) < 3 or responses.own(settings.scale + settings.labels):
        return
    is_code = responses.meant_by(responses.own(settings.missing + settings.unknown))
    values = np.where(is_code, np.nan, numbers(responses.texts))
    distinct, index = np.unique(values, return_inverse=True)
    is_rating = ~np.isnan(distinct)
    counts = np.bincount(index, responses.counts)
    could_be_rare = is_rating & (counts <= 2 * len(responses.cells))
    if is_rating.sum() < 5 or could_be_rare.sum() < LEAST_OWN_VALUES:
        return
    has = [np.unique(index[answers]) for answers in responses.by_column()]
    is_rare = is_rating & (np.bincount(np.concatenate(has)) <= (1 if len(has) < 6 else 2))
    is_common = is_rating & ~is_rare
    stray = [
        name
        for name, own in zip(responses.columns, has, strict=True)
        if is_rare[own].sum() >= LEAST_OWN_VALUES
    ]
    # On a slider, most values are rare.
    if (
        stray
        and is_common.sum() <= MOST_POINTS
        and counts[is_common].sum() > 3 * counts[is_rare].sum()
    ):
        usual, whole = span_around(distinct[is_common]), span_around(distinct[is_rating])
        own = has[responses.columns.index(stray[0])]
        examples = [written(value) for value in distinct[own[is_rare[own]]][:3]]
        raise InputError(
            "column_off_scale",
            "The column {column:name} has values such as {examples:list}, while the others run "
            "from {usual}. Does it hold ratings on the same scale?",
            remedies=[
                *ignoring(responses, stray),
                responses.declaring(f"Yes: the scale runs from {whole}", whole),
            ],
            asks="scale",
            column=stray[0],
            examples=examples,
            usual=usual,
        )


def check_no_ids(table: Table, others: Sequence[str]) -> None:
    """Scores merged on row numbers that were taken for IDs would go to the wrong people."""
    if len(table) >= LEAST_ROWS_FOR_IDS and (candidates := list(numbering(table, others))):
        raise InputError(
            "which_id_column",
            "Which column holds the participants' IDs? It may be {candidates:names or}.",
            remedies=[
                *(
                    Remedy(f"Use {quoted(column)}", {"participant": column})
                    for column in candidates[:5]
                ),
                Remedy("None: number the rows", {"participant": BY_ROW}),
            ],
            asks="participant",
            candidates=candidates,
        )
