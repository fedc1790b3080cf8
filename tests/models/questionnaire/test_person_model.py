"""The model on plain arrays, against formulas, numerical derivatives, quadrature and truth."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from likertnorms.core.analysis.questionnaire.units import moments
from likertnorms.core.findings import FitError, InputError
from likertnorms.core.models.questionnaire import estimate as estimating
from likertnorms.core.models.questionnaire import fit as fitting
from likertnorms.core.models.questionnaire.fit import (
    estimate_population,
    fit_questionnaire,
    lay_out,
    pool_categories,
    score_participants,
)
from likertnorms.core.models.questionnaire.information import Integrator
from likertnorms.core.models.questionnaire.layout import Layout, ResponseScale
from likertnorms.core.models.questionnaire.person import ParticipantModel
from likertnorms.core.models.questionnaire.population import Population, Sample
from likertnorms.core.models.questionnaire.posterior import normal_points
from likertnorms.core.models.questionnaire.probit import probit_mass
from likertnorms.core.models.questionnaire.terms import PAPER, WITH_ITEMS

response_scales = st.builds(ResponseScale, st.integers(3, 9), st.booleans())
batteries = st.lists(response_scales, min_size=1, max_size=2)


def layout_of(kinds, n_scales=2, items=(3, 2)):
    """Items take turns with the response scales. `items` are a scale's plain and reversed ones."""
    scale, place = np.divmod(np.arange(n_scales * sum(items)), sum(items))
    return Layout(scale, place >= items[0], place % len(kinds), tuple(kinds))


def random_model(layout, rng):
    n = len(layout.scale)
    values = np.r_[rng.normal(0, 0.5, n), rng.normal(1, 0.2, n), rng.random(2)]
    return ParticipantModel(layout, rng.normal(0, 0.2, len(layout.response_scales)), values)


def study(n, n_categories=5, items=(5, 3), n_scales=3):
    """From the paper's model."""
    layout = layout_of([ResponseScale(n_categories, items[1] == 0)], n_scales, items)
    covariance = np.diag(np.where(layout.kinds == "trait", 0.5, 0.1))
    covariance[:n_scales, :n_scales] += 0.5
    mean = (layout.kinds == "location") * (-0.5 if n_categories % 2 else -1)
    mean[0] = 0.6
    model, rng = ParticipantModel.with_like_items(layout, np.zeros(1)), np.random.default_rng(0)
    population = Population(model, mean[None], covariance)
    theta = population.draw_participants(rng, n)
    return population, theta, model.simulate(theta, rng)


def fitted(population, category, spec=PAPER):
    return fit_questionnaire(spec, population.model.layout, Sample.of(category))


def test_answers_are_counted_by_scale_keying_and_category():
    scale, reverse = np.array([0, 0, 0, 1]), np.array([0, 0, 1, 0], bool)
    layout = Layout(scale, reverse, np.zeros(4, int), (ResponseScale(3, False),))
    counts = layout.counts(np.array([[0, 2, 2, -1], [1, 1, -1, 0]]))
    assert counts[0].tolist() == [[[1, 0, 1], [0, 0, 1]], [[0, 0, 0], [0, 0, 0]]]
    assert counts[1].tolist() == [[[0, 2, 0], [0, 0, 0]], [[1, 0, 0], [0, 0, 0]]]


def test_the_quick_probabilities_agree_with_scipys_far_into_both_tails():
    lower = np.linspace(-9, 8, 500)
    bounds = np.array([lower, lower + 0.7])
    exact = np.diff(special.ndtr(np.where(lower > 0, -bounds[::-1], bounds)), axis=0)[0]
    mass = probit_mass(bounds.astype(np.float32))[0]
    assert mass == pytest.approx(exact, abs=6e-7)
    assert np.log(mass) == pytest.approx(np.log(exact), rel=1e-3)


@given(response_scales, st.integers(0, 99))
def test_thresholds_are_ordered_with_a_central_gap_of_one(kind, seed):
    rng, layout = np.random.default_rng(seed), layout_of([kind])
    cuts = random_model(layout, rng).edges(rng.normal(size=(1, layout.size, 1)))[0, 1:-1, 0]
    m = -(-kind.n_categories // 2)  # λ_m − λ_(m−1) = 1, counting from 1
    assert (np.diff(cuts) > 0).all()
    assert cuts[m - 1] - cuts[m - 2] == pytest.approx(1)
    assert np.allclose(cuts, -cuts[::-1]) == kind.symmetric


@given(batteries, st.integers(0, 99))
def test_the_likelihood_is_the_manuals_and_its_gradient_is_right(kinds, seed):
    rng, layout = np.random.default_rng(seed), layout_of(kinds)
    model, theta = random_model(layout, rng), rng.normal(0, 0.3, (1, layout.size))
    category = model.simulate(theta, rng)
    category[0, 1] = -1
    edges, sigmas = (
        model.edges(theta[..., None])[0, :, 0],
        np.exp(theta[0, layout.kinds == "sigma"]),
    )
    typical, expected = np.exp(model.typical_log_sigma), 0
    for i in np.flatnonzero(category[0] >= 0):
        n, ratio = layout.response_scale[i], sigmas / typical
        trait = theta[0, layout.scale[i]] / typical[0] * ratio[n] ** (model.shape_exponent - 1)
        eta = model.loading[i] * trait - model.difficulty[i] * ratio[n] ** (model.unit_exponent - 1)
        below = stats.norm.cdf(
            edges[layout.edge_response_scale == n] / sigmas[n] - layout.sign[i] * eta
        )
        expected += np.log(np.diff(below)[category[0, i]])
    here = model.derivatives(category, theta)
    assert here.log.item() == pytest.approx(expected)
    quick = model.log_likelihood(category, theta[..., None].astype(np.float32))
    assert quick.item() == pytest.approx(expected, abs=1e-3)
    steps, many = 1e-6 * np.eye(layout.size), category.repeat(layout.size, axis=0)
    up, down = (model.derivatives(many, theta + s).log for s in (steps, -steps))
    assert here.gradient[0] == pytest.approx((up - down) / 2e-6, abs=1e-4)
    assert np.linalg.eigvalsh(here.hessian).min() > -1e-4


def quadrature(population, category, n_nodes=24):
    """θ on a grid, and each participant's joint probability there."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(n_nodes)
    grid = np.stack(np.meshgrid(nodes, nodes, nodes), -1).reshape(-1, 3)
    prior = np.einsum("a,b,c", weights, weights, weights).ravel() / weights.sum() ** 3
    theta = (population.mean + grid @ population.root.T).T[None]
    bounds = population.model.bounds(category, theta.repeat(len(category), axis=0))
    return theta, prior * np.diff(special.ndtr(bounds), axis=0)[0].prod(axis=1)


def small_study(n):
    like, rng = study(1, n_categories=3, n_scales=1)[0], np.random.default_rng(2)
    population = Population(
        random_model(like.model.layout, rng), like.coefficients, like.covariance
    )
    return population, population.model.simulate(population.draw_participants(rng, n), rng)


def test_scores_and_the_likelihood_agree_with_quadrature():
    population, category = small_study(10)
    persons = score_participants(population, None, category, 512)
    theta, joint = quadrature(population, category, 30)
    trait = population.model.traits(theta, population.model.unit_exponent)[0, 0]
    posterior = joint / joint.sum(axis=1, keepdims=True)
    mean = posterior @ trait
    assert persons.log_marginal == pytest.approx(np.log(joint.sum(axis=1)), abs=0.03)
    assert persons.means[:, 0] == pytest.approx(mean, abs=0.02)
    assert persons.means_sd[:, 0] == pytest.approx(
        np.sqrt(posterior @ trait**2 - mean**2), rel=0.06
    )


def test_the_items_gradient_is_that_of_the_likelihood_by_quadrature():
    population, category = small_study(6)
    model, sample = population.model, Sample.of(category)
    integrator = Integrator(sample, population.means(sample), True, normal_points(8192, 3))
    integrator.at_modes(population)
    gradient = integrator.gradient(population)[-len(model.item_parameters) :]

    def log_likelihood(step):
        moved = Population(model.moved(step), population.coefficients, population.covariance)
        return np.log(quadrature(moved, category, 20)[1].sum(axis=1)).sum()

    for place in 0, 6, 9, 15, -2, -1:  # two difficulties, two loadings, γ and κ
        step = 1e-5 * np.eye(len(gradient))[place]
        slope = (log_likelihood(step) - log_likelihood(-step)) / 2e-5
        assert gradient[place] == pytest.approx(slope, abs=0.03)


@pytest.mark.parametrize(("n_categories", "items"), [(5, (5, 3)), (6, (3, 2)), (4, (6, 0))])
def test_the_truth_is_recovered_and_intervals_cover(n_categories, items):
    truth, theta, category = study(600, n_categories, items)
    fit = fitted(truth, category)
    assert fit.estimate.passes < 25
    assert fit.estimate.last_step < estimating.TOLERANCE

    def quantity(population):
        return np.r_[population.mean[:3], population.covariance[np.triu_indices(3)]]

    errors = (quantity(fit.population) - quantity(truth)) / fit.estimate.standard_errors(quantity)
    assert 0.3 < np.abs(errors).max() < 3.2
    covered = np.abs(theta[:, :3] - fit.persons.means) < 1.96 * fit.persons.means_sd
    assert 0.93 <= covered.mean() <= 0.97


def test_scores_depend_on_the_answers_alone():
    population, _, category = study(80)
    category[-1] = category[0]
    order = np.random.default_rng(1).permutation(80)
    first, shuffled = (
        fitted(population, x, WITH_ITEMS).persons for x in (category, category[order])
    )
    assert shuffled.means == pytest.approx(first.means[order], abs=1e-5)
    assert first.means[0] == pytest.approx(first.means[-1], abs=1e-6)


def test_people_who_ignore_the_items_leave_the_population_as_it_was():
    population, _, category = study(100)
    careless = np.tile(np.r_[np.arange(20) % 5, [-1] * 5][:, None], 24)  # five give no answers
    alone, together = (fitted(population, x) for x in (category, np.vstack([category, careless])))
    assert np.array_equal(alone.population.covariance, together.population.covariance)
    assert np.isfinite(together.persons.means).all()


def test_a_large_study_is_fitted_on_a_sample_and_scored_whole(monkeypatch):
    monkeypatch.setattr(fitting, "MOST_FITTED", 100)
    population, theta, category = study(300)
    fit = fitted(population, category, WITH_ITEMS)
    assert fit.estimate.n_persons == 100
    assert np.corrcoef(fit.persons.pooled[:, 0], theta[:, 0])[0, 1] > 0.88


@pytest.mark.parametrize("rare", [0, 1, 2])
def test_a_category_that_hardly_anyone_chose_is_pooled(rare):
    population, _, category = study(100)
    category[category == rare] = 3
    category[0, :2] = rare, -1
    like = population.model.layout
    layout, positions = lay_out(category, like.scale, like.reverse, like.response_scale, [5])
    assert positions[0].tolist() == [k for k in range(5) if k != rare]
    pooled = pool_categories(category, like.response_scale, positions)
    assert pooled[0, :2].tolist() == [max(rare - 1, 0), -1]
    assert estimate_population(PAPER, layout, Sample.of(pooled)).passes < 30


@pytest.mark.parametrize("exponent", [None, 0, 1])
def test_moments_in_any_unit_match_simulation(exponent):
    rng, layout = np.random.default_rng(0), layout_of([ResponseScale(3, True)] * 2, 2, (2, 1))
    layout.response_scale[:] = layout.scale
    root = np.diag([1, 1, 0.3, 0.3]) @ (np.eye(4) + 0.3 * np.tri(4, k=-1))
    coefficients = np.array([[0.8, -0.3, 0.2, 0], [0.2, 0, 0.1, -0.1]])
    population = Population(random_model(layout, rng), coefficients, root @ root.T)
    x = rng.normal(size=(300_000, 1))
    theta = population.means(Sample.of(x, x)) + rng.normal(size=(len(x), 4)) @ root.T
    own = population.model.unit_exponent if exponent is None else exponent
    theta[:, :2] = population.model.traits(theta[..., None], own)[..., 0]
    mean, covariance, slopes = moments(population, exponent)
    assert mean == pytest.approx(theta.mean(axis=0), abs=0.01)
    assert covariance == pytest.approx(np.cov(theta.T), rel=0.015, abs=0.005)
    assert slopes == pytest.approx(x.T @ theta / len(x), abs=0.01)


def test_no_result_without_convergence_or_enough_people(monkeypatch):
    population, _, category = study(50)
    with pytest.raises(InputError, match="Only 9 people"):
        fitted(population, category[:9])
    monkeypatch.setattr(estimating, "MAX_PASSES", 3)
    with pytest.raises(FitError, match="didn't settle"):
        fitted(population, category)
