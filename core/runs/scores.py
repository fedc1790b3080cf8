"""From answers and a key to scores, for the library and for the command."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from ..analysis.questionnaire.checks import HeldOut, Recovery, held_out_check, recovery_check
from ..analysis.questionnaire.result import Scores, compute_scores
from ..data.questionnaire.key import Key
from ..data.questionnaire.responses import read_responses
from ..data.read.files import Source
from ..export.outputs import Outputs, outputs_of
from ..export.questionnaire.publication import ScoresPublication
from ..export.report import report_zip
from ..findings import InputError
from ..settings import ScoreSettings
from .keywords import ScoreOptions
from .library import documenting, library_settings


@documenting(ScoreSettings)
def score_questionnaire(
    source: Source, key: Source | Key, **options: Unpack[ScoreOptions]
) -> Scores:
    """Score a questionnaire, free of each person's response style.

    Parameters
    ----------
    source : data frame, path or list of paths
        The answers, with a row per person and a column per item.
    key : data frame or path
        A table with the columns item, scale and reversed.
    **options
        The command's options, with underscores for dashes. They are listed below.

    Returns
    -------
    Scores
        With the tables `persons`, `population` and `correlations`, its `notes` and a `summary()`.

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
    return compute_scores(read_responses(source, key, library_settings(ScoreSettings, options)))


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
    if settings.key is None:
        raise InputError(
            "no_key",
            "Scoring needs a key: a table with the columns item, scale and reversed (0 or 1). "
            "The app's Questionnaire page can make one from your file.",
            asks="key",
        )
    scores = compute_scores(read_responses(paths, settings.key, settings))
    held_out = held_out_check(scores) if settings.held_out else None
    recovery = recovery_check(scores, settings.recovery) if settings.recovery else None
    return outputs_of(ScoresPublication.of(scores, held_out, recovery))
