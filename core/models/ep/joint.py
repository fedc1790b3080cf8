"""What the items and participants share where a model has terms above the items.

The sites treat each level alone, and take the effects above the items as known. But a list, its
items and its raters can trade height with each other. So the variances that depend on this come
from a linear mixed model of the intercepts, in which each rating has its site's precision.
"""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ..laplace.hessian import Hessian
from ..laplace.inverse import Inverse
from ..laplace.pattern import Pattern
from ..laplace.terms import ModelMatrix, RandomTerms
from ..spec import INTERCEPT, ModelSpec
from .covariance import CovarianceUpdate
from .model import BlockModel, Values

QUICK_ORDER = 800  # of the matrix to invert; up to this the linear model is solved in every sweep
REFRESH = 0.1  # beyond it, the change in a log variance after which it is solved again


class Explained(NamedTuple):
    """What the ratings reveal of a term above the items, when it has this variance."""

    variance: float
    total: float  # the trace of Γ, the share of the effects' prior covariance that they explain
    reliability: float  # Γ's typical eigenvalue, among those that count


class Joint:
    def __init__(self, model: BlockModel):
        self.model, self._solved_at = model, np.full(len(model.priors), np.inf)
        self._tolerance = REFRESH
        self.explained: dict[str, Explained] = {}
        self.kept: dict[str, float] = {}  # the share of a term's degrees of freedom that is left
        self._alone: Values = {}  # each level's variance, if it shared nothing

    @cached_property
    def _pattern(self) -> Pattern:
        terms = [replace(term, effects=(INTERCEPT,)) for term in self.model.spec.random]
        spec = ModelSpec(tuple(term for term in terms if not term.in_unit))
        return Pattern(RandomTerms.of(self.model.design, spec))

    def refresh(
        self, sigmas: Values, weights: Floats, gradient: Floats, covariances: Values
    ) -> None:
        """Solve the linear model, if the variances have moved since the last time."""
        model, logs = self.model, np.log([sigma[0, 0] for sigma in sigmas.values()])
        if not model.above:
            return
        if (
            self._pattern.order > QUICK_ORDER
            and np.abs(logs - self._solved_at).max() < self._tolerance
        ):
            return
        # Each solution jolts the iteration a little, so they must become rarer.
        self._solved_at, self._tolerance = logs, 1.1 * self._tolerance
        if (gains := model.random["item"].multiplier) is not None:
            weights, gradient = weights * gains**2, gradient * gains
        terms = self._pattern.terms
        self._names = [next(iter(term.parts)) for term in terms]
        self._sds = [np.sqrt(sigmas[name][:1, :1]) for name in self._names]
        matrix = ModelMatrix(terms, self._sds)
        self._inverse = inverse = Inverse(Hessian(self._pattern, matrix, weights))
        modes = matrix.totals(gradient)
        for name, part, variances in zip(self._names, terms.slices, inverse.variances, strict=True):
            total, variance = float(np.sum(1 - variances)), sigmas[name][0, 0]
            if name in model.above:
                own = np.zeros_like(modes)
                own[part] = modes[part]
                left = own @ inverse.hessian.solve(own, 1e-3, inverse.blocks) / (own @ own + 1e-300)
                least = np.sum((1 - variances) ** 2) / (total + 1e-300)
                self.explained[name] = Explained(variance, total, max(1 - left, least))
                continue
            factor = model.design.factor(name)
            others = sum(
                covariances[other][model.design.factor(other).level, 0, 0]
                for other in model.random.keys() - {name}
            )
            precision = np.bincount(factor.level, weights / (1 + weights * others), factor.n_levels)
            self._alone[name] = 1 / (1 / variance + precision)
            self.kept[name] = total / np.sum(1 - self._alone[name] / variance)

    def update(
        self, name: str, sigma: Floats, means: Values, covariances: Values
    ) -> CovarianceUpdate:
        """The step for a term's Σ."""
        prior, mean = self.model.priors[name], means[name]
        if name not in self.explained:
            return CovarianceUpdate(
                prior, sigma, mean, self.widened(name, sigma, covariances[name])
            )
        # The odds of a reliability are proportional to the variance, which may have moved.
        then, total, reliability = self.explained[name]
        growth = 1 / (reliability + (1 - reliability) * then / sigma[0, 0])
        variance = np.full((len(mean), 1, 1), sigma * (1 - growth * total / len(mean)))
        return CovarianceUpdate(prior, sigma, mean, variance, growth * reliability)

    def widened(self, name: str, sigma: Floats, covariance: Floats) -> Floats:
        """The levels' covariances, less sure of the intercept by what the terms above take."""
        if name not in self.kept:
            return covariance
        lost = (1 - self.kept[name]) * (1 - covariance[:, :1, :1] / sigma[0, 0])
        return covariance + lost * np.outer(sigma[0], sigma[0]) / sigma[0, 0]

    def extra_variance(self, name: str) -> Floats:
        """What sharing and centring add to the variance of each item's or participant's mean."""
        model, inverse, terms = self.model, self._inverse, self._pattern.terms
        rated, matrix = model.random[name].rated, inverse.hessian.matrix
        ratings = model.design.factor(name).representatives[rated]
        parts = model.item_parts if name == "item" else [name]
        sds = np.array([self._sds[t] * (self._names[t] in parts) for t in terms.direct])
        places, n = terms.places[:, ratings], len(ratings)
        mean = np.bincount(places.ravel(), np.repeat(sds.ravel() / n, n), terms.size)
        solved = inverse.hessian.solve(matrix.to_memberships(mean), 1e-6, inverse.blocks)
        with_mean = sds.ravel() @ matrix.with_memberships(solved)[places]
        centred = inverse.variance(list(sds), ratings) - 2 * with_mean + with_mean.mean()
        result = np.zeros(len(rated))
        result[rated] = centred - self._alone[name][rated]
        return result

    def evidence(self) -> float:
        """The part of the log-likelihood's determinant that comes from the terms above."""
        if not self.model.above:
            return 0.0
        pairs = zip(self._names, self._sds, strict=True)
        sds = [sd * (1e-6 if name in self.model.above else 1) for name, sd in pairs]
        matrix = ModelMatrix(self._pattern.terms, sds)
        without = Inverse(Hessian(self._pattern, matrix, self._inverse.hessian.weight))
        return (without.log_det - self._inverse.log_det) / 2
