"""The linear mixed model y = μ + u + v + noise, which the norming paper compares with.

It is fitted by maximum likelihood on the same crossed solver. θ holds μ and the two variances φ,
relative to the noise's, which is profiled out.
"""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ..design import Design
from ..identification import fit_identified
from ..threads import blas_threads
from .crossed import Crossed, Hessian
from .newton import ABSENT, ZERO, minimise, variance_slopes, variances


@dataclass(frozen=True)
class LinearFit:
    mean: float
    items: Floats  # conditional modes; zero for an effect that isn't identified
    participants: Floats
    item_sd: float
    participant_sd: float
    noise_sd: float
    log_likelihood: float


def fit_linear(design: Design, values: Floats, sketch: bool = False) -> LinearFit:
    """`values` has an entry for each of the design's ratings. For `sketch`, see newton.minimise."""
    return fit_identified(design, "both", lambda fitted, _: _fit(design, values, fitted, sketch))


def _fit(design: Design, values: Floats, fitted: tuple[str, ...], sketch: bool) -> LinearFit:
    crossed = Crossed(design, fitted)
    centre, unit = values.mean(), values.std()
    free = np.array([True, *(name in fitted for name in crossed.factors)])
    start = np.array([0, *np.where(free[1:], 0.2, ABSENT)])
    y = (values[crossed.order] - centre) / unit
    with blas_threads(crossed.largest):
        point, _ = minimise(_Profile(crossed, y, start, crossed.large), free, sketch)
    noise = unit * np.sqrt(point.noise)
    relative = np.sqrt(np.where(point.theta[1:] < 2 * ZERO, 0, variances(point.theta)))
    sds = dict(zip(crossed.factors, (noise * relative).tolist(), strict=True))
    b = unit * point.b * crossed.per_level(np.sign(relative))
    return LinearFit(
        mean=centre + unit * point.theta[0],
        items=crossed.unsorted("item", b, design.n_items, 0.0),
        participants=crossed.unsorted("participant", b, design.n_participants, 0.0),
        item_sd=sds["item"],
        participant_sd=sds["participant"],
        noise_sd=noise,
        log_likelihood=-point.value - len(y) * np.log(unit),
    )


class _Profile:
    """Minus the log-likelihood at one θ; see newton.Point."""

    smooth: bool = True

    def __init__(self, crossed: Crossed, y: Floats, theta: Floats, approximate: bool):
        self.crossed, self.y, self.theta, self.approximate = crossed, y, theta, approximate
        slopes = variance_slopes(theta)
        n, phi = len(y), crossed.per_level(variances(theta))
        hessian = Hessian(crossed, np.ones(n), 1 / phi)
        inverse = hessian.invert(approximate)
        self.b = b = hessian.solve(crossed.total(y - theta[0]), 1e-9, inverse)
        residual = y - theta[0] - crossed.at_ratings(b)
        self.noise = (residual @ residual + b @ (b / phi)) / n
        log_dets = inverse.log_det + np.log(phi).sum()
        self.value = (log_dets + n * np.log(2 * np.pi * self.noise) + n) / 2
        by_phi = crossed.by_factor((phi - inverse.variance - b * b / self.noise) / (2 * phi**2))
        self.gradient = np.array([-residual.sum() / self.noise, *by_phi.sum(axis=0) * slopes])

        # Average information, with the noise's variance profiled out.
        scores, counts = crossed.by_factor(b / phi) * slopes, hessian.level_weight
        moves = hessian.solve(np.column_stack([counts, scores / variances(theta)]), 1e-4, inverse)
        shared = np.sum(scores**2, axis=0) / slopes
        among = moves[:, 1:].T @ hessian.weighted(scores) - np.outer(shared, shared) / (
            n * self.noise
        )
        self.information = np.zeros((3, 3))
        self.information[0, 0] = (n - counts @ moves[:, 0]) / self.noise
        self.information[1:, 1:] = (among + among.T) / (4 * self.noise)
        self.directions = np.eye(3)

    def moved(self, step: Floats, tolerance: float, approximate: bool) -> "_Profile":
        return _Profile(self.crossed, self.y, self.theta + step, approximate)

    def probe(self, steps: Floats) -> Floats:
        here, *there = (
            self.moved(step, 0, self.crossed.large).gradient for step in [np.zeros(3), *steps.T]
        )
        return (np.array(there) - here).T
