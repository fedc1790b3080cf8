"""The command's files, the report and the figures."""

import io
import json
import zipfile

import pandas as pd
import pytest

from likertnorms.cli import main
from likertnorms.core.analysis.effects.profiles import profiles, response_shares
from likertnorms.core.export.effects.r_script import r_script
from likertnorms.core.export.effects.text import methods_paragraph, results_paragraph
from likertnorms.core.runs.effects import effects_report, fit_effects

COLUMNS = {
    "coefficients": "term estimate se lower upper p",
    "tests": "term df p",
    "conditions": "a b N M latent_M latent_M_lower latent_M_upper expected_rating p_1 p_5",
    "contrasts": "estimate se lower upper p p_adjusted",
}


def test_the_command_writes_its_files_and_repeats_them(study, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    study().to_csv("study.csv", index=False)
    assert main(["effects", "study.csv", "--predictor", "a", "--predictor=b", "--out", "one"]) == 0
    assert "'a' moves the ratings" in capsys.readouterr().out
    for name, columns in COLUMNS.items():
        assert set(columns.split()) <= set(pd.read_csv(f"one/{name}_rating.csv"))
    model = json.loads((tmp_path / "one/model_rating.json").read_text())
    assert {"formula", "link", "log_likelihood", "thresholds", "sds", "correlations"} <= set(model)
    assert main(["effects", "study.csv", "--settings", "one/settings.json", "--out", "two"]) == 0
    for file in (tmp_path / "one").iterdir():
        assert file.read_bytes() == (tmp_path / "two" / file.name).read_bytes()


def test_the_report_explains_every_column_and_names_nobody(study):
    frame = study(12, 8).assign(participant=lambda x: "secret " + x["participant"])
    frame["school"] = "secret school " + (pd.factorize(frame["participant"])[0] // 2).astype(str)
    effects = fit_effects(
        frame, predictor=["a", "length"], interact="a:length", cluster="school", power=1,
        exclude_participant="secret p001",
    )  # fmt: skip
    with zipfile.ZipFile(io.BytesIO(effects_report(effects, ["study.csv"]))) as report:
        files = {name: report.read(name) for name in report.namelist()}
    assert [name for name, data in files.items() if b"secret" in data] == []
    assert pd.read_csv(io.BytesIO(files["codebook.csv"]))["meaning"].notna().all()
    assert sum(name.endswith(".png") for name in files) == 6
    assert b"clmm(" in files["report.html"]
    trials = pd.read_csv(io.BytesIO(files["trials_rating.csv"]))
    again = fit_effects(trials, formula=effects.formula, spread="equal").summary()
    assert again["log_likelihood"] == pytest.approx(effects.fit.log_likelihood, abs=1e-3)


def test_the_paragraphs_give_the_studys_own_numbers(example):
    methods, results, test = methods_paragraph(example), results_paragraph(example), example.tests
    assert "1,152 ratings of 24 items by 48 raters" in methods
    assert example.formula in methods
    f = f"F(1, {test['df_error'][0]:.1f}) = {test['F'][0]:.2f}, p < .001"
    assert results.startswith(f"The effect of 'wording' was significant, {f}. 'common' was ")
    assert "The interaction of 'wording' and 'context' was not significant" in results


def test_users_text_is_only_text_in_the_r_script(study):
    frame = study(8, 8).rename(columns={"a": "if", "b": 'b"); q() #'})
    frame["if"] = frame["if"].map({"x": 'x"\\', "y": "y"})
    script = r_script(fit_effects(frame, predictor=["if", 'b"); q() #'], spread="equal"), "t.csv")
    assert 'if_ = factor(trials[[3]], c("x\\"\\\\", "y"))' in script
    assert "q()" not in script


def test_the_figures_show_the_tables_numbers(example):
    (profile,) = profiles(example, example.fit.model.formula.fixed[-1])
    for line in profile.lines:
        rows = example.conditions[example.conditions[profile.by] == line.name]
        assert line.raw.tolist() == pytest.approx(rows["M"].tolist())
        assert line.latent["lower"].tolist() == pytest.approx(rows["latent_M_lower"].tolist())
    names, observed, predicted = response_shares(example)
    assert names[1] == "common · fits"
    assert observed @ range(1, 8) == pytest.approx(example.conditions["M"].to_numpy())
    assert predicted @ range(1, 8) == pytest.approx(
        example.conditions["expected_rating"].to_numpy()
    )
