"""A questionnaire's results for reading: the methods paragraph, and two short tables."""

from importlib.metadata import version

import numpy as np
import pandas as pd

from ...analysis.questionnaire.result import Scores
from ...analysis.questionnaire.styles import MARKED
from ...words import counted, signed


def methods_paragraph(scores: Scores) -> str:
    key, fit, people = scores.responses.key, scores.fit, np.count_nonzero(scores.persons["N"])
    low, high = (f"{x:.2f}" for x in (scores.reliability.min(), scores.reliability.max()))
    thresholds = f"{fit.model.n_categories - 1} ordered thresholds"
    if fit.model.symmetric:
        thresholds += ", held symmetric because no scale had both plain and reversed items"
    fitted = fit.estimate.n_persons
    some = f" from {fitted:,} of the respondents" if fitted < people else ""
    return (
        f"We scored {people:,} respondents' answers to {len(key.items)} items "
        f"({sum(key.item_reversed)} reversed) in {counted(len(key.scales), 'scale')}, given on "
        f"{len(scores.responses.answers.scale.labels)} response categories, with the "
        "ordinal-probit model of “A solution to the pervasive problem of response bias in "
        f"self-reports”, in likertnorms {version('likertnorms')}. Each respondent had a "
        f"latent mean per scale, one latent SD (σ) and their own {thresholds}. These parameters "
        f"were multivariate normal in the population, which we estimated{some} by marginal maximum "
        "likelihood with importance sampling and a weak prior worth one respondent. Scores are "
        "posterior means, and their standard errors posterior SDs, in widths of each respondent's "
        "central category and in units of their σ. Their marginal reliability was "
        f"{low if low == high else f'{low} to {high}'}. Correlations between traits are the "
        f"population's estimates, with {scores.settings.level * 100:g}% Wald intervals. Sum scores "
        "were prorated for missing answers. Response styles were named by likertnorms's own rule, "
        "from each respondent's thresholds and σ: odds of a midpoint answer, or of one side of "
        f"the scale against the other, at least {MARKED['midpoint']:g} times the average "
        f"respondent's, or {MARKED['extreme']:g} times for an extreme answer."
    )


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
