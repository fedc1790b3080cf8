"""The norming paper's figure 15: how alike are the norms from two halves of each item's ratings?"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats, Ints
from ...data.ratings import Ratings
from ...findings import FitError, InputError, UserError
from ...models.design import Design
from ...models.laplace.fit import fit_equal_variance
from ...models.laplace.linear import fit_linear
from ...settings import Settings
from ...words import counted
from ..parallel import run_each, workers_for
from .reliability import FEWEST_ITEMS
from .result import Norms, raw_statistics
from .verdicts import Verdict, coefficient

METHODS = ("Raw means", "Linear mixed model", "Ordinal model (CLMM)")
REGIONS = ("below the lowest threshold", "between the thresholds", "above the highest threshold")
PAPER_SPLITS = 100
EDGES = np.linspace(-4.025, 4.025, 162)  # of the differences' histograms, in SDs of the norms


@dataclass(frozen=True, kw_only=True)
class Consistency:
    """Each half's norms are standardised, so that the three methods share a unit."""

    norms: Norms
    region: Ints  # each compared item's place among REGIONS, by the fit to all the ratings
    example: Floats  # one split's norms: methods × halves × compared items
    correlations: Floats  # splits × methods
    histograms: Ints  # of the differences between halves: methods × regions × bins
    squares: Floats  # their sum of squares in an average split: methods × regions
    failed: int  # splits left out, because a half couldn't be fitted

    @property
    def table(self) -> pd.DataFrame:
        """A row per method: the halves' correlation, and the SD of their differences."""
        r, items = self.correlations, np.bincount(self.region, minlength=len(REGIONS))
        low, high = np.quantile(r, [0.025, 0.975], axis=0)
        by_region = np.sqrt(self.squares / np.where(items > 0, items, np.nan))
        names = [f"difference_sd_{region.split()[0]}" for region in REGIONS]
        return pd.DataFrame(
            {"method": METHODS, "splits": len(r), "r": r.mean(axis=0), "r_lower": low}
            | {"r_upper": high, "difference_sd": np.sqrt(self.squares.sum(axis=1) / items.sum())}
            | dict(zip(names, by_region.T, strict=True))
        )

    @property
    def finding(self) -> str:
        raw, linear, ordinal = map(coefficient, self.correlations.mean(axis=0))
        failed = f" In {self.failed:,} more, a half couldn't be fitted." if self.failed else ""
        return (
            f"Over {counted(len(self.correlations), 'random split')} of each item's ratings, the "
            f"two halves' norms correlated {ordinal} for the equal-variance ordinal model, "
            f"{linear} for a linear mixed model and {raw} for raw means.{failed}"
        )

    @property
    def verdict(self) -> Verdict:
        raw, _, ordinal = self.correlations.mean(axis=0)
        unexplained = (1 - ordinal + 1e-9) / (1 - raw + 1e-9)
        than = "more" if unexplained < 0.95 else "less" if unexplained > 1.05 else None
        comparison = f"{than} consistent than" if than else "about as consistent as"
        ends = (
            " Beyond the outermost thresholds, raw means can look more consistent only because "
            "the end of the scale squeezes them together."
        )
        return Verdict(
            "Split-sample consistency",
            "good" if than == "more" else "info",
            f"The latent means are {comparison} the raw means.",
            self.finding + (ends if (self.region != 1).any() else ""),
        )


def split_consistency(norms: Norms, splits: int = PAPER_SPLITS) -> Consistency:
    """As in the paper, the ordinal model is the equal-variance one, whichever gave the norms."""
    ratings, fit = norms.ratings, norms.fit
    compared = fit.design.item_counts > 1
    if fit.items is None or compared.sum() < FEWEST_ITEMS or splits < 1:
        raise InputError(
            "The split-sample comparison needs at least one split, item effects in the model, "
            f"and {FEWEST_ITEMS} items with two ratings or more."
        )
    region = np.digitize(fit.items.value[compared], fit.thresholds.value[[0, -1]])
    given = norms.settings
    settings = Settings(link=given.link, thresholds=given.thresholds, effects=given.effects)
    ratings = replace(ratings, group=None, slope=None, time=None)
    workers = workers_for(2 * splits, len(ratings.item) // 2)  # two sketches cost about one fit
    jobs = [partial(_one_split, ratings, settings, compared, seed) for seed in range(splits)]

    example, correlations = None, []
    histograms = np.zeros((len(METHODS), len(REGIONS), len(EDGES) - 1), int)
    squares = np.zeros(histograms.shape[:2])
    for z in run_each(jobs, "Comparing the splits", workers):
        if z is None:
            continue
        example = z if example is None else example
        correlations.append(np.mean(z[:, 0] * z[:, 1], axis=1))
        for method, place in np.ndindex(squares.shape):
            differences = (z[method, 0] - z[method, 1])[region == place]
            histograms[method, place] += np.histogram(differences, EDGES)[0]
            squares[method, place] += differences @ differences
    if example is None or len(correlations) < splits / 2:
        raise FitError(
            "Half of these ratings are too few to tell the items apart, so there is no "
            "split-sample comparison."
        )
    return Consistency(
        norms=norms,
        region=region,
        example=example,
        correlations=np.array(correlations),
        histograms=histograms,
        squares=squares / len(correlations),
        failed=splits - len(correlations),
    )


def halve_ratings(item: Ints, rng: np.random.Generator) -> Bools:
    """Deal each item's ratings into two halves, at random."""
    order = np.argsort(item + rng.random(len(item)))  # by item, and shuffled within it
    start = rng.integers(2, size=item.max() + 1)  # so that either half may get an odd rating
    first = np.empty(len(item), bool)
    first[order] = (np.arange(len(item)) + start[item[order]]) % 2
    return first


def _one_split(ratings: Ratings, settings: Settings, compared: Bools, seed: int) -> Floats | None:
    """Standardised norms, methods × halves × compared items; None if a half gives none."""
    first = halve_ratings(ratings.item, np.random.default_rng(seed))
    try:
        halves = [_norms(ratings.subset(half, "other half"), settings) for half in (first, ~first)]
    except UserError:
        return None
    norms = np.stack(halves, axis=1)[..., compared]
    sd = norms.std(axis=2, keepdims=True)
    return (norms - norms.mean(axis=2, keepdims=True)) / sd if (sd > 1e-9).all() else None


def _norms(half: Ratings, settings: Settings) -> Floats:
    design = Design.of(half, settings.thresholds)
    ordinal = fit_equal_variance(design, settings, sketch=True).items
    return np.array(
        [
            raw_statistics(half.item, half.value, design.n_items)["M"],
            fit_linear(design, half.value, sketch=True).items,
            np.zeros(design.n_items) if ordinal is None else ordinal.value,
        ]
    )
