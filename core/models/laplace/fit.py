"""Norms from the equal-variance model, by maximum likelihood with the Laplace approximation."""

from collections.abc import Iterator

import numpy as np

from ...findings import Finding, caution
from ..covariates import Covariates
from ..design import Design
from ..estimate import Estimate
from ..fit import Fit
from ..identification import fit_identified, zero_variance_note
from ..spec import ModelSpec
from .items import ItemMeans
from .solution import Solution, solve


def fit(design: Design, spec: ModelSpec, level: float = 0.95, effects_only: bool = False) -> Fit:
    """With `effects_only` the fit is good for nothing else; see newton.minimise."""
    return norms(solve_identified(design, spec, effects_only=effects_only), level)


def solve_identified(
    design: Design,
    spec: ModelSpec,
    start: Solution | None = None,
    effects_only: bool = False,
    exact: bool = False,
) -> Solution:
    """As `solve`, less any terms that the design can't identify; the solution's notes say which."""

    def attempt(spec: ModelSpec, notes: tuple[Finding, ...]) -> Solution:
        solution = solve(design, spec, start, effects_only, exact)
        solution.notes = notes
        return solution

    return fit_identified(design, spec, attempt, _noiseless)


def norms(solution: Solution, level: float = 0.95) -> Fit:
    """A solution as a norming model's result."""
    spec, means = solution.spec, ItemMeans(solution, level)
    sds = {
        f"{term.name}_sd": means.sd(term.name, means.intercept(term.name)) for term in spec.random
    }
    if means.composite:
        sds |= {"item_sd": means.total_sd(), "item_residual_sd": sds["item_sd"]}
    participants = covariates = None
    if "participant" in spec:
        own = solution.random["participant"]
        value, se = own.modes[:, 0], np.sqrt(own.variances[:, 0, 0])
        participants = Estimate.normal(value / means.unit, se / means.unit, level)
    notes = [*solution.notes, *_cautions(solution)]
    notes += [
        zero_variance_note(name)
        for name in ("item", "participant")
        if name in spec and sds[f"{name}_sd"].value == 0
    ]
    if "item" in spec and {"group", "slope"} & {effect.predictor for effect in spec.effects()}:
        covariates = Covariates.of(means.contrasts, means)
        notes += means.contrasts.notes(group_thresholds=False)
    return Fit(
        design=solution.design,
        spec=spec,
        link=spec.link,
        thresholds=means.thresholds(),
        items=means.latent if "item" in spec else None,
        participants=participants,
        sds=sds,
        coefficients=means.coefficients(),
        log_likelihood=solution.log_likelihood,
        approximation=solution.approximation,
        n_parameters=solution.n_parameters,
        convergence=solution.convergence,
        notes=tuple(notes),
        covariates=covariates,
    )


def _noiseless(solution: Solution) -> bool:
    """With next to no noise, an effect's distribution given its ratings is far from normal."""
    largest = max(sds.max() for sds in solution.covariances.sds)
    return bool(largest > 4 * solution.problem.fixed.link.sd)


def _cautions(solution: Solution) -> Iterator[Finding]:
    if _noiseless(solution):
        yield caution(
            "little_noise",
            "The ratings leave almost no noise beside the differences between items or raters. "
            "The approximation that this model uses is poor there, and tends to stretch the latent "
            "scale: rely on the items' order, not on their distances or intervals.",
        )
