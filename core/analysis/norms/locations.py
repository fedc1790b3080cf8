"""Any fitted model as a function of its locations u and v alone, with all else held as fitted.

That is enough to re-estimate the norms from part of the ratings, or to draw them from their
posterior, at a fraction of a fit's cost and in the same way under every model.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from ...arrays import Floats, Ints
from ...models.fit import Fit
from ...models.likelihood import Likelihood, padded
from ...models.links import LINKS, Link

CELLS = 1_000_000  # bounds worked on at once; a slider has a hundred a rating


@dataclass(frozen=True, kw_only=True)
class Locations:
    """A rating's bounds are `lower − slope · (u + v)` and `upper − slope · (u + v)`."""

    link: Link
    item_sd: float
    participant_sd: float
    # An entry per rating
    item: Ints
    participant: Ints
    lower: Floats
    upper: Floats
    slope: Floats

    @classmethod
    def of(cls, fit: Fit) -> "Locations":
        design, (u, v) = fit.design, fitted(fit)
        # The slope is how far a rating's bounds fall when its item's u rises by 1.
        raised = fit if fit.items is None else replace(fit, items=replace(fit.items, value=u + 1))
        lower, upper, slope = np.ones((3, len(design.item)))
        for rows in chunks(fit):
            item, participant = design.item[rows], design.participant[rows]
            bounds = fit.bounds(item, participant)
            if fit.items is not None:
                slope[rows] = bounds[:, 0] - raised.bounds(item, participant)[:, 0]
            around = design.category[rows, None] + np.arange(2)
            own = np.take_along_axis(padded(bounds), around, axis=1)
            lower[rows], upper[rows] = own.T + slope[rows] * (u[item] + v[participant])
        return cls(
            link=LINKS[fit.link],
            item_sd=fit.sd("item_sd"),
            participant_sd=fit.sd("participant_sd"),
            item=design.item,
            participant=design.participant,
            lower=lower,
            upper=upper,
            slope=slope,
        )

    def likelihood(self, u: Floats, v: Floats) -> Likelihood:
        shift = self.slope * (u[self.item] + v[self.participant])
        return Likelihood(self.link, self.lower - shift, self.upper - shift)

    def item_modes(self, n_items: int, n_participants: int) -> Floats:
        """u at the joint mode, by Newton steps from zero on the effects in units of their SDs."""
        sd = np.repeat([self.item_sd, self.participant_sd], [n_items, n_participants])
        z = np.zeros(len(sd))

        def at(z: Floats) -> tuple[Likelihood, float]:
            likelihood = self.likelihood(*np.split(sd * z, [n_items]))
            return likelihood, likelihood.log.sum() - z @ z / 2

        likelihood, log_posterior = at(z)
        for _ in range(50):
            step = self._newton_step(likelihood, z, sd, n_items)
            while (trial := at(z + step))[1] < log_posterior and np.abs(step).max() > 1e-6:
                step /= 2
            z, (likelihood, log_posterior) = z + step, trial
            if np.abs(step).max() < 0.01:
                break
        return (sd * z)[:n_items]

    def _newton_step(self, likelihood: Likelihood, z: Floats, sd: Floats, n_items: int) -> Floats:
        participant, size = self.participant + n_items, len(z)
        weight = np.maximum(likelihood.weight, 0) * self.slope**2  # cauchit's can be negative

        def totals(values: Floats) -> Floats:
            return sd * (
                np.bincount(self.item, values, size) + np.bincount(participant, values, size)
            )

        def hessian_product(x: Floats) -> Floats:
            effects = sd * x
            return x + totals(weight * (effects[self.item] + effects[participant]))

        diagonal = 1 + sd * totals(weight)
        return cg(
            LinearOperator((size, size), hessian_product, dtype=float),
            totals(likelihood.score * self.slope) - z,
            M=LinearOperator((size, size), lambda x: x / diagonal, dtype=float),
            rtol=0.01,
            maxiter=100,
        )[0]

    def draws(
        self, u: Floats, v: Floats, rng: np.random.Generator
    ) -> Iterator[tuple[Floats, Floats]]:
        """Metropolis draws of u and v in turn. Given one, the other's levels are independent."""
        likelihood = self.likelihood(u, v)
        log, weight = likelihood.log, np.maximum(likelihood.weight, 0) * self.slope**2
        effects = [u, v]
        levels, sds = (self.item, self.participant), (self.item_sd, self.participant_sd)
        # Steps are twice as wide as each effect's conditional SD.
        widths = [
            2 * sd / np.sqrt(1 + sd**2 * np.bincount(level, weight, len(effect)))
            for effect, level, sd in zip(effects, levels, sds, strict=True)
        ]
        while True:
            for k in np.flatnonzero(sds).tolist():
                now, tried, n = effects[k], effects.copy(), len(effects[k])
                tried[k] = now + widths[k] * rng.normal(size=n)
                tried_log = self.likelihood(*tried).log
                log_ratio = np.bincount(levels[k], tried_log - log, n)
                log_ratio -= (tried[k] ** 2 - now**2) / (2 * sds[k] ** 2)
                accepted = log_ratio > -rng.exponential(size=n)  # the log of a uniform
                effects[k] = np.where(accepted, tried[k], now)
                log = np.where(accepted[levels[k]], tried_log, log)
            yield effects[0], effects[1]


def fitted(fit: Fit) -> tuple[Floats, Floats]:
    """The estimates of u and v, with zeros for an effect that wasn't fitted."""
    design = fit.design
    return (
        np.zeros(design.n_items) if fit.items is None else fit.items.value,
        np.zeros(design.n_participants) if fit.participants is None else fit.participants.value,
    )


def chunks(fit: Fit) -> list[slice]:
    size = CELLS // fit.design.n_categories
    return [slice(start, start + size) for start in range(0, len(fit.design.item), size)]
