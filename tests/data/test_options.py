"""Each reading option does what it says, or says that it did nothing."""

import numpy as np
import pandas as pd
import pytest

from likertnorms.core.data.read.files import File


@pytest.fixture
def blocks(kit):
    spellings = ["practice", "Practice", " practice", "PRACTICE\u00a0"]
    rows = kit.with_column(kit.long(), "block", lambda *row: "main")
    return rows + [["p1", "warm-up", 3, block] for block in spellings]


@pytest.mark.parametrize("rule", ["block=practice", "Block = Practice", "block=pRactice"])
def test_a_value_is_dropped_in_every_spelling(kit, blocks, rule):
    ratings = kit.read(blocks, drop=rule)
    assert (kit.triples(ratings), ratings.account.left_out) == (kit.truth, {"dropped": 4})
    assert kit.says(ratings, "Other spellings")
    assert kit.read(blocks, keep=rule).account.used == 4


def test_a_number_or_a_label_is_kept_in_every_spelling(kit):
    rows = kit.with_column(kit.long(), "wave", lambda p, *row: "1" if p < "p5" else "1.0")
    assert kit.got([*rows, ["p9", "apple", 3, 2]], keep="wave=1") == kit.truth
    frame = pd.DataFrame(kit.long(("p9", "apple", 3))[1:], columns=kit.header)
    labels = {"block": {1: "Main", 2: "Practice"}}
    file = kit.sav(frame.assign(block=[1] * 48 + [2]), variable_value_labels=labels)
    assert kit.got(file, drop="block=practice") == kit.truth


def test_ids_that_look_alike_are_dropped_one_by_one(kit):
    ratings = kit.read(kit.long(("p1", "Apple", 3)), drop="item=Apple")
    assert kit.triples(ratings) == kit.truth
    assert [note.caution for note in ratings.notes if "other IDs" in note.text] == [True]
    rows = kit.long(("007", "apple", 3), ("7", "apple", 2))
    assert kit.got(rows, drop="participant=007") == [("7", "apple", 2), *kit.truth]


@pytest.mark.parametrize("setting", ["keep", "drop"])
def test_a_rule_that_matches_no_row_is_refused(kit, blocks, setting):
    kit.refusal(blocks, "No row has 'practise'", **{setting: ["block=main", "block=practise"]})
    for row in ("1", "99", "last"):
        kit.refusal(blocks, f"no row '{row}'.* from 2 to 53", **{setting: f"(row)={row}"})


def test_a_wide_column_that_chooses_rows_is_no_item(kit):
    rows = kit.with_column(kit.wide(), "native", lambda *row: 1)
    assert kit.got(rows, wide="*", keep="Native=1") == kit.truth


def test_an_ignored_column_of_a_long_table_gets_no_role(kit):
    rows = kit.with_column(kit.long(), "Rating", lambda p, i, r: 6 - r)
    rows = kit.with_column(rows, "rt", lambda *row: 900)
    ratings = kit.read(rows, ignore=["Rating", "rt*"])
    assert (kit.triples(ratings), ratings.time) == (kit.truth, None)
    kit.refusal(rows, "no column 'apple' to ignore", ignore="apple")
    kit.refusal(rows, "both ignored and the rating", ignore="Rating", rating="Rating")
    kit.refusal(rows, "leaves no column", ignore="*")


@pytest.mark.parametrize(
    ("kind", "option", "note"),
    [
        ("csv", {"sheet": "Data"}, "`sheet` has no effect on a text file"),
        ("xlsx", {"encoding": "cp1251"}, "`encoding` has no effect on a workbook"),
        ("sav", {"header_row": 0}, "`header_row` has no effect on an SPSS file"),
        ("frame", {"sheet": "a", "header_row": 2}, "`sheet` and `header_row` have no effect"),
        ("csv", {"missing": "-99"}, "not among the answers: '-99'"),
        ("csv", {"unknown": "n", "recode": "55=5"}, "not among the answers: 'n' and '55'"),
    ],
)
def test_an_option_with_no_effect_is_mentioned(kit, kind, option, note):
    frame = pd.DataFrame(kit.rows, columns=kit.header)
    source = frame if kind == "frame" else kit.file(kit.long(), kind)
    ratings = kit.read(source, **option)
    assert kit.triples(ratings) == kit.truth
    assert kit.says(ratings, note)
    assert not kit.read(source).notes


def test_a_name_in_front_must_be_a_dimensions(kit):
    kit.refusal(kit.wide(), "no dimension 'apple'", wide="*", missing="apple=5")
    kit.refusal(kit.long(), "no dimension 'other'", scale=["other=1..9", "1..5"])
    kit.refusal(kit.long(), "no dimension 'ratng'", labels=["ratng=a|b", "a|b|c|d|e"])
    kit.refusal(kit.wide(), "no column 'aple'", wide="*", trust="aple")
    rows = kit.long(("p9", "apple", "6 = not applicable"))
    assert kit.got(rows, missing="6 = not applicable") == kit.truth


def test_a_code_may_be_for_the_times_or_an_spss_label(kit):
    rows = kit.with_column(kit.long(), "rt", lambda p, *row: 0 if p == "p1" else 900)
    assert np.isnan(kit.read(rows, missing="rt=0").time).sum() == 6
    frame = pd.DataFrame(kit.long(("p9", "apple", 6))[1:], columns=kit.header)
    for declared in ({}, {"rating": [6]}):
        labels = {"rating": {6: "Never heard it"}}
        file = kit.sav(frame, variable_value_labels=labels, missing_ranges=declared)
        assert kit.read(file, unknown="never heard it").account.left_out == {"item not known": 1}


def test_raters_in_the_headers_of_several_files_may_be_different_people(kit):
    files = [File(f"{w}.csv", f"word,1,2\n{w}a,1,2\n{w}b,3,3".encode()) for w in "xy"]
    same, different = (
        kit.read(files, **kit.remedy(files, "ID '1'", answer, raters="*", header_row=1))
        for answer in ("One person", "different")
    )
    assert same.participant_names() == ["1", "2"]
    assert different.participant_names() == ["1 (x)", "2 (x)", "1 (y)", "2 (y)"]
    assert different.participant.tolist() == [0, 1, 0, 1, 2, 3, 2, 3]
