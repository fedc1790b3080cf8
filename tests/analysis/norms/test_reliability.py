import json

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from likertnorms.core import fit_norms, progress
from likertnorms.core.analysis import parallel as repeats
from likertnorms.core.analysis.norms import consistency
from likertnorms.core.analysis.norms.checks import check_model
from likertnorms.core.analysis.norms.consistency import halve_ratings, split_consistency
from likertnorms.core.analysis.norms.locations import Locations
from likertnorms.core.analysis.norms.reliability import full_length
from likertnorms.core.analysis.norms.verdicts import (
    linking_verdict,
    screening_verdict,
    study_verdicts,
)
from likertnorms.core.export.norms.methods import methods_paragraph
from likertnorms.core.findings import InputError
from likertnorms.core.models.laplace.fit import fit as fit_by_laplace
from likertnorms.core.models.laplace.linear import fit_linear
from likertnorms.core.settings.model import LINKS
from likertnorms.core.simulation.designs import DESIGNS
from likertnorms.core.simulation.ratings import simulate_ratings


def r2(norms, simulated, column="latent_M"):
    truth = simulated.u[norms.items["item"].astype(int)]
    return np.corrcoef(norms.items[column], truth)[0, 1] ** 2


@pytest.mark.parametrize(
    ("design", "options"),
    [
        ({"n_items": 400, "n_participants": 120, "per_item": 20}, {}),
        ({"n_items": 1500, "n_participants": 105, "per_item": 5}, {}),
        ({"n_items": 840, "n_participants": 120, "per_item": 10, "lists": 12}, {"plain": True}),
        ({"n_items": 1000, "per_item": 14, "thresholds": (1.2, 1.8, 2.4, 3)}, {}),
        ({"n_items": 700, "per_item": 10, "noise": "logistic"}, {"link": "logit"}),
        ({"n_items": 500, "per_item": 14, "item_scale_sd": 0.3}, {"model": "unequal-variance"}),
        ({"n_items": 700, "per_item": 10}, {"model": "person-thresholds"}),
    ],
)
def test_reliability_is_the_squared_correlation_with_the_truth(review, design, options):
    simulated = simulate_ratings(**design)
    norms = review(simulated.frame, **options)
    summary, truth = norms.summary(), r2(norms, simulated)
    assert summary["split_half_reliability"] == pytest.approx(truth, abs=0.03)
    assert summary["model_reliability"] == pytest.approx(truth, abs=0.03)


def test_unequal_numbers_of_ratings_are_allowed_for(review):
    simulated = simulate_ratings(1500, 100, 24)
    frame = simulated.frame
    norms = review(frame[frame.groupby("item").cumcount() < np.where(frame["item"] % 3, 3, 24)])
    assert norms.reliability.split_half == pytest.approx(r2(norms, simulated), abs=0.03)
    assert norms.reliability.split_half_raw == pytest.approx(r2(norms, simulated, "M"), abs=0.04)
    short = norms.items_short_of(0.9)
    assert set(short["item"].astype(int)) >= {item for item in range(1500) if item % 3}
    assert (short["N"] == 3).mean() > 0.97
    assert (short["more_ratings"] > 0).all()


@given(st.floats(0.01, 0.99), st.integers(1, 50), st.booleans())
def test_equal_halves_give_spearman_brown(r, n, shrunken):
    stepped = full_length(r, np.full((2, 9), n), np.full(9, 2 * n), shrunken=shrunken)
    assert stepped == pytest.approx(2 * r / (1 + r), abs=1e-6)


@pytest.mark.parametrize("link", LINKS)
def test_the_halves_solver_finds_the_fits_own_modes(review, link):
    fit = review(simulate_ratings(60, 40, 12).frame, link=link, plain=True).fit
    np.testing.assert_allclose(Locations.of(fit).item_modes(60, 40), fit.items.value, atol=0.02)


def test_the_order_of_the_rows_changes_nothing(review):
    frame = simulate_ratings(60, 40, 8, lists=2).frame
    one, other = (
        review(rows).reliability for rows in (frame, frame.sample(frac=1, random_state=0))
    )
    assert one.split_half == pytest.approx(other.split_half, abs=1e-4)


def test_a_study_of_the_planned_size_reaches_the_target(review):
    needed = review(simulate_ratings(1000, 70, 5).frame).summary()["ratings_per_item_for_target"]
    planned = simulate_ratings(1000, 14 * needed, needed, seed=1)
    assert r2(review(planned.frame), planned) == pytest.approx(0.9, abs=0.02)


def test_lists_are_linked_by_one_shared_item(review):
    frame = simulate_ratings(60, 30, 10, lists=3).frame
    assert "3 lists" in linking_verdict(review(frame)).headline
    anchor = pd.DataFrame({"participant": range(30), "item": 99, "rating": 3})
    assert linking_verdict(review(pd.concat([frame, anchor]))).kind == "good"


@pytest.mark.parametrize(
    ("design", "options", "reason"),
    [
        ((30, 1, 1), {}, "no item effects"),
        ((3, 20, 20), {}, "at least 5 items"),
        ((30, 10, 10), {"effects": "participant"}, "no item effects"),
    ],
)
def test_a_missing_figure_has_its_reason(review, design, options, reason):
    summary = review(simulate_ratings(*design).frame, **options).summary()
    assert summary["split_half_reliability"] is None
    assert reason in summary["reliability_missing_because"]


@given(
    st.integers(1, 25),
    st.integers(1, 12),
    st.integers(1, 6),
    st.sampled_from([2, 3, 7, 101]),
    st.sampled_from([0, 1, 4]),
    st.sampled_from([0, 2]),
    st.integers(0, 99),
)
def test_awkward_designs_get_figures_or_reasons(review, items, raters, each, k, sd, shift, seed):
    cuts = np.linspace(-2, 2, k + 1)[1:-1] + shift
    frame = simulate_ratings(items, raters, each, cuts, item_sd=sd, seed=seed).frame
    assume(frame["rating"].nunique() > 1)
    norms = review(frame, scale=f"1..{k}")
    summary = json.loads(json.dumps(norms.summary(), allow_nan=False))
    assert summary["reliability_missing_because"] or 0 <= summary["split_half_reliability"] <= 1
    verdicts = [screening_verdict(norms), *study_verdicts(norms), *check_model(norms).verdicts]
    assert "nan" not in f"{[v.text for v in verdicts]} {methods_paragraph(norms)}"


@given(st.lists(st.integers(0, 9), min_size=1, max_size=60))
def test_a_split_halves_every_item(items):
    item = np.array(items)
    first = halve_ratings(item, np.random.default_rng(0))
    assert np.abs(np.bincount(item, np.where(first, 1, -1))).max() <= 1


def test_the_splits_favour_the_mixed_models_except_on_the_floor(review):
    norms, heard = review(simulate_ratings(300, 60, 16, (0, 0.5, 1, 1.5), item_sd=1.5).frame), []
    with progress.listening(lambda message, share: heard.append(share)):
        splits = split_consistency(norms, 4)
    assert heard == [0, 0.25, 0.5, 0.75, 1]
    raw, linear, ordinal = (row for _, row in splits.table.iterrows())
    assert raw["r"] < min(linear["r"], ordinal["r"])
    assert ordinal["difference_sd_between"] < linear["difference_sd_between"]
    assert ordinal["difference_sd_below"] > linear["difference_sd_below"]
    assert raw["difference_sd"] == pytest.approx(np.sqrt(2 * (1 - raw["r"])))
    first = halve_ratings(norms.ratings.item, np.random.default_rng(0))
    means = pd.Series(norms.ratings.value).groupby([first, norms.ratings.item]).mean()
    assert splits.correlations[0, 0] == pytest.approx(means[True].corr(means[False]))
    assert "more consistent" in splits.verdict.headline


def test_worker_processes_give_the_same_splits(review, monkeypatch):
    norms = review(simulate_ratings(30, 12, 8).frame)
    alone = split_consistency(norms, 3).table
    monkeypatch.setattr(consistency, "workers_for", lambda *work: 2)
    pd.testing.assert_frame_equal(split_consistency(norms, 3).table, alone)


@pytest.mark.parametrize("size", [(20, 10, 4), (60, 40, 15), (400, 200, 4), (200, 600, 10)])
@pytest.mark.parametrize("link", ["probit", "logit", "cloglog"])
def test_a_sketch_gives_the_norms_of_a_full_fit(size, link):
    norms = fit_norms(simulate_ratings(*size).frame, link=link, plain=True)
    design, values = norms.fit.design, norms.ratings.value
    ordinal = fit_by_laplace(design, norms.fit.spec, effects_only=True).items.value
    assert np.corrcoef(ordinal, norms.fit.items.value)[0, 1] > 0.9999
    linear = [fit_linear(design, values, sketch).items for sketch in (True, False)]
    assert np.corrcoef(linear)[0, 1] > 0.9999


def test_only_long_work_gets_processes(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 16)
    assert repeats.workers_for(200, 1_250) is None
    assert repeats.workers_for(200, 40_000) == 4
    assert repeats.workers_for(40, 1_120_000) == 2  # each holds a fit in memory
    assert repeats.workers_for(40, 10_000_000) == 1
    with joblib.parallel_config(n_jobs=8):
        assert repeats.workers_for(200, 40_000) is None


def test_too_few_ratings_to_split_are_refused(review):
    with pytest.raises(InputError, match="two raters or more"):
        split_consistency(review(simulate_ratings(30, 5, 1).frame))


def test_intraclass_correlations_are_those_of_shrout_and_fleiss(review):
    """Their table 2, and the figures in their table 4."""
    table = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    frame = pd.DataFrame(table).rename_axis(index="item", columns="participant").stack()
    icc = review(frame.rename("rating").reset_index()).summary()["icc"]
    assert list(icc.values()) == pytest.approx([0.29, 0.62, 0.71, 0.91, 4], abs=0.005)


def test_the_intraclass_correlation_of_an_incomplete_design_is_the_raw_means_reliability(review):
    simulated = simulate_ratings(1500, 100, 12, np.linspace(-3, 3, 10))
    frame = simulated.frame
    norms = review(frame[frame.groupby("item").cumcount() < np.where(frame["item"] % 2, 3, 12)])
    truth = r2(norms, simulated, "M")
    assert norms.reliability.icc.average_consistency == pytest.approx(truth, abs=0.025)


def test_an_item_that_everyone_put_at_the_floor_gets_no_plan(review):
    frame = simulate_ratings(40, 12, 12).frame
    norms = review(frame.assign(rating=frame["rating"].mask(frame["item"] == 0, 1)))
    assert norms.items.set_index("item")["more_ratings"].isna().loc[lambda x: x].index.tolist() == [
        "0"
    ]
    assert "0" not in set(norms.items_short_of(0.9)["item"])
    assert "won't help the 1 item" in study_verdicts(norms)[1].text


@pytest.mark.parametrize("name", ["Lists differ", "Lists with 5 calibrators", "Four repeats"])
def test_reliability_and_the_checks_follow_the_terms_that_the_default_adds(review, name):
    truth = DESIGNS[name](np.random.default_rng(0))
    norms = review(truth.frame)
    assert len(norms.fit.spec.terms) == 3
    r2 = (
        np.corrcoef(norms.items["latent_M"], truth.means[norms.items["item"].astype(int)])[0, 1]
        ** 2
    )
    assert [norms.reliability.model, norms.reliability.split_half] == pytest.approx(
        [r2, r2], abs=0.05
    )
    assert [found.topic for found in check_model(norms).verdicts if found.kind != "good"] == []
    assert ("SD of lists" in linking_verdict(norms).text) == ("Lists" in name)
    # Halves have about the reliability that Spearman and Brown give them, whatever is repeated.
    halves = split_consistency(norms, 1).table["r"].iloc[-1]
    assert halves == pytest.approx(r2 / (2 - r2), abs=0.06)
