"""A run's result files, and their way to a folder."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ..findings import Finding, InputError, caution
from ..settings.saved import SETTINGS_FILE, settings_bytes
from .figures import drawn
from .publication import Publication
from .report import report_zip
from .tables import formula_note

REPORT = "report.zip"


@dataclass(frozen=True)
class Outputs:
    """Every file is complete before any is written."""

    files: dict[str, bytes]
    notes: tuple[Finding, ...] = ()


def outputs_of(publication: Publication) -> Outputs:
    """The command's folder of results."""
    settings = publication.settings
    results = [replace(x, content=x.made()) for x in publication.files() if not x.report_only]
    tables = [file.content for file in results if isinstance(file.content, pd.DataFrame)]
    results += [publication.workbook()] if settings.xlsx else []
    files = {file.name: file.to_bytes() for file in results}
    files[SETTINGS_FILE] = settings_bytes(settings)
    notes = [*publication.notes(), *formula_note(tables)]
    if settings.figures:
        figures, font_notes = drawn(publication.drawings(), settings.figures)
        files |= figures
        notes += font_notes
    if settings.report:
        files[REPORT] = report_zip(publication)
    return Outputs(files, tuple(dict.fromkeys(notes)))


def write_outputs(
    outputs: Outputs, folder: Path, inputs: Sequence[Path] = ()
) -> tuple[Finding, ...]:
    """Write all of the files or none, and never over one of the run's own inputs.

    Gives a caution if an earlier run's other results may be left beside them.
    """
    targets = [folder / name for name in outputs.files]
    replaced = list(filter(Path.exists, targets))
    for target in replaced:
        if target.is_dir() or any(target.samefile(path) for path in inputs):
            raise InputError(
                "would_replace_input",
                "The results would replace {path}. Choose another {option.out} folder.",
                path=str(target),
            )
    # These take the folder's own permissions, and the next run replaces any that a killed one left.
    staged = [folder / f".writing-{n}" for n in range(len(targets))]
    try:
        for target in targets:
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.exists():
                target.open("ab").close()  # fails now if a spreadsheet has it locked
        for path, content in zip(staged, outputs.files.values(), strict=True):
            path.write_bytes(content)
        for path, target in zip(staged, targets, strict=True):
            os.replace(path, target)
    except OSError as error:
        raise InputError(
            "not_written",
            "The results couldn't be written to {folder}: {cause}. "
            "Close any program that has them open, or choose another {option.out} folder.",
            folder=str(folder),
            cause=error.strerror,
        ) from error
    finally:
        for path in filter(os.path.isfile, staged):
            path.unlink()
    return _left_over(folder, [*targets, *inputs]) if replaced else ()


def _left_over(folder: Path, own: Sequence[Path]) -> tuple[Finding, ...]:
    kinds = {".csv", ".json", ".xlsx", ".zip", ".png", ".svg", ".pdf"}
    others = {path.resolve() for path in folder.iterdir() if path.suffix in kinds}
    names = sorted(path.name for path in others - {path.resolve() for path in own})
    text = "Left as they were, and so perhaps from other data or settings: {files:list}."
    return (caution("earlier_results_left", text, files=names),) if names else ()
