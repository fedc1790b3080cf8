"""One sweep of parallel EP: every site is updated from the same posterior, and then the posterior.

The means then take one Newton step (step.py), and each covariance Σ one step of Fisher scoring
(covariance.py).
"""

from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from ...arrays import Floats
from ..fit import Convergence
from ..matrices import symmetric
from .covariance import CovarianceUpdate, Posterior, posterior
from .model import Model, Values
from .sites import mean_shift, subtract_precision, tilt, times
from .step import System

LONGEST_STEP = 2.0
FIXED_PRECISION = 1 / 25  # of the fixed parameters' priors, which matter only under separation
CHUNK = 4096  # ratings at a time, so that the quadrature stays in the processor's cache


class State:
    """Everything that a sweep changes, as views of one vector."""

    def __init__(self, model: Model, vector: Floats | None = None):
        terms, n = model.terms, len(model.design.item)
        random = {name: term.shape for name, term in terms.items() if term.random}
        groups = [
            {name: term.shape for name, term in terms.items()},
            {name: (size, size) for name, (_, size) in random.items()},
            dict.fromkeys(random, (3, n)),
            {"gradient": (2, n), "raters": random.get("participant", (0, 0))},
        ]
        sizes = [[rows * columns for rows, columns in group.values()] for group in groups]
        self.vector = np.zeros(sum(map(sum, sizes))) if vector is None else vector
        pieces = iter(np.split(self.vector, np.cumsum(np.concatenate(sizes))))
        self.means, self.log_sigmas, self.sites, rest = (
            {name: next(pieces).reshape(shape) for name, shape in group.items()} for group in groups
        )
        self.gradient = rest["gradient"]  # g: a cavity's mean is the marginal's less V_cavity g
        self.participant_variances = rest["raters"]


@dataclass(frozen=True)
class Solution:
    """The approximate posterior at the fixed point."""

    model: Model
    means: Values
    covariances: Values  # of each level of the random terms, given the population's parameters
    sigmas: Values
    system: System
    log_likelihood: float
    convergence: Convergence
    predictors: Floats  # of each rating, at the means
    cavities: Values  # each rating's, for each random term
    gradient: Floats
    skews: Values = field(default_factory=dict)  # of each level's effects, where they are known

    def cavity(self, apart_from: str) -> tuple[Floats, Floats]:
        """The other side's cavity covariances, and how far the ratings pull its means."""
        others = [one for name, one in self.cavities.items() if name != apart_from]
        cavity = others[0] if others else np.zeros_like(self.predictors)
        return cavity, mean_shift(cavity, self.gradient)


class Sweep:
    """One update of every site, then of all the means, then of each Σ."""

    def __init__(self, model: Model, old: State, origin: Values):
        self.model, self.old, self.origin, self.new = model, old, origin, State(model)
        self.sigmas = {name: symmetric(np.exp, log) for name, log in old.log_sigmas.items()}
        self.predictors = model.predictors(old.means, old.participant_variances)
        self.posteriors = self._posteriors(old)
        self.system = self._move_means(*self._update_sites(self.predictors))
        self._update_sigmas()

    def _posteriors(self, state: State) -> dict[str, Posterior]:
        result = {}
        for name, sigma in self.sigmas.items():
            term = self.model.terms[name]
            precision = term.precision(state.sites[name])
            if term.logs.any():  # exp is curved, which the sites, being linear in η, don't see
                curvature = term.to_levels(state.gradient * [[1], [0]]) * term.logs
                precision -= curvature[:, :, None] * np.eye(term.shape[1])
            result[name] = posterior(sigma, precision)
        return result

    def _update_sites(self, predictors: Floats) -> tuple[Floats, Floats]:
        """Match each rating's moments. Gives the gradient at the present means, and weights."""
        model, old, n = self.model, self.old, predictors.shape[1]
        marginals, limits = {}, {}
        for name, (covariance, most) in self.posteriors.items():
            term = model.terms[name]
            marginals[name], limits[name] = term.variances(covariance), most[term.level][term.cell]
        gradient, weights = np.empty((3, n)), np.empty((6, n))
        self.site_evidence = 0.0
        for part in (np.s_[..., start : start + CHUNK] for start in range(0, n, CHUNK)):
            cavities = {
                name: subtract_precision(
                    marginals[name][part], old.sites[name][part], limits[name][part]
                )
                for name in marginals
            }
            cavity = reduce(np.add, (one for one, _ in cavities.values()))
            shift = mean_shift(cavity, old.gradient[part])
            tilted = tilt(model.role, predictors[part], shift, cavity, model.reach[part])
            for name, (own, kept) in cavities.items():
                marginals[name][part] = own
                self.new.sites[name][part] = subtract_precision(tilted.curvature, own, 0.999)[0]
                self.site_evidence -= np.log(kept).sum() / 2
            self.site_evidence += tilted.log.sum() + np.sum(shift * old.gradient[part]) / 2
            # The new gradient holds at the tilted mean; carry it back to the marginal mean.
            w, gap = tilted.weights, times(cavity, tilted.gradient) - shift
            gradient[part], weights[part] = tilted.gradient, w
            gradient[:2][part] += times(w, gap)
            gradient[2][part] += w[3] * gap[0] + w[4] * gap[1]
        self.cavities = marginals  # overwritten, part by part
        return gradient, weights

    def _move_means(self, gradient: Floats, weights: Floats) -> System:
        gradients, own = [], []
        for name, term in self.model.terms.items():
            identity, data = np.eye(term.shape[1]), term.to_levels(gradient[term.rows])
            prior = np.linalg.inv(self.sigmas[name]) if term.random else FIXED_PRECISION * identity
            gradients.append(data - (self.old.means[name] - self.origin[name]) @ prior)
            own.append(prior + (np.maximum(-data, 0) * term.logs)[:, :, None] * identity)
        system = System(list(self.model.terms.values()), weights, own)
        steps, decrease = system.solve(gradients)
        share = LONGEST_STEP / max(LONGEST_STEP, *(np.abs(step).max() for step in steps))
        for name, step in zip(self.model.terms, steps, strict=True):
            self.new.means[name][:] = self.old.means[name] + share * step
        self.new.gradient[:] = gradient[:2] - share * decrease[:2]
        return system

    def _update_sigmas(self) -> None:
        for name, (covariance, _) in self._posteriors(self.new).items():
            term, mean = self.model.terms[name], self.new.means[name]
            better = CovarianceUpdate(term, self.sigmas[name], mean, covariance).updated()
            self.new.log_sigmas[name][:] = symmetric(np.log, better)
            if name == "participant":
                self.new.participant_variances[:] = np.diagonal(covariance, axis1=1, axis2=2)

    def solution(self, convergence: Convergence) -> Solution:
        evidence = self.site_evidence
        covariances = {name: one.covariance for name, one in self.posteriors.items()}
        for name, covariance in covariances.items():
            mean, inverse = self.old.means[name], np.linalg.inv(self.sigmas[name])
            evidence += (
                np.linalg.slogdet(covariance @ inverse)[1].sum() - np.sum(mean @ inverse * mean)
            ) / 2
        return Solution(
            model=self.model,
            means=self.old.means,
            covariances=covariances,
            sigmas=self.sigmas,
            system=self.system,
            log_likelihood=float(evidence),
            convergence=convergence,
            predictors=self.predictors,
            cavities=self.cavities,
            gradient=self.old.gradient,
        )
