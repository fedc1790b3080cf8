"""From answers and a key to scores, for the library and for the command."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..analysis.norms.design_notes import scale_note
from ..analysis.questionnaire.checks import held_out_check, recovery_check
from ..analysis.questionnaire.result import Scores, compute_scores
from ..data.questionnaire.key import Key
from ..data.questionnaire.responses import read_responses
from ..data.read.files import Source
from ..export.outputs import REPORT, Outputs
from ..export.questionnaire.files import MODEL, WORKBOOK, score_tables, workbook
from ..export.tables import csv_bytes, formula_note, json_bytes
from ..findings import InputError
from ..settings import ScoreSettings
from .library import library_settings


def score_questionnaire(source: Source, key: Source | Key, **options: Any) -> Scores:
    """Scores from a row per person and a column per item, in a data frame or a file.

    `key` is a data frame or a file with the columns item, scale and reversed. The options are the
    command's, with underscores for dashes: `participant`, `missing`, `scale`, `labels`, `group`,
    `reverse_scored` and `level`. Raises InputError or FitError.
    """
    return compute_scores(read_responses(source, key, library_settings(ScoreSettings, options)))


def run(paths: Sequence[Path], settings: ScoreSettings) -> Outputs:
    if settings.key is None:
        raise InputError(
            "Scoring needs a key: a table with the columns item, scale and reversed (0 or 1). "
            "The app's Questionnaire page can make one from your file.",
            asks="key",
        )
    scores = compute_scores(read_responses(paths, settings.key, settings))
    held_out = held_out_check(scores) if settings.held_out else None
    recovery = recovery_check(scores, settings.recovery) if settings.recovery else None
    tables = score_tables(scores, held_out, recovery)
    files = {name: csv_bytes(table) for name, table in tables.items()}
    files[MODEL] = json_bytes(scores.summary())
    verdicts = [check.verdict for check in (held_out, recovery) if check]
    answers = scores.responses.answers
    scale = scale_note(answers.scale, answers.category)
    notes = [scale, *scores.notes, *verdicts, *formula_note(tables.values())]
    if settings.xlsx:
        files[WORKBOOK] = workbook(tables)
    if settings.figures:
        # Imported here and below, as matplotlib is slow to load and most runs draw nothing.
        from ..export.figures import drawn
        from ..plots.questionnaire.catalogue import score_figures

        figures = drawn(score_figures(scores, held_out, recovery), settings.figures)
        files |= figures.files
        notes += figures.notes
    if settings.report:
        from ..export.questionnaire.report import scores_report

        files[REPORT] = scores_report(scores, held_out, recovery, settings.keep_ids)
    return Outputs(files, tuple(dict.fromkeys(notes)))
