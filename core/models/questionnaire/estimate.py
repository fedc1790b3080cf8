"""The population and the items' parameters, by marginal maximum likelihood with weak priors.

The gradient needs only each participant's posterior, as in EM. But EM's steps crawl where answers
say little, so these are Fisher scoring steps, with Anderson acceleration.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import linalg

from ... import progress
from ...arrays import Floats
from ...findings import FitError
from ..anderson import Anderson
from ..matrices import stepped, symmetric
from ..spec import ModelSpec
from .information import Integrator, trace_form
from .layout import Layout
from .person import PROBIT, ParticipantModel
from .population import Population, Sample
from .posterior import normal_points
from .priors import MIDDLE, Priors
from .terms import PAPER

TOLERANCE, ITEMS_TOLERANCE, EASED = 0.02, 0.1, 0.6  # see `_tolerance`
EASING, PATIENCE = (14, 24), 140  # in passes
ROUGH = 3.0  # the tolerance of the opening steps, which do without draws
STALE = 0.1  # with items, proposals are kept until an estimate may have moved this far
MAX_PASSES = 150
SLOW = (25, 45, 65)  # after these many passes, take more draws
MOST_DRAWS = 1_500_000  # in one pass
POINT_SETS = 256
START_VARIANCE = 0.2
PILOT = 1_200  # participants


@dataclass(frozen=True, eq=False)
class Estimate:
    population: Population
    priors: Priors
    information: Floats  # in the terms of information.py, with ψ in its free directions
    n_persons: int
    passes: int
    last_step: float  # in standard errors

    def standard_errors(self, quantity: Callable[[Population], Floats]) -> Floats:
        """Of any function of the population, by the delta method."""
        at = quantity(self.population)
        return np.sqrt(sum(((quantity(one) - at) / 1e-4) ** 2 for one in self._neighbours))

    @cached_property
    def _neighbours(self) -> list[Population]:
        root, basis = np.linalg.cholesky(self.information), self.priors.basis
        directions = linalg.solve_triangular(root, np.eye(len(root)), lower=True)
        return [_moved(self.population, basis, 1e-4 * one) for one in directions]


def fit_population(spec: ModelSpec, layout: Layout, sample: Sample, n_draws: int) -> Estimate:
    """Raises FitError unless the estimates settle."""
    # Sorted, so that the order of the file's rows makes no difference.
    counts = layout.counts(sample.category).reshape(len(sample), -1)
    sample = sample[np.lexsort([*sample.covariates.T, *sample.category.T, *counts.T])]
    start = population = _start(spec, layout, sample)
    priors = Priors.of(spec, start, sample)
    integrator = Integrator(sample, start.means(sample), with_items=priors.basis.size > 0)
    if spec != PAPER and len(sample) > 3 * PILOT:
        # Most of the way can be gone more cheaply with a part of the sample.
        pilot = sample[:: len(sample) // PILOT]
        first = Integrator(pilot, start.means(pilot), integrator.with_items)
        rough = _converge(spec, first, start, Priors.of(spec, start, pilot), n_draws, ROUGH / 3)
        population, priors = rough.population, replace(priors, item_sds=rough.priors.item_sds)
        integrator.points = first.points
    found = _converge(spec, integrator, population, priors, n_draws)
    observed = _observed(integrator, found.population, found.priors, found.information)
    return replace(found, information=observed)


def _converge(
    spec: ModelSpec,
    integrator: Integrator,
    population: Population,
    priors: Priors,
    n_draws: int,
    enough: float = 0,
) -> Estimate:
    """With the rough information. A step smaller than `enough` ends it early."""
    layout, sample, basis = population.model.layout, integrator.sample, priors.basis
    stale = 0 if spec == PAPER else STALE
    anderson, moved = None, np.inf
    for passes in range(1, MAX_PASSES + 1):
        progress.report(f"Fitting the population, step {passes}")
        opening = integrator.points is None
        if opening or moved >= stale:
            (gradient, rough), moved = integrator.at_modes(population), 0
        if not opening:
            gradient = integrator.gradient(population)
        from_prior, prior_information = priors.gradient(population)
        gradient = _free(gradient, basis) + from_prior
        information = _free(_free(rough, basis).T, basis) + prior_information
        if opening:
            _hold_exponents(gradient, information, priors)
        from_held, held = priors.of_unlinked(population, len(gradient))
        gradient, covariance = gradient + from_held, linalg.inv(information + held)
        step = covariance @ gradient
        size = float(np.sqrt(step @ gradient))
        if not opening and size < max(_tolerance(spec, passes, len(sample)), enough):
            return Estimate(population, priors, information, len(sample), passes, size)
        proposed = _moved(population, basis, step)
        pooled = priors.pooled(proposed, covariance.diagonal()[len(step) - basis.shape[1] :])
        state, target = _state(population, priors), _state(proposed, pooled)
        anderson = anderson or Anderson(np.ones(len(state)), damping=1.0)
        target = anderson.next(state, target)
        population, priors = _from_state(target, population, priors)
        moved += np.abs(target - state)[:-2].max()
        if opening and "unit" in spec:
            typical = layout.log_sigma @ population.mean
            population = replace(
                population, model=replace(population.model, typical_log_sigma=typical)
            )
        # Where answers say very little, errors of integration keep the estimates drifting.
        drifting = passes in SLOW and 4 * n_draws * len(sample) <= MOST_DRAWS
        if drifting or (opening and (size < ROUGH or passes >= 12)):
            n_draws *= 4 if drifting else 1
            integrator.points = normal_points(n_draws, layout.size, min(len(sample), POINT_SETS))
            anderson = None
    raise FitError(
        "not_converged",
        "The model didn't settle in {steps} steps, so there are no scores. That happens with "
        "very few people or items, or when nearly all answers are the same. Check the key, and "
        "leave out scales of one or two items.",
        steps=MAX_PASSES,
    )


def _tolerance(spec: ModelSpec, passes: int, n: int) -> float:
    """Stop when the next step would move no estimate by this many standard errors.

    Late steps follow errors of integration more than the data, so the demand eases. In a
    large sample they do so sooner.
    """
    if spec == PAPER:
        return max(TOLERANCE, EASED * (passes > PATIENCE))
    first = np.clip(ITEMS_TOLERANCE * n / 2000, ITEMS_TOLERANCE, EASED)
    return float(np.interp(passes, EASING, (first, EASED)))


def _start(spec: ModelSpec, layout: Layout, sample: Sample) -> Population:
    """From everyone's answers taken together."""
    styles, units, totals = [], [], np.zeros((2, layout.n_scales))
    for n, one in enumerate(layout.response_scales):
        table = layout.counts_on(n, sample.category).sum(axis=0) + 0.5 / one.n_categories
        shares = table.sum(axis=(0, 1))
        shares = (shares + shares[::-1]) / (2 * shares.sum())
        edges = PROBIT.quantile(shares.cumsum()[:-1])
        widths = np.diff(edges)  # of categories 1 to K − 2
        units.append(unit := widths[one.central - 1] if len(widths) else 0.75)
        middles = PROBIT.quantile(shares.cumsum() - shares / 2)
        totals += [(table @ middles) @ [1, -1], table.sum(axis=(1, 2))]
        gaps = (np.log(widths[k - 1] / unit) for k in one.gap_categories)
        first = {"sigma": np.log(0.75 / unit), "location": edges[one.central - 1] / unit}
        styles += [next(gaps) if kind == "gap" else first[kind] for kind in one.kinds]
    trait_units = np.array(units)[layout.main_response_scale]
    coefficients = np.zeros((1 + sample.covariates.shape[1], layout.size))
    coefficients[0] = [*totals[0] / totals[1] / trait_units, *styles]
    variance = np.full(layout.size, START_VARIANCE)
    variance[: layout.n_scales] /= trait_units**2
    model = ParticipantModel.with_like_items(layout, np.log(0.75 / np.array(units)))
    if "unit" in spec:
        model.item_parameters[-2:] = MIDDLE
    return Population(model, coefficients, np.diag(variance))


def _free(values: Floats, basis: Floats) -> Floats:
    """With ψ, which ends the first axis if it is estimated at all, in its free directions."""
    if not basis.size:
        return values
    return np.concatenate([values[: -len(basis)], basis.T @ values[-len(basis) :]])


def _hold_exponents(gradient: Floats, information: Floats, priors: Priors) -> None:
    """The modes alone would mislead them, so they wait for the draws."""
    held = np.arange(len(gradient) - priors.free[2].shape[1], len(gradient))
    gradient[held] = information[held] = information[:, held] = 0
    information[held, held] = 1


def _observed(
    integrator: Integrator, population: Population, priors: Priors, rough: Floats
) -> Floats:
    """The observed information: that of known θs, less what not knowing them loses.

    The `rough` information of the steps takes posteriors as Gaussian, and gives narrow intervals.
    """
    of_items, lost = integrator.observed(population)
    sample, identity, basis = integrator.sample, np.eye(len(population.mean)), priors.basis
    x = np.column_stack([np.ones(len(sample)), sample.covariates])
    # At the estimate, the whitened θs have mean 0 and covariance I, with the imaginary participant.
    of_means = np.kron(x.T @ x + np.eye(x.shape[1]), identity)
    known = linalg.block_diag(of_means, (len(x) + 1) * trace_form(identity / 2), of_items)
    observed = _free(_free(known - lost, basis).T, basis)
    if n_free := basis.shape[1]:
        observed[-n_free:, -n_free:] += priors.of_items(population)[1]
    # Where the answers say next to nothing, the difference is mostly error of integration.
    ratios, vectors = linalg.eigh(observed, rough)
    directions = rough @ vectors
    return (directions * ratios.clip(0.2, 1.5)) @ directions.T


def _moved(population: Population, basis: Floats, step: Floats) -> Population:
    """Take the step, or as much of it as is safe."""
    root, old = population.root, population.coefficients
    rows, columns = np.triu_indices(len(root))
    of_means, of_spread, of_items = np.split(step, np.cumsum([old.size, len(rows)]))
    change = np.zeros(root.shape)
    change[rows, columns] = change[columns, rows] = of_spread
    coefficients = old + of_means.reshape(old.shape).clip(-2, 2) @ root.T
    of_items = basis @ of_items
    of_items[-2:] = of_items[-2:].clip(-0.3, 0.3)
    model = population.model.moved(of_items / max(np.abs(of_items).max(), 1))
    return Population(model, coefficients, stepped(root, change))


def _state(population: Population, priors: Priors) -> Floats:
    """All that is estimated, in terms where every value is allowed."""
    log_covariance = symmetric(np.log, population.covariance)
    parts = population.coefficients, log_covariance, population.model.item_parameters
    return np.concatenate([*map(np.ravel, parts), np.log(priors.item_sds)])


def _from_state(state: Floats, like: Population, priors: Priors) -> tuple[Population, Priors]:
    sizes = like.coefficients.size, like.covariance.size, like.model.item_parameters.size
    coefficients, log_covariance, items, log_sds = np.split(state, np.cumsum(sizes))
    population = Population(
        replace(like.model, item_parameters=items),
        coefficients.reshape(like.coefficients.shape),
        symmetric(np.exp, log_covariance.reshape(like.covariance.shape)),
    )
    return population, replace(priors, item_sds=np.exp(log_sds))
