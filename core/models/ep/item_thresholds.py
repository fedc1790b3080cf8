"""The item-thresholds model: bounds τ_ik − u_i − v_p, with the widths in τ_i pooled over items."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Floats, Ints
from ..fit import Fit
from .person_thresholds import OwnThresholds


@dataclass(frozen=True, kw_only=True, repr=False)
class ItemThresholdsFit(Fit):
    """`thresholds` are a typical item's."""

    own: OwnThresholds

    def cuts(self, participant: Ints, item: Ints | None = None) -> Floats:
        shared = super().cuts(participant)
        if item is None:
            return shared
        # Where groups have their own spacing, it is applied to each item's thresholds by ratio.
        own, typical = self.own.thresholds.value[item], self.thresholds.value
        widths = np.diff(own) * np.diff(shared) / np.diff(typical)
        cuts = np.pad(np.cumsum(widths, axis=1), ((0, 0), (1, 0)))
        middle = _middle(own) + _middle(shared) - _middle(typical[None])
        return cuts - _middle(cuts) + middle

    def item_columns(self) -> dict[str, Floats]:
        return super().item_columns() | self.own.columns(self.design.labels)

    def details(self) -> dict[str, Any]:
        return {"item_thresholds": self.own.form} | super().details()


def _middle(thresholds: Floats) -> Floats:
    return np.median(thresholds, axis=1, keepdims=True)
