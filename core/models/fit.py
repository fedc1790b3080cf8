"""A fitted norming model. Only a fit that converged ever becomes one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import logsumexp, ndtr

from ..arrays import Floats, Ints
from ..findings import Finding
from .covariates import Covariates, Groups, Slopes
from .design import Design
from .estimate import Estimate
from .likelihood import between, padded
from .links import LINKS
from .normal import normal_nodes
from .spec import ModelSpec


@dataclass(frozen=True)
class Convergence:
    """The optimiser's record."""

    iterations: int
    last_step: float  # the largest change in a parameter that one more iteration would make

    @property
    def correct_decimals(self) -> int:
        return int(np.clip(-np.log10(2 * self.last_step + 1e-16), 0, 8))


@dataclass(frozen=True, kw_only=True, repr=False)
class Fit:
    """A model with bounds τ_k − u_i − v_p. Richer models override what differs."""

    design: Design
    spec: ModelSpec
    link: str
    thresholds: Estimate
    items: Estimate | None  # u; None where the effect wasn't fitted
    participants: Estimate | None  # v
    sds: Mapping[str, Estimate]  # of the fitted effects: item_sd, participant_sd, ...
    # Of the fixed terms "adjust" and "borrow", by the names of their predictors' columns.
    coefficients: Mapping[str, Estimate] = field(default_factory=dict)
    log_likelihood: float
    approximation: str  # how the log-likelihood was approximated
    n_parameters: int
    convergence: Convergence
    notes: tuple[Finding, ...] = ()
    covariates: Covariates | None = None  # what raters' groups and slopes add

    def __repr__(self) -> str:
        sds = ", ".join(f"{name} {self.sd(name):.2f}" for name in self.sds)
        return (
            f"<Fit of {len(self.design.item):,} ratings ({self.link}; {self.approximation}): {sds}>"
        )

    @property
    def method(self) -> str:
        """One of "Laplace", "expectation propagation" and "exact"."""
        return self.approximation.partition(",")[0]

    @property
    def groups(self) -> Groups | None:
        return self.covariates.groups if self.covariates else None

    @property
    def slopes(self) -> Slopes | None:
        """The first of `all_slopes`."""
        return next(iter(self.all_slopes), None)

    @property
    def all_slopes(self) -> tuple[Slopes, ...]:
        return self.covariates.slopes if self.covariates else ()

    @property
    def aic(self) -> float:
        return 2 * self.n_parameters - 2 * self.log_likelihood

    def sd(self, name: str) -> float:
        """An effect's SD, or 0 if it wasn't fitted."""
        return float(self.sds[name].value) if name in self.sds else 0.0

    def latent(self, item: Ints, participant: Ints) -> Floats:
        """The estimated latent mean of these ratings."""
        u = np.zeros(len(item)) if self.items is None else self.items.value[item]
        if self.covariates:
            u = u + self.covariates.shift(item, participant)
        return u if self.participants is None else u + self.participants.value[participant]

    def adjustments(self) -> Floats:
        """What the fixed term "adjust" adds to the latent mean of each of the design's ratings."""
        result = np.zeros(len(self.design.item))
        for effect in self.spec["adjust"].effects if "adjust" in self.spec else ():
            predictor = self.design.predictors[str(effect.predictor)]
            slopes = np.array([self.coefficients[name].value for name in predictor.names])
            result += (predictor.values - predictor.values.mean(axis=0)) @ slopes
        return result

    def cuts(self, participant: Ints, item: Ints | None = None) -> Floats:
        """The thresholds that these raters use, apart from v: a row each, or one for all.

        Where items have their own thresholds and none is given, they are a typical item's.
        """
        if self.covariates and self.covariates.thresholds is not None:
            return self.covariates.thresholds[self.covariates.group[participant]]
        return self.thresholds.value[None]

    def cuts_around(
        self, participant: Ints, category: Ints, item: Ints | None = None
    ) -> tuple[Floats, Floats]:
        """The thresholds below and above each of these ratings."""
        cuts, row = padded(self.cuts(participant, item)), np.arange(len(category))
        cuts = np.broadcast_to(cuts, (len(row), cuts.shape[1]))
        return cuts[row, category], cuts[row, category + 1]

    def bounds(self, item: Ints, participant: Ints) -> Floats:
        """Every bound of these ratings at the estimates: a row each, a column per threshold."""
        return self.cuts(participant, item) - self.latent(item, participant)[:, None]

    def probabilities(self, item: Ints, participant: Ints) -> Floats:
        """The probability of each category for these ratings, at the estimates."""
        return between(LINKS[self.link].cdf(self.bounds(item, participant)))

    def item_probabilities(self) -> Floats:
        """The probability of each category, for each item and a rater drawn at random."""
        u = np.zeros(self.design.n_items) if self.items is None else self.items.value
        raters = np.flatnonzero(self.design.participant_counts)
        if self.covariates is None:
            return between(self._below(u, raters))
        below = sum(
            len(kind) * self._below(u + shift, kind)
            for kind, shift in self.covariates.kinds(raters)
        )
        return between(np.divide(below, len(raters)))

    def _below(self, u: Floats, raters: Ints) -> Floats:
        """The probability of lying below each threshold, for these means and raters like these."""
        bounds, total_sd = (
            self.cuts(raters[:1], np.arange(len(u))) - u[:, None],
            self.sd("participant_sd"),
        )
        if self.link == "probit":
            return ndtr(bounds / np.hypot(1, total_sd))
        # Averaging over raters gives one smooth function of the bound, so tabulate it.
        grid = np.sinh(np.linspace(np.arcsinh(bounds.min()), np.arcsinh(bounds.max()), 4001))
        nodes, weights = normal_nodes(101)
        below = LINKS[self.link].cdf(grid[:, None] - total_sd * nodes) @ weights
        return np.interp(bounds, grid, below)

    def log_predictive(self, item: Ints, participant: Ints, category: Ints) -> Floats:
        """The log-probability of new ratings, averaged over the uncertainty of their effects."""
        low, high = self.cuts_around(participant, category, item)
        latent, variance = self.latent(item, participant), np.zeros(len(item))
        for effect, level in ((self.items, item), (self.participants, participant)):
            variance += 0 if effect is None else effect.se[level] ** 2
        if self.covariates:
            variance += self.covariates.variance(item, participant)
        lower, upper = low - latent, high - latent
        nodes, weights = normal_nodes(15)
        logs = self._log_masses(lower, upper, variance, nodes[:, None], item, participant)
        return logsumexp(logs, axis=0, b=weights[:, None])

    def _log_masses(
        self, lower: Floats, upper: Floats, variance: Floats, z: Floats, item: Ints, rater: Ints
    ) -> Floats:
        """The log-probabilities at each node z of the one normal that must be summed over."""
        shift = z * np.sqrt(variance)
        return LINKS[self.link].log_mass(lower - shift, upper - shift)

    def item_columns(self) -> dict[str, Floats]:
        """The model's columns of the item table, in order."""
        latent = _latent_columns(self.items, self.design.n_items) | self._sd_columns()
        return latent | (self.covariates.columns() if self.covariates else {})

    def _sd_columns(self) -> dict[str, Floats]:
        return {}

    def participant_columns(self) -> dict[str, Floats]:
        return _latent_columns(self.participants, self.design.n_participants)

    def details(self) -> dict[str, Any]:
        """What this model adds to the summary, as JSON takes it."""
        return self.covariates.details() if self.covariates else {}


def _latent_columns(effect: Estimate | None, n: int) -> dict[str, Floats]:
    blank = np.full(n, np.nan)
    return (effect or Estimate(blank, blank, blank, blank)).columns("latent_M")
