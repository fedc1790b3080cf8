"""The library documents itself: examples that run, keywords in help, and short reprs."""

import doctest
from pathlib import Path

import pytest

from likertnorms import core
from likertnorms.core.runs import keywords
from likertnorms.core.runs.library import keywords_of
from likertnorms.core.settings import ScoreSettings, Settings
from likertnorms.core.settings.effects import EffectsSettings
from likertnorms.core.simulation.example import example_csv, example_frame
from likertnorms.core.simulation.example_questionnaire import example_answers, example_key


@pytest.mark.parametrize("name", core.__all__)
def test_every_public_name_has_parameters_and_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ratings.csv").write_bytes(example_csv())
    example_answers().to_csv("answers.csv", index=False)
    example_key().to_csv("key.csv", index=False)
    text = getattr(core, name).__doc__
    assert ("Attributes" if name.endswith("Error") else "Parameters") in text
    example = doctest.DocTestParser().get_doctest(text.split("Other Param")[0], {}, name, None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried > 0
    assert failed == 0


@pytest.mark.parametrize(
    ("function", "settings", "typed"),
    [
        (core.fit_norms, Settings, keywords.NormsOptions),
        (core.score_questionnaire, ScoreSettings, keywords.ScoreOptions),
        (core.fit_effects, EffectsSettings, keywords.EffectsOptions),
    ],
)
def test_help_and_editors_know_every_keyword(function, settings, typed):
    assert set(typed.__annotations__) == set(keywords_of(settings))
    assert set(keywords_of(settings)) <= set(function.__doc__.splitlines())


def test_a_result_prints_as_a_short_summary(scores):
    for result in (core.fit_norms(example_frame(), review=True), scores):
        assert len(repr(result)) < 500
    assert "9,000 ratings, 300 items" in repr(core.fit_norms(example_frame()))


def test_an_option_that_would_do_nothing_is_an_error():
    with pytest.raises(core.InputError, match="call compare_models"):
        core.fit_norms(example_frame(), compare=True)
