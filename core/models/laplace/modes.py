"""The effects that are most probable given the ratings, by damped Newton steps."""

import numpy as np

from ...arrays import Floats
from ..likelihood import Likelihood
from .hessian import Hessian
from .pattern import Pattern
from .terms import ModelMatrix


class Modes:
    """Minimises −Σℓ + ½u′u from a start u. `base` is the likelihood with every effect at zero.

    It stops once no effect would move by `tolerance` in the latent unit; `sds` holds the SD that
    each entry of u stands for. With an infinite tolerance, u is taken to be the mode.
    """

    def __init__(
        self,
        pattern: Pattern,
        matrix: ModelMatrix,
        base: Likelihood,
        sds: Floats,
        u: Floats,
        tolerance: float,
    ):
        def evaluate(u: Floats) -> tuple[Likelihood, float]:
            likelihood = base.shifted(matrix.times(u))
            return likelihood, 0.5 * u @ u - likelihood.log.sum()

        likelihood, value = evaluate(u)
        failures = 0  # each shortens the step, and stiffens the levels whose curvature is low
        longest = np.inf if base.link.log_concave else 1 / sds
        for _ in range(500):
            hessian = Hessian(pattern, matrix, likelihood.weight, 0.05 * 3**failures)
            slope = matrix.totals(likelihood.score) - u
            step = hessian.solve(slope, 1e-3) if np.isfinite(tolerance) else np.zeros_like(u)
            if np.abs(sds * step).max() <= tolerance / 3**failures:
                break
            moved = u + np.clip(step, -longest, longest) / 2**failures
            trial, trial_value = evaluate(moved)
            if trial_value <= value + 1e-12 * abs(value):
                u, likelihood, value, failures = moved, trial, trial_value, max(failures - 1, 0)
            else:
                failures += 1
        else:
            raise np.linalg.LinAlgError("The effects' modes weren't found.")
        if not base.link.log_concave:
            hessian = Hessian(pattern, matrix, likelihood.weight)
        self.likelihood, self.hessian = likelihood, hessian
        # The last step is allowed for to first order: `likelihood` and `hessian` are before it.
        self.u, self.last_step = u + step, step
        self.value = value - 0.5 * slope @ step
