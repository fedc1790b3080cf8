"""Items that groups answer differently at the same trait: differential item functioning.

One scoring step from the fitted model gives each group's own difficulty for each item, and a Wald
test asks whether those differ. A scale's median item is taken to work alike in all groups.
"""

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
from .differences import adjusted

NOTABLE = 0.25  # in SDs of the trait; a large sample shows smaller differences on most items
POOLING = 10  # a group's variance of scores is pooled with this many people's of everyone's


def item_differences(
    population: Population, sample: Sample, group: pd.Series, key: Key, level: float
) -> pd.DataFrame:
    """A row per item. `highest` is the group that gives it the highest keyed answers."""
    model, rows = population.model, sample_rows(group.notna().to_numpy(), MOST_FITTED)

    def summary(draws: Draws) -> Floats:
        score, weight = answer_derivatives(model, draws)
        slope = model.eta_slopes(draws.theta)[:, :, 0]
        return np.hstack([draws.mean(score * slope), draws.mean(weight * slope**2)])

    table = summarise_all(population, sample[rows], summary, draws_for(model.layout) // 2)
    score, weight = np.split(table, 2, axis=1)
    member = pd.get_dummies(group.iloc[rows], dtype=float).to_numpy().T
    n, squares = member @ (sample.category[rows] >= 0), member @ score**2
    compared = n >= FEWEST
    compared &= compared.sum(axis=0) > 1
    usual = squares.sum(axis=0) / n.sum(axis=0).clip(1)
    variance = n * (squares + POOLING * usual) / (n + POOLING)
    information = np.where(compared, member @ weight, np.nan)
    ease = pd.DataFrame(-(member @ score) / information)
    precision = pd.DataFrame(information**2 / variance)

    def about_mean(values: pd.DataFrame) -> pd.DataFrame:
        return values - (values * precision).sum() / precision.sum()

    def p_of(values: pd.DataFrame) -> Floats:
        statistic = (about_mean(values) ** 2 * precision).sum(min_count=2).to_numpy()
        return special.chdtrc((compared.sum(axis=0) - 1).clip(1), statistic)

    # One item that differs pulls the others the opposite way, which the median undoes. But the
    # median has an error of its own, so an item must stand out both with and without it.
    centred = ease - ease.T.groupby(key.scale).transform("median").T
    p = np.maximum(p_of(ease), p_of(centred))
    z = about_mean(centred) * np.sqrt(precision)
    high, low = z.fillna(-np.inf).idxmax().to_numpy(), z.fillna(np.inf).idxmin().to_numpy()
    items, values = np.arange(len(p)), centred.to_numpy()
    in_sds = model.typical_sigma / np.sqrt(population.covariance.diagonal()[: len(key.scales)])
    size = (values[high, items] - values[low, items]) * in_sds[key.scale]
    names = pd.Series(group.cat.categories)
    table = pd.DataFrame({"item": key.items, "scale": key.item_scales, "size": size})
    for column, which in {"highest": high, "lowest": low}.items():
        table[column] = names[which].reset_index(drop=True).where(np.isfinite(p))
    table = table.assign(p=p, p_adjusted=adjusted(p))
    return table.assign(differs=(table["p_adjusted"] < 1 - level) & (size >= NOTABLE))
