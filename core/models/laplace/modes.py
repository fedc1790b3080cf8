"""The effects that are most probable given the ratings, by damped Newton steps."""

from collections.abc import Mapping

import numpy as np

from ...arrays import Floats
from ..design import Design
from ..likelihood import Likelihood
from ..spec import ModelSpec, Term
from .hessian import Hessian
from .pattern import Pattern
from .terms import ModelMatrix, RandomTerms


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
        for _ in range(100 if base.link.log_concave else 500):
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


def modes_given_sds(
    design: Design, sds: Mapping[Term, float], base: Likelihood
) -> dict[str, Floats]:
    """The modes of intercepts with known SDs. A host's include its multiple-membership share."""
    terms = RandomTerms.of(design, ModelSpec(tuple(sds)), for_inverting=False)
    by_name = {term.name: max(sd, 1e-4) for term, sd in sds.items()}
    names = [name for term in terms for name in term.parts]
    matrix = ModelMatrix(terms, [np.array([[by_name[name]]]) for name in names])
    scales = terms.transformed(matrix.roots, np.ones(terms.size))
    modes = Modes(Pattern(terms), matrix, base, scales, np.zeros(terms.size), 0.01)
    b = terms.split(scales * matrix.with_memberships(modes.u))
    return {name: effects[0] for name, effects in zip(names, b, strict=True)}
