"""The files and notes that screening, the model checks and the splits add to a run."""

from ...analysis.norms.checks import Checks
from ...analysis.norms.consistency import Consistency
from ...analysis.norms.review import ReviewedNorms
from ...analysis.norms.verdicts import Verdict, coefficient
from ...findings import Finding, uncoded
from ..outputs import Outputs
from ..tables import csv_bytes


def screening_outputs(norms: ReviewedNorms, stem: str) -> Outputs:
    """The reliability and, if anything could be left out, the log of what was."""
    reliable, settings = norms.reliability, norms.settings
    figures = {"split-half": reliable.split_half, "the model's own": reliable.model}
    known = ", ".join(f"{name} {coefficient(r)}" for name, r in figures.items() if r is not None)
    text = f"Reliability of the latent means: {known or 'unknown'}. {reliable.reason or ''}"
    files = {}
    if settings.exclude or settings.check_item:
        files[f"exclusions_{stem}.csv"] = csv_bytes(norms.screened.ledger)
    return Outputs(files, (uncoded(text.strip()),))


def check_outputs(checks: Checks, stem: str) -> Outputs:
    tables = {
        "checks": checks.table,
        "worst_items": checks.worst_items(),
        "worst_participants": checks.worst_participants(),
    }
    files = {f"{name}_{stem}.csv": csv_bytes(table) for name, table in tables.items()}
    return Outputs(files, tuple(map(_note, checks.verdicts)))


def split_outputs(split: Consistency, stem: str) -> Outputs:
    return Outputs({f"consistency_{stem}.csv": csv_bytes(split.table)}, (_note(split.verdict),))


def _note(verdict: Verdict) -> Finding:
    return uncoded(f"{verdict.headline} {verdict.detail}", verdict.kind == "caution")
