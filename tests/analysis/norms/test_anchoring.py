import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from likertnorms.core import InputError, fit_norms, plot_norms
from likertnorms.core.analysis.norms.equating import Anchors, equate
from likertnorms.core.export.tables import csv_bytes, json_bytes
from likertnorms.core.simulation.waves import simulate_waves


def saved(norms, folder):
    folder.mkdir(exist_ok=True)
    (folder / "model_rating.json").write_bytes(json_bytes(norms.summary()))
    (folder / "item_norms_rating.csv").write_bytes(csv_bytes(norms.items))
    if norms.anchoring:
        merged = norms.anchoring.merged(norms.items)
        (folder / "merged_item_norms_rating.csv").write_bytes(csv_bytes(merged))
    return folder


def both_waves(folder, seed, options=(), **design):
    waves = simulate_waves(seed, **{"old_items": 150, "new_items": 50} | design)
    old = fit_norms(waves.first, review=True, **dict(options))
    return waves, old, fit_norms(waves.second, anchor=saved(old, folder), **dict(options))


def errors(norms, truth):
    new = norms.items.query("anchor == 0").set_index("item")
    true = truth[new.index]
    return (new["latent_M"] - true).mean(), true.between(
        new.latent_M_lower, new.latent_M_upper
    ).mean()


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    return folder, *both_waves(folder, 0, anchors=15, drifted=1, item_sd=1)


def test_a_harsher_second_wave_is_placed_on_the_old_scale(tmp_path):
    runs = [both_waves(tmp_path, seed) for seed in range(8)]
    off, covered = np.transpose([errors(new, waves.truth) for waves, _, new in runs])
    assert np.abs(off).mean() < 0.15
    assert covered.mean() >= 0.92
    raters = np.mean([new.participants["latent_M"].mean() for *_, new in runs])
    assert raters == pytest.approx(-0.8, abs=0.2)


def test_noisier_raters_do_not_squeeze_the_new_items(tmp_path):
    waves, _, new = both_waves(tmp_path, 0, anchors=30, noise=1.5, item_sd=1.2)
    items = new.items.query("anchor == 0")
    assert np.polyfit(items["latent_M"], waves.truth[items["item"]], 1)[0] == pytest.approx(
        1, abs=0.15
    )
    assert new.anchoring.line.slope == pytest.approx(1.5, abs=0.2)


def test_old_values_stay_and_the_anchor_that_drifted_is_named(study):
    _, waves, old, new = study
    published = old.items.set_index("item").filter(regex="latent|expected|^p_")
    anchors = new.items.query("anchor == 1").set_index("item")[published.columns]
    pd.testing.assert_frame_equal(anchors, published.loc[anchors.index], atol=1e-8)
    assert new.items.query("flags == 'drifted'")["item"].tolist() == ["w0"]
    assert new.anchoring.verdict.caution
    assert "'w0'" in new.anchoring.verdict.text
    merged = new.anchoring.merged(new.items).set_index("item")
    assert merged["wave"].value_counts().to_dict() == {1: 150, 2: 50}
    assert merged["M"][:150].to_numpy() == pytest.approx(old.items["M"])
    assert abs(errors(new, waves.truth)[0]) < 0.25


def test_expected_ratings_are_those_of_the_earlier_raters(study):
    *_, old, new = study
    curve = old.items.sort_values("latent_M")
    inside = new.items[new.items["latent_M"] < curve["latent_M"].quantile(0.95)]
    expected = np.interp(inside["latent_M"], curve["latent_M"], curve["expected_rating"])
    assert inside["expected_rating"].to_numpy() == pytest.approx(expected, abs=0.02)


def test_a_third_wave_reaches_the_first_scale_through_the_second(study, tmp_path):
    _, waves, _, second = study
    again = waves.second[waves.second["item"].str[1:].astype(int) >= 150]
    renamed = again["item"].where(again["item"] < "w175", "x" + again["item"])
    third = fit_norms(again.assign(item=renamed), anchor=saved(second, tmp_path))
    merged = third.anchoring.merged(third.items).set_index("item")
    assert merged["wave"].value_counts().to_dict() == {1: 150, 2: 50, 3: 25}
    copies = merged.query("wave == 3")
    gap = copies["latent_M"].to_numpy() - merged["latent_M"][copies.index.str[1:]].to_numpy()
    assert np.abs(gap).mean() < 0.1


def test_a_figure_shows_the_tables_values(study):
    new = study[-1]
    row = new.items.query("anchor == 0").iloc[0]
    ax = plot_norms(new, "item_detail", items=row["item"]).axes[1]
    assert ax.lines[-1].get_xdata() == pytest.approx([row["latent_M"]])
    assert np.mean(plot_norms(new, "effects").axes[0].lines[0].get_xdata()) == pytest.approx(
        new.items["latent_M"].mean(), abs=0.1
    )


@pytest.mark.parametrize("model", ["unequal-variance", "person-thresholds"])
def test_the_richer_models_are_anchored_too(tmp_path, model):
    waves, _, new = both_waves(tmp_path, 1, {"model": model}, old_items=60, anchors=20, item_sd=1)
    off, covered = errors(new, waves.truth)
    assert abs(off) < 0.25
    assert covered > 0.85
    assert new.items.filter(regex="^p_").sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-6)


def test_groups_means_move_with_the_items(study):
    folder, waves, *_ = study
    second = waves.second.assign(half=waves.second["participant"].str[1:].astype(int) % 2)
    new = fit_norms(second, anchor=folder, group="half").items.query("anchor == 0")
    middle = new.filter(regex="group_._latent_M$").mean(axis=1)
    assert middle.to_numpy() == pytest.approx(new["latent_M"], abs=0.1)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda frame: frame.assign(item="new " + frame["item"]), "no_anchors"),
        (lambda frame: frame.assign(rating=8 - frame["rating"]), "anchors_reversed"),
        (lambda frame: frame.assign(rating=frame["rating"] - 1), "other_response_scale"),
        (lambda frame: frame[frame["participant"] == "b0"], "cannot_anchor"),
    ],
)
def test_a_wave_that_cannot_share_the_scale_is_refused(study, change, code):
    with pytest.raises(InputError) as refusal:
        fit_norms(change(study[1].second), anchor=study[0])
    assert refusal.value.code == code


@given(st.floats(-3, 3), st.floats(0.7, 1.4), st.integers(0, 99))
def test_many_precise_anchors_give_the_least_squares_line(shift, slope, seed):
    rng = np.random.default_rng(seed)
    published = rng.normal(size=200)
    z = (published - shift) / slope + rng.normal(0, 0.05, 200)
    line, drifted = equate(Anchors(published, np.full(200, 1e-8), z, np.full(200, 0.0025)), 0, 0.1)
    b, a = np.polyfit(published, z, 1)
    assert not drifted.any()
    assert (line.shift, line.slope) == pytest.approx((-a / b, 1 / b), abs=0.01)
    assert np.sqrt(line.variance(z.mean())) == pytest.approx(0.05 * slope / np.sqrt(200), rel=0.25)
