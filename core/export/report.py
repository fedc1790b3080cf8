"""One zip made to be shared: tables, their codebook, figures, the command and an HTML report."""

import io
import zipfile
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import pandas as pd

from .. import progress
from ..settings.saved import SETTINGS_FILE, settings_bytes
from ..words import signed
from .figures import drawn
from .privacy import PLACEHOLDER, anonymous
from .publication import Publication, meaning
from .tables import csv_bytes, formula_note


def report_zip(publication: Publication) -> bytes:
    """The zip's bytes. Participants get new IDs, unless the settings keep theirs."""
    settings = publication.settings.changed(report=True)
    publication, shared, command = anonymous(replace(publication, settings=settings))
    results = [replace(file, content=file.made()) for file in publication.files()]
    if not settings.keep_ids:  # the original order could give the new IDs away
        results = [
            replace(x, content=_by_id(x.content)) if x.by_participant else x for x in results
        ]
    tables = [file for file in results if isinstance(file.content, pd.DataFrame)]
    codebook = pd.DataFrame(
        [(x.name, column, meaning(column, x.meanings)) for x in tables for column in x.content],
        columns=["file", "column", "meaning"],
    )
    chapters = publication.chapters()
    drawings = [drawing for chapter in chapters for drawing in chapter.figures]
    images, font_notes = drawn(drawings, ["png", *settings.figures])
    progress.report("Writing the report")
    software = f"likertnorms (Version {version('likertnorms')}) [Computer software]."
    page = _page(
        title=publication.title,
        chapters=chapters,
        images={name: b64encode(data).decode() for name, data in images.items()},
        references=sorted([*publication.references, software]),
        contents={file.name: file.about for file in results}
        | {
            "codebook.csv": "The meaning of every column of every table.",
            "command.txt": "The command that makes all of this again from the original data.",
            SETTINGS_FILE: "The same analysis as a file, for the app or for --settings.",
            "figures/": "The figures, at 300 dots an inch.",
        },
        command=command,
        by_pattern=command.split()[2].startswith("*"),
        placeholder=PLACEHOLDER if PLACEHOLDER in command else None,
        ids_replaced=not settings.keep_ids,
        notes=[*font_notes, *formula_note(file.content for file in tables)],
    )
    return _zipped(
        {"report.html": page.encode()}
        | {file.name: file.to_bytes() for file in results}
        | {"codebook.csv": csv_bytes(codebook), "command.txt": f"{command}\n".encode()}
        | {SETTINGS_FILE: settings_bytes(shared)}
        | {f"figures/{name}": data for name, data in images.items()}
    )


def _by_id(table: pd.DataFrame) -> pd.DataFrame:
    return table.iloc[pd.factorize(table.iloc[:, 0], sort=True)[0].argsort(kind="stable")]


def _page(**parts: Any) -> str:
    import jinja2  # here, as most runs write no report

    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["cell"] = _cell
    environment.tests["numeric"] = pd.api.types.is_numeric_dtype
    source = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    return environment.from_string(source).render(parts)


def _cell(value: Any, column: str) -> str:
    if pd.isna(value):
        return ""
    if column in ("p", "p_adjusted") and isinstance(value, float) and value < 0.001:
        return "< 0.001"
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
