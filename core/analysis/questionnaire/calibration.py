"""What a fit says of the questionnaire and its population, apart from any one person's scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ...arrays import Floats, Ints
from ...data.questionnaire.key import Key
from ...models.questionnaire.fit import QuestionnaireFit
from ...models.questionnaire.population import Population
from .population import depends_on_unit, population_tables
from .styles import response_shares
from .units import Unit, moments


@dataclass(frozen=True, kw_only=True, eq=False)
class Calibration:
    """New respondents are scored against these without changing them."""

    unit: Unit
    population: pd.DataFrame  # a row per parameter and unit
    population_correlations: pd.DataFrame  # a row per pair of parameters and unit
    depends_on_unit: np.ndarray  # for each pair of scales
    item_parameters: pd.DataFrame
    reliability: pd.Series  # of each scale's latent scores
    average_shares: Floats  # of each response, for the average style
    n_fitted: int

    @classmethod
    def of(cls, fit: QuestionnaireFit, key: Key, category: Ints, level: float) -> Self:
        assert fit.estimate
        unit, n = Unit.of(fit.estimate), len(key.scales)
        population, pairs = population_tables(fit.estimate, key.scales, unit, level)
        given = fit.layout.by_scale(category >= 0) > 0
        error = np.mean(fit.persons.means_sd**2, axis=0, where=given, dtype=float)
        variance = moments(fit.population, None)[1].diagonal()[:n]
        shares = response_shares(fit.population, fit.persons.thresholds, fit.persons.sigma)
        return cls(
            unit=unit,
            population=population,
            population_correlations=pairs,
            depends_on_unit=depends_on_unit(fit.estimate, unit, level),
            item_parameters=item_parameters(
                fit.population, key, fit.estimate.standard_errors(_item_values)
            ),
            reliability=pd.Series((1 - error / variance).clip(0), key.scales),
            average_shares=shares.mean(axis=0),
            n_fitted=fit.estimate.n_persons,
        )


def item_parameters(population: Population, key: Key, errors: Floats) -> pd.DataFrame:
    """A row per item. `errors` holds the standard errors of difficulties and of loadings."""
    (difficulty, loading), model = _item_values(population), population.model
    sd = np.sqrt(population.marginal.covariance.diagonal()[: len(key.scales)])
    in_noise = loading * (sd / model.typical_sigma)[key.scale]
    return pd.DataFrame(
        {
            "item": key.items,
            "difficulty": difficulty,
            "difficulty_se": errors[0],
            "loading": loading,
            "loading_se": errors[1],
            "standardised_loading": in_noise / np.sqrt(1 + in_noise**2),
        }
    )


def _item_values(population: Population) -> Floats:
    """Difficulties in the unit of the scores, and loadings."""
    model = population.model
    return np.array([model.difficulty * model.typical_sigma[model.layout.scale], model.loading])
