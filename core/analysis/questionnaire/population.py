"""The population's means, SDs and correlations, in both units, with intervals."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...models.normal import critical_value
from ...models.questionnaire.person import ParticipantModel
from ...models.questionnaire.population import PopulationFit
from ...models.questionnaire.posterior import Population

UNITS = ("latent", "latent_sigma")  # μ, in the paper's unit; and μ / σ


def traits(population: Population, unit: str) -> tuple[Floats, Floats]:
    """The traits' means and covariance."""
    n = population.model.n_scales
    mean, covariance = population.mean[:n], population.covariance[:n, :n]
    if unit == "latent":
        return mean, covariance
    # The moments of a normal divided by a lognormal
    log_sigma, variance = population.mean[n], population.covariance[n, n]
    shared = population.covariance[n, :n]
    first = np.exp(variance / 2 - log_sigma) * (mean - shared)
    tilted = mean - 2 * shared
    second = np.exp(2 * variance - 2 * log_sigma) * (covariance + np.outer(tilted, tilted))
    return first, second - np.outer(first, first)


def correlation(covariance: Floats) -> Floats:
    sd = np.sqrt(covariance.diagonal())
    return covariance / np.outer(sd, sd)


def pairs(matrix: Floats) -> Floats:
    """The entries above the diagonal, row by row."""
    return matrix[np.triu_indices(len(matrix), 1)]


def pair_names(names: Sequence[str]) -> dict[str, list[str]]:
    first, second = (index.tolist() for index in np.triu_indices(len(names), 1))
    return {"first": [names[j] for j in first], "second": [names[j] for j in second]}


def style_parameters(model: ParticipantModel) -> list[str]:
    """The names of θ's entries after the means. Thresholds count from 1."""
    location = [] if model.symmetric else [f"lambda_{model.central}"]
    return ["log_sigma", *location, *(f"log_gap_{k}_{k + 1}" for k in model.gap_categories)]


def moments(population: Population, unit: str) -> tuple[Floats, Floats]:
    """Of all of θ in the paper's unit, or of the traits in units of σ."""
    return (
        (population.mean, population.covariance) if unit == "latent" else traits(population, unit)
    )


def population_tables(
    estimate: PopulationFit, scales: Sequence[str], level: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row per parameter and unit, with its mean and SD; and one per pair, with its correlation.

    Intervals are normal for means, for the logarithms of SDs and for Fisher's z of correlations.
    """
    z = critical_value(level)
    singles, doubles = [], []
    for unit in UNITS:
        style = style_parameters(estimate.population.model) if unit == "latent" else []
        names = [*scales, *style]
        quantity = partial(_transformed, unit=unit)
        at, se = quantity(estimate.population), estimate.standard_errors(quantity)
        ends = np.array([at, at - z * se, at + z * se])
        mean, log_sd, fisher = np.split(ends, [len(names), 2 * len(names)], axis=1)
        trait = np.arange(len(names)) < len(scales)
        singles.append(
            pd.DataFrame(
                {"parameter": names, "unit": unit, "trait": trait}
                | interval("mean", mean)
                | interval("sd", log_sd, np.exp)
            )
        )
        about = pair_names(names) | {"unit": unit, "trait": pairs(np.outer(trait, trait))}
        doubles.append(pd.DataFrame(about | interval("r", fisher, np.tanh)))
    return pd.concat(singles, ignore_index=True), pd.concat(doubles, ignore_index=True)


def interval(
    name: str, ends: Floats, back: Callable[[Floats], Floats] = np.asarray
) -> dict[str, Floats]:
    """Columns from the rows estimate, lower and upper."""
    return dict(zip([name, f"{name}_lower", f"{name}_upper"], back(ends), strict=True))


def _transformed(population: Population, unit: str) -> Floats:
    mean, covariance = moments(population, unit)
    fisher = np.arctanh(pairs(correlation(covariance)))
    return np.concatenate([mean, np.log(covariance.diagonal()) / 2, fisher])


def trait_correlations(
    population_pairs: pd.DataFrame, sums: Floats, latent: Floats, level: float
) -> pd.DataFrame:
    """A row per pair of scales: of sum scores, of the population in both units, and of scores."""
    rows = population_pairs[population_pairs["trait"]]
    by_unit = {unit: rows[rows["unit"] == unit].reset_index(drop=True) for unit in UNITS}
    table = by_unit["latent"][["first", "second"]].copy()
    given = np.isfinite(sums)
    # A score predicted for a scale with no answers is made of the others, so it is left out.
    totals, scores = pd.DataFrame(sums), pd.DataFrame(np.where(given, latent, np.nan))
    n = pairs(given.T.astype(float) @ given)
    margin = critical_value(level) / np.sqrt(np.where(n > 3, n - 3, np.nan))
    fisher = np.arctanh(pairs(totals.corr().to_numpy()).clip(-1 + 1e-12, 1 - 1e-12))
    table = table.assign(**interval("sum", fisher + np.outer([0, -1, 1], margin), np.tanh))
    for unit, part in by_unit.items():
        table = table.assign(**interval(unit, part[["r", "r_lower", "r_upper"]].to_numpy().T))

    def sure_sign(unit: str) -> pd.Series:
        return 1 * (table[f"{unit}_lower"] > 0) - (table[f"{unit}_upper"] < 0)

    apart = (table["latent"] - table["latent_sigma"]).abs()
    disagree = sure_sign("latent") != sure_sign("latent_sigma")
    return table.assign(
        depends_on_unit=(apart >= 0.1) | (disagree & (apart >= 0.05)),
        between_scores=pairs(scores.corr().to_numpy()),
        spearman_sum=pairs(totals.rank().corr().to_numpy()),
        spearman_scores=pairs(scores.rank().corr().to_numpy()),
    )
