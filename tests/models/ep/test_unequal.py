"""The unequal-variance model, against brms and against known truths."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from likertnorms.core import fit_norms
from likertnorms.core.findings import FitError, InputError
from likertnorms.core.models.ep import solver
from likertnorms.core.models.ep.region import item_region
from likertnorms.core.simulation.ratings import simulate_ratings

REFERENCE = Path(__file__).parents[2] / "reference"
SDS = ("item_sd", "item_scale_sd", "participant_sd", "participant_scale_sd")


def unequal(frame, **options):
    return fit_norms(frame, model="unequal-variance", **options)


def beside(table, path):
    return pd.read_csv(path, index_col=0).loc[table.iloc[:, 0].astype(int)].reset_index()


def assert_agrees(table, mean, mean_sd, log_precision, log_precision_sd):
    assert np.corrcoef(table["latent_M"], mean)[0, 1] > 0.999
    assert np.corrcoef(-np.log(table["latent_SD"]), log_precision)[0, 1] > 0.99
    assert np.median(table["latent_M_se"] / mean_sd) == pytest.approx(1, abs=0.06)
    width = np.log(table["latent_SD_upper"] / table["latent_SD_lower"]) / 3.92
    assert np.median(width / log_precision_sd) == pytest.approx(1, abs=0.06)


@pytest.fixture(scope="module")
def skewed():
    return unequal(pd.read_csv(REFERENCE / "skewed.csv"))


def test_agrees_with_brms_at_the_floor(skewed):
    assert np.mean(skewed.ratings.value == 1) >= 0.75
    assert np.mean(skewed.items["M"] == 1) >= 1 / 6
    items = beside(skewed.items, REFERENCE / "skewed_brms.csv")
    assert_agrees(skewed.items, items["u"], items["u_sd"], items["a"], items["a_sd"])
    raters = beside(skewed.participants, REFERENCE / "skewed_brms_raters.csv")
    assert_agrees(skewed.participants, raters["v"], raters["v_sd"], raters["b"], raters["b_sd"])

    brms, table = json.loads((REFERENCE / "skewed_brms.json").read_text()), skewed.parameters
    mean, sd = (np.array(list(brms[part].values())) for part in ("mean", "sd"))
    assert tuple(table["parameter"][4:]) == SDS
    assert np.all(np.abs(table["estimate"] - mean) < sd / 2)
    assert table["estimate_se"].to_numpy() == pytest.approx(sd, rel=0.25)


def test_agrees_with_brms_on_the_papers_simulation(shared):
    norms = unequal(pd.read_csv(shared / "reference/unequal.csv"))
    items = beside(norms.items, shared / "reference/unequal_brms.csv")
    assert_agrees(norms.items, items["u"], items["u_sd"], items["a"], items["a_sd"])
    assert [norms.fit.sd(name) for name in SDS] == pytest.approx([0.9, 0.51, 1.03, 0.52], abs=0.05)


def test_floor_items_have_skewed_intervals_and_regions(skewed):
    floor = np.flatnonzero(skewed.items["M"] == 1)
    ours, brms = skewed.items.iloc[floor], beside(skewed.items, REFERENCE / "skewed_brms.csv")
    for end in ("lower", "upper"):
        apart = ours[f"latent_M_{end}"] - brms[f"u_{end}"].iloc[floor]
        assert abs(apart.mean()) < 0.12

    region = item_region(skewed.fit, floor[0])
    by_mean, by_sd = region.density.sum(axis=0), region.density.sum(axis=1)
    mean = by_mean @ region.means
    assert mean == pytest.approx(ours["latent_M"].iloc[0], abs=0.03)
    assert by_sd @ np.log(region.sds) == pytest.approx(np.log(ours["latent_SD"].iloc[0]), abs=0.02)
    assert region.means[by_mean.argmax()] > mean + 0.1
    held = [region.density[region.density >= height].sum() for height in region.levels((0.5, 0.89))]
    assert held == pytest.approx([0.89, 0.5], abs=0.01)


def test_intervals_cover_the_truth():
    hits = []
    for seed in range(12):
        study = simulate_ratings(item_scale_sd=0.5, participant_scale_sd=0.5, seed=seed)
        fit = unequal(study.frame).fit
        pairs = (
            (fit.items, study.u - study.u.mean()),
            (fit.item_sds, np.exp(study.a.mean() - study.a)),
        )
        hits.append([np.mean((one.lower < truth) & (truth < one.upper)) for one, truth in pairs])
    assert np.mean(hits, axis=0) == pytest.approx([0.95, 0.95], abs=0.02)


def test_columns_and_summary(skewed):
    assert list(skewed.items.columns[4:11]) == [
        *("latent_M", "latent_M_se", "latent_M_lower", "latent_M_upper"),
        *("latent_SD", "latent_SD_lower", "latent_SD_upper"),
    ]
    assert skewed.items["latent_M"].mean() == pytest.approx(0, abs=1e-12)
    assert np.log(skewed.items["latent_SD"]).mean() == pytest.approx(0, abs=1e-12)
    summary = json.loads(json.dumps(skewed.summary(), allow_nan=False))
    assert summary["log_likelihood_approximation"] == "expectation propagation"
    assert len(pickle.dumps(skewed.fit)) < len(pickle.dumps(skewed.fit.design)) + 40_000


@pytest.mark.parametrize(("spread", "told_apart"), [(0.0, False), (0.5, True)])
def test_says_when_sds_cannot_be_told_apart(spread, told_apart):
    norms = unequal(simulate_ratings(item_scale_sd=spread, participant_scale_sd=0.3).frame)
    assert norms.fit.sds_told_apart == norms.summary()["sds_told_apart"] == told_apart
    assert set(norms.items["latent_SD_note"] == "") == {told_apart}
    assert any("SDs apart" in note.text for note in norms.notes) != told_apart
    assert not any("correlate only" in note.text for note in norms.notes)


def test_many_items_with_one_sd_keep_their_intervals():
    fit = unequal(simulate_ratings(2000, 100, 8).frame).fit
    assert 0.01 < fit.sd("item_scale_sd") < 0.15


def test_cautions_when_raters_keep_to_the_middle():
    cuts = np.outer(np.resize([1, 1, 6], 60), [-2.5, -1.5, -0.5, 0.5, 1.5, 2.5])
    frame = simulate_ratings(40, 60, 60, cuts, item_sd=0.4, participant_sd=0.3).frame
    frame.loc[(frame["item"] == 0) & (frame["participant"] % 3 < 2), "rating"] = 7
    assert any(note.caution and "correlate only" in note.text for note in unequal(frame).notes)


def test_predictions_match_new_raters():
    study = simulate_ratings(6, 1500, 1500, item_scale_sd=0.5, participant_scale_sd=0.4, seed=3)
    observed = pd.crosstab(study.frame["item"], study.frame["rating"], normalize="index")
    predicted = unequal(study.frame).fit.item_probabilities()
    assert predicted == pytest.approx(observed.to_numpy(), abs=0.03)


def test_raters_with_one_rating_get_no_effects():
    frame = simulate_ratings(20, 40, 40, participant_sd=0, item_scale_sd=0.5).frame
    norms = unequal(frame.assign(participant=range(len(frame))))
    assert list(norms.fit.sds) == ["item_sd", "item_scale_sd"]
    assert norms.participants[["latent_M", "latent_SD"]].isna().all(axis=None)
    assert item_region(norms.fit, 0).density.sum() == pytest.approx(1)


@pytest.mark.parametrize("model", ["unequal-variance", "person-thresholds"])
@pytest.mark.parametrize(
    ("options", "change", "message"),
    [
        ({"link": "logit"}, {}, "probit link.*link=.logit"),
        ({"thresholds": "symmetric", "effects": "item"}, {}, "flexible thresholds and both"),
        ({}, {"rating": lambda frame: 1 + (frame["rating"] > 2)}, "three or more categories"),
        ({}, {"item": lambda frame: range(len(frame))}, "rated more than once"),
    ],
)
def test_refusals_have_remedies_that_work(model, options, change, message):
    frame = simulate_ratings(12, 10, 10).frame.assign(**change)
    with pytest.raises(InputError, match=message) as refusal:
        fit_norms(frame, model=model, **options)
    assert refusal.value.remedies
    for remedy in refusal.value.remedies:
        assert len(fit_norms(frame, **{"model": model} | options | remedy.change).items) >= 12


def test_no_result_without_convergence(monkeypatch):
    monkeypatch.setattr(solver, "MOST_SWEEPS", 2)
    with pytest.raises(FitError, match="didn't converge"):
        unequal(simulate_ratings(12, 10, 10).frame)
