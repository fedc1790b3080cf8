import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from likertnorms.core.analysis.norms.checks import check_model
from likertnorms.core.analysis.norms.predictive import Misfit
from likertnorms.core.simulation.ratings import simulate_ratings

SIZE = {"n_items": 300, "n_participants": 85, "per_item": 20}


def spoken(norms):
    return {v.topic for v in check_model(norms).verdicts if v.kind != "good"}


@pytest.mark.parametrize(
    ("design", "options"),
    [
        (SIZE, {}),
        ({"n_items": 2000, "per_item": 3}, {}),  # where shrinkage is strong
        (SIZE | {"thresholds": (1.2, 1.8, 2.4, 3)}, {}),
        (SIZE | {"thresholds": np.linspace(-2.5, 2.5, 100)}, {}),
        (SIZE | {"noise": "logistic", "lists": 4}, {"link": "logit"}),
        (SIZE | {"item_scale_sd": 0.3, "participant_scale_sd": 0.3}, {"model": "unequal-variance"}),
        (
            SIZE | {"thresholds": np.outer(np.geomspace(0.4, 2, 85), (-1.8, -0.6, 0.6, 1.8))},
            {"model": "person-thresholds"},
        ),
    ],
)
def test_the_checks_are_quiet_under_the_true_model(review, design, options):
    assert spoken(review(simulate_ratings(**design).frame, **options)) == set()


@pytest.mark.parametrize(
    ("design", "options", "topic"),
    [
        ({"thresholds": (-2, -0.2, 0.2, 2)}, {"thresholds": "equidistant"}, "Responses overall"),
        ({"item_scale_sd": 0.4}, {}, "Mean–SD pattern"),
        ({"item_scale_sd": 0.6}, {}, "Items"),
        ({"participant_scale_sd": 0.4}, {}, "Raters"),
    ],
)
def test_the_checks_speak_up_where_the_model_is_wrong(review, design, options, topic):
    assert topic in spoken(review(simulate_ratings(**SIZE, **design).frame, **options))


def test_slips_show_along_the_scale(review):
    frame, rng = simulate_ratings(**SIZE, item_sd=1.5).frame, np.random.default_rng(1)
    slips = rng.random(len(frame)) < 0.2
    frame.loc[slips, "rating"] = rng.integers(1, 6, slips.sum())
    assert "Responses along the scale" in spoken(review(frame))


def test_a_polarising_item_and_a_wild_rater_fit_worst(review):
    frame = simulate_ratings(**SIZE).frame
    odd = (frame["item"] == 7) | (frame["participant"] == 11)
    frame.loc[odd, "rating"] = np.resize([1, 5], odd.sum())
    checks = check_model(review(frame))
    assert checks.worst_items().iloc[0][["item", "model_fit"]].tolist() == ["7", "erratic"]
    assert checks.worst_participants()["participant"].iloc[0] == "11"
    assert checks.worst_participants()["model_fit"].tolist() == ["erratic"] + ["acceptable"] * 9


@given(st.lists(st.floats(0, 0.03), min_size=1, max_size=30))
def test_poor_fits_are_scipys_false_discoveries(p):
    n = np.array([0] + [10] * len(p))
    poor = Misfit(n, np.where(n > 0, 2, np.nan), np.array([np.nan, *p])).poor
    adjusted = false_discovery_control(p)
    clear = np.abs(adjusted - 0.01) > 1e-12
    assert not poor[0]
    assert np.array_equal(poor[1:][clear], (adjusted <= 0.01)[clear])
