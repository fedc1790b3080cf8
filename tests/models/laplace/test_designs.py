"""Lists, repeats, floors and sheer size: the engine and its diagnostics against known truths."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from likertnorms.core import fit_norms
from likertnorms.core.models.design import Design, Factor, Predictor
from likertnorms.core.models.laplace import pattern
from likertnorms.core.models.laplace.diagnostics import (
    laplace_errors,
    list_test,
    pair_test,
    spacing_test,
)
from likertnorms.core.models.laplace.fit import fit
from likertnorms.core.models.laplace.modes import modes_given_sds
from likertnorms.core.models.laplace.solution import solve
from likertnorms.core.models.likelihood import Likelihood, padded
from likertnorms.core.models.links import LINKS
from likertnorms.core.models.spec import ITEM, LIST, PAIR, PARTICIPANT, Effect, ModelSpec, Term
from likertnorms.core.simulation.ratings import assign_participants, simulate_ratings

PLAIN = ModelSpec((ITEM, PARTICIPANT))
CUTS = np.array([-1.5, -0.5, 0.5, 1.5])
GROUP = Effect("group")


def rated(rng, item, participant, latent, cuts=CUTS, noise=1.0, **more):
    latent = latent + rng.normal(0, 0.5, participant.max() + 1)[participant]
    category = np.sum((latent + rng.normal(0, noise, len(item)))[:, None] > cuts, axis=1)
    return Design(
        item=item,
        participant=participant,
        category=category,
        positions=np.arange(category.max() + 1),
        n_items=item.max() + 1,
        n_participants=participant.max() + 1,
        **more,
    )


def in_lists(seed, list_sd, size=(240, 64, 6), calibrators=0):
    rng = np.random.default_rng(seed)
    item, participant = assign_participants(*size, 8, rng)
    item = np.append(item, size[0] + np.arange(calibrators).repeat(size[1]))
    participant = np.append(participant, np.tile(np.arange(size[1]), calibrators))
    heights = np.repeat(list_sd * stats.zscore(rng.normal(size=8)), size[0] // 8)
    means = rng.normal(np.append(heights, np.zeros(calibrators)), 0.7)
    return rated(rng, item, participant, means[item]), means - means.mean()


def repeated(seed, stable):
    rng = np.random.default_rng(seed)
    item, participant = assign_participants(120, 24, 6, 1, rng)
    means = stats.zscore(rng.normal(size=120))
    views = np.repeat(means[item] + rng.normal(0, stable, len(item)), 3)
    return rated(
        rng, item.repeat(3), participant.repeat(3), views, noise=np.sqrt(1 - stable**2)
    ), means


def grouped(seed, squeeze):
    rng = np.random.default_rng(seed)
    item, participant = assign_participants(60, 40, 24, 1, rng)
    group = np.arange(40) % 2
    cuts = np.where(group[participant, None], squeeze * CUTS, CUTS)
    latent = rng.normal(size=60)[item] + 0.4 * group[participant]
    return rated(rng, item, participant, latent, cuts, group=group, group_names=("a", "b"))


def coverage(estimate, truth):
    return np.mean((estimate.lower < truth) & (truth < estimate.upper))


@pytest.mark.parametrize("calibrators", [0, 3])
def test_the_list_term_recovers_lists_that_differ(calibrators):
    design, means = in_lists(0, 1.0, calibrators=calibrators)
    plain, ours = fit(design, PLAIN), fit(design, PLAIN.with_terms(LIST))
    assert coverage(plain.items, means) < 0.85 < 0.9 < coverage(ours.items, means)
    assert np.corrcoef(ours.items.value, means)[0, 1] > 0.9
    assert ours.sd("item_sd") == pytest.approx(means.std(), rel=0.15)
    # Centring the items moves the thresholds with them, so the predictions stay right.
    predicted = ours.probabilities(design.item, design.participant).mean(axis=0)
    assert_allclose(predicted, np.bincount(design.category) / len(design.item), atol=0.025)
    sds = {ITEM: "item_residual_sd", PARTICIPANT: "participant_sd", LIST: "list_sd"}
    cuts = padded(ours.thresholds.value)
    base = Likelihood(LINKS["probit"], cuts[design.category], cuts[design.category + 1])
    again = modes_given_sds(design, {term: ours.sd(name) for term, name in sds.items()}, base)
    assert_allclose(again["item"], ours.items.value, atol=0.05)


def test_the_unit_is_a_ratings_whole_noise():
    design, means = repeated(0, 0.8)
    plain, ours = fit(design, PLAIN), fit(design, PLAIN.with_terms(PAIR))
    assert coverage(plain.items, means) < 0.88 < 0.9 < coverage(ours.items, means)
    assert ours.sd("participant_by_item_sd") == pytest.approx(0.8, abs=0.04)
    assert_allclose(np.diff(ours.thresholds.value), 1, atol=0.12)


def test_borrowing_and_adjusting():
    rng = np.random.default_rng(0)
    item, participant = assign_participants(400, 30, 3, 1, rng)
    feature, order = rng.normal(5, 1, 400), rng.uniform(0, 4, len(item))
    means = 0.5 * feature + rng.normal(0, 0.8, 40).repeat(10) + rng.normal(0, 0.3, 400)
    means -= means.mean()
    predictors = {
        "feature": Predictor(feature[item, None], ("feature",)),
        "order": Predictor(order[:, None], ("order",)),
    }
    latent, factors = means[item] + 0.4 * (order - 2), {"family": Factor(item // 10, 40)}
    design = rated(rng, item, participant, latent, factors=factors, predictors=predictors)
    terms = Term("borrow", None, (Effect("feature"),)), Term("adjust", None, (Effect("order"),))
    ours = fit(design, PLAIN.with_terms(*terms, Term("family", "family")))
    errors = [np.std(one.items.value - means) for one in (ours, fit(design, PLAIN))]
    assert errors[0] < 0.7 * errors[1]
    assert 0.88 < coverage(ours.items, means) < 0.99
    assert (
        coverage(ours.coefficients["order"], 0.4)
        == coverage(ours.coefficients["feature"], 0.5)
        == 1
    )
    assert_allclose(ours.thresholds.value, CUTS, atol=0.25)


@pytest.mark.parametrize(
    ("test", "spec", "design", "null", "alternative"),
    [
        (list_test, PLAIN, lambda seed, x: in_lists(seed, x, (80, 40, 5))[0], 0, 1),
        (pair_test, PLAIN, lambda seed, x: repeated(seed, x)[0], 0, 0.5),
        (spacing_test, PLAIN.with_terms(Term("covariates", None, (GROUP,))), grouped, 1, 0.7),
    ],
)
def test_score_tests_have_their_level_and_power(test, spec, design, null, alternative):
    p = [test(solve(design(seed, null), spec)).p for seed in range(25)]
    assert stats.kstest(p, "uniform").pvalue > 0.01
    assert test(solve(design(0, alternative), spec)).p < 0.001


def test_score_tests_with_nothing_to_test():
    rng = np.random.default_rng(0)
    item, participant = np.divmod(np.arange(300), 15)
    solution = solve(rated(rng, item, participant, rng.normal(size=20)[item]), PLAIN)
    assert list_test(solution).p == pair_test(solution).p == spacing_test(solution).p == 1


@pytest.mark.parametrize("link", ["probit", "logit", "cloglog", "loglog"])
def test_laplaces_error_is_large_at_a_floor_alone(link):
    rng = np.random.default_rng(0)
    item, participant = assign_participants(300, 30, 8, 1, rng)
    latent = rng.normal(0, 1.5, 300)[item]
    even, floor = (
        laplace_errors(solve(rated(rng, item, participant, x), replace(PLAIN, link=link)))["item"]
        for x in (0.6 * latent, latent - 3)
    )
    assert even.shift < 0.15 < floor.shift
    assert abs(even.sd) < 0.01


def test_the_measured_error_is_that_of_exact_integration():
    """With items alone, the exact maximum is a matter of one-dimensional quadrature."""
    rng = np.random.default_rng(0)
    item, participant = assign_participants(1000, 30, 4, 1, rng)
    design = rated(rng, item, participant, rng.normal(size=1000)[item], cuts=np.zeros(1))
    solution = solve(design, ModelSpec((ITEM,)))
    yes, z = np.bincount(item, design.category)[:, None], np.linspace(-6, 6, 201)
    sd = np.sqrt(solution.random["item"].covariance.item())
    changes = np.linspace(0, 0.1, 101)
    p = stats.norm.cdf(np.outer(sd * (1 + changes), z) - solution.thresholds)
    exact = [np.log(x**yes * (1 - x) ** (4 - yes) @ stats.norm.pdf(z)).sum() for x in p]
    assert laplace_errors(solution)["item"].sd == pytest.approx(changes[np.argmax(exact)], rel=0.5)


@pytest.mark.parametrize(
    ("size", "terms"), [((240, 64, 6), ()), ((240, 64, 6), (LIST,)), ((80, 160, 15), (LIST,))]
)
def test_a_simulated_inverse_gives_the_exact_fit(monkeypatch, size, terms):
    design, spec = in_lists(0, 1.0, size, calibrators=2)[0], PLAIN.with_terms(*terms)
    exact = fit(design, spec)
    monkeypatch.setattr(pattern, "LARGEST_ORDER", 20)
    ours = fit(design, spec)
    assert "simulation" in ours.approximation
    assert ours.log_likelihood == pytest.approx(exact.log_likelihood, abs=3)
    assert_allclose(ours.items.value, exact.items.value, atol=0.03)
    assert_allclose(ours.items.se, exact.items.se, rtol=0.1)
    assert_allclose(ours.participants.se, exact.participants.se, rtol=0.15)


def test_the_plain_model_keeps_the_exact_inverse_for_longer(monkeypatch):
    frame = simulate_ratings(60, 40, 10).frame
    monkeypatch.setattr(pattern, "LARGEST_ORDER", 20)
    assert "simulation" in fit_norms(frame).fit.approximation
    assert fit_norms(frame, plain=True).fit.approximation == "Laplace"


def test_a_small_complete_design_fits(shared):
    path = shared / "inputs" / "exports" / "small_complete_no_convergence.csv"
    items = fit_norms(path, plain=True).items
    assert np.isfinite(items.latent_M_se).all()
    assert np.corrcoef(items.M, items.latent_M)[0, 1] > 0.95
