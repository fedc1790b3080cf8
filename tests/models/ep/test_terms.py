"""Each further term of the engine, against the Laplace engine or a known truth."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import ndtri

from likertnorms.core.models.design import Design, Factor, Predictor
from likertnorms.core.models.ep.diagnostics import own_widths_p
from likertnorms.core.models.ep.fit import fit
from likertnorms.core.models.laplace.fit import fit as fit_by_laplace
from likertnorms.core.models.links import LINKS
from likertnorms.core.models.spec import (
    GAIN,
    GROUP_SPACING,
    ITEM,
    LIST,
    LOG_SCALE,
    LOG_WIDTH,
    PAIR,
    PARTICIPANT,
    Effect,
    ModelSpec,
    Term,
)

FIVE = np.array([-1.5, -0.5, 0.5, 1.5])
EQUAL = ModelSpec((ITEM, PARTICIPANT))
UNEQUAL = ModelSpec(
    tuple(replace(x.adding(LOG_SCALE), covariance="by target") for x in EQUAL.terms)
)
GAINED = UNEQUAL.with_terms(PARTICIPANT.adding(LOG_WIDTH, GAIN))
PERSON = EQUAL.with_terms(PARTICIPANT.adding(LOG_WIDTH))
OWN_WIDTHS = EQUAL.with_terms(replace(ITEM.adding(LOG_WIDTH), covariance="by target"))
GROUP = Effect("group")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def crossed(rng, n_items, n_raters, each):
    rater = rng.random((n_items, n_raters)).argsort(axis=1)[:, :each].ravel()
    return np.repeat(np.arange(n_items), each), rater


def design_of(rng, item, rater, latent, thresholds=FIVE, noise=None, **more):
    """Adds the raters' effects and, unless it is given, normal noise."""
    latent = latent + rng.normal(0, 0.5, rater.max() + 1)[rater]
    latent += rng.normal(size=len(item)) if noise is None else noise
    k = np.shape(thresholds)[-1] + 1
    return Design(
        **{"item": item, "participant": rater, "category": (latent[:, None] > thresholds).sum(1)},
        **{"positions": np.arange(k), "labels": tuple(map(str, range(k)))},
        **{"n_items": item.max() + 1, "n_participants": rater.max() + 1},
        **{"group_names": ("a", "b")} | more,
    )


def with_groups(spec):
    return spec.with_terms(spec["item"].adding(GROUP), Term("covariates", None, (GROUP,)))


def coverage(estimate, truth):
    return np.mean((estimate.lower < truth) & (truth < estimate.upper))


def assert_engines_agree(design, spec):
    ours, laplace = fit(design, spec, 0.95), fit_by_laplace(design, spec, 0.95)
    assert np.abs((ours.items.value - laplace.items.value) / laplace.items.se).mean() < 0.15
    assert np.median(ours.items.se / laplace.items.se) == pytest.approx(1, abs=0.08)
    assert np.all(
        np.abs(ours.thresholds.value - laplace.thresholds.value) < laplace.thresholds.se / 2
    )
    assert ours.sds.keys() == laplace.sds.keys()
    for name, sd in laplace.sds.items():
        assert ours.sd(name) == pytest.approx(float(sd.value), abs=float(sd.se))
    return ours, laplace


@pytest.mark.parametrize("structure", ["flexible", "symmetric", "equidistant"])
@pytest.mark.parametrize("link", [name for name, link in LINKS.items() if link.log_concave])
def test_links_and_structures_agree_with_laplace(rng, link, structure):
    item, rater = crossed(rng, 50, 40, 25)
    noise = LINKS[link].quantile(rng.random(len(item)))
    design = design_of(rng, item, rater, rng.normal(size=50)[item], noise=noise)
    ours, laplace = assert_engines_agree(design, ModelSpec(EQUAL.terms, link, structure))
    assert ours.log_likelihood == pytest.approx(laplace.log_likelihood, abs=1)
    assert ours.n_parameters == laplace.n_parameters


def test_cauchit_recovers_the_items(rng):
    (item, rater), u = crossed(rng, 200, 40, 10), rng.normal(0, 2, 200)
    design = design_of(rng, item, rater, u[item], noise=rng.standard_cauchy(len(item)))
    ours = fit(design, replace(EQUAL, link="cauchit"), 0.95)
    assert ours.sd("item_sd") == pytest.approx(u.std(), rel=0.15)
    assert coverage(ours.items, u - u.mean()) > 0.9


def test_rare_binary_ratings(rng):
    (item, rater), u = crossed(rng, 4000, 50, 10), rng.normal(0, 1.5, 4000)
    ours = fit(design_of(rng, item, rater, u[item], [-ndtri(0.05) * np.sqrt(3.5)]), EQUAL, 0.95)
    top = ours.items.value > np.quantile(ours.items.value, 0.9)
    assert ours.sd("item_sd") == pytest.approx(1.5, rel=0.08)
    assert coverage(ours.items, u - u.mean()) == pytest.approx(0.95, abs=0.025)
    assert coverage(ours.items[top], (u - u.mean())[top]) > 0.88


@pytest.fixture
def lists(rng):
    """Twelve lists of 20 items, each with 8 raters of its own."""
    item, u = np.repeat(np.arange(240), 8), rng.normal(np.repeat(rng.normal(size=12), 20), 0.7)
    return design_of(rng, item, item // 20 * 8 + np.tile(np.arange(8), 240), u[item]), u - u.mean()


def test_lists_agree_with_laplace(lists):
    ours, laplace = assert_engines_agree(lists[0], EQUAL.with_terms(LIST))
    assert ours.log_likelihood == pytest.approx(laplace.log_likelihood, abs=2)


@pytest.mark.parametrize("spec", [UNEQUAL, GAINED, PERSON, OWN_WIDTHS])
def test_lists_under_every_model(lists, spec):
    ours = fit(lists[0], spec.with_terms(LIST), 0.95)
    assert np.corrcoef(ours.items.value, lists[1])[0, 1] > 0.9
    assert coverage(ours.items, lists[1]) > 0.9


@pytest.mark.parametrize("spec", [EQUAL, UNEQUAL, PERSON])
def test_repeats_keep_the_whole_noise_as_the_unit(rng, spec):
    item, rater = (np.repeat(x, 3) for x in crossed(rng, 150, 30, 6))
    noise = np.repeat(rng.normal(0, 0.8, 900), 3) + rng.normal(0, 0.6, 2700)
    u = rng.normal(size=150)
    design = design_of(rng, item, rater, u[item], noise=noise)
    ours = fit(design, spec.with_terms(PAIR), 0.95)
    assert ours.sd("participant_by_item_sd") == pytest.approx(0.8, abs=0.04)
    assert ours.sd("item_sd") == pytest.approx(u.std(), rel=0.1)
    assert coverage(ours.items, u - u.mean()) > 0.9
    if spec == EQUAL:
        assert_engines_agree(design, spec.with_terms(PAIR))


@pytest.mark.parametrize("spec", [EQUAL, GAINED])
def test_borrowing_and_adjusting(rng, spec):
    item, rater = crossed(rng, 300, 40, 5)
    family, length, order = np.arange(300) // 10, rng.normal(500, 100, 300), rng.random(1500) / 100
    day = rng.integers(20, size=1500)
    u = rng.normal(size=30)[family] + 0.005 * length + rng.normal(0, 0.4, 300)
    u -= u.mean()
    latent = u[item] + 100 * order + rng.normal(0, 0.4, 20)[day]
    design = design_of(
        *(rng, item, rater, latent),
        factors={"family": Factor(family[item], 30), "day": Factor(day, 20)},
        predictors={
            "length": Predictor(length[item, None], ("length",)),
            "order": Predictor(order[:, None], ("order",)),
        },
    )
    spec = spec.with_terms(
        *(Term(name, name) for name in design.factors),
        Term("borrow", None, (Effect("length"),)),
        Term("adjust", None, (Effect("order"),)),
    )
    ours = (
        assert_engines_agree(design, spec)[0] if spec["item"] == ITEM else fit(design, spec, 0.95)
    )
    assert coverage(ours.items, u) > 0.9
    for name, truth in (("length", 0.005), ("order", 100)):
        assert ours.coefficients[name].value == pytest.approx(
            truth, abs=3 * ours.coefficients[name].se
        )
        assert ours.coefficients[name].se < truth / 6
    assert ours.adjustments() == pytest.approx(
        ours.coefficients["order"].value * (order - order.mean())
    )


def test_groups_spacing_keeps_the_overall_difference(rng):
    (item, rater), group = crossed(rng, 120, 80, 40), np.arange(80) % 2
    second = group[rater]
    latent = rng.normal(size=120)[item] + 0.6 * second
    design = design_of(rng, item, rater, latent, np.outer(1 - 0.4 * second, FIVE), group=group)
    groups = fit(design, with_groups(EQUAL).with_terms(GROUP_SPACING), 0.95).groups
    assert coverage(groups.overall, 0.6) == 1
    assert coverage(groups.differences, 0.6) > 0.95
    assert np.diff(groups.thresholds.value).mean(axis=1) == pytest.approx([1, 0.6], abs=0.05)


def test_item_scale_sd_at_the_floor_with_groups(rng):
    (item, rater), group = crossed(rng, 500, 70, 20), np.arange(70) % 2
    a = rng.normal(0, 0.4, 500)
    latent = rng.normal(0, 1.2, 500)[item] + (group[rater] - 0.5) * rng.normal(0, 0.4, 500)[item]
    noise = np.exp(-a[item]) * rng.normal(size=len(item))
    design = design_of(rng, item, rater, latent, [1.2, 1.8, 2.4, 3.1], noise, group=group)
    assert fit(design, with_groups(UNEQUAL), 0.95).sd("item_scale_sd") == pytest.approx(
        0.4, rel=0.12
    )


def test_midpoint_raters_are_not_taken_for_precise(rng):
    (item, rater), u = crossed(rng, 200, 40, 15), rng.normal(size=200)
    design = design_of(rng, item, rater, u[item])
    assert own_widths_p(design, UNEQUAL) > 0.05
    middle = (rater < 10) & (rng.random(len(item)) < 0.9)
    design = replace(design, category=np.where(middle, 2, design.category))
    assert own_widths_p(design, UNEQUAL) < 1e-6
    ours, raw = fit(design, GAINED, 0.95), np.bincount(item, design.category)
    assert np.corrcoef(ours.items.value, u)[0, 1] > np.corrcoef(raw, u)[0, 1]
    assert coverage(ours.items, u - u.mean()) > 0.9
    assert not ours.sds_told_apart
    assert ours.sd("item_scale_sd") > 0.01
    shares = np.bincount(design.category) / len(item)
    assert ours.item_probabilities().mean(axis=0) == pytest.approx(shares, abs=0.02)
    assert ours.probabilities(item, rater).mean(axis=0) == pytest.approx(shares, abs=0.02)


def test_raters_gains_are_recovered(rng):
    (item, rater), u, gains = (
        crossed(rng, 300, 40, 15),
        rng.normal(size=300),
        rng.normal(1, 0.3, 40),
    )
    ours = fit(design_of(rng, item, rater, gains[rater] * u[item]), GAINED, 0.95)
    assert ours.sd("participant_scale_sd") == pytest.approx(gains.std(), rel=0.2)
    assert coverage(ours.participant_sds, np.median(gains) / gains) > 0.85


def test_items_own_widths_are_recovered(rng):
    (item, rater), u = crossed(rng, 100, 60, 50), rng.normal(0, 0.7, 100)
    widths = np.exp(rng.normal(0, 0.4, (100, 3)))
    cuts = np.pad(widths.cumsum(axis=1), ((0, 0), (1, 0)))
    cuts -= np.median(cuts, axis=1, keepdims=True)
    design = design_of(rng, item, rater, u[item], cuts[item])
    ours = fit(design, OWN_WIDTHS, 0.95)
    assert np.corrcoef(np.diff(ours.own.thresholds.value).ravel(), widths.ravel())[0, 1] > 0.75
    assert [ours.sd(f"item_width_sd_{k}") for k in (1, 2, 3)] == pytest.approx([0.4] * 3, abs=0.1)
    predicted = ours.item_probabilities()
    observed = np.bincount(item * 5 + design.category).reshape(100, 5) / 50
    plain = fit(design, EQUAL, 0.95).item_probabilities()
    assert np.abs(predicted - observed).mean() < 0.6 * np.abs(plain - observed).mean()


def divided(rng, item_sd):
    """Seven of 16 raters follow a habit as well as the items, four one way and three the other."""
    item, rater = crossed(rng, 80, 16, 16)
    u, habit = rng.normal(0, item_sd, 80), rng.normal(0, 1.2, 80)
    latent = u[item] + habit[item] * np.select([rater < 4, rater < 7], [1, -1])
    return fit(design_of(rng, item, rater, latent), GAINED, 0.95), u


def test_a_minority_that_agrees_with_itself_does_not_take_over(rng):
    ours, u = divided(rng, 0.35)
    assert "raters_divided" in [note.code for note in ours.notes]
    assert np.corrcoef(ours.items.value, u)[0, 1] > 0.6


def test_a_minority_that_sways_the_norms_gets_a_caution(rng):
    assert "gains_disagree" in [note.code for note in divided(rng, 0.5)[0].notes]
