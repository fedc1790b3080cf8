"""A questionnaire's scale and IDs: wrong ones would give plausible scores."""

import numpy as np
import pandas as pd
import pytest

from likertnorms.core.data.layout.blocks import answer_columns
from likertnorms.core.data.questionnaire.key import Key, KeyRow
from likertnorms.core.data.questionnaire.responses import read_key, read_responses
from likertnorms.core.data.read.files import File, read_table
from likertnorms.core.findings import InputError
from likertnorms.core.settings import ScoreSettings
from likertnorms.core.simulation.example_questionnaire import example_answers, example_key

KEY = read_key(example_key())
ITEMS = example_answers()[list(KEY.items)].head(150)
IDS = list(range(1000, 700, -2))


def read(source, key=KEY, **options):
    return read_responses(source, key, ScoreSettings(**options)).answers


def one_scale(items):
    return Key.of(KeyRow(item, "s") for item in items)


def first_remedy(source, match):
    with pytest.raises(InputError, match=match) as raised:
        read(source)
    for remedy in raised.value.remedies[1:]:
        read(source, **remedy.change)
    return read(source, **raised.value.remedies[0].change)


def ids(answers):
    return answers.participants.iloc[:, 0].astype(int).tolist()


def saved(frame, index=False):
    return File("answers.csv", frame.to_csv(index=index).encode())


@pytest.mark.parametrize(
    ("code", "rows", "columns", "why"),
    [
        (6, 1, 9, "6 is only 9 of"),
        (0, 60, 2, "0 occurs in only 2 of the 32 items"),
        (0, 4, 32, "0 is far rarer than 5"),
    ],
)
def test_a_stray_end_does_not_shift_reversed_items(code, rows, columns, why):
    frame = ITEMS.copy()
    frame.iloc[:rows, :columns] = code
    assert first_remedy(frame, why).scale.values == (1, 2, 3, 4, 5)


def test_an_absent_end_does_not_shift_reversed_items():
    assert first_remedy(ITEMS.clip(lower=2), "from 2 to 5").scale.values == (1, 2, 3, 4, 5)
    assert first_remedy(ITEMS.clip(lower=2) - 3, "from -1 to 2").scale.values == (-2, -1, 0, 1, 2)
    words = dict(enumerate(["Never", "Rarely", "Rarely", "Sometimes", "Sometimes"], 1))
    assert first_remedy(ITEMS.map(words.get), "Nobody chose 'Often'").scale.values == (1, 2, 3)
    plain = KEY.flipped([row.item for row in KEY.rows() if row.reversed])
    assert read(ITEMS.clip(lower=2), plain).scale.values == (2, 3, 4, 5)


@pytest.mark.parametrize("shift", [0, -1, -3])
def test_ordinary_scales_pass_unasked(shift):
    assert read(ITEMS + shift).scale.values[0] == 1 + shift


@pytest.mark.parametrize("name", ["record_id", "CASE", "Student number"])
def test_numeric_ids_are_kept(name):
    first = pd.concat([pd.DataFrame({name: IDS}), ITEMS], axis=1)
    assert ids(read(first)) == ids(read(saved(first, index=True))) == IDS
    assert ids(first_remedy(ITEMS.assign(**{name: IDS}), "Which column")) == IDS


def test_an_index_holds_ids_and_numbered_rows_are_announced():
    indexed = ITEMS.set_axis(IDS)
    assert ids(read(indexed)) == ids(read(saved(indexed, index=True))) == IDS
    answers = read(ITEMS.assign(duration=IDS))
    assert ids(answers) == list(range(1, 151))
    notes = read_responses(ITEMS, KEY, ScoreSettings()).notes
    assert "numbered from 1" in notes[0].text


def test_empty_rows_are_people_only_above_the_last_answer():
    frame = ITEMS.copy()
    frame.iloc[[0, 70, 148, 149]] = pd.NA
    answers = read(saved(frame))
    assert ids(answers) == list(range(1, 149))
    assert np.array_equal(answers.category, read(frame).category[:148])
    assert answers.account.left_out["blank row"] == 2 * 32
    assert len(read(frame).category) == 150  # scores must line up with a data frame's rows


@pytest.mark.parametrize("code", [0, 6])
def test_a_common_code_is_given_away_by_the_persons_other_answers(code):
    frame = ITEMS.mask(np.random.default_rng(0).random(ITEMS.shape) < 0.15, code)
    assert first_remedy(frame, f"^{code} may be a code").scale.values == (1, 2, 3, 4, 5)


def test_a_code_for_one_column_is_not_passed_over():
    with pytest.raises(InputError, match="calm_1 run from 1 to 4") as raised:
        read(ITEMS, missing="calm_1=5")
    answers = read(ITEMS, missing="calm_1=5", **raised.value.remedies[0].change)
    assert answers.category[:, :2].max(axis=0).tolist() == [3, 4]
    with pytest.raises(InputError, match="no dimension 'clam'"):
        read(ITEMS, missing="clam=5")


def test_a_key_from_a_german_spreadsheet():
    key = read_key(File("key.csv", b"Item;Scale;Reversed\na;s;FALSCH\nb;s;WAHR"))
    assert key.item_reversed == (False, True)


def test_answers_keep_everyone_in_the_files_order():
    table = read_table(File("x", b"a;b;c;sex\n1;2;3;f\n;;;\n\n".rstrip() + b"\n4;NA;0;m\n"))
    assert answer_columns(table) == ["a", "b", "c"]
    answers = read(table, one_scale("cab"), missing="0", group="sex")
    assert answers.category.tolist() == [[2, 0, 1], [-1, -1, -1], [-1, 3, -1]]
    assert answers.group.isna().tolist() == [False, True, False]
    assert (answers.account.read, answers.account.used) == (9, 4)
    men = read(table, one_scale("ab"), keep="sex=m", scale="1..5")
    assert men.participants["participant"].tolist() == ["3"]


def test_a_row_with_no_id_and_no_answer_is_nobody():
    header, *rows = saved(ITEMS.set_axis(IDS).rename_axis("id"), index=True).data.splitlines()
    answers = read(File("answers.csv", b"\n".join([header, b",-" * 32, *rows])))
    assert (ids(answers), answers.account.left_out["no ID and no answer"]) == (IDS, 32)
