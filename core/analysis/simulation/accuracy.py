"""How a set of norms compares with the truth that made its ratings."""

import numpy as np
import pandas as pd

from ...arrays import Floats
from ..norms.review import ReviewedNorms


def accuracy(norms: ReviewedNorms, true_means: Floats) -> dict[str, float]:
    """The items must be named by their places in `true_means`, which are in the model's unit."""
    items = norms.items.dropna(subset="latent_M")
    truth = true_means[items["item"].astype(int)]
    truth = truth - truth.mean()
    covered, ratio = _covers(items, truth), norms.fit.sd("item_sd") / truth.std()
    r = np.corrcoef([truth, items["M"], items["latent_M"]])[0]
    return {
        "r_raw": r[1],
        "r_latent": r[2],
        "coverage": covered.mean(),
        "top_coverage": covered[items["latent_M"] >= items["latent_M"].quantile(0.9)].mean(),
        "item_sd_ratio": ratio,
        # Where raters differ in style or noise, the truth has no one unit, so the fit's is used.
        "rescaled_coverage": _covers(items, ratio * truth).mean(),
        "reliability_error": (norms.reliability.model or 0) - r[2] ** 2,
    }


def _covers(items: pd.DataFrame, truth: Floats) -> pd.Series:
    return (items["latent_M_lower"] < truth) & (truth < items["latent_M_upper"])
