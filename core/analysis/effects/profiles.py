"""What the figures show of a term: raw means and latent means along one of its predictors."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats
from ...settings.effects_formula import Product, Variable
from .coding import Variables
from .conditions import averaged, grid, latent_means
from .result import Effects

BINS, LINE_BINS, POINTS = 8, 3, 20  # for a number: along the axis, as lines, and on its fitted line
MOST_LINES, MOST_BARS = 7, 24


@dataclass(frozen=True)
class Line:
    name: str
    raw_x: Floats
    raw: Floats
    x: Floats
    latent: pd.DataFrame  # estimate, lower and upper at each x


@dataclass(frozen=True)
class Profile:
    """Lines for the levels of a second predictor, at one level of a third."""

    along: str
    ticks: tuple[str, ...]  # none for a number
    by: str
    within: str
    lines: tuple[Line, ...]


@dataclass(frozen=True)
class _Slice:
    """One level of a category, or one range of a number."""

    name: str
    value: float
    ratings: Bools


def shown_interactions(effects: Effects) -> list[Product]:
    """Those of two or three predictors that can be drawn, the clearest first."""
    model, p = effects.fit.model, effects.tests["p"].tolist()
    terms = [model.formula.fixed[place] for place in np.argsort(p, kind="stable")]
    sizes = {x: len(levels) for x, levels in model.variables.levels.items()}
    few = [x for x in terms if sum(sizes.get(v, 0) > MOST_LINES for v in x) <= 1]
    return [term for term in few if 2 <= len(term) <= 3]


def profiles(effects: Effects, term: Product) -> Iterator[Profile]:
    """A number goes along the axis, and failing that the category with most levels."""
    variables = effects.fit.model.variables
    along, *others = sorted(term, key=lambda x: -len(variables.levels.get(x, range(10**6))))
    by = _slices(variables, others[0], LINE_BINS) if others else [None]
    for panel in _slices(variables, others[1], 2) if others[1:] else [None]:
        lines = [
            _line(effects, along, {x: one for x, one in zip(others, pair, strict=False) if one})
            for pair in product(by, [panel])
        ]
        yield Profile(
            along.label,
            variables.levels.get(along, ()),
            others[0].label if others else "",
            f"{others[1].label}: {panel.name}" if panel else "",
            tuple(lines),
        )


def _line(effects: Effects, along: Variable, held: dict[Variable, _Slice]) -> Line:
    fit, model, variables = effects.fit, effects.fit.model, effects.fit.model.variables
    mine = np.all([np.ones(len(variables.frame), bool), *(x.ratings for x in held.values())], 0)
    steps = [step for step in _slices(variables, along, BINS) if np.any(step.ratings & mine)]
    raw = [effects.ratings.value[step.ratings & mine].mean() for step in steps]
    x = np.array([step.value for step in steps])
    if along not in variables.levels:
        low, high = np.quantile(variables.values[along], [0.01, 0.99])
        x = np.linspace(low, high, POINTS)
    rows = []
    for value in x:
        at = {variable: one.value for variable, one in held.items()} | {along: value}
        categories = variables.categories(tuple(at))
        means = latent_means(fit, grid(model, {v: at[v] for v in at if v not in categories}))
        cell = np.ravel_multi_index([int(at[v]) for v in categories], variables.shape(categories))
        rows.append(averaged(model, means, categories)[cell])
    offset = _offset(variables, along)
    return Line(
        next((one.name for one in held.values()), ""),
        np.array([step.value for step in steps]) + offset,
        np.array(raw),
        x + offset,
        fit.inference.table(np.array(rows)),
    )


def _slices(variables: Variables, variable: Variable, bins: int) -> list[_Slice]:
    values = variables.values[variable]
    if variable in variables.levels:
        return [_Slice(name, n, values == n) for n, name in enumerate(variables.levels[variable])]
    edges = np.unique(values)
    if len(edges) > bins:
        edges = np.quantile(values, np.arange(bins) / bins)
    place, offset = np.searchsorted(edges, values, "right"), _offset(variables, variable)
    members = [place == n for n in np.unique(place)]
    return [_Slice(f"about {values[x].mean() + offset:.3g}", values[x].mean(), x) for x in members]


def _offset(variables: Variables, variable: Variable) -> float:
    """A centred number is shown in its own values."""
    return variables.frame[variable.column].mean() if variable.function == "center" else 0.0


def response_shares(effects: Effects) -> tuple[list[str], Floats, Floats]:
    """Conditions' names, and their observed and predicted shares of each response.

    Where there are too many conditions for a figure, the last categories are pooled.
    """
    model, ratings, table = effects.fit.model, effects.ratings, effects.conditions
    variables, kept = model.variables, model.categories
    while len(kept) > 1 and np.prod(variables.shape(kept)) > MOST_BARS:
        kept = kept[:-1]
    counts = np.zeros((len(table), len(ratings.scale.labels)))
    np.add.at(counts, (variables.cells(model.categories), ratings.category), 1)
    expected = table.iloc[:, -counts.shape[1] :].to_numpy() * counts.sum(axis=1, keepdims=True)
    counts, expected = (averaged(model, x, kept) for x in (counts, expected))
    n = counts.sum(axis=1)
    names = [" · ".join(x) or "All" for x in product(*(variables.levels[v] for v in kept))]
    rated = np.flatnonzero(n)
    observed, predicted = (x[rated] / n[rated, None] for x in (counts, expected))
    return [names[row] for row in rated], observed, predicted
