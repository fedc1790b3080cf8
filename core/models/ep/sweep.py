"""One sweep of parallel EP: every site is updated from the same posterior, and then the posterior.

The means then take one Newton step (step.py), and each covariance Σ one step of Fisher scoring
(covariance.py).
"""

from dataclasses import dataclass, field

import numpy as np

from ...arrays import Floats
from ..fit import Convergence
from ..matrices import symmetric
from .blocks import Block
from .covariance import Posterior, posterior
from .joint import Joint
from .model import BlockModel, Values
from .reweighting import Moments
from .sites import mean_shift, subtract_precision, tilt, times
from .step import System

LONGEST_STEP = 2.0
FIXED_PRIOR_SD = 5.0  # so wide that it matters only under separation
CHUNK = 2048  # ratings at a time, so that the quadrature stays in the processor's cache


class State:
    """Everything that a sweep changes, as views of one vector."""

    def __init__(self, model: BlockModel, vector: Floats | None = None):
        n, random = len(model.design.item), model.random
        groups: list[dict[str, tuple[int, ...]]] = [
            {name: block.shape for name, block in model.blocks.items()},
            {name: prior.free.shape for name, prior in model.priors.items()},
            {name: (block.n_rows, block.n_rows, n) for name, block in random.items()},
            {name: block.shape for name, block in random.items() if block.logs.any()},
            {"gradient": (model.n_random, n), "correlation": (1,)},
        ]
        sizes = [np.prod(shape) for group in groups for shape in group.values()]
        self.vector = np.zeros(sum(sizes)) if vector is None else vector
        pieces = iter(np.split(self.vector, np.cumsum(sizes)))
        self.means, self.log_sigmas, self.sites, self.variances, rest = (
            {name: next(pieces).reshape(shape) for name, shape in group.items()} for group in groups
        )
        self.gradient = rest["gradient"]  # g: a cavity's mean is the marginal's less V_cavity g
        self.correlation = rest["correlation"]  # of the scores of repeated ratings
        self.powers = model.repeats.powers(self.correlation) if model.repeats else None

    def counted(self, values: Floats) -> Floats:
        """Values for each rating, times how much it counts."""
        return values if self.powers is None else values * self.powers


@dataclass(frozen=True)
class Solution:
    """The approximate posterior at the fixed point."""

    model: BlockModel
    state: State
    means: Values
    covariances: Values  # of each item and participant, given the fixed effects and those above
    sigmas: Values
    system: System
    joint: Joint
    log_likelihood: float
    convergence: Convergence
    predictors: Floats  # of each rating, at the means
    cavities: Values  # each rating's, for each random term
    grids: dict[str, Moments] = field(default_factory=dict)  # for the terms that have one

    def cavity(self, apart_from: str | None = None) -> tuple[Floats, Floats]:
        """The cavities' covariances, summed over terms, and how far the ratings shift the means."""
        cavity = np.zeros((self.model.n_random, *self.state.gradient.shape))
        for name, block in self.model.random.items():
            if name != apart_from:
                cavity[block.rows, block.rows] += self.cavities[name]
        return cavity, mean_shift(cavity, self.state.gradient)


class Sweep:
    """One update of every site, then of all the means, then of each Σ."""

    def __init__(self, model: BlockModel, old: State, origin: Values, joint: Joint):
        self.model, self.old, self.origin, self.joint = model, old, origin, joint
        self.new = State(model)
        self.corrections: Values = {}  # added to a block's gradient
        self.added_precisions: Values = {}  # and to the diagonal of its Hessian
        self.sigmas = {name: symmetric(np.exp, log) for name, log in old.log_sigmas.items()}
        self.predictors = model.predictors(old.means, old.variances)
        self.posteriors = self._posteriors(old)
        self.gradient, weights = self._update_sites()
        self.system = self._move_means(self.gradient, weights)
        self._update_sigmas()

    def _posteriors(self, state: State) -> dict[str, Posterior]:
        result = {}
        for name, block in self.model.random.items():
            precision = block.precision(self.old.counted(state.sites[name]))
            if block.logs.any():
                curvature = self._exp_curvature(block, state)
                precision -= curvature[:, :, None] * np.eye(block.shape[1])
            result[name] = posterior(self.sigmas[name], precision)
        return result

    def _exp_curvature(self, block: Block, state: State) -> Floats:
        """What exp adds to each second derivative. The sites, linear in η, don't see it."""
        by_eta = np.zeros_like(state.gradient[block.rows])
        by_eta[0] = self.old.counted(state.gradient[0])
        return block.to_levels(by_eta) * block.logs

    def _update_sites(self) -> tuple[Floats, Floats]:
        """Match each rating's moments. Gives the gradient at the present means, and weights."""
        model, old, (size, n) = self.model, self.old, self.predictors.shape
        self.cavities, limits = {}, {}  # the marginals at first, overwritten part by part
        for name, (covariance, most) in self.posteriors.items():
            block = model.random[name]
            self.cavities[name] = block.variances(covariance)
            limits[name] = most[block.level][block.cell]
        gradient, weights = np.empty((size, n)), np.empty((size, size, n))
        self.site_evidence, by_omega = np.zeros((2, n))
        by_eta = np.empty((model.n_random, n))  # H's first row
        information = np.empty(n)
        for part in (np.s_[..., start : start + CHUNK] for start in range(0, n, CHUNK)):
            cavity = np.zeros((model.n_random, *old.gradient[part].shape))
            for name, block in model.random.items():
                own = self.cavities[name][part]
                own[:], kept = subtract_precision(own, old.sites[name][part], limits[name][part])
                cavity[block.rows, block.rows] += own
                self.site_evidence[part] -= np.log(kept) / 2
            shift = mean_shift(cavity, old.gradient[part])
            tilted = tilt(model.link, self.predictors[part], shift, cavity, model.reach[part])
            for name, block in model.random.items():
                curvature, own = tilted.curvature[block.rows, block.rows], self.cavities[name][part]
                self.new.sites[name][part] = subtract_precision(curvature, own, 0.999)[0]
            self.site_evidence[part] += tilted.log
            self.site_evidence[part] += np.sum(shift * old.gradient[part], axis=0) / 2
            # The new gradient holds at the tilted mean; carry it back to the marginal mean.
            gap = times(cavity, tilted.gradient[: len(cavity)]) - shift
            gradient[part] = tilted.gradient + times(tilted.weights[:, : len(cavity)], gap)
            by_omega[part] = tilted.by_omega - tilted.gradient[-1]
            by_eta[part] = tilted.curvature[0]
            weights[part], h = tilted.weights, tilted.curvature[0, 0]
            information[part] = h / np.maximum(1 - cavity[0, 0] * h, 0.05)
        if model.repeats:
            self.new.correlation[:] = model.repeats.score_correlation(gradient[0], information)
        if model.gained:
            self._gain_corrections(old.counted(by_eta), old.counted(weights[0, 0]))
        self.corrections["thresholds"] = model.fixed["thresholds"].to_levels(
            np.array([np.zeros(n), old.counted(by_omega)])
        )
        return gradient, weights

    def _gain_corrections(self, curvature: Floats, weights: Floats) -> None:
        """What the Jacobians miss: in a product, each factor scales the other's variance."""
        model = self.model
        items, raters = model.random["item"], model.random["participant"]
        gains, cavity = (
            model.gains(self.old.means)[model.design.participant],
            self.cavities["item"][0],
        )
        by_gain = -np.sum(cavity * curvature[items.rows], axis=0) / gains
        for sums, values in (
            (self.corrections, by_gain),
            (self.added_precisions, cavity[0] * weights / gains**2),
        ):
            sums["participant"] = np.zeros(raters.shape)
            sums["participant"][:, raters.gain] = np.bincount(
                model.design.participant, values, raters.shape[0]
            )
        with_gain = raters.to_ratings(self.posteriors["participant"].covariance[:, raters.gain])
        by_item = np.zeros_like(curvature)
        by_item[0] = -np.sum(with_gain * curvature[raters.rows], axis=0) / gains
        for name in model.gained:
            self.corrections[name] = model.blocks[name].to_levels(by_item[model.blocks[name].rows])

    def _move_means(self, gradient: Floats, weights: Floats) -> System:
        model, old = self.model, self.old
        counted, gradients, own = old.counted(gradient), [], []
        for name, block in model.blocks.items():
            identity, data = np.eye(block.shape[1]), block.to_levels(counted[block.rows])
            data += self.corrections.get(name, 0)
            fixed = identity * (FIXED_PRIOR_SD * model.link.sd) ** 2
            prior = np.linalg.inv(self.sigmas.get(name, fixed))
            gradients.append(data - (old.means[name] - self.origin[name]) @ prior)
            diagonal = np.maximum(-data, 0) * block.logs + self.added_precisions.get(name, 0)
            own.append(prior + diagonal[:, :, None] * identity)
        system = System(list(model.blocks.values()), old.counted(weights), own)
        steps, decrease = system.solve(gradients)
        share = LONGEST_STEP / max(LONGEST_STEP, *(np.abs(step).max() for step in steps))
        for name, step in zip(model.blocks, steps, strict=True):
            self.new.means[name][:] = old.means[name] + share * step
        decrease *= share / old.counted(np.ones(1))
        self.new.gradient[:] = (gradient - decrease)[: model.n_random]
        return system

    def _update_sigmas(self) -> None:
        covariances = {name: one.covariance for name, one in self._posteriors(self.new).items()}
        for name, variances in self.new.variances.items():
            variances[:] = np.diagonal(covariances[name], axis1=1, axis2=2)
        gradient = self.old.counted(self.new.gradient[0])
        self.joint.refresh(self.sigmas, self.system.weights[0, 0], gradient, covariances)
        for name, log_sigma in self.new.log_sigmas.items():
            update = self.joint.update(name, self.sigmas[name], self.new.means, covariances)
            log_sigma[:] = symmetric(np.log, update.updated())

    def solution(self, convergence: Convergence) -> Solution:
        evidence = self.old.counted(self.site_evidence).sum() + self.joint.evidence()
        covariances = {name: one.covariance for name, one in self.posteriors.items()}
        for name, sigma in self.sigmas.items():
            mean, inverse = self.old.means[name], np.linalg.inv(sigma)
            evidence -= np.sum(mean @ inverse * mean) / 2
            if name in covariances:
                evidence += np.linalg.slogdet(covariances[name] @ inverse)[1].sum() / 2
        # That curvature is in both the determinants and the predictors, and must count once.
        # Person-thresholds keeps its released value, in which it counts twice.
        for name, variances in self.old.variances.items():
            if name == "item" or self.model.gained:
                block = self.model.random[name]
                evidence -= np.sum(self._exp_curvature(block, self.old) * variances) / 2
        return Solution(
            model=self.model,
            state=self.old,
            means=self.old.means,
            covariances=covariances,
            sigmas=self.sigmas,
            system=self.system,
            joint=self.joint,
            log_likelihood=float(evidence),
            convergence=convergence,
            predictors=self.predictors,
            cavities=self.cavities,
        )
