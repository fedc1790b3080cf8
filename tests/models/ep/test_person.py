"""Raters' own thresholds, against known truths."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr, softmax

from likertnorms.core import fit_norms
from likertnorms.core.findings import InputError
from likertnorms.core.simulation.ratings import simulate_ratings

EVEN, LEFT = np.array([-1.8, -0.6, 0.6, 1.8]), np.array([0.3, 1.2, 2, 2.8])
PATTERNS = np.array([EVEN, LEFT, -LEFT[::-1], EVEN / 4, (-3, -1.8, 1.8, 3)])


def person(frame):
    return fit_norms(frame, model="person-thresholds")


def patterned(n_patterns):
    rng = np.random.default_rng(1)
    cuts = PATTERNS[rng.integers(n_patterns, size=200)] + rng.normal(0, 0.3, (200, 1))
    return simulate_ratings(1500, 200, 12, cuts, participant_sd=0), cuts


def error(means, study):
    return 1 - np.corrcoef(means, study.u)[0, 1] ** 2


def test_closes_the_gap_to_an_oracle():
    study, cuts = patterned(5)
    grid, rating = np.linspace(-5, 5, 41), study.frame["rating"].to_numpy()
    below = np.pad(ndtr(cuts[..., None] - grid), ((0, 0), (1, 1), (0, 0)), constant_values=0)
    below[:, -1] = 1
    logs = np.log(np.diff(below, axis=1)[study.frame["participant"], rating - 1] + 1e-300)
    oracle = error(softmax(logs.reshape(1500, 12, -1).sum(axis=1) - grid**2 / 2, 1) @ grid, study)
    equal, norms = error(fit_norms(study.frame).fit.items.value, study), person(study.frame)
    assert (equal - error(norms.fit.items.value, study)) / (equal - oracle) > 0.8

    raters, names = norms.participants, [f"threshold_{k}|{k + 1}" for k in range(1, 5)]
    true = cuts[raters["participant"].astype(int)] - study.u.mean()
    z = (raters[names].to_numpy() - true) / raters[[f"{name}_se" for name in names]].to_numpy()
    assert np.mean(np.abs(z) < 1.96) == pytest.approx(0.95, abs=0.025)
    shares = study.frame["rating"].value_counts(normalize=True).sort_index().to_numpy()
    assert norms.fit.item_probabilities().mean(axis=0) == pytest.approx(shares, abs=0.015)


def test_loses_next_to_nothing_with_one_pattern():
    study, _ = patterned(1)
    equal = error(fit_norms(study.frame).fit.items.value, study)
    assert error(person(study.frame).fit.items.value, study) < 1.01 * equal


@pytest.mark.parametrize("only", [1, 3, 5])
def test_a_rater_who_used_one_category(only):
    frame = simulate_ratings(60, 25, 25).frame
    frame.loc[frame["participant"] == frame["participant"][0], "rating"] = only
    fit = person(frame).fit
    assert np.all(np.diff(fit.rater_thresholds.value) > 0)
    assert fit.probabilities(np.arange(60), np.zeros(60, int))[:, only - 1].mean() > 0.85


def test_a_busy_rater_who_avoids_the_ends():
    rng = np.random.default_rng(0)
    cuts = np.linspace(-1.5, 1.5, 6) * np.exp(rng.normal(0, 0.8, (20, 1)))
    cuts[0] = -9, 1, 1.1, 1.4, 1.5, 9
    norms = person(simulate_ratings(1200, 20, 12, cuts, participant_sd=0).frame)
    assert norms.fit.convergence.iterations < 60
    assert not any("held at a limit" in note.text for note in norms.notes)


def test_sliders_get_a_shift_and_a_stretch():
    stretch = np.exp(np.random.default_rng(1).normal(0, 0.4, 50))
    study = simulate_ratings(150, 50, 30, np.outer(stretch, np.linspace(-2.5, 2.5, 100)))
    norms = person(study.frame)
    raters = norms.participants.set_index(
        norms.participants["participant"].astype(int)
    ).sort_index()
    assert norms.summary()["rater_thresholds"] == "shift and stretch"
    assert np.corrcoef(np.log(raters["stretch"]), np.log(stretch))[0, 1] > 0.95
    assert np.corrcoef(raters["latent_M"], study.v)[0, 1] > 0.97
    assert norms.fit.sd("participant_stretch_sd") == pytest.approx(np.log(stretch).std(), abs=0.04)


def test_needs_raters_with_several_ratings():
    frame = pd.DataFrame(
        {"participant": range(30), "item": [*"abc"] * 10, "rating": [*range(5)] * 6}
    )
    with pytest.raises(InputError, match="two or more raters"):
        person(frame)
