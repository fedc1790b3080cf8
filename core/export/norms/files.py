"""The files of a set of norms."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from ...analysis.norms.result import Norms
from ...data.ratings import Ratings
from ...findings import Finding, uncoded
from ..outputs import Outputs
from ..tables import csv_bytes, distinct_names, formula_note, json_bytes, xlsx_bytes

COMBINED = "combined_item_norms.csv"
WORKBOOK = "norms.xlsx"


class FileNames(NamedTuple):
    items: str
    participants: str
    model: str
    stem: str  # the dimension's name, safe for any other file of its own


def file_names(dimensions: Iterable[Ratings]) -> list[FileNames]:
    """Each dimension's file names, which depend on the others' so as to differ from them."""
    return [
        FileNames(f"item_norms_{x}.csv", f"participant_norms_{x}.csv", f"model_{x}.json", x)
        for x in distinct_names(ratings.name for ratings in dimensions)
    ]


def norms_outputs(results: Sequence[Norms]) -> Outputs:
    """Each dimension's two tables and summary and, for several dimensions, the combined table."""
    files = {}
    notes: list[Finding] = []
    for norms, names in zip(results, file_names(one.ratings for one in results), strict=True):
        files[names.items] = csv_bytes(norms.items)
        files[names.participants] = csv_bytes(norms.participants)
        files[names.model] = json_bytes(norms.summary())
        notes += named_notes(norms, results, norms.notes)
    if len(results) > 1:
        files[COMBINED] = csv_bytes(combined_table(results))
    tables = [table for norms in results for table in (norms.items, norms.participants)]
    return Outputs(files, (*notes, *formula_note(tables)))


def named_notes(
    norms: Norms, results: Sequence[Norms], notes: Iterable[Finding]
) -> tuple[Finding, ...]:
    """Among several dimensions, each note says which it is about."""
    prefix = f"{norms.ratings.name}: " if len(results) > 1 else ""
    return tuple(uncoded(prefix + note.text, note.caution) for note in notes)


def combined_table(results: Sequence[Norms]) -> pd.DataFrame:
    """A row per item, with each dimension's columns under its name, such as valence_latent_M."""
    parts = []
    for norms in results:
        table = norms.items.set_index(list(norms.items.columns[: norms.ratings.items.shape[1]]))
        responses = [f"p_{label}" for label in norms.ratings.scale.labels]
        table = table.drop(columns=responses).astype({"N": "Int64"})
        parts.append(table.add_prefix(f"{norms.ratings.name}_"))
    return pd.concat(parts, axis=1, sort=False).reset_index(allow_duplicates=True)


def workbook(results: Sequence[Norms]) -> bytes:
    sheets = {"combined": combined_table(results)} if len(results) > 1 else {}
    for norms in results:
        sheets[f"items {norms.ratings.name}"] = norms.items
        sheets[f"participants {norms.ratings.name}"] = norms.participants
        sheets[f"model {norms.ratings.name}"] = norms.parameters
    return xlsx_bytes(sheets)
