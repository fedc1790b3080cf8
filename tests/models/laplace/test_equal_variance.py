"""The plain model on designs that are awkward, and against truths and other software."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, stats

from likertnorms import core
from likertnorms.core import FitError, InputError
from likertnorms.core.models.laplace import newton
from likertnorms.core.models.laplace.linear import fit_linear
from likertnorms.core.settings.model import LINKS, STRUCTURES
from likertnorms.core.simulation.ratings import simulate_ratings

fit_norms = partial(core.fit_norms, plain=True)


@pytest.fixture
def frame():
    return simulate_ratings(24, 15, 12, seed=3).frame


def said(norms):
    return " ".join(note.text for note in norms.notes)


def test_raw_statistics_are_pandas(frame):
    items = fit_norms(frame).items.set_index("item")
    truth = frame.astype({"item": str}).groupby("item").rating.agg(["size", "mean", "std"])
    assert_allclose(items.loc[truth.index, ["N", "M", "SD"]], truth)
    assert list(items.columns[:7]) == [
        *("N", "M", "SD", "latent_M", "latent_M_se", "latent_M_lower", "latent_M_upper")
    ]


def test_intervals_cover_the_truth():
    simulated = simulate_ratings(1500, 200, 15, seed=8)
    items = fit_norms(simulated.frame).items
    u = simulated.u[items.item.astype(int)] - simulated.u.mean()
    assert 0.935 < np.mean((items.latent_M_lower < u) & (u < items.latent_M_upper)) < 0.965


@pytest.mark.parametrize(("link", "noise"), [("probit", stats.norm), ("loglog", stats.gumbel_r)])
def test_predictions_average_over_raters(frame, link, noise):
    norms = fit_norms(frame.assign(rating=frame.rating - 3), link=link)
    item, tau = norms.items.iloc[0], norms.fit.thresholds.value
    raters = stats.norm(0, norms.fit.sd("participant_sd"))
    below = integrate.quad_vec(lambda v: noise.cdf(tau - item.latent_M - v) * raters.pdf(v), -8, 8)
    p = np.diff(below[0], prepend=0, append=1)
    assert_allclose(item[[f"p_{k}" for k in range(-2, 3)]].astype(float), p, atol=1e-5)
    assert item.expected_rating == pytest.approx(p @ np.arange(-2, 3), abs=1e-4)


def test_no_effects_gives_the_marginal_quantiles(frame):
    norms = fit_norms(frame, effects="none", link="logit")
    counts = np.bincount(frame.rating)[1:]
    below = np.cumsum(counts)[:-1] / len(frame)
    assert_allclose(norms.fit.thresholds.value, stats.logistic.ppf(below), atol=1e-5)
    assert_allclose(norms.fit.thresholds.se, (len(frame) * below * (1 - below)) ** -0.5, rtol=1e-2)
    assert norms.fit.log_likelihood == pytest.approx(counts @ np.log(counts / len(frame)))
    assert norms.items.latent_M.isna().all()


def test_linear_model_matches_statsmodels(frame):
    from statsmodels.formula.api import mixedlm

    parts = {name: f"0 + C({name})" for name in ("item", "participant")}
    model = mixedlm("rating ~ 1", frame, groups=np.ones(len(frame)), vc_formula=parts)
    truth, norms = model.fit(reml=False), fit_norms(frame)
    ours = fit_linear(norms.fit.design, norms.ratings.value)
    assert ours.log_likelihood == pytest.approx(truth.llf, abs=1e-3)
    assert_allclose([ours.item_sd, ours.participant_sd], np.sqrt(truth.vcomp), atol=5e-3)


def test_a_variance_of_zero():
    # Every rater gives each rating equally often, so raters can't differ.
    rng = np.random.default_rng(0)
    ranks = [stats.rankdata(np.arange(20) + 6 * rng.normal(size=20)) for _ in range(8)]
    rows = [(p, i, 1 + (r - 1) // 4) for p, own in enumerate(ranks) for i, r in enumerate(own)]
    frame = pd.DataFrame(rows, columns=["participant", "item", "rating"])
    norms, alone = fit_norms(frame), fit_norms(frame, effects="item")
    assert norms.summary()["participant_sd"] == 0
    assert (norms.participants.latent_M == 0).all()
    assert "rater effects is estimated as zero" in said(norms)
    assert norms.fit.log_likelihood == pytest.approx(alone.fit.log_likelihood, abs=1e-5)
    assert_allclose(norms.items.latent_M, alone.items.latent_M, atol=1e-4)


def test_one_rater_gives_raw_statistics_and_the_reason():
    norms = fit_norms(simulate_ratings(40, 1, 1).frame)
    assert norms.items.M.notna().all()
    assert norms.items[["latent_M", "latent_M_se", "expected_rating"]].isna().all(axis=None)
    assert "Every item has a single rating" in said(norms)
    assert "only one rater" in said(norms)


def test_raters_who_rated_once_leave_the_items_their_norms(frame):
    once = fit_norms(frame.assign(participant=range(len(frame))))
    assert once.participants.latent_M.isna().all()
    assert_allclose(once.items.latent_M, fit_norms(frame, effects="item").items.latent_M)


def test_a_few_second_ratings_dont_stretch_the_scale():
    simulated = simulate_ratings(10, 30, 30, (0.5, 2, 3.2), item_sd=0.5, participant_sd=0)
    frame = simulated.frame.assign(participant=range(300))
    frame.loc[frame.index[frame.rating == 2][[0, -1]], "participant"] = -1
    norms = fit_norms(frame)
    assert "Too few raters have more than one rating" in said(norms)
    assert_allclose(norms.items.latent_M, fit_norms(frame, effects="item").items.latent_M)


def test_raters_who_each_rated_one_item_repeatedly(frame):
    norms = fit_norms(frame.assign(participant=frame.item), duplicates="keep")
    assert norms.items.latent_M.isna().all()
    assert "can't be told from differences between raters" in said(norms)


def test_floor_item_and_constant_rater(frame):
    frame.loc[(frame.item == 0) | (frame.participant == 0), "rating"] = 1
    norms = fit_norms(frame)
    items = norms.items.set_index("item")
    assert items.loc["0", "flags"] == "floor"
    assert items.latent_M.idxmin() == items.latent_M_se.idxmax() == "0"
    assert np.isfinite(norms.participants.latent_M).all()
    assert "1 item got only the lowest rating" in said(norms)
    assert "1 rater used one category" in said(norms)


def test_unused_categories_keep_their_numbers(frame):
    gapped = frame.assign(rating=frame.rating.replace({3: 4, 4: 5, 5: 6}))
    norms = fit_norms(gapped, scale="1..7")
    assert norms.threshold_names == ["1|2", "2|4", "4|5", "5|6"]
    assert_allclose(norms.items.latent_M, fit_norms(frame).items.latent_M)
    assert (norms.items[["p_3", "p_7"]] == 0).all(axis=None)
    assert "Nobody chose 3 or 7" in said(norms)
    # A structure ties the unused category's width to the others', so it keeps its place.
    spaced = fit_norms(gapped, scale="1..7", thresholds="equidistant")
    assert spaced.threshold_names == ["1|2", "2|3", "3|4", "4|5", "5|6", "6|7"]


def test_symmetric_thresholds_need_both_sides(frame):
    with pytest.raises(InputError, match="both sides"):
        fit_norms(frame, scale="1..11", thresholds="symmetric")


@pytest.mark.parametrize(
    ("size", "lists", "words"),
    [((30, 2, 2), 1, "only two raters"), ((30, 12, 4), 3, "3 lists that share no rater")],
)
def test_weak_designs_are_explained(size, lists, words):
    norms = fit_norms(simulate_ratings(*size, lists=lists).frame)
    assert np.isfinite(norms.items.latent_M).all()
    assert any(note.caution and words in note.text for note in norms.notes)


def test_repeated_pairs_are_counted(frame):
    norms = fit_norms(pd.concat([frame, frame[:3].assign(rating=2)]))
    assert norms.items.N.sum() == len(frame) + 3
    assert "In 3 cases" in said(norms)


def test_a_slider_of_101_points():
    simulated = simulate_ratings(120, 50, 30, np.linspace(-2.5, 2.5, 100))
    norms = fit_norms(simulated.frame, scale="1..101")
    assert_allclose(norms.fit.thresholds.value[-1] - norms.fit.thresholds.value[0], 5, rtol=0.04)
    assert np.corrcoef(norms.items.latent_M, simulated.u[norms.items.item.astype(int)])[0, 1] > 0.97


def test_cauchit_recovers_its_own_model():
    rng = np.random.default_rng(2)
    item, participant = np.divmod(np.arange(80 * 50), 50)
    latent = rng.normal(0, 2, 80)[item] + rng.normal(0, 1, 50)[participant]
    rating = 1 + np.digitize(latent + rng.standard_cauchy(len(item)), [-3, -1, 1, 3])
    frame = pd.DataFrame({"participant": participant, "item": item, "rating": rating})
    fit = fit_norms(frame, link="cauchit").fit
    assert_allclose(np.diff(fit.thresholds.value), 2, rtol=0.1)
    assert fit.sds["item_sd"].lower < 2 < fit.sds["item_sd"].upper
    assert fit.log_likelihood > fit_norms(frame).fit.log_likelihood + 20


def test_a_fit_that_stops_short_is_an_error(frame, monkeypatch):
    monkeypatch.setattr(newton, "MOST_ITERATIONS", 1)
    with pytest.raises(FitError, match="didn't converge"):
        fit_norms(frame)


def test_one_category_is_refused(frame):
    with pytest.raises(InputError, match="same"):
        fit_norms(frame.assign(rating=3))


@given(
    seed=st.integers(0, 999),
    link=st.sampled_from([link for link in LINKS if link != "cauchit"]),
    structure=st.sampled_from(STRUCTURES),
    sds=st.tuples(*[st.sampled_from([0, 0.3, 1.5])] * 2),
)
def test_row_order_roles_and_direction_change_nothing(seed, link, structure, sds):
    frame = simulate_ratings(14, 9, 7, (-1, 0, 1), item_sd=sds[0], participant_sd=sds[1], seed=seed)
    options = {"thresholds": structure, "scale": "1..4"}
    norms = fit_norms(frame.frame, link=link, **options)
    turned = frame.frame.sample(frac=1, random_state=seed).eval("rating = 5 - rating")
    mirror = {"cloglog": "loglog", "loglog": "cloglog"}.get(link, link)
    other = fit_norms(turned, participant="item", item="participant", link=mirror, **options)
    assert other.fit.log_likelihood == pytest.approx(norms.fit.log_likelihood, abs=1e-4)
    same = other.participants.set_index("item").loc[norms.items.item]
    assert_allclose(-same.latent_M, norms.items.latent_M, atol=1e-3)
