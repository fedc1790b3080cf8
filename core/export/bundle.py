"""One zip made to be shared: tables, their codebook, figures, the command and an HTML report."""

import io
import zipfile
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from importlib.resources import files
from typing import Any

import jinja2
import pandas as pd

from .. import progress
from ..analysis.norms.verdicts import Verdict
from ..findings import Finding
from ..words import signed
from .figures import Drawing, drawn
from .privacy import PLACEHOLDER
from .tables import csv_bytes, formula_note, json_bytes

_AFTERS = {
    "_se": "Standard error of {}.",
    "_lower": "Lower end of the interval of {}.",
    "_upper": "Upper end of the interval of {}.",
}


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    about: str  # what the file holds
    meanings: Mapping[str, str]  # by column, or by shell-style pattern


@dataclass(frozen=True, kw_only=True)
class Chapter:
    """One analysis's part of the report. All of it is plain text, which the template escapes."""

    title: str
    methods: str
    references: Sequence[str]
    facts: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[Finding] = ()
    verdicts: Sequence[Verdict] = ()
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # short ones, by caption
    figures: Sequence[Drawing] = ()


def meaning(column: str, meanings: Mapping[str, str]) -> str:
    """A column's codebook entry. Standard errors and intervals need none of their own."""
    if column in meanings:
        return meanings[column]
    for suffix, text in _AFTERS.items():
        if column.endswith(suffix) and meaning(column.removesuffix(suffix), meanings):
            return text.format(column.removesuffix(suffix))
    patterns = (pattern for pattern in meanings if "*" in pattern and fnmatchcase(column, pattern))
    return meanings.get(next(patterns, column), "")


def bundle(
    *,
    title: str,
    chapters: Sequence[Chapter],
    tables: Mapping[str, Table],
    documents: Mapping[str, Mapping[str, Any]],
    command: str,
    formats: Sequence[str],
    ids_replaced: bool,
) -> bytes:
    """`tables` and `documents` are by file name. Figures come as PNG and in `formats`."""
    codebook = pd.DataFrame(
        [
            (name, column, meaning(column, table.meanings))
            for name, table in tables.items()
            for column in table.frame.columns
        ],
        columns=["file", "column", "meaning"],
    )
    figures, font_notes = _figures(chapters, formats)
    progress.report("Writing the report")
    contents = {name: table.about for name, table in tables.items()}
    contents |= dict.fromkeys(documents, "The model's summary, for programs to read.")
    contents |= {
        "codebook.csv": "The meaning of every column of every table.",
        "command.txt": "The command that makes all of this again from the original data.",
        "figures/": "The figures, at 300 dots an inch.",
    }
    page = _template().render(
        title=title,
        chapters=chapters,
        images={name: b64encode(data).decode() for name, data in figures.items()},
        references=sorted({one for chapter in chapters for one in chapter.references}),
        contents=contents,
        command=command,
        by_pattern=command.split()[2].startswith("*"),
        placeholder=PLACEHOLDER if PLACEHOLDER in command else None,
        ids_replaced=ids_replaced,
        notes=[*font_notes, *formula_note(table.frame for table in tables.values())],
    )
    return _zipped(
        {"report.html": page.encode()}
        | {name: csv_bytes(table.frame) for name, table in tables.items()}
        | {name: json_bytes(document) for name, document in documents.items()}
        | {"codebook.csv": csv_bytes(codebook), "command.txt": f"{command}\n".encode()}
        | figures
    )


def _figures(
    chapters: Sequence[Chapter], formats: Sequence[str]
) -> tuple[dict[str, bytes], Sequence[Finding]]:
    figures = drawn([one for chapter in chapters for one in chapter.figures], ["png", *formats])
    return {f"figures/{name}": data for name, data in figures.files.items()}, figures.notes


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["cell"] = _cell
    environment.tests["numeric"] = pd.api.types.is_numeric_dtype
    source = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    return environment.from_string(source)


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    return signed(value, 3) if isinstance(value, float) else str(value)


def _zipped(contents: Mapping[str, bytes]) -> bytes:
    """With no dates, so that the same results give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in contents.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED, compresslevel=3)
    return buffer.getvalue()
