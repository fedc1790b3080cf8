"""The person-thresholds model for norms: bounds τ_pk − u_i, with τ_p pooled over raters."""

from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from typing import Any

import numpy as np
from scipy.special import ndtr

from ...arrays import Floats, Ints
from ...findings import Finding, note
from ..estimate import Estimate
from ..fit import Fit
from .model import Model, Values
from .summary import Summary
from .terms import LOG, PARTICIPANT, Term

MOST_FREE_CATEGORIES = 11  # beyond this a rater gets a shift and a stretch
MOST_AVERAGED = 2_000  # raters, in an item's probabilities


class OwnThresholds(Model):
    """A rater's φ is the population's plus (−v, a change in each log gap); all may correlate."""

    role = "width"

    def _participant_size(self) -> int:
        return self.design.n_categories - 1

    def _participant_term(self) -> Term:
        design, size = self.design, self._participant_size()
        priors = (PARTICIPANT,) + (LOG,) * (size - 1)
        term = Term(design.participant, design.n_participants, size, design.category, priors)
        term.logs[1:] = True
        return term

    def _threshold_term(self) -> Term:
        design, sets = self.design, self.coding.sets
        cell = self.terms["participant"].cell
        return Term(sets[design.participant], sets.max() + 1, design.n_categories - 1, cell)

    def sds(self) -> dict[str, tuple[str, int]]:
        inner = enumerate(self.design.labels[1:-1], 1)
        return super().sds() | {
            f"participant_width_sd_{name}": ("participant", k) for k, name in inner
        }

    def _phi(self, means: Values, variances: Floats) -> Floats:
        """Each rater's φ, with the log of each gap's posterior mean."""
        own = means["participant"] + variances / 2
        own[:, 0] = -means["participant"][:, 0]
        return means["thresholds"][self.coding.sets] + own

    def participant_part(self, means: Values, participant_variances: Floats) -> Floats:
        raters, thresholds = self.terms["participant"], self.terms["thresholds"]
        phi = self._phi(means, participant_variances)[raters.level]
        (eta, _), jacobian = self.cuts.place(phi, raters.variant)
        thresholds.jacobian[:] = jacobian[:, thresholds.variant]
        raters.jacobian[:] = jacobian
        raters.jacobian[0, :, 0] = 1
        sets = self.coding.sets[raters.level]
        widths = [means["participant"][raters.level], means["thresholds"][sets]]
        t, omega = np.einsum("cd,wcd->wc", jacobian[1], widths)
        return np.array([eta, t, omega]).take(raters.cell, axis=1)

    def rater_thresholds(self, means: Values, variances: Floats) -> tuple[Floats, Floats]:
        """Each rater's thresholds, and their slopes by that rater's effects."""
        phi = self._phi(means, variances)
        slopes = self.cuts.slopes(phi)
        slopes[..., 0] = -1
        return self.cuts.thresholds(phi), slopes


class Stretched(OwnThresholds):
    """τ_pk = τ_k · exp(s_p) − v_p: the shared thresholds, stretched about the average item."""

    def _participant_size(self) -> int:
        return 2

    def _threshold_term(self) -> Term:
        return Model._threshold_term(self)

    def sds(self) -> dict[str, tuple[str, int]]:
        return Model.sds(self) | {"participant_stretch_sd": ("participant", 1)}

    def participant_part(self, means: Values, participant_variances: Floats) -> Floats:
        raters, rater = self.terms["participant"], self.design.participant
        v, s = means["participant"].T
        stretch = self.terms["thresholds"].gain = np.exp(s + participant_variances[:, 1] / 2)[rater]
        result = self.threshold_part(means["thresholds"])
        result[0] *= stretch
        raters.jacobian[0, :, 0] = raters.jacobian[1, :, 1] = 1
        raters.jacobian[0, raters.cell, 1] = result[0]
        result[:2] += [v[rater], s[rater]]
        return result

    def rater_thresholds(self, means: Values, variances: Floats) -> tuple[Floats, Floats]:
        v, s = means["participant"].T
        shared = self.cuts.thresholds(means["thresholds"])[self.coding.sets]
        stretched = shared * np.exp(s + variances[:, 1] / 2)[:, None]
        return stretched - v[:, None], np.stack([-np.ones_like(stretched), stretched], axis=-1)


@dataclass(frozen=True, kw_only=True, repr=False)
class PersonFit(Fit):
    """`thresholds` are a typical rater's, and `participants` how far each rater's lie below."""

    rater_thresholds: Estimate  # raters × thresholds
    unshifted: Floats  # the same, apart from v
    stretches: Estimate | None  # exp(s), where that and v are all that a rater has

    @property
    def stretched(self) -> bool:
        return self.stretches is not None

    def cuts(self, participant: Ints) -> Floats:
        return self.unshifted[participant]

    def _below(self, u: Floats, raters: Ints) -> Floats:
        assert self.participants is not None
        raters = raters[np.argsort(self.participants.value[raters], kind="stable")]
        step = ceil(len(raters) / MOST_AVERAGED)
        raters = raters[step // 2 :: step]
        cuts = self.rater_thresholds.value[raters]
        total_sd = np.hypot(1, self.participants.se[raters])
        # The average over raters is a smooth function of u, so tabulate it.
        grid = np.linspace(u.min(), u.max(), 2 + int(np.ptp(u) / 0.1))
        table = np.array([ndtr((cuts - one) / total_sd[:, None]).mean(axis=0) for one in grid])
        return np.column_stack([np.interp(u, grid, column) for column in table.T])

    def participant_columns(self) -> dict[str, Floats]:
        result = super().participant_columns()
        if self.stretches is not None:
            result |= self.stretches.columns("stretch")
        names = [f"threshold_{low}|{high}" for low, high in pairwise(self.design.labels)]
        result |= zip(names, self.rater_thresholds.value.T, strict=True)
        result |= zip([f"{name}_se" for name in names], self.rater_thresholds.se.T, strict=True)
        return result

    def details(self) -> dict[str, Any]:
        form = "shift and stretch" if self.stretched else "free"
        return {"rater_thresholds": form} | super().details()


def person_fit(summary: Summary, notes: tuple[Finding, ...]) -> PersonFit:
    model, level = summary.model, summary.level
    assert isinstance(model, OwnThresholds)
    mean, covariance = summary.means["participant"], summary.covariances["participant"]
    variances = np.einsum("pdd->pd", covariance)
    thresholds, slopes = model.rater_thresholds(summary.means, variances)
    variance = np.sum(slopes @ covariance * slopes, axis=-1)
    stretches = None
    if isinstance(model, Stretched):
        stretches = Estimate.normal(mean[:, 1], np.sqrt(variances[:, 1]), level).exp()
        template = (
            "With more than {most} categories, each rater's thresholds are the population's, "
            "shifted and stretched."
        )
        notes = (*notes, note("stretched_thresholds", template, most=MOST_FREE_CATEGORIES))
    return PersonFit(
        **summary.fields(notes),
        rater_thresholds=Estimate.normal(thresholds, np.sqrt(variance), level),
        unshifted=thresholds + mean[:, :1],
        stretches=stretches,
    )
