"""Where the optimiser starts: from the ratings alone, or from an earlier solution."""

from itertools import permutations

import numpy as np
from scipy import sparse

from ...arrays import Floats
from ..design import Factor
from ..links import LINKS
from ..normal import normal_scores
from .covariance import Covariances
from .objective import Problem
from .terms import RandomTerm, RandomTerms

Start = tuple[Floats, Covariances, Floats]  # the fixed parameters, the covariances and u
LEAST_SHARE = 0.01  # of the latent variance, for any one effect


def starting_values(problem: Problem) -> Start:
    """From a regression and an analysis of variance of each category's normal score."""
    fixed, terms, normal = problem.fixed, problem.terms, LINKS["probit"]
    counts = np.bincount(fixed.category, minlength=fixed.n_categories) + 0.5
    shares = counts / counts.sum()
    below = np.cumsum(shares)[:-1]
    scores = normal_scores(counts)
    kept = shares @ scores**2  # the share of the latent variance that the categories keep
    y = scores[fixed.category] / kept
    y -= y.mean()
    beta = y @ fixed.x / len(y)
    y -= fixed.x @ beta

    explained, b = _shares(terms, y)
    total = sum(x.sum() for x in explained) + beta @ beta
    stretch = fixed.link.sd / np.sqrt(max(1 - total, 0.15))

    # Between the normal's quantiles and the link's, as the effects make up more of the variance.
    tau = normal.quantile(below) * stretch
    if fixed.link.log_concave:
        tau += fixed.link.quantile(below) - normal.quantile(below) * fixed.link.sd
    parameters = np.zeros(fixed.size)
    parameters[fixed.alpha] = np.linalg.lstsq(fixed.structure, tau)[0]
    parameters[fixed.beta] = beta * stretch
    covariances = Covariances.of(terms, [np.diag(x) * stretch**2 for x in explained])
    return parameters, covariances, standardised(covariances, b * stretch)


def _shares(terms: RandomTerms, y: Floats) -> tuple[list[Floats], Floats]:
    """The variance in y that each effect of each term explains, and the effects' predictions."""
    explained, b = [np.zeros(term.width) for term in terms], np.zeros(terms.size)
    effects, direct = terms.split(b), [t for t in terms.direct if terms[t].blocks]
    # A host's means hold its multiple-membership term, so they are kept from the other terms.
    others = y
    if terms.member:
        host = terms[terms.host]
        means = _one_way(host, 0, y)[1]
        explained[terms.member][0] = _shared_variance(terms[terms.member].membership, means)
        others = y - means[host.level]
    for t in direct:
        explained[t][0], effects[t][0] = _one_way(terms[t], 0, y if t == terms.host else others)
        if t == terms.host and terms.member:
            explained[t][0] = max(explained[t][0] - explained[terms.member][0], LEAST_SHARE)
    # A factor's means include those of any factor that it is nested in.
    for t, s in permutations(sorted(direct, key=lambda t: terms[t].n_levels), 2):
        fine, coarse = Factor(terms[t].level, terms[t].n_levels), terms[s].level
        if terms[s].n_levels < fine.n_levels and fine.is_constant(coarse):
            explained[t][0] = max(explained[t][0] - explained[s][0], LEAST_SHARE)
            effects[t][0] -= effects[s][0, coarse[fine.representatives]]
    if any(term.width > 1 for term in terms):
        y = y - sum(effects[t][0, terms[t].level] * terms[t].columns[0] for t in direct)
        for t in direct:
            for j in range(1, terms[t].width):
                explained[t][j], effects[t][j] = _one_way(terms[t], j, y)
    return explained, b


def _one_way(term: RandomTerm, effect: int, y: Floats) -> tuple[float, Floats]:
    """One effect's variance and predictions, as if it were the only one."""
    z = term.columns[effect]
    n, total = (np.bincount(term.level, z * x, term.n_levels) for x in (z * np.ones_like(y), y))
    rated = n > 0
    between = np.sum(total[rated] ** 2 / n[rated])
    within = (y @ y - between) / max(len(y) - rated.sum(), 1)
    variance = np.clip((between - (rated.sum() - 1) * within) / len(y), LEAST_SHARE, 0.8)
    return variance, total / (n + (within + 1e-3) / variance)


def _shared_variance(membership: sparse.csr_array, means: Floats) -> float:
    """The slope of two levels' product of means on their entry of MM′."""
    own = (membership**2).sum(axis=1)
    products = np.sum((means @ membership) ** 2) - own @ means**2
    # The squared entries of MM′ are summed through a few random vectors.
    probes = np.random.default_rng(0).choice([-1.0, 1.0], (len(means), 8))
    squares = np.sum((membership @ (membership.T @ probes) - own[:, None] * probes) ** 2) / 8
    return float(np.clip(products / (squares + 1e-9), LEAST_SHARE, 0.8))


def standardised(covariances: Covariances, b: Floats) -> Floats:
    """u = Λ⁻¹b, less any part of b along which there is next to no variance."""
    along = covariances.terms.transformed([root.T for root in covariances.roots], b)
    return along / (covariances.per_effect**2 + 1e-4)
