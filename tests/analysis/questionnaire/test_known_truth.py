"""One seed of the known-truth benchmark's main designs, and mirt's estimates of items.

One study is noisier than the benchmark's means. The bounds are about three standard errors, and
well inside what sum scores or the paper's model give.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from likertnorms.core import score_questionnaire


@pytest.fixture
def judged(benchmark, designs):
    return lambda name, **changes: benchmark("truth").judge(designs.DESIGNS[name](0, **changes))


def test_uneven_items_do_not_inflate_correlations(judged):
    found = judged("uneven items", people=600)
    assert abs(found["correlation_error"]) < 0.08
    assert found["r_gain"] > -0.01


@pytest.mark.parametrize("name", ["unequal forms", "forms with no common item"])
def test_people_who_answered_different_items_are_on_one_scale(judged, name):
    found = judged(name, people=400, scales=2)
    assert found["null_sum"] < -0.7
    assert abs(found["null_d"]) < 0.15
    assert abs(found["null_exported"]) < 0.15


def test_a_difference_is_neither_shrunk_nor_leaked_to_a_neighbouring_scale(judged):
    found = judged("neighbouring scales")
    assert found["d_ratio"] == pytest.approx(1, abs=0.12)
    assert abs(found["null_d"]) < 0.09
    assert abs(found["null_exported"]) < 0.08


@pytest.mark.parametrize("name", ["b avoids the midpoint", "b is noisier"])
def test_the_items_show_the_unit_so_that_style_makes_no_difference(judged, name):
    found = judged(name)
    assert found["unit_known"]
    assert abs(found["unit_error"]) < 0.2
    assert abs(found["null_d"]) < 0.1
    assert abs(found["null_exported"]) < 0.1


def test_a_group_may_have_a_unit_of_its_own(designs):
    data = designs.DESIGNS["b uses the ends, noise varies"](0)
    scores = score_questionnaire(data.answers, data.key, group="group")
    assert scores.group_differences["sum_d"].mean() > 0.18
    assert abs(scores.group_differences["d"].mean()) < 0.12
    assert "groups_own_units" in {note.code for note in scores.notes}


def test_intervals_span_both_units_where_the_items_are_alike(designs):
    data = designs.study(0, 400, difficulty=0, level=1.2, thresholds_b=0.6 * designs.FIVE)
    scores = score_questionnaire(data.answers, data.key, group="group")
    plain = score_questionnaire(data.answers, data.key, group="group", plain=True)
    table = scores.group_differences
    assert not scores.unit_known
    assert (plain.group_differences["p"] < 0.01).all()
    assert (table["p"] > 0.05).all()
    assert ((table["d_lower"] < 0) & (plain.group_differences["d"] < table["d_upper"])).all()


@pytest.mark.parametrize("name", ["30 people", "30 people, four items"])
def test_small_studies_get_scores_about_as_good_as_sums(benchmark, designs, name):
    found = [benchmark("truth").judge(designs.DESIGNS[name](seed)) for seed in range(3)]
    assert np.mean([one["r_gain"] for one in found]) > -0.015


def test_without_styles_items_agree_with_mirt(benchmark):
    mirt = benchmark("mirt")
    theirs = json.loads(
        (Path(__file__).parents[2] / "reference/questionnaire_mirt.json").read_text()
    )
    data = mirt.without_styles()
    scores = score_questionnaire(data.answers, data.key)
    apart = (mirt.our_items(scores) - mirt.in_our_terms(theirs, data.key)).abs().max()
    assert apart["difficulty"] < 0.15
    assert apart["loading"] < 0.1
    assert scores.correlations["latent"][0] == pytest.approx(
        abs(theirs["correlation"][0][1]), abs=0.02
    )
