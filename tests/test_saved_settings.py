"""An analysis is saved as settings.json, and repeated from it."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from likertnorms.cli import main
from likertnorms.core import InputError, fit_norms
from likertnorms.core.settings import ScoreSettings, Settings, SimulationSettings
from likertnorms.core.settings.saved import read_settings, settings_bytes
from likertnorms.core.simulation.ratings import simulate_ratings


@pytest.fixture
def first(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    simulate_ratings(20, 12, 10).frame.to_csv("ratings.csv", index=False)
    words = "norms ratings.csv --link logit --level 0.9 --xlsx --drop item=3 --out first"
    assert main(words.split()) == 0
    return folder("first")


def folder(name):
    return {path.name: path.read_bytes() for path in Path(name).iterdir()}


def test_saved_settings_give_the_same_files(first):
    assert (
        main(["norms", "ratings.csv", "--settings", "first/settings.json", "--out", "again"]) == 0
    )
    assert folder("again") == first


def test_options_given_beside_the_file_win(first):
    main(
        [
            "norms",
            "ratings.csv",
            "--settings",
            "first/settings.json",
            "--link",
            "probit",
            "--out",
            "again",
        ]
    )
    model = json.loads(folder("again")["model_rating.json"])
    assert (model["link"], model["level"], model["n_items"]) == ("probit", 0.9, 19)
    norms = fit_norms("ratings.csv", settings="first/settings.json", level=0.8)
    assert (norms.settings.link, norms.settings.level, len(norms.items)) == ("logit", 0.8, 19)


def test_an_option_with_one_value_cant_be_given_twice(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["norms", "ratings.csv", "--link", "logit", "--link", "probit", "--out", "results"])
    assert "--link takes one value" in capsys.readouterr().err


@pytest.mark.parametrize("kind", [Settings, ScoreSettings, SimulationSettings])
def test_the_defaults_come_back(kind):
    assert read_settings(settings_bytes(kind()), kind) == kind()


@given(st.text(), st.lists(st.text(), max_size=3), st.floats(0.01, 0.99), st.booleans())
def test_any_settings_come_back(name, names, level, switch):
    settings = Settings(participant=name, item=names, level=level, plain=switch)
    assert read_settings(settings_bytes(settings), Settings) == settings


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ("item,rating", "not_settings"),
        ("[" * 100_000, "not_settings"),
        ('{"rating": "a model file"}', "not_settings"),
        ('{"format_version": 2}', "newer_settings"),
        ('{"command": "score", "settings": {}}', "settings_of_another_analysis"),
        ('{"command": "norms", "settings": {"colour": 1}}', "unknown_setting"),
        ('{"command": "norms", "settings": {"level": "high"}}', "bad_setting"),
        ('{"command": "norms", "settings": {"level": NaN}}', "out_of_range"),
        ('{"command": "norms", "settings": {"plain": "no"}}', "bad_setting"),
        ('{"command": "norms", "settings": {"link": null}}', "bad_setting"),
        ('{"command": "norms", "settings": {"item": [{}]}}', "bad_setting"),
        ('{"command": "norms", "settings": {"link": "linear"}}', "not_a_choice"),
    ],
    ids=lambda value: value[:50],
)
def test_a_bad_or_newer_file_gets_a_message(content, code):
    with pytest.raises(InputError) as caught:
        read_settings(content.encode(), Settings)
    assert caught.value.code == code
