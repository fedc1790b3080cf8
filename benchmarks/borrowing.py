"""What --borrow saves on MegaAcceptability, judged by held-out raters as in models_real_data.py.

python benchmarks/borrowing.py
"""

import numpy as np
import pandas as pd
from common import SHARED, print_table
from models_real_data import multiples

from likertnorms.core import fit_norms

SHARE, SPLITS, ITEM = 0.6, 2, ["verb", "frame"]
FITS = {
    "`--plain`": {"plain": True},
    "Default": {},
    "`--borrow verb --borrow frame`": {"borrow": ITEM},
}


def latent_means(table: pd.DataFrame, **options: object) -> pd.Series:
    norms = fit_norms(table, participant="participant", item=ITEM, rating="response", **options)
    return norms.items.set_index(ITEM)["latent_M"]


def agreements(table: pd.DataFrame, seed: int) -> np.ndarray:
    raters = np.random.default_rng(seed).permutation(table["participant"].unique())
    normed = table["participant"].isin(raters[: round(SHARE * len(raters))])
    part, rest = table[normed], table[~normed]
    own = rest.groupby("participant")["response"]
    z = ((rest["response"] - own.transform("mean")) / own.transform("std")).fillna(0)
    by_item = rest.assign(z=z).groupby(ITEM)
    held_out = by_item["response"].mean(), by_item["z"].mean(), latent_means(rest, plain=True)
    ours = part.groupby(ITEM)["response"].mean(), *(latent_means(part, **x) for x in FITS.values())
    ranks = pd.concat([*held_out, *ours], axis=1, join="inner").rank().to_numpy().T
    return np.corrcoef(ranks[:3].mean(axis=0), ranks[3:])[0, 1:]


if __name__ == "__main__":
    path = SHARED / "data" / "acceptability.tsv.gz"
    table = pd.read_csv(path, sep="\t", usecols=["participant", *ITEM, "response"]).dropna()
    r = np.mean([agreements(table, seed) for seed in range(SPLITS)], axis=0)
    rows = zip(["Raw means", *FITS], r.tolist(), multiples(r, SHARE).tolist(), strict=True)
    print_table(["Norms", "Agreement", "Times the raters that raw means would need"], rows)
