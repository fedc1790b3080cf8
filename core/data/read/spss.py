"""SPSS files, with their value labels and missing values."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ...findings import InputError
from ..grid import check_size, unreadable
from ..table import Codebook, Table
from .delimited import codec
from .frames import table_of_frame, words_of


def read_spss(data: bytes, encoding: str | None) -> Table:
    import pyreadstat

    # The library takes iconv's names for encodings, and Python's standard ones are those, but one.
    encoding = encoding and codec(encoding).replace("mac-roman", "macintosh")
    problem = "This SPSS file can't be read. It may be damaged, or need its encoding named."
    with unreadable(InputError("unreadable_spss", problem)):
        _, about = pyreadstat.read_sav(io.BytesIO(data), metadataonly=True, encoding=encoding)
        check_size(about.number_rows or 0, about.number_columns or 0)  # some writers give no count
        frame, about = pyreadstat.read_sav(io.BytesIO(data), user_missing=True, encoding=encoding)
    labels, ranges = about.variable_value_labels, about.missing_ranges
    from_survey = "ResponseId" in frame.columns
    return replace(
        table_of_frame(frame),
        titles={c: t for c, t in about.column_names_to_labels.items() if t and from_survey},
        codebooks={
            name: _codebook(frame[name], labels.get(name, {}), ranges.get(name, []))
            for name in frame.columns
            if name in labels or name in ranges
        },
    )


def _codebook(column: pd.Series, labels: Mapping[Any, str], ranges: Sequence[Any]) -> Codebook:
    values = [*column.dropna().unique().tolist(), *labels] if ranges else []
    missing = [value for value in values if any(r["lo"] <= value <= r["hi"] for r in ranges)]
    return Codebook(
        labels=dict(zip(words_of(list(labels)), map(str.strip, labels.values()), strict=True)),
        missing=frozenset(words_of(missing)),
    )
