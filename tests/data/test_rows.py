"""Whose rows they are, and which are used."""

import pytest

from likertnorms.core.data.read.files import File


@pytest.mark.parametrize("id_", [None, "", "999"])
def test_a_file_for_each_rater(kit, id_):
    def file(person):
        rows = [("word", "rating"), ("", ""), *((i, r) for p, i, r in kit.rows if p == person)]
        if id_ is not None:
            rows = kit.with_column(rows, "participant", lambda *row: id_)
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


@pytest.mark.parametrize("twin", ["ｃａｆé", "café.", "Café"])
def test_every_kind_of_near_twin_gets_the_caution(kit, twin):
    assert kit.says(kit.read(kit.long(("p1", twin, 3))), "count as different items")


def test_an_accent_stored_apart_is_the_same_item(kit):
    ratings = kit.read(kit.long(("p9", "cafe\u0301", 3)))
    assert (ratings.item_names(), ratings.notes) == (list(kit.words), ())
