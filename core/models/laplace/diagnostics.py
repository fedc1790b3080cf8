"""Cheap checks of a solution: whether it lacks a term, and whether Laplace's method serves."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import special

from ...arrays import Floats
from ..contrasts import RaterContrasts
from ..likelihood import Likelihood, between
from ..links import Scaled
from ..normal import normal_nodes
from ..spec import LIST
from .solution import Solution
from .step import positive_inverse
from .terms import at_ratings, compressed

PROBES = 12  # random vectors that estimate the list test's null distribution
SAMPLED_RATINGS = 4000  # about as many ratings serve to measure the error for each factor
NODES = 12
MOST_FREE_WIDTHS = 11  # categories


@dataclass(frozen=True)
class ScoreTest:
    """A test that the model needs no further term; for a variance, it is one-sided."""

    p: float = 1.0
    variance: float = 0.0  # its estimate after one step of Fisher scoring


def list_test(solution: Solution) -> ScoreTest:
    """The score test for the list term.

    With Q the precision of the items' working residuals, the score is (|M′ρ|² − tr K)/2, where ρ
    holds each item's total of r, and K = M′QM. The statistic |M′ρ|² is referred to a scaled χ² with
    its mean and variance (Satterthwaite 1946), allowing for the parameters that were estimated.
    """
    if "item" not in solution.spec or "participant" not in solution.spec:
        return ScoreTest()
    design, point = solution.design, solution.point
    at, matrix, item = point.modes.likelihood, point.matrix, design.item
    membership = compressed(design.membership(LIST))
    n = membership.shape[1]
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (n, PROBES)) / np.sqrt(PROBES)
    probes = membership @ (np.eye(n) if n <= 2 * PROBES else signs)

    # Z′W has a column for each item, so nothing here needs a row for each rating and probe.
    weight = np.maximum(at.weight, 0)
    by_item = matrix.cross_products(item, design.n_items, weight)
    columns = np.column_stack([np.ones(design.n_items), probes])
    dual = point.solve(by_item @ columns, 1e-3)
    images = np.bincount(item, weight, design.n_items)[:, None] * columns - by_item.T @ dual
    # The thresholds take up a shift of all items, so each column is made orthogonal to that.
    totals = np.bincount(item, at.score, design.n_items)
    images, dual = np.column_stack([images, totals]), np.column_stack([dual, point.modes.u])
    shift = images[:, 1:].sum(axis=0) / images[:, 0].sum()
    images, dual = (x[:, 1:] - np.outer(x[:, 0], shift) for x in (images, dual))
    squares = np.sum((membership.T @ images) ** 2, axis=0)
    statistic, mean = squares[-1], np.sum(probes * images[:, :-1])

    # The other variances' scores are zero under the Laplace objective, but not in this normal
    # approximation, so the efficient score is used.
    covariances, n = point.covariances, solution.problem.fixed.size
    shared = np.einsum("kii->k", covariances.quadratic_forms(dual[:, :-1])) / 2
    regression = positive_inverse(point.information[n:, n:]) @ shared
    others = covariances.gradient(point.inverse.variances, dual[:, -1], dual[:, -1])
    score = (statistic - mean) / 2 + regression @ np.where(covariances.sizes > 1e-4, others, 0)
    information = squares[:-1].sum() / 2 - regression @ shared
    if mean < 1e-6 * np.sum(probes**2) or information <= 0:  # M moves all items alike
        return ScoreTest()
    scale = 2 * information / mean
    p = special.chdtrc(mean / scale, max(mean + 2 * score, 0) / scale)
    return ScoreTest(float(p), float(max(score, 0) / information))


def pair_test(solution: Solution) -> ScoreTest:
    """The score test for the rater-by-item term: whether repeats' residuals go together."""
    design, point = solution.design, solution.point
    if design.pairs.nnz == len(design.item):
        return ScoreTest()
    pair, at = design.factor("pair").level, point.modes.likelihood

    def products(x: Floats) -> float:
        """The sum over every two ratings of one item by one rater."""
        return float(np.sum(np.bincount(pair, x) ** 2) - x @ x) / 2

    # Residuals that share fitted effects are negatively correlated, by their leverage.
    score = products(at.score) + products(at.weight * np.sqrt(point.inverse.leverage))
    variance = max(products(at.score**2), products(at.weight), 1e-12)
    return ScoreTest(float(special.ndtr(-score / np.sqrt(variance))), max(score, 0) / variance)


def spacing_test(solution: Solution) -> ScoreTest:
    """The score test that groups of raters differ in the widths of their categories.

    One stretch for each group stands for the widths of rare categories and their neighbours, and
    for all the widths above 11 categories.
    """
    design, point, fixed = solution.design, solution.point, solution.problem.fixed
    k, at = design.n_categories, point.modes.likelihood
    if design.group is None or k < 3:
        return ScoreTest()
    contrasts = RaterContrasts(design)
    group, n_groups = contrasts.group[design.participant], len(contrasts.names)
    tau = solution.centred_thresholds
    smallest = np.bincount(design.category, minlength=k) * np.bincount(group).min() / len(group)
    free = (sliding_window_view(smallest, 3).min(axis=1) >= 5) & (k <= MOST_FREE_WIDTHS)
    moves = np.tri(k - 1)[:, 1:][:, free]
    moves = moves if free.all() else np.column_stack([moves, tau])
    extra = np.kron(np.eye(n_groups)[:, 1:], moves - moves.mean(axis=0)).reshape(
        n_groups, k - 1, -1
    )
    wider, n = fixed.by_group(group, extra), extra.shape[2]
    information = point.linearised(wider)[0]

    # A width's information goes with its category's count. The expected count is put for the
    # observed one, since the test would otherwise reject too often where a category is rare.
    observed = np.bincount(wider.category, minlength=n_groups * k).reshape(n_groups, k)
    if free.any() and observed.min() < 100:
        category = design.category
        eta = np.where(category > 0, tau[category - 1] - at.lower, tau[0] - at.upper)
        expected = np.eye(n_groups)[group].T @ between(fixed.link.cdf(tau - eta[:, None]))
        each = np.bincount(category, -at.d_lower * at.d_upper, k) / np.maximum(observed.sum(0), 1)
        lacking, widths = ((expected - observed) * each)[:, 1:-1], np.diff(extra, axis=1)
        information[:n, :n] += np.einsum("gk,gki,gkj->ij", lacking, widths, widths)

    regression = information[:n, n:] @ solution.optimum.covariance
    score = point.by_fixed(wider, point.weight_slopes())[:n] - regression @ point.gradient
    efficient = information[:n, :n] - regression @ information[n:, :n]
    return ScoreTest(float(special.chdtrc(n, score @ positive_inverse(efficient) @ score)))


@dataclass(frozen=True)
class LaplaceError:
    """How far one factor's results are from those of exact integration."""

    shift: float  # the root mean square of posterior mean less mode, in conditional SDs
    sd: float  # the relative change in the factor's SD that exact integration calls for


def laplace_errors(solution: Solution) -> dict[str, LaplaceError]:
    """For each term with a single effect, by quadrature over a sample of its levels.

    Each level's effect is integrated with the others held at their modes. The exact score for its
    variance depends on E u², which Laplace's method takes to be mode² + variance − 2·mode·adjoint.
    """
    point, terms, result = solution.point, solution.problem.terms, {}
    at, (nodes, weights) = point.modes.likelihood, normal_nodes(NODES)
    slopes = np.add(*point.weight_slopes())
    modes = terms.split(point.modes.u - point.modes.last_step)
    for t, values in zip(terms.direct, point.matrix.values, strict=True):
        term = terms[t]
        if not term.blocks:
            continue
        every = -(-len(term.level) // SAMPLED_RATINGS)
        sampled = np.flatnonzero(np.bincount(term.level))[::every]
        rows = np.flatnonzero(np.isin(term.level, sampled, kind="table"))
        level, a, mode = (
            np.searchsorted(sampled, term.level[rows]),
            at_ratings(values, rows)[0],
            modes[t][0, sampled],
        )
        variance = 1 / (1 + np.bincount(level, point.weight[rows] * a**2))
        adjoint = -np.bincount(level, slopes[rows] * a**3) * variance**2 / 2

        # The nodes are spread wider than the normal approximation, to reach into a long tail.
        offsets = 1.3 * np.sqrt(variance) * nodes[:, None]
        link = Scaled(at.link.link, at.link.scale[rows]) if isinstance(at.link, Scaled) else at.link
        logs = Likelihood(link, at.lower[rows], at.upper[rows]).shifted(a * offsets[:, level]).log
        logs = np.array([np.bincount(level, row) for row in logs]) - (mode + offsets) ** 2 / 2
        posterior = special.softmax(logs + (nodes**2 / 2 + np.log(weights))[:, None], axis=0)
        shift = np.sum(posterior * offsets, axis=0)
        exact = np.sum(posterior * (mode + offsets) ** 2, axis=0)
        error = np.mean(exact - (mode**2 + variance - 2 * mode * adjoint))
        # One scoring step on log SD, in which a level's information is 2(1 − variance)².
        information = 2 * np.mean((1 - variance) ** 2)
        result[next(iter(term.parts))] = LaplaceError(
            float(np.sqrt(np.mean(shift**2 / variance))),
            float(error / information) if information > 1e-6 else 0.0,
        )
    return result
