"""The files that screening, the model checks, the splits and the report add to a run.

Figures, worker processes and templates are slow to import, so each is imported only on request.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ..analysis.review import ReviewedNorms
from ..analysis.verdicts import Verdict, coefficient
from ..notes import Note
from .norms import file_names, named_notes
from .outputs import Outputs
from .tables import csv_bytes

if TYPE_CHECKING:
    from ..analysis.consistency import Consistency

REPORT = "report.zip"


def review_outputs(results: Sequence[ReviewedNorms], files: Sequence[str]) -> Outputs:
    """What the settings ask for. `files` are the names of the study's own files."""
    settings = results[0].settings
    parts, splits = [], []
    for norms, names in zip(results, file_names(results), strict=True):
        own = [Outputs({}, (_reliability(norms),))]
        if settings.exclude or settings.check_item:
            own.append(Outputs({f"exclusions_{names.stem}.csv": csv_bytes(norms.screened.ledger)}))
        if settings.check_model:
            own += _checks(norms, names.stem)
        if settings.splits:
            from ..analysis.consistency import split_consistency

            splits.append(split_consistency(norms, settings.splits))
            own += _splits(splits[-1], names.stem)
        parts += [Outputs(one.files, named_notes(norms, results, one.notes)) for one in own]
    if settings.report:
        from .report import norms_report

        parts.append(Outputs({REPORT: norms_report(results, files, splits)}))
    return Outputs.joined(parts)


def _reliability(norms: ReviewedNorms) -> Note:
    reliable = norms.reliability
    figures = {"split-half": reliable.split_half, "the model's own": reliable.model}
    known = ", ".join(f"{name} {coefficient(r)}" for name, r in figures.items() if r is not None)
    text = f"Reliability of the latent means: {known or 'unknown'}. {reliable.reason or ''}"
    return Note(text.strip())


def _checks(norms: ReviewedNorms, stem: str) -> Iterator[Outputs]:
    from ..analysis.checks import check_model

    checks = check_model(norms)
    tables = {
        "checks": checks.table,
        "worst_items": checks.worst_items(),
        "worst_participants": checks.worst_participants(),
    }
    files = {f"{name}_{stem}.csv": csv_bytes(table) for name, table in tables.items()}
    yield Outputs(files, tuple(map(_note, checks.verdicts)))
    if formats := norms.settings.figures:
        from ..plots.review import CHECK_PLOTS
        from .figures import figure_outputs

        yield figure_outputs(CHECK_PLOTS, checks, formats, stem)


def _splits(split: "Consistency", stem: str) -> Iterator[Outputs]:
    yield Outputs({f"consistency_{stem}.csv": csv_bytes(split.table)}, (_note(split.verdict),))
    if formats := split.norms.settings.figures:
        from ..plots.review import SPLIT_PLOTS
        from .figures import figure_outputs

        yield figure_outputs(SPLIT_PLOTS, split, formats, stem)


def _note(verdict: Verdict) -> Note:
    return Note(f"{verdict.headline} {verdict.detail}", verdict.kind == "caution")
