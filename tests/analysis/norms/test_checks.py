import numpy as np
import pytest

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


def test_a_poor_fit_is_large_and_survives_the_false_discovery_rate():
    """With four tests at 1%, the ordered p-values are held to 0.0025, 0.005, 0.0075 and 0.01."""
    n, ratio = np.array([0, 9, 9, 9, 9]), np.array([np.nan, 2, 1.1, 2, 2])
    poor = Misfit(n, ratio, np.array([np.nan, 0.004, 0.001, 0.009, 0.5])).poor
    assert poor.tolist() == [False, True, False, False, False]


def test_a_verdict_is_a_finding_whose_texts_are_fields(review):
    frame = simulate_ratings(**SIZE, thresholds=(-2, -0.2, 0.2, 2)).frame
    checks = check_model(review(frame, thresholds="equidistant"))
    found = checks.verdicts[0]
    assert (found.code, found.caution, found.fields["label"]) == ("check_responses", True, "3")
    assert found.with_texts(lambda text: "x").headline.startswith("Raters chose 'x' less often")
    assert found.text == f"{found.headline} {found.detail}"
    assert len(repr(checks).splitlines()) == 5


def test_what_the_model_adjusts_for_is_no_misfit(review):
    simulated, rng = simulate_ratings(**SIZE), np.random.default_rng(1)
    frame = simulated.frame.assign(late=rng.choice(["no", "yes"], len(simulated.frame)))
    latent = (
        simulated.u[frame["item"]]
        + simulated.v[frame["participant"]]
        + 2 * (frame["late"] == "yes")
    )
    frame["rating"] = 1 + np.searchsorted([-1, 0.3, 1.6, 3], latent + rng.normal(size=len(frame)))
    norms = review(frame, adjust="late")
    assert spoken(norms) == set()
    assert norms.reliability.split_half == pytest.approx(norms.reliability.model, abs=0.015)
