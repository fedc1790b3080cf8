"""Tables with a row per participant or per item."""

import numpy as np
import pytest


def test_wide_is_asked_and_one_click_reads_it(kit):
    rows = kit.with_column(kit.wide(), "age", lambda *row: 20 + int(row[0][1:]))
    assert kit.got(rows, **kit.remedy(rows, "laid out", "A row per participant")) == kit.truth
    anonymous = kit.read([row[1:] for row in kit.wide()], wide="*")
    assert kit.triples(anonymous) == [(p[1:], i, r) for p, i, r in kit.truth]
    by_item = [
        ["word", *(row[0] for row in kit.wide()[1:])],
        *list(zip(*kit.wide(), strict=True))[1:],
    ]
    assert kit.got(by_item, **kit.remedy(by_item, "laid out", "A row per item")) == kit.truth
    means = kit.with_column(by_item, "Mean", lambda word, *ratings: np.mean(ratings))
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
    rows = kit.with_column(kit.wide(), "other", value)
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
    rows = kit.with_column(kit.wide(), name, value)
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
