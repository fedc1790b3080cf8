"""A questionnaire's results as short tables for reading, in the app and in the report."""

import pandas as pd

from ...analysis.questionnaire.result import Scores
from ...words import signed


def trait_overview(scores: Scores) -> pd.DataFrame:
    rows = scores.population.head(len(scores.scales))
    return pd.DataFrame(
        {
            "Scale": scores.scales,
            "Mean": with_interval(rows, "mean"),
            "SD": with_interval(rows, "sd"),
            "Reliability": scores.reliability.to_numpy(),
        }
    )


def correlation_overview(scores: Scores) -> pd.DataFrame:
    """The paper's model leaves the unit open, so its table has both."""
    table = scores.correlations
    overview = {"Scale": table["first"], "With": table["second"], "Sum scores": table["sum"]}
    if not scores.plain:
        return pd.DataFrame(
            overview | {"Latent": table["latent"], "Interval": _interval(table, "latent")}
        )
    both = {
        "Latent, paper's unit": table["latent"],
        "Interval": _interval(table, "latent"),
        "Latent, in σ": table["latent_sigma"],
        "Interval, in σ": _interval(table, "latent_sigma"),
        "Depends on the unit": table["depends_on_unit"].map({True: "yes", False: ""}),
    }
    return pd.DataFrame(overview | both)


def difference_overview(scores: Scores, most: int | None = None) -> pd.DataFrame:
    if (table := scores.group_differences) is None:
        return pd.DataFrame()
    table = clearest(table, most)
    return pd.DataFrame(
        {
            "Scale": table["scale"],
            "Groups": pair_names(table),
            "People": [f"{a:,} and {b:,}" for a, b in table[["N_second", "N_first"]].to_numpy(int)],
            "d": table["d"],
            "Interval": _interval(table, "d"),
            "p": table["p"].map(p_text),
            "Adjusted p": table["p_adjusted"].map(p_text),
            "d of sums": table["sum_d"],
            "Its interval": _interval(table, "sum_d"),
        }
    )


def style_overview(scores: Scores) -> pd.DataFrame:
    if (table := scores.style_differences) is None:
        return pd.DataFrame()
    return pd.DataFrame(
        {
            "Style": table["meaning"],
            "Groups": pair_names(table),
            "d": table["d"],
            "Interval": _interval(table, "d"),
            "Adjusted p": table["p_adjusted"].map(p_text),
        }
    )


def pair_names(table: pd.DataFrame) -> pd.Series:
    return table["second"].astype(str) + " − " + table["first"].astype(str)


def coefficient_overview(scores: Scores, most: int | None = None) -> pd.DataFrame:
    if (table := scores.coefficients) is None:
        return pd.DataFrame()
    table = clearest(table, most)
    return pd.DataFrame(
        {
            "Scale": table["scale"],
            "Predictor": table["term"],
            "Estimate": table["estimate"],
            "Standardised": table["beta"],
            "Interval": _interval(table, "beta"),
            "p": table["p"].map(p_text),
            "Standardised, of sums": table["sum_beta"],
            "Its interval": _interval(table, "sum_beta"),
        }
    )


def clearest(table: pd.DataFrame, most: int | None) -> pd.DataFrame:
    """The rows with the smallest p values, in their own order."""
    return table.sort_values("p", kind="stable").iloc[:most].sort_index().reset_index(drop=True)


def p_text(p: float) -> str:
    return "" if pd.isna(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"


def _interval(table: pd.DataFrame, column: str) -> list[str]:
    ends = table[[f"{column}_lower", f"{column}_upper"]].to_numpy()
    return [
        "" if pd.isna(lower) else f"[{signed(lower)}, {signed(upper)}]" for lower, upper in ends
    ]


def with_interval(table: pd.DataFrame, column: str) -> list[str]:
    pairs = zip(table[column], _interval(table, column), strict=True)
    return ["" if pd.isna(x) else f"{signed(x)} {interval}" for x, interval in pairs]
