"""The Laplace objective and the crossed algebra against plain dense formulations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from likertnorms.core.models.design import Design
from likertnorms.core.models.laplace.crossed import FACTORS, Crossed, Hessian
from likertnorms.core.models.laplace.fit import fit_equal_variance
from likertnorms.core.models.laplace.newton import variance_parameters
from likertnorms.core.models.laplace.objective import Laplace, Modes, Problem
from likertnorms.core.models.laplace.schur import DenseBlock, SparseBlock
from likertnorms.core.models.links import LINKS
from likertnorms.core.models.thresholds import structure_matrix
from likertnorms.core.settings import Settings
from likertnorms.core.simulation.ratings import simulate_ratings


def design_of(frame):
    values, category = np.unique(frame.rating, return_inverse=True)
    return Design(
        item=frame.item.to_numpy(),
        participant=frame.participant.to_numpy(),
        category=category,
        positions=np.arange(len(values)),
        n_items=frame.item.max() + 1,
        n_participants=frame.participant.max() + 1,
    )


def objective(design, link, structure, approximate=False):
    crossed = Crossed(design, FACTORS)
    matrix = structure_matrix(design.n_categories - 1, structure)
    problem = Problem(crossed, design.category, LINKS[link], matrix)

    def at(theta):
        modes = Modes(problem, theta, np.zeros(sum(crossed.sizes)), 1e-9)
        return Laplace(problem, theta, modes, approximate)

    return at


@pytest.mark.parametrize("approximate", [False, True])
@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize(
    ("structure", "alpha"),
    [("flexible", [-2, -0.5, 0.4, 1.9]), ("symmetric", [0.1, 2, 0.5]), ("equidistant", [-2, 1.2])],
)
def test_gradient(link, structure, alpha, approximate):
    at = objective(design_of(simulate_ratings(20, 14, 12).frame), link, structure, approximate)
    theta = np.array([*alpha, 0.3, 0.2])
    steps = 1e-5 * np.eye(len(theta))
    numerical = [(at(theta + step).value - at(theta - step).value) / 2e-5 for step in steps]
    assert_allclose(at(theta).gradient, numerical, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(
    "simulated",
    [
        simulate_ratings(25, 16, 14, [k / 5 for k in range(-10, 10)], seed=6),
        simulate_ratings(400, 160, 4, (0.8,), seed=1),
    ],
    ids=["slider", "sparse binary"],
)
def test_standard_errors_match_the_full_hessian(simulated):
    design = design_of(simulated.frame)
    fit, at = fit_equal_variance(design, Settings()), objective(design, "probit", "flexible")
    sds = np.array([fit.sd("item_sd"), fit.sd("participant_sd")])
    theta = np.concatenate([fit.thresholds.value, variance_parameters(sds**2)])
    steps = 1e-4 * np.eye(len(theta))
    hessian = [(at(theta + step).gradient - at(theta - step).gradient) / 2e-4 for step in steps]
    assert_allclose(fit.thresholds.se, np.sqrt(np.diag(np.linalg.inv(hessian)))[:-2], rtol=0.01)


@given(
    shape=st.sampled_from([(6, 30, 9, 1), (300, 90, 2, 1), (200, 120, 3, 2), (120, 80, 2, 40)]),
    seed=st.integers(0, 99),
)
def test_inverse_and_solutions(shape, seed):
    *size, lists = shape
    frame = simulate_ratings(*size, lists=lists, seed=seed).frame
    repeated = frame.sample(frac=1.2, replace=True, random_state=seed)
    crossed, rng = Crossed(design_of(repeated), FACTORS), np.random.default_rng(seed)
    weight = rng.uniform(0.1, 1, len(repeated))
    precision = crossed.per_level(rng.uniform(0.3, 3, 2))
    z = np.column_stack([crossed.at_ratings(unit) for unit in np.eye(len(precision))])
    h = z.T @ (weight[:, None] * z) + np.diag(precision)
    hessian = Hessian(crossed, weight, precision)
    inverse, truth, g = hessian.invert(approximate=False), np.linalg.inv(h), rng.normal(size=len(h))
    assert inverse.log_det == pytest.approx(np.linalg.slogdet(h)[1])
    assert_allclose(inverse.variance, np.diag(truth))
    assert_allclose(inverse.leverage, np.sum(z @ truth * z, axis=1))
    assert_allclose(hessian.solve(g, 1e-10, inverse), truth @ g, atol=1e-8)
    assert_allclose(hessian.solve(g, 1e-10), truth @ g, atol=1e-8)


def test_each_kind_of_block_is_reached():
    def kinds(*size, lists=1):
        design = design_of(simulate_ratings(*size, lists=lists).frame)
        return [type(block) for block in Crossed(design, FACTORS).blocks]

    assert kinds(6, 30, 9) == [DenseBlock]
    assert kinds(300, 90, 2) == [SparseBlock]
    assert len(kinds(200, 120, 3, lists=2)) == 2
