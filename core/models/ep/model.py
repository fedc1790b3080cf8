"""From a list of terms to blocks of parameters, and from those to each rating's predictors.

The predictors are η, the latent mean less the anchor of the rating's category; t, the log
precision, if the model has scale effects; and last ω, the log of the category's width.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from ...arrays import Floats, Ints
from ..contrasts import RaterContrasts
from ..design import Design
from ..links import LINKS
from ..spec import INTERCEPT, Effect, ModelSpec, Term
from .blocks import Block, Column, GainBlock, SharedBlock, same_rows
from .covariance import CovariancePrior
from .repeats import Repeats
from .widths import MOST_FREE_CATEGORIES, ThresholdCoding

Values = dict[str, Floats]  # an array for each term, by its name


class BlockModel:
    """A model's terms, sorted by how the engine treats them.

    `fixed` has the thresholds and the fixed effects. `random` has the items' and participants'
    effects, which get sites. `above` has the lists and every other factor.
    """

    def __init__(self, design: Design, spec: ModelSpec):
        self.design, self.spec, self.link = design, spec, LINKS[spec.link]
        self.contrasts = RaterContrasts(design)
        self.coding = ThresholdCoding(design.n_categories, spec.thresholds)
        self.reach = self.coding.reach.take(design.category, axis=1)
        self.scaled = any(term.has("log scale") for term in spec.terms)
        self.n_predictors = 2 + self.scaled
        self.repeats = Repeats(design) if any(term.in_unit for term in spec.terms) else None
        self.above = {
            term.name: _shared_block(design, term)
            for term in spec.random
            if term.averaged_within or term.factor not in ("item", "participant", "pair")
        }
        self._make_blocks([t for t in spec.terms if not t.in_unit and t.name not in self.above])
        self.blocks: dict[str, Block | SharedBlock] = {**self.random, **self.fixed, **self.above}
        items = design.factor("item")
        features = [
            name
            for name, block in self.fixed.items()
            if name not in (*self.threshold_blocks, "adjust", "covariates")
            and items.is_constant(block.values[block.cell])
        ]
        above_items = [name for name, block in self.above.items() if items.is_constant(block.host)]
        self.item_parts = ["item", *above_items, *features]  # the terms of an item's latent mean
        self.gained: list[str] = []  # the terms that a participant's gain multiplies
        if any(term.has("gain") for term in spec.terms):
            self.gained = [*self.item_parts, *self.fixed.keys() & {"covariates"}]
            # Gains act about the average item, so the items can't trade height with the thresholds.
            self.random["item"].held.append(0)
        # How many of the predictors, from the first, have random parts.
        self.n_random = max(block.rows.stop for block in self.random.values())
        self.priors = {term.name: self._prior(term) for term in spec.random if not term.in_unit}

    def _make_blocks(self, terms: list[Term]) -> None:
        design, n = self.design, len(self.design.item)
        columns = {"thresholds": list(self._threshold_columns())}
        levels: dict[str, tuple[Ints, int]] = {"thresholds": (np.zeros(n, np.intp), 1)}
        for term in terms:
            if own := list(self._columns(term)):
                columns[term.name], levels[term.name] = own, levels["thresholds"]
            if term.factor:
                factor = design.factor(term.factor)
                levels[term.name] = factor.level, factor.n_levels
        keys = {
            name: same_rows(levels[name][0], *(column.values for column in own))
            for name, own in columns.items()
        }
        # These terms set the widths, so ratings that share their cells and a category share bounds.
        self._shaping = [
            "thresholds",
            *(
                t.name
                for t in terms
                if t.name in columns
                and any(column.effect.acts_on == "log width" for column in columns[t.name])
            ),
        ]
        profile = same_rows(design.category, *(keys[name] for name in self._shaping))
        _, self._profile_first, self._profile = np.unique(profile, True, True)

        blocks = {}
        for name, own in columns.items():
            targets = {column.effect.acts_on for column in own}
            scale = "log scale" in targets
            key, rows = keys[name], slice(0, 1 + scale)
            if name in self._shaping or "log stretch" in targets:
                key = same_rows(key, profile)
                rows = slice(0, self.n_predictors, 2 if self.scaled and not scale else 1)
            blocks[name] = (GainBlock if "gain" in targets else Block)(
                *levels[name], own, key, rows
            )
        self.random = {term.name: blocks.pop(term.name) for term in terms if term.factor}
        self.fixed = blocks
        self.threshold_blocks = {name: blocks[name] for name in self._shaping if name in blocks}

    def _threshold_columns(self) -> Iterator[Column]:
        ones = np.ones(len(self.design.item))
        yield Column(INTERCEPT, -ones, np.zeros(self.design.n_categories - 2))
        for widths in self.coding.basis:
            yield Column(Effect(None, "log width"), ones, widths)

    def _columns(self, term: Term) -> Iterator[Column]:
        none = np.zeros((1, self.design.n_categories - 2))
        for effect in term.effects:
            basis = none
            if effect.acts_on in ("log width", "log stretch"):
                basis = self.coding.basis
                if (
                    effect.acts_on == "log stretch"
                    or self.design.n_categories > MOST_FREE_CATEGORIES
                ):
                    # A random stretch multiplies the thresholds, so that each needs no cell.
                    basis = none if term.factor else none + 1
                    effect = replace(effect, acts_on="log stretch" if term.factor else "log width")
            for values in self.contrasts.columns(effect.predictor).T:
                if not term.factor and effect.predictor in self.design.predictors:
                    values = (values - values.mean()) / values.std()
                yield from (Column(effect, values, widths) for widths in basis)

    def _prior(self, term: Term) -> CovariancePrior:
        block = self.blocks[term.name]
        if isinstance(block, SharedBlock):
            return CovariancePrior.of(term, [INTERCEPT], self.link.sd, 1.0)
        # Fixed effects that are constant within each level take up some of the levels' means.
        factor = self.design.factor(str(term.factor))
        n_means = sum(
            factor.is_constant(values[fixed.cell])
            for fixed in self.fixed.values()
            for values in fixed.values.T[fixed.acts_on("location")]
        )
        left = max(1 - n_means / np.count_nonzero(block.rated), 0)
        return CovariancePrior.of(term, block.effects, self.link.sd, left)

    def start(self) -> tuple[Values, Values]:
        """Means and covariances Σ to begin with."""
        counts = np.bincount(self.design.category, minlength=self.design.n_categories) + 0.5
        below = np.cumsum(counts)[:-1] / counts.sum()
        means = {name: np.zeros(block.shape) for name, block in self.blocks.items()}
        thresholds = 1.3 * self.link.sd * LINKS["probit"].quantile(below)
        means["thresholds"][:] = self.coding.parameters(thresholds)
        sigmas = {
            name: np.diag([0.5 * self.link.sd**2] + [0.1] * (self.blocks[name].shape[1] - 1))
            for name in self.priors
        }
        return means, sigmas

    def predictors(self, means: Values, variances: Values) -> Floats:
        """For every rating. It also brings the blocks' Jacobians up to date.

        Where a random effect reaches η through exp, η takes the posterior mean of that exp, for
        which it needs the effect's posterior variance.
        """
        result = np.zeros((self.n_predictors, len(self.design.item)))
        result[[0, -1]] = self._threshold_part(means, variances).take(self._profile, axis=1)
        for name, block in self.random.items():
            if (stretch := block.acts_on("log stretch")).any():
                log, variance = (x[name][block.level][:, stretch][:, 0] for x in (means, variances))
                multiplier = np.exp(log + variance / 2)[block.cell]
                result[0] *= multiplier
                result[-1] += log[block.cell]
                block.jacobian[0][:, stretch] = result[0, block.first, None]
                block.jacobian[-1][:, stretch] = 1
                for fixed in self.threshold_blocks.values():
                    fixed.multiplier = multiplier
        if self.gained:
            self._add_gained(means, result)
        for name, one in self.blocks.items():
            if name not in (*self.threshold_blocks, *self.gained):
                result[one.rows] += one.to_ratings(means[name] * one.linear)
        return result

    def _add_gained(self, means: Values, predictors: Floats) -> None:
        """Add the terms that the participants' gains multiply."""
        raters, gains = self.random["participant"], self.gains(means)[self.design.participant]
        total = np.zeros_like(predictors)
        for name in self.gained:
            block = self.blocks[name]
            block.multiplier = None
            total[block.rows] += block.to_ratings(means[name] * block.linear)
            block.multiplier = gains
        assert isinstance(raters, GainBlock)
        raters.item_means = total[0].copy()
        total[0] *= gains
        predictors += total

    def gains(self, means: Values) -> Floats:
        """Each participant's. The median is 1, since a few careless ones don't move that."""
        block = self.random["participant"]
        effects = means["participant"][:, block.gain]
        return 1 + effects - np.median(effects[block.rated])

    def _threshold_part(self, means: Values, variances: Values) -> Floats:
        """For each profile, minus its anchor, and its ω."""
        category = self.design.category[self._profile_first]
        anchor_by_width = self.coding.anchor_by_width[category]
        own_width = self.coding.own_width[category]
        shaping = {name: (self.random | self.fixed)[name] for name in self._shaping}
        eta, log, inflation = np.zeros(len(category)), 0 * own_width, 0 * own_width
        for name, block in shaping.items():
            cell = block.cell[self._profile_first]
            values, level = block.values[cell], block.level[cell]
            log += (values * means[name][level]) @ block.widths
            if name in self.random:
                inflation += (values**2 * variances[name][level] / 2) @ block.widths
            else:
                eta += (values * means[name][level]) @ block.acts_on("location")
        parts = np.exp(log + inflation) * anchor_by_width
        for block in shaping.values():
            profile, own = self._profile[block.first], block.acts_on("log width")
            for row, by_log in ((0, -parts), (-1, own_width)):
                slopes = (by_log @ block.widths[own].T)[profile]
                block.jacobian[row][:, own] = slopes * block.values[:, own]
        return np.array([eta - parts.sum(axis=1), np.einsum("cw,cw->c", log, own_width)])

    def phi_by_fixed(self) -> Floats:
        """Groups × φ × the fixed parameters: each group's φ is linear in those."""
        group: Ints = self.contrasts.group[self.design.participant]
        ratings = np.unique(group, return_index=True)[1]
        parts = []
        for name, block in self.fixed.items():
            to_phi = np.column_stack([-1.0 * block.acts_on("location"), block.widths]).T
            values = block.values[block.cell[ratings]] * (name in self.threshold_blocks)
            parts.append(values[:, None] * to_phi)
        return np.concatenate(parts, axis=2)


def _shared_block(design: Design, term: Term) -> SharedBlock:
    if term.averaged_within:
        return SharedBlock(design.factor(term.averaged_within).level, design.membership(term))
    factor = design.factor(str(term.factor))
    return SharedBlock(factor.level, sparse.eye_array(factor.n_levels, format="csr"))
