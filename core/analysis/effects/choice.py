"""From the user's predictors, or their formula, to a model that the ratings can support."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from ...data.effects import model_frame
from ...data.layout.headings import bare_name
from ...data.ratings import Ratings
from ...findings import Finding, InputError, Remedy, caution, note
from ...models.design import Design
from ...settings.effects import NO_INTERACTIONS, EffectsSettings
from ...settings.effects_formula import (
    Formula,
    Product,
    RandomPart,
    Variable,
    ordered,
    parse_formula,
)
from ...words import quoted
from .checks import (
    COEFFICIENTS,
    PREDICTORS,
    check_extremes,
    check_fixed,
    check_predictors,
    check_random,
)
from .coding import CodedModel, Variables
from .slopes import coincide, random_parts, varies_within

MOST_CROSSED = 3  # categories; any more interact only in pairs, unless the user says otherwise
FEW_VALUES = 12
# Headers under which a few whole numbers name categories
CATEGORY_NAMES = re.compile(
    r".*(cond|condition|group|type|category|class|treatment|list|version|gender|sex|arm)(id|no|nr)?"
)
REPEATED = 1.5  # ratings by one rater of one item in one condition, on average


def coded_model(ratings: Ratings, settings: EffectsSettings) -> tuple[CodedModel, list[Finding]]:
    """The model, with notes on what was decided for the user."""
    frame, notes = model_frame(ratings), []
    if settings.formula:
        formula = _written_formula(settings.formula, ratings, settings)
    else:
        formula = Formula(ratings.name, _fixed_terms(frame, settings))
    if not formula.fixed:
        raise InputError(
            "no_predictor",
            "Say what may move the ratings, with {option.predictor} or in {option.formula}.",
            asks="predictor",
        )
    variables = Variables(frame, formula.variables)
    _check_roles(ratings, formula, variables)
    check_predictors(variables, settings)
    responses = Design.of(ratings, settings.thresholds)
    model = CodedModel(formula, variables, responses, settings.link, settings.thresholds)
    check_fixed(model, settings)
    check_extremes(model, settings)
    parts, left_out = random_parts(variables, formula.fixed, _groupings(ratings, model, settings))
    if settings.formula:
        notes += _written_formula_notes(model, parts)
    else:
        model = replace(model, formula=replace(formula, random=tuple(parts)))
        notes += [*_variation_notes(ratings, model), *_number_notes(model), *left_out]
    check_random(model)
    return model, notes


def is_category(name: str, column: pd.Series) -> bool:
    """Whether a ticked predictor is a category although the user doesn't say so."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    values = column.dropna().unique()
    is_code = len(values) <= FEW_VALUES and bool(np.all(values % 1 == 0))
    return len(values) <= 2 or (is_code and bool(CATEGORY_NAMES.fullmatch(bare_name(name))))


def interactions(categories: Sequence[str], settings: EffectsSettings) -> list[tuple[str, ...]]:
    """The interactions that the settings ask for, each with those below it."""
    if not settings.interact:
        most = len(categories) if len(categories) <= MOST_CROSSED else 2
        return [x for size in range(2, most + 1) for x in combinations(categories, size)]
    found: dict[tuple[str, ...], None] = {}
    for text in settings.interact:
        # A column's own name may hold the sign that joins them.
        names = "|".join(map(re.escape, sorted(settings.predictor, key=len, reverse=True)))
        parts = set(re.findall(rf"(?:^|[:*])\s*({names})\s*(?=$|[:*])", text))
        rest = re.sub(rf"(?:^|[:*])\s*({names})\s*(?=$|[:*])", "", text)
        if text != NO_INTERACTIONS and (rest or len(parts) < 2):
            raise InputError(
                "bad_interaction",
                "{option.interact} takes two or more predictors joined by ':', or 'none', and not "
                "{given:name}. The predictors are {predictors:names 12}.",
                asks="interact",
                given=text,
                predictors=settings.predictor,
            )
        own = [name for name in dict.fromkeys(settings.predictor) if name in parts]
        COEFFICIENTS.check(2 ** len(own) - 1)
        found |= {x: None for size in range(2, len(own) + 1) for x in combinations(own, size)}
    return list(found)


def _written_formula(text: str, ratings: Ratings, settings: EffectsSettings) -> Formula:
    """One formula serves every dimension, but it must name one of them."""
    formula = parse_formula(text)
    names = (*settings.rating, ratings.name, *ratings.other_dimensions)
    if settings.rating and formula.response not in names:
        raise InputError(
            "other_response",
            "The formula is for {response:name}, but the ratings are read from {rating:names}.",
            remedies=[Remedy(f"Read {quoted(formula.response)}", {"rating": formula.response})],
            asks="formula",
            response=formula.response,
            rating=settings.rating,
        )
    return replace(formula, response=ratings.name)


def _fixed_terms(frame: pd.DataFrame, settings: EffectsSettings) -> tuple[Product, ...]:
    """Numbers are centred, so that the other effects are those at their means."""
    names = list(dict.fromkeys(settings.predictor))
    PREDICTORS.check(len(names))
    if stray := [name for name in settings.category if name not in names]:
        template = "{option.category} names {stray:names}, which {option.predictor} doesn't."
        raise InputError("not_a_predictor", template, asks="category", stray=stray)
    categories = [x for x in names if x in settings.category or is_category(x, frame[x])]
    functions = {
        name: "" if isinstance(frame[name].dtype, pd.CategoricalDtype) else "factor"
        for name in categories
    }
    terms = [*((name,) for name in names), *interactions(categories, settings)]
    return ordered(tuple(Variable(x, functions.get(x, "center")) for x in term) for term in terms)


def _groupings(
    ratings: Ratings, model: CodedModel, settings: EffectsSettings
) -> list[tuple[str, ...]]:
    """Raters, items and any others; and a rater's own view of an item, if ratings are repeated."""
    rater, item = tuple(ratings.participants.columns), tuple(ratings.items.columns)
    groupings = [rater, item, *((name,) for name in settings.cluster)]
    cells = model.variables.factor((*rater, *item, *(x.column for x in model.categories)))
    return groupings + [(*rater, *item)] * (len(ratings.item) >= REPEATED * cells.n_levels)


def _check_roles(ratings: Ratings, formula: Formula, variables: Variables) -> None:
    rater = tuple(ratings.participants.columns)
    if ratings.name in formula.factors:
        raise _wrong_role(ratings.name, "holds the ratings themselves")
    for variable in variables.values:
        own = variables.factor((variable.column,)) if variable in variables.levels else None
        if variable.column == ratings.name:
            raise _wrong_role(variable.column, "holds the ratings themselves")
        if variable.column in rater or (
            own and own.n_levels > 1 and coincide(own, variables.factor(rater))
        ):
            raise _wrong_role(variable.column, "is different for every rater")


def _wrong_role(column: str, cause: str) -> InputError:
    template = "The column {column:name} " + cause + ", so it can't be a predictor."
    return InputError("not_a_predictor", template, asks="predictor", column=column)


def _variation_notes(ratings: Ratings, model: CodedModel) -> Iterator[Finding]:
    """Why the formula has the slopes that it has."""
    for noun, names in ("rater", ratings.participants), ("item", ratings.items):
        if any(part.factor == tuple(names) for part in model.formula.random):
            factor = model.variables.factor(tuple(names))
            within = [x.label for x in varies_within(model.variables, model.predictors, factor)]
            subject = "{within:names} {n:varies/vary}" if within else "No predictor varies"
            template = subject + " within " + noun + "s."
            yield note("varies_within", template, within=within, n=len(within))


def _number_notes(model: CodedModel) -> list[Finding]:
    template = (
        "{column:name} is taken as a number, whose effect is a straight line. If its {n} values "
        "name categories, say so with {option.category}."
    )
    distinct = {x.column: model.variables.frame[x.column].unique() for x in model.numbers}
    return [
        caution("number_or_category", template, column=name, n=len(values))
        for name, values in distinct.items()
        if len(values) <= FEW_VALUES / 2 and np.all(values % 1 == 0)
    ]


def _written_formula_notes(model: CodedModel, called_for: Sequence[RandomPart]) -> list[Finding]:
    """A formula is fitted as written, but the user should know what it takes for granted."""
    notes, variables = [], model.variables
    lacking = [
        part
        for part in called_for
        if not {frozenset(term) for term in part.terms}
        <= {
            frozenset(term)
            for own in model.formula.random
            if coincide(variables.factor(own.factor), variables.factor(part.factor))
            for term in own.terms
        }
    ]
    if lacking:
        template = (
            "This design calls for {parts:list}, and the formula has less. If the effects left out "
            "do differ between raters or items, the p values are too small."
        )
        notes.append(caution("slopes_lacking", template, parts=list(map(str, lacking))))
    interacting = {x for term in model.formula.fixed if len(term) > 1 for x in term}
    for variable in (x for x in model.numbers if x in interacting):
        values = variables.values[variable]
        if abs(values.mean()) > values.std() / 10:
            template = (
                "The effects that interact with {name:name} are given and tested where it is 0, "
                "and its mean is {mean:signed}. Write center() around it to have them at its mean."
            )
            kind = caution if abs(values.mean()) > values.std() else note
            notes.append(kind("not_centred", template, name=variable.label, mean=values.mean()))
    return notes
