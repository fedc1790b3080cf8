"""The files that screening, the model checks, the splits and the report add to a run.

Figures, worker processes and templates are slow to import, so each is imported only on request.
"""

from collections.abc import Sequence
from typing import Any

from ..analysis.review import ReviewedNorms
from ..analysis.verdicts import Verdict, coefficient
from ..notes import Note
from .norms import file_names
from .outputs import Outputs
from .tables import csv_bytes

REPORT = "report.zip"


def review_outputs(results: Sequence[ReviewedNorms], files: Sequence[str]) -> Outputs:
    """What the settings ask for. `files` are the names of the study's own files."""
    settings = results[0].settings
    written, notes, splits = {}, [], []
    for norms, names in zip(results, file_names(results), strict=True):
        checked = _checks(norms, names.stem) if settings.check_model else Outputs({})
        split, compared = _splits(norms, names.stem) if settings.splits else (None, Outputs({}))
        splits.append(split)
        if settings.exclude or settings.check_item:
            written[f"exclusions_{names.stem}.csv"] = csv_bytes(norms.screened.ledger)
        written |= {**checked.files, **compared.files}
        prefix = f"{norms.ratings.name}: " if len(results) > 1 else ""
        own = [_reliability(norms), *checked.notes, *compared.notes]
        notes += [Note(prefix + note.text, note.caution) for note in own]
    if settings.report:
        from .report import norms_report

        written[REPORT] = norms_report(results, files, splits)
    return Outputs(written, tuple(notes))


def _reliability(norms: ReviewedNorms) -> Note:
    reliable = norms.reliability
    figures = {"split-half": reliable.split_half, "the model's own": reliable.model}
    known = ", ".join(f"{name} {coefficient(r)}" for name, r in figures.items() if r is not None)
    text = f"Reliability of the latent means: {known or 'unknown'}. {reliable.reason or ''}"
    return Note(text.strip())


def _checks(norms: ReviewedNorms, stem: str) -> Outputs:
    from ..analysis.checks import check_model

    checks = check_model(norms)
    tables = {
        "checks": checks.table,
        "worst_items": checks.worst_items(),
        "worst_participants": checks.worst_participants(),
    }
    files = {f"{name}_{stem}.csv": csv_bytes(table) for name, table in tables.items()}
    files |= _figures("CHECK_PLOTS", checks, stem)
    return Outputs(files, tuple(map(_note, checks.verdicts)))


def _splits(norms: ReviewedNorms, stem: str) -> tuple[Any, Outputs]:
    from ..analysis.consistency import split_consistency

    split = split_consistency(norms, norms.settings.splits)
    files = {f"consistency_{stem}.csv": csv_bytes(split.table)}
    return split, Outputs(files | _figures("SPLIT_PLOTS", split, stem), (_note(split.verdict),))


def _figures(plots: str, result: Any, stem: str) -> dict[str, bytes]:
    if not (formats := result.norms.settings.figures):
        return {}
    from ..plots import review
    from .figures import figure_files

    return figure_files(getattr(review, plots), result, formats, stem)


def _note(verdict: Verdict) -> Note:
    return Note(f"{verdict.headline} {verdict.detail}", verdict.kind == "caution")
