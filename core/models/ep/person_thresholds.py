"""The person-thresholds model for norms: bounds τ_pk − u_i, with τ_p pooled over raters."""

from dataclasses import dataclass
from itertools import pairwise
from math import ceil
from typing import Any, Self

import numpy as np
from scipy.special import ndtr

from ...arrays import Floats, Ints
from ..estimate import Estimate
from ..fit import Fit
from .summary import Summary

MOST_AVERAGED = 2_000  # raters, in an item's probabilities


@dataclass(frozen=True, kw_only=True)
class OwnThresholds:
    """Each participant's thresholds, or each item's for a typical participant."""

    thresholds: Estimate  # levels × thresholds
    unshifted: Floats  # the same, apart from v
    stretches: Estimate | None  # exp(s), where that is all that a level does to the widths

    @classmethod
    def of(cls, summary: Summary, name: str) -> Self | None:
        """None if the term has no effects on the widths."""
        block, model = summary.random.get(name), summary.model
        if block is None or not block.logs.any():
            return None
        mean, covariance = summary.means[name], summary.covariances[name]
        variances = np.einsum("ldd->ld", covariance)
        logs = mean + variances / 2  # the log of the posterior mean of each exp
        phi, is_rater = summary.phi[model.contrasts.group], name == "participant"
        if not is_rater:
            phi = phi[model.contrasts.rated].mean(axis=0)
        log_widths = logs @ block.widths
        phi = phi + np.pad(log_widths, ((0, 0), (1, 0)))
        unshifted, stretches = model.coding.thresholds(phi), None
        if (stretch := block.acts_on("log stretch")).any():
            unshifted *= np.exp(logs[:, stretch])
            slopes = unshifted[..., None] * stretch
            sd = np.sqrt(variances[:, stretch])
            stretches = Estimate.normal(mean[:, stretch], sd, summary.level).exp()[:, 0]
        else:
            slopes = model.coding.slopes(phi)[..., 1:] @ block.widths.T
        # A rater's thresholds include v. An item's move with the origin of its mean.
        shift = summary.intercepts[name] - np.eye(block.shape[1])[0] * (2 if is_rater else 1)
        slopes += shift
        se = np.sqrt(np.sum(slopes @ covariance * slopes, axis=-1))
        thresholds = Estimate.normal(unshifted + mean @ shift[:, None], se, summary.level)
        if block.gain is not None:  # from the rater's own unit to the items'
            noise = summary.noise_sds().value[:, None]
            slopes[..., block.gain] = -thresholds.value * noise
            se = np.sqrt(np.sum(slopes @ covariance * slopes, axis=-1))
            thresholds = Estimate.normal(thresholds.value * noise, se * noise, summary.level)
            unshifted = thresholds.value + mean[:, :1]
        return cls(thresholds=thresholds, unshifted=unshifted, stretches=stretches)

    @property
    def form(self) -> str:
        return "free" if self.stretches is None else "shift and stretch"

    def columns(self, labels: tuple[str, ...]) -> dict[str, Floats]:
        result = {} if self.stretches is None else self.stretches.columns("stretch")
        names = [f"threshold_{low}|{high}" for low, high in pairwise(labels)]
        result |= zip(names, self.thresholds.value.T, strict=True)
        result |= zip([f"{name}_se" for name in names], self.thresholds.se.T, strict=True)
        return result

    def below(self, u: Floats, raters: Ints, v: Estimate, noise: Floats) -> Floats:
        """The probability of lying below each threshold, for these means and these raters.

        `noise` is each rater's SD.
        """
        raters = raters[np.argsort(v.value[raters], kind="stable")]
        step = ceil(len(raters) / MOST_AVERAGED)
        raters = raters[step // 2 :: step]
        cuts, total_sd = self.thresholds.value[raters], np.hypot(noise, v.se)[raters, None]
        # The average over raters is a smooth function of u, so tabulate it.
        grid = np.linspace(u.min(), u.max(), 2 + int(np.ptp(u) / 0.1))
        table = np.array([ndtr((cuts - one) / total_sd).mean(axis=0) for one in grid])
        return np.column_stack([np.interp(u, grid, column) for column in table.T])


@dataclass(frozen=True, kw_only=True, repr=False)
class PersonFit(Fit):
    """`thresholds` are a typical rater's, and `participants` how far each rater's lie below."""

    own: OwnThresholds

    @property
    def rater_thresholds(self) -> Estimate:
        return self.own.thresholds

    def cuts(self, participant: Ints, item: Ints | None = None) -> Floats:
        return self.own.unshifted[participant]

    def _below(self, u: Floats, raters: Ints) -> Floats:
        assert self.participants is not None
        return self.own.below(u, raters, self.participants, np.ones(1))

    def participant_columns(self) -> dict[str, Floats]:
        return super().participant_columns() | self.own.columns(self.design.labels)

    def details(self) -> dict[str, Any]:
        return {"rater_thresholds": self.own.form} | super().details()
