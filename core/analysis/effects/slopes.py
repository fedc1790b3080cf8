"""The formula that a design calls for.

An effect that varies within raters may differ between them, and its test is too bold unless the
model says so; likewise for items (Barr, Levy, Scheepers and Tily, 2013, Journal of Memory and
Language 68, 255–278). So each grouping gets every slope that its ratings can show.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement

import numpy as np

from ...arrays import Floats, Ints
from ...findings import Finding, caution, note
from ...models.design import Factor
from ...settings.effects_formula import Product, RandomPart, label, ordered
from .coding import Variables

MOST_CORRELATED = 6  # effects of one grouping; beyond it, they correlate only within a term
WIDEST_SLOPE = 5  # columns; a wider term gets one variance for all its cells
MOST_EFFECTS = 16
LEAST_SHARE = 0.1  # of a grouping's levels, within which a slope's predictor must vary
FEWEST_SPARE = 0.25  # ratings a level, beyond those that its own effects use up


def random_parts(
    variables: Variables, fixed: Sequence[Product], groupings: Sequence[tuple[str, ...]]
) -> tuple[list[RandomPart], list[Finding]]:
    """The random effects for these groupings, and notes on any that are left out."""
    parts: list[RandomPart] = []
    notes: list[Finding] = []
    x = variables.columns(variables.blocks([(), *fixed]))
    for columns in groupings:
        factor = variables.factor(columns)
        earlier = [variables.factor(part.factor) for part in parts]
        if factor.n_levels == 1 or any(coincide(factor, other) for other in earlier):
            continue
        if problem := _no_intercept(":".join(columns), factor, x):
            notes.append(problem)
            continue
        for found in _slopes(variables, fixed, columns):
            if isinstance(found, Finding):
                notes.append(found)
            else:
                parts.append(found)
    return parts, notes


def varies_within(variables: Variables, term: Product, factor: Factor) -> Product:
    """Those of a term's variables that vary within a fair share of the factor's levels."""

    def share(values: Floats) -> float:
        differs = values != values[factor.representatives[factor.level]]
        return len(np.unique(factor.level[differs])) / factor.n_levels

    return tuple(x for x in term if share(variables.values[x]) >= LEAST_SHARE)


def ranks(columns: Floats, factor: Factor) -> Ints:
    """How many of these columns each level's own ratings can tell apart."""
    columns = columns / np.sqrt(np.mean(columns**2, axis=0) + 1e-300)
    width = columns.shape[1]
    products = np.zeros((factor.n_levels, width, width))
    for a, b in combinations_with_replacement(range(width), 2):
        products[:, b, a] = np.bincount(factor.level, columns[:, a] * columns[:, b])
    values = np.linalg.eigvalsh(products)
    return np.sum(values > 1e-12 * values[:, -1:], axis=1)


def leaves_noise(n_ratings: int, n_effects: int, factor: Factor) -> bool:
    """Whether ratings are left over to tell a grouping's effects from noise."""
    return n_ratings - n_effects >= FEWEST_SPARE * factor.n_levels


def _no_intercept(name: str, factor: Factor, x: Floats) -> Finding | None:
    if not leaves_noise(len(x), factor.n_levels, factor):
        template = (
            "Each {factor:name} has one rating, or nearly so. The model therefore has no effect "
            "for it: those differences count as noise."
        )
        return note("single_ratings", template, factor=name)
    if factor.n_levels <= x.shape[1]:
        indicators = np.eye(factor.n_levels)[factor.level]
        if np.allclose(x @ np.linalg.lstsq(x, indicators)[0], indicators, atol=1e-6):
            template = (
                "The predictors tell every {factor:name} from every other, so the model has no "
                "effect for it. The results hold for these {n}, and not for others like them."
            )
            return caution("confounded_grouping", template, factor=name, n=factor.n_levels)
    return None


def _slopes(
    variables: Variables, fixed: Sequence[Product], columns: tuple[str, ...]
) -> Iterator[RandomPart | Finding]:
    factor, n = variables.factor(columns), len(variables.frame)
    within = set(varies_within(variables, tuple(variables.values), factor))
    candidates = ordered(tuple(x for x in term if x in within) for term in fixed)
    terms: list[Product] = [()]
    by_cell, omitted, rank = [], [], np.ones(factor.n_levels, int)
    for term in filter(None, candidates):
        widths = [variables.width(block) for block in variables.blocks([*terms, term])]
        if widths[-1] > WIDEST_SLOPE or sum(widths) > MOST_EFFECTS:
            cells = (*columns, *(x.column for x in term))
            if variables.categories(term) != term:
                omitted.append(label(term))
            elif leaves_noise(n, variables.factor(cells).n_levels, variables.factor(cells)):
                by_cell.append(RandomPart(cells, ((),)))
            continue
        more = ranks(variables.columns(variables.blocks([*terms, term])), factor)
        if np.mean(more > rank) >= LEAST_SHARE and leaves_noise(n, more.sum(), factor):
            terms, rank = [*terms, term], more
    width = sum(variables.width(block) for block in variables.blocks(terms))
    correlated = len(terms) == 1 or width <= min(MOST_CORRELATED, factor.n_levels / 2)
    yield RandomPart(columns, tuple(terms), correlated)
    yield from by_cell
    if omitted:
        yield caution(
            "slopes_omitted",
            "The model would be too large with slopes of {terms:names} for each {factor:name}, so "
            "it has none. If those effects do differ, their p values are too small.",
            terms=omitted,
            factor=":".join(columns),
        )


def coincide(first: Factor, second: Factor) -> bool:
    return first.is_constant(second.level) and second.is_constant(first.level)
