import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy import stats

from likertnorms.cli import main
from likertnorms.core import InputError, fit_norms
from likertnorms.core.analysis.simulation.recovery import estimate_all, measure
from likertnorms.core.analysis.simulation.repeated import simulate
from likertnorms.core.plots.simulation import SIMULATION_PLOTS
from likertnorms.core.plots.view import View
from likertnorms.core.settings.simulation import PAPER, PATTERNS, SHAPES, SimulationSettings
from likertnorms.core.simulation import ratings as simulated
from likertnorms.core.simulation.scenarios import THRESHOLDS, experiments, simulate_study


def run(**options):
    (simulation,) = simulate(SimulationSettings(**options))
    return simulation


def table(simulation, measure="unexplained", quantity="mean"):
    summary = simulation.summary.query("quantity == @quantity")
    assert not summary["failed"].any()
    return summary.pivot(index="condition", columns="method", values=measure)


def draw_all(simulation):
    drawn = [plot for plot in SIMULATION_PLOTS.values() if plot.applies(simulation)]
    for plot in drawn:
        plot.draw(simulation, View()).draw_without_rendering()
    return [plot.name for plot in drawn]


def test_a_latent_value_gives_the_responses_that_the_paper_states():
    assert [1 + np.searchsorted(cuts, 2.5) for cuts in THRESHOLDS.values()] == [4, 3, 5, 5, 4]
    assert (*THRESHOLDS, "mixed") == PATTERNS
    assert tuple(simulated.SHAPES) == SHAPES
    assert tuple(experiments(SimulationSettings(paper="all"))) == PAPER


def test_mixed_raters_each_keep_one_pattern():
    mixed = simulate_study(SimulationSettings(pattern="mixed"), seed=3).frame
    for n, pattern in enumerate(THRESHOLDS):
        alone = simulate_study(SimulationSettings(pattern=pattern), seed=3).frame
        theirs = mixed["participant"] % 5 == n
        assert mixed[theirs].equals(alone[theirs])


def test_z_scores_and_measures_agree_with_pandas_and_scipy():
    settings = SimulationSettings()
    study = simulate_study(settings, seed=1)
    z = study.frame.groupby("participant")["rating"].transform(lambda x: (x - x.mean()) / x.std())
    expected = z.fillna(0).groupby(study.frame["item"]).mean().to_numpy()
    assert estimate_all(study, settings)["z-scores"]["mean"] == pytest.approx(expected)
    found, line = measure(study.u, expected), stats.linregress(study.u, expected)
    assert found["unexplained"] == pytest.approx(1 - line.rvalue**2)
    assert found["slope"] == pytest.approx(line.slope)
    assert found["rank_r"] == pytest.approx(stats.spearmanr(study.u, expected).statistic)
    x = np.linspace(-1, 1, 101)
    assert measure(x, x**2)["bend"] == pytest.approx(1)
    assert measure(x, 3 * x)["bend"] == pytest.approx(0)


def test_uneven_thresholds_bend_raw_means_but_not_latent_ones():
    simulation = run(paper="1", repeats=4)
    bend = table(simulation, "bend").drop("equidistant")
    assert (bend["raw"] > 2 * bend["clmm-items"]).all()
    assert draw_all(simulation) == ["recovery", "errors", "raw_mean_sd", "patterns"]


def test_rater_effects_restore_accuracy_and_magnitude():
    simulation = run(paper="2", repeats=3)
    error, slope = table(simulation), table(simulation, "slope")
    assert (error["clmm"] < error["clmm-items"]).all()
    assert (slope["clmm-items"] < 0.75).all()
    assert slope["clmm"].between(0.8, 1.1).all()


def test_the_richer_models_win_where_they_are_true():
    unequal = run(item_scale_sd=0.5, participant_scale_sd=0.5, repeats=2)
    r = table(unequal, "r", "SD").iloc[0]
    assert r["unequal-variance"] > r["raw"] + 0.2
    assert "sd_recovery" in draw_all(unequal)
    error = table(run(pattern="mixed", repeats=2)).iloc[0]
    assert error["person-thresholds"] < error["clmm"] < error["raw"]


def test_results_depend_on_the_seed_and_not_on_the_backend():
    options = {"items": 20, "per_item": 10, "participants": 15, "repeats": 3}
    alone = run(**options).scores
    with parallel_config(backend="threading", n_jobs=2):
        pd.testing.assert_frame_equal(run(**options).scores, alone)
    assert alone.query("method == 'raw'")["r"].nunique() == 3
    assert not set(run(**options, seed=1).scores["r"]) & set(alone["r"])


@pytest.mark.filterwarnings("error")
def test_studies_that_cannot_be_fitted_are_counted_and_said():
    simulation = run(
        pattern="centre-biased",
        items=5,
        participants=2,
        per_item=2,
        item_sd=0.05,
        participant_sd=0,
        item_scale_sd=0.1,
        repeats=6,
    )
    summary = simulation.summary.set_index(["quantity", "method"])
    assert summary.loc[("mean", "clmm"), "failed"] > 0
    assert (summary["repeats"] + summary["failed"] == 6).all()
    assert any("Every rating is the same" in note.text for note in simulation.notes)
    assert "raw means miss" in simulation.verdict
    assert draw_all(simulation)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"items": 100_000}, "limit of 500,000"),
        ({"repeats": 10_001}, "repeats"),
        ({"items": None}, "number of items"),
        ({"items": 10.5}, "whole number"),
        ({"item_sd": float("nan")}, "SD of items"),
        ({"per_item": 101}, "Add raters"),
        ({"jobs": 0}, "`jobs`"),
        ({"paper": "1", "items": 50}, "leave out `items`"),
    ],
)
def test_impossible_settings_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        SimulationSettings(**options)


def test_the_commands_data_give_its_first_repeat(tmp_path):
    assert main(["simulate", "--repeats=2", "--figures=svg", "--out", str(tmp_path)]) == 0
    assert (tmp_path / "recovery_simulation_custom.svg").exists()
    ratings = pd.read_csv(tmp_path / "simulated_ratings.csv")
    latent = fit_norms(tmp_path / "simulated_ratings.csv").items.set_index("item")["latent_M"]
    r = latent.corr(ratings.groupby("item")["true_latent_M"].first())
    repeats = pd.read_csv(tmp_path / "simulation_repeats.csv").query("method == 'clmm'")
    assert repeats["r"].iloc[0] == pytest.approx(r, abs=1e-4)
    summary = pd.read_csv(tmp_path / "simulation_summary.csv").set_index("method")
    assert summary.loc["clmm", "r"] == pytest.approx(repeats["r"].mean(), abs=1e-4)
