"""Items' latent means from a solution: the sum of every effect that belongs to an item."""

from functools import cached_property

import numpy as np

from ...arrays import Floats
from ..contrasts import RaterContrasts
from ..estimate import Estimate
from ..spec import INTERCEPT, Effect
from .covariance import ZERO
from .solution import Solution
from .sums import Sum

ADJUSTED = "adjust"  # the effects of terms whose names begin so are taken out of the norms


class ItemMeans:
    """Implements covariates.Combinations, in the unit of a rating's whole noise.

    Besides its own effect, an item has its share of the list term, the effect of any factor above
    the items, and that of any feature of the items. With those, the sum needn't average zero, so it
    is centred on the rated items.
    """

    def __init__(self, solution: Solution, level: float):
        self.solution, self.level = solution, level
        design, spec = solution.design, solution.spec
        self.contrasts, items = RaterContrasts(design), design.factor("item")
        self.rated = design.item_counts > 0
        self.ratings = items.representatives[self.rated]
        self.above = [
            term.name
            for term in spec.random
            if term.factor in design.above_items and not term.name.startswith(ADJUSTED)
        ]
        self.features = [
            effect
            for term in spec.fixed
            for effect in term.effects
            if not term.name.startswith(ADJUSTED)
            and effect.acts_on == "location"
            and effect.predictor in design.predictors
            and items.is_constant(self.contrasts.columns(effect.predictor))
        ]
        hosted = any(term.averaged_within == "item" for term in spec.random)
        self.composite = "item" in spec and bool(hosted or self.above or self.features)

        # The unit, and its logarithm's derivative by each of the solution's estimates.
        noise = solution.problem.fixed.link.sd**2
        parts = [solution.random[term.name] for term in spec.random if term.in_unit]
        whole = noise + sum(part.covariance[0, 0] for part in parts)
        self.unit, self._by_unit = np.sqrt(whole / noise), np.zeros(len(solution.estimates))
        for part in parts:
            self._by_unit[solution.variance_parameters] += part.slopes[:, 0, 0] / (2 * whole)

    def in_units(self, value: Floats, slopes: Floats) -> tuple[Floats, Floats]:
        """A function of the estimates, with these derivatives, and its standard error."""
        slopes = (slopes - np.multiply.outer(value, self._by_unit)) / self.unit
        variance = np.sum(slopes @ self.solution.covariance * slopes, axis=-1)
        return value / self.unit, np.sqrt(np.maximum(variance, 0))

    def sd(self, name: str, weights: Floats) -> Estimate:
        """The SD between a term's levels of a weighted sum of its effects."""
        term, slopes = self.solution.random[name], np.zeros(len(self.solution.estimates))
        if (value := np.sqrt(max(weights @ term.covariance @ weights, 0))) == 0:
            return Estimate.positive(0.0, np.nan, self.level)
        slopes[self.solution.variance_parameters] = term.slopes @ weights @ weights / (2 * value)
        sd, se = self.in_units(value, slopes)
        return Estimate.positive(float(sd), float(se), self.level)

    def intercept(self, name: str) -> Floats:
        """The weights that pick out a term's intercept."""
        return self._weights(name, 1.0, np.zeros(self.contrasts.z.shape[1]))

    @cached_property
    def latent(self) -> Estimate:
        return self.items(np.ones(1), np.zeros((1, self.contrasts.z.shape[1])))[:, 0]

    @cached_property
    def _main(self) -> Sum:
        weights = {name: self.intercept(name) for name in ("item", *self.above)}
        x = np.zeros((len(self.ratings), len(self.solution.estimates)))
        for effect in self.features:
            values = self.contrasts.columns(effect.predictor)[self.ratings]
            x[:, self.solution.places[effect]] = values
        return Sum(self.solution, self.ratings, weights, x)

    def total_sd(self) -> Estimate:
        """The SD of these items' true latent means, with the error that a sample of them has."""
        variances = (self.latent.value**2 + self.latent.se**2)[self.rated]
        sd, own = np.sqrt(variances.mean()), self.sd("item", self.intercept("item"))
        se = np.fmax(own.se * own.value / sd, sd / np.sqrt(2 * len(variances)))
        return Estimate.positive(float(sd), float(se), self.level)

    def thresholds(self) -> Estimate:
        """For the average item, and with every other predictor at its mean."""
        solution, fixed = self.solution, self.solution.problem.fixed
        n = len(solution.thresholds)
        slopes = np.eye(n, len(solution.estimates))
        slopes[:, n : n + len(fixed.means)] = -self._means()
        if not self.composite:
            return Estimate.normal(*self.in_units(slopes @ solution.estimates, slopes), self.level)
        value = slopes @ solution.estimates - self._main.values.mean()
        value, se = self.in_units(value, slopes - self._main.slopes.mean(axis=0))
        conditional = self._main.covariances_with_mean.mean() / self.unit**2
        return Estimate.normal(value, np.sqrt(se**2 + conditional), self.level)

    def _means(self) -> Floats:
        """The means of the predictors that are neither in an item's mean nor already centred."""
        fixed = self.solution.problem.fixed
        means = fixed.means.copy()
        for effect in fixed.places.keys() & {*self.features, Effect("group"), Effect("slope")}:
            means[fixed.places[effect]] = 0
        return means

    def items(self, u: Floats, z: Floats) -> Estimate:
        values, variances = np.zeros((2, len(self.rated), len(u)))
        for k, (weight, row) in enumerate(zip(u, z, strict=True)):
            main, own = self._main, self._weights("item", weight, row)
            weights = {name: weight * x for name, x in main.weights.items()} | {"item": own}
            total = main
            if weight != 1 or row.any():
                total = Sum(self.solution, self.ratings, weights, weight * main.x + self._on(row))
            value, variance, slopes = total.values, total.variances, total.slopes
            if self.composite and weight:
                # The mean's covariance with z′d is small, and is left out.
                shared = main.covariances_with_mean
                value = value - weight * main.values.mean()
                variance = variance + weight**2 * (shared.mean() - 2 * shared)
                slopes = slopes - weight * main.slopes.mean(axis=0)
            # An item without ratings keeps its prior.
            values[:, k] = self._on(row) @ self.solution.estimates
            variances[:, k] = own @ self.solution.random["item"].covariance @ own
            values[self.rated, k] = value
            variances[self.rated, k] = variance + self.solution.coefficient_variance(slopes)
            if self.composite and weight:
                variances[~self.rated, k] = np.var(value) + np.mean(variance)
        # Where every variance is zero, so is the standard error.
        ses = np.sqrt(np.where(variances > 10 * ZERO, variances, 0))
        return Estimate.normal(values / self.unit, ses / self.unit, self.level)

    def coefficients(self) -> dict[str, Estimate]:
        """Those of the design's predictors on the location, by the names of their columns."""
        solution = self.solution
        result: dict[str, Estimate] = {}
        slopes = np.eye(len(solution.estimates))
        estimates = Estimate.normal(*self.in_units(solution.estimates, slopes), self.level)
        for name, predictor in solution.design.predictors.items():
            if place := solution.places.get(Effect(name)):
                result |= {x: estimates[j] for j, x in enumerate(predictor.names, place.start)}
        return result

    def overall(self, z: Floats) -> Estimate:
        slopes = np.array([self._on(row) for row in z])
        return Estimate.normal(*self.in_units(slopes @ self.solution.estimates, slopes), self.level)

    def between_items(self, z: Floats) -> Estimate:
        return self.sd("item", self._weights("item", 0.0, z))

    def _on(self, z: Floats) -> Floats:
        """z′β, as weights on the solution's estimates."""
        result = np.zeros(len(self.solution.estimates))
        for name, place in self.contrasts.places.items():
            if Effect(name) in self.solution.places:
                result[self.solution.places[Effect(name)]] = z[place]
        return result

    def _weights(self, name: str, intercept: float, z: Floats) -> Floats:
        """Weights on a term's effects: on its intercept, z on the raters' contrasts, and else 0."""
        places, parts = self.contrasts.places, []
        for effect in self.solution.spec[name].effects:
            if effect == INTERCEPT:
                parts.append(np.array([intercept]))
            elif effect.predictor in places:
                parts.append(z[places[effect.predictor]])
            else:
                parts.append(np.zeros(self.contrasts.columns(effect.predictor).shape[1]))
        return np.concatenate(parts)
