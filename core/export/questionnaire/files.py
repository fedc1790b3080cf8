"""The list of files of a questionnaire's scores."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import pandas as pd

from ...analysis.questionnaire.checks import HeldOut, Recovery
from ...analysis.questionnaire.result import Scores
from ...analysis.screening.exclusion import Exclusions
from ...data.questionnaire.key import key_of_lines
from ...settings.questionnaire import KEY_FILE
from ..publication import ResultFile
from ..screening import flow_file
from . import codebook

PERSONS = "person_scores.csv"
_COMPARISONS = {
    "group_differences": (
        "Group differences",
        "A row per scale and pair of groups: d from the model, beside that of sum scores.",
        codebook.DIFFERENCES,
    ),
    "style_differences": (
        "Differences in style",
        "A row per part of response style and pair of groups.",
        codebook.DIFFERENCES,
    ),
    "coefficients": (
        "Coefficients",
        "A row per scale and predictor, from the model and from sum scores.",
        codebook.COEFFICIENTS,
    ),
    "style_coefficients": (
        "Coefficients of style",
        "A row per part of response style and predictor.",
        codebook.COEFFICIENTS,
    ),
}


def score_files(
    scores: Scores, exclusions: Exclusions, held_out: HeldOut | None, recovery: Recovery | None
) -> Iterator[ResultFile]:
    about = "A row per person: scores, intervals, thresholds and style."
    people = _table(PERSONS, "People", about, scores.persons, codebook.person_meanings(scores))
    yield replace(people, by_participant=True)
    about = "A row per item: its answers, how well it fits its scale, and any flags."
    joined = {"*": "From an item table."}
    yield _table("items.csv", "Items", about, scores.items, {**codebook.ITEMS, **joined})
    about = "A row per scale: alpha, omega and the latent scores' reliability."
    yield _table("scales.csv", "Scales", about, scores.scale_table, codebook.SCALES)
    about = "The population's mean and SD of each trait and each part of style."
    yield _table("population.csv", "Population", about, scores.population, codebook.POPULATION)
    if len(table := scores.correlations):
        about = "A row per pair of scales: between sum scores, and between traits in both units."
        yield _table("trait_correlations.csv", "Correlations", about, table, codebook.CORRELATIONS)
    if (table := scores.groups) is not None:
        yield _table("group_means.csv", "Groups", "Mean scores by group.", table, codebook.GROUPS)
    for name, (label, about, meanings) in _COMPARISONS.items():
        if (table := getattr(scores, name)) is not None:
            yield _table(f"{name}.csv", label, about, table, meanings)
    if held_out:
        about = "Mean log-likelihoods of a person's answers to a scale hidden from the model."
        yield _table("held_out.csv", "Held-out scale", about, held_out.table, codebook.HELD_OUT)
    if recovery:
        about = "How well scores follow known traits, in studies simulated from the fitted model."
        meanings = codebook.RECOVERED_SCORES
        yield _table("recovery_scores.csv", "Recovered scores", about, recovery.scores, meanings)
    if recovery and len(table := recovery.correlations):
        about = "Correlations between traits in the same simulated studies."
        meanings = codebook.RECOVERED_CORRELATIONS
        yield _table("recovery_correlations.csv", "Recovered correlations", about, table, meanings)
    about = "All the population's estimates, the log-likelihood and the notes."
    yield ResultFile("model.json", "Model", about, scores.summary)
    shared = partial(ResultFile, report_only=True)
    yield shared(
        "cleaned_answers.csv",
        "Answers",
        "The answers that were scored.",
        partial(_cleaned_answers, scores),
        codebook.answer_meanings(scores),
        by_participant=True,
    )
    # As it was given, so that the report's command finds the items that its rules then drop
    key = key_of_lines(scores.settings.key_row)
    yield shared(KEY_FILE, "Key", "The key.", key.to_frame(), codebook.KEY)
    yield flow_file(exclusions, people="respondents")


def _table(
    name: str, label: str, about: str, table: pd.DataFrame, meanings: Mapping[str, str]
) -> ResultFile:
    return ResultFile(name, label, about, table, meanings, sheet=name.removesuffix(".csv"))


def _cleaned_answers(scores: Scores) -> pd.DataFrame:
    """The answers, with no column that the analysis didn't use."""
    responses = scores.responses
    who = scores.persons.iloc[:, [0] if responses.answers.group is None else [0, -1]]
    values = {item: responses.values(place) for place, item in enumerate(responses.key.items)}
    table = pd.concat([who, responses.predictors, pd.DataFrame(values)], axis=1)
    return table.loc[~responses.excluded, ~table.columns.duplicated()]
