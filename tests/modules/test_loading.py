import json

import pytest

from likertnorms.core.data.read.files import read_table
from likertnorms.core.findings import InputError
from likertnorms.core.settings import Settings
from likertnorms.core.simulation.ratings import simulate_ratings
from likertnorms.modules.loading.choices import without_stale
from likertnorms.modules.loading.examined import examine
from likertnorms.modules.loading.upload import JOINED, take


def joined(folder, contents, data):
    (path := folder / "0").write_bytes(json.dumps(contents).encode() + b"\n" + data)
    return [{"name": "2 files", "type": JOINED, "datapath": str(path)}]


def test_joined_files_are_parted_and_deleted(tmp_path):
    upload = joined(tmp_path, [["猫\n.csv", 3], ["empty", 0], ["b.csv", 2]], b"a\n1\n\xff")
    parts = [("猫\n.csv", b"a\n1"), ("empty", b""), ("b.csv", b"\n\xff")]
    assert [(file.name, file.data) for file in take(upload)] == parts
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        *((x, "Try again") for x in ([["a", 9]], [["a", 2]], [["a", -1], ["b", 4]], [], 7, ["a"])),
        ([["a", 0]] * 10_001, "limit of 10,000"),
    ],
)
def test_a_broken_upload_is_refused_and_deleted(tmp_path, contents, words):
    with pytest.raises(InputError, match=words):
        take(joined(tmp_path, contents, b"abc"))
    assert list(tmp_path.iterdir()) == []


def test_an_edit_during_a_reading_keeps_the_guesses_and_the_edit_before():
    seen = examine(read_table(simulate_ratings(5, 6, 6).frame), Settings())
    now = seen.with_guesses(Settings(drop="participant=1"))
    assert (now.item, now.drop) == (("item",), ("participant=1",))


def test_what_was_declared_follows_its_dimension():
    frame = simulate_ratings(5, 6, 6).frame
    table = read_table(frame.assign(b=frame["rating"], age=30))
    one = Settings(
        rating="rating", slope="age", scale="1..7", missing=["9", "age=0"], reverse="rating"
    )
    two = one.changed(**without_stale(table, one, {"rating": ["rating", "b"]}))
    assert (two.scale, two.missing) == (("rating=1..7",), ("age=0", "rating=9"))
    back = two.changed(**without_stale(table, two, {"rating": ["rating"]}))
    assert (back.scale, back.reverse) == (("1..7",), ("rating",))
    other = two.changed(**without_stale(table, two, {"rating": ["b"]}))
    assert (other.scale, other.missing, other.reverse) == ((), ("age=0",), ())
