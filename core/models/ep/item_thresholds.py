"""The item-thresholds model: bounds τ_ik − u_i − v_p, with the widths in τ_i pooled over items."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ...arrays import Floats, Ints
from ..fit import Fit
from .person_thresholds import OwnThresholds
from .summary import Summary
from .widths import ThresholdCoding


@dataclass(frozen=True, kw_only=True, repr=False)
class ItemThresholdsFit(Fit):
    """`thresholds` are a typical item's."""

    own: OwnThresholds
    coding: ThresholdCoding
    phi: Floats  # a row for each group

    @classmethod
    def of(cls, summary: Summary, own: OwnThresholds, fields: dict[str, Any]) -> Self:
        return cls(**fields, own=own, coding=summary.model.coding, phi=summary.phi)

    def cuts(self, participant: Ints, item: Ints | None = None) -> Floats:
        if item is None:
            return super().cuts(participant)
        if self.own.stretches is not None:
            return super().cuts(participant) * self.own.stretches.value[item, None]
        phi = self.phi[self.covariates.group[participant] if self.covariates else 0]
        return self.coding.thresholds(phi + np.pad(self.own.log_widths[item], ((0, 0), (1, 0))))

    def item_columns(self) -> dict[str, Floats]:
        return super().item_columns() | self.own.columns(self.design.labels)

    def details(self) -> dict[str, Any]:
        return {"item_thresholds": self.own.form} | super().details()
