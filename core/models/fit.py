"""A fitted norming model. Only a fit that converged ever becomes one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri, roots_hermitenorm

from ..arrays import Floats, Ints
from ..notes import Note
from .design import Design
from .links import LINKS


@dataclass(frozen=True)
class Estimate:
    """Estimates with their standard errors and intervals; for one number, arrays with no axis."""

    value: Floats
    se: Floats
    lower: Floats
    upper: Floats

    @classmethod
    def normal(cls, value: Any, se: Any, level: float) -> "Estimate":
        value, se = np.asarray(value, dtype=float), np.asarray(se, dtype=float)
        margin = ndtri((1 + level) / 2) * se
        return cls(value, se, value - margin, value + margin)

    @classmethod
    def positive(cls, value: float, se: float, level: float) -> "Estimate":
        """For an SD: the interval is normal on the log scale. A zero has no interval."""
        log = cls.normal(*((np.log(value), se / value) if value > 0 else (np.nan, np.nan)), level)
        upper = np.exp(np.minimum(log.upper, 700))
        return cls(np.asarray(value), np.asarray(se), np.exp(log.lower), upper)

    def columns(self, name: str) -> dict[str, Floats]:
        suffixes = {"": self.value, "_se": self.se, "_lower": self.lower, "_upper": self.upper}
        return {name + suffix: values for suffix, values in suffixes.items()}


@dataclass(frozen=True)
class Convergence:
    """The optimiser's record."""

    iterations: int
    last_step: float  # the largest change in a parameter that one more iteration would make

    @property
    def correct_decimals(self) -> int:
        return int(np.clip(-np.log10(2 * self.last_step + 1e-16), 0, 8))


@dataclass(frozen=True, kw_only=True)
class Fit:
    """Bounds τ_k − u_i − v_p. Richer models subclass this, and override what differs."""

    design: Design
    link: str
    thresholds: Estimate
    items: Estimate | None  # u; None where the effect wasn't fitted
    participants: Estimate | None  # v
    sds: Mapping[str, Estimate]  # of the fitted effects: item_sd, participant_sd, ...
    log_likelihood: float
    approximation: str  # how the log-likelihood was approximated
    n_parameters: int
    convergence: Convergence
    notes: tuple[Note, ...] = ()

    @property
    def aic(self) -> float:
        return 2 * self.n_parameters - 2 * self.log_likelihood

    def sd(self, name: str) -> float:
        """An effect's SD, or 0 if it wasn't fitted."""
        return float(self.sds[name].value) if name in self.sds else 0.0

    def latent(self, item: Ints, participant: Ints) -> Floats:
        """The estimated latent mean of these ratings."""
        u = np.zeros(len(item)) if self.items is None else self.items.value[item]
        return u if self.participants is None else u + self.participants.value[participant]

    def bounds(self, item: Ints, participant: Ints) -> Floats:
        """Every bound of these ratings at the estimates: a row each, a column per threshold."""
        return self.thresholds.value - self.latent(item, participant)[:, None]

    def probabilities(self, item: Ints, participant: Ints) -> Floats:
        """The probability of each category for these ratings, at the estimates."""
        return between(LINKS[self.link].cdf(self.bounds(item, participant)))

    def item_probabilities(self) -> Floats:
        """The probability of each category, for each item and a rater drawn at random."""
        u = np.zeros(self.design.n_items) if self.items is None else self.items.value
        bounds, spread = self.thresholds.value - u[:, None], self.sd("participant_sd")
        if self.link == "probit":
            return between(ndtr(bounds / np.hypot(1, spread)))
        # Averaging over raters gives one smooth function of the bound, so tabulate it.
        grid = np.sinh(np.linspace(np.arcsinh(bounds.min()), np.arcsinh(bounds.max()), 4001))
        nodes, weights = roots_hermitenorm(101)
        below = LINKS[self.link].cdf(grid[:, None] - spread * nodes) @ weights / weights.sum()
        return between(np.interp(bounds, grid, below))

    def item_columns(self) -> dict[str, Floats]:
        """The model's columns of the item table, in order."""
        return _latent_columns(self.items, self.design.n_items)

    def participant_columns(self) -> dict[str, Floats]:
        return _latent_columns(self.participants, self.design.n_participants)


def between(cumulative: Floats) -> Floats:
    """Categories' probabilities, from the probabilities of lying below each threshold."""
    return np.maximum(np.diff(cumulative, prepend=0, append=1, axis=-1), 0)


def _latent_columns(effect: Estimate | None, n: int) -> dict[str, Floats]:
    blank = np.full(n, np.nan)
    return (effect or Estimate(blank, blank, blank, blank)).columns("latent_M")
