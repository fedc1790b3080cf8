"""Groups, predictors, items that groups answer differently, and several response scales."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from likertnorms.core import InputError, held_out_check, score_questionnaire


def notes(scores):
    return {note.code: note.text for note in scores.notes}


@pytest.fixture(scope="module")
def data(designs):
    """Age goes with the first trait alone, and group b gives s1_0 higher answers."""
    data, rng = designs.study(3, 500, scales=2, items=6, lean_sd=0.2), np.random.default_rng(0)
    answers = data.answers
    answers["age"] = 40 + 10 * (0.5 * data.traits[:, 0] + np.sqrt(0.75) * rng.normal(size=500))
    answers["job"] = rng.choice(["cook", "judge", "nurse"], 500)
    answers.loc[answers["group"] == "b", "s1_0"] = (answers["s1_0"] + (rng.random(500) < 0.7)).clip(
        1, 5
    )
    answers.loc[:19, "age"] = np.nan
    return data


@pytest.fixture(scope="module")
def adjusted(data):
    return score_questionnaire(data.answers, data.key, group="group", predictor=["age", "job"])


def test_sums_coefficients_are_those_of_least_squares(adjusted, data):
    frame = data.answers.assign(y=adjusted.persons["s0_sum"])
    theirs = smf.ols("y ~ group + job + age", frame).fit(cov_type="HC2", use_t=True)
    ours = adjusted.coefficients.query("scale == 's0'").set_index("term")
    for term, name in {"age": "age", "job: nurse − cook": "job[T.nurse]"}.items():
        expected = theirs.params[name], theirs.bse[name], theirs.pvalues[name]
        assert ours.loc[term, ["sum_estimate", "sum_se", "sum_p"]].tolist() == pytest.approx(
            expected
        )
    assert adjusted.group_differences.loc[0, ["N_first", "N_second"]].tolist() == [230, 250]
    assert "20 people" in notes(adjusted)["incomplete_predictors"]


def test_a_traits_coefficient_is_free_of_unreliability(adjusted, data):
    age = adjusted.coefficients.query("term == 'age'").set_index("scale")
    true = data.answers["age"].corr(pd.Series(data.traits[:, 0]))
    assert age.loc["s0", "beta"] == pytest.approx(true, abs=0.06)
    assert age.loc["s0", "beta"] > age.loc["s0", "sum_beta"] + 0.03
    assert age.loc["s1", "lower"] < 0 < age.loc["s1", "upper"]


def test_an_item_that_groups_answer_differently_is_named(adjusted):
    found = adjusted.item_differences.query("differs")
    assert found[["item", "highest", "lowest"]].to_numpy().tolist() == [["s1_0", "b", "a"]]
    assert "s1_0" in notes(adjusted)["items_differ"]


def test_like_answers_get_like_scores_in_any_group(data):
    answers = data.answers.iloc[::5].reset_index(drop=True)
    answers.loc[99, data.key["item"]] = answers.loc[0, data.key["item"]]
    answers.loc[50:53, "group"] = "c"
    scores = score_questionnaire(answers, data.key, group="group")
    twins = scores.persons.filter(like="latent").loc[[0, 99]]
    assert twins.iloc[0].tolist() == pytest.approx(twins.iloc[1].tolist(), abs=2e-4)
    assert "'c'" in notes(scores)["small_groups"]
    a, b = (scores.persons.loc[answers["group"] == name, "s0_sum"] for name in "ab")
    pooled = np.sqrt(((len(a) - 1) * a.var() + (len(b) - 1) * b.var()) / (len(a) + len(b) - 2))
    row = scores.group_differences.iloc[0]
    assert row["sum_d"] == pytest.approx((b.mean() - a.mean()) / pooled)
    assert row["sum_p"] == pytest.approx(stats.ttest_ind(a, b, equal_var=False).pvalue, abs=0.01)


def test_the_notes_say_what_the_correction_changed(scores):
    said = next(note.text for note in scores.notes if note.code == "correction")
    assert "south less north on calm goes from 0.3" in said
    assert "no longer clear" in said
    assert "north has more lean to the low end than south" in notes(scores)["style_differs"]


def test_predictors_that_follow_from_each_other_are_refused(data):
    answers = data.answers.assign(born=2020 - data.answers["age"])
    with pytest.raises(InputError, match="can't be told apart"):
        score_questionnaire(answers, data.key, predictor=["age", "born"])


def test_a_group_that_skipped_a_scale_is_not_compared_on_it(data):
    answers = data.answers.iloc[::5].copy()
    answers.loc[answers["group"] == "b", answers.columns.str.startswith("s1")] = pd.NA
    table = score_questionnaire(answers, data.key, group="group").group_differences
    assert table[["d", "p", "sum_d"]].notna().to_numpy().tolist() == [[True] * 3, [False] * 3]


def test_a_battery_of_five_four_and_two_point_scales(designs):
    options = {"people": 400, "items": 6, "correlation": 0.5, "stretch_sd": 0.3}
    cuts = designs.FIVE, np.array([-1.0, 0, 1]), np.array([0.0])
    parts = [designs.study(0, thresholds=one, **options) for one in cuts]
    answers = pd.concat([x.answers.filter(like=f"s{j}_") for j, x in enumerate(parts)], axis=1)
    key = parts[0].key.assign(range=np.repeat(["1..5", "1..4", "1..2"], 6))
    scores = score_questionnaire(answers, key)
    truth, latent = (pd.DataFrame(x) for x in (parts[0].traits, scores.columns("latent")))
    assert (
        truth.corrwith(latent) > truth.corrwith(pd.DataFrame(scores.columns("sum"))) - 0.01
    ).all()
    assert scores.correlations["latent"].mean() == pytest.approx(0.5, abs=0.1)
    assert {"threshold_4", "threshold_3_set2", "threshold_1_set3"} <= set(scores.persons)
    assert (held_out_check(scores).table["gain"] > 0).all()
