"""Each level's exact posterior for (location, scale), given the cavities on the other side.

Where most ratings lie at one end of the scale these posteriors are curved and skewed. A normal
approximation then makes them too narrow, and with them the SD of the scale effects. Here they are
integrated by adaptive Gauss–Hermite quadrature, centred on the normal that EP found.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ...arrays import Floats
from ..links import LINKS
from ..normal import normal_nodes
from .covariance import CovarianceUpdate
from .sweep import Solution
from .terms import Term

PROBIT = LINKS["probit"]
OTHER_NODES, OTHER_WEIGHTS = normal_nodes(3)
# A level's grid has 5 values of its scale, and at each of them 5 locations.
NODES, WEIGHTS = normal_nodes(5)
_LOG_WEIGHTS = np.log(WEIGHTS) + NODES**2 / 2  # without the normal density that they assume
LOG_WEIGHTS = np.add.outer(_LOG_WEIGHTS, _LOG_WEIGHTS).ravel()
CHUNK = 256
MOST_PASSES, MOST_STEPS = 4, 5
REGRID_CHANGE = 0.3  # a change in a log variance that is small enough for the same grid to serve


class MarginalRatings(NamedTuple):
    """Ratings whose bounds are averaged over one side's effects, at a few nodes of its scale."""

    lower: Floats  # each of these has a row per node, and a column per rating
    upper: Floats
    noise: Floats  # exp(−2t)
    variance: Floats  # of the location, given t
    weights: Floats

    @classmethod
    def of(
        cls, lower: Floats, upper: Floats, t: Floats, cavity: Floats, shift: Floats
    ) -> "MarginalRatings":
        """The bounds and t are those at the marginal means, which lie `shift` from the cavity's."""
        sd = np.sqrt(cavity[2] + 1e-12)
        loading, offset = cavity[1] / sd, shift[1] / sd
        z = OTHER_NODES[:, None] + offset
        move = loading * z - shift[0]
        return cls(
            lower - move,
            upper - move,
            np.exp(-2 * (t + sd * OTHER_NODES[:, None])),
            np.maximum(cavity[0] - loading**2, 0)[None],
            OTHER_WEIGHTS[:, None] * np.exp(-offset * (z - offset / 2)),
        )

    def log_likelihood(self, part: slice, location: Floats, shrink: Floats) -> Floats:
        """With the location moved and the noise's variance multiplied: a row for each move."""
        lower, upper, noise, variance, weights = (rows[:, None, part] for rows in self)
        unit = 1 / np.sqrt(noise * shrink + variance)
        mass = np.exp(PROBIT.log_mass((lower - location) * unit, (upper - location) * unit))
        return np.log(np.sum(weights * mass, axis=0) + 1e-300)


def refined(solution: Solution) -> Solution:
    """The solution with the grid's moments, and with each Σ estimated again from them."""
    model = solution.model
    eta, t, omega = solution.predictors
    lower, upper = model.reach * np.exp(omega) - eta
    means, covariances = dict(solution.means), dict(solution.covariances)
    sigmas, skews = dict(solution.sigmas), {}
    for name in sigmas:
        term = model.terms[name]
        if term.shape[1] > 2:  # groups and slopes give an item too many effects for a grid
            continue
        cavity, shift = solution.cavity(apart_from=name)
        ratings = MarginalRatings.of(lower, upper, t, cavity, shift)
        for _ in range(MOST_PASSES):
            points = _lay_grid(means[name], covariances[name])
            logs = _log_likelihoods(term, ratings, points - solution.means[name][..., None])
            before = np.diag(sigmas[name])
            means[name], covariances[name], skews[name], sigmas[name] = _reweigh(
                term, points, logs + LOG_WEIGHTS, sigmas[name]
            )
            if np.abs(np.log(np.diag(sigmas[name]) / before)).max() < REGRID_CHANGE:
                break
        means[name][term.rated, 1] -= means[name][term.rated, 1].mean()
    return replace(solution, means=means, covariances=covariances, sigmas=sigmas, skews=skews)


def _lay_grid(mean: Floats, covariance: Floats) -> Floats:
    """Levels × (location, scale) × points."""
    z_scale, z_location = np.repeat(NODES, len(NODES)), np.tile(NODES, len(NODES))
    sd = np.sqrt(covariance[:, 1, 1, None])
    loading = covariance[:, 0, 1, None] / sd
    location = loading * z_scale + np.sqrt(covariance[:, 0, 0, None] - loading**2) * z_location
    return mean[..., None] + np.stack([location, sd * z_scale], axis=1)


def _log_likelihoods(term: Term, ratings: MarginalRatings, moves: Floats) -> Floats:
    """Of each level's ratings, at each of its moves."""
    order = np.argsort(term.cell, kind="stable")
    ratings, level = MarginalRatings(*(rows[:, order] for rows in ratings)), term.cell[order]
    location, shrink = moves[:, 0].T.copy(), np.exp(-2 * moves[:, 1]).T.copy()
    total = np.zeros_like(location)
    for start in range(0, len(level), CHUNK):
        part = slice(start, start + CHUNK)
        mine = level[part]
        logs = ratings.log_likelihood(part, location.take(mine, axis=1), shrink.take(mine, axis=1))
        firsts = np.flatnonzero(np.diff(mine, prepend=-1))
        total[:, mine[firsts]] += np.add.reduceat(logs, firsts, axis=1)
    return total.T


def _reweigh(
    term: Term, points: Floats, logs: Floats, sigma: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Means, covariances, skewnesses and Σ. The likelihoods hold whatever the prior is."""
    squares = points**2
    for step in range(MOST_STEPS):
        shares = softmax(logs - (0.5 / np.diag(sigma)) @ squares, axis=1)[:, None]
        mean = np.sum(shares * points, axis=2)
        apart = points - mean[..., None]
        covariance = (shares * apart) @ apart.swapaxes(1, 2) + 1e-10 * np.eye(2)
        mean[~term.rated], covariance[~term.rated] = 0, sigma
        better = CovarianceUpdate(term, sigma, mean, covariance).updated()
        if step == MOST_STEPS - 1 or np.abs(better.diagonal() / sigma.diagonal() - 1).max() < 3e-3:
            break
        sigma = better
    skew = np.sum(shares * apart * apart * apart, axis=2) / np.einsum("ldd->ld", covariance) ** 1.5
    return mean, covariance, skew, sigma
