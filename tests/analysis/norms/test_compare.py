"""The comparison picks the model that made the data."""

import numpy as np
import pandas as pd
import pytest

from likertnorms.core import fit_norms
from likertnorms.core.analysis.norms.compare import compare_models, held_out_folds
from likertnorms.core.findings import InputError
from likertnorms.core.simulation.ratings import simulate_ratings

STYLES = np.resize([(-1.8, -0.6, 0.6, 1.8), (-0.45, -0.15, 0.15, 0.45), (-1, 1.5, 1.7, 2)], (30, 4))


def compare(frame, **options):
    norms = fit_norms(frame, **options)
    return compare_models(norms.ratings, norms.settings)


@pytest.mark.parametrize(
    ("model", "truth"),
    [
        ("equal-variance", {}),
        ("unequal-variance", {"item_scale_sd": 0.6}),
        ("person-thresholds", {"thresholds": STYLES}),
    ],
)
def test_prefers_the_true_model(model, truth):
    frame = simulate_ratings(50, 30, 25, **truth).frame
    result = compare(frame)
    table = result.table.set_index(["model", "link"])
    assert (result.preferred["model"], result.preferred["link"]) == (model, "probit")
    assert result.verdict.startswith(f"Prefer the {model} model")
    assert "the norms" in result.verdict
    assert len(table) == 8
    assert table["held_out_log_likelihood"].is_monotonic_decreasing
    assert table.loc[("equal-variance", "probit"), "aic"] == fit_norms(frame).fit.aic
    assert table.loc[["unequal-variance", "person-thresholds"], "aic"].isna().all()


def test_is_deterministic_and_says_what_was_not_fitted():
    frame = simulate_ratings(20, 15, 15, thresholds=[0.0]).frame
    first, second = compare(frame, link="logit"), compare(frame, link="logit")
    pd.testing.assert_frame_equal(first.table, second.table, check_exact=True)
    assert first.preferred["link"] == "logit"
    assert first.table["note"].tail(3).str.contains("three or more categories").all()


def test_worker_processes_give_the_same_table(monkeypatch):
    frame = simulate_ratings(20, 15, 15).frame
    alone = compare(frame).table
    monkeypatch.setattr("likertnorms.core.analysis.norms.compare.workers_for", lambda *work: 2)
    pd.testing.assert_frame_equal(compare(frame).table, alone)


def test_keeps_the_groups():
    frame = simulate_ratings(20, 16, 16).frame
    table = compare(frame.assign(site=frame["participant"] % 2), group="site").table
    assert list(table["link"]) == ["probit"] * 4
    assert table["held_out_log_likelihood"].notna().all()


def test_folds_keep_repeats_together_and_every_category_in():
    frame = simulate_ratings(20, 15, 10).frame
    frame.loc[0, "rating"] = 6
    design = fit_norms(pd.concat([frame, frame.head(50)]), duplicates="keep").fit.design
    folds = held_out_folds(design)
    assert np.sum(folds, axis=0).max() == 1
    assert np.sum(folds) >= 250 - 2 * 6
    for held in folds:
        assert np.array_equal(held[:50], held[200:])
        assert set(design.category[~held]) == set(range(6))


def test_too_few_ratings():
    with pytest.raises(InputError, match="too few"):
        compare(simulate_ratings(4, 4, 4).frame)
