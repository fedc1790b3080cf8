import numpy as np
import pandas as pd
import pytest

from likertnorms.core import fit_dimensions, fit_norms
from likertnorms.core.findings import InputError
from likertnorms.core.runs.norms import run
from likertnorms.core.settings import Settings
from likertnorms.core.simulation.ratings import STYLES, simulate_ratings


def with_planted(frame, each):
    """The first raters are random, the next constant, and the next reversed."""
    kind = frame["participant"] // each
    blind = np.random.default_rng(1).integers(1, 6, len(frame))
    answers = [blind, 1 + frame["participant"] % 5, 6 - frame["rating"]]
    return frame.assign(rating=np.select([kind == k for k in range(3)], answers, frame["rating"]))


def by_rater(norms):
    return norms.participants.astype({"participant": int}).set_index("participant").sort_index()


@pytest.fixture(scope="module")
def small():
    return with_planted(simulate_ratings(70, 30, 30, participant_sd=0.4).frame, 2)


def test_planted_raters_are_flagged_and_honest_ones_with_any_thresholds_are_not(review):
    honest = simulate_ratings(2100, 360, 12, STYLES[np.arange(360) % 5], participant_sd=0.5).frame
    flags = by_rater(review(with_planted(honest, 30)))["flags"]
    assert (flags[:30] != "").mean() >= 0.9
    assert (flags[30:60] == "constant").mean() >= 0.9
    assert (flags[60:90] == "reversed").mean() >= 0.9
    assert (flags[90:] != "").groupby(lambda rater: rater % 5).mean().max() <= 0.05


@pytest.mark.parametrize(
    "design",
    [
        {"n_items": 100, "n_participants": 400, "per_item": 20},  # five ratings a rater
        {"n_items": 200, "n_participants": 200, "per_item": 12},
        {"n_items": 500, "per_item": 14, "thresholds": (1.2, 1.8, 2.4, 3), "participant_sd": 0.5},
        {"n_items": 500, "per_item": 14, "thresholds": [-1.5], "participant_sd": 0.5},
        {"n_items": 500, "per_item": 14, "item_sd": 0},
    ],
)
def test_few_honest_raters_are_flagged_where_their_ratings_say_little(review, design):
    norms = review(simulate_ratings(**design).frame)
    assert (norms.participants["flags"] != "").mean() <= 0.05


def test_own_ratings_are_no_part_of_the_comparison(review):
    """With three noise raters an item, each would correlate 0.58 with a mean that included them."""
    frame = simulate_ratings(600, 6, 3, item_sd=0).frame
    repeated = pd.concat([frame, frame])
    assert review(repeated, plain=True).participants["agreement"].abs().max() < 0.2


def test_one_of_three_raters_is_found_reversed_but_neither_of_two(review):
    frame = simulate_ratings(80, 3, 3, item_sd=1.5, participant_sd=0.2).frame
    frame.loc[frame["participant"] == 0, "rating"] = 6 - frame["rating"]
    assert by_rater(review(frame))["flags"].tolist() == ["reversed", "", ""]
    assert by_rater(review(frame[frame["participant"] < 2]))["flags"].tolist() == ["", ""]


@pytest.mark.parametrize(("floor", "flagged"), [(0.2, True), (0.9, False)])
def test_one_answer_throughout_is_flagged_unless_the_others_mostly_give_it_too(
    review, floor, flagged
):
    frame, rng = simulate_ratings(20, 30, 30).frame, np.random.default_rng(0)
    low = (rng.random(len(frame)) < floor) | (frame["participant"] == 0)
    norms = review(frame.assign(rating=np.where(low, 1, frame["rating"].clip(lower=2))))
    assert ("constant" in by_rater(norms)["flags"][0]) == flagged


@pytest.mark.parametrize("unit", [1, 1000])
def test_fast_raters_are_flagged_in_any_unit(review, small, unit):
    rng = np.random.default_rng(0)
    pace = np.where(np.arange(30) == 20, 0.3, 2 * rng.lognormal(0, 0.3, 30))
    time = unit * pace[small["participant"]] * rng.lognormal(0, 0.5, len(small))
    time[::50] = np.nan
    raters = by_rater(review(small.assign(rt=time), time="rt"))
    assert raters.index[raters["flags"].str.contains("too-fast")].tolist() == [20]
    assert raters["median_time"][20] == pytest.approx(
        np.nanmedian(time[small["participant"] == 20])
    )


@pytest.fixture
def checked(small):
    answers = np.where(np.arange(30) == 12, 2, 5)
    check = pd.DataFrame({"participant": range(30), "item": "a=b: press 5", "rating": answers})
    return pd.concat([small, check])


@pytest.mark.parametrize("more", [{}, {"reverse": "rating"}])
def test_check_items_flag_raters_and_leave_the_norms_alone(review, small, checked, more):
    norms = review(checked, check_item="a=b: press 5=4..5", **more)
    raters = by_rater(norms)
    assert raters.index[raters["flags"].str.contains("failed-checks")].tolist() == [12]
    assert norms.items.iloc[-1][["N", "flags"]].tolist() == [0, "check item"]
    without = review(small, **more).items["latent_M"]
    np.testing.assert_allclose(norms.items["latent_M"][:-1], without, atol=1e-5)
    lenient = review(checked, check_item="a=b: press 5=5", check_misses=1, **more)
    assert not lenient.screened.flags["failed-checks"].any()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"check_item": "nothing=5"}, "names no item"),
        ({"check_item": "3"}, "ITEM=ANSWER"),
        ({"check_item": "3=9"}, "isn't on the scale"),
        ({"exclude": "too-fast"}, "`time`"),
        ({"exclude": "failed-checks"}, "`check_item`"),
        (
            {"check_item": ("3=1", "4=1", "5=5"), "check_misses": 0, "exclude": "flagged"},
            "every participant",
        ),
        ({"target_reliability": 90}, "between 0 and 1"),
        ({"splits": -1}, "`splits`"),
    ],
)
def test_options_that_cannot_be_honoured_are_refused(review, small, options, cause):
    with pytest.raises(InputError, match=cause):
        review(small, **options)


def test_a_check_may_belong_to_one_dimension(small, tmp_path):
    small.assign(other=small["rating"]).to_csv(path := tmp_path / "two.csv", index=False)
    settings = Settings(rating=("rating", "other"), check_item="other:3=1..5")
    files = run([path], settings).files
    assert b"check item" in files["item_norms_other.csv"]
    assert b"check item" not in files["item_norms_rating.csv"]
    with pytest.raises(InputError, match="names no item"):
        run([path], settings.changed(check_item="ohter:3=1..5"))


def test_flags_exclude_nobody_unasked(review, small):
    norms = review(small)
    assert (by_rater(norms)["flags"][:6] != "").all()
    assert norms.items["latent_M"].equals(fit_norms(small).items["latent_M"])


def test_excluding_is_the_same_as_deleting_the_rows_and_is_logged(review, small):
    norms = review(small, exclude=("reversed", "constant"))
    deleted = fit_norms(small[~small["participant"].between(2, 5)])
    columns = ["N", "M", "SD", "latent_M", "latent_M_se"]
    np.testing.assert_allclose(norms.items[columns], deleted.items[columns], atol=1e-4)
    raters = by_rater(norms)
    assert raters.index[raters["excluded"] == 1].tolist() == [2, 3, 4, 5]
    assert raters["flags"][2:6].tolist() == ["constant"] * 2 + ["reversed"] * 2
    log = norms.screened.ledger.set_index("rule")
    assert log["ratings_left"].to_dict() == {
        "answers read": 2100,
        "constant": 1960,
        "reversed": 1820,
        "disagrees": 1820,
    }
    assert log.loc["disagrees", ["raters_flagged", "raters_removed"]].tolist() == [2, 0]
    assert norms.ratings.account.used == 1820


def test_a_check_for_a_misspelt_dimension_is_refused_by_the_library_too():
    frame = simulate_ratings(20, 12, 12).frame
    options = {"source": frame.assign(joy=frame["rating"]), "rating": ("rating", "joy")}
    found = fit_dimensions(**options, check_item="joy:3=1..5")
    assert [norms.screened.check_items.sum() for norms in found.values()] == [0, 1]
    with pytest.raises(InputError, match="names no item"):
        fit_dimensions(**options, check_item="yoj:3=1..5")


def test_an_excluded_rater_has_no_say_in_the_share_who_knew_an_item(review):
    frame = simulate_ratings(60, 12, 12, item_sd=1.5).frame
    careless = frame["participant"] == 0
    frame.loc[careless, "rating"] = np.where(frame["item"][careless] < 10, 0, 3)
    frame.loc[(frame["participant"] == 1) & (frame["item"] < 5), "rating"] = 0
    excluded = review(frame, unknown="0", exclude="constant").items.set_index("item")
    absent = review(frame[~careless], unknown="0").items.set_index("item")
    pd.testing.assert_series_equal(excluded["share_known"], absent["share_known"], check_like=True)
    assert excluded["share_known"].min() == 10 / 11
