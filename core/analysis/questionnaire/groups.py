"""Mean scores by response style or by group, as sum scores and in both latent units."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .covariates import FEWEST
from .population import UNITS

KINDS = ("sum", *UNITS)


def group_means(persons: pd.DataFrame, scales: Sequence[str], by: pd.Series) -> pd.DataFrame:
    """A row per scale, kind of score and group. `z` is in SDs from everyone's mean."""
    parts = []
    for scale in scales:
        answered = persons[f"{scale}_sum"].notna()
        for kind in KINDS:
            score = persons[f"{scale}_{kind}"][answered]
            table = score.groupby(by.rename("group")).agg(N="count", mean="mean", se="sem")
            sd = score.std() or np.nan
            table = table.assign(z=(table["mean"] - score.mean()) / sd, z_se=table["se"] / sd)
            parts.append(table.assign(scale=scale, score=kind).reset_index())
    columns = ["scale", "score", "group", "N", "mean", "se", "z", "z_se"]
    return pd.concat(parts, ignore_index=True)[columns]


def unit_dependent(means: pd.DataFrame) -> list[str]:
    """Scales on which two groups clearly differ in one unit, but not that way in the other."""
    found = []
    for scale, rows in means[means["N"] >= FEWEST].groupby("scale", sort=False):
        first, second = (_differences(rows[rows["score"] == unit]) for unit in UNITS)
        for one, other in (first, second), (second, first):
            if ((one > 2) & (other < 1)).any():
                found.append(str(scale))
                break
    return found


def _differences(rows: pd.DataFrame) -> np.ndarray:
    """Between every two groups, in standard errors."""
    mean, variance = rows["mean"].to_numpy(), rows["se"].to_numpy() ** 2
    return (mean[:, None] - mean) / np.sqrt(variance[:, None] + variance + 1e-12)
