"""Norms by group and slopes, against clmm and against known truths."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from likertnorms.core import fit_norms
from likertnorms.core.findings import InputError
from likertnorms.core.settings.model import MODELS

REFERENCE = Path(__file__).parents[2] / "reference"


@pytest.fixture(scope="module")
def frame():
    return pd.read_csv(REFERENCE / "groups.csv")


@pytest.fixture(scope="module")
def study():
    """Three groups and an age, with each item's true effects."""
    rng = np.random.default_rng(0)
    item, rater = np.divmod(np.arange(40 * 120), 120)
    means = rng.normal(size=(40, 1)) + rng.normal([0, 0.5, -0.4], 0.4, (40, 3))
    slopes, age = rng.normal(0.01, 0.03, 40), rng.integers(18, 70, 120)
    latent = means[item, rater % 3] + slopes[item] * (age - age.mean())[rater]
    latent += rng.normal(0, 0.3, 120)[rater] + rng.normal(size=len(item))
    rating = 1 + np.searchsorted([-1.8, -0.6, 0.6, 1.8], latent)
    table = {"participant": rater, "item": item, "rating": rating, "age": age[rater]}
    return pd.DataFrame(table).assign(site=np.array([*"abc"])[rater % 3]), means, slopes


def assert_recovers(table, name, truth):
    assert np.corrcoef(table[name], truth)[0, 1] > 0.8
    assert np.mean((table[f"{name}_lower"] < truth) & (truth < table[f"{name}_upper"])) > 0.85


def test_agrees_with_clmm(frame):
    clmm = json.loads((REFERENCE / "groups_clmm.json").read_text())
    norms = fit_norms(frame, group="group")
    ours, summary = norms.items["difference_b_minus_a"].to_numpy(), norms.summary()
    assert np.corrcoef(ours, clmm["differences"])[0, 1] > 0.999
    assert ours == pytest.approx(clmm["differences"], abs=0.05)
    first = norms.items["group_a_latent_M"]
    assert (first - first.mean()).to_numpy() == pytest.approx(clmm["first_group"], abs=0.05)
    assert ours == pytest.approx((norms.items["group_b_latent_M"] - first).to_numpy())
    overall = summary["overall_differences"]["b_minus_a"]
    assert overall["estimate"] == pytest.approx(clmm["overall"], abs=0.01)
    assert overall["estimate_se"] == pytest.approx(clmm["overall_se"], rel=0.05)
    spread = summary["difference_sds"]["b_minus_a"]["estimate"]
    assert spread == pytest.approx(clmm["difference_sd"], rel=0.05)
    assert summary["log_likelihood"] == pytest.approx(clmm["log_likelihood"], abs=1)


@pytest.mark.parametrize("model", MODELS)
def test_groups_and_a_slope_combine_under_every_model(study, model):
    frame, means, slopes = study
    norms = fit_norms(frame, group="site", slope="age", model=model)
    assert_recovers(norms.items, "slope", slopes)
    assert_recovers(norms.items, "difference_c_minus_b", means[:, 2] - means[:, 1])
    assert_recovers(norms.items, "group_b_latent_M", means[:, 1] - means.mean())
    assert norms.items["expected_rating"].to_numpy() == pytest.approx(norms.items["M"], abs=0.12)
    assert norms.fit.slopes.centre == pytest.approx(frame["age"].mean())


def test_a_slope_is_in_the_numbers_own_unit(study):
    years = fit_norms(study[0], slope="age").items
    months = fit_norms(study[0].assign(age=12 * study[0]["age"] + 1e6), slope="age").items
    assert 12 * months["slope"].to_numpy() == pytest.approx(years["slope"], abs=1e-6)
    assert months["latent_M"].to_numpy() == pytest.approx(years["latent_M"], abs=1e-5)


@pytest.mark.parametrize("model", ["equal-variance", "unequal-variance"])
def test_each_of_several_slopes_has_its_own_columns(study, model):
    frame = study[0].assign(height=study[0]["participant"] % 7)
    norms = fit_norms(frame, group="site", slope=["height", "age"], model=model)
    assert_recovers(norms.items, "slope_age", study[2])
    assert norms.items["slope_height"].abs().max() < 0.1
    assert norms.summary()["slope_centre"] == pytest.approx(
        frame[["height", "age"]].mean().to_dict()
    )
    assert norms.items["expected_rating"].to_numpy() == pytest.approx(norms.items["M"], abs=0.12)
    with pytest.raises(InputError, match="can't be told apart"):
        fit_norms(frame.assign(height=2 * frame["age"]), slope=["height", "age"], model=model)


def test_group_thresholds_take_up_the_overall_difference(frame):
    shared, own = (fit_norms(frame, group="group", group_thresholds=x) for x in (False, True))
    groups = own.fit.groups
    assert groups.overall is None
    assert groups.differences.value.mean() == pytest.approx(0, abs=0.005)
    shift = np.diff(groups.thresholds.value, axis=0).mean()
    assert shift == pytest.approx(-shared.fit.groups.overall.value[0], abs=0.05)
    assert any(note.caution and "no overall difference" in note.text for note in own.notes)


def test_two_categories(frame):
    binary = fit_norms(frame.assign(rating=(frame["rating"] > 3).astype(int)), group="group")
    full = fit_norms(frame, group="group")
    assert binary.items["difference_b_minus_a"].corr(full.items["difference_b_minus_a"]) > 0.7


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": "group", "link": "logit", "model": "unequal-variance"}, "probit"),
        ({"group_thresholds": True}, "need a column"),
        ({"group": "group", "slope": "coded"}, "can't be told from the differences"),
    ],
)
def test_refusals_have_remedies_that_work(frame, options, message):
    frame = frame.assign(coded=(frame["group"] == "b") * 10)
    with pytest.raises(InputError, match=message) as refusal:
        fit_norms(frame, **options)
    assert refusal.value.remedies
    for remedy in refusal.value.remedies:
        assert fit_norms(frame, **options | remedy.change).items["latent_M"].notna().all()
