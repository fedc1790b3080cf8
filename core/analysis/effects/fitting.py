"""Fitting a formula, and checking whether its conditions differ in spread."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod

import numpy as np
import pandas as pd

from ... import progress
from ...arrays import Floats
from ...findings import FitError, Remedy
from ...models.laplace.solution import Solution, solve
from ...models.spec import Effect
from ...settings.effects import EffectsSettings
from ...settings.effects_formula import Product, label
from .checks import check_separation
from .coding import Block, CodedModel, Values
from .inference import Inference, Test

SPREAD_LEVEL = 0.01  # stricter than usual, since a needless scale effect costs precision
MOST_SCALE_EFFECTS = 24
SUSPECT_SE = 3  # for a predictor's SD; so vague an estimate may be on its way to infinity


@dataclass(frozen=True)
class FittedModel:
    """The parameters are in the order of `Solution.estimates`: the thresholds come first."""

    model: CodedModel
    solution: Solution
    inference: Inference
    spread_test: Test | None = None  # of equal spread, where that was checked

    def rows(self, block: Block, acts_on_scale: bool = False) -> Floats:
        """The linear functions that are a block's coefficients."""
        effect = Effect(block.key, "log scale") if acts_on_scale else block.effect()
        return np.eye(self.inference.size)[self.solution.places[effect]]

    def location(self, values: Values) -> Floats:
        """The linear functions that are the fixed part of the latent mean at these values."""
        return self._functions(self.model.fixed, values, acts_on_scale=False)

    def log_sd(self, values: Values) -> Floats:
        """Those that are the log of the noise's SD, relative to the average condition's."""
        return -self._functions(self.model.scale, values, acts_on_scale=True)

    def _functions(self, blocks: tuple[Block, ...], values: Values, acts_on_scale: bool) -> Floats:
        rows = [np.zeros((0, self.inference.size)), *(self.rows(x, acts_on_scale) for x in blocks)]
        return self.model.variables.columns(blocks, values) @ np.vstack(rows)

    @cached_property
    def tests(self) -> pd.DataFrame:
        """Each term given all the others, as in a type III analysis of variance."""
        blocks = self.model.fixed
        table = pd.DataFrame(
            [self.inference.test(self.rows(x)) for x in blocks], None, Test._fields
        )
        table.insert(0, "term", [label(block.term) for block in blocks])
        return table


def fit_model(model: CodedModel, settings: EffectsSettings) -> FittedModel:
    """Under `auto`, it allows for unequal spread where that shows, unless given a formula."""
    equal = fitted(model, settings)
    if settings.spread == "equal" or (settings.plain and settings.spread == "auto"):
        return equal
    if not (terms := spread_terms(model)):
        return equal
    progress.report("Checking the conditions' spread")
    wider = replace(model, spread=terms)
    with suppress(FitError), progress.listening(None):
        rough = solve(wider.design, wider.spec, equal.solution, effects_only=True)
        test = _spread_test(wider, rough)
        shows = test.p < SPREAD_LEVEL and not settings.formula
        if not shows and settings.spread == "auto":
            return replace(equal, spread_test=test)
        unequal = fitted(wider, settings, equal.solution)
        return replace(unequal, spread_test=_spread_test(wider, unequal.solution))
    return equal


def fitted(
    model: CodedModel, settings: EffectsSettings, start: Solution | None = None
) -> FittedModel:
    try:
        solution = solve(model.design, model.spec, start)
    except FitError as error:
        check_separation(model, settings)
        raise _failure(model) from error
    fit = FittedModel(model, solution, Inference(model, solution, settings.level, settings.plain))
    for block in model.fixed:
        rows, sds = fit.rows(block), model.design.predictors[block.key].values.std(axis=0)
        errors = np.sqrt(np.sum(rows @ fit.inference.covariance * rows, axis=1))
        if np.any(errors * sds > SUSPECT_SE):
            check_separation(model, settings)
            break
    return fit


def spread_terms(model: CodedModel) -> tuple[Product, ...]:
    """The conditions whose spread can be told from their mean, which takes three responses."""
    variables, category = model.variables, model.responses.category

    def varied(term: Product) -> bool:
        used = np.zeros((prod(variables.shape(term)), model.responses.n_categories), bool)
        used[variables.cells(term), category] = True
        return bool(used.sum(axis=1).min() >= 3)

    terms = [x for x in model.formula.fixed if variables.categories(x) == x and varied(x)]
    for own in terms, [term for term in terms if len(term) == 1]:
        if sum(map(variables.width, variables.blocks([(), *own])[1:])) <= MOST_SCALE_EFFECTS:
            return tuple(own)
    return ()


def _spread_test(model: CodedModel, solution: Solution) -> Test:
    fit = FittedModel(model, solution, Inference(model, solution, wald=True))
    return fit.inference.test(np.vstack([fit.rows(block, True) for block in model.scale]))


def _failure(model: CodedModel) -> FitError:
    remedies = [Remedy("Use the probit link", {"link": "probit"})] * (model.link != "probit")
    if model.thresholds != "equidistant" and model.responses.n_categories > 3:
        remedies.append(Remedy("Space the thresholds evenly", {"thresholds": "equidistant"}))
    return FitError(
        "not_converged",
        "The model {formula} didn't converge, so there are no results. That happens when each "
        "rater or item has few ratings for so many effects, or gives nearly one answer throughout. "
        "A formula with fewer random effects asks less of the data.",
        remedies=remedies,
        formula=str(model.formula),
    )
