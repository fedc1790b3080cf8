"""The line that takes one study's latent scale to another's, from the items that they share.

An anchor's published mean M has error variance `old`, and its unshrunken new mean z has `new`:

    M − slope · z ~ N(shift, slope² · new + old + drift²)

The shift has a flat prior, and is integrated out. The slope and the SD of the items' drift are
summed over on a grid, so the line's covariance allows for all three.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, softmax

from ...arrays import Bools, Floats

DRIFTS = np.linspace(0, np.sqrt(2), 20) ** 2  # the grid of the drift's SD
USUAL_DRIFT = 0.08  # the scale of its half-t prior
FEWEST_TO_JUDGE = 4  # with fewer anchors, an outlier can't be told from the rest
LEAST_DRIFT = 0.25  # worth reporting, in units of the noise in one rating


@dataclass(frozen=True)
class Anchors:
    published: Floats
    old: Floats
    z: Floats
    new: Floats

    def only(self, which: Bools) -> "Anchors":
        return Anchors(*(values[which] for values in vars(self).values()))


@dataclass(frozen=True)
class Line:
    shift: float
    slope: float
    covariance: Floats  # of the two
    drift: float  # the SD by which an item differs between the studies, beyond its errors

    def __call__(self, x: Floats) -> Floats:
        return self.shift + self.slope * x

    def variance(self, x: Floats | float) -> Floats:
        """Of the line's height at x."""
        return self.covariance[0, 0] + x * (2 * self.covariance[0, 1] + x * self.covariance[1, 1])


def equate(anchors: Anchors, log_slope: float, log_slope_sd: float) -> tuple[Line, Bools]:
    """The line, and which anchors drifted and were left out of it. The slope's prior is given."""
    slope = float(np.exp(log_slope))
    for _ in range(3):
        drifted = _outliers(anchors, slope)
        line = _posterior(anchors.only(~drifted), log_slope, log_slope_sd)
        slope = line.slope
    return line, drifted


def _outliers(anchors: Anchors, slope: float) -> Bools:
    """Those far from the median anchor, at a family-wise rate of 5%. Under half can be."""
    if (n := len(anchors.z)) < FEWEST_TO_JUDGE:
        return np.zeros(n, bool)
    gap = anchors.published - slope * anchors.z
    gap -= np.median(gap)
    t = np.abs(gap) / np.sqrt((slope**2 * anchors.new + anchors.old) * (1 + 1 / n))
    # Where all the anchors scatter more than their errors explain, that scatter is the yardstick.
    scatter = max(1.4826 * np.median(t) / (1 + 1.5 / np.sqrt(n)), 1)
    return (t > -ndtri(0.025 / n) * scatter) & (np.abs(gap) > LEAST_DRIFT)


def _posterior(anchors: Anchors, log_slope: float, log_slope_sd: float) -> Line:
    centre, reach = log_slope, 1.5
    for _ in range(2):  # the second grid is finer, where the first found the posterior
        logs = centre + np.linspace(-reach, reach, 41)
        parts = np.array([_given_slope(anchors, slope) for slope in np.exp(logs)])
        log_density, shifts, variances = parts.transpose(1, 0, 2)  # each is slopes × drifts
        log_density += _log_t((logs[:, None] - log_slope) / log_slope_sd)
        log_density += _log_t(DRIFTS / USUAL_DRIFT) + np.log(np.gradient(DRIFTS))
        weights = softmax(log_density)
        centre = weights.sum(axis=1) @ logs
        reach = 5 * np.sqrt(weights.sum(axis=1) @ (logs - centre) ** 2) + reach / 20
    lines = np.array([shifts.ravel(), np.exp(logs).repeat(len(DRIFTS))])
    covariance = np.cov(lines, aweights=weights.ravel(), ddof=0)
    covariance[0, 0] += np.sum(weights * variances)
    shift, slope = lines @ weights.ravel()
    return Line(shift, slope, covariance, float(np.sqrt(weights.sum(axis=0) @ DRIFTS**2)))


def _given_slope(anchors: Anchors, slope: float) -> tuple[Floats, Floats, Floats]:
    """For each drift: the log-likelihood of the z's, and the shift's mean and variance."""
    gap = anchors.published - slope * anchors.z
    weight = 1 / (slope**2 * anchors.new + anchors.old + DRIFTS[:, None] ** 2)
    total = weight.sum(axis=1)
    shift = weight @ gap / total
    squares = weight @ gap**2 - total * shift**2
    log = (np.log(weight).sum(axis=1) - np.log(total) - squares) / 2
    # The prior is flat in the new study's units, so that one anchor says nothing of the slope.
    return log + (len(gap) - 1) * np.log(slope), shift, 1 / total


def _log_t(x: Floats) -> Floats:
    """Student's t with 4 degrees of freedom, whose tails let the anchors overrule a prior."""
    return -2.5 * np.log1p(x**2 / 4)
