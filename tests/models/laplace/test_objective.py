"""The Laplace objective and its algebra against plain dense formulations."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg

from likertnorms.core.models.design import Design, Factor, Predictor
from likertnorms.core.models.laplace.covariance import Covariances
from likertnorms.core.models.laplace.fit import norms
from likertnorms.core.models.laplace.objective import Laplace, Problem
from likertnorms.core.models.laplace.schur import DenseRows, SparseRows
from likertnorms.core.models.laplace.solution import solve
from likertnorms.core.models.laplace.start import starting_values
from likertnorms.core.models.links import LINKS
from likertnorms.core.models.spec import ITEM, LIST, PAIR, PARTICIPANT, Effect, ModelSpec, Term
from likertnorms.core.simulation.ratings import simulate_ratings

X, W = Effect("x"), Effect("w")
FAMILY = Term("family", "family")
MODELS = {
    "none": (Term("fixed", None, (X,)),),
    "one factor": (ITEM.adding(X),),
    "plain": (ITEM, PARTICIPANT),
    "slopes": (Term("fixed", None, (X, W)), ITEM.adding(X, W), PARTICIPANT.adding(X)),
    "uncorrelated": (replace(ITEM.adding(X), covariance="diagonal"), Term("w", "item", (W,))),
    "scale": (Term("fixed", None, (X, Effect("w", "log scale"))), ITEM, PARTICIPANT),
    "three factors": (ITEM, PARTICIPANT, FAMILY.adding(X)),
    "list": (ITEM, PARTICIPANT, LIST),
    "list and slopes": (ITEM.adding(X), PARTICIPANT.adding(W), FAMILY, LIST),
    "pair": (Term("fixed", None, (X,)), ITEM, PARTICIPANT, LIST, PAIR),
    "pair and slopes": (ITEM.adding(X), PARTICIPANT, PAIR),
}
SHAPES = {"more items": (40, 12, 5), "more raters": (10, 44, 16)}


def design_of(frame):
    values, category = np.unique(frame.rating, return_inverse=True)
    item, rng = frame.item.to_numpy(), np.random.default_rng(0)
    x, w = rng.normal(1, 2, (len(item), 1)), rng.integers(2, size=(len(item), 1)) - 0.5
    return Design(
        item=item,
        participant=frame.participant.to_numpy(),
        category=category,
        positions=np.arange(len(values)),
        n_items=item.max() + 1,
        n_participants=frame.participant.max() + 1,
        factors={"family": Factor(item // 3, item.max() // 3 + 1)},
        predictors={"x": Predictor(x, ("x",)), "w": Predictor(w, ("w",))},
    )


def with_repeats(*size, lists=1):
    frame = simulate_ratings(*size, lists=lists).frame
    return design_of(frame.sample(frac=1.3, replace=True, random_state=0))


def objective(design, spec, approximate=False):
    """The objective as a function of θ, and a θ at which no covariance is diagonal."""
    problem = Problem(design, spec)
    fixed, covariances, u = starting_values(problem)

    def at(theta):
        own = Covariances(problem.terms, theta[len(fixed) :])
        return Laplace(problem, theta[: len(fixed)], own, u, 1e-9, approximate)

    return at, np.concatenate([fixed + 0.05, covariances.parameters + 0.03])


def differences(function, theta, h):
    steps = h * np.eye(len(theta))
    return np.array([(function(theta + s) - function(theta - s)) / (2 * h) for s in steps])


def check_gradient(at, theta):
    numerical = differences(lambda theta: at(theta).value, theta, 1e-5)
    assert_allclose(at(theta).gradient, numerical, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize("structure", ["flexible", "symmetric", "equidistant"])
def test_gradient_under_each_link(link, structure):
    design = design_of(simulate_ratings(20, 14, 12).frame)
    check_gradient(*objective(design, ModelSpec(MODELS["scale"], link, structure)))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("model", MODELS)
def test_gradient_of_each_model(model, shape):
    check_gradient(*objective(with_repeats(*SHAPES[shape]), ModelSpec(MODELS[model])))


@pytest.mark.parametrize("model", ["plain", "slopes", "three factors"])
def test_gradient_of_the_block_diagonal_approximation(model):
    check_gradient(*objective(with_repeats(40, 12, 5), ModelSpec(MODELS[model]), approximate=True))


@pytest.mark.parametrize("size", [(40, 12, 5, 1), (10, 44, 16, 2), (90, 75, 3, 3), (220, 70, 2, 1)])
@pytest.mark.parametrize("model", MODELS)
def test_inverse_and_solutions(model, size):
    at, theta = objective(with_repeats(*size[:3], lists=size[3]), ModelSpec(MODELS[model]))
    point = at(theta)
    identity = np.eye(point.problem.terms.size)
    a = point.matrix.times(identity)
    h = a.T @ (point.weight[:, None] * a) + identity
    truth, g = np.linalg.inv(h), np.random.default_rng(0).normal(size=len(h))
    assert point.inverse.log_det == pytest.approx(np.linalg.slogdet(h)[1])
    assert_allclose(point.inverse.leverage, np.sum(a @ truth * a, axis=1), atol=1e-12)
    places = point.problem.terms.split(np.arange(len(h)))
    for ours, own in zip(point.inverse.variances, places, strict=True):
        assert_allclose(ours, truth[own[:, None], own[None]], atol=1e-12)
    assert_allclose(point.solve(g), truth @ g, atol=1e-8)
    assert_allclose(point.modes.hessian.solve(g, 1e-10), truth @ g, atol=1e-8)


def test_each_kind_of_block_is_reached():
    def kinds(*size, lists=1):
        problem = Problem(with_repeats(*size, lists=lists), ModelSpec(MODELS["plain"]))
        return [type(part) for block in problem.pattern.blocks for part in block.parts]

    assert kinds(40, 12, 5) == [DenseRows]
    assert SparseRows in kinds(220, 70, 2)
    assert len(kinds(90, 75, 3, lists=3)) > 1


@pytest.mark.parametrize(
    ("simulated", "model"),
    [
        (simulate_ratings(25, 16, 14, [k / 5 for k in range(-10, 10)], seed=6), "plain"),
        (simulate_ratings(400, 160, 4, (0.8,), seed=1), "plain"),
        (simulate_ratings(30, 20, 10, seed=1), "scale"),
    ],
    ids=["slider", "sparse binary", "scale"],
)
def test_standard_errors_match_the_full_hessian(simulated, model):
    design, spec = design_of(simulated.frame), ModelSpec(MODELS[model])
    solution, (at, _) = solve(design, spec), objective(design, spec)
    hessian = differences(lambda theta: at(theta).gradient, solution.point.theta, 1e-4)
    n = solution.problem.fixed.size
    truth = np.sqrt(np.diag(np.linalg.inv(hessian)))
    assert_allclose(np.sqrt(np.diag(solution.optimum.covariance))[:n], truth[:n], rtol=0.01)


@pytest.mark.parametrize("size", [(60, 18, 4), (18, 90, 9)], ids=SHAPES)
def test_an_items_mean_includes_its_list_and_family(size):
    simulated = simulate_ratings(*size, lists=3, item_sd=0.5, participant_sd=0.3)
    frame = simulated.frame
    raised = frame.rating + frame.item * 3 // size[0] + frame.item // 3 % 2
    design = design_of(frame.assign(rating=raised))
    solution = solve(design, ModelSpec((ITEM, PARTICIPANT, FAMILY, LIST)))
    phi = {name: term.covariance.item() for name, term in solution.random.items()}
    assert phi["list"] > 0.01 < phi["family"]

    # The same model, with one covariance matrix for the items' whole means.
    n, rated = design.n_items, (design.pairs > 0).toarray()
    m = rated / rated.sum(axis=1, keepdims=True) * np.sqrt(np.median(rated.sum(axis=1)))
    same_family = np.arange(n)[:, None] // 3 == np.arange(n) // 3
    items = phi["item"] * np.eye(n) + phi["list"] * m @ m.T + phi["family"] * same_family
    prior = linalg.block_diag(items, phi["participant"] * np.eye(design.n_participants))
    z = np.hstack([np.eye(n)[design.item], np.eye(design.n_participants)[design.participant]])
    at = solution.point.modes.likelihood
    posterior = prior @ np.linalg.inv(np.eye(len(prior)) + z.T * at.weight @ z @ prior)
    centring, ours = np.eye(n) - 1 / n, norms(solution).items
    assert_allclose(ours.value, centring @ (prior @ z.T @ at.score)[:n], atol=0.01)
    assert_allclose(ours.se**2, np.diag(centring @ posterior[:n, :n] @ centring), rtol=0.01)


def test_covariance_slopes_match_a_numerical_derivative():
    design, spec = with_repeats(40, 30, 12), ModelSpec(MODELS["slopes"])
    solution, (at, _) = solve(design, spec), objective(design, spec)
    fixed, theta = solution.problem.fixed, solution.point.theta

    def variances(theta):
        inverse = np.linalg.inv(at(theta).information[: fixed.size, : fixed.size])
        return np.diag(fixed.to_original @ inverse @ fixed.to_original.T)[-2:]

    steps = 1e-5 * solution.point.directions(True)[:, -len(solution.covariance_slopes) :].T
    numerical = np.array([variances(theta + step) - variances(theta) for step in steps])
    ours = steps[:, fixed.size :] @ np.einsum("kii->ki", solution.covariance_slopes)[:, -2:]
    assert_allclose(ours, numerical, atol=0.05 * np.abs(numerical).max())
