"""The list of files of a questionnaire's scores."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ...analysis.questionnaire.checks import HeldOut, Recovery
from ...analysis.questionnaire.result import Scores
from ...settings.questionnaire import KEY_FILE
from ..publication import ResultFile
from . import codebook

PERSONS = "person_scores.csv"


def score_files(
    scores: Scores, held_out: HeldOut | None = None, recovery: Recovery | None = None
) -> Iterator[ResultFile]:
    about = "A row per person: scores, intervals, thresholds and style."
    people = _table(PERSONS, "People", about, scores.persons, codebook.person_meanings(scores))
    yield replace(people, by_participant=True)
    about = "The population's mean and SD of each trait and each part of style."
    yield _table("population.csv", "Population", about, scores.population, codebook.POPULATION)
    if len(table := scores.correlations):
        about = "A row per pair of scales: between sum scores, and between traits in both units."
        yield _table("trait_correlations.csv", "Correlations", about, table, codebook.CORRELATIONS)
    if (table := scores.groups) is not None:
        yield _table("group_means.csv", "Groups", "Mean scores by group.", table, codebook.GROUPS)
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
    yield shared(KEY_FILE, "Key", "The key.", scores.responses.key.to_frame(), codebook.KEY)
    left_out, meanings = scores.responses.answers.account.left_out, codebook.EXCLUSIONS
    log = pd.DataFrame(left_out.items(), columns=list(meanings))
    yield shared("exclusions.csv", "Exclusions", "What was left out, and why.", log, meanings)


def _table(
    name: str, label: str, about: str, table: pd.DataFrame, meanings: Mapping[str, str]
) -> ResultFile:
    return ResultFile(name, label, about, table, meanings, sheet=name.removesuffix(".csv"))


def _cleaned_answers(scores: Scores) -> pd.DataFrame:
    """The answers, with no column that the analysis didn't use."""
    responses = scores.responses
    who = scores.persons.iloc[:, [0] if scores.groups is None else [0, -1]]
    values = np.append(responses.answers.scale.values, np.nan)[responses.category]
    return pd.concat([who, pd.DataFrame(values, columns=list(responses.key.items))], axis=1)
