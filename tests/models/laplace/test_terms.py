"""Models with predictors against R's ordinal::clmm; tests/reference/clmm_terms.R has its values."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from likertnorms.core import FitError, InputError, fit_norms
from likertnorms.core.models.design import Design, Factor, Predictor
from likertnorms.core.models.laplace.solution import solve
from likertnorms.core.models.spec import INTERCEPT, Effect, ModelSpec, Term

REFERENCE = Path(__file__).parents[2] / "reference"
DESIGNS = pd.read_csv(REFERENCE / "clmm_terms.csv").eval("ab = a * b")
DESIGNS["c"] = DESIGNS.c.astype(str)
CASES = [json.loads(line) for line in (REFERENCE / "clmm_terms.jsonl").read_text().splitlines()]


def columns(values):
    """A number as it is, and a category in sum coding."""
    if pd.api.types.is_numeric_dtype(values):
        return values.to_numpy(float)[:, None]
    level, levels = pd.factorize(values, sort=True)
    return np.vstack([np.eye(len(levels) - 1), -np.ones(len(levels) - 1)])[level]


def model(frame, fixed, random, link="probit", thresholds="flexible"):
    levels = {name: pd.factorize(frame[name])[0] for name in frame.columns.drop("rating")}
    factors = {name: Factor(level, level.max() + 1) for name, level in levels.items()}
    values, category = np.unique(frame.rating, return_inverse=True)
    design = Design(
        item=levels["item"],
        participant=levels["participant"],
        category=category,
        positions=np.arange(len(values)),
        n_items=factors["item"].n_levels,
        n_participants=factors["participant"].n_levels,
        factors=factors,
        predictors={f"_{name}": Predictor(columns(frame[name]), ()) for name in fixed},
    )

    def effects(names):
        return tuple(Effect(f"_{name}") for name in names)

    terms = [Term(name, name, (INTERCEPT, *effects(slopes))) for name, slopes in random.items()]
    return design, ModelSpec((Term("fixed", None, effects(fixed)), *terms), link, thresholds)


def standard_errors(solution):
    places = slice(len(solution.thresholds), solution.variance_parameters.start)
    return np.sqrt(np.diag(solution.covariance))[places]


def sds(solution, name):
    return np.sqrt(np.diag(solution.random[name].covariance))


def study(name):
    return DESIGNS[DESIGNS.design == name]


@pytest.mark.parametrize("r", CASES, ids=lambda r: f"{r['design']}-{r['link']}")
def test_simulated_experiments(r):
    ours = solve(*model(study(r["design"]), r["fixed"], r["random"], r["link"], r["thresholds"]))
    assert ours.log_likelihood == pytest.approx(r["log_likelihood"], abs=1e-3)
    assert_allclose(ours.coefficients, r["coefficients"], atol=2e-3, rtol=0)
    assert_allclose(ours.thresholds, r["tau"], atol=2e-3, rtol=0)
    assert_allclose(standard_errors(ours), r["se"], rtol=0.03)
    for name, theirs in r["sds"].items():
        sigma = ours.random[name].covariance
        if r["random"][name] == ["c"]:  # clmm gives a category's random slopes in treatment coding
            recoding = np.array([[1, 1, 0], [0, -1, 1], [0, -2, -1]])
            sigma = recoding @ sigma @ recoding.T
        assert_allclose(np.sqrt(np.diag(sigma)), theirs, atol=2e-3)


FACTORIAL = ["structure", "length", "both"]
AGGRESSION = ["anger", "gender", "behaviour", "situation", "mode"]


@pytest.mark.parametrize(
    ("name", "fixed", "random"),
    [
        ("factorial", FACTORIAL, {"participant": FACTORIAL, "item": FACTORIAL}),
        ("factorial_intercepts", FACTORIAL, {"participant": [], "item": []}),
        ("aggression", AGGRESSION, {"participant": ["mode"], "item": []}),
    ],
)
def test_shared_references(shared, name, fixed, random):
    r = json.loads((shared / "reference" / f"{name}_clmm.json").read_text())
    if name == "aggression":
        frame = pd.read_csv(shared / "data" / "aggression.csv")
    else:
        frame = pd.read_csv(shared / "reference" / "factorial.csv")
        frame["both"] = columns(frame.structure) * columns(frame.length)
    ours = solve(*model(frame, fixed, random))
    assert ours.log_likelihood == pytest.approx(r["log_likelihood"], abs=1e-3)
    assert_allclose(ours.coefficients, list(r["coefficients"].values()), atol=2e-3, rtol=0)
    assert_allclose(standard_errors(ours), list(r["standard_errors"].values()), rtol=0.03)
    for factor, theirs in r["sds"].items():
        assert_allclose(sds(ours, factor), list(theirs.values()), atol=2e-3)


def test_plain_norms_by_group_are_clmms():
    r = json.loads((REFERENCE / "groups_clmm.json").read_text())
    norms = fit_norms(REFERENCE / "groups.csv", group="group", plain=True)
    fit, order = norms.fit, np.argsort(norms.items.item.astype(int).to_numpy())
    assert fit.log_likelihood == pytest.approx(r["log_likelihood"], abs=1e-3)
    assert fit.groups.overall.value == pytest.approx(r["overall"], abs=2e-3)
    assert fit.groups.overall.se == pytest.approx(r["overall_se"], rel=0.03)
    assert fit.groups.difference_sds.value == pytest.approx(r["difference_sd"], abs=2e-3)
    assert_allclose(fit.groups.differences.value[order, 0], r["differences"], atol=2e-3)


def test_a_singular_fit_is_an_answer():
    slopes = ["a", "b", "ab"]
    solution = solve(*model(study("no_slopes"), slopes, {"participant": slopes, "item": slopes}))
    for term in solution.random.values():
        assert term.singular
        assert np.linalg.matrix_rank(term.covariance) == term.rank
        assert np.linalg.matrix_rank(term.modes) == term.rank


def test_a_predictors_origin_and_unit_change_nothing():
    frame, random = study("square"), {"participant": ["x"], "item": []}
    first = solve(*model(frame, ["x"], random))
    second = solve(*model(frame.assign(x=2000 + 10 * frame.x), ["x"], random))
    assert second.log_likelihood == pytest.approx(first.log_likelihood, abs=1e-5)
    assert_allclose(10 * standard_errors(second), standard_errors(first), rtol=1e-3)
    assert_allclose(second.thresholds - 2000 * second.coefficients, first.thresholds, atol=1e-4)


def test_a_warm_start_reaches_the_same_fit_sooner():
    frame, random = study("ragged"), {"participant": ["a"], "item": ["a"]}
    cold = solve(*model(frame, ["a", "x"], random))
    again = solve(cold.design, cold.spec, start=cold)
    assert again.convergence.iterations <= 2 < cold.convergence.iterations
    smaller = model(frame, ["a"], random)
    warm = solve(*smaller, start=cold)
    assert warm.log_likelihood == pytest.approx(solve(*smaller).log_likelihood, abs=1e-5)


def test_confounded_predictors_are_refused():
    frame = study("square")
    with pytest.raises(InputError, match="fixed by the others"):
        solve(*model(frame.assign(b=2 * frame.a + 1), ["a", "b"], {"item": []}))


@pytest.mark.filterwarnings("error")
def test_a_scale_that_runs_off_is_a_fit_error():
    frame = study("square")
    frame = frame.assign(rating=frame.rating.where(frame.a > 0, 3))
    design, spec = model(frame, ["a"], {})
    scale = Term("scale", None, (Effect("_a", "log scale"),))
    with pytest.raises(FitError):
        solve(design, replace(spec, link="cloglog").with_terms(scale))
