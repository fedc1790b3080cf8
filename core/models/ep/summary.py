"""From the fixed point to estimates, with the uncertainty that the levels share.

Expectation propagation gives each level's covariance as if the fixed parameters, the unit of the
latent scale and the height of its list were known. Here their uncertainty is added.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.special import log_ndtr, ndtri, ndtri_exp

from ...arrays import Floats
from ..estimate import Estimate
from ..spec import Effect
from .blocks import Block
from .sweep import Solution

APPROXIMATION = "expectation propagation"


class Summary:
    """The fixed parameters are one vector here, which begins with the thresholds' middle."""

    def __init__(self, solution: Solution, level: float):
        self.solution, self.level, self.model = solution, level, solution.model
        self.random, self.covariances = self.model.random, solution.covariances
        self.fixed = np.concatenate([solution.means[name][0] for name in self.model.fixed])
        self.features = self._features()
        self.intercepts = {name: self._intercept(name) for name in self.random}
        self.means = {name: solution.means[name].copy() for name in self.random}
        if "item" in self.means:
            self.means["item"][:, 0] += self.features @ self.fixed
            ratings = self.model.design.factor("item").representatives
            for name, shared in self.model.above.items():
                if name in self.model.item_parts:
                    shares = (shared.loadings @ solution.means[name][:, 0])[shared.host[ratings]]
                    self.means["item"][:, 0] += shares * self.random["item"].rated
        if self.model.gained:  # a rater's share of the items' mean stays with the rater
            height = self.means["item"][self.random["item"].rated, 0].mean()
            self.means["participant"][:, 0] += (self.model.gains(self.means) - 1) * height
        for name, block in self.random.items():  # the priors leave each mean close to 0
            height = self.means[name][block.rated].mean(axis=0) @ self.intercepts[name]
            self.fixed[0] -= height
            self.means[name][block.rated, 0] -= height
        self._profile()

    def _features(self) -> Floats:
        """Items × fixed parameters: the numbers along which items borrow from each other."""
        design, parts = self.model.design, []
        for name, block in self.model.fixed.items():
            parts.append(np.zeros((design.n_items, block.shape[1])))
            if name in self.model.item_parts:
                parts[-1][design.item] = block.values[block.cell]
        return np.hstack(parts)

    def _profile(self) -> None:
        """The covariance of the fixed parameters, and how the levels follow them.

        It is the sum of what the ratings leave open, and of what each random term adds when its
        levels alone are free to follow. For balanced designs that is exact.
        """
        system, blocks, size = self.solution.system, self.model.blocks, len(self.fixed)
        fixed, given = self.model.fixed.values(), np.zeros((size, size))
        couplings = {name: np.zeros((size, *blocks[name].shape)) for name in self.model.priors}
        moves = [(block, place) for block in fixed for place in range(block.shape[1])]
        for j, (block, place) in enumerate(moves):
            decrease = system.hessian_product([(block, np.eye(1, block.shape[1], place))])
            given[j] = np.concatenate([one.to_levels(decrease[one.rows])[0] for one in fixed])
            given[j, j] += system.own[system.blocks.index(block)][0, place, place]
            for name, coupling in couplings.items():
                coupling[j] = blocks[name].to_levels(decrease[blocks[name].rows])
        self.own_covariance = np.linalg.inv(given)
        self.sensitivities, self.added = {}, {}
        for name, coupling in couplings.items():
            flat = coupling.reshape(size, -1)
            if name in self.model.above:  # the variance of the regression on the fixed effects
                slopes = self.own_covariance @ flat
                self.added[name] = self.solution.sigmas[name] * (slopes @ slopes.T)
                continue
            sensitivity = -np.array([system.solve_alone(blocks[name], one) for one in coupling])
            profiled = given + flat @ sensitivity.reshape(size, -1).T
            self.added[name] = np.linalg.inv(profiled) - self.own_covariance
            if name == "item":
                sensitivity[..., 0] += self.features.T
            rated = blocks[name].rated
            sensitivity[..., 0] -= sensitivity[:, rated, 0].mean(axis=1, keepdims=True)
            self.sensitivities[name] = sensitivity
        self.covariance = self.own_covariance + sum(self.added.values())

    def explained(self, name: str, dim: int) -> Floats:
        """For each level, the share of an effect's prior variance that its ratings explain."""
        return 1 - self.covariances[name][:, dim, dim] / self.solution.sigmas[name][dim, dim]

    @cached_property
    def unit_variance(self) -> float:
        """Of the log of the latent unit: the fit takes the means of a and b as exactly 0."""
        return sum(
            self.solution.sigmas[name][dim, dim] / max(self.explained(name, dim).sum(), 1)
            for name, block in self.random.items()
            if (dim := block.centred) is not None
        )

    def _shared_variance(self, name: str) -> Floats:
        """What centring adds to each level's variance, and what the height of its list does."""
        if self.model.above:
            return self.solution.joint.extra_variance(name)
        own, rated = self.covariances[name][:, 0, 0], self.random[name].rated
        return (own[rated].mean() - 2 * own) / rated.sum() + self._list_variance(name)

    def _list_variance(self, name: str) -> Floats:
        """Lists that share no rater can each rise against their raters, which no cavity sees."""
        if len(self.random) < 2:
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

    def latent(self, name: str, weights: Floats, beta: Floats) -> Estimate:
        """Combinations of a level's effects and the fixed ones: a column for each row of both."""
        value = self.means[name] @ weights.T + beta @ self.fixed
        # What the other term adds moves β together with that term's levels, so it passes whole.
        near = self.own_covariance + self.added[name]
        variance = _quadratic(beta, self.covariance - near) + self.unit_variance * value**2
        for k, (weight, direct) in enumerate(zip(weights, beta, strict=True)):
            variance[:, k] += self.covariances[name] @ weight @ weight
            variance[:, k] += _quadratic((self.sensitivities[name] @ weight).T + direct, near)
        se = np.sqrt(variance + np.outer(self._shared_variance(name), weights[:, 0] ** 2))
        return Estimate.normal(value, se, self.level, self.skew(name, 0)[:, None] * weights[:, 0])

    def _intercept(self, name: str) -> Floats:
        """The weights on a level's effects that give its latent mean.

        An item's own widths move its thresholds. So that its mean stays comparable with others', it
        is measured from their average, weighted by how many ratings lie near each.
        """
        block, coding = self.random[name], self.model.coding
        weights = np.eye(block.shape[1])[0]
        if name == "item" and block.logs.any():
            counts, phi = np.bincount(self.model.design.category), self.phi.mean(axis=0)
            near = np.exp(-(ndtri(np.cumsum(counts)[:-1] / counts.sum()) ** 2) / 2)
            slopes = coding.slopes(phi)[:, 1:] @ block.widths.T
            slopes += np.outer(coding.thresholds(phi), block.acts_on("log stretch"))
            weights -= near @ slopes / near.sum()
        return weights

    def locations(self, name: str) -> Estimate | None:
        """The items' or the participants' centred latent means."""
        if name not in self.random:
            return None
        weights = self.intercepts[name][None]
        return self.latent(name, weights, np.zeros((1, len(self.fixed))))[:, 0]

    def noise_sds(self) -> Estimate:
        """Each participant's noise in the items' unit: 1 over their gain, taken as positive."""
        place = self.random["participant"].gain
        sd = np.sqrt(self.covariances["participant"][:, place, place])
        z = self.model.gains(self.means) / sd
        tail = (1 - self.level) / 2
        lower, value, upper = (
            1 / (sd * (z - ndtri_exp(log_ndtr(z) + np.log(above))))
            for above in (tail, 0.5, 1 - tail)
        )
        return Estimate(value, sd * value**2, lower, upper)

    def skew(self, name: str, dim: int) -> Floats:
        grid = self.solution.grids.get(name)
        return grid.skew[:, dim] if grid else np.zeros(self.random[name].shape[0])

    def _on(self, block: Block, z: Floats) -> Floats:
        """Rows of the raters' contrasts z, as weights on a block's parameters."""
        weights = np.zeros((len(z), block.shape[1]))
        if block not in self.model.threshold_blocks.values():
            for predictor, places in self.model.contrasts.places.items():
                if own := [j for j, one in enumerate(block.effects) if one == Effect(predictor)]:
                    weights[:, own] = z[:, places]
        return weights

    def _on_fixed(self, z: Floats) -> Floats:
        return np.hstack([self._on(block, z) for block in self.model.fixed.values()])

    def items(self, u: Floats, z: Floats) -> Estimate:
        weights = self._on(self.random["item"], z)
        weights += np.outer(u, self.intercepts["item"])
        return self.latent("item", weights, self._on_fixed(z))

    def overall(self, z: Floats) -> Estimate:
        weights = self._on_fixed(z)
        return self._in_units(weights @ self.fixed, _quadratic(weights, self.covariance))

    def coefficients(self) -> Iterator[tuple[str, Estimate]]:
        """Of the design's predictors, in their own units. They were fitted as z scores."""
        effects = [effect for block in self.model.fixed.values() for effect in block.effects]
        for key, predictor in self.model.design.predictors.items():
            places = [j for j, effect in enumerate(effects) if effect == Effect(key)]
            for j, name, sd in zip(
                places, predictor.names, predictor.values.std(axis=0), strict=False
            ):
                yield name, self._in_units(self.fixed[j] / sd, self.covariance[j, j] / sd**2)

    def between_items(self, z: Floats) -> Estimate:
        return self.sd("item", self._on(self.random["item"], z[None])[0])

    def _in_units(self, value: Floats, variance: Floats) -> Estimate:
        return Estimate.normal(value, np.sqrt(variance + self.unit_variance * value**2), self.level)

    @property
    def phi(self) -> Floats:
        """A row for each group."""
        return self.model.phi_by_fixed() @ self.fixed

    def thresholds(self, shares: Floats) -> Estimate:
        """Averages of the groups' thresholds: a row for each row of shares."""
        coding = self.model.coding
        slopes = np.tensordot(shares, coding.slopes(self.phi) @ self.model.phi_by_fixed(), 1)
        values = shares @ coding.thresholds(self.phi)
        return self._in_units(values, _quadratic(slopes, self.covariance))

    def sd(self, name: str, weights: Floats) -> Estimate:
        """The SD between levels of a combination of a term's effects."""
        solution, centred = self.solution, self.model.blocks[name].centred
        sigma = solution.sigmas[name]
        update = solution.joint.update(name, sigma, solution.means, self.covariances)
        variance = update.log_sd_variance(weights)
        if name in solution.grids and weights[0]:
            variance = max(variance, solution.grids[name].log_sd_variance)
        if centred is None or weights[centred] == 0:  # it is in latent units
            variance += self.unit_variance
        value = float(np.sqrt(weights @ sigma @ weights))
        return Estimate.positive(value, value * np.sqrt(variance), self.level)

    def total_item_sd(self) -> Estimate:
        """The SD of these items' true latent means, with the error that a sample of them has."""
        items, own = self.locations("item"), self.sd("item", self.intercepts["item"])
        assert items is not None
        variances = (items.value**2 + items.se**2)[self.random["item"].rated]
        sd = np.sqrt(variances.mean())
        se = max(own.se * own.value / sd, sd / np.sqrt(2 * len(variances)))
        return Estimate.positive(float(sd), float(se), self.level)


def _quadratic(rows: Floats, matrix: Floats) -> Floats:
    return np.sum(rows @ matrix * rows, axis=-1)
