"""Groups, slopes, times and carried columns."""

import numpy as np
import pandas as pd
import pytest


def test_groups_and_slopes(kit):
    sex = {"p1": "", "p2": "f", "p3": "F", "p4": "f"}
    rows = kit.with_column(
        kit.long(), "sex", lambda p, i, r: sex.get(p, "m") if i == "café" else ""
    )
    rows = kit.with_column(rows, "age", lambda p, *row: -99 if p == "p8" else f"2{p[1]},5")
    options = kit.remedy(
        rows, "'age' .* has '-99' in row 44", "not given", group="sex", slope="age"
    )
    ratings = kit.read(rows, **options)
    assert ratings.participant_names() == [f"p{n}" for n in range(2, 8)]
    assert ratings.group.tolist() == ["f"] * 3 + ["m"] * 3
    assert ratings.slopes["age"].tolist() == [22.5, 23.5, 24.5, 25.5, 26.5, 27.5]
    assert ratings.account.left_out == {"no sex": 6, "no age": 6}
    varying = kit.with_column(kit.long(), "size", lambda p, i, r: len(i))
    for role in ("group", "slope"):
        kit.refusal(varying, "has '5' in row 2 and '7' in row 3", **{role: "size"})
    kit.refusal(rows, "should hold numbers", slope="sex")


def test_carried_columns(kit):
    rows = kit.with_column(kit.long(), "letters", lambda p, i, r: len(i))
    rows = kit.with_column(rows, "code", lambda p, i, r, n: f"0{n}")
    details = kit.read(rows, carry=["letters", "code"]).item_details
    assert details.iloc[1].tolist() == [7, "07"]
    trials = kit.with_column(kit.long(), "who", lambda p, i, r: p)
    kit.refusal(trials, "one value for each item", carry="who")


@pytest.mark.parametrize(("usual", "slip"), [(20, 1998), (1990, 25), (20, 250)])
def test_one_mistyped_covariate_is_a_question(kit, usual, slip):
    rows = kit.with_column(
        kit.long(), "age", lambda p, *r: slip if p == "p1" else usual + int(p[1:])
    )
    ask = (rows, f"'{slip}', first in row 2")
    without = kit.read(rows, **kit.remedy(*ask, "not given", slope="age"))
    assert without.slopes["age"].tolist() == [usual + n for n in range(2, 9)]
    assert kit.read(rows, **kit.remedy(*ask, "use it", slope="age")).slopes["age"][0] == slip


def test_an_older_rater_is_no_slip_and_ages_are_no_groups(kit):
    ages = [*range(18, 31), 70]
    rows = [(*kit.header, "age"), *((f"p{a}", i, r, a) for a in ages for _, i, r in kit.rows[:6])]
    options = kit.remedy(rows, "14 values", "as a slope", group="age")
    assert kit.read(rows, **options).slopes["age"].tolist() == ages


def test_a_time_that_spss_declares_missing_is_none(kit):
    frame = pd.DataFrame(kit.rows, columns=kit.header).assign(rt=[9999, *range(500, 547)])
    times = kit.read(kit.sav(frame, missing_ranges={"rt": [9999]})).time
    assert np.isnan(times).tolist() == [True] + [False] * 47
