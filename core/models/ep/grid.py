"""Each level's exact posterior for its location and any scale, given the other side's cavities.

Where most ratings lie at one end of the scale these posteriors are curved and skewed. A normal
approximation then makes them too narrow, and with them the effects' SDs. Here they are integrated
by adaptive Gauss–Hermite quadrature, centred on the normal that EP found.

A level's other effects, such as an item's differences between groups, are integrated out one
rating at a time, as in Cseke and Heskes (2011, "Approximate marginals in latent Gaussian models",
Journal of Machine Learning Research 12).
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Ints
from ..links import LINKS, Link, Probit
from .reweighting import REGRID_CHANGE, Moments, location_alone, with_scale
from .sites import Quadrature, averaged_log_mass, product_rule
from .sweep import Solution

OTHER_NODES = 3  # for the other side's scale or width
RULES = {1: product_rule(15), 2: product_rule(5, 5)}  # for a location alone, and with a scale
CHUNK = 256
MOST_PASSES = 4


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
        return cls(*np.broadcast_arrays(lower, upper, at.noise, at.variance, at.weights))

    def log_likelihood(
        self, part: slice | Ints, location: Floats, shrink: Floats, link: Link = LINKS["probit"]
    ) -> Floats:
        """With the location moved and the noise's variance multiplied: a row for each move."""
        lower, upper, noise, variance, weights = (rows[:, None, part] for rows in self)
        if not isinstance(link, Probit):  # there is then one node, and no scale
            bounds = np.concatenate([lower, upper]) - location
            return averaged_log_mass(link, bounds, np.sqrt(variance[0]))
        unit = 1 / np.sqrt(noise * shrink + variance)
        log = link.log_mass((lower - location) * unit, (upper - location) * unit)
        return np.log(np.sum(weights * np.exp(log), axis=0) + 1e-300)


def refined(solution: Solution) -> Solution:
    """The solution with the grid's moments, and with each Σ estimated again from them."""
    model = solution.model
    names = [
        name for name, one in model.random.items() if one.scale is not None and not one.logs.any()
    ]
    if model.n_random == 1 and "group_thresholds" not in model.spec:  # the equal-variance model
        names = list(model.random.keys() & {"item"})
    found = {name: Grid(solution, name).moments() for name in names}
    return replace(
        solution,
        means=solution.means | {name: one.mean for name, one in found.items()},
        covariances=solution.covariances | {name: one.covariance for name, one in found.items()},
        sigmas=solution.sigmas | {name: one.sigma for name, one in found.items()},
        grids=found,
    )


class Grid:
    """For the levels of one term. θ is a level's location and, if it has one, its scale."""

    def __init__(self, solution: Solution, name: str):
        model, state = solution.model, solution.state
        block = self.block = model.random[name]
        self.solution, self.name, self.scaled = solution, name, block.scale is not None
        self.theta = np.array([0, block.scale] if self.scaled else [0])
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
        self.gradient_slopes[1:] -= site[1:]
        ratings = MarginalRatings.of(solution.predictors, model.reach, *solution.cavity(name))
        self.ratings = ratings._replace(variance=ratings.variance + self.variance)

    def moments(self) -> Moments:
        """Of all the term's effects."""
        old_mean, old_sigma = self.solution.means[self.name], self.solution.sigmas[self.name]
        theta, rated = self.theta, self.block.rated
        mean, sigma = old_mean[:, theta], old_sigma[np.ix_(theta, theta)]
        covariance = self.solution.covariances[self.name][:, theta][:, :, theta]
        others = np.linalg.inv(old_sigma)  # the prior precision of the other effects, given θ
        others[np.ix_(theta, theta)] -= np.linalg.inv(sigma)
        nodes, weights = RULES[len(theta)]
        log_weights = np.log(weights) + np.sum(nodes**2, axis=0) / 2  # less the normal's density
        for _ in range(MOST_PASSES):
            # The scale's nodes come first, and the location's are laid given each of those.
            root = np.linalg.cholesky(covariance[:, ::-1, ::-1])
            points = mean[..., None] + (root @ nodes)[:, ::-1]
            moves = points - old_mean[:, theta, None]
            whole = old_mean[..., None] + self.regression @ moves
            logs = self._log_likelihoods(moves) - np.sum(others @ whole * whole, axis=1) / 2
            before = np.diag(sigma)
            mean, covariance, skew, sigma, log_sd_variance = self._reweigh(
                points, logs + log_weights, sigma
            )
            if np.abs(np.log(np.diag(sigma) / before)).max() < REGRID_CHANGE:
                break
        mean[rated, 1:] -= mean[rated, 1:].mean(axis=0)
        skews = np.zeros_like(old_mean)
        skews[:, theta] = skew
        prior_regression, prior_residual = _conditional(old_sigma, theta)
        return Moments(
            old_mean + np.einsum("ldk,lk->ld", self.regression, mean - old_mean[:, theta]),
            self.residual + self.regression @ covariance @ self.regression.swapaxes(1, 2),
            skews,
            prior_residual + prior_regression @ sigma @ prior_regression.T,
            log_sd_variance,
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
            shrink = np.exp(-2 * move[1:].sum(axis=0))
            logs = self.ratings.log_likelihood(part, location, shrink, self.solution.model.link)
            logs = (logs + variance * gradient**2 / 2) * self.powers[part]
            firsts = np.flatnonzero(np.diff(level, prepend=-1))
            total[:, level[firsts]] += np.add.reduceat(logs, firsts, axis=1)
        return total.T

    def _reweigh(self, points: Floats, logs: Floats, sigma: Floats) -> Moments:
        solution, name, rated = self.solution, self.name, self.block.rated
        prior = solution.model.priors[name].part(self.theta)
        if self.scaled:
            return with_scale(
                points, logs, sigma, prior, rated, partial(solution.joint.widened, name)
            )
        explained = np.sum(1 - solution.covariances[name][:, 0, 0] / solution.sigmas[name][0, 0])
        lost = (1 - prior.left * solution.joint.kept.get(name, 1)) * explained
        return location_alone(points, logs, sigma, prior, rated, lost)


def _conditional(covariance: Floats, given: Ints) -> tuple[Floats, Floats]:
    """The regression of a normal vector on some of its entries, and the covariance that is left."""
    across = covariance[..., given]
    regression = across @ np.linalg.inv(across[..., given, :])
    return regression, covariance - regression @ across.swapaxes(-1, -2)
