"""Scores from the library and the command, their checks, their figures and their report."""

import io
import json
import shlex
import zipfile

import numpy as np
import pandas as pd
import pytest

from likertnorms.cli import main
from likertnorms.core import (
    InputError,
    held_out_check,
    plot_scores,
    recovery_check,
    score_questionnaire,
)
from likertnorms.core.analysis.questionnaire.styles import name_styles
from likertnorms.core.export.tables import csv_bytes
from likertnorms.core.plots.questionnaire.catalogue import SCORE_PLOTS
from likertnorms.core.plots.style import figure_bytes


def said(scores):
    return " ".join(note.text for note in scores.notes)


def test_sums_are_keyed_and_prorated(scores, answers, key):
    calm = key[key["scale"] == "calm"]
    keyed = answers[calm["item"]].astype(float)
    keyed[calm["item"][calm["reversed"] == 1]] = 6 - keyed[calm["item"][calm["reversed"] == 1]]
    assert keyed.isna().any(axis=None)
    assert scores.persons["calm_sum"].tolist() == pytest.approx(8 * keyed.mean(axis=1), abs=1e-4)
    assert repr(scores).startswith("<Scores: 600 people on calm, curious, sociable and tidy;")
    assert scores.names() == answers["participant"].tolist()
    assert {"overstated", "unit"} <= {note.code for note in scores.notes}


def test_a_difference_in_style_alone_shrinks_in_latent_scores(scores):
    south = scores.groups[scores.groups["group"] == "south"].groupby("score")["z"].mean()
    assert south["sum"] > 0.1
    assert abs(south["latent"]) < 0.5 * south["sum"]
    styles = pd.crosstab(scores.persons["site"], scores.persons["style"])
    assert styles.loc["south", "right"] > 10 * styles.loc["north", "right"]


@pytest.mark.parametrize("n", [3, 4, 5, 7])
def test_each_style_gets_its_name(n):
    distance = np.abs(np.linspace(-1, 1, n))
    habits = [1.1 - distance, 0.1 + distance**2, np.linspace(3, 1, n), np.linspace(1, 3, n)]
    shares = np.vstack([habits, np.ones((30, n))])
    named = name_styles(shares / shares.sum(axis=1, keepdims=True), np.full(n, 1 / n))
    assert list(named[:5]) == ["midpoint", "extreme", "left", "right", "other"]


def test_odd_people_are_flagged_and_break_nothing(answers, key):
    answers, items = answers.head(120).copy(), list(key["item"])
    answers.loc[0, items] = pd.NA
    answers.loc[1, items] = 5
    answers.loc[2, items[:8]] = pd.NA
    persons = score_questionnaire(
        answers.rename(columns={"participant": "style"}), key, participant="style"
    ).persons
    assert persons["flags"][:4].tolist() == [
        "no answers",
        "one answer throughout",
        "calm predicted from other scales",
        "",
    ]
    assert persons.loc[0, :"flags"].dropna().index.tolist() == ["style_input", "N", "flags"]
    assert persons.loc[2, ["calm_sum", "calm_latent", "calm_latent_sigma"]].isna().all()
    assert persons.loc[2, "calm_latent_pooled_se"] > 1.5 * persons["calm_latent_se"].median()


def test_without_reversed_items_thresholds_are_symmetric(answers, key):
    plain = key[(key["reversed"] == 0) & (key["scale"] == "calm")]
    scores = score_questionnaire(answers.head(80), plain)
    assert "Thresholds are symmetric" in said(scores)
    assert "little here to separate style from trait: only 1 scale" in said(scores)
    assert (scores.persons["threshold_1"] == -scores.persons["threshold_4"]).all()
    assert not scores.persons["style"].isin(["left", "right"]).any()
    assert json.loads(json.dumps(scores.summary(), allow_nan=False))["symmetric_thresholds"]
    with pytest.raises(InputError, match="two or more scales"):
        held_out_check(scores)
    assert b"calm" in figure_bytes(plot_scores(scores, "style_means"), "svg")


def test_two_categories_are_too_few(answers, key):
    answers[key["item"]] = answers[key["item"]].clip(3, 4) - 2
    with pytest.raises(InputError, match="three or more"):
        score_questionnaire(answers, key)


def test_an_unused_response_changes_sums_alone(answers, key):
    usual, wider = (score_questionnaire(answers.head(60), key, scale=x) for x in ("1..5", "0..5"))
    assert "Hardly anyone chose 0" in said(wider)
    assert wider.persons["threshold_2"].equals(usual.persons["threshold_1"])
    assert wider.persons.loc[0, "tidy_sum"] == usual.persons.loc[0, "tidy_sum"] - 2


def test_a_conclusion_that_depends_on_the_unit_is_pointed_out():
    """Independent traits with high means, and people who differ in their thresholds alone."""
    rng = np.random.default_rng(0)
    key = pd.DataFrame({"item": [f"q{n}" for n in range(24)], "scale": list("abc") * 8})
    key["reversed"] = key.index // 3 % 2
    felt = rng.normal(np.tile(rng.normal(0.9, 0.7, (400, 3)), 8) * (1 - 2 * key["reversed"].values))
    cuts = rng.lognormal(0, 0.5, (400, 1, 1)) * [-1.5, -0.5, 0.5, 1.5]
    frame = pd.DataFrame(1 + (felt[..., None] > cuts).sum(axis=2), columns=key["item"])
    scores = score_questionnaire(frame, key, plain=True)
    assert "depends on the unit" in said(scores)
    assert scores.correlations["latent"].mean() > scores.correlations["latent_sigma"].mean() + 0.1


def test_the_checks_favour_the_model_on_its_own_data(scores):
    observed, expected = scores.predicted_counts
    assert expected.sum(axis=1) == pytest.approx(observed.sum(axis=1))
    assert scores.predicted_for(3)[0] == pytest.approx(expected[3], abs=0.4)
    hidden = held_out_check(scores)
    means = hidden.table.drop(columns="scale").mean()
    assert means["conditional"] > means["marginal"] > means["model_free"]
    assert hidden.table["N"].sum() == 600
    recovered = recovery_check(scores, 1)
    assert (recovered.scores["r_latent"] > recovered.scores["r_sum"]).all()
    assert 0.93 < recovered.scores["coverage"].mean() < 0.97
    assert not hidden.verdict.caution
    assert not recovered.verdict.caution


def test_figures_take_scales_and_people_by_name(scores):
    axes = plot_scores(scores, "traits", scales=["tidy", "curious"]).axes[0]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("tidy", "curious")
    bars = plot_scores(scores, "person", person="p004").axes[0].patches
    assert [bar.get_height() for bar in bars] == scores.counts[3].sum(axis=(0, 1)).tolist()
    with pytest.raises(InputError, match="No person is called 'nobody'"):
        plot_scores(scores, "person", person="nobody")


def test_the_command_writes_a_report_that_hides_ids_and_reproduces(
    answers, key, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    answers = answers.head(100).assign(email=lambda x: x["participant"] + "@example.org")
    answers["participant"] = "secret" + answers["participant"]
    answers.to_csv("answers.csv", index=False)
    key.to_csv("key.csv", index=False)
    options = "--group site --held-out --recovery 1 --xlsx --report"
    assert main(f"score answers.csv --key key.csv --out first {options}".split()) == 0
    written = (tmp_path / "first/person_scores.csv").read_bytes()
    assert written == csv_bytes(score_questionnaire(answers, key, group="site").persons)
    assert json.loads((tmp_path / "first/model.json").read_text())["converged"] is True

    with zipfile.ZipFile("first/report.zip") as archive:
        shared = {name: archive.read(name) for name in archive.namelist()}
    assert not [name for name, x in shared.items() if b"secret" in x or b"example.org" in x]
    figures = {name[8:-4] for name in shared if name.startswith("figures/")}
    assert figures == {*SCORE_PLOTS, "held_out", "recovery"} - {"person", "coefficients"}
    assert pd.read_csv(io.BytesIO(shared["codebook.csv"]))["meaning"].notna().all()
    assert b"32 items (8 reversed) in 4 scales" in shared["report.html"]
    words = shlex.split(shared["command.txt"].decode())
    assert main([word for word in words[1:] if word != "--report"]) == 0
    assert (tmp_path / "results/person_scores.csv").read_bytes() == written
    # The shared answers and scores still belong together, row by row.
    cleaned, persons = (
        pd.read_csv(io.BytesIO(shared[x])) for x in ("cleaned_answers.csv", "person_scores.csv")
    )
    assert cleaned["participant"].is_monotonic_increasing
    again = score_questionnaire(cleaned, key, group="site").persons
    assert again["calm_latent"].equals(persons["calm_latent"])
