"""The Laplace objective of a cumulative link mixed model, with its analytic gradient.

θ holds the fixed parameters, and then those of the covariances. At the effects' modes u,

    objective = −Σℓ + ½ u′u + ½ log |H|,

which is minus the approximate log-likelihood. docs/methods.md derives the rest.
"""

from functools import cached_property

import numpy as np

from ...arrays import Floats
from ..design import Design
from ..spec import ModelSpec
from .covariance import Covariances
from .fixed import FixedPart
from .hessian import Hessian
from .inverse import Inverse
from .modes import Modes
from .pattern import Pattern
from .terms import ModelMatrix, RandomTerms


class Problem:
    """What stays the same during a fit."""

    def __init__(self, design: Design, spec: ModelSpec, exact: bool = False):
        self.design, self.spec = design, spec
        self.fixed, self.terms = FixedPart(design, spec), RandomTerms.of(design, spec)
        self.pattern = Pattern(self.terms, exact)


class Laplace:
    """The objective at one θ, with the modes found from a start u; see newton.Point."""

    def __init__(
        self,
        problem: Problem,
        fixed_parameters: Floats,
        covariances: Covariances,
        u: Floats,
        tolerance: float,
        approximate: bool,
    ):
        self.problem, self.covariances, self.approximate = problem, covariances, approximate
        self.theta = np.concatenate([fixed_parameters, covariances.parameters])
        fixed, pattern = problem.fixed, problem.pattern
        self.smooth = fixed.link.log_concave
        self.resolution = 10.0 if pattern.sampled and not approximate else 0.1 * (not self.smooth)
        self.matrix = matrix = ModelMatrix(problem.terms, covariances.roots)
        base = fixed.at(self.theta)
        self.modes = modes = Modes(pattern, matrix, base, covariances.per_effect, u, tolerance)
        at, hessian = modes.likelihood, modes.hessian
        # With heavy tails w can be negative and |H| zero. (w + r²)/2 has the same expectation,
        # and is never negative.
        self.weight = at.weight if self.smooth else (at.weight + at.score**2) / 2
        if not self.smooth:
            hessian = Hessian(pattern, matrix, self.weight)
        self.inverse = Inverse(hessian, approximate)

        # ½ log |H| moves with the weights: directly, and through the modes.
        slopes = self.weight_slopes()
        by_modes = -matrix.totals(self.inverse.leverage * (slopes[0] + slopes[1])) / 2
        self.adjoint = self.solve(by_modes)
        variances, u = self.inverse.variances, modes.u
        by_covariances = covariances.gradient(variances, u, u - 2 * self.adjoint)
        self.gradient = np.concatenate([self.by_fixed(fixed, slopes), by_covariances])
        self.value = modes.value + self.inverse.log_det / 2 + by_modes @ modes.last_step
        if not np.isfinite([self.value, *self.gradient]).all():
            raise np.linalg.LinAlgError("The objective has overflowed.")

    def weight_slopes(self) -> tuple[Floats, Floats]:
        """The derivatives of the weights in log |H|, by the lower and by the upper bound."""
        at = self.modes.likelihood
        lower, upper = at.weight_slopes()
        if self.smooth:
            return lower, upper
        return lower / 2 + at.score * at.score_lower, upper / 2 + at.score * at.score_upper

    def by_fixed(self, fixed: FixedPart, weight_slopes: tuple[Floats, Floats]) -> Floats:
        """The gradient by the fixed parameters."""
        at, half = self.modes.likelihood, self.inverse.leverage / 2
        moved = self.matrix.times(self.adjoint - self.modes.last_step)
        return fixed.chain(
            at,
            half * weight_slopes[0] - at.d_lower + moved * at.score_lower,
            half * weight_slopes[1] - at.d_upper + moved * at.score_upper,
            2 * half * self.weight + moved * at.score if fixed.s.size else np.zeros(1),
        )

    def solve(self, g: Floats, tolerance: float = 1e-4) -> Floats:
        """H⁻¹g."""
        return self.modes.hessian.solve(g, tolerance, self.inverse.blocks if self.smooth else None)

    @cached_property
    def _linearised(self) -> tuple[Floats, Floats, Floats]:
        return self.linearised(self.problem.fixed)

    def linearised(self, fixed: FixedPart) -> tuple[Floats, Floats, Floats]:
        """The information, Λ′∂(Σ⁻¹b)/∂θ, and what Λ⁻¹∂b/∂θ adds to that for the covariances.

        With Σ⁻¹b held, a variance parameter moves the latent means as a predictor would. Half that
        predictor's information is the average information of Gilmour, Thompson and Cullis.
        """
        at, n = self.modes.likelihood, fixed.size
        among, cross = fixed.second_derivatives(at, self.matrix)
        moves = self.covariances.moves(self.modes.u)
        weighted = self.matrix.totals(at.weight[:, None] * self.matrix.times(moves))
        dual = self.solve(np.hstack([cross, -weighted]))
        shifts = dual[:, n:] + moves
        information = np.empty((dual.shape[1],) * 2)
        information[:n, :n] = among - cross.T @ dual[:, :n]
        information[:n, n:] = -cross.T @ shifts
        information[n:, :n] = information[:n, n:].T
        information[n:, n:] = shifts.T @ weighted / 2
        return (information + information.T) / 2, dual, moves

    @property
    def information(self) -> Floats:
        """The joint density's curvature with the modes profiled out, or average information."""
        return self._linearised[0]

    @property
    def sensitivity(self) -> Floats:
        """∂u by each fixed parameter."""
        return self._linearised[1][:, : self.problem.fixed.size]

    def ahead(self, step: Floats) -> tuple[Floats, Covariances, Floats]:
        """The fixed parameters and covariances at θ + step, and the modes there to first order."""
        (_, dual, moves), n = self._linearised, self.problem.fixed.size
        theta, held = self.theta + step, self.modes.u + dual @ step
        covariances = Covariances(self.problem.terms, theta[n:])
        u = self.covariances.carried(held + moves @ step[n:], held, covariances)
        return theta[:n], covariances, u

    def directions(self, every: bool) -> Floats:
        """`information` omits log |H|, which curves most as τ shifts or stretches, and with Σ."""
        fixed, n = self.problem.fixed, self.problem.fixed.size
        result = np.zeros((len(self.theta),) * 2)
        result[:n, :n], result[n:, n:] = np.eye(n), self.covariances.directions
        if fixed.alpha.stop > 2 and not every:
            result[fixed.alpha, :2] = np.column_stack([fixed.shift, self.theta[fixed.alpha]])
            result = np.delete(result, np.s_[2 : fixed.alpha.stop], axis=1)
        if self.problem.pattern.costly:
            # The block diagonal, which probes use, would say nothing true about the variances.
            return result[:, : -len(self.covariances.parameters)]
        return result

    def moved(self, step: Floats, tolerance: float, approximate: bool) -> "Laplace | None":
        if not self.problem.fixed.allows(self.theta + step):
            return None
        try:
            return Laplace(self.problem, *self.ahead(step), tolerance, approximate)
        except np.linalg.LinAlgError:
            return None

    def probe(self, steps: Floats) -> Floats:
        pattern = self.problem.pattern

        def gradient_after(step: Floats) -> Floats:
            return Laplace(self.problem, *self.ahead(step), np.inf, pattern.large).gradient

        here = gradient_after(np.zeros_like(self.theta))
        return np.column_stack([gradient_after(step) - here for step in steps.T])
