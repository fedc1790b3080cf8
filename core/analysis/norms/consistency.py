"""The norming paper's figure 15: how alike are the norms from two halves of each item's ratings?"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats, Ints
from ...data.ratings import Ratings
from ...data.table import combinations, first_rows
from ...findings import FitError, InputError, Phrase, UserError, phrase
from ...models.design import Design
from ...models.laplace.fit import fit as fit_by_laplace
from ...models.laplace.linear import fit_linear
from ...models.spec import ITEM, LIST, PAIR, PARTICIPANT, ModelSpec
from ..parallel import run_each, workers_for
from ..verdict import Verdict, verdict
from .reliability import FEWEST_ITEMS
from .result import Norms, raw_statistics
from .verdicts import coefficient

METHODS = ("Raw means", "Linear mixed model", "Ordinal model (CLMM)")
REGIONS = ("below the lowest threshold", "between the thresholds", "above the highest threshold")
PAPER_SPLITS = 100
EDGES = np.linspace(-4.025, 4.025, 162)  # of the differences' histograms, in SDs of the norms


@dataclass(frozen=True, kw_only=True, repr=False)
class Consistency:
    """Each half's norms are standardised, so that the three methods share a unit."""

    norms: Norms
    region: Ints  # each compared item's place among REGIONS, by the fit to all the ratings
    example: Floats  # one split's norms: methods × halves × compared items
    correlations: Floats  # splits × methods
    histograms: Ints  # of the differences between halves: methods × regions × bins
    squares: Floats  # their sum of squares in an average split: methods × regions
    failed: int  # splits left out, because a half couldn't be fitted

    def __repr__(self) -> str:
        return self.finding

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

    def density(self, place: int) -> tuple[Floats, Floats]:
        """Kernel densities of the differences in one region: the grid, and a row per method."""
        n, step = np.count_nonzero(self.region == place), EDGES[1] - EDGES[0]
        total, counts = n * len(self.correlations), self.histograms[:, place]
        width = max(np.sqrt(self.squares[:, place].min() / n) * total**-0.2, step)
        # Which half came first is arbitrary, so each difference counts with both signs.
        density = (counts + counts[:, ::-1]) / (2 * total * step)
        from scipy.ndimage import gaussian_filter1d  # only the figure needs it

        return EDGES[1:] - step / 2, gaussian_filter1d(density, width / step)

    @property
    def correlations_found(self) -> Phrase:
        r = map(coefficient, self.correlations.mean(axis=0))
        return phrase(
            "Over {splits:count random split} of each item's ratings, the two halves' norms "
            "correlated {r[2]} for the equal-variance ordinal model, {r[1]} for a linear mixed "
            "model and {r[0]} for raw means."
            + (" In {failed:,} more, a half couldn't be fitted." if self.failed else ""),
            splits=len(self.correlations),
            failed=self.failed,
            r=list(r),
        )

    @property
    def finding(self) -> str:
        return self.correlations_found.text

    @property
    def verdict(self) -> Verdict:
        raw, _, ordinal = self.correlations.mean(axis=0)
        unexplained = (1 - ordinal + 1e-9) / (1 - raw + 1e-9)
        ends = (
            "Beyond the outermost thresholds, raw means can look more consistent only because "
            "the end of the scale squeezes them together."
        )
        return verdict(
            "Split-sample consistency",
            "split_consistency",
            "good" if unexplained < 0.95 else "info",
            "The latent means are about as consistent as the raw means."
            if 0.95 <= unexplained <= 1.05
            else "The latent means are {more:more/less} consistent than the raw means.",
            "{finding}",
            ends if (self.region != 1).any() else "",
            more=unexplained < 1,
            finding=self.correlations_found,
        )


def split_consistency(norms: Norms, splits: int = PAPER_SPLITS) -> Consistency:
    """Norm two random halves of each item's ratings by three methods, and compare the halves.

    Parameters
    ----------
    norms : Norms
        What `fit_norms` returned. As in the paper, the halves get the equal-variance model,
        with the effects of lists and of repeats if the norms have them.
    splits : int
        How many random splits to make.

    Examples
    --------
    >>> from likertnorms.core import fit_norms, split_consistency
    >>> split_consistency(fit_norms("ratings.csv"), splits=2).table["method"].tolist()
    ['Raw means', 'Linear mixed model', 'Ordinal model (CLMM)']
    """
    ratings, fit = norms.ratings, norms.fit
    compared = np.diff(fit.design.pairs.indptr) > 1  # items with two raters or more
    if fit.items is None or compared.sum() < FEWEST_ITEMS or splits < 1:
        raise InputError(
            "cannot_split",
            "The split-sample comparison needs at least one split, item effects in the model, "
            "and {fewest} items with two raters or more.",
            fewest=FEWEST_ITEMS,
        )
    region = np.digitize(fit.items.value[compared], fit.thresholds.value[[0, -1]])
    terms = tuple(term for term in (ITEM, PARTICIPANT, LIST, PAIR) if term.name in fit.spec)
    spec = ModelSpec(terms, fit.link, norms.settings.thresholds)
    ratings = replace(ratings, group=None, slopes=None, columns=None, time=None)
    workers = workers_for(2 * splits, len(ratings.item) // 2)  # a half is a quick, rough fit
    jobs = [partial(_one_split, ratings, spec, compared, seed) for seed in range(splits)]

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
            "halves_too_small",
            "Half of these ratings are too few to tell the items apart, so there is no "
            "split-sample comparison.",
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
    """Divide each item's ratings into two halves, at random."""
    order = np.argsort(item + rng.random(len(item)))  # by item, and shuffled within it
    start = rng.integers(2, size=item.max() + 1)  # so that either half may get an odd rating
    first = np.empty(len(item), bool)
    first[order] = (np.arange(len(item)) + start[item[order]]) % 2
    return first


def _one_split(ratings: Ratings, spec: ModelSpec, compared: Bools, seed: int) -> Floats | None:
    """Standardised norms, methods × halves × compared items; None if a half gives none."""
    # A rater's repeats of an item go into one half, since they would agree with each other.
    pair = combinations([ratings.item, ratings.participant])
    first = halve_ratings(ratings.item[first_rows(pair)], np.random.default_rng(seed))[pair]
    try:
        halves = [_norms(ratings.subset(half, "other half"), spec) for half in (first, ~first)]
    except UserError:
        return None
    norms = np.stack(halves, axis=1)[..., compared]
    sd = norms.std(axis=2, keepdims=True)
    return (norms - norms.mean(axis=2, keepdims=True)) / sd if (sd > 1e-9).all() else None


def _norms(half: Ratings, spec: ModelSpec) -> Floats:
    design = Design.of(half, spec.thresholds)
    ordinal = fit_by_laplace(design, spec, effects_only=True).items
    return np.array(
        [
            raw_statistics(half.item, half.value, design.n_items)["M"],
            fit_linear(design, half.value, True).items,
            np.zeros(design.n_items) if ordinal is None else ordinal.value,
        ]
    )
