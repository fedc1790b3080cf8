"""The list of files of a set of norms."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from ...analysis.norms.checks import Checks
from ...analysis.norms.compare import COLUMNS, Comparison
from ...analysis.norms.consistency import Consistency
from ...analysis.norms.result import Norms
from ...analysis.norms.review import ReviewedNorms
from ...data.ratings import Ratings
from ..publication import ResultFile, meaning
from ..tables import distinct_names
from . import codebook


def file_stems(dimensions: Iterable[Ratings]) -> list[str]:
    """Each dimension's name as part of a file's, which depends on the others' so as to differ."""
    return distinct_names(ratings.name for ratings in dimensions)


def dimension_files(
    norms: ReviewedNorms,
    stem: str,
    checks: Checks | None = None,
    split: Consistency | None = None,
    comparison: Comparison | None = None,
) -> Iterator[ResultFile]:
    """One dimension's files, with the items' norms first."""
    name, settings = norms.ratings.name, norms.settings
    file = partial(ResultFile, dimension=name)
    items, participants = codebook.item_meanings(norms), codebook.participant_meanings(norms)
    yield file(
        f"item_norms_{stem}.csv",
        "Items",
        "A row per item: raw and latent statistics, with intervals.",
        norms.items,
        items,
        sheet=f"items {name}",
    )
    yield file(
        f"participant_norms_{stem}.csv",
        "Raters",
        "A row per rater: raw and latent statistics, and any flags.",
        norms.participants,
        participants,
        sheet=f"participants {name}",
        by_participant=True,
    )
    about = "Thresholds, effect SDs, the log-likelihood and the notes, for programs to read."
    yield file(f"model_{stem}.json", "Model", about, norms.summary)
    yield file(
        f"trials_{stem}.csv",
        "Trials",
        "The ratings that were fitted.",
        partial(trial_table, norms),
        codebook.trial_meanings(norms),
        report_only=True,
        by_participant=True,
    )
    yield file(
        f"exclusions_{stem}.csv",
        "Exclusions",
        "What was left out, and why.",
        norms.screened.ledger,
        codebook.EXCLUSION_COLUMNS,
        report_only=not (settings.exclude or settings.check_item),
    )
    yield file(
        f"parameters_{stem}.csv",
        "Parameters",
        "The thresholds and the effects' SDs.",
        norms.parameters,
        codebook.PARAMETER_COLUMNS,
        sheet=f"model {name}",
        report_only=True,
    )
    if checks:  # the report always has them
        checked = partial(file, report_only=not settings.check_model)
        about = "The model checks' verdicts."
        yield checked(f"checks_{stem}.csv", "Checks", about, checks.table, codebook.CHECK_COLUMNS)
        for noun, table, meanings in (
            ("items", checks.worst_items(), items),
            ("participants", checks.worst_participants(), participants),
        ):
            about, meanings = f"The {noun} that fit worst.", meanings | codebook.MISFIT_COLUMNS
            yield checked(f"worst_{noun}_{stem}.csv", f"Worst {noun}", about, table, meanings)
    if split:
        about, meanings = "Consistency between halves of the ratings.", codebook.CONSISTENCY_COLUMNS
        yield file(f"consistency_{stem}.csv", "Splits", about, split.table, meanings)
    if comparison:
        about = "How well each model and link predicts held-out ratings."
        yield file(f"comparison_{stem}.csv", "Comparison", about, comparison.table, COLUMNS)


def combined_file(results: Sequence[Norms]) -> ResultFile:
    meanings = {}
    for norms in results:
        name, own = norms.ratings.name, codebook.item_meanings(norms)
        for place, column in enumerate(norms.items):
            if place < norms.ratings.items.shape[1]:
                meanings[column] = own[column]
            else:
                meanings[f"{name}_{column}"] = f"For '{name}': {meaning(column, own)}"
    about = "A row per item, with every dimension side by side."
    table = partial(_combined_table, results)
    return ResultFile(
        "combined_item_norms.csv", "All dimensions", about, table, meanings, sheet="combined"
    )


def _combined_table(results: Sequence[Norms]) -> pd.DataFrame:
    """A row per item, with each dimension's columns under its name, such as valence_latent_M."""
    parts = []
    for norms in results:
        table = norms.items.set_index(list(norms.items.columns[: norms.ratings.items.shape[1]]))
        responses = [f"p_{label}" for label in norms.ratings.scale.labels]
        table = table.drop(columns=responses).astype({"N": "Int64"})
        parts.append(table.add_prefix(f"{norms.ratings.name}_"))
    return pd.concat(parts, axis=1, sort=False).reset_index(allow_duplicates=True)


def trial_table(norms: ReviewedNorms) -> pd.DataFrame:
    """The ratings that were fitted, with no column that the analysis didn't use."""
    ratings = norms.ratings
    rows = np.argsort(ratings.participant, kind="stable")
    raters = ratings.participant[rows]
    parts = [
        ratings.participants.iloc[raters],
        ratings.items.iloc[ratings.item[rows]],
        pd.Series(ratings.value[rows], name=ratings.name),
        *(one.iloc[raters] for one in (ratings.group, ratings.slope) if one is not None),
    ]
    if ratings.time is not None:
        parts.append(pd.Series(ratings.time[rows], name=norms.settings.time or "time"))
    return pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
