"""Thresholds as φ: their middle, then the log of each inner category's width.

Any φ gives ordered thresholds, so normal random effects can be added to it.
"""

import numpy as np

from ...arrays import Floats
from ..likelihood import FAR

MOST_FREE_CATEGORIES = 11  # beyond this, effects on the widths stretch them all alike


class ThresholdCoding:
    """A category's anchor is its point nearest the scale's middle, which its width doesn't move."""

    def __init__(self, n_categories: int, structure: str):
        n = n_categories - 1
        passed = np.tri(n, n - 1, -1)  # the inner categories that lie below each threshold
        self.by_width = passed - (passed[(n - 1) // 2] + passed[n // 2]) / 2
        category = np.arange(n + 1)
        under = (1 + np.sign(n - 2 * category)) / 2  # the share of it that lies below its anchor
        lower, upper = self.by_width[np.clip([category - 1, category], 0, n - 1)]
        self.anchor_by_width = lower + under[:, None] * (upper - lower)
        # How far each category's two bounds reach from its anchor, in its own widths.
        self.reach = np.array([-under, 1 - under])
        self.reach[[0, 1], [0, -1]] = -FAR, FAR
        self.own_width = np.eye(n + 1, n - 1, -1)  # none for the two ends

        inner = np.arange(n - 1)
        tied = {"equidistant": 0 * inner, "symmetric": np.minimum(inner, inner[::-1])}
        sets = tied.get(structure, inner)
        # A row for each free log width, which marks the categories that share it.
        self.basis = (np.unique(sets)[:, None] == sets).astype(float)

    def parameters(self, thresholds: Floats) -> Floats:
        """The middle and the free log widths that come nearest to these thresholds."""
        widths = self.basis @ np.diff(thresholds) / self.basis.sum(axis=1)
        return np.append(np.median(thresholds), np.log(widths))

    def thresholds(self, phi: Floats) -> Floats:
        return phi[..., :1] + np.exp(phi[..., 1:]) @ self.by_width.T

    def slopes(self, phi: Floats) -> Floats:
        """∂τ/∂φ, with a row per threshold."""
        by_log = np.exp(phi[..., None, 1:]) * self.by_width
        return np.concatenate([np.ones((*by_log.shape[:-1], 1)), by_log], axis=-1)
