"""The unequal-variance model: bounds (τ_k − u_i − v_p) · exp(a_i + b_p)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr

from ...arrays import Floats, Ints
from ...findings import Finding, caution
from ..estimate import Estimate
from ..fit import Fit
from ..links import LINKS
from ..normal import normal_nodes
from .person_thresholds import OwnThresholds
from .summary import Summary

NOT_TOLD_APART = "the data can't tell items' SDs apart"
# Items' SDs are told apart if a likelihood-ratio test at the 5% level finds that they differ, and
# their estimates have at least this reliability.
CRITICAL_RATIO, LEAST_RELIABILITY = 2.71, 0.2
LEAST_AGREEMENT, LEAST_AGREEMENT_WITH_GAINS = 0.9, 0.75


@dataclass(frozen=True, kw_only=True, repr=False)
class UnequalFit(Fit):
    item_sds: Estimate  # exp(−E[a])
    participant_sds: Estimate | None  # exp(−E[b])
    sds_told_apart: bool
    sd_reliability: float  # the share of the variance of a that the ratings reveal
    item_moments: tuple[Floats, Floats]  # the means and covariances of (u, a)
    participant_moments: tuple[Floats, Floats]  # of (v, b); zeros where raters have no effects
    item_prior: tuple[Floats, float]  # each item's u before its own ratings: the means, and the SD
    own: OwnThresholds | None  # the raters', if they have their own widths

    def cuts(self, participant: Ints, item: Ints | None = None) -> Floats:
        return self.own.unshifted[participant] if self.own else super().cuts(participant)

    def _log_precision(self, item: Ints, participant: Ints) -> Floats:
        return self.item_moments[0][item, 1] + self.participant_moments[0][participant, 1]

    def bounds(self, item: Ints, participant: Ints) -> Floats:
        scale = np.exp(self._log_precision(item, participant))
        return super().bounds(item, participant) * scale[:, None]

    def _below(self, u: Floats, raters: Ints) -> Floats:
        if self.own:
            return self._below_own(self.own, u, raters)
        bounds, below = self.cuts(raters[:1]) - u[:, None], np.zeros(1)
        nodes, weights = normal_nodes(9)
        for b, weight in zip(nodes * self.sd("participant_scale_sd"), weights, strict=True):
            total_sd = np.hypot(self.item_sds.value * np.exp(-b), self.sd("participant_sd"))
            below = below + weight * ndtr(bounds / total_sd[:, None])
        return below

    def _below_own(self, own: OwnThresholds, u: Floats, raters: Ints) -> Floats:
        """Averaged over the raters themselves, and interpolated between a few of the items' SDs."""
        assert self.participants is not None
        logs = np.log(self.item_sds.value)
        grid = np.linspace(logs.min(), logs.max() + 1e-9, 2 + int(np.ptp(logs) / 0.25))
        below = np.zeros(1)
        for log, hat in zip(grid, np.eye(len(grid)), strict=True):
            one = own.below(
                u, raters, self.participants, np.exp(log - self.participant_moments[0][:, 1])
            )
            below = below + np.interp(logs, grid, hat)[:, None] * one
        return below

    def _log_masses(
        self, lower: Floats, upper: Floats, variance: Floats, z: Floats, item: Ints, rater: Ints
    ) -> Floats:
        sd = np.sqrt(self.item_moments[1][item, 1, 1] + self.participant_moments[1][rater, 1, 1])
        total_sd = np.sqrt(variance + np.exp(-2 * (self._log_precision(item, rater) + sd * z)))
        return LINKS["probit"].log_mass(lower / total_sd, upper / total_sd)

    def _sd_columns(self) -> dict[str, Any]:
        note = "" if self.sds_told_apart else NOT_TOLD_APART
        notes = np.full(self.design.n_items, note, dtype=object)
        return _sd_columns(self.item_sds, self.design.n_items) | {"latent_SD_note": notes}

    def participant_columns(self) -> dict[str, Floats]:
        own = _sd_columns(self.participant_sds, self.design.n_participants)
        own |= self.own.columns(self.design.labels) if self.own else {}
        return super().participant_columns() | own

    def details(self) -> dict[str, Any]:
        own = {"sds_told_apart": self.sds_told_apart, "sd_reliability": self.sd_reliability}
        return own | super().details()


def unequal_fit(summary: Summary, own: OwnThresholds | None, fields: dict[str, Any]) -> UnequalFit:
    n = summary.model.design.n_participants
    moments = {"participant": (np.zeros((n, 2)), np.zeros((n, 2, 2)))}
    sds = {}
    for name, block in summary.random.items():
        assert block.centred is not None
        places, covariance = [0, block.centred], summary.covariances[name]
        mean = summary.means[name][:, places]
        moments[name] = mean, covariance[:, places][:, :, places]
        rated, variance = block.rated, covariance[:, block.centred, block.centred]
        if block.gain is not None:  # predictions hold the gain at its estimate
            noise = sds[name] = summary.noise_sds()
            mean[:, 1] = -np.log(noise.value)
            moments[name] = (
                mean,
                np.multiply.outer(covariance[:, 0, 0] * noise.value**2, np.diag([1, 0])),
            )
            continue
        centred = variance + (variance[rated].mean() - 2 * variance) / rated.sum()
        skew = -summary.skew(name, block.centred)
        sds[name] = Estimate.normal(-mean[:, 1], np.sqrt(centred), summary.level, skew).exp()

    a, variance = moments["item"][0][:, 1], moments["item"][1][:, 1, 1]
    explained = summary.explained("item", summary.random["item"].centred or 0)
    ratio = np.sum(a**2 / variance + np.log(1 - explained))  # twice the log-likelihood over σ_a = 0
    reliability = max(float(explained[summary.random["item"].rated].mean()), 0.0)
    told_apart = bool(ratio > CRITICAL_RATIO and reliability >= LEAST_RELIABILITY)
    notes = fields["notes"]
    if not told_apart:
        text = (
            "The data can't tell items' SDs apart: either they differ little, or the "
            "items have too few ratings to show it. The latent SDs are mean_shift towards 1, and "
            "shouldn't be used to compare items. The latent means are unaffected."
        )
        notes = (*notes, caution("sds_not_told_apart", text))
    fields["notes"] = (*notes, *_disagreement(summary))
    return UnequalFit(
        **fields,
        item_sds=sds["item"],
        participant_sds=sds.get("participant"),
        sds_told_apart=told_apart,
        sd_reliability=reliability,
        item_moments=moments["item"],
        participant_moments=moments["participant"],
        item_prior=(
            moments["item"][0][:, 0] - summary.solution.means["item"][:, 0],
            float(np.sqrt(summary.solution.sigmas["item"][0, 0])),
        ),
        own=own,
    )


def agreement_with_ratings(summary: Summary) -> float:
    """The correlation of the items' latent means with their mean ratings, adjusted for raters."""
    design, rated = summary.model.design, summary.random["item"].rated
    item, rater = design.item, design.participant
    y, u = design.category - design.category.mean(), np.zeros(design.n_items)
    for _ in range(3):  # item means, adjusted for who rated them
        v = np.bincount(rater, y - u[item], design.n_participants) / (design.participant_counts + 2)
        u = np.bincount(item, y - v[rater], design.n_items) / (design.item_counts + 2)
    both = np.array([u, summary.means["item"][:, 0]])[:, rated]
    return float(np.corrcoef(both)[0, 1]) if both.std(axis=1).min() > 1e-6 else 1.0


def _disagreement(summary: Summary) -> Iterator[Finding]:
    """A caution where the latent means depart far from the plain ratings."""
    r = agreement_with_ratings(summary)
    if summary.model.gained and r < LEAST_AGREEMENT_WITH_GAINS:
        yield caution(
            "gains_disagree",
            "These latent means correlate only {r:.2f} with the items' mean ratings, adjusted for "
            "raters. The model trusts the raters who agree most with each other, and the rest "
            "agree little with them. Review the raters before using these norms.",
            r=r,
        )
    elif not summary.model.gained and r < LEAST_AGREEMENT:
        yield caution(
            "means_disagree",
            "These latent means correlate only {r:.2f} with the items' mean ratings, adjusted for "
            "raters. The unequal-variance model trusts the raters whose answers vary least. If "
            "those merely keep to the middle of the scale, it takes items with extreme ratings "
            "for items with a large SD. Compare the models before using these norms: "
            "person-thresholds allows for such raters.",
            r=r,
        )


def _sd_columns(sds: Estimate | None, n: int) -> dict[str, Floats]:
    values = np.full((3, n), np.nan) if sds is None else (sds.value, sds.lower, sds.upper)
    return dict(zip(("latent_SD", "latent_SD_lower", "latent_SD_upper"), values, strict=True))
