"""The files of a questionnaire's scores, and what their columns mean."""

from collections.abc import Mapping
from fnmatch import fnmatchcase

import pandas as pd

from ...analysis.questionnaire.checks import HeldOut, Recovery
from ...analysis.questionnaire.result import Scores
from ...words import signed
from ..tables import xlsx_bytes

PERSONS = "person_scores.csv"
POPULATION = "population.csv"
CORRELATIONS = "trait_correlations.csv"
GROUPS = "group_means.csv"
HELD_OUT = "held_out.csv"
RECOVERED_SCORES = "recovery_scores.csv"
RECOVERED_CORRELATIONS = "recovery_correlations.csv"
MODEL = "model.json"
WORKBOOK = "scores.xlsx"

_PAIR = {"first": "One scale.", "second": "The other scale."}

# For each file, what it holds and what its columns mean. A * stands for any text.
ABOUT: Mapping[str, tuple[str, Mapping[str, str]]] = {
    PERSONS: (
        "A row per person, in the order of the file of answers.",
        {
            "*_sum": "The sum of the keyed answers, prorated where some are missing.",
            "*_latent": "The trait free of style, in widths of the person's central category.",
            "*_latent_se": "Its standard error: the posterior SD.",
            "*_latent_lower": "The lower end of its interval.",
            "*_latent_upper": "The upper end of its interval.",
            "*_latent_sigma": "The same trait in units of the person's σ.",
            "*_latent_sigma_se": "Its standard error: the posterior SD.",
            "sigma": "σ: how much the person's answers vary among items of one scale.",
            "threshold_*": "Where the person switches from the nth lowest response to the next.",
            "style": "Midpoint, extreme, left, right or other, by likertnorms's own rule.",
            "N": "How many items the person answered.",
            "flags": "Empty, or reasons to look twice at this row.",
        },
    ),
    POPULATION: (
        "The population's mean and SD of each trait and each part of style.",
        {
            "parameter": "A scale, log σ, a threshold, or the log of the gap between two.",
            "unit": "latent: widths of a person's central category. latent_sigma: a person's σ.",
            "trait": "Whether the row is a scale.",
            "mean": "The population's mean.",
            "sd": "The population's SD.",
        },
    ),
    CORRELATIONS: (
        "A row per pair of scales.",
        {
            **_PAIR,
            "sum": "Pearson's r between sum scores.",
            "latent": "The population's correlation, in the paper's unit.",
            "latent_sigma": "The population's correlation, in units of each person's σ.",
            "depends_on_unit": "Whether the two units lead to different conclusions.",
            "between_scores": "Pearson's r between latent scores. It overstates the population's.",
            "spearman_sum": "Spearman's ρ between sum scores.",
            "spearman_scores": "Spearman's ρ between latent scores, as the paper reports it.",
        },
    ),
    GROUPS: (
        "Mean scores by group.",
        {
            "scale": "The scale.",
            "score": "The kind of score: sum, latent or latent_sigma.",
            "group": "The group.",
            "N": "Its people who answered this scale.",
            "mean": "Their mean score.",
            "se": "Its standard error.",
            "z": "Its distance from everyone's mean, in SDs of this score.",
            "z_se": "The standard error of that distance.",
        },
    ),
    HELD_OUT: (
        "Mean log-likelihoods of a person's answers to a scale that was hidden from the model.",
        {
            "scale": "The hidden scale.",
            "conditional": "Predicted from the person's style and their other traits.",
            "marginal": "Predicted from the person's style, with a trait that could be anyone's.",
            "model_free": "Predicted from the person's counts of responses on other scales.",
            "sample_shares": "Predicted from other people's counts of responses on this scale.",
            "gain": "Conditional less model-free.",
            "gain_se": "Its standard error.",
            "N": "People who had this scale hidden.",
        },
    ),
    RECOVERED_SCORES: (
        "How well scores follow known traits, in studies simulated from the fitted model.",
        {
            "scale": "The scale.",
            "r_sum": "The correlation of sum scores with the true trait.",
            "r_latent": "The correlation of latent scores with the true trait.",
            "coverage": "The share of intervals that hold the true trait.",
        },
    ),
    RECOVERED_CORRELATIONS: (
        "Correlations between traits in the same simulated studies.",
        {
            **_PAIR,
            "true": "The correlation that was simulated.",
            "sum": "The correlation between sum scores.",
            "latent": "The model's estimate.",
        },
    ),
}


def score_tables(
    scores: Scores, held_out: HeldOut | None = None, recovery: Recovery | None = None
) -> dict[str, pd.DataFrame]:
    """By file name."""
    tables = {
        PERSONS: scores.persons,
        POPULATION: scores.population,
        CORRELATIONS: scores.correlations,
        GROUPS: scores.groups,
        HELD_OUT: held_out and held_out.table,
        RECOVERED_SCORES: recovery and recovery.scores,
        RECOVERED_CORRELATIONS: recovery and recovery.correlations,
    }
    return {name: x for name, x in tables.items() if isinstance(x, pd.DataFrame) and len(x)}


def workbook(tables: Mapping[str, pd.DataFrame]) -> bytes:
    return xlsx_bytes({name.removesuffix(".csv"): table for name, table in tables.items()})


def person_meanings(scores: Scores) -> dict[str, str]:
    """What each column of the table of persons means."""
    patterns, columns = ABOUT[PERSONS][1], scores.persons.columns
    meanings = {
        column: text
        for pattern, text in patterns.items()
        for column in columns
        if fnmatchcase(column, pattern)
    }
    # A scale may be called "threshold", so its columns are spelled out.
    for scale in scores.scales:
        meanings |= {scale + end[1:]: text for end, text in patterns.items() if end[0] == "*"}
    if scores.groups is not None:
        meanings[columns[-1]] = "The person's group."
    return meanings | {columns[0]: "The person's ID."}


def trait_overview(scores: Scores) -> pd.DataFrame:
    """The population's traits in the paper's unit, for reading."""
    rows = scores.population.head(len(scores.scales))
    return pd.DataFrame(
        {
            "Scale": scores.scales,
            "Mean": _with_interval(rows, "mean"),
            "SD": _with_interval(rows, "sd"),
            "Reliability": scores.reliability.to_numpy(),
        }
    )


def correlation_overview(scores: Scores) -> pd.DataFrame:
    table = scores.correlations
    return pd.DataFrame(
        {
            "Scale": table["first"],
            "With": table["second"],
            "Sum scores": table["sum"],
            "Latent, paper's unit": table["latent"],
            "Interval": _interval(table, "latent"),
            "Latent, in σ": table["latent_sigma"],
            "Interval, in σ": _interval(table, "latent_sigma"),
            "Depends on the unit": table["depends_on_unit"].map({True: "yes", False: ""}),
        }
    )


def _interval(table: pd.DataFrame, column: str) -> list[str]:
    ends = table[[f"{column}_lower", f"{column}_upper"]].to_numpy()
    return [f"[{signed(lower)}, {signed(upper)}]" for lower, upper in ends]


def _with_interval(table: pd.DataFrame, column: str) -> list[str]:
    pairs = zip(table[column], _interval(table, column), strict=True)
    return [f"{signed(x)} {interval}" for x, interval in pairs]
