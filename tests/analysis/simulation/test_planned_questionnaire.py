import pandas as pd
import pytest

from likertnorms.cli import main
from likertnorms.core import InputError, SimulationSettings, score_questionnaire


def test_the_command_measures_what_scoring_its_own_files_gives(tmp_path):
    design = "--participants 150 --scales 2 --scale-items 5 --reversed-items 1 --categories 4"
    words = ["simulate", "--questionnaire", *design.split(), "--repeats=1", f"--out={tmp_path}"]
    assert main(words) == 0
    answers, key, summary = (
        pd.read_csv(tmp_path / f"{name}.csv")
        for name in ("simulated_answers", "simulated_key", "simulation_summary")
    )
    assert (len(answers), len(key), key["reversed"].sum(), answers["A1"].max()) == (150, 10, 2, 4)
    persons, r = score_questionnaire(answers, key).persons, summary.set_index("method")["r"]
    for method, kind in ("sum", "sum"), ("default", "latent"):
        own = [persons[f"{scale}_{kind}"].corr(answers[f"true_{scale}"]) for scale in "AB"]
        assert r[method] == pytest.approx(sum(own) / 2, abs=1e-4)
    assert r["default"] > r["sum"] - 0.01 > 0.7


@pytest.mark.parametrize(
    ("given", "code"),
    [
        ({"scales": 3}, "needs_questionnaire"),
        ({"questionnaire": True, "items": 20}, "not_for_questionnaire"),
        ({"questionnaire": True, "reversed_items": 9}, "too_many_reversed"),
        ({"questionnaire": True, "participants": 5}, "too_few_simulated_people"),
        ({"questionnaire": True, "paper": "1"}, "paper_sets_design"),
    ],
)
def test_a_design_that_makes_no_sense_is_refused(given, code):
    with pytest.raises(InputError) as raised:
        SimulationSettings(**given)
    assert raised.value.code == code
