"""A whole battery: several response scales, several files, groups and predictors."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from likertnorms.core.data.questionnaire.columns import survey_columns
from likertnorms.core.data.questionnaire.key import Key, KeyRow, guess_key, key_of_lines
from likertnorms.core.data.questionnaire.responses import read_key, read_responses
from likertnorms.core.data.read.files import File, read_table
from likertnorms.core.export.tables import csv_bytes
from likertnorms.core.findings import InputError
from likertnorms.core.settings import ScoreSettings

PHQ = ["Not at all", "Several days", "More than half the days", "Nearly every day"]
AGREE_5 = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
AGREE_7 = [*AGREE_5[:2], "Somewhat disagree", "Neutral", "Somewhat agree", *AGREE_5[3:]]
OFTEN = ["Never", "Rarely", "Sometimes", "Often", "Always"]
OWN = ["kaum", "etwas", "ziemlich", "sehr stark"]


def scale(name, options, n=200, items=4, seed=0):
    """A scale's answers, with its last item reversed, and their places among the options."""
    rng = np.random.default_rng([seed, *name.encode()])
    sign = np.where(np.arange(items) == items - 1, -1, 1)
    latent = rng.normal(size=(n, 1)) * sign + 0.7 * rng.normal(size=(n, items))
    places = np.digitize(latent, np.linspace(-2, 2, len(options) + 1)[1:-1])
    names = [f"{name}_{i + 1}{'r' * (back < 0)}" for i, back in enumerate(sign.tolist())]
    return pd.DataFrame(np.array(options, object)[places], columns=names), places


def battery(n=200, **options):
    parts = [scale(name, list(own), n) for name, own in options.items()]
    frame = pd.concat([part[0] for part in parts], axis=1)
    frame.insert(0, "id", [f"p{i}" for i in range(n)])
    return frame, guess_key(list(frame), {}), np.hstack([part[1] for part in parts])


def ranged(key, **ranges):
    return Key.of(row._replace(range=ranges.get(row.scale, "")) for row in key.rows())


def saved(frame, name="answers.csv"):
    return File(name, frame.to_csv(index=False).encode())


def read(source, key, **options):
    return read_responses(source, key, ScoreSettings(**options))


def asked(source, key, **options):
    with pytest.raises(InputError) as raised:
        read(source, key, **options)
    return raised.value


def ends(responses):
    own = dict(zip(responses.key.item_scales, responses.response_scale, strict=True))
    scales = {name: responses.response_scales[place].values for name, place in own.items()}
    return {name: (values[0], values[-1]) for name, values in scales.items()}


def test_the_keys_ranges_give_each_scale_its_own_options():
    frame, key, places = battery(a=range(4), b=range(1, 8), c=range(1, 8), d=range(-2, 3))
    text = csv_bytes(ranged(key, a="0-3", b="1..7", d="-2..2").to_frame())
    responses = read(frame, File("key.csv", text))
    assert ends(responses) == {"a": (0, 3), "b": (1, 7), "c": (1, 7), "d": (-2, 2)}
    assert responses.response_scales[0].values[-1] == 7
    assert len(responses.response_scales) == 3
    assert np.array_equal(responses.category, places)
    assert np.array_equal(responses.values(3, keyed=True), 3 - frame["a_4r"].astype(float))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(
        st.sampled_from(
            [(0, 3), (1, 4), (1, 5), (0, 4), (1, 7), (0, 10), (-3, 3), OFTEN, AGREE_5, AGREE_7]
        ),
        min_size=2,
        max_size=4,
    )
)
def test_first_answers_read_any_battery_rightly(kinds):
    options = [range(x[0], x[1] + 1) if isinstance(x, tuple) else x for x in kinds]
    frame, key, places = battery(**dict(zip("abcd", options, strict=False)))
    answers = {}
    for _ in range(4):
        try:
            responses = read(frame, key, **answers)
            break
        except InputError as question:
            answers |= question.remedies[0].change
    assert np.array_equal(responses.category, places)
    assert list(ends(responses).values()) == [x if len(x) == 2 else (1, len(x)) for x in kinds]


def test_each_set_of_labels_is_a_response_scale_and_is_asked_about_alone():
    frame, key, places = battery(a=AGREE_5, b=OWN, c=OWN, d=OFTEN)
    question = asked(frame, key)
    assert (question.code, question.finding.fields["prefix"]) == ("order_needed", "b+c=")
    assert sorted(question.finding.fields["labels"]) == sorted(OWN)
    assert str(question).startswith("b and c: ")
    responses = read(frame, key, labels="b+c=" + "|".join(OWN))
    assert np.array_equal(responses.category, places)
    assert len(responses.response_scales) == 3


def test_a_symptom_scale_counts_from_its_own_lowest_value():
    frame, key, places = battery(phq=PHQ, other=AGREE_5)
    zero, one = (read(frame, key, **x.change) for x in asked(frame, key).remedies)
    assert (ends(zero), ends(one)["phq"]) == ({"phq": (0, 3), "other": (1, 5)}, (1, 4))
    assert np.array_equal(read(frame, ranged(key, phq="0..3")).values(0), places[:, 0])


def test_options_that_a_tool_numbered_from_one_can_count_from_zero():
    frame, key, places = battery(phq=range(1, 5), other=range(1, 6))
    key = ranged(key, phq="0..3")
    responses = read(frame, key, **asked(frame, key).remedies[0].change)
    assert np.array_equal(responses.category, places)
    assert ends(responses) == {"phq": (0, 3), "other": (1, 5)}
    unused_top = frame.replace({x: {4: 3} for x in key.items[:4]})
    assert "coded_from_one" in [note.code for note in read(unused_top, key).notes]


def test_few_people_on_a_shorter_scale_are_not_reversed_in_silence():
    frame, key, _ = battery(n=20, a=range(1, 6), b=range(1, 8))
    assert "ends_assumed" in [note.code for note in read(frame, key).notes if note.caution]


def test_a_code_that_is_declared_missing_is_no_end_of_the_scale(tmp_path):
    frame, key, places = battery(calm=range(1, 6))
    frame = frame.astype(dict.fromkeys(key.items, float))
    frame.iloc[:9, 1] = 6
    labels = dict(enumerate([*AGREE_5, "Does not apply to me"], 1))
    path = tmp_path / "answers.sav"
    pyreadstat.write_sav(frame, path, variable_value_labels=dict.fromkeys(key.items, labels))
    assert np.array_equal(read(path, key, missing=6).values(3, keyed=True), 5 - places[:, 3])


def test_files_with_different_items_are_joined_by_id():
    frame, key, places = battery(a=range(1, 6), b=range(1, 6))
    frame["id"], frame["site"] = range(1, 201), ["x", "y"] * 100
    first = saved(frame.filter(regex="id|site|a_"), "one.csv")
    second = frame.filter(regex="id|b_").sample(frac=1, random_state=0)
    responses = read([first, saved(second)], key, group="site")
    assert np.array_equal(responses.category, places)
    assert responses.answers.group.tolist() == frame["site"].tolist()
    account = responses.answers.account
    assert (account.participants_read, account.read, account.used) == (200, 1600, 1600)
    assert np.array_equal(read([first, saved(second)], key, keep="site=y").category, places[1::2])
    assert len(read([first, saved(second)], key, shared_ids="different").category) == 400

    fewer = read([first, saved(second[:190])], key)
    assert np.count_nonzero(fewer.category < 0) == 40
    assert "10 are missing from a file" in " ".join(x.text for x in fewer.notes if x.caution)
    renamed = [first, saved(second.rename(columns={"id": "code"}))]
    assert np.array_equal(
        read(renamed, key, **asked(renamed, key).remedies[0].change).category, places
    )
    twice = pd.concat([second, second[:1].assign(b_1=1, b_2=5)])
    assert asked([first, saved(twice)], key).code == "id_twice_in_file"
    assert (
        asked([first, saved(second.assign(site="x"))], key, group="site").code == "files_disagree"
    )


def test_files_with_the_same_items_hold_different_people():
    frame, key, places = battery(a=range(1, 6))
    assert np.array_equal(read([saved(frame[:80]), saved(frame[80:])], key).category, places)


def test_any_column_is_a_group_and_its_values_can_be_picked():
    frame, key, _ = battery(a=range(1, 6))
    frame["Q1"] = np.resize(["US", "GB", "NA", *(f"A{x}" for x in "BCDEFGHIJK")], 200)
    assert len(read(frame, key, group="q1").answers.group.cat.categories) == 13
    group = read(frame, key, group="Q1", group_value=["us", "NA"]).answers.group
    assert group.value_counts(sort=False).to_dict() == {"US": 16, "NA": 16}
    assert asked(frame, key, group="Q1", group_value=["US", "FR"]).code == "no_such_group"
    frame["age"] = np.arange(200) % 60 + 18
    remedy = asked(frame, key, group="age").remedies[0]
    assert read(frame, key, **remedy.change).predictors["age"].tolist() == frame["age"].tolist()


def test_predictors_are_numbers_or_categories_and_codes_are_questioned():
    frame, key, _ = battery(a=range(1, 6))
    frame = frame.assign(age=np.arange(200) % 40 + 18, sex=["f", "m"] * 100, zip="01234")
    responses = read(frame, key, predictor=["age", "sex"], carry="zip")
    assert responses.predictors.dtypes.astype(str).tolist() == ["float64", "category"]
    assert responses.carried["zip"][0] == "01234"
    frame.loc[3, "age"] = -99
    change = asked(frame, key, predictor="age").remedies[0].change
    assert read(frame, key, predictor="age", **change).predictors["age"].isna().sum() == 1


@given(
    st.lists(st.text(min_size=1).map(str.strip).filter(bool), unique=True, max_size=4),
    st.booleans(),
)
def test_any_key_comes_back_from_the_settings(items, back):
    key = Key.of(KeyRow(item, 'a, "b"', back, "-3..3" * back) for item in items)
    assert key_of_lines(ScoreSettings(key_row=key.lines()).key_row) == key


def test_a_guessed_key_has_the_same_scales_when_saved_and_loaded():
    key = guess_key([*(f"ext{i}" for i in range(1, 6)), *(f"Ext{i}" for i in range(6, 11))], {})
    assert key.scales == ["ext"]
    assert read_key(File("key.csv", csv_bytes(key.to_frame()))) == key


def test_every_column_is_listed_and_items_are_found_by_their_values():
    frame, key, _ = battery(checking=range(1, 6), q=OWN)
    frame["Like order."], frame["comment"] = frame["checking_1"], "none"
    frame["q_2"] = frame["q_2"].replace(OWN[0], OWN[1])
    columns = survey_columns(read_table(frame))
    assert columns.names == list(frame)
    assert columns.guess == key
    assert len(key.items) == 8
    assert "Like order." in columns.answers


def test_a_mis_keyed_item_is_named_or_said_to_be_beyond_telling():
    frame, key, _ = battery(n=40, a=range(1, 6), b=range(1, 6))
    for item in key.items:
        notes = read(frame, key.flipped([item]), reverse_scored="no").notes
        assert any(item in x.text for x in notes if x.code.startswith("key"))
    pair = key.only({"a_1", "a_2", *key.items[4:]}).flipped(["a_1"])
    (text,) = (x.text for x in read(frame, pair, reverse_scored="no").notes if x.caution)
    assert "a_1 would run against a_2. The answers can't tell" in text


def test_forms_with_no_ids_in_common_hold_different_people():
    frame, key, _ = battery(a=range(1, 6), b=range(1, 6))
    forms = [saved(frame.filter(regex="id|a_")[:90]), saved(frame.filter(regex="id|b_")[90:])]
    responses = read(forms, key)
    assert len(responses.category) == 200
    assert "files_not_joined" in [note.code for note in responses.notes]


def test_a_name_in_front_of_an_option_may_hold_a_plus():
    frame, key, _ = battery(a=range(1, 6), b=range(1, 6), c=range(1, 8))
    key = Key.of(row._replace(scale=row.scale.replace("a", "a++")) for row in key.rows())
    responses = read(frame, key, **asked(frame, key).remedies[0].change)
    assert ends(responses) == {"a++": (1, 5), "b": (1, 5), "c": (1, 7)}
