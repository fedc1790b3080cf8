"""Columns that may have another role than the one that they were given."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...findings import InputError, Remedy
from ...settings import Settings
from ...settings.reading import BY_ROW
from ...words import quoted
from ..layout.blocks import answer_columns, blocks_of, doubtful_columns
from ..layout.contents import contents, numbering
from ..layout.headings import columns_named_for
from ..scale.off_scale import ignoring
from ..scale.responses import DistinctResponses
from ..scale.spans import MOST_POINTS, span_around
from ..table import Table, named
from ..values import numbers, written

STATISTIC = re.compile(
    r"(?i)(^|[\W_])(m|mean|avg|average|sd|std|stdev|se)([\W_]|$)|[a-z](?-i:M|Mean|SD)$"
)
ROUNDING = 0.06  # between a mean as written and the mean of its row
LEAST_RATERS = 3  # columns of responses, for one more of means to be a remark on them
LEAST_ROWS_FOR_IDS = 10  # in fewer, any column's values may all differ
COMMON_TO_RARE = 3  # responses on shared values for each on a rare one, unless it is a slider
LEAST_OWN_VALUES = 3  # values that the other columns lack, for a column to be questioned


def check_all_rated(table: Table, columns: Sequence[str], settings: Settings) -> None:
    """A consent box, a gender code or a total looks like a rating."""
    doubts = {c: x for c, x in doubtful_columns(table, columns).items() if c not in settings.trust}
    if doubts:
        are_likely = all(doubts.values())
        found = [column for column, is_likely in doubts.items() if is_likely == are_likely]
        remedies = [
            Remedy(f"Leave out {named(found, 3)}", {"ignore": (*settings.ignore, *found)}),
            Remedy("They are ratings", {"trust": (*settings.trust, *found)}),
        ]
        raise InputError(
            "odd_rating_columns",
            "The columns of ratings include {columns:names}, which may be something else, such as "
            "a total or a fact about the rater. Are these ratings?",
            remedies=remedies[::-1] if are_likely else remedies,
            columns=found,
        )


def check_not_means(table: Table, settings: Settings) -> None:
    """Published norms have a row per item, with means and SDs but nobody's own ratings."""
    if settings.participant or len(table.origins) > 1 or table.tool.name:
        return
    means = [c for c in table.columns if STATISTIC.search(c) and c not in settings.trust]
    means = [c for c in means if any(x % 0.5 for x in contents(table, c).numbers)]
    if not means or columns_named_for(table.columns, "participant"):
        return
    # A column of means may stand beside the ratings that it is the mean of.
    others = [column for column in answer_columns(table) if column not in means]
    cells = table.block([*means, *others])[:100]
    values = pd.DataFrame(numbers(table.words(cells.ravel())).reshape(cells.shape))
    for family in blocks_of(table):
        for block in family:
            own = values[[len(means) + others.index(c) for c in block if c in others]]
            gaps = values.iloc[:, : len(means)].sub(own.mean(axis=1), axis=0).abs()
            if own.shape[1] > 1 and gaps.median().min() < ROUNDING:
                return
    if len(means) > 1 or len(others) < LEAST_RATERS:
        raise InputError(
            "table_of_means",
            "This looks like a table of means ({columns:names}); each person's own ratings are "
            "needed. If these are such ratings, name them with {option.trust}.",
            columns=means,
        )


def check_columns_alike(responses: DistinctResponses) -> None:
    """Row numbers, ages or means among a wide table's ratings would stretch the scale unseen."""
    settings = responses.settings
    if len(responses.columns) < 3 or responses.own(settings.scale + settings.labels):
        return
    distinct, index = np.unique(responses.values, return_inverse=True)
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
        and counts[is_common].sum() > COMMON_TO_RARE * counts[is_rare].sum()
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
