"""Newton's method for a mixed model's parameters θ, the last two of which are variances."""

from dataclasses import dataclass
from typing import Protocol, Self, TypeVar

import numpy as np

from .. import progress
from ..arrays import Bools, Floats
from ..errors import FitError

ZERO = 1e-10  # a variance this small stands for exactly zero
ABSENT = 1e-30  # the variance of a factor that isn't fitted
HUGE = 1e4  # a variance this large is on its way to infinity
MOST_ITERATIONS = 100


class Point(Protocol):
    """An objective to minimise, evaluated at θ."""

    theta: Floats
    value: float
    gradient: Floats
    rough: bool  # whether the objective itself is a cheap approximation
    smooth: bool  # whether a good step is sure to lower the value

    @property
    def information(self) -> Floats:
        """Close to the Hessian, and cheap."""

    @property
    def directions(self) -> Floats:
        """Columns along which `information` may not be close."""

    def moved(self, step: Floats, tolerance: float, rough: bool) -> Self | None:
        """The point at θ + step, with its effects found to `tolerance`; None if there is none."""

    def probe(self, steps: Floats) -> Floats:
        """The change in the gradient over each of some tiny steps, as columns."""


P = TypeVar("P", bound=Point)


@dataclass(frozen=True)
class Optimum:
    step: Floats  # what is left to go from the last point
    covariance: Floats  # the inverse Hessian; zero for a variance of zero
    iterations: int


def minimise(point: P, fitted: Bools) -> tuple[P, Optimum]:
    """`fitted` says which parameters may move. Raises FitError unless it converges."""
    correction, measured_at = np.zeros_like(point.information), None
    for iteration in range(1, MOST_ITERATIONS + 1):
        progress.report(f"Fitting the model: step {iteration}")
        free = fitted.copy()
        free[-2:] &= (point.theta[-2:] > ZERO) | (point.gradient[-2:] < 0)
        covariance = _inverse(point.information + correction, free)
        # Twice the gain to expect, and also the squared distance to go in standard errors.
        decrement = float(point.gradient @ covariance @ point.gradient)
        if decrement < 1 and not _near(point, measured_at):
            correction, measured_at = _correction(point, free), point.theta
            covariance = _inverse(point.information + correction, free)
        step = _bounded(-covariance @ point.gradient, point.theta, covariance)
        size = np.concatenate([np.ones(len(step) - 2), point.theta[-2:]])
        if not point.rough and decrement < 1e-4 and np.all(np.abs(step) <= 2e-4 * size):
            return point, Optimum(step, covariance, iteration)
        point = _line_search(point, step, decrement)
        if point.theta[-2:].max() > HUGE:
            raise FitError(
                "The model has no best fit: the ratings agree so completely that the differences "
                "between items or raters would be endlessly large beside the noise. "
                "Check that the rating column isn't an average or a property of the item."
            )
    raise _failure()


def _line_search(point: P, step: Floats, decrement: float) -> P:
    # Far from the optimum neither the objective nor the effects need to be exact.
    rough, tolerance = point.rough and decrement > 1, 3e-2 if decrement > 30 else 1e-4
    comparable = point.smooth and rough == point.rough
    for _ in range(30):
        trial = point.moved(step, tolerance, rough)
        if trial is not None and (not comparable or trial.value < point.value + 1e-3):
            return trial
        step = step / 2
    raise _failure()


def _bounded(step: Floats, theta: Floats, covariance: Floats) -> Floats:
    """Hold a variance within a factor of ten a step, but let a small one go to zero."""
    variance = theta[-2:]
    lowest = np.where(variance < 1e-3, ZERO, variance / 10) - variance
    excess = np.clip(step[-2:], np.minimum(lowest, 0), np.maximum(9 * variance, 0.1)) - step[-2:]
    held = len(step) - 2 + np.flatnonzero(excess)
    if not len(held):
        return step
    # The other parameters take their best values, given those that were held.
    step = step + covariance[:, held] @ np.linalg.solve(
        covariance[np.ix_(held, held)], excess[excess != 0]
    )
    step[-2:] = np.maximum(step[-2:], np.minimum(lowest, 0))
    return step


def _near(point: Point, theta: Floats | None) -> bool:
    """Whether a correction measured at θ still holds."""
    if theta is None:
        return False
    return bool(np.all(np.abs(point.theta - theta)[-2:] <= 0.05 * theta[-2:]))


def _correction(point: Point, free: Bools) -> Floats:
    """What `information` lacks, found by differencing the gradient along `directions`."""
    directions = point.directions[:, ~point.directions[~free].any(axis=0)]
    # A thousandth of a standard error.
    lengths = np.abs(np.einsum("ij,ik,kj->j", directions, point.information, directions))
    steps = 1e-3 * directions / np.sqrt(np.maximum(lengths, 1e-2))
    missing = point.probe(steps) - point.information @ steps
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


def _failure() -> FitError:
    return FitError(
        "The model didn't converge, so there are no norms. This can happen with very few ratings, "
        "or when raters agree almost perfectly. The probit link with equidistant thresholds asks "
        "least of the data."
    )
