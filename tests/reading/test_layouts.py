"""Shapes, roles, rows and many files."""

import numpy as np
import pandas as pd
import pytest

from likertnorms.core.data.answers import read_answers
from likertnorms.core.data.files import File, read_table
from likertnorms.core.data.shapes import answer_columns
from likertnorms.core.errors import InputError
from likertnorms.core.settings import ScoreSettings


def with_column(rows, name, value):
    return [[*rows[0], name], *([*row, value(*row)] for row in rows[1:])]


def qualtrics(kit, words, people):
    names = [f"Q1_{n}" for n in range(1, len(words) + 1)]
    rating = {(p, i): r for p, i, r in kit.rows}
    return [
        ["Status", "ResponseId", *names],
        ["Response Type", "Response ID", *(f"How concrete? - {word}" for word in words)],
        [f'{{"ImportId":"{name}"}}' for name in ["status", "_recordId", *names]],
        ["Survey Preview", "test", *[1] * len(words)],
        *(["IP Address", p, *(rating[p, word] for word in words)] for p in people),
    ]


def test_guesses_are_filled_in(kit):
    rows = [["Prolific_ID", "Stimulus", "slider.response", "RT"], *([*r, 900] for r in kit.rows)]
    study = kit.study(rows)
    assert sorted(study.settings.arguments()) == [
        *("--item=Stimulus", "--participant=Prolific_ID", "--rating=slider.response", "--time=RT")
    ]
    assert study.dimensions[0].time.tolist() == [900] * 48
    assert kit.read(rows, time="").time is None


def test_subject_is_not_always_the_rater(kit):
    grammar = with_column(kit.long(), "subject", lambda p, i, r: "first" if i < "k" else "third")
    assert kit.got(grammar) == kit.truth
    assert kit.refusal([row[1:] for row in grammar], "who gave").asks == "participant"
    assert kit.got([("subject", "item", "rating"), *kit.rows]) == kit.truth
    numbered = [("id", "item", "rating"), *((n, *row[1:]) for n, row in enumerate(kit.rows))]
    kit.refusal(numbered, "who gave")


def test_two_plain_names_are_a_question(kit):
    rows = with_column(kit.long(), "Rating", lambda p, i, r: 6 - r)
    both = kit.study(rows, **kit.remedy(rows, "holds the ratings", "separate dimensions"))
    assert [one.name for one in both.dimensions] == ["rating", "Rating"]


def test_a_verb_may_be_only_part_of_an_item(kit):
    rows = with_column([("participant", "verb", "rating"), *kit.rows], "frame", lambda *r: "NP V")
    assert kit.got(rows, **kit.remedy(rows, "names the item", "'verb'")) == kit.truth


def test_unnamed_dimensions_beside_numbered_ids_are_offered(kit):
    rows = [("participant", "item", "valence", "arousal")]
    rows += [(p[1:], kit.words.index(i) + 1, r, 6 - r) for p, i, r in kit.rows]
    labels = [remedy.label for remedy in kit.refusal(rows, "holds the ratings").remedies]
    both = "Use 'valence' and 'arousal' as separate dimensions"
    assert labels == ["Use 'valence'", "Use 'arousal'", both]


def test_a_misspelt_column(kit):
    assert kit.got(kit.long(), **kit.remedy(kit.long(), "no column 'itme'", "'item'", item="itme"))
    assert kit.study(kit.long(), item=" ITEM").settings.item == ("item",)
    kit.refusal(kit.long(), "can't be both", item="item", rating="item")


def test_wide_is_asked_and_one_click_reads_it(kit):
    rows = with_column(kit.wide(), "age", lambda *row: 20 + int(row[0][1:]))
    assert kit.got(rows, **kit.remedy(rows, "laid out", "A row per participant")) == kit.truth
    anonymous = kit.read([row[1:] for row in kit.wide()], wide="*")
    assert kit.triples(anonymous) == [(p[1:], i, r) for p, i, r in kit.truth]
    by_item = [
        ["word", *(row[0] for row in kit.wide()[1:])],
        *list(zip(*kit.wide(), strict=True))[1:],
    ]
    assert kit.got(by_item, **kit.remedy(by_item, "laid out", "A row per item")) == kit.truth
    means = with_column(by_item, "Mean", lambda word, *ratings: np.mean(ratings))
    assert kit.got(means, raters="*") == kit.truth


def test_items_named_like_roles_stay_items(kit):
    rows = kit.wide()
    rows[0] = ["participant", "word", "response", "judge", "subject", "apple", "time"]
    kit.refusal(rows, "laid out")
    rows = [row[1:] for row in rows[:4]]
    assert kit.read(rows, wide="*").item_names() == rows[0]


@pytest.mark.parametrize(
    "value",
    [
        lambda p, *r: int(p[1:]),
        lambda p, *r: 20 + int(p[1:]),
        lambda p, *r: f"ok {p}",
        lambda p, *r: r[0] + int(p[1:]) / 16,
    ],
)
def test_another_kind_of_column_among_wide_ratings(kit, value):
    rows = with_column(kit.wide(), "other", value)
    assert kit.got(rows, **kit.remedy(rows, "'other'", "Leave out", wide="*")) == kit.truth


def test_a_row_of_means_below_wide_ratings(kit):
    rows = [*kit.wide(), ["M", 2.4, 3, 3.125, 2.875, 1.9, 4.2]]
    ratings = kit.read(rows, **kit.remedy(rows, "2.4 in row 10", "Leave out row 10", wide="*"))
    assert (kit.triples(ratings), ratings.account.left_out) == (kit.truth, {"dropped": 6})
    assert kit.read(kit.long(), keep="item=apple", drop="participant=p1").account.used == 7


def test_headers_that_name_two_things(kit):
    head = ["participant", *(f" {word}-x-{side}" for word in kit.words for side in "VA")]
    rows = [head, *([p, *(v for r in rs for v in (r, 6 - r))] for p, *rs in kit.wide()[1:])]
    v, a = kit.study(rows, columns="{item}-x-{dimension}").dimensions
    assert (v.name, a.name, kit.triples(v)) == ("V", "A", kit.truth)
    assert kit.triples(a) == [(p, i, 6 - r) for p, i, r in kit.truth]
    options = kit.remedy(rows, "laid out", "(V, A)")
    assert kit.read(rows, **options | {"rating": "A"}).item_names()[0] == "apple-x"
    touching = "word,see1,hear1,see10,hear10,missing\nrain,1,2,3,2,0\nsun,2,1,1,3,0"
    see, _ = kit.study(touching, columns="{dimension}{participant}").dimensions
    assert kit.triples(see) == [
        ("1", "rain", 1),
        ("1", "sun", 2),
        ("10", "rain", 3),
        ("10", "sun", 1),
    ]
    kit.refusal(rows, "no template", columns="{word}")


def test_a_column_of_dimensions_is_not_pooled(kit):
    rows = [(*kit.header, "scale")]
    rows += [(*row, "valence") for row in kit.rows] + [
        (p, i, 6 - r, "arousal") for p, i, r in kit.rows
    ]
    valence, arousal = kit.study(rows, **kit.remedy(rows, "each 'scale'", "Dimensions")).dimensions
    assert (kit.triples(valence), arousal.name) == (kit.truth, "arousal")
    assert arousal.account.left_out == {"another dimension": 48}
    named = kit.read(rows, **kit.remedy(rows, "each 'scale'", "item's name"))
    assert named.items.shape == (12, 2)
    assert kit.read([(*kit.header, "session"), *rows[1:]]).account.used == 96


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_qualtrics(kit, kind):
    rows = qualtrics(kit, kit.words, [f"p{n}" for n in range(1, 9)])
    if kind == "xlsx":  # which has no row of codes
        del rows[2]
    ratings = kit.read(kit.file(rows, kind), wide="Q1_*")
    assert kit.triples(ratings) == kit.truth
    assert ratings.account.left_out == {"survey preview": 6}


def test_surveys_for_two_lists_keep_their_words_apart(kit):
    lists = [(kit.words[:3], ["p1", "p2"]), (kit.words[3:], ["p3", "p4"])]
    files = [kit.file(qualtrics(kit, *one), name=one[1][0]) for one in lists]
    wanted = [row for row in kit.truth if any(row[0] in p and row[1] in w for w, p in lists)]
    assert kit.got(files, wide="Q1_*") == wanted


@pytest.mark.parametrize("id_", [None, "", "999"])
def test_a_file_for_each_rater(kit, id_):
    def file(person):
        rows = [("word", "rating"), ("", ""), *((i, r) for p, i, r in kit.rows if p == person)]
        if id_ is not None:
            rows = with_column(rows, "participant", lambda *row: id_)
        return kit.file(rows, name=person)

    files = [file(f"p{n}") for n in range(1, 9)]
    assert kit.got([*files, File("stopped.csv", b"")]) == kit.truth
    files.append(File("p9.csv", b"word,date\napple,today"))
    assert kit.got(files, **kit.remedy(files, "p9.csv has no column", "Leave out")) == kit.truth


def test_files_with_ids(kit):
    halves = [
        kit.long()[:22],
        [("RATING", "Item", "participant"), *(r[::-1] for r in kit.rows[21:])],
    ]
    assert kit.got([kit.file(rows, name=str(n)) for n, rows in enumerate(halves)]) == kit.truth
    lists = [
        kit.file([kit.header, *((p[1:], i + name, r) for p, i, r in kit.rows)], name=name)
        for name in "ab"
    ]
    for answer, n in (("One person", 8), ("different", 16)):
        assert len(kit.read(lists, **kit.remedy(lists, "ID '1'", answer)).participants) == n
    twice = [kit.file(kit.long(), name=name) for name in ("a", "a (1)")]
    assert kit.got(twice, **kit.remedy(twice, "appears again", "Copies")) == kit.truth
    unknown_id = [kit.file([("s", "item", "rating"), *kit.rows[n::2]], name=str(n)) for n in (0, 1)]
    kit.refusal(unknown_id, "who gave")


def test_jspsych_screens(kit):
    rows = [("subject_id", "stimulus", "response", "trial_type", "trial_index")]
    rows += [("p1", "<p>Welcome</p>", 0, "button", 0), *((*r, "likert", 1) for r in kit.rows)]
    ratings = kit.read(rows, **kit.remedy(rows, "kinds of screen", "trial_type=likert"))
    assert (kit.triples(ratings), ratings.account.left_out) == (kit.truth, {"other trial_type": 1})
    kit.refusal(rows, "No row has 'slider'", keep="trial_type=slider")
    assert (
        kit.read(rows, keep=["subject_id=p2", "subject_id=p3", "trial_index=1.0"]).account.used
        == 12
    )


def test_rows_with_no_id(kit):
    rows = [kit.header, *((p if i == "apple" else "", i, r) for p, i, r in kit.rows)]
    assert kit.got(rows, **kit.remedy(rows, "'participant' in row 3", "above")) == kit.truth
    assert kit.read(rows, blank_ids="drop").account.left_out == {"no participant": 40}


def test_pasted_twice(kit):
    own_repeat = kit.long(kit.rows[0])
    assert kit.read(own_repeat).account.used == 49
    kit.refusal(kit.long(*kit.rows, ("p9", "apple", 3)), "first 48 rows appear again from row 50")
    for once, options in ((own_repeat, {}), (kit.wide(), {"wide": "*"})):
        rows = once + once
        dropped = kit.remedy(rows, "Every row appears twice", "Copies", **options)
        assert kit.got(rows, **dropped) == kit.got(once, **options)
        assert len(kit.got(rows, duplicates="keep", **options)) == 2 * len(kit.got(once, **options))


def test_names_that_look_alike_stay_apart_with_a_caution(kit):
    ratings = kit.read(kit.long(("P1", "Apple", 3)))
    assert (len(ratings.items), len(ratings.participants)) == (7, 9)
    assert [note.caution for note in ratings.notes] == [True, True]
    assert not kit.says(ratings, "P1")


def test_groups_and_slopes(kit):
    sex = {"p1": "", "p2": "f", "p3": "F", "p4": "f"}
    rows = with_column(kit.long(), "sex", lambda p, i, r: sex.get(p, "m") if i == "café" else "")
    rows = with_column(rows, "age", lambda p, *row: -99 if p == "p8" else f"2{p[1]},5")
    options = kit.remedy(rows, "'age' has '-99' in row 44", "not given", group="sex", slope="age")
    ratings = kit.read(rows, **options)
    assert ratings.participant_names() == [f"p{n}" for n in range(2, 8)]
    assert ratings.group.tolist() == ["f"] * 3 + ["m"] * 3
    assert ratings.slope.tolist() == [22.5, 23.5, 24.5, 25.5, 26.5, 27.5]
    assert ratings.account.left_out == {"no sex": 6, "no age": 6}
    varying = with_column(kit.long(), "size", lambda p, i, r: len(i))
    for role in ("group", "slope"):
        kit.refusal(varying, "has '5' in row 2 and '7' in row 3", **{role: "size"})
    kit.refusal(rows, "needs a number", slope="sex")


def test_carried_columns(kit):
    rows = with_column(kit.long(), "letters", lambda p, i, r: len(i))
    rows = with_column(rows, "code", lambda p, i, r, n: f"0{n}")
    details = kit.read(rows, carry=["letters", "code"]).item_details
    assert details.iloc[1].tolist() == [7, "07"]
    trials = with_column(kit.long(), "who", lambda p, i, r: p)
    kit.refusal(trials, "one value for each item", carry="who")


def test_answers_keep_everyone_in_the_files_order():
    table = read_table(File("x", b"a;b;c;sex\n1;2;3;f\n;;;\n\n".rstrip() + b"\n4;NA;0;m\n"))
    assert answer_columns(table) == ["a", "b", "c"]
    answers = read_answers(table, ["c", "a", "b"], ScoreSettings(missing="0", group="sex"))
    assert answers.category.tolist() == [[2, 0, 1], [-1, -1, -1], [-1, 3, -1]]
    assert answers.group.isna().tolist() == [False, True, False]
    assert (answers.account.read, answers.account.used) == (9, 4)
    men = read_answers(table, ["a", "b"], ScoreSettings(keep="sex=m"))
    assert men.participants["participant"].tolist() == ["3"]


def test_answers_on_different_scales():
    frame = pd.DataFrame({"a": ["Never", "Rarely", "Often"], "b": ["Disagree", "Neutral", "Agree"]})
    with pytest.raises(InputError, match="different response scales"):
        read_answers(read_table(frame), ["a", "b"], ScoreSettings())


def test_a_misspelt_column_to_ignore_does_not_stay_among_the_ratings(kit):
    header, *rows = kit.wide()
    given = [[*header, "fluency"], *([*row, 3] for row in rows)]
    mended = kit.remedy(given, "no column 'Fluency' to ignore", "Leave", wide="*", ignore="Fluency")
    assert kit.got(given, **mended) == kit.truth


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("Finished", lambda *row: 1),
        ("agreed", lambda *row: 0),
        ("gender", lambda p, *r: 1 + int(p[1:]) % 2),
        ("total", lambda p, *r: round(np.mean(r))),
    ],
)
def test_a_wide_column_that_only_looks_like_ratings(kit, name, value):
    rows = with_column(kit.wide(), name, value)
    assert kit.got(rows, **kit.remedy(rows, name, "Leave out", wide="*")) == kit.truth
    trusted = kit.remedy(rows, name, "are ratings", wide="*", scale="0..5")
    assert kit.read(rows, **trusted).item_names()[-1] == name


def test_total_may_be_a_rated_word(kit):
    rows = kit.wide()
    rows[0][2] = "total"
    assert "total" in kit.read(rows, wide="*").item_names()


def test_a_wide_table_the_other_way_round(kit):
    by_item = [list(row) for row in zip(*kit.wide(), strict=True)]
    by_item[0][0] = "word"
    assert kit.got(by_item, **kit.remedy(by_item, "way round", "per item", wide="p*")) == kit.truth
    turned = kit.remedy(kit.wide(), "way round", "per participant", raters="*")
    assert kit.got(kit.wide(), **turned) == kit.truth


def test_a_wide_table_with_no_header(kit):
    rows = kit.wide()[1:]
    ratings = kit.read(rows, **kit.remedy(rows, "looks like ratings", "no header", wide="*"))
    assert ratings.value.tolist() == [rating for *_, rating in kit.rows]
    assert kit.read([["id", 3, 1, 2, 6, 4, 5], *rows], wide="*").account.used == 48


def test_wide_rows_with_no_id_can_be_numbered(kit):
    rows = kit.wide()
    rows[1][0] = rows[2][0] = ""
    ratings = kit.read(rows, **kit.remedy(rows, "nothing under", "number them", wide="*"))
    assert ratings.participant_names()[:3] == ["(row 2)", "(row 3)", "p3"]
    assert ratings.account.used == 48


@pytest.mark.parametrize(("usual", "slip"), [(20, 1998), (1990, 25), (20, 250)])
def test_one_mistyped_covariate_is_a_question(kit, usual, slip):
    rows = with_column(kit.long(), "age", lambda p, *r: slip if p == "p1" else usual + int(p[1:]))
    ask = (rows, f"'{slip}', first in row 2")
    without = kit.read(rows, **kit.remedy(*ask, "not given", slope="age"))
    assert without.slope.tolist() == [usual + n for n in range(2, 9)]
    assert kit.read(rows, **kit.remedy(*ask, "use it", slope="age")).slope[0] == slip


def test_an_older_rater_is_no_slip_and_ages_are_no_groups(kit):
    ages = [*range(18, 31), 70]
    rows = [(*kit.header, "age"), *((f"p{a}", i, r, a) for a in ages for _, i, r in kit.rows[:6])]
    options = kit.remedy(rows, "14 values", "as a slope", group="age")
    assert kit.read(rows, **options).slope.tolist() == ages


def test_columns_that_are_left_are_offered(kit):
    for header, question in ((("who", "item"), "who gave"), (("participant", "thing"), "names")):
        rows = [(*header, "rating"), *kit.rows]
        assert kit.got(rows, **kit.remedy(rows, question, "Use")) == kit.truth
    rows = [("participant", "verb", "rating", "frame")]
    rows += [(*row, frame) for row in kit.rows for frame in ("NP V", "NP V NP")]
    assert len(kit.read(rows, **kit.remedy(rows, "names", "'verb' with 'frame'")).items) == 12


def test_an_unquoted_comma_is_not_blamed_on_the_header(kit):
    error = kit.refusal(kit.text(kit.long()) + "p9,well, yes,2", "Row 50 has 4 values")
    assert error.asks is None


def test_a_status_of_1_is_a_preview_only_in_qualtrics(kit):
    rows = [("response_id", "item", "rating", "status"), *((*row, 1) for row in kit.rows)]
    assert kit.got(rows) == kit.truth


def test_a_time_that_spss_declares_missing_is_none(kit):
    frame = pd.DataFrame(kit.rows, columns=kit.header).assign(rt=[9999, *range(500, 547)])
    times = kit.read(kit.sav(frame, missing_ranges={"rt": [9999]})).time
    assert np.isnan(times).tolist() == [True] + [False] * 47
