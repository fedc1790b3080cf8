"""From answers and a key to scores, for the library and for the command."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from ..analysis.norms.item_tables import named_tables
from ..analysis.questionnaire.checks import HeldOut, Recovery, held_out_check, recovery_check
from ..analysis.questionnaire.item_tables import with_item_tables
from ..analysis.questionnaire.result import Scores, compute_scores
from ..analysis.questionnaire.screening import screened
from ..data.questionnaire.key import Key
from ..data.questionnaire.responses import read_responses
from ..data.read.files import Source
from ..export.outputs import Outputs, outputs_of
from ..export.questionnaire.publication import ScoresPublication
from ..export.report import report_zip
from ..settings import ScoreSettings
from .keywords import ScoreOptions
from .library import documenting, library_settings


@documenting(ScoreSettings)
def score_questionnaire(
    source: Source, key: Source | Key | None = None, **options: Unpack[ScoreOptions]
) -> Scores:
    """Score a questionnaire, free of each person's response style.

    Parameters
    ----------
    source : data frame, path or list of paths
        The answers, with a row per person and a column per item.
    key : data frame or path
        A table with the columns item, scale, reversed and perhaps range. Saved `settings` hold
        their own.
    **options
        The command's options, with underscores for dashes. They are listed below.

    Returns
    -------
    Scores
        With the tables `persons`, `items`, `scale_table`, `population`, `correlations`,
        `group_differences` and `coefficients`, its `notes` and a `summary()`.

    Raises
    ------
    InputError
        If the data are ambiguous or unusable. Its remedies are keywords to call again with.
    FitError
        If the model doesn't converge.

    Examples
    --------
    >>> from likertnorms.core import score_questionnaire
    >>> scores = score_questionnaire("answers.csv", "key.csv", group="site")
    >>> scores.persons[["participant", "calm_sum", "calm_latent"]].shape
    (600, 3)
    """
    named, tables = named_tables(options)
    return _scores(source, key, library_settings(ScoreSettings, named), tables)


def _scores(
    source: Source, key: Source | Key | None, settings: ScoreSettings, tables: Sequence[Source] = ()
) -> Scores:
    responses = screened(read_responses(source, key, settings))
    scores = compute_scores(responses, anchor=responses.anchor)
    return with_item_tables(scores, tables or settings.item_table)


def scores_report(
    scores: Scores,
    held_out: HeldOut | None = None,
    recovery: Recovery | None = None,
    keep_ids: bool | None = None,
) -> bytes:
    """Make report.zip: the tables and their codebook, the figures and a methods paragraph.

    Parameters
    ----------
    scores : Scores
        From `score_questionnaire`.
    held_out, recovery : optional
        From `held_out_check` and `recovery_check`, if the report should have them.
    keep_ids : bool, optional
        Whether the report holds participants' real IDs. By default they are replaced.

    Returns
    -------
    bytes
        The zip file.

    Examples
    --------
    >>> from pathlib import Path
    >>> from likertnorms.core import score_questionnaire, scores_report
    >>> scores = score_questionnaire("answers.csv", "key.csv")
    >>> size = Path("report.zip").write_bytes(scores_report(scores))
    """
    publication = ScoresPublication.of(scores, held_out, recovery)
    if keep_ids is not None:
        publication = replace(publication, settings=publication.settings.changed(keep_ids=keep_ids))
    return report_zip(publication)


def run(paths: Sequence[Path], settings: ScoreSettings) -> Outputs:
    scores = _scores(paths, None, settings)
    held_out = held_out_check(scores) if settings.held_out else None
    recovery = recovery_check(scores, settings.recovery) if settings.recovery else None
    return outputs_of(ScoresPublication.of(scores, held_out, recovery))
