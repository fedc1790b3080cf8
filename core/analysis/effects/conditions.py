"""Each condition's latent mean and predicted responses, and the contrasts between conditions.

These are estimated marginal means, as R's emmeans defines them: numbers stand at their means, and
an average over a category weighs its levels equally.
"""

from collections.abc import Iterator, Mapping
from itertools import combinations
from math import prod

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...data.layout.headings import rename_clashes
from ...data.ratings import Ratings
from ...models.likelihood import between
from ...models.links import LINKS
from ...settings.effects_formula import Product, Variable
from ..norms.result import raw_statistics
from .coding import CodedModel, Values
from .fitting import FittedModel
from .inference import holm

NODES = 80  # of the quadrature over the random effects
MOST_PREDICTIONS = 2_000  # conditions times values of the numbers


def grid(model: CodedModel, at: Mapping[Variable, float] | None = None) -> Values:
    """Every condition, with each number at its mean unless `at` gives it."""
    variables, shape = model.variables, model.variables.shape(model.categories)
    places = np.indices(shape).reshape(len(shape), prod(shape))
    numbers = {x: variables.values[x].mean() for x in model.numbers} | dict(at or {})
    values = {x: np.full(prod(shape), value) for x, value in numbers.items()}
    return values | dict(zip(model.categories, places, strict=True))


def latent_means(fit: FittedModel, values: Values) -> Floats:
    """The linear functions that are latent means, whose zero is the mean of the thresholds."""
    rows, k = fit.location(values), len(fit.thresholds)
    rows[:, :k] -= 1 / k
    return rows


def averaged(model: CodedModel, rows: Floats, kept: Product) -> Floats:
    """From a row for each condition to a row for each combination of these categories."""
    cube = rows.reshape(*model.variables.shape(model.categories), -1)
    cube = np.moveaxis(cube, [model.categories.index(x) for x in kept], range(len(kept)))
    return cube.reshape(prod(model.variables.shape(kept)), -1, rows.shape[-1]).mean(axis=1)


def conditions_table(fit: FittedModel, ratings: Ratings) -> pd.DataFrame:
    model, values, scale = fit.model, grid(fit.model), ratings.scale
    rows = latent_means(fit, values)
    latent = fit.inference.table(rows)
    ours = raw_statistics(model.variables.cells(model.categories), ratings.value, len(rows))
    ours["latent_M"] = latent["estimate"]
    ours |= {f"latent_M_{name}": latent[name] for name in ("se", "lower", "upper")}
    if model.spread:
        log_sd = fit.inference.table(fit.log_sd(values))
        ours["latent_SD"] = np.exp(log_sd["estimate"])
        ours |= {f"latent_SD_{name}": np.exp(log_sd[name]) for name in ("lower", "upper")}
    p, typical = np.zeros((2, len(rows), len(scale.values)))
    p[:, model.responses.positions] = population_probabilities(fit, values)
    typical[:, model.responses.positions] = _probabilities(fit, values, np.zeros(len(rows)))
    ours["expected_rating"], ours["typical_rating"] = p @ scale.values, typical @ scale.values
    ours |= {f"p_{name}": share for name, share in zip(scale.labels, p.T, strict=True)}
    levels = {x.label: np.array(model.variables.levels[x])[values[x]] for x in model.categories}
    return pd.DataFrame(dict(rename_clashes(pd.DataFrame(levels), ours).items()) | ours)


def population_probabilities(fit: FittedModel, values: Values) -> Floats:
    """Each response's share among raters and items drawn at random, in each of some conditions.

    Every other variable takes the values that it has in a sample of the ratings.
    """
    model, variables = fit.model, fit.model.variables
    n, n_conditions = len(variables.frame), prod(variables.shape(model.categories))
    others = [x for x in variables.values if x not in model.categories]
    size = min(max(MOST_PREDICTIONS // n_conditions, 20), n, 200) if others else 1
    # Evenly spaced ranks of the numbers' joint effect stand for them better than a random sample.
    own = {x: variables.values[x] if x in others else np.zeros(n, int) for x in variables.values}
    order = np.argsort(fit.location(own) @ fit.inference.estimates, kind="stable")
    sample = order[((np.arange(size) + 0.5) * n / size).astype(int)]
    every = {x: np.repeat(values[x], size) for x in model.categories}
    every |= {x: np.tile(variables.values[x][sample], n_conditions) for x in others}
    variance = np.zeros(n_conditions * size)
    for group in model.random:
        z = variables.columns(group.blocks, every)
        variance += np.sum(z @ fit.random[group.name].covariance * z, axis=1)
    return _probabilities(fit, every, variance).reshape(n_conditions, size, -1).mean(axis=1)


def _probabilities(fit: FittedModel, values: Values, variance: Floats) -> Floats:
    """With normal random effects of this variance integrated out."""
    estimates, link = fit.inference.estimates, LINKS[fit.model.link]
    bounds = fit.thresholds - (fit.location(values) @ estimates)[:, None]
    noise, sd = np.exp(fit.log_sd(values) @ estimates)[:, None], np.sqrt(variance)[:, None]
    nodes = np.linspace(-6, 6, NODES if variance.any() else 1)
    weights = np.exp(-(nodes**2) / 2) / np.exp(-(nodes**2) / 2).sum()
    pairs = zip(nodes, weights, strict=True)
    return between(np.sum([w * link.cdf((bounds - sd * node) / noise) for node, w in pairs], 0))


def contrasts_table(fit: FittedModel) -> pd.DataFrame:
    """A family is one predictor's contrasts, overall or within the same other categories."""
    parts = []
    for variable in fit.model.predictors:
        for within in _contexts(fit.model, variable):
            names, rows = _family(fit, variable, within)
            table = pd.concat([names, fit.inference.table(rows)], axis=1)
            parts.append(table.assign(p_adjusted=holm(table["p"].to_numpy())))
    return pd.concat(parts, ignore_index=True)


def _contexts(model: CodedModel, variable: Variable) -> Iterator[Product]:
    """Overall, and then within the categories of each interaction that the variable is in."""
    terms = (term for term in model.formula.fixed if variable in term)
    others = (tuple(x for x in model.categories if x in term and x != variable) for term in terms)
    return iter(dict.fromkeys([(), *others]))


def _family(fit: FittedModel, variable: Variable, within: Product) -> tuple[pd.DataFrame, Floats]:
    model, variables = fit.model, fit.model.variables
    cells = [variables.cell_name(within, n) for n in range(prod(variables.shape(within)))]
    if variable in model.categories:
        levels = variables.levels[variable]
        means = averaged(model, fit.location(grid(model)), (*within, variable))
        means = means.reshape(len(cells), len(levels), -1)
        first, second = np.array(list(combinations(range(len(levels)), 2))).T
        rows = (means[:, first] - means[:, second]).reshape(-1, means.shape[-1])
        pairs = [(f"{a} − {b}", a, b) for a, b in combinations(levels, 2)]
    else:
        one, zero = (fit.location(grid(model, {variable: value})) for value in (1, 0))
        rows, pairs = averaged(model, one - zero, within), [("slope", "", "")]
    names = [(variable.label, cell, *pair) for cell in cells for pair in pairs]
    return pd.DataFrame(names, columns=["term", "within", "contrast", "first", "second"]), rows
