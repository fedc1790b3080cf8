"""Fitting any list of terms, and what the fit knows: the engine's general entry point."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...arrays import Floats
from ...findings import Finding
from ..design import Design
from ..fit import Convergence
from ..spec import Effect, ModelSpec
from ..threads import blas_threads
from .covariance import ZERO, Covariances
from .newton import Optimum, minimise
from .objective import Laplace, Problem
from .start import Start, standardised, starting_values


def solve(
    design: Design,
    spec: ModelSpec,
    start: "Solution | None" = None,
    effects_only: bool = False,
    exact: bool = False,
) -> "Solution":
    """The maximum of the approximate likelihood, or a FitError.

    `start` is a fit of any like model, to these ratings or others; whatever the two share by name
    is taken from it. For `effects_only`, see newton.minimise. `exact` inverts a matrix whole
    at sizes where its inverse would otherwise be estimated.
    """
    problem = Problem(design, spec, exact)
    pattern = problem.pattern
    with blas_threads(pattern.order):
        values = starting_values(problem) if start is None else start.as_start(problem)
        first = Laplace(problem, *values, 0.1, approximate=pattern.large and pattern.separable)
        return Solution(*minimise(first, effects_only, 1e-2 if pattern.costly else 1e-3))


@dataclass(frozen=True)
class RandomEffects:
    """One term of the spec, on the user's columns."""

    covariance: Floats  # Σ
    slopes: Floats  # ∂Σ by each variance parameter: parameters × effects × effects
    rank: int  # of Σ; below its order, the fit is singular
    modes: Floats  # levels × effects
    variances: Floats  # conditional on the parameters: levels × effects × effects

    @property
    def singular(self) -> bool:
        return self.rank < len(self.covariance)


class Solution:
    """A converged fit.

    `estimates` holds the thresholds τ, the coefficients and the variance parameters, in that order.
    `covariance` is theirs, and is zero along a variance that is zero.
    """

    notes: tuple[Finding, ...] = ()  # on any terms that were left out

    def __init__(self, point: Laplace, optimum: Optimum):
        self.point, self.problem, self.optimum = point, point.problem, optimum
        self.design, self.spec = self.problem.design, self.problem.spec
        # The last step is too small to need checking, so it is taken to first order.
        self.fixed_parameters, self.covariances, u = point.ahead(optimum.step)
        u[self.covariances.per_effect**2 < 4 * ZERO] = 0
        self.b = self.problem.terms.transformed(self.covariances.roots, u)
        self.log_likelihood = -float(point.value + point.gradient @ optimum.step / 2)
        self.n_parameters = len(point.theta)
        self.convergence = Convergence(optimum.iterations, optimum.error)

        fixed, n_tau = self.problem.fixed, self.design.n_categories - 1
        n, n_variances = len(fixed.to_original), len(self.covariances.parameters)
        self._to_original = np.zeros((n + n_variances, self.n_parameters))
        self._to_original[:n, : fixed.size] = fixed.to_original
        self._to_original[n:, fixed.size :] = np.eye(n_variances)
        self.estimates = self._to_original @ (point.theta + optimum.step)
        self.covariance = self._to_original @ optimum.covariance @ self._to_original.T
        self.thresholds, self.coefficients = self.estimates[:n_tau], self.estimates[n_tau:n]
        self.variance_parameters = slice(n, None)
        # Where each fixed effect's coefficients stand in `estimates`.
        self.places: dict[Effect, slice] = {
            effect: slice(n_tau + place.start, n_tau + place.stop)
            for effect, place in fixed.places.items()
        }

    @property
    def approximation(self) -> str:
        if not self.spec.random:
            return "exact"
        if self.problem.pattern.sampled:
            return "Laplace, with its determinant and standard errors estimated by simulation"
        return "Laplace" if self.point.smooth else "Laplace, with non-negative weights"

    @cached_property
    def random(self) -> dict[str, RandomEffects]:
        """Each random term, by its name. A multiple-membership term's levels may be merged."""
        result, covariances = {}, self.covariances
        for t, (term, b) in enumerate(zip(covariances.terms, self.split(self.b), strict=True)):
            slopes = np.zeros((len(covariances.parameters), term.width, term.width))
            kept = np.zeros(term.width, bool)
            for block in (block for block in covariances.blocks if block.term == t):
                own = block.vectors @ block.slopes @ block.vectors.T
                slopes[block.parameters, block.effects, block.effects] = own
                kept[block.effects] = block.values > 2 * ZERO
            for name, part in term.parts.items():
                original = term.to_original[part]
                root = original @ covariances.roots[t] * kept
                before = original @ self.point.covariances.roots[t]
                variances = np.einsum(
                    "ab,bcn,dc->nad", before, self.point.inverse.variances[t], before
                )
                rank = int(kept[part].sum())
                result[name] = RandomEffects(
                    root @ root.T,
                    original @ slopes @ original.T,
                    rank,
                    (original @ b).T,
                    variances * (rank > 0),
                )
        return result

    def split(self, b: Floats) -> list[Floats]:
        return self.problem.terms.split(b)

    @cached_property
    def covariance_slopes(self) -> Floats:
        """How each variance parameter changes the covariance of the thresholds and coefficients.

        This is what Satterthwaite's degrees of freedom need. The ratings' weights are held fixed.
        """
        point, n = self.point, self.problem.fixed.size
        inverse = np.linalg.inv(point.information[:n, :n])
        moves = point.sensitivity @ inverse @ self.problem.fixed.to_original.T
        return point.covariances.quadratic_forms(moves)

    def coefficient_variance(self, slopes: Floats) -> Floats:
        """What the coefficients' uncertainty adds to quantities with these derivatives.

        The thresholds are held where they are for the average rating.
        """
        fixed = self.problem.fixed
        by_beta = slopes @ self._to_original[:, fixed.beta]
        return np.sum(by_beta @ self.optimum.covariance[fixed.beta, fixed.beta] * by_beta, axis=-1)

    def as_start(self, problem: Problem) -> Start:
        """Starting values for another fit, with this one's estimates wherever the names agree."""
        parameters, covariances, u = starting_values(problem)
        fixed, terms = problem.fixed, problem.terms
        estimates, n_tau = fixed.to_original @ parameters, len(fixed.structure)
        # Without a multiple-membership term, the other terms take up its effects and mislead.
        lacking = problem.pattern.member and not self.problem.pattern.member
        if lacking or problem.spec.link != self.spec.link or n_tau != len(self.thresholds):
            return parameters, covariances, u
        coefficients = estimates[n_tau:]
        for effect, place in fixed.places.items():
            known = self.estimates[self.places.get(effect, slice(0))]
            if len(known) == len(coefficients[place]):
                coefficients[place] = known
        # The thresholds keep their place relative to the average rating's latent mean.
        estimates[:n_tau] = self.centred_thresholds + fixed.means @ coefficients[: len(fixed.means)]
        taken = np.linalg.lstsq(fixed.to_original, estimates)[0]

        matrices = [root @ root.T for root in covariances.roots]
        b = terms.transformed(covariances.roots, u)
        for term, sigma, effects in zip(terms, matrices, terms.split(b), strict=True):
            for name, part in term.parts.items():
                if name not in self.spec or self.spec[name] != problem.spec[name]:
                    continue
                known_term, back = self.random[name], np.linalg.inv(term.to_original[part, part])
                if known_term.modes.shape == effects[part].T.shape:
                    sigma[part, part] = back @ known_term.covariance @ back.T
                    effects[part] = back @ known_term.modes.T
        covariances = Covariances.of(terms, matrices)
        return (
            taken if fixed.allows(taken) else parameters,
            covariances,
            standardised(covariances, b),
        )

    @property
    def centred_thresholds(self) -> Floats:
        """τ, less the mean over the ratings of the coefficients' part of the latent mean."""
        fixed = self.problem.fixed
        return fixed.structure @ self.fixed_parameters[fixed.alpha]
