"""Tests, conditions, spread and power, against analysis of variance and known truths."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.multitest import multipletests

from likertnorms.core.analysis.effects.inference import holm
from likertnorms.core.analysis.effects.power import resized
from likertnorms.core.analysis.effects.restricted import variance_information
from likertnorms.core.models.laplace.solution import solve
from likertnorms.core.runs.effects import fit_effects

FINE = np.linspace(-5, 5, 20)  # so many even steps that the ratings are nearly the latent values


def codes(effects):
    return [verdict.code for verdict in effects.verdicts]


def test_with_fine_steps_the_tests_are_those_of_raters_means(study):
    frame = study(10, 12, cuts=FINE).drop(columns=["item", "length"])
    frame["a"] = frame.pop("b").map({"u": "x", "v": "y"})  # with a large effect, the unit matters
    options = {"thresholds": "equidistant", "spread": "equal", "item": "(none)", "scale": "1..21"}
    means = frame.pivot_table("rating", ["group", "participant"], "a")
    groups = [own.mean(axis=1) for _, own in means.groupby("group")]
    between = fit_effects(frame, predictor=["a", "group"], **options).coefficients.iloc[1]
    within = fit_effects(frame, predictor="a", **options).coefficients.iloc[0]
    for ours, t in (between, stats.ttest_ind(*groups)), (within, stats.ttest_rel(means.x, means.y)):
        assert ours["t"] == pytest.approx(t.statistic, rel=0.01)
        assert ours["df"] == pytest.approx(t.df, rel=0.03)


def test_the_information_is_that_of_the_dense_formula(study):
    frame = study(8, 8).assign(school=lambda x: x["participant"].str[-1].astype(int) // 2)
    formula = "rating ~ a + (a | participant) + (1 | school) + (1 + b || item)"
    model = fit_effects(frame, formula=formula, spread="equal").fit.model
    solution, variables = solve(model.design, model.spec), model.variables
    v, slopes = np.diag(1 / solution.point.weight), 0
    for group in model.random:
        z, level = variables.columns(group.blocks), variables.factor(group.part.factor).level
        own, same = solution.random[group.name], level[:, None] == level
        v, slopes = v + z @ own.covariance @ z.T * same, slopes + z @ own.slopes @ z.T * same
    x, inverse = np.column_stack([np.ones(64), variables.columns(model.fixed)]), np.linalg.inv(v)
    p = inverse - inverse @ x @ np.linalg.solve(x.T @ inverse @ x, x.T @ inverse)
    products = p @ np.concatenate([slopes, [v]])
    expected = np.einsum("kab,lba->kl", products, products) / 2
    assert_allclose(variance_information(model, solution), expected, rtol=1e-6, atol=1e-8)


def test_a_test_does_not_depend_on_the_order_of_the_levels(study):
    frame = study().assign(c=lambda x: (x["a"] + x["b"]).replace("yv", "xu"))
    renamed = frame.assign(c=frame["c"].replace("xu", "z"))
    first, second = (fit_effects(x, predictor="c", spread="equal").tests for x in (frame, renamed))
    pd.testing.assert_frame_equal(first, second, rtol=5e-3)


def test_holm():
    p = np.random.default_rng(0).random(9) ** 3
    assert_allclose(holm(p), multipletests(p, method="holm")[1])


def test_the_example_interacts_only_in_raw_means(example):
    assert codes(example)[:4] == ["effect", "effect", "no_clear_effect", "raw_interaction_only"]
    overall = example.contrasts[example.contrasts["within"] == ""]
    assert np.all(np.abs(overall["estimate"] - [1.0, -1.4]) < 3 * overall["se"])
    assert_allclose(example.conditions["expected_rating"], example.conditions["M"], atol=0.08)
    assert_allclose(example.conditions.filter(regex=r"^p_\d").sum(axis=1), 1)


def test_simple_slopes_are_those_of_a_nested_formula(study):
    crossed, nested = (
        fit_effects(study(), formula=f"rating ~ {fixed} + (1 | participant)", spread="equal")
        for fixed in ("a*length", "a/length")
    )
    slopes = crossed.contrasts.query("contrast == 'slope' and within != ''")
    assert slopes["within"].tolist() == ["a = x", "a = y"]
    assert_allclose(slopes[["estimate", "se"]], nested.coefficients[["estimate", "se"]][1:], 1e-3)


def test_unequal_spread_is_found_and_allowed_for(study):
    frame = study(32, 24, noise=lambda x: np.where(x["b"] == "u", 1.4, 0.7))
    effects = fit_effects(frame, predictor="b")
    wide, narrow = effects.conditions["latent_SD"]
    assert "unequal_spread" in codes(effects)
    assert 1.4 < wide / narrow < 2.3  # 2, less what a adds to both
    written = fit_effects(frame, formula=effects.formula)
    assert "latent_SD" not in written.conditions
    (remedy,) = next(x for x in written.verdicts if x.code == "spread_ignored").remedies
    allowed = fit_effects(frame, formula=effects.formula, **remedy.change)
    pd.testing.assert_frame_equal(allowed.tests, effects.tests)
    assert "equal_spread" in codes(fit_effects(study(32, 24), predictor="b"))


def test_a_singular_fit_is_an_answer(study):
    effects = fit_effects(study(), predictor=["a", "b"], spread="equal")
    assert effects.summary()["singular"]
    assert "singular_fit" in codes(effects)
    assert np.all(np.isfinite(effects.tests[["F", "df_error", "p"]]))


def test_a_slider(study):
    frame = study(cuts=np.linspace(-4, 4, 100))
    effects = fit_effects(frame.assign(rating=frame["rating"] - 1), predictor="a", scale="0..100")
    in_five = fit_effects(study(), predictor="a").contrasts["estimate"][0]
    assert effects.contrasts["estimate"][0] == pytest.approx(in_five, abs=0.08)
    assert_allclose(effects.conditions["expected_rating"], effects.conditions["M"], atol=1.5)


def test_raters_own_effects_follow_their_ratings(study):
    frame = study(16, 48)
    own = fit_effects(frame, predictor="a", spread="equal").participants.set_index("participant")
    means = frame.pivot_table("rating", "participant", "a")
    assert own["slope_a1"].corr(means.x - means.y) > 0.9
    assert own["intercept"].corr(means.x + means.y) > 0.95


def test_a_resized_design_keeps_its_balance(study):
    effects = fit_effects(study(), predictor=["a", "b", "group"], interact="a:b", spread="equal")
    model = resized(effects, 8, 24)
    values = pd.DataFrame({x.label: own for x, own in model.variables.values.items()})
    assert [model.variables.factor((x,)).n_levels for x in ("participant", "item")] == [8, 24]
    assert set(values.value_counts()) == {24}
    for level in model.responses.participant, model.responses.item:
        assert values[["a", "b"]].assign(level=level).value_counts().nunique() == 1


def test_power_is_near_that_of_a_t_test(study):
    frame = study(80, 1, cuts=np.linspace(-2, 2, 6))[["a", "rating"]]
    effects = fit_effects(frame, predictor="a", spread="equal", power=50, power_raters=[24, 120])
    d = effects.contrasts["estimate"][0]
    expected = [stats.nct.sf(stats.t.isf(0.025, n - 2), n - 2, d * n**0.5 / 2) for n in (24, 120)]
    assert effects.power["power"].tolist() == pytest.approx(expected, abs=0.15)
    none = fit_effects(frame, predictor="a", spread="equal", power=20, power_share=0)
    assert none.power["power_lower"][0] < 0.05
