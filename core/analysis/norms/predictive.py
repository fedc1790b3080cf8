"""Posterior predictive replicates of the study, and their discrepancies from the real one.

Estimates are shrunken, and were tuned to these very ratings, so predictions at the estimates
would misfit even under the true model. Each replicate starts from a posterior draw of u and v.
"""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd
from scipy.special import chdtr, chdtrc, ndtri

from ... import progress
from ...arrays import Bools, Floats, Ints
from ...models.ep.unequal import UnequalFit
from ...models.likelihood import Likelihood
from ...models.spec import PAIR
from .locations import Locations, chunks, fitted
from .result import Norms, raw_statistics

DRAWS, WARM_UP = 30, 8
BANDS = 11  # a longer scale's responses are compared in this many bands


@dataclass(frozen=True)
class Replicates:
    """A row per draw."""

    u: Floats
    v: Floats
    category: Ints  # a column per rating
    squares: Floats  # each real rating's squared residual, averaged over the draws


def without_repeats(norms: Norms) -> Norms:
    """Where raters keep to their view of an item, their first ratings alone are independent."""
    fit = norms.fit
    if PAIR.name not in fit.spec:
        return norms
    first = ~pd.Series(fit.design.factor("pair").level).duplicated().to_numpy()
    return replace(norms, fit=replace(fit, design=fit.design.subset(first)))


def replicate(norms: Norms) -> Replicates:
    fit, design, rng = norms.fit, norms.fit.design, np.random.default_rng(0)
    locations, (u, v) = Locations.of(fit), fitted(fit)
    draws: list[tuple[Floats, Floats]] = []
    squares = np.zeros(len(design.item))
    for draw in islice(locations.draws(u, v, rng), WARM_UP, WARM_UP + DRAWS):
        progress.report("Simulating from the fitted model", len(draws) / DRAWS)
        draws.append(draw)
        squares += _squared_residuals(locations.likelihood(*draw)) / DRAWS
    us, vs = (np.array(effect) for effect in zip(*draws, strict=True))
    spread = np.ones_like(us)
    if isinstance(fit, UnequalFit):  # items' latent SDs are shrunken too
        spread = rng.lognormal(0, np.sqrt(fit.item_moments[1][:, 1, 1]), us.shape)
    category = np.empty((DRAWS, len(design.item)), np.int8)
    adjustments = fit.adjustments()
    for rows in chunks(fit):
        item, participant = design.item[rows], design.participant[rows]
        bounds = np.ascontiguousarray(fit.bounds(item, participant).T)
        bounds -= locations.slope[rows] * adjustments[rows]
        for d in range(DRAWS):
            moved = locations.slope[rows] * ((us[d] - u)[item] + (vs[d] - v)[participant])
            noise = locations.link.quantile(rng.uniform(1e-12, 1, len(item)))
            noise *= spread[d, item]
            category[d, rows] = (bounds < moved + noise).sum(axis=0, dtype=np.int8)
    return Replicates(us, vs, category, squares)


def _squared_residuals(likelihood: Likelihood) -> Floats:
    """E[z²] over the slice of a standard normal that a rating stands for: 1 on average."""
    low, high = (
        np.clip(likelihood.link.cdf(bound), 1e-12, 1 - 1e-12)
        for bound in (likelihood.lower, likelihood.upper)
    )
    a, b = ndtri(low), ndtri(high)
    edges = (a * np.exp(-a * a / 2) - b * np.exp(-b * b / 2)) / np.sqrt(2 * np.pi)
    return np.where(high - low > 1e-9, 1 + edges / np.maximum(high - low, 1e-9), a * b)


@dataclass(frozen=True)
class Discrepancy:
    """How far the real study lies from the model's average, and how far each replicate does."""

    observed: float
    chance: Floats

    @property
    def excess(self) -> float:
        """The part of the gap that chance doesn't account for."""
        return float(np.sqrt(max(self.observed**2 - np.mean(self.chance**2), 0)))

    def exceeds(self, least: float) -> bool:
        """Beyond chance, and large enough to matter: a big study finds fault with any model."""
        return self.excess > least and self.observed > self.chance.mean() + 3 * self.chance.std()


@dataclass(frozen=True)
class Responses:
    """Counts of each response, in bins along the latent scale."""

    labels: list[str]
    latent: Floats  # each bin's mean
    observed: Floats  # bins × responses
    replicated: Floats  # draws × bins × responses

    @property
    def overall(self) -> Discrepancy:
        return _misplaced(self.observed.sum(axis=0)[None], self.replicated.sum(axis=1)[:, None])

    @property
    def along(self) -> Discrepancy:
        return _misplaced(self.observed, self.replicated)


def _misplaced(observed: Floats, replicated: Floats) -> Discrepancy:
    """The share of ratings that would have to change for the counts to match the model's."""
    tables = np.concatenate([observed[None], replicated])
    gaps = np.abs(tables - replicated.mean(axis=0)).sum(axis=(1, 2)) / 2 / observed.sum()
    return Discrepancy(float(gaps[0]), gaps[1:])


def responses(norms: Norms, replicates: Replicates) -> Responses:
    design = norms.fit.design
    k = min(design.n_categories, BANDS)
    band = np.arange(design.n_categories) * k // design.n_categories
    names = np.array(norms.ratings.scale.labels)[design.positions]
    labels = ["–".join(dict.fromkeys(names[band == b][[0, -1]].tolist())) for b in range(k)]

    def latent(d: int) -> Floats:
        return replicates.u[d, design.item] + replicates.v[d, design.participant]

    edges = _edges(latent(0), int(np.clip(len(design.item) // 150, 3, 12)))
    bins = len(edges) + 1
    observed, replicated, total = np.zeros(bins * k), np.zeros((DRAWS, bins * k)), np.zeros(bins)
    for d in range(DRAWS):
        at = np.searchsorted(edges, eta := latent(d))
        total += np.bincount(at, eta, bins) / DRAWS
        observed += np.bincount(at * k + band[design.category], minlength=bins * k) / DRAWS
        replicated[d] = np.bincount(at * k + band[replicates.category[d]], minlength=bins * k)
    table = observed.reshape(bins, k)
    used = table.sum(axis=1) > 0
    centres = total[used] / table[used].sum(axis=1)
    return Responses(labels, centres, table[used], replicated.reshape(DRAWS, bins, k)[:, used])


def _edges(values: Floats, bins: int) -> Floats:
    return np.unique(np.quantile(values, np.arange(1, bins) / bins))


@dataclass(frozen=True)
class Pattern:
    """The raw SDs that the model implies, along the raw means."""

    observed: Floats  # each item's raw mean and SD, as a row each
    mean: Floats
    sd: Floats
    low: Floats  # 5% of items should lie below
    high: Floats
    trend: Discrepancy  # of the items' SDs from the implied curve, as a share of the typical SD
    scatter: Discrepancy  # around that curve, likewise


def pattern(norms: Norms, replicates: Replicates) -> Pattern | None:
    design = norms.fit.design
    spread = design.item_counts > 1
    if spread.sum() < 10 or design.n_categories < 3:  # with two, the mean fixes the SD
        return None
    values = np.array(norms.ratings.scale.values)[design.positions]
    studies = [
        raw_statistics(design.item, values[category], design.n_items)
        for category in (design.category, *replicates.category)
    ]
    m, sd = (np.array([study[name][spread] for study in studies]) for name in ("M", "SD"))
    # The curve is steepest near the scale's ends, where it needs the finest steps.
    edges = values[0] + np.ptp(values) * np.sin(np.linspace(1e-4, np.pi / 2 - 1e-4, 25)) ** 2
    at = np.searchsorted(edges, m[1:])
    steps = [at == step for step in np.unique(at) if np.sum(at == step) >= DRAWS / 3]
    x, y = (np.array([one[1:][step].mean() for step in steps]) for one in (m, sd))
    departure = (sd - np.interp(m, x, y)) / max(sd.mean(), 1e-9)
    low, high = np.array([np.quantile(sd[1:][step], [0.05, 0.95]) for step in steps]).T

    at = np.searchsorted(_edges(m[0], int(np.clip(spread.sum() // 20, 1, 8))), m)
    trend = np.array([np.abs(np.bincount(*one)).sum() for one in zip(at, departure, strict=True)])
    trend, scatter = trend / spread.sum(), departure.std(axis=1)
    observed = np.array([studies[0]["M"], studies[0]["SD"]])
    return Pattern(
        observed,
        x,
        y,
        low,
        high,
        Discrepancy(trend[0], trend[1:]),
        Discrepancy(scatter[0], scatter[1:]),
    )


@dataclass(frozen=True)
class Misfit:
    """For each item or rater, how widely its ratings scatter around the model's predictions."""

    n: Ints
    ratio: Floats  # to the scatter that the model expects; NaN with no ratings
    p: Floats  # two-sided, and conservative for coarse scales

    @classmethod
    def of(cls, level: Ints, n: Ints, squares: Floats) -> "Misfit":
        total, df = np.bincount(level, squares, len(n)), np.where(n > 0, n, np.nan)
        p = 2 * np.minimum(chdtr(df, total), chdtrc(df, total))
        return cls(n, np.sqrt(total / df), p)

    @property
    def poor(self) -> Bools:
        """A quarter wider or a fifth narrower than expected, at a false discovery rate of 1%."""
        from scipy.stats import false_discovery_control  # slow to import

        adjusted = np.ones(len(self.n))
        adjusted[self.n > 0] = false_discovery_control(self.p[self.n > 0].clip(max=1))
        return (adjusted <= 0.01) & ((self.ratio > 1.25) | (self.ratio < 0.8))

    def worst(self, most: int) -> Ints:
        """Rows, from the poor fits that are furthest out to the fits least likely by chance."""
        rows = np.flatnonzero(self.n > 0)
        distance = np.abs(np.log(np.maximum(self.ratio, 1e-9)))
        return rows[np.lexsort((self.p[rows], -(distance * self.poor)[rows]))][:most]
