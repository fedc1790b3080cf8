"""The list of files of a set of norms."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, replace
from functools import partial

import numpy as np
import pandas as pd

from ...analysis.norms.checks import Checks
from ...analysis.norms.compare import COLUMNS, Comparison
from ...analysis.norms.consistency import Consistency
from ...analysis.norms.correlations import Correlations
from ...analysis.norms.group_differences import group_differences
from ...analysis.norms.result import Norms
from ...analysis.norms.review import ReviewedNorms
from ...data.layout.headings import rename_clashes
from ...data.ratings import ColumnUse, Ratings
from ..publication import ResultFile, meaning
from ..screening import flow_file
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
    spreads: Norms | None = None,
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
    yield flow_file(norms.screened, f"exclusions_{stem}.csv", "raters", "ratings", name)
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
    yield from _extensions(norms, spreads, stem, items)


def _extensions(
    norms: ReviewedNorms, spreads: Norms | None, stem: str, meanings: dict[str, str]
) -> Iterator[ResultFile]:
    name = norms.ratings.name

    def file(kind: str, about: str, table: pd.DataFrame, own: dict[str, str]) -> ResultFile:
        label = kind.replace("_", " ")
        sheet, named = f"{label.split()[0]} {name}", f"{kind}_{stem}.csv"
        return ResultFile(named, label.capitalize(), about, table, meanings | own, name, sheet)

    if anchoring := norms.anchoring:
        merged = anchoring.merged(norms.items)
        names = dict.fromkeys(merged.columns[: anchoring.published.n_names], "The item.")
        about = "The earlier items as they were published, and the new ones on the same scale."
        yield file("merged_item_norms", about, merged, names | codebook.MERGED_COLUMNS)
        about = "The items in both studies, and how far each drifted."
        yield file("anchors", about, anchoring.anchors, codebook.ANCHOR_COLUMNS)
    if differences := group_differences(norms):
        about = "The items whose interval for a difference between groups excludes zero."
        yield file("differing_items", about, differences.table, codebook.DIFFERENCE_COLUMNS)
    if spreads:
        table = spreads.items
        latent = [c for c in spreads.fit.item_columns() if c.startswith("latent_")]
        table = table[[*table.columns[: norms.ratings.items.shape[1]], "N", "M", "SD", *latent]]
        about = (
            "The items' latent means and SDs under the unequal-variance model, on its own scale."
        )
        yield replace(file("latent_sds", about, table, {}), label="Latent SDs")


def columns_file(columns: Sequence[ColumnUse]) -> ResultFile:
    table = pd.DataFrame(map(astuple, columns), columns=list(codebook.COLUMN_USES))
    about = "What became of each column of the original data."
    return ResultFile(
        "columns.csv", "Columns", about, table, codebook.COLUMN_USES, report_only=True
    )


def correlations_file(correlations: Correlations) -> ResultFile:
    about = "Correlations over the items, among the dimensions and the joined columns."
    table, meanings = correlations.table, codebook.CORRELATION_COLUMNS
    return ResultFile(
        "correlations.csv", "Correlations", about, table, meanings, sheet="correlations"
    )


def combined_file(results: Sequence[Norms]) -> ResultFile:
    meanings: dict[str, str] = {}
    for norms in results:
        name, own = norms.ratings.name, codebook.item_meanings(norms)
        meanings |= {c: meaning(c, own) for c in (*_names(norms), *_details(norms))}
        meanings |= {f"{name}_{c}": f"For '{name}': {meaning(c, own)}" for c in norms.items}
    about = "A row per item, with every dimension side by side."
    table = partial(_combined_table, results)
    return ResultFile(
        "combined_item_norms.csv", "All dimensions", about, table, meanings, sheet="combined"
    )


def _names(norms: Norms) -> list[str]:
    return norms.items.columns[: norms.ratings.items.shape[1]].tolist()


def _details(norms: Norms) -> list[str]:
    """The carried and joined columns, which are the same in every dimension."""
    theirs = norms.ratings.item_details.columns.drop("share_known", errors="ignore")
    return [f"{name}_input" if f"{name}_input" in norms.items else name for name in theirs]


def _combined_table(results: Sequence[Norms]) -> pd.DataFrame:
    """A row per item: its details once, and then columns such as valence_latent_M."""
    parts, details = [], []
    for norms in results:
        table = norms.items.set_index(_names(norms))
        details.append(table[_details(norms)])
        responses = [c for c in table if c.startswith("p_") and c not in details[-1]]
        table = table.drop(columns=[*responses, *details[-1]]).astype({"N": "Int64"})
        parts.append(table.add_prefix(f"{norms.ratings.name}_"))
    once = pd.concat(details)
    once = rename_clashes(once[~once.index.duplicated()], [c for part in parts for c in part])
    return pd.concat([once, *parts], axis=1, sort=False).reset_index(allow_duplicates=True)


def trial_table(norms: ReviewedNorms) -> pd.DataFrame:
    """The ratings that were fitted, with no column that the analysis didn't use."""
    ratings = norms.ratings
    rows = np.argsort(ratings.participant, kind="stable")
    raters = ratings.participant[rows]
    parts = [
        ratings.participants.iloc[raters],
        ratings.items.iloc[ratings.item[rows]],
        pd.Series(ratings.value[rows], name=ratings.name),
        *(one.iloc[raters] for one in ratings.participant_properties()),
    ]
    if ratings.columns is not None:
        shown = [name for part in parts for name in pd.DataFrame(part)]
        parts.append(ratings.columns.drop(columns=shown, errors="ignore").iloc[rows])
    if ratings.time is not None:
        parts.append(pd.Series(ratings.time[rows], name=norms.settings.time or "time"))
    return pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
