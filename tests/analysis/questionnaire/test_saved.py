"""New respondents, scored against a saved population; and the paper's model, as it was released."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from likertnorms.core import InputError, score_questionnaire

HERE = Path(__file__).parent / "released"  # written by version 0.1.0, for the first 60 examples


@pytest.fixture
def results(scores, tmp_path):
    (tmp_path / "model.json").write_text(json.dumps(scores.summary(), allow_nan=False))
    return tmp_path


def assert_same_scores(now, before, within):
    for name in before.filter(regex="_latent(_pooled|_sigma)?$"):
        assert ((now[name] - before[name]).abs() < within * before[f"{name}_se"]).all()


def test_the_plain_model_gives_the_released_numbers(answers, key):
    scores = score_questionnaire(answers.head(60), key, plain=True)
    tables = {"person_scores": scores.persons, "trait_correlations": scores.correlations}
    for name, table in tables.items():
        before = pd.read_csv(HERE / f"{name}.csv").select_dtypes("number").dropna(axis=1)
        pd.testing.assert_frame_equal(table[before.columns], before, atol=2e-3, check_dtype=False)


def test_a_person_alone_gets_their_score_from_released_results(answers, key, tmp_path):
    shutil.copy(HERE / "model.json", tmp_path)
    before = pd.read_csv(HERE / "person_scores.csv").iloc[[7]].reset_index(drop=True)
    now = score_questionnaire(answers.iloc[[7]], key, anchor=tmp_path, participant="participant")
    assert now.plain
    assert_same_scores(now.persons, before, 0.01)


def test_scores_and_styles_stay_whatever_the_keys_order(scores, results, answers, key):
    same, turned = (
        score_questionnaire(answers.head(30), x, anchor=results) for x in (key, key[::-1])
    )
    before = scores.persons.head(30)
    assert_same_scores(same.persons, before, 0.002)
    assert_same_scores(turned.persons, before, 0.002)
    assert same.persons["style"].equals(before["style"])
    assert turned.population["parameter"].head(4).tolist() == turned.scales
    assert same.summary()["items"][0] == pytest.approx(scores.summary()["items"][0])


def test_another_key_is_refused(results, answers, key):
    key.loc[0, "reversed"] = 1
    with pytest.raises(InputError, match="calm_1"):
        score_questionnaire(answers.head(3), key, anchor=results)


@pytest.mark.parametrize(
    "change", [{"sd": [1.0]}, {"mean": None}, {"draws": 10**9}, {"unit_exponent": "one"}]
)
def test_a_damaged_file_gets_a_message(scores, results, answers, key, change):
    (results / "model.json").write_text(json.dumps(scores.summary() | change))
    with pytest.raises(InputError, match="isn't as likertnorms wrote it"):
        score_questionnaire(answers.head(3), key, anchor=results)
