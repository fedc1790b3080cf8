"""The tables of items and scales, against pandas, statsmodels and a known truth."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.multivariate.factor import Factor

from likertnorms.core.analysis.questionnaire.items import item_table, scale_table
from likertnorms.core.data.questionnaire.responses import read_responses
from likertnorms.core.settings import ScoreSettings, SimulationSettings
from likertnorms.core.simulation.questionnaire import simulate_answers, simulated_key

DESIGN = SimulationSettings(questionnaire=True, participants=400, scales=3, scale_items=6)
KEY = simulated_key(DESIGN)


def read(answers, key=KEY):
    return read_responses(answers, key, ScoreSettings(reverse_scored="no"))


def flags(answers, key=KEY):
    table = item_table(read(answers, key))
    return table.set_index("item")["flags"][lambda x: x != ""].to_dict()


def test_classical_statistics_agree_with_other_software():
    answers, _ = simulate_answers(DESIGN, 0)
    responses = read(answers)
    given = answers[list(KEY.items[:6])]
    keyed = given.where(np.broadcast_to(~KEY.reverse[:6], given.shape), 6 - given)
    items = item_table(responses).head(6)
    assert items["M"].tolist() == pytest.approx(given.mean().tolist())
    assert items["SD"].tolist() == pytest.approx(given.std().tolist())
    assert items["n_2"].tolist() == (given == 2).sum().tolist()
    rest = [keyed[x].corr(keyed.drop(columns=x).sum(axis=1)) for x in keyed]
    assert items["item_rest_r"].tolist() == pytest.approx(rest)

    scale = scale_table(responses, pd.Series(0.0, KEY.scales)).iloc[0]
    assert (scale["lowest_sum"], scale["highest_sum"]) == (6, 30)
    assert scale["alpha"] == pytest.approx(1.2 * (1 - keyed.var().sum() / keyed.sum(axis=1).var()))
    fit = Factor(keyed, method="ml").fit()
    common = (np.ravel(fit.loadings) @ keyed.std()) ** 2
    omega = common / (common + fit.uniqueness @ keyed.var())
    assert scale["omega"] == pytest.approx(omega, abs=0.002)


def test_sound_items_are_not_flagged_and_each_fault_is():
    assert [flags(simulate_answers(DESIGN, seed)[0]) for seed in range(5)] == [{}] * 5
    answers, _ = simulate_answers(DESIGN, 0)
    answers["A1"] = np.random.default_rng(0).permutation(answers["A1"])
    answers["B2"] = 6 - answers["B2"]
    key = KEY.to_frame()
    key.loc[key["item"] == "C3", "scale"] = "A"
    found = flags(answers, key)
    assert (found.pop("A1"), found.pop("B2")) == ("weak", "mis-keyed")
    assert found.pop("C3").endswith("fits C better")
    assert found == {}


def test_forms_with_different_items_and_an_item_that_never_varies():
    answers, _ = simulate_answers(DESIGN, 0)
    halves = answers.iloc[200:, 1:4], answers.iloc[:200, 4:7].assign(A4=lambda x: 6 - x["A4"])
    each = [1.5 * (1 - x.var().sum() / x.sum(axis=1).var()) for x in halves]
    answers = answers.astype(dict.fromkeys(KEY.items, float)).assign(B1=3)
    answers.loc[:199, KEY.items[:3]] = answers.loc[200:, KEY.items[3:6]] = np.nan
    forms = scale_table(read(answers), pd.Series(0.0, KEY.scales))
    assert forms["alpha"][0] == pytest.approx(np.mean(each), abs=0.02)
    assert forms[["alpha", "omega"]].notna().all(axis=None)
    assert item_table(read(answers))["item_rest_r"].isna().tolist() == [
        x == "B1" for x in KEY.items
    ]
