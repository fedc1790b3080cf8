"""Newton's method for a mixed model's parameters θ.

The last two entries of θ are variance parameters, s = √(1 + φ) − 1 for a variance φ. Near zero s
goes as the variance, so that zero is an ordinary bound. Far from zero it goes as the SD, as the
thresholds do, so that the way to the optimum stays straight.
"""

from dataclasses import dataclass
from typing import Protocol, Self, TypeVar

import numpy as np

from ... import progress
from ...arrays import Bools, Floats
from ...findings import FitError, Remedy

ZERO = 1e-10  # an s this small stands for exactly zero
ABSENT = 1e-30  # the s of a factor that isn't fitted
HUGE = 100  # an s this large is on its way to infinity
MOST_ITERATIONS = 100


def variances(theta: Floats) -> Floats:
    return theta[-2:] * (theta[-2:] + 2)


def variance_slopes(theta: Floats) -> Floats:
    """∂φ/∂s."""
    return 2 * (theta[-2:] + 1)


def variance_parameters(variance: Floats) -> Floats:
    return variance / (np.sqrt(1 + variance) + 1)


class Point(Protocol):
    """An objective to minimise, evaluated at θ."""

    theta: Floats
    value: float
    gradient: Floats
    approximate: bool  # whether the objective itself is a cheap approximation
    smooth: bool  # whether a good step is sure to lower the value

    @property
    def information(self) -> Floats:
        """Close to the Hessian, and cheap."""

    @property
    def directions(self) -> Floats:
        """Columns along which `information` may not be close."""

    def moved(self, step: Floats, tolerance: float, approximate: bool) -> Self | None:
        """The point at θ + step, with its effects found to `tolerance`; None if there is none."""

    def probe(self, steps: Floats) -> Floats:
        """The change in the gradient over each of some tiny steps, as columns."""


P = TypeVar("P", bound=Point)


@dataclass(frozen=True)
class Optimum:
    step: Floats  # what is left to go from the last point
    covariance: Floats  # the inverse Hessian; zero for a variance of zero
    iterations: int
    error: float  # how far from the optimum a parameter may be, once that step is taken


def minimise(point: P, fitted: Bools, sketch: bool = False) -> tuple[P, Optimum]:
    """`fitted` says which parameters may move. Raises FitError unless it converges.

    A `sketch` keeps to the approximate objective, and stops half a standard error short.
    The effects hardly move after that, but the log-likelihood and the intervals are not yet right.
    """
    correction, measured_at = np.zeros_like(point.information), np.full_like(point.theta, np.inf)
    # With many levels the correction is small, and large to measure again.
    holds_within = 0.03 if point.approximate else 0.004
    length = 1e-16
    for iteration in range(1, MOST_ITERATIONS + 1):
        progress.report(f"Fitting the model: step {iteration}")
        free = fitted.copy()
        free[-2:] &= (point.theta[-2:] > 2 * ZERO) | (point.gradient[-2:] < 0)
        step, covariance = _newton_step(point, correction, free)
        # The decrement is the squared distance still to go, in standard errors.
        near = -point.gradient @ step < 0.2
        if sketch and near and iteration > 1:  # the start's effects are only roughly at their modes
            return point, Optimum(step, covariance, iteration, float(np.abs(step).max()))
        holds = _small(point.theta - measured_at, point.theta, holds_within)
        struggling = iteration > 10 and point.smooth
        if struggling or (not holds and (near or iteration > 4)):
            directions = np.eye(len(free)) if struggling and len(free) < 15 else point.directions
            correction, measured_at = _correction(point, directions, free), point.theta
            step, covariance = _newton_step(point, correction, free)
        decrement = float(-point.gradient @ step)
        before, length = length, np.abs(step).max() + 1e-16
        # Where an effect jumps between two modes the optimum is a kink, which steps straddle.
        at_kink = not point.smooth and iteration > 15 and decrement < 0.02
        if not point.approximate and (
            at_kink or (_small(step, point.theta, 1e-3) and decrement < 3e-3)
        ):
            # Steps shrink at least geometrically; no more than a tenfold gain is counted on.
            error = length * np.clip(length / before, 0.1, 1)
            return point, Optimum(step, covariance, iteration, float(error))
        point = _line_search(point, step, decrement, sketch)
        if point.theta[-2:].max() > HUGE:
            break
    raise _failure(point)


def _newton_step(point: Point, correction: Floats, free: Bools) -> tuple[Floats, Floats]:
    """The best step that the quadratic model allows, and the inverse Hessian."""
    hessian, gradient = point.information + correction, point.gradient
    covariance = _inverse(hessian, free)
    step = -covariance @ gradient
    # An s changes at most about fivefold in a step, but a small one may go to zero.
    s = point.theta[-2:]
    lowest = np.minimum(np.where(s < 0.01, ZERO, s / 5) - s, 0)
    highest = np.maximum(2 * s, 0.1)
    held = np.zeros_like(free)
    while (excess := np.clip(step[-2:], lowest, highest) - step[-2:]).any():
        worst = np.argmax(np.abs(excess) / (highest - lowest)) - 2
        step[worst], held[worst] = np.clip(step[worst], lowest[worst], highest[worst]), True
        step[~held] = 0
        step -= _inverse(hessian, free & ~held) @ (gradient + hessian @ step)
    if gradient @ step > 0:  # holding them led uphill, so move each parameter on its own
        step = -_inverse(np.diag(np.diagonal(hessian)), free) @ gradient
        step[-2:] = np.clip(step[-2:], lowest, highest)
    return step, covariance


def _line_search(point: P, step: Floats, decrement: float, sketch: bool) -> P:
    # Far from the optimum neither the objective nor the effects need to be exact.
    approximate = point.approximate and (sketch or decrement > 1)
    tolerance = 3e-2 if decrement > 30 else 1e-4
    comparable = approximate == point.approximate
    for _ in range(20):
        trial = point.moved(step, tolerance, approximate)
        jump = not point.smooth and -point.gradient @ step < 0.1
        if trial is not None and (jump or not comparable or trial.value < point.value + 1e-4):
            return trial
        step = step / 2
    raise _failure(point)


def _small(change: Floats, theta: Floats, tolerance: float) -> bool:
    """Thresholds are judged in the latent unit, and each s against their own size."""
    size = np.concatenate([np.ones(len(theta) - 2), theta[-2:]])
    return bool(np.all(np.abs(change) <= tolerance * size))


def _correction(point: Point, directions: Floats, free: Bools) -> Floats:
    """What `information` lacks, found by differencing the gradient along `directions`."""
    directions = directions[:, ~directions[~free].any(axis=0)]
    lengths = np.abs(np.einsum("ij,ik,kj->j", directions, point.information, directions))
    steps = 1e-3 * directions / np.sqrt(np.maximum(lengths, 100))
    missing = point.probe(steps) - point.information @ steps
    # The smallest symmetric change that agrees with those differences.
    dual = np.linalg.pinv(steps)
    known = missing @ dual
    shared = dual.T @ steps.T @ known
    return known + known.T - (shared + shared.T) / 2


def _inverse(hessian: Floats, free: Bools) -> Floats:
    """The inverse among the free parameters, made positive definite so that steps go downhill."""
    among = np.ix_(free, free)
    scale = 1 / np.sqrt(np.abs(np.diagonal(hessian[among])) + 1e-12)
    values, vectors = np.linalg.eigh(hessian[among] * scale * scale[:, None])
    vectors *= scale[:, None]
    inverse = np.zeros_like(hessian)
    inverse[among] = vectors / np.maximum(np.abs(values), 1e-12) @ vectors.T
    return inverse


def _failure(point: Point) -> FitError:
    if not point.smooth:
        return FitError(
            "cauchit_not_converged",
            "The model didn't converge, so there are no norms. The cauchit link needs many "
            "ratings of each item and from each rater.",
            remedies=[Remedy("Use the probit link", {"link": "probit"})],
        )
    if point.theta[-2:].max() > HUGE / 10:
        return FitError(
            "no_noise",
            "The model didn't converge, so there are no norms: the ratings agree so completely "
            "that it finds no noise to measure the differences against. That happens with very "
            "few ratings, or when the column read as the rating is an average or a property of "
            "the item.",
        )
    return FitError(
        "not_converged",
        "The model didn't converge, so there are no norms. This can happen with very few ratings. "
        "The probit link with equidistant thresholds asks least of the data.",
    )
