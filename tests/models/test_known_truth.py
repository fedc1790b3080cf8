"""The default models on designs with a known truth. benchmarks/known_truth.py has more of them."""

import json

import numpy as np
import pandas as pd
import pytest

from likertnorms.core import InputError, fit_norms
from likertnorms.core.analysis.simulation.accuracy import accuracy
from likertnorms.core.export.norms.model_text import model_sentences
from likertnorms.core.simulation import designs
from likertnorms.core.simulation.designs import DESIGNS


def fitted(truth, **options):
    scale = (1, truth.frame["rating"].max())
    return fit_norms(truth.frame, review=True, scale=scale, duplicates="keep", **options)


def added(norms):
    return [name for note in norms.notes for name in note.fields.get("added", ())]


@pytest.mark.parametrize(
    ("design", "model", "addition", "least_coverage"),
    [
        ("Lists differ", "equal-variance", "list", 0.9),
        ("Lists differ", "unequal-variance", "list", 0.9),
        ("Lists differ", "person-thresholds", "list", 0.9),
        ("Lists differ", "item-thresholds", "list", 0.9),
        ("Lists with 5 calibrators", "equal-variance", "list", 0.9),
        ("Ragged lists", "equal-variance", "list", 0.9),
        ("Second wave", "equal-variance", "list", 0.9),
        ("Overlapping batches", "equal-variance", "list", 0.9),
        ("90% at the floor", "equal-variance", "method", 0.92),
        ("Binary, 4 ratings an item", "equal-variance", "method", 0.92),
        ("Four repeats", "equal-variance", "participant_by_item", 0.92),
        ("Repeats nearly alike", "equal-variance", "method", 0.92),
        ("Four repeats", "unequal-variance", "participant_by_item", 0.92),
    ],
)
def test_the_default_is_right_where_the_published_model_is_not(
    design, model, addition, least_coverage
):
    results = []
    for seed in range(3 if model == "equal-variance" else 1):
        truth = DESIGNS[design](np.random.default_rng(seed))
        norms = fitted(truth, model=model)
        assert addition in added(norms)
        results.append(accuracy(norms, truth.means))
    mean = pd.DataFrame(results).mean()
    assert mean.r_latent > mean.r_raw - 0.01
    assert least_coverage <= mean.coverage <= 0.98
    assert mean.top_coverage >= 0.85
    assert mean.item_sd_ratio == pytest.approx(1, abs=0.15)
    assert abs(mean.reliability_error) < 0.05


@pytest.mark.parametrize("design", ["Random raters", "Small and complete", "Missing answers"])
def test_the_default_is_the_published_model_where_that_is_sound(design):
    truth = DESIGNS[design](np.random.default_rng(0))
    norms = fitted(truth)
    pd.testing.assert_frame_equal(norms.items, fitted(truth, plain=True).items)
    assert (added(norms), norms.summary()["method"]) == ([], "Laplace")


def test_what_was_added_is_in_the_summary_and_the_methods():
    truth = DESIGNS["Lists differ"](np.random.default_rng(0))
    norms, plain = fitted(truth), fitted(truth, plain=True)
    terms = json.loads(json.dumps(norms.summary()))["terms"]
    assert [term["name"] for term in terms] == ["item", "participant", "list"]
    assert "effect of lists" in model_sentences(norms)
    assert "lists" not in model_sentences(plain)
    assert accuracy(plain, truth.means)["r_latent"] < 0.7


def test_groups_that_differ_only_in_their_use_of_the_scale_differ_on_few_items():
    truth = designs.with_groups(designs.random_raters(np.random.default_rng(0), 200, 80, 40))

    def differing(norms):
        lower, upper = (norms.items[f"difference_b_minus_a_{end}"] for end in ("lower", "upper"))
        return ((lower > 0) | (upper < 0)).mean()

    norms = fitted(truth, group="group")
    assert "group_spacing" in added(norms)
    assert "overall_differences" in norms.summary()
    assert differing(norms) <= 0.05 < differing(fitted(truth, group="group", plain=True))


def simulated_sentences(seed):
    """Items are verbs in frames, with a feature, and ratings drift upwards as the trials go on."""
    rng = np.random.default_rng(seed)
    study = designs.random_raters(rng, 400, 40, 3, sd=0.3)
    verb, frame = np.divmod(np.arange(400), 10)
    frequency = rng.normal(size=400)
    means = study.means + rng.normal(0, 0.7, 40)[verb] + rng.normal(0, 0.5, 10)[frame]
    means += 0.5 * frequency
    order = rng.integers(1, 101, len(study.item))
    noise = study.noise + 0.03 * (order - 50)
    truth = designs.Study(rng, study.item, study.participant, means, noise).rated()
    columns = {
        "verb": "v" + pd.Series(verb).astype(str),
        "frame": "f" + pd.Series(frame).astype(str),
    }
    for name, values in (columns | {"frequency": frequency}).items():
        truth.frame[name] = np.asarray(values)[study.item]
    truth.frame["order"] = order
    return truth


@pytest.fixture(scope="module")
def sentences():
    return simulated_sentences(0)


@pytest.mark.parametrize("model", ["equal-variance", "person-thresholds"])
def test_borrowing_and_adjusting_each_bring_the_norms_nearer_the_truth(sentences, model):
    options = [{}, {"adjust": "order"}]
    options += [
        options[1] | {"borrow": x} for x in (["verb", "frame"], ["verb", "frame", "frequency"])
    ]
    fits = [fitted(sentences, item="item", model=model, **one) for one in options]
    results = pd.DataFrame([accuracy(norms, sentences.means) for norms in fits])
    assert (results.r_latent.diff()[1:] > 0.01).all()
    assert fits[-1].summary()["coefficients"]["order"]["estimate"] == pytest.approx(0.03, abs=0.004)
    assert "borrowed" in [note.code for note in fits[-1].notes]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"borrow": "order"}, "borrow_varies_within_items"),
        ({"adjust": "verb"}, "adjust_constant_within_items"),
        ({"borrow": "colour"}, "no_such_column"),
    ],
)
def test_a_column_that_cant_serve_is_named(sentences, options, code):
    with pytest.raises(InputError) as caught:
        fitted(sentences, item="item", **options)
    assert caught.value.code == code
    assert caught.value.remedies[0].change == dict.fromkeys(options, ())


def test_intervals_cover_the_truth_after_borrowing():
    options = {"item": "item", "adjust": "order", "borrow": ["verb", "frame", "frequency"]}
    truths = [simulated_sentences(seed) for seed in range(10)]
    coverage = [accuracy(fitted(x, **options), x.means)["coverage"] for x in truths]
    assert 0.92 <= np.mean(coverage) <= 0.97, coverage


def test_repeats_that_agree_exactly_tell_no_more_than_one_rating():
    truth = designs.random_raters(np.random.default_rng(0), 100, 20, 8).rated()
    once = fitted(truth).items
    twice = fitted(designs.Truth(pd.concat([truth.frame] * 2), truth.means)).items
    assert twice["latent_M_se"].mean() == pytest.approx(once["latent_M_se"].mean(), rel=0.1)
    assert np.abs(twice["latent_M"] - once["latent_M"]).max() < 0.15
