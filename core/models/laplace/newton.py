"""Newton's method for a mixed model's parameters θ, of which the covariances' come last."""

from dataclasses import dataclass
from typing import Protocol, Self, TypeVar

import numpy as np

from ... import progress
from ...arrays import Floats
from ...findings import FitError, Remedy
from .covariance import Covariances
from .step import newton_step

HUGE = 100  # an SD this large is on its way to infinity
MOST_ITERATIONS = 100


class Point(Protocol):
    """An objective to minimise, evaluated at θ."""

    theta: Floats
    covariances: Covariances
    value: float
    gradient: Floats
    approximate: bool  # whether the objective itself is a cheap approximation
    smooth: bool  # whether the objective has no kinks
    resolution: float  # a step that promises less than this may not lower the value, and is trusted

    @property
    def information(self) -> Floats:
        """Close to the Hessian, and cheap."""

    def directions(self, every: bool) -> Floats:
        """Columns along which `information` may not be close; or, if `every`, that span θ."""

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


@np.errstate(over="ignore", invalid="ignore")  # a trial step that overflows is rejected
def minimise(point: P, effects_only: bool = False, tolerance: float = 1e-3) -> tuple[P, Optimum]:
    """Stops when the next step is within `tolerance`, and raises FitError if none is.

    For `effects_only` it keeps to the approximate objective, and stops half a standard error short.
    The effects hardly move after that, but the log-likelihood and the intervals are not yet right.
    """
    correction, measured_at = np.zeros_like(point.information), None
    # With many levels the correction is small, and costly to measure again.
    holds_within = 0.03 if point.approximate else 0.004
    length = 1e-16
    for iteration in range(1, MOST_ITERATIONS + 1):
        progress.report(f"Fitting the model: step {iteration}")
        step, covariance = _step(point, correction)
        # The decrement is the squared distance still to go, in standard errors.
        near = abs(point.gradient @ step) < 0.2
        if effects_only and near and iteration > 1:  # the start's effects are not quite modes
            return point, Optimum(step, covariance, iteration, float(np.abs(step).max()))
        holds = _holds(point, measured_at, correction, holds_within)
        struggling = iteration > 10 and point.smooth
        if struggling or (not holds and (near or iteration > 4)):
            directions = point.directions(struggling and len(step) < 40)
            correction, measured_at = _correction(point, directions), point.theta
            step, covariance = _step(point, correction)
        decrement = float(-point.gradient @ step)
        before, length = length, np.abs(step).max() + 1e-16
        # Where an effect jumps between two modes the optimum is a kink, which steps straddle.
        at_kink = not point.smooth and iteration > 15 and decrement < 0.02
        if not point.approximate and (
            at_kink or (_small(step, point, tolerance) and decrement < 3 * tolerance)
        ):
            # Steps shrink at least geometrically; no more than a tenfold gain is counted on.
            error = length * np.clip(length / before, 0.1, 1)
            return point, Optimum(step, covariance, iteration, float(error))
        point = _line_search(point, step, decrement, effects_only)
        if point.covariances.largest > HUGE:
            break
    raise _failure(point)


def _step(point: Point, correction: Floats) -> tuple[Floats, Floats]:
    return newton_step(point.gradient, point.information + correction, point.covariances)


def _line_search(point: P, step: Floats, decrement: float, effects_only: bool) -> P:
    # Far from the optimum neither the objective nor the effects need to be exact.
    approximate = point.approximate and (effects_only or decrement > 1)
    tolerance = 3e-2 if decrement > 30 else 1e-4
    comparable = approximate == point.approximate
    for _ in range(20):
        trial = point.moved(step, tolerance, approximate)
        trusted = abs(point.gradient @ step) < point.resolution
        if trial is not None and (trusted or not comparable or trial.value < point.value + 1e-4):
            return trial
        step = step / 2
    raise _failure(point)


def _holds(point: Point, measured_at: Floats | None, correction: Floats, within: float) -> bool:
    """Whether the correction is still good.

    A covariance matrix takes many probes to measure, and has entries near zero, so there the
    distance is judged in standard errors too.
    """
    if measured_at is None:
        return False
    change = point.theta - measured_at
    matrices = any(len(block.values) > 1 for block in point.covariances.blocks)
    distance = abs(change @ (point.information + correction) @ change)
    return _small(change, point, within) or (matrices and distance < 0.05)


def _small(change: Floats, point: Point, tolerance: float) -> bool:
    """Fixed parameters are judged in the latent unit, and the others against their own size."""
    sizes = point.covariances.sizes + 1e-5
    sizes = np.concatenate([np.ones(len(change) - len(sizes)), sizes])
    return bool(np.all(np.abs(change) <= tolerance * sizes))


def _correction(point: Point, directions: Floats) -> Floats:
    """What `information` lacks, found by differencing the gradient along `directions`."""
    lengths = np.abs(np.einsum("ij,ik,kj->j", directions, point.information, directions))
    steps = 1e-3 * directions / np.sqrt(np.maximum(lengths, 100))
    try:
        missing = point.probe(steps) - point.information @ steps
    except np.linalg.LinAlgError:
        raise _failure(point) from None
    # The smallest symmetric change that agrees with those differences.
    dual = np.linalg.pinv(steps)
    known = missing @ dual
    shared = dual.T @ steps.T @ known
    return known + known.T - (shared + shared.T) / 2


def _failure(point: Point) -> FitError:
    if not point.smooth:
        return FitError(
            "cauchit_not_converged",
            "The model didn't converge, so there are no norms. The cauchit link needs many "
            "ratings of each item and from each rater.",
            remedies=[Remedy("Use the probit link", {"link": "probit"})],
        )
    if point.covariances.largest > HUGE / 10:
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
