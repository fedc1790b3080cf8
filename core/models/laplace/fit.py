"""The equal-variance model, by maximum likelihood with the Laplace approximation."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from ...arrays import Bools, Floats
from ...findings import Finding, caution
from ...settings import Settings
from ..design import Design
from ..estimate import Estimate
from ..fit import Convergence, Fit
from ..identification import fit_identified, zero_variance_note
from ..links import LINKS
from ..normal import normal_scores
from ..threads import blas_threads
from ..thresholds import structure_matrix
from .crossed import FACTORS, Crossed
from .newton import ABSENT, ZERO, minimise, variance_parameters, variance_slopes, variances
from .objective import Laplace, Modes, Problem


def fit_equal_variance(design: Design, settings: Settings, sketch: bool = False) -> Fit:
    """A `sketch` is good only for the effects, and never a result; see newton.minimise."""
    return fit_identified(
        design,
        settings.effects,
        partial(_fit, design, settings, sketch),
        lambda fit: _noiseless(fit.sds, fit.link),
    )


def _fit(
    design: Design,
    settings: Settings,
    sketch: bool,
    fitted: tuple[str, ...],
    notes: tuple[Finding, ...],
) -> Fit:
    crossed = Crossed(design, fitted)
    structure = structure_matrix(design.n_categories - 1, settings.thresholds)
    problem = Problem(crossed, design.category, LINKS[settings.link], structure)
    free = np.array([True] * structure.shape[1] + [name in fitted for name in crossed.factors])
    with blas_threads(crossed.largest):
        theta, b = starting_values(problem, free[-2:])
        start = Laplace(problem, theta, Modes(problem, theta, b, 0.1), approximate=crossed.large)
        point, optimum = minimise(start, free, sketch)

    # The last step is too small to need checking, so it is taken to first order.
    theta, b = point.theta + optimum.step, point.effects(optimum.step)
    covariance, level = optimum.covariance, settings.level
    effects: dict[str, Estimate] = {}
    sds: dict[str, Estimate] = {}
    for name, n_levels in zip(FACTORS, (design.n_items, design.n_participants), strict=True):
        if name not in fitted:
            continue
        place = crossed.factors.index(name) - 2
        if theta[place] < 2 * ZERO:
            effects[name] = Estimate.normal(np.zeros(n_levels), np.zeros(n_levels), level)
            sds[f"{name}_sd"] = Estimate.positive(0.0, np.nan, level)
            notes += (zero_variance_note(name),)
            continue
        phi = variances(theta)[place]
        variance = crossed.unsorted(name, point.inverse.variance, n_levels, phi)
        modes = crossed.unsorted(name, b, n_levels, 0.0)
        effects[name] = Estimate.normal(modes, np.sqrt(variance), level)
        phi_se = np.sqrt(covariance[place, place]) * variance_slopes(theta)[place]
        sds[f"{name}_sd"] = Estimate.positive(np.sqrt(phi), phi_se / (2 * np.sqrt(phi)), level)
    threshold_se = np.sqrt(np.diagonal(structure @ covariance[:-2, :-2] @ structure.T))
    return Fit(
        design=design,
        link=settings.link,
        thresholds=Estimate.normal(structure @ theta[:-2], threshold_se, level),
        items=effects.get("item"),
        participants=effects.get("participant"),
        sds=sds,
        log_likelihood=-float(point.value + point.gradient @ optimum.step / 2),
        approximation=_approximation(problem) if fitted else "exact",
        n_parameters=int(free.sum()),
        convergence=Convergence(optimum.iterations, optimum.error),
        notes=(*notes, *_cautions(sds, settings.link)),
    )


def _approximation(problem: Problem) -> str:
    return "Laplace" if problem.link.log_concave else "Laplace, with non-negative weights"


def _noiseless(sds: Mapping[str, Estimate], link: str) -> bool:
    """With next to no noise, an effect's distribution given its ratings is far from normal."""
    return any(sd.value > 4 * LINKS[link].sd for sd in sds.values())


def _cautions(sds: Mapping[str, Estimate], link: str) -> Iterator[Finding]:
    if _noiseless(sds, link):
        yield caution(
            "little_noise",
            "The ratings leave almost no noise beside the differences between items or raters. "
            "The approximation that this model uses is poor there, and tends to stretch the latent "
            "scale: rely on the items' order, not on their distances or intervals.",
        )


def starting_values(problem: Problem, fitted: Bools) -> tuple[Floats, Floats]:
    """θ and b, from an analysis of variance of each category's normal score."""
    crossed, normal = problem.crossed, LINKS["probit"]
    counts = problem.per_category(np.ones(len(problem.category))) + 0.5
    shares = counts / counts.sum()
    below = np.cumsum(shares)[:-1]
    scores = normal_scores(counts)
    kept = shares @ scores**2  # the share of the latent variance that the categories keep
    y = scores[problem.category] / kept
    y -= y.mean()

    n, total = crossed.total(np.ones_like(y)), crossed.total(y)
    between = np.add.reduceat(total**2 / n, [0, crossed.n_rows])
    within = (y @ y - between) / np.maximum(len(y) - np.array(crossed.sizes), 1)
    explained = np.clip((between - (np.array(crossed.sizes) - 1) * within) / len(y), 0.01, 0.8)
    explained *= fitted
    stretch = 1 / np.sqrt(max(1 - explained.sum(), 0.15))
    b = total / (n + crossed.per_level((within + 1e-3) / np.maximum(explained, ABSENT)))

    # Between the normal's quantiles and the link's, as the effects make up more of the spread.
    tau = normal.quantile(below) * problem.link.sd * stretch
    if problem.link.log_concave:
        tau += problem.link.quantile(below) - normal.quantile(below) * problem.link.sd
    alpha = np.linalg.lstsq(problem.structure, tau)[0]
    variance = np.maximum(explained * (stretch * problem.link.sd) ** 2, ABSENT)
    return np.concatenate([alpha, variance_parameters(variance)]), b * stretch * problem.link.sd
