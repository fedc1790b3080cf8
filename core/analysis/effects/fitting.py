"""Fitting a formula, and checking whether its conditions differ in spread."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from typing import Self

import numpy as np
import pandas as pd
from scipy import special

from ... import progress
from ...arrays import Floats
from ...findings import FitError, Remedy
from ...models.laplace.solution import RandomEffects, Solution, solve
from ...models.links import LINKS
from ...models.spec import Effect
from ...settings.effects import EffectsSettings
from ...settings.effects_formula import Formula, Product, label
from .checks import check_separation
from .coding import Block, CodedModel, Values
from .inference import Inference, Test

SPREAD_LEVEL = 0.01  # stricter than usual, since a needless scale effect costs precision
MOST_SCALE_EFFECTS = 24
FEWEST_FOR_SPREAD = 20  # ratings in each condition
RATINGS_PER_EFFECT = 1.5  # with fewer, noise is too hard to tell from the random effects
NOISELESS = 4  # times the noise's SD
VAGUE = 3  # a standard error, for one SD of the predictor


@dataclass(frozen=True, kw_only=True)
class FittedModel:
    """What is kept of a solution, whose working matrices are too large to pass between processes.

    Linear functions are of the thresholds and then the coefficients, as in `Solution.estimates`.
    """

    model: CodedModel
    inference: Inference
    thresholds: Floats
    places: Mapping[Effect, slice]
    random: Mapping[str, RandomEffects]
    log_likelihood: float
    approximation: str
    n_parameters: int
    spread_test: Test | None = None  # of equal spread, where that was checked
    given_up: Formula | None = None  # the fuller formula that the design called for, if it failed

    @classmethod
    def of(cls, model: CodedModel, solution: Solution, settings: EffectsSettings) -> Self:
        return cls(
            model=model,
            inference=Inference(model, solution, settings.level, wald=settings.plain),
            thresholds=solution.thresholds,
            places=solution.places,
            random=solution.random,
            log_likelihood=solution.log_likelihood,
            approximation=solution.approximation,
            n_parameters=solution.n_parameters,
        )

    def rows(self, block: Block, acts_on_scale: bool = False) -> Floats:
        """The linear functions that are a block's coefficients."""
        effect = Effect(block.key, "log scale") if acts_on_scale else block.effect()
        return np.eye(self.inference.size)[self.places[effect]]

    def location(self, values: Values) -> Floats:
        """The linear functions that are the fixed part of the latent mean at these values."""
        return self._functions(self.model.fixed, values, acts_on_scale=False)

    def log_sd(self, values: Values) -> Floats:
        """Those that are the log of the noise's SD, relative to the average condition's."""
        return -self._functions(self.model.scale, values, acts_on_scale=True)

    def _functions(self, blocks: tuple[Block, ...], values: Values, acts_on_scale: bool) -> Floats:
        rows = [np.zeros((0, self.inference.size)), *(self.rows(x, acts_on_scale) for x in blocks)]
        return self.model.variables.columns(blocks, values) @ np.vstack(rows)

    @property
    def is_noiseless(self) -> bool:
        """Whether the random effects dwarf the noise, so that Laplace's approximation is poor."""
        variance = 0.0
        for group in self.model.random:
            z = self.model.variables.columns(group.blocks)
            variance += np.sum(z.T @ z * self.random[group.name].covariance) / len(z)
        return bool(np.sqrt(variance) > NOISELESS * LINKS[self.model.link].sd)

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
    fit, equal = _first_that_fits(model, settings)
    unchecked = settings.spread == "equal" or (settings.plain and settings.spread == "auto")
    if unchecked or not (terms := spread_terms(fit.model)):
        return fit
    progress.report("Checking the conditions' spread")
    wider = replace(fit.model, spread=terms)
    with suppress(FitError), progress.listening(None):
        if settings.spread == "auto" and (test := _quick_test(wider, equal)):
            return replace(fit, spread_test=test)
        unequal = solve(wider.design, wider.spec, equal)
        test = _likelihood_ratio(unequal, equal)
        if settings.spread == "unequal" or (test.p < SPREAD_LEVEL and not settings.formula):
            fit = replace(FittedModel.of(wider, unequal, settings), given_up=fit.given_up)
        return replace(fit, spread_test=test)
    return fit


def _first_that_fits(model: CodedModel, settings: EffectsSettings) -> tuple[FittedModel, Solution]:
    """With few ratings a rater, the slopes can swallow all the noise, and the fit runs off.

    Unless the user wrote the formula, the correlations are then given up, and then the slopes.
    """
    full = model.formula
    apart = [replace(x, correlated=len(x.terms) == 1) for x in full.random]
    level = [replace(x, terms=((),), correlated=True) for x in full.random]
    simpler = [] if settings.formula else [replace(full, random=tuple(x)) for x in (apart, level)]
    formulas = list(dict.fromkeys([full, *simpler]))
    for formula in formulas:
        tried = model if formula == full else replace(model, formula=formula)
        try:
            solution = solve(tried.design, tried.spec)
        except FitError:
            check_separation(model, settings)
            continue
        fit = FittedModel.of(tried, solution, settings)
        if _is_vague(fit):
            check_separation(model, settings)
        if formula == formulas[-1] or not fit.is_noiseless:
            return replace(fit, given_up=None if formula == full else full), solution
    raise _failure(model)


def _is_vague(fit: FittedModel) -> bool:
    """Whether some coefficient is so uncertain that it may be on its way to infinity."""
    rows = np.vstack([fit.rows(block) for block in fit.model.fixed])
    errors = np.sqrt(np.sum(rows @ fit.inference.covariance * rows, axis=1))
    return bool(np.any(errors * fit.model.variables.columns(fit.model.fixed).std(axis=0) > VAGUE))


def spread_terms(model: CodedModel) -> tuple[Product, ...]:
    """The conditions whose spread can be told from their mean, which takes three responses."""
    variables, category = model.variables, model.responses.category

    def varied(term: Product) -> bool:
        counts = np.zeros((prod(variables.shape(term)), model.responses.n_categories))
        np.add.at(counts, (variables.cells(term), category), 1)
        used = np.count_nonzero(counts, axis=1)
        return bool(used.min() >= 3 and counts.sum(axis=1).min() >= FEWEST_FOR_SPREAD)

    effects = sum(
        variables.width(block) * variables.factor(group.part.factor).n_levels
        for group in model.random
        for block in group.blocks
    )
    if len(category) < RATINGS_PER_EFFECT * effects:
        return ()
    terms = [x for x in model.formula.fixed if variables.categories(x) == x and varied(x)]
    for own in terms, [term for term in terms if len(term) == 1]:
        if sum(map(variables.width, variables.blocks([(), *own])[1:])) <= MOST_SCALE_EFFECTS:
            return tuple(own)
    return ()


def _quick_test(wider: CodedModel, equal: Solution) -> Test | None:
    """The test from a fit that stops a little short, if that is enough to show no difference."""
    rough = solve(wider.design, wider.spec, equal, effects_only=True)
    if equal.point.problem.pattern.large:  # a rough fit then has an objective of its own
        equal = solve(equal.design, equal.spec, equal, effects_only=True)
    test = _likelihood_ratio(rough, equal)
    is_near = rough.convergence.last_step < 0.1 and test.F > 0
    return test if is_near and test.p > 5 * SPREAD_LEVEL else None


def _likelihood_ratio(wider: Solution, equal: Solution) -> Test:
    df = wider.n_parameters - equal.n_parameters
    statistic = max(2 * (wider.log_likelihood - equal.log_likelihood), 0)
    return Test(statistic / df, df, np.nan, float(special.chdtrc(df, statistic)))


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
