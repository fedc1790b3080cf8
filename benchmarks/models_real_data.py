"""How well norms from some of a real study's raters agree with the others' (docs/models.md).

python benchmarks/models_real_data.py [SPLITS] [WORD]

The held-out norms are the mean rank by raw, z-scored and plain latent means, so that they favour no
one method. Agreement is Spearman's correlation. In brackets is how many times the raters raw means
would need to agree as well, by the Spearman–Brown formula.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from common import SHARED, print_table
from scipy.optimize import brentq

from likertnorms.core.arrays import Bools, Floats
from likertnorms.core.data.ratings import Ratings
from likertnorms.core.data.study import read_study
from likertnorms.core.models.design import Design
from likertnorms.core.models.fitting import fit_model
from likertnorms.core.settings import Settings

FITS = {
    "Default": Settings(),
    "Unequal variance": Settings(model="unequal-variance"),
    "The same, `--plain`": Settings(model="unequal-variance", plain=True),
}


@dataclass(frozen=True)
class Source:
    file: str
    options: dict[str, Any]
    share: float  # of the raters, whose ratings are normed
    lists: int | None = None  # only the items of this many lists
    bands: int | None = None  # a slider's values are gathered into this many


SOURCES = [
    Source("emobank.tsv", {"columns": "{item}-{dimension}"}, 11 / 79),
    Source("iconicity.csv", {"item": "identifier"}, 0.5),
    Source("acceptability.tsv.gz", {"item": ["verb", "frame"]}, 0.6, lists=300),
    Source(
        "negraising.tsv.gz",
        {"item": ["verb", "frame", "tense", "subject"], "rating": "negraising"},
        0.5,
        lists=90,
        bands=11,
    ),
    Source("insteval.csv.gz", {"participant": "s", "item": "d", "rating": "y"}, 0.3),
]


def table_of(ratings: Ratings, source: Source) -> pd.DataFrame:
    """The ratings that are used, with each one's item, participant and category."""
    table = pd.DataFrame(
        {"item": ratings.item, "participant": ratings.participant, "rating": ratings.category}
    )
    if source.bands:
        table["rating"] = (table["rating"] / table["rating"].max() * (source.bands - 1)).round()
    if source.lists:  # a list's items have the same raters
        raters = table.groupby("item")["participant"].agg(frozenset)
        table = table[pd.factorize(table["item"].map(raters))[0] < source.lists]
    return table


def latent_means(table: pd.DataFrame, settings: Settings) -> pd.Series:
    (items, item), (raters, rater), (values, category) = (
        np.unique(table[name], return_inverse=True) for name in ("item", "participant", "rating")
    )
    design = Design(
        item=item,
        participant=rater,
        category=category,
        positions=np.arange(len(values)),
        labels=tuple(map(str, values)),
        n_items=len(items),
        n_participants=len(raters),
    )
    return pd.Series(fit_model(design, settings).items.value, items)


def raw_means(table: pd.DataFrame) -> pd.Series:
    return table.groupby("item")["rating"].mean()


def agreements(table: pd.DataFrame, normed: Bools) -> Floats:
    """Of raw means and then of each fit, with the held-out raters."""
    part, rest = table[normed], table[~normed]
    by_rater = rest.groupby("participant")["rating"]
    z = ((rest["rating"] - by_rater.transform("mean")) / by_rater.transform("std")).fillna(0)
    held_out = (
        raw_means(rest),
        raw_means(rest.assign(rating=z)),
        latent_means(rest, Settings(plain=True)),
    )
    ours = raw_means(part), *(latent_means(part, settings) for settings in FITS.values())
    ranks = pd.concat([*held_out, *ours], axis=1, join="inner").rank().to_numpy().T
    return np.corrcoef(ranks[:3].mean(axis=0), ranks[3:])[0, 1:]


def multiples(r: Floats, share: float) -> Floats:
    """How many times the raters raw means would need for each agreement. The first is their own."""

    def reliability(odds: float) -> float:
        return odds / (1 + odds)

    def gap(odds: float) -> float:
        return reliability(odds) * reliability(odds * (1 - share) / share) - r[0] ** 2

    odds = brentq(gap, 1e-6, 1e6)
    reached = reliability(odds) * (r / r[0]) ** 2
    return reached / (1 - reached) / odds


def rows(splits: int, word: str) -> Iterator[list[object]]:
    for source in (one for one in SOURCES if word in one.file):
        dimensions = read_study(
            SHARED / "data" / source.file, Settings(**source.options)
        ).dimensions
        for ratings in dimensions:
            table = table_of(ratings, source)
            raters, found = table["participant"].unique(), []
            # A small study's splits are quick, and differ much.
            for seed in range(splits * (10 if len(table) < 10_000 else 1)):
                order = np.random.default_rng(seed).permutation(raters)
                chosen = order[: round(source.share * len(raters))]
                found.append(agreements(table, table["participant"].isin(chosen).to_numpy()))
            r = np.mean(found, axis=0)
            times = multiples(r, source.share)
            yield [
                source.file.split(".")[0] + (f", {ratings.name}" if len(dimensions) > 1 else ""),
                round(source.share * len(table) / table["item"].nunique()),
                f"{r[0]:.3f}",
                *(f"{one:.3f} ({n:.1f})" for one, n in zip(r[1:], times[1:], strict=True)),
            ]


def main() -> None:
    splits, word = (*sys.argv[1:], *["2", ""][len(sys.argv) - 1 :])
    print_table(["Data", "Ratings an item", "Raw", *FITS], rows(int(splits), word))


if __name__ == "__main__":
    main()
