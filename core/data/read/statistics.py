"""SPSS, Stata and R files, with their labels and missing values."""

import io
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from ...findings import InputError
from ..grid import check_size, unreadable
from ..table import Codebook, Table
from .delimited import codec
from .frames import table_of_frame, words_of


def read_spss_or_stata(data: bytes, encoding: str | None, program: str) -> Table:
    import pyreadstat

    read: Any = pyreadstat.read_sav if program == "SPSS" else pyreadstat.read_dta
    # The library's decoder lacks some encodings and drops letters in others. So where one is
    # named, it is asked for the bytes as they are, which Latin-1 gives, and Python decodes them.
    raw, encoding = encoding and "ISO-8859-1", encoding and codec(encoding)

    def decoded(text: Any) -> Any:
        return (
            text.encode("latin-1").decode(encoding) if encoding and isinstance(text, str) else text
        )

    with unreadable(_damaged(program)):
        _, about = read(io.BytesIO(data), metadataonly=True, encoding=raw)
        if not encoding and "1258" in (about.file_encoding or ""):
            return read_spss_or_stata(data, "cp1258", program)
        check_size(about.number_rows or 0, about.number_columns or 0)  # some writers give no count
        frame, about = read(io.BytesIO(data), user_missing=program == "SPSS", encoding=raw)
        books = {}
        for name in {*about.variable_value_labels, *about.missing_ranges}:
            labels = about.variable_value_labels.get(name, {}).items()
            labels = {decoded(value): decoded(label) for value, label in labels}
            books[decoded(name)] = _codebook(
                frame[name], labels, about.missing_ranges.get(name, [])
            )
        titles = {decoded(c): decoded(x) for c, x in about.column_names_to_labels.items() if x}
        frame = frame.map(decoded).rename(columns=decoded) if encoding else frame
    return replace(table_of_frame(frame), titles=titles, codebooks=books)


def read_r(data: bytes) -> dict[str, Table]:
    """The data frames of an .rds or .RData file, by name. Nothing in the file is run."""
    import rdata

    with unreadable(_damaged("R")), warnings.catch_warnings(action="ignore"):
        is_single = not data.startswith(b"RD")
        parsed = rdata.parser.parse_data(data, extension=".rds" if is_single else ".rda")
        objects = rdata.conversion.convert(parsed)
        named = {"": objects} if is_single else objects
        frames = {str(name): x for name, x in named.items() if isinstance(x, pd.DataFrame)}
    if not frames:
        raise InputError("no_data_frame", "This R file holds no data frame.")
    # R numbers its rows from 1, which says nothing about them.
    numbered = {name for name, x in frames.items() if x.index.inferred_type == "integer"}
    return {
        name: table_of_frame(x.reset_index(drop=True) if name in numbered else x)
        for name, x in frames.items()
    }


def _damaged(program: str) -> InputError:
    text = "This {program} file can't be read. It may be damaged, or need its encoding named."
    return InputError("unreadable_file", text, program=program)


def _codebook(column: pd.Series, labels: Mapping[Any, str], ranges: Sequence[Any]) -> Codebook:
    values = [*column.dropna().unique().tolist(), *labels] if ranges else []
    missing = [value for value in values if any(r["lo"] <= value <= r["hi"] for r in ranges)]
    return Codebook(
        labels=dict(zip(words_of(list(labels)), map(str.strip, labels.values()), strict=True)),
        missing=frozenset(words_of(missing)),
    )
