"""Keys as people write them, and answers that don't bear them out."""

import numpy as np
import pandas as pd
import pytest

from likertnorms.core.data.layout.blocks import answer_columns
from likertnorms.core.data.questionnaire.key import guess_key
from likertnorms.core.data.questionnaire.responses import read_key, read_responses
from likertnorms.core.data.read.files import File, read_table
from likertnorms.core.export.tables import csv_bytes
from likertnorms.core.findings import InputError
from likertnorms.core.settings import ScoreSettings


def read(answers, key, **options):
    return read_responses(answers, key, ScoreSettings(**options))


def cautions(responses):
    return " ".join(note.text for note in responses.notes if note.caution)


def test_a_key_is_guessed_from_the_names():
    columns = ["age", "EXT1", "EXT2R", "nat_1", "nat_2r", "nat_check_3", "nat_4", "nat.5_rev", "Q7"]
    titles = {"nat_4": "How much do you agree? - Please select somewhat agree."}
    assert [row[:3] for row in guess_key(columns, titles).rows()] == [
        ("EXT1", "EXT", False),
        ("EXT2R", "EXT", True),
        ("nat_1", "nat", False),
        ("nat_2r", "nat", True),
        ("nat.5_rev", "nat", True),
    ]


def test_instructions_and_a_scale_about_checking_are_no_attention_checks():
    columns = [f"checking_{n}" for n in range(1, 6)]
    titles = dict.fromkeys(columns, "Please select 1 to 5 for each. - I check the door twice.")
    assert guess_key(columns, titles).items == tuple(columns)


def test_an_untidy_key_reads_as_a_tidy_one():
    text = " Item ;SCALE;Reversed;note\na ;Calm;;x\nb;calm;yes;\nc;;;a check\n\na;Calm;0;\n"
    key = read_key(File("key.csv", text.encode()))
    assert key.rows() == [("a", "Calm", False, ""), ("b", "Calm", True, "")]


def test_a_downloaded_key_reads_back(answers, key):
    answers = answers.rename(columns={"calm_1": "=calm_1", "calm_3": "CALM_3"})
    file = File("key.csv", csv_bytes(key.replace({"calm_1": "=calm_1"})))
    assert read(answers, file).key.items[:3] == ("=calm_1", "calm_2r", "CALM_3")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda key: key.drop(columns="reversed"), "lacks reversed"),
        (lambda key: key.replace({"reversed": {1: -1}}), "'-1' for calm_2r"),
        (lambda key: key.replace({"calm_1": "calm1"}), "Is calm1 the column calm_1"),
        (lambda key: key.replace({"tidy_1": "calm_1"}), "calm_1 twice"),
        (lambda key: key.assign(scale=key["item"]), "two or more items"),
    ],
)
def test_a_bad_key_is_refused_with_its_cause(answers, key, spoil, message):
    with pytest.raises(InputError, match=message):
        read(answers, spoil(key))


def test_wrongly_keyed_items_are_pointed_out(answers, key):
    assert not cautions(read(answers, key))
    wrong = ["calm_2r", "calm_7r", "tidy_3"]
    key.loc[key["item"].isin(wrong), "reversed"] ^= 1
    responses = read(answers, key)
    assert list(responses.keying.doubtful) == wrong
    assert "tidy_3 (r = −0." in cautions(responses)


def test_reverse_scored_data_are_noticed_and_can_be_turned_back(answers, key):
    recoded, back = answers.copy(), key["item"][key["reversed"] == 1]
    recoded[back] = 6 - answers[back]
    with pytest.raises(InputError, match="reverse-scored already") as raised:
        read(recoded, key)
    mended = read(recoded, key, **raised.value.remedies[0].change)
    assert np.array_equal(mended.category, read(answers, key).category)
    assert "8 items" in cautions(read(recoded, key, reverse_scored="no"))


@pytest.mark.parametrize("n", [150, 600])
def test_items_on_different_response_scales_are_asked_about(answers, key, n):
    answers, wider = answers.head(n).copy(), key["item"][key["scale"] != "calm"]
    answers[wider] += np.random.default_rng(0).integers(0, 3, answers[wider].shape)
    with pytest.raises(InputError, match=r"different response scales.*calm_1.*1 to 5") as raised:
        read(answers, key)
    own, same = (read(answers, key, **remedy.change) for remedy in raised.value.remedies)
    assert [scale.values[-1] for scale in own.response_scales] == [7, 5]
    assert "different" in cautions(same)


def test_a_scale_that_thins_out_is_not_taken_for_a_shorter_one(answers, key):
    calm = key["item"][key["scale"] == "calm"]
    answers[calm] = np.random.default_rng(0).choice([1, 2, 3], (600, 8), p=[0.9, 0.095, 0.005])
    assert "response scales" not in cautions(read(answers, key))


def test_a_scale_that_nobody_answered_is_refused(answers, key):
    answers[key["item"][key["scale"] == "tidy"]] = pd.NA
    with pytest.raises(InputError, match="any item of tidy"):
        read(answers, key)


def test_real_keys_are_guessed_and_borne_out(shared):
    table = read_table(shared / "data/vaccine_qualtrics.csv.gz")
    key = guess_key(answer_columns(table), table.titles)
    assert (len(key.items), len(key.scales)) == (68, 14)
    assert not cautions(read(table, key))
    ipip, standard = read_table(shared / "data/ipip.csv.gz"), read_key(shared / "data/ipip_key.csv")
    assert not cautions(read(ipip, standard, missing=0))
    unmarked = read(ipip, guess_key(answer_columns(ipip), {}), missing=0)
    assert unmarked.key.flipped(unmarked.keying.doubtful).item_reversed == standard.item_reversed


def test_a_key_means_the_same_however_it_is_typed(answers, key):
    text = "item;scale;reversed\na;Gêne;0,00\nb;ge\u0302ne;1E+00\nc;Ｇêne;０\nd;Gêne.;1.0\n"
    typed = read_key(File("key.csv", text.encode()))
    assert (typed.scales, typed.item_reversed) == (["Gêne"], (False, True, False, True))
    answers = answers.rename(columns={"calm_1": "ge\u0302ne"})
    assert read(answers, key.replace({"calm_1": "gêne"})).key.items[0] == "ge\u0302ne"
