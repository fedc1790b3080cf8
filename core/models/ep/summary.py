"""From the fixed point to estimates, with the uncertainty that the levels share.

Expectation propagation gives each level's covariance as if the population's parameters, the unit of
the latent scale and the height of its list were known. Here their uncertainty is added.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Floats
from ...findings import Finding, caution, phrase
from ..covariates import Covariates, Groups, Slopes, group_pairs
from ..estimate import Estimate
from .covariance import CovarianceUpdate
from .sweep import Solution

APPROXIMATION = "expectation propagation"
LEVELS = {"item": "items", "participant": "raters"}


class Summary:
    def __init__(self, solution: Solution, level: float):
        self.solution, self.level, self.model = solution, level, solution.model
        self.terms, self.covariances = self.model.terms, solution.covariances
        self.means = {name: mean.copy() for name, mean in solution.means.items()}
        for name in self.covariances:  # the priors leave each mean close to 0; make it so exactly
            mean, rated = self.means[name][:, 0], self.terms[name].rated
            self.means["thresholds"][:, 0] -= mean[rated].mean()
            mean[rated] -= mean[rated].mean()
        self._profile()

    def _profile(self) -> None:
        """The covariance of the population's parameters, φ then β, and how the levels follow them.

        It is the sum of what the ratings leave open, and of what each random term adds when its
        levels alone are free to follow. For balanced designs that is exact.
        """
        system = self.solution.system
        fixed = [term for term in system.terms if not term.random]
        size = sum(int(np.prod(term.shape)) for term in fixed)
        given = np.zeros((size, size))
        couplings = {name: np.zeros((size, *self.terms[name].shape)) for name in self.covariances}
        moves = [(term, place) for term in fixed for place in np.ndindex(term.shape)]
        for j, (term, place) in enumerate(moves):
            move = np.zeros(term.shape)
            move[place] = 1
            decrease = system.hessian_product([(term, move)])
            given[j] = np.concatenate([one.to_levels(decrease[one.rows]).ravel() for one in fixed])
            given[j, j] += system.own[system.terms.index(term)][(*place, place[1])]
            for name, coupling in couplings.items():
                coupling[j] = self.terms[name].to_levels(decrease[:2])
        self.own_covariance = np.linalg.inv(given)
        self.sensitivities, self.added = {}, {}
        for name, coupling in couplings.items():
            sensitivity = -np.array([system.solve_alone(self.terms[name], one) for one in coupling])
            profiled = given + coupling.reshape(size, -1) @ sensitivity.reshape(size, -1).T
            self.sensitivities[name] = sensitivity
            self.added[name] = np.linalg.inv(profiled) - self.own_covariance
        self.covariance = self.own_covariance + sum(self.added.values())

    def explained(self, name: str, dim: int) -> Floats:
        """For each level, the share of an effect's prior variance that its ratings explain."""
        return 1 - self.covariances[name][:, dim, dim] / self.solution.sigmas[name][dim, dim]

    @cached_property
    def unit_variance(self) -> float:
        """Of the log of the latent unit: the fit takes the means of a and b as exactly 0."""
        return sum(
            self.solution.sigmas[name][dim, dim] / max(self.explained(name, dim).sum(), 1)
            for name, term in self.terms.items()
            if (dim := term.centred) is not None
        )

    def _list_variance(self, name: str) -> Floats:
        """Lists that share no rater can each rise against their raters, which no cavity sees."""
        if "participant" not in self.terms:
            return np.zeros(1)
        labels = dict(zip(("item", "participant"), self.model.design.linked_sets, strict=True))
        n = max(label.max() for label in labels.values()) + 1
        held, loops = {}, np.ones(n)
        for side, label in labels.items():
            explained = np.maximum(self.explained(side, 0), 0)
            held[side] = np.bincount(label, explained, n) / self.solution.sigmas[side][0, 0]
            loops *= 1 - 1 / np.maximum(np.bincount(label, minlength=n), 1)  # 0 for a tree
        variance = (
            loops / (sum(held.values()) + 1e-12) * (1 - held[name] / (held[name].sum() + 1e-12))
        )
        return variance[labels[name]] * self.explained(name, 0) ** 2

    def latent(self, name: str, u: Floats, z: Floats | None = None) -> Estimate:
        """u · (centred location) + z′(β + d), for every level: a column for each row of u and z."""
        rated, n = self.terms[name].rated, self.terms[name].rated.sum()
        weights = np.zeros((len(u), self.terms[name].shape[1]))
        weights[:, 0] = u
        beta = np.zeros((len(u), len(self.covariance)))
        if z is not None:
            weights[:, 1 : 1 + z.shape[1]], beta = z, self._on_beta(z)
        value = self.means[name] @ weights.T + beta @ self._population
        sensitivity = self.sensitivities[name].copy()
        sensitivity[..., 0] -= sensitivity[:, rated, 0].mean(axis=1, keepdims=True)
        # What the other term adds moves β together with that term's levels, so it passes whole.
        near = self.own_covariance + self.added[name]
        variance = _quadratic(beta, self.covariance - near) + self.unit_variance * value**2
        for k, (weight, direct) in enumerate(zip(weights, beta, strict=True)):
            variance[:, k] += self.covariances[name] @ weight @ weight
            variance[:, k] += _quadratic((sensitivity @ weight).T + direct, near)
        own = self.covariances[name][:, 0, 0]
        centring = (own[rated].mean() - 2 * own) / n + self._list_variance(name)
        se = np.sqrt(variance + np.outer(centring, u**2))
        return Estimate.normal(value, se, self.level, self.skew(name, 0)[:, None] * u)

    def skew(self, name: str, dim: int) -> Floats:
        return self.solution.skews.get(name, np.zeros(self.terms[name].shape))[:, dim]

    @cached_property
    def _population(self) -> Floats:
        fixed = [name for name in self.terms if name not in self.covariances]
        return np.concatenate([self.means[name].ravel() for name in fixed])

    def _on_beta(self, z: Floats) -> Floats:
        """Rows of z, as weights on the population's parameters."""
        before = np.zeros((len(z), self.means["thresholds"].size))
        return np.hstack([before, z[:, self.model.coding.shared]])

    def _overall(self, z: Floats) -> Estimate:
        weights = self._on_beta(z)
        return self._in_units(weights @ self._population, _quadratic(weights, self.covariance))

    def _in_units(self, value: Floats, variance: Floats) -> Estimate:
        return Estimate.normal(value, np.sqrt(variance + self.unit_variance * value**2), self.level)

    def thresholds(self, shares: Floats) -> Estimate:
        """Averages of the sets of thresholds: a row for each row of shares."""
        phi, cuts = self.means["thresholds"], self.model.cuts
        slopes = np.einsum("as,skd->aksd", shares, cuts.slopes(phi)).reshape(
            len(shares), -1, phi.size
        )
        variance = _quadratic(slopes, self.covariance[: phi.size, : phi.size])
        return self._in_units(shares @ cuts.thresholds(phi), variance)

    def sd(self, name: str, weights: Floats) -> Estimate:
        """The SD between levels of a combination of a term's effects."""
        term, sigma = self.terms[name], self.solution.sigmas[name]
        weights = np.pad(weights, (0, term.shape[1] - len(weights)))
        update = CovarianceUpdate(term, sigma, self.means[name], self.covariances[name])
        variance = update.log_sd_variance(weights)
        if term.centred is None or weights[term.centred] == 0:  # it is in latent units
            variance += self.unit_variance
        value = float(np.sqrt(weights @ sigma @ weights))
        return Estimate.positive(value, value * np.sqrt(variance), self.level)

    def _groups(self) -> Groups:
        coding = self.model.coding
        n = len(coding.names)
        rows = np.pad(coding.group_rows[:n], ((0, 0), (0, int(coding.design.slope is not None))))
        contrasts = np.array([rows[g] - rows[h] for g, h in group_pairs(n)])
        sds = [self.sd("item", np.append(0, contrast)) for contrast in contrasts]
        own = coding.group_thresholds
        return Groups(
            names=coding.names,
            means=self.latent("item", np.ones(n), rows),
            differences=self.latent("item", np.zeros(len(contrasts)), contrasts),
            overall=None if own else self._overall(contrasts),
            difference_sds=Estimate.stacked(sds),
            thresholds=self.thresholds(np.eye(n, len(coding.group_rows))) if own else None,
        )

    def _slopes(self) -> Slopes:
        coding = self.model.coding
        row = np.eye(coding.z.shape[1])[-1:] / coding.unit
        return Slopes(
            items=self.latent("item", np.zeros(1), row)[:, 0],
            overall=self._overall(row)[0],
            sd=self.sd("item", np.append(0, row)),
            centre=coding.centre,
        )

    def _covariates(self) -> Covariates | None:
        coding = self.model.coding
        if not (n := coding.z.shape[1]):
            return None
        own = self.model.cuts.thresholds(self.means["thresholds"])
        return Covariates(
            z=coding.z,
            effects=self.means["item"][:, 1 : 1 + n] + self._on_beta(np.eye(n)) @ self._population,
            variances=np.einsum("ldd->ld", self.covariances["item"])[:, 1 : 1 + n].copy(),
            group=coding.group,
            thresholds=own if coding.group_thresholds else None,
            groups=self._groups() if coding.names else None,
            slopes=None if coding.design.slope is None else self._slopes(),
        )

    def _limit_notes(self) -> Iterator[Finding]:
        for name, sigma in self.solution.sigmas.items():
            if np.any(np.sqrt(np.diag(sigma)) > 0.98 * self.terms[name].limits):
                yield caution(
                    "sd_at_limit",
                    "The {levels} differ more than this model can estimate, so an SD of "
                    "their effects was held at a limit. That happens when many ratings can be "
                    "predicted exactly, as with repeated rows or raters who use one category, or "
                    "when there are very few. Read the estimates and their intervals as rough.",
                    levels=phrase(LEVELS[name]),
                )

    def fields(self, notes: tuple[Finding, ...]) -> dict[str, Any]:
        """What every Fit holds."""
        coding = self.model.coding
        effects = {name: self.latent(name, np.ones(1))[:, 0] for name in self.covariances}
        shares = np.bincount(coding.sets[coding.rated]) / coding.rated.sum()
        in_sigmas = [
            (len(term.free) + term.shape[1]) // 2 for term in self.terms.values() if term.random
        ]
        return {
            "design": self.model.design,
            "link": "probit",
            "thresholds": self.thresholds(shares[None])[0],
            "items": effects["item"],
            "participants": effects.get("participant"),
            "sds": {
                key: self.sd(name, np.eye(dim + 1)[dim])
                for key, (name, dim) in self.model.sds().items()
            },
            "log_likelihood": self.solution.log_likelihood,
            "approximation": APPROXIMATION,
            "n_parameters": len(self.covariance) + sum(in_sigmas),
            "convergence": self.solution.convergence,
            "notes": (*notes, *coding.notes(coding.group_thresholds), *self._limit_notes()),
            "covariates": self._covariates(),
        }


def _quadratic(rows: Floats, matrix: Floats) -> Floats:
    return np.sum(rows @ matrix * rows, axis=-1)
