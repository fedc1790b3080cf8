"""Each level's exact posterior for (location, scale), given the cavities on the other side.

Where most ratings lie at one end of the scale these posteriors are curved and skewed. A normal
approximation then makes them too narrow, and with them the SD of the scale effects. Here they are
integrated by adaptive Gauss–Hermite quadrature, centred on the normal that EP found.

A level's other effects, such as an item's differences between groups, are integrated out one
rating at a time, as in Cseke and Heskes (2011, "Approximate marginals in latent Gaussian models",
Journal of Machine Learning Research 12).
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ...arrays import Floats, Ints
from ..links import LINKS
from ..normal import normal_nodes
from .covariance import CovarianceUpdate
from .sites import Quadrature, product_rule
from .sweep import Solution

OTHER_NODES = 3  # for the other side's scale or width
# A level's grid has 5 values of its scale, and at each of them 5 locations.
NODES, WEIGHTS = normal_nodes(5)
_LOG_WEIGHTS = np.log(WEIGHTS) + NODES**2 / 2  # without the normal density that they assume
LOG_WEIGHTS = np.add.outer(_LOG_WEIGHTS, _LOG_WEIGHTS).ravel()
CHUNK = 256
MOST_PASSES, MOST_STEPS = 4, 5
REGRID_CHANGE = 0.3  # a change in a log variance that is small enough for the same grid to serve


class MarginalRatings(NamedTuple):
    """Ratings whose bounds are averaged over one side's effects, at a few nodes."""

    lower: Floats  # each of these has a row per node, and a column per rating
    upper: Floats
    noise: Floats  # exp(−2t)
    variance: Floats  # of the location, at a node
    weights: Floats

    @classmethod
    def of(
        cls, predictors: Floats, reach: Floats, cavity: Floats, shift: Floats
    ) -> "MarginalRatings":
        """The predictors are at the marginal means, which lie `shift` from the cavity's."""
        counts = tuple(OTHER_NODES if cavity[j, j].any() else 1 for j in range(1, len(cavity)))
        at = Quadrature(predictors, shift, cavity, product_rule(*counts))
        lower, upper = reach[:, None] * np.exp(at.predictors[-1]) - at.predictors[0]
        return cls(lower, upper, at.noise, at.variance[None], at.weights)

    def log_likelihood(self, part: slice | Ints, location: Floats, shrink: Floats) -> Floats:
        """With the location moved and the noise's variance multiplied: a row for each move."""
        lower, upper, noise, variance, weights = (rows[:, None, part] for rows in self)
        unit = 1 / np.sqrt(noise * shrink + variance)
        log = LINKS["probit"].log_mass((lower - location) * unit, (upper - location) * unit)
        return np.log(np.sum(weights * np.exp(log), axis=0) + 1e-300)


def refined(solution: Solution) -> Solution:
    """The solution with the grid's moments, and with each Σ estimated again from them."""
    means, covariances = dict(solution.means), dict(solution.covariances)
    sigmas, skews = dict(solution.sigmas), {}
    for name, block in solution.model.random.items():
        if block.scale is not None and not block.logs.any():
            means[name], covariances[name], skews[name], sigmas[name] = Grid(
                solution, name
            ).moments()
    return replace(solution, means=means, covariances=covariances, sigmas=sigmas, skews=skews)


class Grid:
    """For the levels of one term. θ is a level's location and scale."""

    def __init__(self, solution: Solution, name: str):
        model, state = solution.model, solution.state
        block = self.block = model.random[name]
        self.solution, self.name, self.theta = solution, name, np.array([0, block.scale])
        self.level = block.level[block.cell]
        self.regression, self.residual = _conditional(solution.covariances[name], self.theta)
        self.powers = state.counted(np.ones(len(self.level)))

        # Given θ, the level's part of each rating's η is normal. Its cavity leaves the site out.
        slopes = np.einsum("cd,cdk->kc", block.jacobian[0], self.regression[block.level])
        self.slopes, site = slopes[:, block.cell], state.sites[name][0]
        self.slopes *= 1 if block.multiplier is None else block.multiplier
        variance = block.variances(self.residual)[0, 0]
        self.variance = variance / np.maximum(1 - variance * site[0], 0.05)
        self.gradient, self.gradient_slopes = state.gradient[0], -site[0] * self.slopes
        self.gradient_slopes[1] -= site[1]
        ratings = MarginalRatings.of(solution.predictors, model.reach, *solution.cavity(name))
        self.ratings = ratings._replace(variance=ratings.variance + self.variance)

    def moments(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The means, covariances and skewnesses of all the term's effects, and Σ."""
        old_mean, old_sigma = self.solution.means[self.name], self.solution.sigmas[self.name]
        theta, rated = self.theta, self.block.rated
        mean, sigma = old_mean[:, theta], old_sigma[np.ix_(theta, theta)]
        covariance = self.solution.covariances[self.name][:, theta][:, :, theta]
        others = np.linalg.inv(old_sigma)  # the prior precision of the other effects, given θ
        others[np.ix_(theta, theta)] -= np.linalg.inv(sigma)
        for _ in range(MOST_PASSES):
            points = _lay_grid(mean, covariance)
            moves = points - old_mean[:, theta, None]
            whole = old_mean[..., None] + self.regression @ moves
            logs = self._log_likelihoods(moves) - np.sum(others @ whole * whole, axis=1) / 2
            before = np.diag(sigma)
            mean, covariance, skew, sigma = self._reweigh(points, logs + LOG_WEIGHTS, sigma)
            if np.abs(np.log(np.diag(sigma) / before)).max() < REGRID_CHANGE:
                break
        mean[rated, 1] -= mean[rated, 1].mean()
        skews = np.zeros_like(old_mean)
        skews[:, theta] = skew
        prior_regression, prior_residual = _conditional(old_sigma, theta)
        return (
            old_mean + np.einsum("ldk,lk->ld", self.regression, mean - old_mean[:, theta]),
            self.residual + self.regression @ covariance @ self.regression.swapaxes(1, 2),
            skews,
            prior_residual + prior_regression @ sigma @ prior_regression.T,
        )

    def _log_likelihoods(self, moves: Floats) -> Floats:
        """Of each level's ratings, at each move of its θ."""
        order = np.argsort(self.level, kind="stable")
        total = np.zeros((moves.shape[2], len(moves)))
        for start in range(0, len(order), CHUNK):
            part = order[start : start + CHUNK]
            level, variance = self.level[part], self.variance[part]
            move = np.ascontiguousarray(moves[level].transpose(1, 2, 0))
            gradient = self.gradient[part] + np.sum(self.gradient_slopes[:, None, part] * move, 0)
            location = np.sum(self.slopes[:, None, part] * move, axis=0) - variance * gradient
            logs = self.ratings.log_likelihood(part, location, np.exp(-2 * move[1]))
            logs = (logs + variance * gradient**2 / 2) * self.powers[part]
            firsts = np.flatnonzero(np.diff(level, prepend=-1))
            total[:, level[firsts]] += np.add.reduceat(logs, firsts, axis=1)
        return total.T

    def _reweigh(self, points: Floats, logs: Floats, sigma: Floats) -> tuple[Floats, ...]:
        """θ's means, covariances, skewnesses and Σ. The likelihoods hold whatever the prior is."""
        prior, unrated = self.solution.model.priors[self.name].part(self.theta), ~self.block.rated
        narrowest = np.diag(sigma) * np.exp(-REGRID_CHANGE)
        for step in range(MOST_STEPS):
            if np.all(np.diag(sigma) >= narrowest):
                mean, covariance, skew = _moments(points, logs, sigma)
                mean[unrated], covariance[unrated] = 0, sigma
                normal = np.linalg.inv(covariance), np.linalg.inv(sigma), mean
            else:  # so narrow a posterior would fall between the points, so take it as normal
                precision, prior_precision, centre = normal
                covariance = np.linalg.inv(precision + np.linalg.inv(sigma) - prior_precision)
                mean = (covariance @ precision @ centre[..., None])[..., 0]
            widened = self.solution.joint.widened(self.name, sigma, covariance)
            better = CovarianceUpdate(prior, sigma, mean, widened).updated()
            if step == MOST_STEPS - 1 or np.abs(np.diag(better) / np.diag(sigma) - 1).max() < 3e-3:
                break
            sigma = better
        return mean, covariance, skew, sigma


def _moments(points: Floats, logs: Floats, sigma: Floats) -> tuple[Floats, Floats, Floats]:
    """Each level's mean, covariance and skewnesses under the prior Σ."""
    log_prior = -np.sum(np.linalg.inv(sigma) @ points * points, axis=1) / 2
    shares = softmax(logs + log_prior, axis=1)[:, None]
    mean = np.sum(shares * points, axis=2)
    apart = points - mean[..., None]
    covariance = (shares * apart) @ apart.swapaxes(1, 2) + 1e-10 * np.eye(2)
    third = np.sum(shares * apart * apart * apart, axis=2)
    return mean, covariance, third / np.einsum("ldd->ld", covariance) ** 1.5


def _conditional(covariance: Floats, given: Ints) -> tuple[Floats, Floats]:
    """The regression of a normal vector on some of its entries, and the covariance that is left."""
    across = covariance[..., given]
    regression = across @ np.linalg.inv(across[..., given, :])
    return regression, covariance - regression @ across.swapaxes(-1, -2)


def _lay_grid(mean: Floats, covariance: Floats) -> Floats:
    """Levels × (location, scale) × points."""
    z_scale, z_location = np.repeat(NODES, len(NODES)), np.tile(NODES, len(NODES))
    sd = np.sqrt(covariance[:, 1, 1, None])
    loading = covariance[:, 0, 1, None] / sd
    location = loading * z_scale + np.sqrt(covariance[:, 0, 0, None] - loading**2) * z_location
    return mean[..., None] + np.stack([location, sd * z_scale], axis=1)
