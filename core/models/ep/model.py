"""What a model tells the engine. As it stands, this class is the equal-variance model."""

import numpy as np

from ...arrays import Floats, Ints
from ..contrasts import Coding
from ..design import Design
from ..likelihood import FAR
from ..links import LINKS
from .sites import Role
from .terms import CONTRAST, ITEM, LOG, PARTICIPANT, Prior, Term

Values = dict[str, Floats]  # an array for each term, by its name


class ThresholdCoding:
    """Ordered thresholds from free parameters φ: their middle, then the log of each gap."""

    def __init__(self, n_categories: int):
        n = n_categories - 1
        passed = np.tri(n, n - 1, -1)  # the gaps that lie below each threshold
        self.by_gap = passed - (passed[(n - 1) // 2] + passed[n // 2]) / 2
        # A category's anchor is its point nearest the scale's middle, which its width doesn't move.
        category = np.arange(n + 1)
        under = (1 + np.sign(n - 2 * category)) / 2  # the share of it that lies below its anchor
        lower, upper = self.by_gap[np.clip([category - 1, category], 0, n - 1)]
        self.anchor_by_gap = lower + under[:, None] * (upper - lower)
        self.reach = np.array([-under, 1 - under])
        self.reach[[0, 1], [0, -1]] = -FAR, FAR
        self.width_by_phi = np.eye(n + 1, n)
        self.width_by_phi[0] = 0

    def parameters(self, thresholds: Floats) -> Floats:
        return np.append(np.median(thresholds), np.log(np.diff(thresholds)))

    def thresholds(self, phi: Floats) -> Floats:
        return phi[..., :1] + np.exp(phi[..., 1:]) @ self.by_gap.T

    def slopes(self, phi: Floats) -> Floats:
        """∂τ/∂φ, with a row per threshold."""
        by_log_gap = np.exp(phi[..., None, 1:]) * self.by_gap
        return np.concatenate([np.ones((*by_log_gap.shape[:-1], 1)), by_log_gap], axis=-1)

    def place(self, phi: Floats, category: Ints) -> tuple[Floats, Floats]:
        """For a row of φ per cell: the category's part in η and in ω, and their Jacobian."""
        by_log_gap = np.exp(phi[:, 1:]) * self.anchor_by_gap[category]
        width = self.width_by_phi[category]
        values = np.array([-phi[:, 0] - by_log_gap.sum(axis=1), np.einsum("cd,cd->c", width, phi)])
        return values, np.array([-np.column_stack([np.ones(len(phi)), by_log_gap]), width])


class Model:
    """Bounds τ_k − u_i − v_p − z_p′(β + d_i), where z_p describes the rater, if anything does.

    Its terms are "item" (u, then d), "participant" (v), "thresholds" (φ, for everyone or for each
    group) and "covariates" (β). A subclass adds to the random terms.
    """

    role: Role = None

    def __init__(self, design: Design, raters: bool, coding: Coding):
        """`raters` says whether they get effects."""
        self.design, self.coding = design, coding
        z, shared = coding.z, coding.shared
        self.cuts = ThresholdCoding(design.n_categories)
        category, rater = design.category, design.participant
        self.reach = self.cuts.reach.take(category, axis=1)

        profiles, profile = np.unique(z, axis=0, return_inverse=True)
        kind = profile[rater] if z.shape[1] else None
        self.terms = {"item": self._item_term(profiles, kind)}
        if raters:
            self.terms["participant"] = self._participant_term()
            self.terms["participant"].n_means = 1 + z.shape[1]
        self.terms["thresholds"] = self._threshold_term()
        self.terms["thresholds"].logs[1:] = True
        if len(shared):
            term = self.terms["covariates"] = Term(np.zeros_like(rater), 1, len(shared), kind)
            term.jacobian[0] = profiles[term.variant][:, shared]

    def _item_term(self, profiles: Floats, kind: Ints | None) -> Term:
        loadings = np.column_stack([np.ones(len(profiles)), profiles])
        return self._linear_term(self.design.item, self.design.n_items, ITEM, loadings, kind)

    def _participant_term(self) -> Term:
        return self._linear_term(
            self.design.participant, self.design.n_participants, PARTICIPANT, np.ones((1, 1))
        )

    def _threshold_term(self) -> Term:
        design = self.design
        level = self.coding.sets[design.participant]
        return Term(level, self.coding.sets.max() + 1, design.n_categories - 1, design.category)

    def _linear_term(
        self, level: Ints, n_levels: int, prior: Prior, loadings: Floats, kind: Ints | None = None
    ) -> Term:
        """Effects on the latent mean and then, if the model has one, an effect on its scale."""
        n, scaled = loadings.shape[1], self.role == "scale"
        priors = (prior,) + (CONTRAST,) * (n - 1) + (LOG,) * scaled
        term = Term(level, n_levels, n + scaled, kind, priors)
        term.jacobian[0, :, :n] = loadings[term.variant]
        if scaled:
            term.jacobian[1, :, n] = 1
            term.centred = n
        return term

    def sds(self) -> dict[str, tuple[str, int]]:
        """The SDs that are reported, each with its term and its place there."""
        return {f"{name}_sd": (name, 0) for name, term in self.terms.items() if term.random}

    def start(self) -> tuple[Values, Values]:
        """Means and covariances Σ to begin with."""
        counts = np.bincount(self.design.category, minlength=self.design.n_categories) + 0.5
        below = np.cumsum(counts)[:-1] / counts.sum()
        means = {name: np.zeros(term.shape) for name, term in self.terms.items()}
        means["thresholds"][:] = self.cuts.parameters(1.3 * LINKS["probit"].quantile(below))
        sigmas = {
            name: np.diag([0.5] + [0.1] * (term.shape[1] - 1))
            for name, term in self.terms.items()
            if term.random
        }
        return means, sigmas

    def predictors(self, means: Values, participant_variances: Floats) -> Floats:
        """η, t and ω for every rating. It also brings the terms' Jacobians up to date."""
        result = self.participant_part(means, participant_variances)
        for name in ("item", "covariates"):
            if term := self.terms.get(name):
                result[term.rows] += term.to_ratings(means[name])
        return result

    def participant_part(self, means: Values, participant_variances: Floats) -> Floats:
        """What the raters and the thresholds add to the predictors."""
        result = self.threshold_part(means["thresholds"])
        if raters := self.terms.get("participant"):
            result[:2] += raters.to_ratings(means["participant"])
        return result

    def threshold_part(self, phi: Floats) -> Floats:
        term, result = self.terms["thresholds"], np.zeros((3, len(self.design.item)))
        values, term.jacobian[:] = self.cuts.place(phi[term.level], term.variant)
        result[term.rows] = values.take(term.cell, axis=1)
        return result
