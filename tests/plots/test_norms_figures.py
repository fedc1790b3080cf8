import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PolyCollection
from matplotlib.text import Text

from likertnorms.core import InputError, fit_norms, plot_norms
from likertnorms.core.analysis.norms.close_up import response_shares
from likertnorms.core.analysis.norms.result import compute_norms
from likertnorms.core.export.figures import Drawing, drawn
from likertnorms.core.models.links import LINKS
from likertnorms.core.plots.norms.catalogue import NORMS_PLOTS
from likertnorms.core.plots.view import View
from likertnorms.core.simulation.example import example_frame
from likertnorms.core.simulation.ratings import simulate_ratings


@pytest.fixture(scope="module")
def frame():
    whole = example_frame()
    return whole[whole["item"].isin(whole["item"].unique()[:60])]


@pytest.fixture(scope="module")
def unequal(frame):
    return fit_norms(frame, model="unequal-variance")


@pytest.fixture(scope="module")
def rich(frame):
    return fit_norms(
        frame, model="person-thresholds", group="language", slope="age", group_thresholds=True
    )


@pytest.fixture(scope="module")
def by_item(frame):
    return fit_norms(frame, model="item-thresholds")


def texts(figure):
    return " ".join(" ".join(text.get_text().split()) for text in figure.findobj(Text))


def draw_all(norms, view):
    """Every figure that applies, laid out."""
    figures = {}
    for plot in NORMS_PLOTS.values():
        if plot.applies(norms):
            figures[plot.name] = plot.draw(norms, view)
            figures[plot.name].draw_without_rendering()
            for points in figures[plot.name].clickable:
                assert len(points.x) == len(points.y) == len(getattr(norms, points.kind))
    return figures


@pytest.mark.filterwarnings("error")
def test_every_figure_is_drawn_and_none_names_a_rater(unequal, rich, by_item):
    figures = draw_all(rich, View()) | draw_all(unequal, View())
    figures["item_thresholds"] = plot_norms(by_item, "item_thresholds")
    assert set(figures) == set(NORMS_PLOTS)
    everything = " ".join(map(texts, figures.values()))
    assert not any(name in everything for name in unequal.ratings.participant_names())
    for plot in NORMS_PLOTS.values():  # the app draws in other processes
        assert callable(pickle.loads(pickle.dumps(plot.draw)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("design", "options"),
    [
        ((8, 6, 6, [0.0]), {"link": "cauchit"}),
        ((30, 30, 20, np.linspace(-2, 2, 100)), {"link": "cloglog"}),
        ((9, 1, 1), {}),
    ],
    ids=["8 items, 2 categories", "slider", "one rater"],
)
def test_awkward_designs_on_a_phone(design, options):
    norms = fit_norms(simulate_ratings(*design).frame, **options)
    assert "raw_mean_sd" in draw_all(norms, View(items=(0, 3), participants=(0,), width=3.2))


@pytest.mark.filterwarnings("error")
def test_a_selected_row_with_no_ratings_is_explained(rich):
    ratings = rich.ratings
    kept = ratings.subset((ratings.item != 0) & (ratings.participant != 0), "excluded")
    norms = compute_norms(kept, rich.settings.changed(model="unequal-variance"))
    figures = draw_all(norms, View(items=(0,), participants=(0,)))
    for name in ("item_detail", "participant_detail", "item_distributions", "item_regions"):
        assert "no ratings" in texts(figures[name])


def test_the_main_picture_shows_the_tables_numbers(unequal):
    word = unequal.items["item"][5]
    figure = plot_norms(unequal, "mean_sd", items=word)
    for ax, columns in zip(figure.axes, (["M", "SD"], ["latent_M", "latent_SD"]), strict=True):
        assert ax.lines[0].get_xydata() == pytest.approx(unequal.items[columns].to_numpy())
        assert ax.lines[1].get_xydata()[0] == pytest.approx(unequal.items.loc[5, columns].tolist())
        assert word in texts(ax).split()
    assert "can't tell" not in texts(figure)


def test_sds_that_are_only_noise_are_said_to_be():
    norms = fit_norms(simulate_ratings(40, 20, 6).frame, model="unequal-variance")
    for name in ("mean_sd", "latent_mean_sd", "item_sds", "item_regions"):
        assert "can't tell the items' latent SDs apart" in texts(plot_norms(norms, name))


def areas(ax):
    (regions,) = ax.findobj(PolyCollection)
    return [abs(np.trapezoid(*path.vertices.T[::-1])) for path in regions.get_paths()]


@pytest.mark.parametrize("link", ["probit", "logit", "cloglog", "loglog"])
def test_each_colours_area_is_its_responses_probability(frame, link):
    norms = fit_norms(frame, link=link)
    figure = plot_norms(norms, "item_detail", items=norms.items["item"][2])
    below = LINKS[link].cdf(norms.fit.thresholds.value - norms.items["latent_M"][2])
    assert areas(figure.axes[1]) == pytest.approx(np.diff([0, *below, 1]), abs=0.003)


def test_a_raters_distribution_is_cut_at_their_own_thresholds(rich):
    figure = NORMS_PLOTS["participant_detail"].draw(rich, View(participants=(7,)))
    items = np.arange(len(rich.items))
    bounds = rich.fit.bounds(items, np.full(len(items), 7)) + rich.fit.items.value[:, None]
    below = LINKS["probit"].cdf(bounds.mean(axis=0))
    assert areas(figure.axes[1]) == pytest.approx(np.diff([0, *below, 1]), abs=0.003)


def test_an_items_distribution_is_cut_at_its_own_thresholds(by_item):
    own = by_item.items.filter(regex=r"threshold_\d\|\d$").to_numpy()
    row = np.ptp(own, axis=1).argmax()
    expected = np.diff([0, *LINKS["probit"].cdf(own[row] - by_item.items["latent_M"][row]), 1])
    figure = plot_norms(by_item, "item_detail", items=by_item.items["item"][row])
    assert areas(figure.axes[1]) == pytest.approx(expected, abs=0.003)


def test_shares_keep_an_unused_category_in_its_place(frame):
    norms = fit_norms(frame[frame["rating"] != 3], scale="1..7")
    observed, predicted = response_shares(norms, norms.ratings.item == 4)
    own = frame.loc[(frame["item"] == norms.items["item"][4]) & (frame["rating"] != 3), "rating"]
    assert observed == pytest.approx([(own == k).mean() for k in range(1, 8)])
    assert predicted[2] == 0
    assert predicted.sum() == pytest.approx(1)


@pytest.mark.parametrize("width", [3.2, 7])
def test_worded_responses_get_a_key_that_leaves_the_panels_their_room(frame, width):
    words = [f"Rather long answer {letter}" for letter in "abcdefg"]
    worded = frame.assign(rating=[words[r - 1] for r in frame["rating"]])
    figure = plot_norms(fit_norms(worded, labels="|".join(words)), "item_detail", width=width)
    figure.draw_without_rendering()
    assert "7 Rather long answer g" in texts(figure)
    assert all(ax.bbox.height > 1.4 * figure.dpi for ax in figure.axes)


def test_the_first_mover_is_the_item_given_to_harsh_raters():
    study = simulate_ratings(40, 60, 12, participant_sd=1.5, seed=2)
    harsh = np.argsort(study.v)[:12]
    rating = 1 + np.searchsorted([-1.8, -0.6, 0.6, 1.8], 1 + study.v[harsh])
    extra = pd.DataFrame({"participant": harsh, "item": "unlucky", "rating": rating})
    norms = fit_norms(pd.concat([study.frame, extra]).astype(str))
    assert plot_norms(norms, "movers").axes[0].get_yticklabels()[0].get_text() == "unlucky"


def test_the_library_says_what_it_can_draw(unequal):
    with pytest.raises(InputError, match=r"needs another model.*mean_sd"):
        plot_norms(unequal, "slopes")
    with pytest.raises(InputError, match="No item is called 'zzz'"):
        plot_norms(unequal, "mean_sd", items=["zzz"])


def test_files_are_named_for_the_figure_and_dimension(unequal):
    plots = [NORMS_PLOTS["thresholds"], NORMS_PLOTS["slopes"]]
    drawings = [Drawing(f"{plot.name}_valence", plot, unequal) for plot in plots]
    both, _ = drawn(drawings, ["png", "svg"])
    assert list(both) == ["thresholds_valence.png", "thresholds_valence.svg"]
    alone, _ = drawn(drawings, ["svg"])
    assert alone["thresholds_valence.svg"] == both["thresholds_valence.svg"]
