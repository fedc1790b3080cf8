"""A population of participants, and a sample of their answers."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ...arrays import Floats, Ints
from .person import ParticipantModel


@dataclass(frozen=True, eq=False)
class Sample:
    """A row per participant."""

    category: Ints  # for each item, from 0; negative where there is no answer
    covariates: Floats  # x: uncorrelated, with mean 0 and variance 1; there may be no columns
    rows: Ints  # where each stood in the first sample that this one was cut from

    @classmethod
    def of(cls, category: Ints, covariates: Floats | None = None) -> Self:
        n = len(category)
        return cls(category, np.empty((n, 0)) if covariates is None else covariates, np.arange(n))

    def __len__(self) -> int:
        return len(self.category)

    def __getitem__(self, rows: Ints | slice) -> Self:
        return type(self)(self.category[rows], self.covariates[rows], self.rows[rows])


@dataclass(frozen=True, eq=False)
class Population:
    """θ ~ N(mean + x·slopes, covariance)."""

    model: ParticipantModel
    coefficients: Floats  # the mean, and then a row of slopes for each covariate
    covariance: Floats

    @property
    def mean(self) -> Floats:
        return self.coefficients[0]

    @property
    def slopes(self) -> Floats:
        return self.coefficients[1:]

    @cached_property
    def root(self) -> Floats:
        """L, with L·Lᵀ = covariance."""
        return np.linalg.cholesky(self.covariance)

    @cached_property
    def whitener(self) -> Floats:
        """L⁻¹."""
        return np.linalg.inv(self.root)

    @cached_property
    def precision(self) -> Floats:
        return self.whitener.T @ self.whitener

    @cached_property
    def marginal(self) -> Self:
        """Everyone as one population, whatever their covariates."""
        covariance = self.covariance + self.slopes.T @ self.slopes
        return replace(self, coefficients=self.coefficients[:1], covariance=covariance)

    def means(self, sample: Sample) -> Floats:
        return self.mean + sample.covariates @ self.slopes

    def whitened(self, sample: Sample, theta: Floats) -> Floats:
        """L⁻¹(θ − its mean), for θ as participants × parameters × draws."""
        centred = theta - self.means(sample)[..., None].astype(theta.dtype)
        return self.whitener.astype(theta.dtype) @ centred

    def draw_participants(self, rng: np.random.Generator, n: int) -> Floats:
        """Participants × parameters."""
        return self.mean + rng.standard_normal((n, len(self.mean))) @ self.marginal.root.T
