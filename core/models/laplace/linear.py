"""The linear mixed model y = μ + u + v + noise, which the norming paper compares with.

It is fitted by maximum likelihood on the same solver. θ holds μ and the parameters of the
variances relative to the noise's, which is profiled out.
"""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ..design import Design
from ..identification import fit_identified
from ..spec import ITEM, PARTICIPANT, ModelSpec
from ..threads import blas_threads
from .covariance import ZERO, Covariances
from .hessian import Hessian
from .inverse import Inverse
from .newton import minimise
from .pattern import Pattern
from .terms import ModelMatrix, RandomTerms


@dataclass(frozen=True)
class LinearFit:
    mean: float
    items: Floats  # conditional modes; zero for an effect that isn't identified
    participants: Floats
    item_sd: float
    participant_sd: float
    noise_sd: float
    log_likelihood: float


def fit_linear(design: Design, values: Floats, effects_only: bool = False) -> LinearFit:
    """`values` has an entry for each rating. For `effects_only`, see newton.minimise."""
    spec = ModelSpec((ITEM, PARTICIPANT))
    return fit_identified(design, spec, lambda spec, _: _fit(design, values, spec, effects_only))


def _fit(design: Design, values: Floats, spec: ModelSpec, effects_only: bool) -> LinearFit:
    terms = RandomTerms.of(design, spec)
    pattern, centre, unit = Pattern(terms), values.mean(), values.std()
    start = np.array([0] + [0.2] * len(spec.random))
    with blas_threads(pattern.order):
        first = _Profile(pattern, (values - centre) / unit, start, pattern.large)
        point, _ = minimise(first, effects_only)
    noise = unit * np.sqrt(point.noise)
    effects = {"item": np.zeros(design.n_items), "participant": np.zeros(design.n_participants)}
    sds = dict.fromkeys(effects, 0.0)
    for block in point.covariances.blocks:
        if block.values[0] > 2 * ZERO:
            name, root = terms[block.term].factor, point.covariances.roots[block.term].item()
            effects[name] = unit * root * point.u[terms.slices[block.term]]
            sds[name] = noise * abs(root)
    return LinearFit(
        mean=centre + unit * point.theta[0],
        items=effects["item"],
        participants=effects["participant"],
        item_sd=sds["item"],
        participant_sd=sds["participant"],
        noise_sd=noise,
        log_likelihood=-point.value - len(values) * np.log(unit),
    )


class _Profile:
    """Minus the log-likelihood at one θ; see newton.Point."""

    smooth: bool = True

    def __init__(self, pattern: Pattern, y: Floats, theta: Floats, approximate: bool):
        self.pattern, self.y, self.theta, self.approximate = pattern, y, theta, approximate
        self.resolution = 10.0 if pattern.sampled and not approximate else 0.0
        self.covariances = covariances = Covariances(pattern.terms, theta[1:])
        n, matrix = len(y), ModelMatrix(pattern.terms, covariances.roots)
        hessian = Hessian(pattern, matrix, np.ones(n))
        inverse = Inverse(hessian, approximate)
        self.u = u = hessian.solve(matrix.totals(y - theta[0]), 1e-9, inverse.blocks)
        residual = y - theta[0] - matrix.times(u)
        self.noise = (residual @ residual + u @ u) / n
        self.value = (inverse.log_det + n * np.log(2 * np.pi * self.noise) + n) / 2
        by_covariances = covariances.gradient(inverse.variances, u, u / self.noise)
        self.gradient = np.append(-residual.sum() / self.noise, by_covariances)

        # Average information, with the noise's variance profiled out.
        moves = covariances.moves(u)
        totals = matrix.totals(np.column_stack([np.ones(n), matrix.times(moves)]))
        solved = hessian.solve(np.column_stack([totals[:, 0], moves]), 1e-4, inverse.blocks)
        shared = u @ moves
        among = solved[:, 1:].T @ totals[:, 1:] - np.outer(shared, shared) / (n * self.noise)
        self.information = np.zeros((len(theta), len(theta)))
        self.information[0, 0] = (n - totals[:, 0] @ solved[:, 0]) / self.noise
        self.information[1:, 1:] = (among + among.T) / (4 * self.noise)

    def directions(self, every: bool) -> Floats:
        return np.eye(len(self.theta))

    def moved(self, step: Floats, tolerance: float, approximate: bool) -> "_Profile":
        return _Profile(self.pattern, self.y, self.theta + step, approximate)

    def probe(self, steps: Floats) -> Floats:
        here, *there = (
            self.moved(step, 0, self.pattern.large).gradient for step in [0 * self.theta, *steps.T]
        )
        return (np.array(there) - here).T
