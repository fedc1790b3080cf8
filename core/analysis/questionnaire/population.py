"""The population's means, SDs and correlations, in both units, with intervals."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...models.normal import critical_value
from ...models.questionnaire.estimate import Estimate
from ...models.questionnaire.layout import Layout
from ...models.questionnaire.population import Population
from .units import Unit, in_sigmas, moments

UNITS = ("latent", "latent_sigma")  # the model's own unit; and μ / σ


def correlation(covariance: Floats) -> Floats:
    sd = np.sqrt(covariance.diagonal())
    return covariance / np.outer(sd, sd)


def pairs(matrix: Floats) -> Floats:
    """The entries above the diagonal, row by row."""
    return matrix[np.triu_indices(len(matrix), 1)]


def pair_names(names: Sequence[str]) -> dict[str, list[str]]:
    first, second = (index.tolist() for index in np.triu_indices(len(names), 1))
    return {"first": [names[j] for j in first], "second": [names[j] for j in second]}


def set_suffix(place: int) -> str:
    """What ends the names that belong to a response scale. The first has nothing."""
    return f"_set{place + 1}" * (place > 0)


def style_parameters(layout: Layout) -> pd.DataFrame:
    """θ's entries after the traits: each one's name, and what more of it means."""
    rows = []
    for place, one in enumerate(layout.response_scales):
        gaps, where = iter(one.gap_categories), f" on response scale {place + 1}" * (place > 0)
        for kind in one.kinds:
            if kind == "sigma":
                name, meaning = "log_sigma", "spread beyond the middle response"
            elif kind == "location":
                name, meaning = f"lambda_{max(one.central, 1)}", "lean to the low end"
            else:
                k = next(gaps)  # thresholds and responses count from 1
                name, meaning = (
                    f"log_gap_{k}_{k + 1}",
                    f"use of response {k + 1} against the middle",
                )
            rows.append((name + set_suffix(place), meaning + where))
    return pd.DataFrame(rows, columns=["parameter", "meaning"])


def population_tables(
    estimate: Estimate, scales: Sequence[str], unit: Unit, level: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row per parameter and unit, with its mean and SD; and one per pair, with its correlation.

    Intervals are normal for means, for the logarithms of SDs and for Fisher's z of correlations.
    Where the unit is unknown, those of correlations span both.
    """
    singles, doubles = [], []
    style = style_parameters(estimate.population.model.layout)["parameter"]
    for kind, names in zip(UNITS, ([*scales, *style], list(scales)), strict=True):
        if kind == "latent":
            ends = np.array(
                [_ends(estimate, partial(moments, exponent=g), level) for g in unit.spanned]
            )
        else:
            ends = _ends(estimate, in_sigmas, level)[None]
        mean, log_sd, _ = np.split(ends[0], [len(names), 2 * len(names)], axis=1)
        spanned = ends[..., 2 * len(names) :]
        fisher = np.array([spanned[0, 0], spanned[:, 1].min(axis=0), spanned[:, 2].max(axis=0)])
        trait = np.arange(len(names)) < len(scales)
        singles.append(
            pd.DataFrame(
                {"parameter": names, "unit": kind, "trait": trait}
                | interval("mean", mean)
                | interval("sd", log_sd, np.exp)
            )
        )
        about = pair_names(names) | {"unit": kind, "trait": pairs(np.outer(trait, trait))}
        doubles.append(pd.DataFrame(about | interval("r", fisher, np.tanh)))
    return pd.concat(singles, ignore_index=True), pd.concat(doubles, ignore_index=True)


def interval(
    name: str, ends: Floats, back: Callable[[Floats], Floats] = np.asarray
) -> dict[str, Floats]:
    """Columns from the rows estimate, lower and upper."""
    return dict(zip([name, f"{name}_lower", f"{name}_upper"], back(ends), strict=True))


def _ends(
    estimate: Estimate, of: Callable[[Population], tuple[Floats, ...]], level: float
) -> Floats:
    """The rows estimate, lower and upper, of the means, the log SDs and the correlations' z."""

    def quantity(population: Population) -> Floats:
        mean, covariance, *_ = of(population)
        fisher = np.arctanh(pairs(correlation(covariance)))
        return np.concatenate([mean, np.log(covariance.diagonal()) / 2, fisher])

    margin = critical_value(level) * estimate.standard_errors(quantity)
    return quantity(estimate.population) + np.outer([0, -1, 1], margin)


def depends_on_unit(estimate: Estimate, unit: Unit, level: float) -> np.ndarray:
    """For each pair of scales: whether the unit is open, and the two lead to other conclusions."""
    n = estimate.population.model.layout.n_scales
    if unit.known:
        return np.zeros(n * (n - 1) // 2, bool)

    def traits(population: Population, exponent: float) -> tuple[Floats, Floats]:
        mean, covariance, _ = moments(population, exponent)
        return mean[:n], covariance[:n, :n]

    ends = [_ends(estimate, partial(traits, exponent=g), level)[:, 2 * n :] for g in (0, 1)]
    r, lower, upper = np.tanh(ends).transpose(1, 0, 2)
    sign, apart = sure_sign(lower, upper), np.abs(r[0] - r[1])
    return (apart >= 0.1) | ((sign[0] != sign[1]) & (apart >= 0.05))


def sure_sign(lower: Floats, upper: Floats) -> Floats:
    """1 or −1 where an interval lies on that side of zero, and otherwise 0."""
    return 1 * (lower > 0) - (upper < 0)


def trait_correlations(
    population_pairs: pd.DataFrame,
    depends: np.ndarray,
    scales: Sequence[str],
    sums: Floats,
    latent: Floats,
    level: float,
) -> pd.DataFrame:
    """A row per pair of scales: of sum scores, of the population in both units, and of scores."""
    rows = population_pairs[population_pairs["trait"]]
    # A saved population may list the scales in another order.
    rows = pd.concat([rows, rows.rename(columns={"first": "second", "second": "first"})])
    table = pd.DataFrame(pair_names(scales), dtype="str")
    by_unit = {unit: table.merge(rows[rows["unit"] == unit], how="left") for unit in UNITS}
    given = np.isfinite(sums)
    # A score predicted for a scale with no answers is made of the others, so it is left out.
    totals, scores = pd.DataFrame(sums), pd.DataFrame(np.where(given, latent, np.nan).astype(float))
    n = pairs(given.T.astype(float) @ given)
    margin = critical_value(level) / np.sqrt(np.where(n > 3, n - 3, np.nan))
    fisher = np.arctanh(pairs(totals.corr().to_numpy()).clip(-1 + 1e-12, 1 - 1e-12))
    table = table.assign(**interval("sum", fisher + np.outer([0, -1, 1], margin), np.tanh))
    for unit, part in by_unit.items():
        table = table.assign(**interval(unit, part[["r", "r_lower", "r_upper"]].to_numpy(float).T))
    return table.assign(
        depends_on_unit=depends,
        between_scores=pairs(scores.corr().to_numpy()),
        spearman_sum=pairs(totals.rank().corr().to_numpy()),
        spearman_scores=pairs(scores.rank().corr().to_numpy()),
    )


def adjusted(p: Floats) -> Floats:
    """By Benjamini and Hochberg's rule, over the tests that could be made."""
    from scipy.stats import false_discovery_control  # slow to import

    result, made = p.copy(), np.isfinite(p)
    result[made] = false_discovery_control(p[made])
    return result
