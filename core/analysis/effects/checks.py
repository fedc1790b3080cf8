"""Models that the ratings can't support. Each refusal names the predictor or the cell at fault."""

from collections.abc import Sequence
from math import prod

import numpy as np
from scipy import sparse

from ...arrays import Floats
from ...findings import InputError, Remedy
from ...limits import Limit
from ...settings.effects import NO_INTERACTIONS, EffectsSettings
from ...settings.effects_formula import Formula, Product, RandomPart, label
from ...words import quoted
from .coding import Block, CodedModel, Variables
from .slopes import MOST_EFFECTS, leaves_noise, ranks

PREDICTORS = Limit(30, "predictors")
LEVELS = Limit(50, "categories in a predictor")
CONDITIONS = Limit(1_000, "conditions, which are the combinations of the categories")
COEFFICIENTS = Limit(200, "coefficients")
MODEL_CELLS = Limit(100_000_000, "ratings times coefficients and random effects")
EFFECTS = Limit(MOST_EFFECTS, "random effects for each rater, item or other grouping")
VARIANCES = Limit(120, "variances and correlations")
MOST_PATTERNS = 20_000  # of predictors and response, in the search for separation


def check_predictors(variables: Variables, settings: EffectsSettings) -> None:
    PREDICTORS.check(len(variables.values))
    for variable, values in variables.values.items():
        levels, without = variables.levels.get(variable, ()), _without((variable,), settings)
        if np.ptp(values) == 0:
            value = variables.frame[variable.column].iloc[0]
            raise InputError(
                "constant_predictor",
                "The predictor {column:name} is {value:name} in every rating that is left, so it "
                "can't have an effect.",
                remedies=without,
                column=variable.column,
                value=value if isinstance(value, str) else f"{value:g}",
            )
        if len(levels) > LEVELS.most:
            sampled = {"cluster": (*settings.cluster, variable.column)}
            raise InputError(
                "too_many_categories",
                "The predictor {column:name} has {n:,} categories, and the limit is {most}. So "
                "many are better taken as a sample, with a random effect.",
                remedies=[Remedy("Take it as a grouping", {**x.change, **sampled}) for x in without]
                + without,
                column=variable.column,
                n=len(levels),
                most=LEVELS.most,
            )


def check_fixed(model: CodedModel, settings: EffectsSettings) -> None:
    variables, n = model.variables, len(model.variables.frame)
    CONDITIONS.check(prod(variables.shape(model.categories)))
    COEFFICIENTS.check(width := sum(map(variables.width, model.fixed)))
    MODEL_CELLS.check(n * width)
    x = variables.columns(model.fixed)
    x -= x.mean(axis=0)
    x /= np.sqrt(np.sum(x**2, axis=0) + 1e-300)
    products, start = x.T @ x, 0
    for place, block in enumerate(model.fixed):
        _check_filled(model, block.term, settings)
        start += variables.width(block)
        values, vectors = np.linalg.eigh(products[:start, :start])
        if values[0] < 1e-10:
            others = _terms_in(vectors[:, 0], variables, model.fixed[:place])
            raise _confounded(model.formula, block.term, others, settings)
    if n <= width + model.responses.n_categories:
        template = "The model has {n:count coefficient}, which {ratings:,} ratings can't support."
        raise InputError("too_few_ratings", template, n=width, ratings=n)


def check_extremes(model: CodedModel, settings: EffectsSettings) -> None:
    """The usual kind of separation: a condition that is wholly at the floor or the ceiling."""
    variables, responses = model.variables, model.responses
    for term in (x for x in model.formula.fixed if variables.categories(x) == x):
        cells = variables.cells(term)
        for end, category in ("lowest", 0), ("highest", responses.n_categories - 1):
            for cell in np.flatnonzero(
                np.bincount(cells, responses.category != category) == 0
            ).tolist():
                raise InputError(
                    "separation",
                    "Every rating with {cell:name} is the " + end + " response. That is perfect "
                    "separation: the condition's latent mean could be any distance beyond the "
                    "thresholds, so {term:name} has no estimate.",
                    remedies=_leaving_out(model, term, cell, settings)
                    + _without(term, settings, model.formula),
                    cell=variables.cell_name(term, cell),
                    term=label(term),
                )


def check_random(model: CodedModel) -> None:
    variables, n = model.variables, len(model.variables.frame)
    widths = [sum(map(variables.width, group.blocks)) for group in model.random]
    MODEL_CELLS.check(n * sum(widths))
    by_factor: dict[frozenset[str], list[tuple[RandomPart, Block]]] = {}
    for group in model.random:
        own = by_factor.setdefault(frozenset(group.part.factor), [])
        own += [(group.part, block) for block in group.blocks]
    for own in by_factor.values():
        EFFECTS.check(sum(variables.width(block) for _, block in own))
    VARIANCES.check(sum(width * (width + 1) // 2 for width in widths))
    for own in by_factor.values():
        factor = variables.factor(own[0][0].factor)
        rank = np.zeros(factor.n_levels, int)
        for end, (part, block) in enumerate(own, start=1):
            before, rank = rank, ranks(variables.columns([x for _, x in own[:end]]), factor)
            if factor.n_levels == 1:
                cause = "there is only one {factor:name}"
            elif np.all(rank == before):
                cause = "within each {factor:name} it is constant, or fixed by the other effects"
            elif not leaves_noise(n, rank.sum(), factor):
                cause = "each {factor:name} has too few ratings to tell it from noise"
            else:
                continue
            raise InputError(
                "unidentified_random_effect",
                "The random effect {term:name} in {part} can't be estimated: " + cause + ". "
                "Take it out of the formula.",
                asks="formula",
                term=label(block.term),
                part=str(part),
                factor=part.name,
            )


def check_separation(model: CodedModel, settings: EffectsSettings) -> None:
    """Whether some mix of the predictors puts every rating in order.

    The likelihood then rises for ever along that mix. This is slow, so it only explains a failure.
    """
    if (terms := _separating(model, model.fixed)) is None:
        return
    alone = (_separating(model, [block]) for block in model.fixed if block.term in terms)
    terms = next(filter(None, alone), terms)
    raise InputError(
        "separation",
        "The ratings are perfectly separated by {terms:names}: beyond some point they are all "
        "higher. The best estimate of that effect is infinite, so there is none to give. Check "
        "that no predictor was worked out from the ratings.",
        remedies=_without(terms[-1], settings, model.formula),
        terms=[label(term) for term in terms],
    )


def _separating(model: CodedModel, blocks: Sequence[Block]) -> list[Product] | None:
    """The terms of a mix of these blocks that separates the ratings, by linear programming."""
    from scipy.optimize import linprog

    x = model.variables.columns(blocks)
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    rows = np.unique(np.column_stack([x, model.responses.category]), axis=0)
    if len(rows) > MOST_PATTERNS:
        return None
    x, category, k = rows[:, :-1], rows[:, -1].astype(int), model.responses.n_categories - 1
    cuts = sparse.eye_array(k, format="csr")
    below, above = category < k, category > 0
    gaps = sparse.block_array(  # from each latent mean up and down to its category's thresholds
        [
            [sparse.csr_array(-x[below]), cuts[category[below]]],
            [sparse.csr_array(x[above]), -cuts[category[above] - 1]],
        ]
    )
    best = linprog(-gaps.sum(axis=0), -gaps, np.zeros(gaps.shape[0]), bounds=(-1, 1))
    if not best.success or best.fun > -1e-4:
        return None
    return _terms_in(best.x, model.variables, blocks) or None


def _check_filled(model: CodedModel, term: Product, settings: EffectsSettings) -> None:
    variables, categories = model.variables, model.variables.categories(term)
    counts = np.bincount(variables.cells(categories), None, prod(variables.shape(categories)))
    if len(empty := np.flatnonzero(counts == 0)):
        raise InputError(
            "empty_cell",
            "No rating has {cells:names 3 or}, so the interaction {term:name} can't be estimated.",
            remedies=_without(term, settings, model.formula),
            cells=[variables.cell_name(categories, cell) for cell in empty.tolist()],
            term=label(term),
        )


def _leaving_out(
    model: CodedModel, term: Product, cell: int, settings: EffectsSettings
) -> list[Remedy]:
    levels = model.variables.levels[term[0]]
    if len(term) > 1 or len(levels) < 3:
        return []
    rule = f"{term[0].column}={levels[cell]}"
    return [Remedy(f"Leave out {quoted(levels[cell])}", {"drop": (*settings.drop, rule)})]


def _confounded(
    formula: Formula, term: Product, others: Sequence[Product], settings: EffectsSettings
) -> InputError:
    cause = "is fixed by {others:names}, so their effects can't be told apart"
    if not others:
        cause = "can't be estimated without its lower terms: write * in place of :"
    return InputError(
        "confounded_predictors",
        "In these ratings, {term:name} " + cause + ".",
        remedies=[x for one in (term, *others[:2]) for x in _without(one, settings, formula)],
        term=label(term),
        others=[label(other) for other in others],
    )


def _terms_in(mix: Floats, variables: Variables, blocks: Sequence[Block]) -> list[Product]:
    """The terms that have a part in this mix of the columns."""
    parts = np.split(np.abs(mix), np.cumsum([variables.width(block) for block in blocks]))
    return [block.term for block, part in zip(blocks, parts, strict=False) if part.max() > 1e-4]


def _without(
    term: Product, settings: EffectsSettings, formula: Formula | None = None
) -> list[Remedy]:
    """How to do without a term, unless the user wrote the formula."""
    if settings.formula:
        return []
    gone, change = {variable.column for variable in term}, {}
    if formula:
        kept = [[x.column for x in other] for other in formula.fixed if len(other) > 1]
        interact = [":".join(other) for other in kept if not gone <= set(other)]
        change["interact"] = tuple(interact or [NO_INTERACTIONS])
    elif settings.interact:
        interact = [text for text in settings.interact if not gone <= set(text.split(":"))]
        change["interact"] = tuple(interact or [NO_INTERACTIONS])
    if len(term) == 1:
        change["predictor"] = tuple(name for name in settings.predictor if name not in gone)
        if not change["predictor"]:
            return []
    return [Remedy(f"Do without {quoted(label(term))}", change)]
