"""The command: its files, its exit statuses, and what a failure leaves behind."""

import ast
import json
import shlex
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from likertnorms.cli import main
from likertnorms.core import fit_norms
from likertnorms.core.export.command import as_typed, command_line, shell_line
from likertnorms.core.models.laplace import newton
from likertnorms.core.simulation.ratings import simulate_ratings

FILES = {
    "item_norms_rating.csv",
    "participant_norms_rating.csv",
    "model_rating.json",
    "settings.json",
}


@pytest.fixture
def frame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = simulate_ratings(20, 12, 10).frame
    frame.to_csv("ratings.csv", index=False)
    return frame


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_writes_the_librarys_numbers(frame, tmp_path):
    assert main(["norms", "ratings.csv", "--out", "a/b", "--link", "logit", "--level", "0.89"]) == 0
    assert set(contents(tmp_path / "a/b")) == FILES
    items, norms = pd.read_csv("a/b/item_norms_rating.csv"), fit_norms(frame, link="logit")
    assert list(items.columns[:5]) == ["item", "N", "M", "SD", "latent_M"]
    assert_allclose(items.latent_M, norms.items.latent_M, atol=1e-8)
    assert_allclose(
        (items.latent_M_upper - items.latent_M) / items.latent_M_se, 1.598193, rtol=1e-5
    )
    model = json.loads((tmp_path / "a/b/model_rating.json").read_text())
    assert (model["model"], model["link"], model["converged"]) == ("equal-variance", "logit", True)
    assert model["thresholds"] == norms.fit.thresholds.value.tolist()
    assert model["log_likelihood_approximation"] == "Laplace"


def test_dimensions_get_safe_files_and_a_combined_table(frame, tmp_path):
    frame.assign(**{"../up": 6 - frame.rating}).to_csv("two.csv", index=False)
    options = ["--rating", "rating", "--rating", "../up", "--xlsx"]
    assert main(["norms", "two.csv", "--out", "out", *options]) == 0
    assert {path.name for path in tmp_path.iterdir()} == {"ratings.csv", "two.csv", "out"}
    assert {"item_norms___up.csv", "norms.xlsx"} < set(contents(tmp_path / "out"))
    combined = pd.read_csv("out/combined_item_norms.csv")
    assert_allclose(combined["../up_latent_M"], -combined["rating_latent_M"], atol=1e-4)


def test_a_column_named_like_ours_gives_way(frame):
    norms = fit_norms(frame.rename(columns={"item": "M"}), item="M")
    assert list(norms.items.columns[:3]) == ["M_input", "N", "M"]


def test_the_printed_command_reproduces_the_settings(frame, tmp_path):
    name = "it's $(an) -item"
    frame.rename(columns={"item": name}).to_csv("-odd file.csv", index=False)
    norms = fit_norms("-odd file.csv", item=name, missing=-99, thresholds="symmetric")
    assert main(shlex.split(command_line("norms", ["-odd file.csv"], norms.settings))[1:]) == 0
    again = pd.read_csv("results/item_norms_rating.csv")
    assert_allclose(again.latent_M, norms.items.latent_M, atol=1e-8)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["nowhere.csv"], "nowhere.csv"),
        (["ratings.csv", "--item", "word"], "word"),
        (["ratings.csv", "--scale=1..4"], "5"),
        (["ratings.csv", "--level", "95"], "between 0 and 1"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(frame, tmp_path, capsys, words, said):
    assert main(["norms", *words, "--out", "out"]) == 2
    assert said in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_failed_fit_exits_1_and_spares_earlier_results(frame, tmp_path, monkeypatch):
    main(["norms", "ratings.csv", "--out", "out"])
    before = contents(tmp_path / "out")
    monkeypatch.setattr(newton, "MOST_ITERATIONS", 1)
    assert main(["norms", "ratings.csv", "--out", "out", "--link", "logit", "--plain"]) == 1
    assert contents(tmp_path / "out") == before


def test_results_never_replace_the_input_or_a_folder(frame, tmp_path):
    frame.to_csv("participant_norms_rating.csv", index=False)
    before = contents(tmp_path)
    assert main(["norms", "participant_norms_rating.csv", "--out", "."]) == 2
    assert main(["norms", "ratings.csv", "--out", "ratings.csv"]) == 2
    assert contents(tmp_path) == before


def test_a_plain_run_loads_no_interface_and_nothing_slow(frame):
    script = (
        "import sys; from likertnorms.cli import main; "
        "main(['norms', 'ratings.csv', '--out', 'out']); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert "likertnorms.core.models.laplace.fit" in loaded
    assert not loaded & {"shiny", "matplotlib", "statsmodels", "scipy.stats", "joblib"}


def test_the_scale_is_shown_with_its_counts(frame, capsys):
    main(["norms", "ratings.csv", "--out", "out"])
    counts = ", ".join(f"{k} ({n})" for k, n in frame.rating.value_counts().sort_index().items())
    assert counts in capsys.readouterr().out


def test_an_earlier_runs_other_files_are_named(frame, capsys):
    main(["norms", "ratings.csv", "--out", ".", "--xlsx"])
    assert "Left as they were" not in capsys.readouterr().out
    main(["norms", "ratings.csv", "--out", ".", "--link", "logit"])
    assert "from other data or settings: norms.xlsx." in capsys.readouterr().out


def test_columns_may_be_called_by_numbers(frame):
    norms = fit_norms(frame.set_axis([0, 1, 2], axis=1), participant=0, item=1, rating=2)
    assert_allclose(norms.items.latent_M, fit_norms(frame).items.latent_M)


@given(st.text(st.sampled_from("a é'\"$`%!\\&|<>^;,(){}*@#~“\n") | st.characters(codec="utf-8")))
@example("{U+0024} $(echo) %PATH% ends in \\")
def test_a_printed_command_keeps_users_text_as_text(text):
    line = shell_line([f"--item={text}"])
    assert not set(line.removeprefix('--item="').removesuffix('"')) & set('"$`%!“\n')
    echo = f'"{sys.executable}" -S -c "import sys; print(ascii(sys.argv[1:]))" {line}'
    shown = subprocess.run(echo, shell=True, capture_output=True, check=True, text=True)
    assert list(map(as_typed, ast.literal_eval(shown.stdout))) == [f"--item={text}"]


def test_a_pattern_is_expanded_where_the_shell_leaves_it(frame):
    for name, rows in frame.groupby("participant"):
        rows.to_csv(f"rater [{name}].csv", index=False)
    assert main(["norms", "rater*.csv", "--out", "results"]) == 0
    assert pd.read_csv("results/item_norms_rating.csv")["N"].sum() == len(frame)


def test_a_closed_output_gives_no_traceback(frame):
    command = [sys.executable, "-m", "likertnorms.cli", "norms", "ratings.csv", "--out", "results"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
