"""Σ and the levels' moments, from each level's likelihood at the points of its grid.

The likelihoods hold whatever the prior is, so a grid serves for every Σ near the one that laid it.
Points are levels × effects × points, and `logs` has their log-likelihoods and quadrature weights.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from ...arrays import Bools, Floats
from .covariance import CovariancePrior, CovarianceUpdate

REGRID_CHANGE = 0.3  # a change in a log variance that is small enough for the same grid to serve
MOST_STEPS = 5


class Moments(NamedTuple):
    mean: Floats
    covariance: Floats
    skew: Floats
    sigma: Floats
    log_sd_variance: float = 0.0  # of a location's SD, where the grid tells it


def with_scale(
    points: Floats,
    logs: Floats,
    sigma: Floats,
    prior: CovariancePrior,
    rated: Bools,
    widened: Callable[[Floats, Floats], Floats],
) -> Moments:
    """For a location and a scale, by Fisher scoring. `widened` allows for terms above the items."""
    narrowest = np.diag(sigma) * np.exp(-REGRID_CHANGE)
    for step in range(MOST_STEPS):
        if np.all(np.diag(sigma) >= narrowest):
            mean, covariance, skew = _moments(points, _shares(points, logs, sigma))
            mean[~rated], covariance[~rated] = 0, sigma
            normal = np.linalg.inv(covariance), np.linalg.inv(sigma), mean
        else:  # so narrow a posterior would fall between the points, so take it as normal
            precision, prior_precision, centre = normal
            covariance = np.linalg.inv(precision + np.linalg.inv(sigma) - prior_precision)
            mean = (covariance @ precision @ centre[..., None])[..., 0]
        better = CovarianceUpdate(prior, sigma, mean, widened(sigma, covariance)).updated()
        if step == MOST_STEPS - 1 or np.abs(np.diag(better) / np.diag(sigma) - 1).max() < 3e-3:
            break
        sigma = better
    return Moments(mean, covariance, skew, sigma)


def location_alone(
    points: Floats, logs: Floats, sigma: Floats, prior: CovariancePrior, rated: Bools, lost: float
) -> Moments:
    """The locations' mean and log SD maximise their posterior, `lost` degrees of freedom apart.

    Near the floor the two are strongly tied, so the mean, which stands for the thresholds, is free.
    """
    from scipy.optimize import minimize  # slow to import, and needed only here

    def at(height: float, log_sd: float) -> tuple[Floats, Floats, Floats]:
        """Each level's log-likelihood, its points' shares, and their scores."""
        z = (points[:, 0] - height) * np.exp(-log_sd)
        total = logsumexp(logs - z**2 / 2, axis=1)
        shares = np.exp(logs - z**2 / 2 - total[:, None])
        return total - log_sd, shares, np.array([z * np.exp(-log_sd), z**2 - 1])

    def cost(x: Floats) -> tuple[float, Floats]:
        total, shares, scores = at(*x)
        penalty = np.exp(2 * x[1]) / prior.scales[0] ** 2
        gradient = np.einsum("lp,klp->kl", shares, scores) @ rated + [0, 1 + lost - penalty]
        return penalty / 2 - (1 + lost) * x[1] - total @ rated, -gradient

    start = np.log(sigma.item()) / 2
    reach = (start - REGRID_CHANGE, min(start + REGRID_CHANGE, np.log(prior.limits[0])))
    first = [float(np.median(points[rated, 0], axis=1).mean()), start]
    best = minimize(cost, first, jac=True, method="L-BFGS-B", bounds=[(None, None), reach]).x
    _, shares, scores = at(*best)
    mean, covariance, skew = _moments(points, shares)
    sigma = np.exp(2 * best[1:, None])
    mean[~rated], covariance[~rated] = best[0], sigma

    # The SD is uncertain, and the levels' distances from their mean grow with it.
    by_level = np.einsum("lp,klp->kl", shares, scores)[:, rated]
    uncertainty = np.linalg.inv(by_level @ by_level.T + np.diag([1 / sigma.item(), 2]))
    moves = np.einsum("lp,klp->lk", shares * (points[:, 0] - mean), scores) @ uncertainty[1]
    covariance[:, 0, 0] += (moves - moves[rated].mean()) ** 2 / uncertainty[1, 1]
    return Moments(mean, covariance, skew, sigma, float(uncertainty[1, 1]))


def _shares(points: Floats, logs: Floats, sigma: Floats) -> Floats:
    return softmax(logs - np.sum(np.linalg.inv(sigma) @ points * points, axis=1) / 2, axis=1)


def _moments(points: Floats, shares: Floats) -> tuple[Floats, Floats, Floats]:
    """Each level's mean, covariance and skewnesses."""
    mean = np.sum(shares[:, None] * points, axis=2)
    apart = points - mean[..., None]
    weighted = shares[:, None] * apart
    covariance = weighted @ apart.swapaxes(1, 2) + 1e-10 * np.eye(points.shape[1])
    third = np.sum(weighted * apart * apart, axis=2)
    return mean, covariance, third / np.einsum("ldd->ld", covariance) ** 1.5
