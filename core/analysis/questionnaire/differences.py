"""Differences between groups, and predictors' coefficients: of traits, of sums and of style.

The traits' come from the population model, so they are neither shrunk by unreliability nor mixed
with style. Where the covariates aren't in the model, they come from the latent scores instead.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np
import pandas as pd
from scipy import special

from ...arrays import Bools, Floats
from ...models.questionnaire.estimate import Estimate
from ...models.questionnaire.population import Population
from .covariates import Covariates
from .invariance import ItemScores, unit_slopes
from .population import adjusted
from .units import Unit, moments


@dataclass(frozen=True)
class Contrasts:
    """Each array is contrasts × outcomes, after a first axis for the units that are spanned."""

    estimate: Floats
    se: Floats
    standardised: Floats
    standardised_se: Floats
    df: Floats  # contrasts × outcomes

    def columns(self, rows: slice, outcomes: slice, level: float) -> dict[str, Floats]:
        """Outcome by outcome. An interval spans every unit, and p is the least favourable."""
        df = self.df[rows, outcomes]
        table: dict[str, Floats] = {}
        critical = special.stdtrit(df, (1 + level) / 2)
        kinds = {"": (self.estimate, self.se), "d_": (self.standardised, self.standardised_se)}
        for prefix, arrays in kinds.items():
            value, se = (x[:, rows, outcomes] for x in arrays)
            lower, upper = (value - critical * se).min(axis=0), (value + critical * se).max(axis=0)
            t = (value * np.sign(value[0]) / se).min(axis=0).clip(0)
            parts = {"estimate": value[0], "se": se[0], "lower": lower, "upper": upper}
            parts["p"] = 2 * special.stdtr(df, -t)
            table |= {prefix + name: x.T.ravel() for name, x in parts.items()}
        return table


@dataclass(frozen=True, eq=False)
class Differences:
    groups: pd.DataFrame | None = None
    coefficients: pd.DataFrame | None = None
    style_groups: pd.DataFrame | None = None
    style_coefficients: pd.DataFrame | None = None
    own_unit: Sequence[str] = ()  # the scales on which groups' own units clearly mattered


def differences(
    covariates: Covariates,
    scales: Sequence[str],
    sums: Floats,
    latent: Floats,
    estimate: Estimate | None,
    items: ItemScores | None,
    unit: Unit,
    style: pd.DataFrame,
    level: float,
) -> Differences:
    """`estimate` and `items` are None unless the covariates are in the model."""
    if not covariates.names:
        return Differences()
    given, n = np.isfinite(sums), len(scales)
    traits, unevenness = of_scores(covariates, np.where(given, latent, np.nan))
    own_unit = np.zeros(n, bool)
    if estimate and items:
        traits, own_unit = _of_population(covariates, estimate, items, unit, traits, unevenness)
    by_sums = of_scores(covariates, sums)[0]
    tables = partial(_tables, covariates, level)
    named = pd.DataFrame({"scale": scales})
    groups, coefficients = tables(named, slice(n), {"": traits, "sum_": by_sums})
    if groups is not None:
        sizes = _group_sizes(covariates, given)[covariates.pairs].transpose(1, 2, 0).reshape(2, -1)
        groups.insert(3, "N_first", sizes[0])
        groups.insert(4, "N_second", sizes[1])
    styles = tables(style, slice(n, None), {"": traits}) if estimate else (None, None)
    return Differences(groups, coefficients, *styles, [*compress(scales, own_unit)])


def of_scores(covariates: Covariates, scores: Floats) -> tuple[Contrasts, Floats]:
    """By least squares, with HC2 standard errors, which for two groups are Welch's.

    Also returns their ratio to the standard errors that equal variances would give.
    """
    contrasts, n_pairs = np.pad(covariates.contrasts, [(0, 0), (1, 0)]), len(covariates.pairs)
    results = np.full((6, len(contrasts), scores.shape[1]), np.nan)
    sizes = _group_sizes(covariates, np.isfinite(scores))
    for j, y in enumerate(scores.T):
        rows = covariates.complete & np.isfinite(y)
        x, y = np.column_stack([np.ones(rows.sum()), covariates.columns[rows]]), y[rows]
        norms = np.linalg.norm(x, axis=0).clip(1e-300)  # so that no column's unit matters
        x, weights = x / norms, contrasts / norms
        inverse = np.linalg.pinv(gram := x.T @ x, rtol=1e-11, hermitian=True)
        df = len(y) - round(np.trace(inverse @ gram))
        if df < 2 or np.ptp(y) == 0:
            continue
        slopes, leverage = inverse @ (x.T @ y), ((x @ inverse) * x).sum(axis=1)
        squares = (y - x @ slopes) ** 2
        sandwich = inverse @ (x.T * (squares / (1 - leverage).clip(1e-9))) @ x @ inverse
        robust, usual = (((weights @ one) * weights).sum(axis=1) for one in (sandwich, inverse))
        se, value = np.sqrt(robust.clip(1e-24)), weights @ slopes
        sd = np.full(len(value), y.std(ddof=1))
        sd[n_pairs:] /= covariates.term_sds
        dfs = np.full(len(value), float(df))
        if covariates.group is not None:
            within = y - pd.Series(y).groupby(covariates.group[rows].array).transform("mean")
            sd[:n_pairs] = np.sqrt((within @ within).clip(1e-24) / df)
            pair = sizes[covariates.pairs, j].clip(2)  # Welch's degrees of freedom, for like SDs
            welch = (1 / pair).sum(axis=1) ** 2 / (1 / (pair**2 * (pair - 1))).sum(axis=1)
            dfs[:n_pairs] = np.minimum(welch, df)
        d = value / sd
        d_se = np.sqrt((se / sd) ** 2 + d**2 / (2 * df))
        ratio = se / np.sqrt((usual * squares.sum() / df).clip(1e-24))
        estimable = np.isclose(weights @ inverse @ gram * norms, contrasts, atol=1e-6).all(axis=1)
        estimable[:n_pairs] &= (sizes[covariates.pairs, j] > 1).all(axis=1) if n_pairs else True
        results[:, estimable, j] = np.array([value, se, d, d_se, dfs, ratio])[:, estimable]
    value, se, d, d_se = results[:4, None]
    return Contrasts(value, se, d, d_se, results[4]), results[5]


def _of_population(
    covariates: Covariates,
    estimate: Estimate,
    items: ItemScores,
    unit: Unit,
    scores: Contrasts,
    unevenness: Floats,
) -> tuple[Contrasts, Bools]:
    """The outcomes are all of θ. The model has one variance for all, so `unevenness` corrects.

    Also returns, for each scale, whether groups' own units changed a result beyond doubt.
    """
    weights, n_pairs = covariates.contrasts @ covariates.whitener, len(covariates.pairs)
    n_traits = unevenness.shape[1]

    def quantity(population: Population, exponent: float | None) -> Floats:
        _, covariance, slopes = moments(population, exponent)
        total = covariance.diagonal()
        within = total - ((covariates.between_groups.T @ slopes) ** 2).sum(axis=0)
        of_terms = covariates.term_sds[:, None] / np.sqrt(total)
        per_sd = np.vstack([np.tile(within**-0.5, (n_pairs, 1)), of_terms])
        return np.array([weights @ slopes, weights @ slopes * per_sd, per_sd])

    # Where the items show the unit, they show each group's, and γ's own error then plays no part.
    exponents = (unit.exponent,) if unit.known else unit.spanned
    quantities = [partial(quantity, exponent=exponent) for exponent in exponents]
    value, d, per_sd = np.stack([one(estimate.population) for one in quantities], axis=1)
    se, d_se, _ = np.stack([estimate.standard_errors(one) for one in quantities], axis=1)
    shift, shift_se = np.zeros((2, *value.shape[1:]))
    if unit.known:
        (slopes, covariances), mean = unit_slopes(items), moments(estimate.population, None)[0]
        shift[:, :n_traits] = -mean[:n_traits] * (weights @ slopes.T)
        spread = np.sqrt(((weights @ covariances) * weights).sum(axis=2))
        shift_se[:, :n_traits] = np.abs(mean[:n_traits]) * spread.T
    n = estimate.n_persons
    residual_df = max(n - len(covariates.whitener) - 1, 2)
    factor = np.full(value.shape[1:], np.sqrt(n / residual_df))
    factor[:, :n_traits] *= unevenness
    df = np.full(factor.shape, np.fmax.reduce(scores.df, axis=1, initial=2)[:, None])
    df[:, :n_traits] = scores.df
    blank = np.where(np.isnan(df), np.nan, 0)  # where a group didn't answer the scale
    found = Contrasts(
        value + shift + blank,
        np.hypot(se * factor, shift_se),
        d + shift * per_sd + blank,
        np.hypot(d_se * factor, shift_se * per_sd),
        df,
    )
    mattered = (np.abs(shift) > 3 * shift_se) & (np.abs(shift * per_sd[0]) > 0.05)
    return found, mattered.any(axis=0)[:n_traits]


def _group_sizes(covariates: Covariates, given: Bools) -> np.ndarray:
    """Groups × scales."""
    if covariates.group is None:
        return np.empty((0, given.shape[1]), int)
    return pd.DataFrame(given).groupby(covariates.group, observed=False).sum().to_numpy()


def _tables(
    covariates: Covariates,
    level: float,
    outcomes: pd.DataFrame,
    which: slice,
    kinds: dict[str, Contrasts],
) -> tuple[pd.DataFrame | None, pd.DataFrame | None]:
    """The table of groups and that of coefficients. `kinds` is by the prefix of its columns."""
    ends, n_pairs = ("lower", "upper"), len(covariates.pairs)
    of_groups = {"d": "d_estimate", **{f"d_{x}": f"d_{x}" for x in ("se", *ends)}, "p": "d_p"}
    of_terms = {x: x for x in ("estimate", "se", *ends, "p")}
    of_terms |= {"beta": "d_estimate", **{f"beta_{x}": f"d_{x}" for x in ends}}

    def table(about: pd.DataFrame, rows: slice, names: dict[str, str]) -> pd.DataFrame | None:
        if about.empty:
            return None
        table = outcomes.merge(about, how="cross")
        for prefix, contrasts in kinds.items():
            columns = contrasts.columns(rows, which, level)
            table = table.assign(**{prefix + name: columns[x] for name, x in names.items()})
            if not prefix:
                table["p_adjusted"] = adjusted(columns[names["p"]])
        return table

    pairs = [(covariates.groups[a], covariates.groups[b]) for a, b in covariates.pairs]
    return (
        table(pd.DataFrame(pairs, columns=["first", "second"]), slice(n_pairs), of_groups),
        table(pd.DataFrame({"term": covariates.terms}), slice(n_pairs, None), of_terms),
    )
