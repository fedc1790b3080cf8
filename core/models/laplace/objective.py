"""The equal-variance model's Laplace objective, with its analytic gradient.

θ holds the threshold parameters α, and one for each of two variances φ. At the modes b,

    objective = −Σℓ + ½ b′Φ⁻¹b + ½ log |Φ| + ½ log |H|,

which is minus the approximate log-likelihood. docs/methods.md derives the rest.
"""

from functools import cached_property

import numpy as np

from ...arrays import Floats, Ints
from ..likelihood import Likelihood, padded
from ..links import Link
from .crossed import Crossed, Hessian
from .newton import variance_slopes, variances


class Problem:
    """What stays fixed during a fit."""

    def __init__(self, crossed: Crossed, category: Ints, link: Link, structure: Floats):
        self.crossed, self.link, self.structure = crossed, link, structure
        self.category = category[crossed.order]
        self.n_categories = len(structure) + 1
        self.cells = [x * self.n_categories + self.category for x in (crossed.row, crossed.column)]

    def likelihood(self, theta: Floats, b: Floats) -> Likelihood:
        cuts, eta = padded(self.structure @ theta[:-2]), self.crossed.at_ratings(b)
        lower, upper = cuts[:-1].take(self.category), cuts[1:].take(self.category)
        return Likelihood(self.link, lower - eta, upper - eta)

    def per_category(self, x: Floats) -> Floats:
        return np.bincount(self.category, x, self.n_categories)

    def per_parameter(self, lower: Floats, upper: Floats) -> Floats:
        """From derivatives by each rating's two bounds to a derivative by α."""
        return (self.per_category(lower)[1:] + self.per_category(upper)[:-1]) @ self.structure

    def per_level_and_parameter(self, lower: Floats, upper: Floats) -> Floats:
        """The same, within each level."""
        k, parts = self.n_categories, []
        for cell, size in zip(self.cells, self.crossed.sizes, strict=True):
            below, above = (np.bincount(cell, x, size * k).reshape(size, k) for x in (lower, upper))
            parts.append(below[:, 1:] + above[:, :-1])
        return np.concatenate(parts) @ self.structure


class Modes:
    """The effects that are most probable at θ, by damped Newton steps."""

    def __init__(self, problem: Problem, theta: Floats, b: Floats, tolerance: float):
        crossed, precision = problem.crossed, problem.crossed.per_level(1 / variances(theta))

        def evaluate(b: Floats) -> tuple[Likelihood, float]:
            likelihood = problem.likelihood(theta, b)
            return likelihood, 0.5 * b @ (precision * b) - likelihood.log.sum()

        likelihood, value = evaluate(b)
        failures = 0  # each shortens the step, and stiffens the levels whose curvature is low
        for _ in range(500):
            hessian = Hessian(crossed, likelihood.weight, precision, 0.05 * 3**failures)
            slope = crossed.total(likelihood.score) - precision * b
            step = hessian.solve(slope, 1e-3) if np.isfinite(tolerance) else np.zeros_like(b)
            if np.abs(step).max() <= tolerance / 3**failures:
                break
            longest = np.inf if problem.link.log_concave else 1
            moved = b + np.clip(step, -longest, longest) / 2**failures
            trial, trial_value = evaluate(moved)
            if trial_value <= value + 1e-12 * abs(value):
                b, likelihood, value, failures = moved, trial, trial_value, max(failures - 1, 0)
            else:
                failures += 1
        else:
            raise np.linalg.LinAlgError("The effects' modes weren't found.")
        if not problem.link.log_concave:
            hessian = Hessian(crossed, likelihood.weight, precision)
        self.b, self.likelihood, self.hessian = b, likelihood, hessian
        self.remaining = step  # the step not taken, which is allowed for to first order
        self.value = value - 0.5 * slope @ step


class Laplace:
    """The objective at one θ; see newton.Point."""

    def __init__(self, problem: Problem, theta: Floats, modes: Modes, approximate: bool):
        self.problem, self.theta, self.modes, self.approximate = problem, theta, modes, approximate
        self.smooth = problem.link.log_concave
        crossed, likelihood, variance = problem.crossed, modes.likelihood, variances(theta)
        hessian, slopes = modes.hessian, likelihood.weight_slopes()
        if not self.smooth:
            # With heavy tails w can be negative and |H| zero. (w + r²)/2 has the same
            # expectation, and is never negative.
            r = likelihood.score
            weight = (likelihood.weight + r * r) / 2
            hessian = Hessian(crossed, weight, crossed.per_level(1 / variance))
            by_bounds = zip(slopes, (likelihood.score_lower, likelihood.score_upper), strict=True)
            slopes = tuple(of_w / 2 + r * of_r for of_w, of_r in by_bounds)
        self.inverse = hessian.invert(approximate)
        self._solver = self.inverse if self.smooth else None

        # ½ log |H| moves with the weights: directly, and through the modes.
        half = self.inverse.leverage / 2
        by_lower, by_upper = (half * slope for slope in slopes)
        by_modes = -crossed.total(by_lower + by_upper)
        adjoint = modes.hessian.solve(by_modes, 1e-4, self._solver)
        at_ratings = crossed.at_ratings(adjoint - modes.remaining)
        by_alpha = problem.per_parameter(
            by_lower - likelihood.d_lower + at_ratings * likelihood.score_lower,
            by_upper - likelihood.d_upper + at_ratings * likelihood.score_upper,
        )
        phi, b = crossed.per_level(variance), modes.b + modes.remaining
        each = (phi - self.inverse.variance - b * b + 2 * adjoint * b) / (2 * phi**2)
        by_phi = np.add.reduceat(each, [0, crossed.n_rows])
        self.gradient = np.concatenate([by_alpha, by_phi * variance_slopes(theta)])
        log_dets = self.inverse.log_det + crossed.sizes @ np.log(variance)
        self.value = modes.value + log_dets / 2 + by_modes @ modes.remaining

    @cached_property
    def _cross_derivatives(self) -> Floats:
        """How θ moves the effects' slope, Z′r − Φ⁻¹b: a column per parameter."""
        problem, likelihood = self.problem, self.modes.likelihood
        by_alpha = problem.per_level_and_parameter(likelihood.score_lower, likelihood.score_upper)
        by_phi = problem.crossed.by_factor(self.modes.b + self.modes.remaining)
        return np.hstack(
            [by_alpha, by_phi * variance_slopes(self.theta) / variances(self.theta) ** 2]
        )

    @cached_property
    def sensitivity(self) -> Floats:
        """∂b/∂θ."""
        return self.modes.hessian.solve(self._cross_derivatives, 1e-4, self._solver)

    def effects(self, step: Floats) -> Floats:
        """The modes at θ + step, to first order."""
        return self.modes.b + self.modes.remaining + self.sensitivity @ step

    @cached_property
    def information(self) -> Floats:
        """The joint density's curvature with the modes profiled out; for φ, average information."""
        problem, likelihood = self.problem, self.modes.likelihood
        mixed = problem.per_category(likelihood.d_lower * likelihood.d_upper)
        lower, upper = map(problem.per_category, (likelihood.score_lower, likelihood.score_upper))
        by_tau = np.diag((lower - mixed)[1:] + (upper - mixed)[:-1])
        by_tau += np.diag(mixed[1:-1], 1) + np.diag(mixed[1:-1], -1)
        result = -self._cross_derivatives.T @ self.sensitivity
        result[:-2, :-2] += problem.structure.T @ by_tau @ problem.structure
        scores = self.modes.hessian.weighted(
            self._cross_derivatives[:, -2:] * variances(self.theta)
        )
        result[-2:, -2:] = self.sensitivity[:, -2:].T @ scores / 2
        return (result + result.T) / 2

    @cached_property
    def directions(self) -> Floats:
        """`information` omits log |H|, which curves most as τ shifts or stretches, and with φ."""
        structure, n = self.problem.structure, len(self.theta)
        shift = np.linalg.lstsq(structure, np.ones(len(structure)))[0]
        smooth = np.column_stack([shift, self.theta[:-2]])[:, : n - 2]
        result = np.zeros((n, smooth.shape[1] + 2))
        result[:-2, :-2], result[-2:, -2:] = smooth, np.eye(2)
        return result

    def moved(self, step: Floats, tolerance: float, approximate: bool) -> "Laplace | None":
        theta = self.theta + step
        if np.any(np.diff(self.problem.structure @ theta[:-2]) <= 0):
            return None
        try:
            modes = Modes(self.problem, theta, self.effects(step), tolerance)
            return Laplace(self.problem, theta, modes, approximate)
        except np.linalg.LinAlgError:
            return None

    def probe(self, steps: Floats) -> Floats:
        def gradient_after(step: Floats) -> Floats:
            problem, theta = self.problem, self.theta + step
            modes = Modes(problem, theta, self.effects(step), tolerance=np.inf)
            return Laplace(problem, theta, modes, approximate=problem.crossed.large).gradient

        here = gradient_after(np.zeros_like(self.theta))
        return np.column_stack([gradient_after(step) - here for step in steps.T])
