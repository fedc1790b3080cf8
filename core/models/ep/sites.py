"""What one rating says about the effects behind it: the moments of its tilted distribution.

With r for how far a bound reaches from its category's anchor, in widths, the two bounds are

    (−η + r · exp(ω)) · exp(t).

A vector over the predictors has a row for each, and a column for each rating. A matrix has two
axes before the ratings'.
"""

from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from ...arrays import Floats
from ..likelihood import Likelihood
from ..links import Cauchit, Link, Probit
from ..normal import normal_nodes

Rule = tuple[Floats, Floats]  # nodes of a standard normal, with a row a dimension; and weights
LINK_NODES, LINK_WEIGHTS = (x[:, None, None] for x in normal_nodes(16))  # for η, unless probit
# Cauchy noise is normal noise over |z|, for a standard normal z. These nodes are even in log |z|.
CAUCHY_PRECISIONS = np.exp(np.arange(-9, 1.6, 0.5))[:, None, None]
CAUCHY_WEIGHTS = CAUCHY_PRECISIONS * np.exp(-(CAUCHY_PRECISIONS**2) / 2) / np.sqrt(2 * np.pi)
MAX_SHIFT = 4.0  # cavity SDs: a longer shift comes from a step that overshot


class Quadrature:
    """A rating's cavity as nodes for t and ω, at each of which η is normal.

    The nodes are centred on the marginal means, which lie `shift` from the cavity's.
    """

    def __init__(self, marginal: Floats, shift: Floats, cavity: Floats, rule: Rule):
        self.nodes, weights = rule
        self.weights, self.loadings = weights[:, None], []
        self.predictors, offsets = list(marginal[:, None]), []
        for j, nodes in enumerate(self.nodes[:, :, None], 1):  # a Cholesky factor, with η last
            sd = np.sqrt(np.maximum(cavity[j, j], 0) + 1e-12)
            loading, offset = cavity[j] / sd, shift[j] / sd
            loading[1:j], loading[j] = 0, sd
            cavity, shift = cavity - loading * loading[:, None], shift - loading * offset
            for k in (0, *range(j, len(cavity))):
                self.predictors[k] = self.predictors[k] + loading[k] * nodes
            self.weights = self.weights * np.exp(-offset * (nodes + offset / 2))
            self.loadings.append(loading)
            offsets.append(offset)
        self.offsets = np.reshape(offsets, (-1, shift.shape[1]))
        self.predictors[0] = self.predictors[0] - shift[0]
        self.variance = np.maximum(cavity[0, 0], 0)  # of η, at a node
        self.noise = np.exp(-2 * self.predictors[1]) if len(marginal) == 3 else np.ones((1, 1))

    def by_predictors(self, derivatives: Floats) -> Floats:
        """From derivatives by η and the nodes' standard normals, along the first axis."""
        result = derivatives.copy()
        for j, loading in reversed(list(enumerate(self.loadings, 1))):
            for k in (0, *range(j + 1, len(result))):
                result[j] -= loading[k] * result[k]
            result[j] /= loading[j]
        return result


def product_rule(*counts: int) -> Rule:
    """Gauss–Hermite's, with these numbers of nodes in each dimension."""
    rules = [normal_nodes(count) for count in counts]
    nodes, weights = (np.array(list(product(*(rule[k] for rule in rules)))) for k in (0, 1))
    return nodes.T, weights.prod(axis=1)


RULES = product_rule(), product_rule(5), product_rule(5, 3)  # by the random predictors after η


class Tilted(NamedTuple):
    """log Z, a rating's log-likelihood averaged over its cavity, and its derivatives."""

    log: Floats
    gradient: Floats  # g, by the cavity's means of all the predictors
    curvature: Floats  # H, minus the Hessian over the random predictors; often indefinite
    weights: Floats  # a positive stand-in for the curvature, over all the predictors
    by_omega: Floats  # g's last row, as the mean of the likelihood's own derivative


def tilt(link: Link, marginal: Floats, shift: Floats, cavity: Floats, reach: Floats) -> Tilted:
    """The cavity covers the random predictors, and its mean is `marginal` less `shift`."""
    at = Quadrature(marginal, shift, cavity, RULES[len(cavity) - 1])
    n_random, probit = len(cavity), isinstance(link, Probit)
    unit = 1 / np.sqrt(at.noise + at.variance * probit)
    spans = reach[:, None] * (np.exp(at.predictors[-1]) * unit)
    bounds = spans - at.predictors[0] * unit
    if probit:  # η's variance simply adds to the noise
        one = Likelihood(link, *bounds)
        log, first = one.log, np.array([one.d_lower, one.d_upper])
        second = -bounds * first
    else:
        log, first, second = _averaged_over_eta(link, bounds, np.sqrt(at.variance) * unit)

    top = log.max(axis=0)
    share = at.weights * np.exp(log - top)
    total = share.sum(axis=0)
    share /= total
    average = partial(_dot, share)

    # The derivatives by a node's standard normal z are those of its density: E[z], and 1 − Var(z).
    score = -(first[0] + first[1]) * unit
    means = np.vstack([average(score), at.nodes @ share])
    curvature = means * means[:, None]
    curvature[0, 0] -= average((second[0] + second[1]) * unit**2)
    curvature[0, 1:] = curvature[1:, 0] = curvature[0, 1:] - at.nodes @ (share * score)
    curvature[1:, 1:] += np.eye(n_random - 1)[..., None] - (at.nodes * at.nodes[:, None]) @ share
    curvature = at.by_predictors(at.by_predictors(curvature).swapaxes(0, 1))
    means[1:] += at.offsets
    gradient = at.by_predictors(means)
    by_omega = average(first[0] * spans[0] + first[1] * spans[1])
    if n_random < len(marginal):
        gradient = np.vstack([gradient, by_omega])

    mid = len(share) // 2
    unit, noise, spans = (x[..., x.shape[-2] // 2, :] for x in (unit, at.noise, spans))
    by_t = [bounds[:, mid] * (noise * unit**2)] if len(marginal) == 3 else []
    moves = np.array([np.broadcast_to(-unit, bounds[:, mid].shape), *by_t, spans])
    weights = _gauss_newton(moves, first[:, mid], second[:, mid] * link.log_concave)
    # The marginal mean includes the rating's own shift, so the curvature by it is larger.
    weights /= np.maximum(1 - cavity[0, 0] * weights[0, 0], 0.05)
    if not link.log_concave:  # where the likelihood is convex, a full Newton step would overshoot
        size = np.abs(curvature[0, 0])
        weights[0, 0] = np.maximum(weights[0, 0], size / np.maximum(1 - cavity[0, 0] * size, 0.2))
    if n_random == len(marginal):  # a wide category's far bound may be felt only at the outer nodes
        weights[-1, -1] = np.maximum(weights[-1, -1], curvature[-1, -1])
    return Tilted(top + np.log(total), gradient, curvature, weights, by_omega)


def _mixture(link: Link, bounds: Floats, sd: Floats) -> tuple[Link, Floats, Floats, Floats]:
    """The noise plus a normal η, as a mixture: a link, its bounds, their unit and weights."""
    if isinstance(link, Cauchit):  # its peak is too narrow for nodes, but it is a mix of normals
        unit = 1 / np.sqrt(CAUCHY_PRECISIONS**-2 + sd**2)
        return Probit(), bounds[:, None] * unit, unit, CAUCHY_WEIGHTS
    return link, bounds[:, None] - LINK_NODES * sd, np.ones(1), LINK_WEIGHTS


def averaged_log_mass(link: Link, bounds: Floats, sd: Floats) -> Floats:
    """log Z alone, under a link other than probit."""
    link, moved, _, weights = _mixture(link, bounds, sd)
    return logsumexp(link.log_mass(*moved), axis=0, b=weights)


def _averaged_over_eta(link: Link, bounds: Floats, sd: Floats) -> tuple[Floats, Floats, Floats]:
    """log Z, and Z's first and second derivatives by each bound as shares of Z."""
    link, moved, unit, weights = _mixture(link, bounds, sd)
    log = logsumexp(link.log_mass(*moved), axis=0, b=weights)
    density = weights * unit * np.exp(link.log_pdf(moved) - log)
    density[0] *= -1
    return log, density.sum(axis=1), (density * unit * link.log_pdf_slope(moved)).sum(axis=1)


def _gauss_newton(moves: Floats, first: Floats, second: Floats) -> Floats:
    """The curvature through the two bounds, which each predictor moves at the rates `moves`.

    It is positive where the link is log-concave. The part from `second` has expectation zero, so
    for other links it can be left out.
    """
    gradient, weighted = moves[:, 0] * first[0] + moves[:, 1] * first[1], moves * second
    return gradient * gradient[:, None] - np.einsum("ibn,jbn->ijn", weighted, moves)


def _dot(x: Floats, y: Floats) -> Floats:
    """Summed over the rows, for every rating."""
    return np.einsum("jn,jn->n", x, y)


def subtract_precision(a: Floats, b: Floats, most: Floats | float) -> tuple[Floats, Floats]:
    """(A⁻¹ − B)⁻¹, which needs no inverse of A, and the determinant of I − AB.

    It takes a site out of a marginal, and turns a curvature into a site. Where AB has an eigenvalue
    over `most` the result would be improper or nearly so, and B is scaled down.
    """
    ab = _product(a, b)
    largest = ab[0, 0].copy()
    if len(a) > 1:
        largest = np.sqrt(np.abs(np.einsum("ijn,jin->n", ab, ab)))  # an upper bound
        doubtful = largest > most
        largest[doubtful] = np.linalg.eigvals(ab[..., doubtful].T).real.max(axis=1)
    ab *= most / np.maximum(largest, most)
    # Gauss–Jordan elimination solves (I − AB)X = A for all the ratings at once.
    rows = np.concatenate([np.eye(len(a))[..., None] - ab, a], axis=1)
    determinant = np.ones(a.shape[2])
    for j, row in enumerate(rows):
        determinant *= row[j]
        row[j + 1 :] /= row[j]
        for other in (*rows[:j], *rows[j + 1 :]):
            other[j + 1 :] -= other[j] * row[j + 1 :]
    return rows[:, len(a) :], determinant


def _product(a: Floats, b: Floats) -> Floats:
    return np.einsum("ijn,jkn->ikn", a, b)


def mean_shift(cavity: Floats, gradient: Floats) -> Floats:
    """V g: how far a rating draws its predictors from the cavity's mean."""
    shift = times(cavity, gradient)
    squared = _dot(shift, gradient)  # in SDs of the cavity
    return shift * (MAX_SHIFT / np.sqrt(np.maximum(squared, MAX_SHIFT**2)))


def times(matrix: Floats, vector: Floats) -> Floats:
    """A matrix times a vector, for every rating."""
    return np.einsum("ijn,jn->in", matrix, vector)
