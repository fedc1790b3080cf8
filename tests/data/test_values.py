"""Scales, labels and codes."""

import numpy as np
import pandas as pd
import pytest

from likertnorms.core.data.scale.known_labels import SETS, key, known_order
from likertnorms.core.data.values import numbers
from likertnorms.core.simulation.ratings import simulate_ratings

AGREE = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]
OWN = ["wisp", "mist", "clay", "brick", "anvil"]


def having(counts):
    """A frame with so many of each value."""
    values = [value for value, n in counts.items() for _ in range(n)]
    rows = np.arange(len(values))
    return pd.DataFrame({"participant": rows // 4, "item": rows % 4, "rating": values})


def even(values, n=30):
    return dict.fromkeys(values, n)


@pytest.mark.parametrize(
    "spelling",
    [
        *("{}.0", "{},00", " +{} ", "'{}", '="{}"', "{}e0", '{{"Q0":{}}}'),
        *("{} - so", "so ({})", "{}. So", "{} = so", "so: {}", "{} So"),
    ],
)
def test_numbers_however_written(kit, spelling):
    assert kit.got(kit.long(rating=spelling.format)) == kit.truth


def test_numbers_keep_their_values(kit):
    ratings = kit.read(kit.long(rating=lambda r: str(r - 3).replace("-", "−")))
    assert kit.triples(ratings) == [(p, i, r - 3) for p, i, r in kit.truth]
    assert ratings.scale.labels == ("-2", "-1", "0", "1", "2")
    assert ratings.scale.values[ratings.category[0]] == ratings.value[0]
    assert kit.got(kit.long(rating=lambda r: "１２３４５"[r - 1])) == kit.truth


def test_thousands_are_told_from_decimals():
    assert numbers(["4,250", "980", "1.000", "311"]).tolist() == [4250, 980, 1000, 311]
    assert numbers(["4,250", "0,98", "1"]).tolist() == [4.25, 0.98, 1]


def test_known_labels_in_any_case(kit):
    rows = kit.long(("p9", "apple", " STRONGLY  AGREE"), rating=lambda r: AGREE[r - 1])
    ratings = kit.read(rows)
    assert kit.triples(ratings) == [*kit.truth, ("p9", "apple", 5)]
    assert kit.says(ratings, " < ".join(AGREE))


@pytest.mark.parametrize(
    "labels",
    [
        "strongly disagree|disagree|somewhat disagree|neutral|somewhat agree|agree|strongly agree",
        "disagree strongly|disagree a little|agree a little|agree strongly",
        "very inaccurate|moderately inaccurate|moderately accurate|very accurate",
        "not at all vivid|slightly vivid|moderately vivid|very vivid|extremely vivid",
        "false|true",
        *map("|".join, SETS),
    ],
)
def test_known_orders(labels):
    order = [key(label) for label in labels.split("|")]
    assert known_order(sorted(order)) == order


def test_an_unused_label_keeps_its_place(kit):
    ratings = kit.read(having(even([AGREE[0], *AGREE[2:]])))
    assert ratings.scale.labels == tuple(AGREE)
    assert sorted(set(ratings.value)) == [1, 3, 4, 5]


@pytest.mark.parametrize(
    "labels",
    [
        OWN,
        ["disagree", "mostly disagree", "mostly agree", "agree"],
        ["2 days", "1 week", "3 months"],
        ["-", "--", "+", "++"],
    ],
)
def test_other_labels_need_the_users_order(kit, labels):
    frame = having(even(labels))
    assert kit.refusal(frame, "What is their order").finding.fields["labels"] == tuple(labels)
    ratings = kit.read(frame, labels="|".join(labels))
    assert np.bincount(ratings.category).tolist() == [30] * len(labels)


def test_labels_take_a_declared_scales_values(kit):
    rows = kit.long(rating=lambda r: OWN[r - 1])
    ratings = kit.read(rows, labels="|".join(OWN), scale="-2..2")
    assert kit.triples(ratings) == [(p, i, r - 3) for p, i, r in kit.truth]
    kit.refusal(rows, "7 points, but there are 5 labels", labels="|".join(OWN), scale="1..7")


def test_a_stray_label_is_named_and_can_be_corrected(kit):
    rows = kit.long(("p9", "apple", "Agre"), rating=lambda r: AGREE[r - 1])
    corrected = kit.remedy(rows, "'Agre' in row 50", "slip for Agree")
    assert kit.got(rows, **corrected)[-1] == ("p9", "apple", 4)
    kit.refusal(having(even([*AGREE, "Don't know"])), "Don't know' in row 151")


def test_a_stray_fraction_is_offered_a_scale_that_says_so(kit):
    rows = kit.long(("p9", "apple", 3.03))
    options = kit.remedy(rows, "3.03 in row 50", "from 1 to 5, with fractions")
    assert kit.got(rows, **options)[-1] == ("p9", "apple", 3.03)


def test_words_for_the_ends_and_numbers_between(kit):
    rows = kit.long(rating=lambda r: {1: "Not at all", 5: "Very"}.get(r, r))
    options = kit.remedy(rows, "'Not at all' in row", "lowest point, 1")
    assert (
        kit.got(rows, **kit.remedy(rows, "'Very' in row", "highest point, 5", **options))
        == kit.truth
    )


def test_labels_may_name_numbers(kit):
    ratings = kit.read(kit.long(), labels="|".join(OWN))
    assert (kit.triples(ratings), ratings.scale.labels) == (kit.truth, tuple(OWN))


def test_none_is_a_label_among_labels_and_no_answer_among_numbers(kit):
    assert kit.read(having(even(["None", "Mild", "Moderate", "Severe"]))).account.used == 120
    assert kit.read(having(even(["None", *range(1, 6)]))).account.left_out == {"no answer": 30}
    for rest in ([2, 3, 4, 5], [1, 2, 3]):  # unless the scale seems to lack its first point
        frame = having(even(["None", *rest]))
        ratings = kit.read(frame, **kit.remedy(frame, "'None' in row 1", "lowest"))
        assert ratings.scale.values == (rest[0] - 1, *rest)


@pytest.mark.parametrize(
    ("counts", "odd"),
    [
        (even(range(1, 6)) | {-99: 60}, "-99"),
        (even(range(1, 6)) | {55: 1}, "55"),
        (even(range(1, 6)) | {3.5: 1}, "3.5"),
        (even(range(1, 6)) | {8: 20}, "8"),
        (even(range(1, 6)) | {8: 20, 9: 20}, "8"),
        (even(range(1, 8)) | {9: 30}, "9"),
        (even(range(1, 6)) | {7: 1}, "7"),
        (even(range(1, 6), 200) | {6: 1}, "6"),
        (even(range(1, 6), 200) | {0: 11}, "0"),
        (even(range(2, 6), 270) | {1: 180, 0: 15}, "0"),
        (even(range(0, 101, 10)) | {110: 1}, "110"),
        (even(range(6)) | {-1: 30}, "-1"),
        (even(range(11)) | {77: 9, 88: 9}, "77"),
        (even([0, 1]) | {9: 5}, "9"),
        (even(range(1, 6)) | even(np.linspace(1.03, 4.93, 40).round(2), 1), "1.03"),
        (even(range(101), 5) | {999: 30}, "999"),
        (even(range(101), 5) | {-1: 30}, "-1"),
        (even(range(101), 5) | {110: 1}, "110"),
        (even(np.linspace(0, 1, 101).round(2), 2) | {-99: 3}, "-99"),
        (even(range(1, 6)) | {"6 - Not applicable": 30}, "'6 - Not applicable'"),
    ],
)
def test_a_value_that_doesnt_fit_stops_the_run(kit, counts, odd):
    frame = having(counts)
    row = 1 + [f"'{v}'" if isinstance(v, str) else f"{v:g}" for v in frame["rating"]].index(odd)
    error = kit.refusal(frame, f"^{odd} in row {row}, column 'rating'")
    assert error.remedies[0].label == f"{odd} means no answer"
    assert kit.read(frame, **error.remedies[-1].change).account.used == len(frame)


@pytest.mark.parametrize(
    ("counts", "n_points"),
    [
        (even(range(7)), 7),
        ({0: 1, 1: 11, 2: 44, 3: 102, 4: 140, 5: 180, 6: 122}, 7),
        (even(range(0, 101, 10)) | {75: 1, 99: 1}, 101),
        ({0: 8, 1: 30, 2: 70, 3: 60, 4: 20, 5: 4}, 6),
        ({0: 2, 1: 200}, 2),
        (even([1, 2, 4, 5, 6]), 6),
        (even([1, 2, 6, 7]), 7),
        (even([1, 5]), 5),
        (even([-1, 0, 1]), 3),
        (even([-1, 0, 1, 2, 3]), 5),
        ({1: 900, 2: 40, 3: 9, 4: 2, 5: 1}, 5),
        (even(range(1, 10)), 9),
        (even(np.arange(1, 5.5, 0.5)), 9),
        (even(range(0, 101, 10)), 11),
        (even(range(0, 101, 5)) | {33: 2, 99: 3}, 101),
        (even(range(-50, 51), 2), 101),
        (even([4, 5, 16, 39, 57, 64, 88, 93], 1), 90),
        ({0: 900, 1: 900} | even(np.linspace(0.01, 0.99, 99).round(2), 1), 101),
    ],
)
def test_real_scales_pass_unasked(kit, counts, n_points):
    ratings = kit.read(having(counts))
    assert len(ratings.scale.values) == n_points
    assert np.array(ratings.scale.values)[ratings.category] == pytest.approx(ratings.value)


def test_a_declared_scale(kit):
    assert kit.read(kit.long(), scale="0..7").scale.values == tuple(range(8))
    kit.refusal(kit.long(), "5 in row .* not on the scale from 1 to 4", scale="1..4")
    kit.refusal(kit.long(("p9", "apple", 2.5)), "2.5 in row 50", scale="1..5")
    for wrong in ("5..1", "seven", "1..5:0"):
        kit.refusal(kit.long(), "is no scale", scale=wrong)
    kit.refusal(kit.long(), "no dimension 'other'", scale="other=1..5")


def test_a_fine_slider_is_binned(kit):
    values = np.random.default_rng(1).uniform(1, 7, 500).round(4)
    ratings = kit.read(having(even(values, 1)), scale="1..7")
    points = np.array(ratings.scale.values)
    assert points == pytest.approx(np.linspace(1, 7, 101))
    assert np.abs(points[ratings.category] - ratings.value).max() <= 0.03 + 1e-9
    assert set(ratings.value) == set(values)
    assert kit.says(ratings, "nearest of 101")


def test_no_answer_and_unknown_are_separate(kit):
    extra = [("p9", "apple", "n"), ("p10", "apple", "N"), ("p9", "café", -99), ("p9", "ladder", "")]
    ratings = kit.read(kit.long(*extra, ("p9", "zeugma", "n")), unknown="n", missing="-99.0")
    assert kit.triples(ratings) == kit.truth
    assert ratings.account.left_out == {"item not known": 3, "no answer": 2}
    assert ratings.item_details["share_known"].tolist() == [0.8, 1, 1, 1, 1, 1, 0]
    assert kit.read(kit.long(extra[3]), unknown="").item_details["share_known"][5] == 8 / 9
    assert "share_known" not in kit.read(kit.long()).item_details


def test_reversing(kit):
    ratings = kit.read(kit.long(), reverse="rating", scale="1..7")
    assert kit.triples(ratings) == [(p, i, 8 - r) for p, i, r in kit.truth]
    assert (ratings.category == ratings.value - 1).all()
    worded = kit.read(kit.long(rating=lambda r: AGREE[r - 1]), reverse="rating")
    assert worded.scale.labels == tuple(AGREE[::-1])
    kit.refusal(kit.long(), "no dimension 'other'", reverse="other")


def test_each_dimension_has_its_own_scale_and_codes(kit):
    rows = [("participant", "item", "a", "b"), *((p, i, r, r + 4) for p, i, r in kit.rows)]
    rows.append(("p9", "apple", 9, 9))
    options = kit.remedy(rows, "9 in row 50, column 'a'", "no answer", rating=["a", "b"])
    a, b = kit.study(rows, **options, scale="b=1..9").dimensions
    assert (len(a.scale.values), a.account.used, len(b.scale.values), b.account.used) == (
        5,
        48,
        9,
        49,
    )


@pytest.mark.parametrize(
    "options", [{"missing": "valance=5"}, {"unknown": "Valence=5"}, {"recode": "valnce=5=NA"}]
)
def test_a_code_for_a_misspelt_dimension_does_not_stay_a_rating(kit, options):
    given = [["participant", "item", "valence", "arousal"], *([*row, row[2]] for row in kit.rows)]
    mended = kit.remedy(given, "no dimension", "'valence'", rating=given[0][2:], **options)
    assert [one.value.max() for one in kit.study(given, **mended).dimensions] == [4, 5]


def test_one_dimensions_unknown_code_leaves_anothers_missing_value_missing(kit):
    frame = pd.DataFrame(kit.rows, columns=["participant", "item", "valence"])
    file = kit.sav(
        frame.assign(arousal=frame["valence"]), missing_ranges={"valence": [5], "arousal": [5]}
    )
    study = kit.study(file, rating=("valence", "arousal"), unknown="valence=5")
    fives = (frame["valence"] == 5).sum()
    lost = [one.account.left_out for one in study.dimensions]
    assert lost == [{"item not known": fives}, {"no answer": fives}]


@pytest.mark.parametrize(
    ("labels", "in_whole"),
    [
        (["Never", "Sometimes", "Always"], [1, 2, 4]),
        (["Not at all", "Somewhat", "Very much"], [1, 3, 5]),
        (["Never", "Rarely", "Sometimes", "Always"], [1, 2, 3, 5]),
        (["Rarely", "Sometimes", "Often"], [2, 3, 4]),
    ],
)
def test_a_short_set_of_labels_gets_no_invented_categories(kit, labels, in_whole):
    frame = having(even(labels))
    short, whole = (kit.read(frame, **r.change) for r in kit.refusal(frame, "Nobody").remedies)
    assert sorted(set(short.value)) == list(range(1, len(labels) + 1))
    assert sorted(set(whole.value)) == in_whole


def test_a_gap_in_a_thin_tail_is_no_question(kit):
    ratings = kit.read(having({"Never": 60, "Rarely": 20, "Sometimes": 4, "Always": 1}))
    assert ratings.value.max() == 5


def test_a_well_used_label_is_no_stray(kit):
    labels = ["Never", "Occasionally", "Sometimes", "Frequently", "Always"]
    kit.refusal(having(even(labels)), "What is their order")


def test_well_known_ends_around_numbers(kit):
    rows = kit.long(rating=lambda r: AGREE[r - 1] if r in (1, 5) else r)
    assert kit.got(rows) == kit.truth
    kit.refusal(having(even([AGREE[0], 2, 3, 4, 5, AGREE[4]])), "text among")  # of 6, or of 7?


@pytest.mark.parametrize("no_yes", [(False, True), ("FALSCH", "WAHR")])
def test_true_and_false_average_to_a_share(kit, no_yes):
    assert kit.read(having(dict(zip(no_yes, (30, 10), strict=True)))).value.mean() == 0.25


def test_an_end_with_one_rating_gets_a_caution(kit):
    frame = having(even(range(1, 6), 15) | {6: 1})
    assert kit.says(kit.read(frame), "Only one rating is 6")
    assert not kit.read(frame, scale="1..7").notes
    assert not kit.read(having(even(range(2, 6), 15) | {1: 1})).notes


def test_the_library_takes_a_list_of_labels_and_a_pair_of_ends(kit):
    assert kit.got(kit.long(rating=lambda r: OWN[r - 1]), labels=OWN) == kit.truth
    assert kit.read(kit.long(), scale=(-1, 7)).scale.values == tuple(range(-1, 8))


@pytest.mark.parametrize("code", [0, 6])
def test_a_common_code_is_given_away_by_the_items_other_ratings(kit, code):
    frame = simulate_ratings().frame
    coded = np.random.default_rng(0).random(len(frame)) < 0.1
    given = frame.assign(rating=frame["rating"].mask(coded, code))
    ask = (given, f"^{code} may be a code")
    assert kit.got(given, **kit.remedy(*ask, "no answer")) == kit.got(frame[~coded])
    assert kit.read(given, **kit.remedy(*ask, "a rating")).account.used == len(frame)


@pytest.mark.parametrize(
    "design",
    [
        {},
        {"item_sd": 0},
        {"item_sd": 0.3, "participant_scale_sd": 0.8},
        {"item_sd": 0.3, "item_scale_sd": 0.8, "n_items": 2000},
        {"thresholds": (-0.75, -0.25, 0, 0.25, 0.75)},
    ],
)
def test_real_ends_are_not_taken_for_codes(kit, design):
    for seed in range(5):
        frame = simulate_ratings(seed=seed, **design).frame
        assert kit.read(frame.assign(rating=frame["rating"] - 1)).account.used == len(frame)


def test_many_texts_are_read_as_each_one_is():
    texts = ["5", "-0", "0,25", "1e2", "５", "٣", "−2", "50%", "'3", "", "x", "p1", "9" * 99, "inf"]
    values = [5, 0, 0.25, 100, 5, 3, -2, 50, 3, *[np.nan] * 5]
    for times in (1, 10):
        assert np.array_equal(numbers(texts * times), values * times, equal_nan=True)
