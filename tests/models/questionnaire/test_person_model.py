"""The model on plain arrays, against formulas, numerical derivatives, quadrature and truth."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from likertnorms.core.analysis.questionnaire.population import correlation, traits
from likertnorms.core.findings import FitError, InputError
from likertnorms.core.models.questionnaire import fit as fitting
from likertnorms.core.models.questionnaire import population as estimating
from likertnorms.core.models.questionnaire.fit import fit_questionnaire, pool_rare_categories
from likertnorms.core.models.questionnaire.person import ParticipantModel, count_answers
from likertnorms.core.models.questionnaire.posterior import Population

models = st.builds(ParticipantModel, st.integers(1, 3), st.integers(3, 9), st.booleans())


def study(n, n_categories=5, items=(5, 3), seed=0, n_scales=3):
    model, rng = (
        ParticipantModel(n_scales, n_categories, items[1] == 0),
        np.random.default_rng(seed),
    )
    covariance = np.diag([0.5] * n_scales + [0.1] * (model.size - n_scales))
    covariance[:n_scales, :n_scales] += 0.5
    mean = np.zeros(model.size)
    mean[0] = 0.6
    if not model.symmetric:
        mean[n_scales + 1] = -0.5 if n_categories % 2 else -1
    population = Population(model, mean, covariance)
    theta = population.sample(rng, n)
    return population, theta, model.simulate(theta, np.tile(items, (n, n_scales, 1)), rng)


def test_answers_are_counted_by_scale_keying_and_category():
    category = np.array([[0, 2, 2, -1], [1, 1, -1, 0]])
    counts = count_answers(category, np.array([0, 0, 0, 1]), np.array([0, 0, 1, 0], bool), 3)
    assert counts[0].tolist() == [[[1, 0, 1], [0, 0, 1]], [[0, 0, 0], [0, 0, 0]]]
    assert counts[1].tolist() == [[[0, 2, 0], [0, 0, 0]], [[1, 0, 0], [0, 0, 0]]]


@given(models, st.integers(0, 99))
def test_thresholds_are_ordered_with_a_central_gap_of_one(model, seed):
    cuts = model.thresholds(np.random.default_rng(seed).normal(size=model.size))
    m = -(-model.n_categories // 2)  # λ_m − λ_(m−1) = 1, counting from 1
    assert (np.diff(cuts) > 0).all()
    assert cuts[m - 1] - cuts[m - 2] == pytest.approx(1)
    assert np.allclose(cuts, -cuts[::-1]) == model.symmetric


@given(models, st.integers(0, 99))
def test_the_likelihood_is_the_papers_and_its_gradient_is_right(model, seed):
    rng = np.random.default_rng(seed)
    theta = rng.normal(0, 0.3, model.size)
    counts = model.simulate(theta, np.full((model.n_scales, 2), 4), rng)[None]
    edges, sigma = np.r_[-np.inf, model.thresholds(theta), np.inf], np.exp(theta[model.n_scales])
    expected = sum(
        n * np.log(np.diff(stats.norm.cdf(edges, (1, -1)[keying] * theta[j], sigma))[k])
        for (j, keying, k), n in np.ndenumerate(counts[0])
        if n
    )
    assert model.log_likelihood(counts, theta[None, None]).item() == pytest.approx(expected)
    steps = 1e-6 * np.eye(model.size)
    up, down = (model.log_likelihood(counts, (theta + s)[None])[0] for s in (steps, -steps))
    gradient, curvature = model.gradient_and_hessian(counts, theta[None])
    assert gradient[0] == pytest.approx((up - down) / 2e-6, abs=1e-5)
    assert np.linalg.eigvalsh(curvature).min() > -1e-9


def test_scores_and_the_likelihood_agree_with_quadrature():
    _, _, counts = study(60, n_categories=3, n_scales=1)
    fit = fit_questionnaire(counts)
    nodes, weights = np.polynomial.hermite_e.hermegauss(30)
    grid = np.stack(np.meshgrid(nodes, nodes, nodes), -1).reshape(-1, 3)
    prior = np.einsum("a,b,c", weights, weights, weights).ravel() / weights.sum() ** 3
    theta = fit.population.mean + grid @ fit.population.root.T
    joint = prior * np.exp(fit.model.log_likelihood(counts[:10], np.tile(theta, (10, 1, 1))))
    posterior = joint / joint.sum(axis=1, keepdims=True)
    mean = posterior @ theta[:, 0]
    sd = np.sqrt(posterior @ theta[:, 0] ** 2 - mean**2)
    assert fit.persons.log_marginal[:10] == pytest.approx(np.log(joint.sum(axis=1)), abs=0.03)
    assert fit.persons.means[:10, 0] == pytest.approx(mean, abs=0.02)
    assert fit.persons.means_sd[:10, 0] == pytest.approx(sd, rel=0.05)


@pytest.mark.parametrize(("n_categories", "items"), [(5, (5, 3)), (6, (3, 2)), (4, (6, 0))])
def test_the_truth_is_recovered_and_intervals_cover(n_categories, items):
    truth, theta, counts = study(800, n_categories, items)
    fit = fit_questionnaire(counts)
    assert fit.model == truth.model
    assert fit.estimate.passes < 25
    assert fit.estimate.last_step < estimating.TOLERANCE

    def quantity(population):
        mean, covariance = traits(population, "latent")
        return np.r_[mean, covariance.diagonal(), correlation(covariance)[0, 1:]]

    errors = (quantity(fit.population) - quantity(truth)) / fit.estimate.standard_errors(quantity)
    assert 0.3 < np.abs(errors).max() < 3.2
    covered = np.abs(theta[:, :3] - fit.persons.means) < 1.96 * fit.persons.means_sd
    assert 0.93 <= covered.mean() <= 0.97


def test_scores_depend_on_the_answers_alone():
    _, _, counts = study(150)
    counts[-1] = counts[0]
    order = np.random.default_rng(1).permutation(150)
    first, again, shuffled = (fit_questionnaire(x).persons for x in (counts, counts, counts[order]))
    assert np.array_equal(first.means, again.means)
    assert shuffled.means == pytest.approx(first.means[order], abs=1e-9)
    assert first.means[0] == pytest.approx(first.means[-1], abs=1e-12)


def test_people_who_ignore_the_items_leave_the_population_as_it_was():
    _, _, counts = study(150)
    careless = np.zeros((25, *counts.shape[1:]), counts.dtype)
    for person in range(20):  # the last five give no answers
        careless[person, ..., person % 5] = counts[0].sum(axis=2)
    alone, together = fit_questionnaire(counts), fit_questionnaire(np.vstack([counts, careless]))
    assert np.array_equal(alone.population.covariance, together.population.covariance)
    assert np.isfinite(together.persons.means).all()


def test_a_large_study_is_fitted_on_a_sample_and_scored_whole(monkeypatch):
    monkeypatch.setattr(fitting, "MOST_FITTED", 100)
    _, theta, counts = study(300)
    fit = fit_questionnaire(counts)
    assert fit.estimate.n_persons == 100
    assert np.corrcoef(fit.persons.means[:, 0], theta[:, 0])[0, 1] > 0.88


@pytest.mark.parametrize("rare", [0, 1, 2])
def test_a_category_that_hardly_anyone_chose_is_pooled(rare):
    _, _, counts = study(150)
    counts[..., 3] += counts[..., rare]
    counts[..., rare] = 0
    counts[0, 0, 0, rare] = 1
    pooled, kept = pool_rare_categories(counts)
    assert kept.tolist() == [k for k in range(5) if k != rare]
    assert np.array_equal(pooled.sum(axis=3), counts.sum(axis=3))
    assert fit_questionnaire(pooled).estimate.passes < 30


def test_moments_in_units_of_sigma_match_simulation():
    population, _, _ = study(1)
    population.covariance[3, 0] = population.covariance[0, 3] = 0.15
    population = Population(population.model, population.mean, population.covariance)
    theta = population.sample(np.random.default_rng(0), 400_000)
    ratios = theta[:, :3] / np.exp(theta[:, 3:4])
    mean, covariance = traits(population, "latent_sigma")
    assert mean == pytest.approx(ratios.mean(axis=0), abs=0.01)
    assert covariance == pytest.approx(np.cov(ratios.T), abs=0.015)


def test_no_result_without_convergence_or_enough_people(monkeypatch):
    _, _, counts = study(50)
    with pytest.raises(InputError, match="Only 9 people"):
        fit_questionnaire(counts[:9])
    monkeypatch.setattr(estimating, "MAX_PASSES", 3)
    with pytest.raises(FitError, match="didn't settle"):
        fit_questionnaire(counts)
