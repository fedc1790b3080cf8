"""The unit of the traits, and the population's moments in any unit.

A trait in the unit with exponent g is μ / (σ/σ₀)^g. At 0 that is the paper's unit, the width of a
person's central category, and at 1 it is in proportion to μ / σ.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...arrays import Floats
from ...models.questionnaire.estimate import Estimate
from ...models.questionnaire.population import Population

# Without help from the items, γ's standard error is at least its prior's 0.3.
KNOWN_WITHIN = 0.2


@dataclass(frozen=True)
class Unit:
    exponent: float  # γ
    se: float | None  # None where γ is assumed, as in the paper's model

    @classmethod
    def of(cls, estimate: Estimate) -> Self:
        se = estimate.standard_errors(lambda one: np.array(one.model.unit_exponent))
        return cls(estimate.population.model.unit_exponent, float(se) or None)

    @property
    def known(self) -> bool:
        return self.se is not None and self.se < KNOWN_WITHIN

    @property
    def spanned(self) -> tuple[float | None, ...]:
        """The exponents that an interval must span. None stands for the estimated one."""
        return (None,) if self.se is None or self.known else (None, 0, 1)


def moments(population: Population, exponent: float | None) -> tuple[Floats, Floats, Floats]:
    """Everyone's mean and covariance of θ, and its slopes, with the traits in this unit.

    A trait is then a normal t times a lognormal exp(c·ℓ), whose moments are known. Its slopes and
    its covariance with the style follow from its mean gradient in θ, by Stein's lemma.
    """
    model, mean, covariance = population.model, population.mean, population.marginal.covariance
    n = model.layout.n_scales
    c = model.shape_exponent - (model.unit_exponent if exponent is None else exponent)
    pick = c * model.layout.trait_log_sigma
    of_logs, shared = pick @ covariance @ pick.T, covariance[:n] @ pick.T
    factor = np.exp(pick @ mean - c * np.log(model.typical_sigma) + of_logs.diagonal() / 2)
    tilted = mean[:n] + shared.diagonal()
    first, twice = factor * tilted, tilted[:, None] + shared
    second = np.outer(factor, factor) * np.exp(of_logs) * (covariance[:n, :n] + twice * twice.T)
    gradient = np.eye(len(mean))
    gradient[:n] = factor[:, None] * gradient[:n] + first[:, None] * pick
    covariance = gradient @ covariance @ gradient.T
    covariance[:n, :n] = second - np.outer(first, first)
    return np.r_[first, mean[n:]], covariance, population.slopes @ gradient.T


def in_sigmas(population: Population) -> tuple[Floats, Floats]:
    """The mean and covariance of the traits as μ / σ."""
    mean, covariance, _ = moments(population, 1)
    typical = population.model.typical_sigma
    n = len(typical)
    return mean[:n] / typical, covariance[:n, :n] / np.outer(typical, typical)
