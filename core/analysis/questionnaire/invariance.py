"""Do groups answer the items alike? Two checks, each by one scoring step from the fitted model.

One gives each group its own difficulty for each item: differential item functioning. The other
gives each group its own unit, as the spread of all its items' difficulties shows it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import special

from ...arrays import Floats
from ...data.questionnaire.key import Key
from ...models.questionnaire.fit import MOST_FITTED, draws_for, sample_rows
from ...models.questionnaire.information import answer_derivatives
from ...models.questionnaire.population import Population, Sample
from ...models.questionnaire.posterior import Draws, summarise_all
from .covariates import FEWEST
from .population import adjusted

NOTABLE = 0.25  # in SDs of the trait; a large sample shows smaller differences on most items
POOLING = 10  # a group's variance of scores is pooled with this many people's of everyone's
# Before seeing the items, a group's own unit exponent may lie this far from everyone's.
OWN_EXPONENT_SD = 0.5


@dataclass(frozen=True, eq=False)
class ItemScores:
    """Each person's part in the gradient of each item's difficulty, and in its information."""

    population: Population
    sample: Sample
    score: Floats
    weight: Floats
    z: Floats  # the posterior mean of the whitened θ

    @classmethod
    def of(cls, population: Population, sample: Sample) -> Self:
        model, sample = population.model, sample[sample_rows(sample.category >= 0, MOST_FITTED)]

        def summary(draws: Draws) -> Floats:
            score, weight = answer_derivatives(model, draws)
            slope = model.eta_slopes(draws.theta)[:, :, 0]
            parts = score * slope, weight * slope**2, population.whitened(draws.sample, draws.theta)
            return np.hstack([draws.mean(part) for part in parts])

        table = summarise_all(population, sample, summary, draws_for(model.layout) // 2)
        n = len(model.difficulty)
        return cls(population, sample, *np.split(table, [n, 2 * n], axis=1))


def unit_slopes(items: ItemScores) -> tuple[Floats, Floats]:
    """Scales × covariates, and their covariances: how the log unit moves beyond what γ gives it.

    One γ describes how σ differs between people in general. But a group may differ in its
    thresholds while people within it differ in noise, and its items then seem spread too wide.
    """
    population, x, z = items.population, items.sample.covariates, items.z
    model, slopes, covariances = population.model, [], []
    for n, pick in enumerate(model.layout.log_sigma):
        score = items.score @ (model.difficulty * (model.layout.response_scale == n))
        gradient = x.T @ (score - score.mean())
        score = score - z @ np.linalg.lstsq(z, score)[0]  # less what the means of θ can absorb
        information = x.T @ x * score.var()
        prior = OWN_EXPONENT_SD**2 * np.mean((population.slopes @ pick) ** 2)
        covariances.append(prior * np.linalg.inv(prior * information + np.eye(len(gradient))))
        slopes.append(covariances[-1] @ gradient)
    main = model.layout.main_response_scale
    return np.array(slopes)[main], np.array(covariances)[main]


def item_differences(items: ItemScores, group: pd.Series, key: Key, level: float) -> pd.DataFrame:
    """A row per item. `highest` is the group that gives it the highest keyed answers."""
    population, model, rows = items.population, items.population.model, items.sample.rows
    score, weight = items.score, items.weight
    member = pd.get_dummies(group.iloc[rows], dtype=float).to_numpy().T
    n, squares = member @ (items.sample.category >= 0), member @ score**2
    compared = n >= FEWEST
    compared &= compared.sum(axis=0) > 1
    usual = squares.sum(axis=0) / n.sum(axis=0).clip(1)
    variance = n * (squares + POOLING * usual) / (n + POOLING)
    information = np.where(compared, member @ weight, np.nan)
    ease = pd.DataFrame(-(member @ score) / information)
    precision = pd.DataFrame(information**2 / variance)

    def about_mean(values: pd.DataFrame) -> pd.DataFrame:
        return values - (values * precision).sum() / precision.sum()

    def p_of(values: pd.DataFrame, inflation: Floats | float) -> Floats:
        statistic = (about_mean(values) ** 2 * precision).sum(min_count=2).to_numpy()
        return special.chdtrc((compared.sum(axis=0) - 1).clip(1), statistic / inflation)

    # One item that differs pulls the others the opposite way, which the median undoes. But the
    # median has an error of its own, so an item must stand out both with and without it.
    centred = ease - ease.T.groupby(key.scale).transform("median").T
    k = np.bincount(key.scale)[key.scale]
    p = np.maximum(p_of(ease, 1), p_of(centred, (k + 1) / (k - 1).clip(1)))
    z = about_mean(centred) * np.sqrt(precision)
    high, low = z.fillna(-np.inf).idxmax().to_numpy(), z.fillna(np.inf).idxmin().to_numpy()
    places, values = np.arange(len(p)), centred.to_numpy()
    in_sds = model.typical_sigma / np.sqrt(population.covariance.diagonal()[: len(key.scales)])
    size = (values[high, places] - values[low, places]) * in_sds[key.scale]
    names = pd.Series(group.cat.categories)
    table = pd.DataFrame({"item": key.items, "scale": key.item_scales, "size": size})
    for column, which in {"highest": high, "lowest": low}.items():
        table[column] = names[which].reset_index(drop=True).where(np.isfinite(p))
    table = table.assign(p=p, p_adjusted=adjusted(p))
    return table.assign(differs=(table["p_adjusted"] < 1 - level) & (size >= NOTABLE))
