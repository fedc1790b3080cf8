"""Where the optimiser starts: from the ratings alone, or from an earlier solution."""

import numpy as np

from ...arrays import Floats
from ..links import LINKS
from ..normal import normal_scores
from .covariance import Covariances
from .objective import Problem

Start = tuple[Floats, Covariances, Floats]  # the fixed parameters, the covariances and u
OTHER_VARIANCE = 0.1  # for a slope, or a term that an analysis of variance says nothing about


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

    # The intercepts of the two largest terms get their share of the variance, and its predictions.
    explained, b = np.zeros(len(terms)), np.zeros(terms.size)
    for t in [t for t in terms.direct[:2] if terms[t].blocks]:
        term = terms[t]
        n = np.bincount(term.level, term.columns[0] ** 2, term.n_levels)
        total, rated = np.bincount(term.level, term.columns[0] * y, term.n_levels), n > 0
        between = np.sum(total[rated] ** 2 / n[rated])
        within = (y @ y - between) / max(len(y) - rated.sum(), 1)
        explained[t] = np.clip((between - (rated.sum() - 1) * within) / len(y), 0.01, 0.8)
        terms.split(b)[t][0] = total / (n + (within + 1e-3) / explained[t])
    stretch = fixed.link.sd / np.sqrt(max(1 - explained.sum() - beta @ beta, 0.15))

    # Between the normal's quantiles and the link's, as the effects make up more of the variance.
    tau = normal.quantile(below) * stretch
    if fixed.link.log_concave:
        tau += fixed.link.quantile(below) - normal.quantile(below) * fixed.link.sd
    parameters = np.zeros(fixed.size)
    parameters[fixed.alpha] = np.linalg.lstsq(fixed.structure, tau)[0]
    parameters[fixed.beta] = beta * stretch
    matrices = [OTHER_VARIANCE * fixed.link.sd**2 * np.eye(term.width) for term in terms]
    for t in np.flatnonzero(explained).tolist():
        matrices[t][0, 0] = explained[t] * stretch**2
    covariances = Covariances.of(terms, matrices)
    return parameters, covariances, standardised(covariances, b * stretch)


def standardised(covariances: Covariances, b: Floats) -> Floats:
    """u = Λ⁻¹b, less any part of b along which there is next to no variance."""
    along = covariances.terms.transformed([root.T for root in covariances.roots], b)
    return along / (covariances.per_effect**2 + 1e-4)
