"""Any fitted model as a function of its locations u and v alone, with all else held as fitted.

That is enough to re-estimate the norms from part of the ratings, or to draw them from their
posterior, at a fraction of a fit's cost and in the same way under every model.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...arrays import Floats, Ints
from ...models.design import Design, Factor
from ...models.fit import Fit
from ...models.laplace.modes import modes_given_sds
from ...models.likelihood import Likelihood, padded
from ...models.links import LINKS, Link, Scaled
from ...models.spec import ITEM, LIST, PARTICIPANT, Term

CELLS = 1_000_000  # bounds worked on at once; a slider has a hundred a rating


@dataclass(frozen=True, kw_only=True)
class Locations:
    """A rating's bounds are `lower − slope · (u + v)` and `upper − slope · (u + v)`."""

    link: Link
    item_sd: float
    participant_sd: float
    item_parts: dict[Term, float]  # the SD of each term that adds to u
    above: dict[str, Factor]  # each item's level, for the factors above the items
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
        adjustments = fit.adjustments()
        for rows in chunks(fit):
            item, participant = design.item[rows], design.participant[rows]
            bounds = fit.bounds(item, participant)
            if fit.items is not None:
                slope[rows] = bounds[:, 0] - raised.bounds(item, participant)[:, 0]
            around = design.category[rows, None] + np.arange(2)
            own = np.take_along_axis(padded(bounds), around, axis=1)
            lower[rows], upper[rows] = own.T + slope[rows] * (
                u[item] + v[participant] - adjustments[rows]
            )
        above = {
            term.name: design.above_items[term.factor]
            for term in fit.spec.random
            if term.factor in design.above_items
        }
        parts = {Term(name, name): fit.sd(f"{name}_sd") for name in above}
        if LIST.name in fit.spec:
            parts[LIST] = fit.sd("list_sd")
        parts[ITEM] = fit.sd("item_residual_sd" if "item_residual_sd" in fit.sds else "item_sd")
        if "borrow" in fit.spec:  # what the items' features explain counts as their own
            others = sum(sd**2 for term, sd in parts.items() if term != ITEM)
            parts[ITEM] = np.sqrt(max(fit.sd("item_sd") ** 2 - others, parts[ITEM] ** 2))
        return cls(
            item_parts=parts,
            above=above,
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
        """u at the joint mode. The items may be several copies of the fit's, numbered in turn."""
        factors = {}
        for name, above in self.above.items():
            copy, item = np.divmod(self.item, len(above.level))
            level = copy * above.n_levels + above.level[item]
            factors[name] = Factor(level, level.max() + 1)
        design = Design(
            item=self.item,
            participant=self.participant,
            category=np.zeros_like(self.item),  # the bounds stand for the categories
            positions=np.arange(2),
            n_items=n_items,
            n_participants=n_participants,
            factors=factors,
        )
        sds = self.item_parts | {PARTICIPANT: self.participant_sd}
        link = self.link if np.allclose(self.slope, 1) else Scaled(self.link, self.slope)
        base = Likelihood(link, self.lower / self.slope, self.upper / self.slope)
        effects = modes_given_sds(design, sds, base)
        result = effects["item"]
        for name, factor in factors.items():
            at_items = np.zeros(n_items)
            at_items[self.item] = effects[name][factor.level]
            result += at_items
        return result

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
