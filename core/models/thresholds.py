"""Threshold structures: which categories a model has, and τ = Tα for its free parameters α."""

import numpy as np

from ..arrays import Bools, Floats
from ..findings import InputError, Remedy


def modelled_categories(used: Bools, structure: str) -> Bools:
    """The categories that get a region of the latent scale.

    A category that nobody chose has no width of its own to estimate. It keeps its place where the
    structure ties its width to another category's.
    """
    places = np.flatnonzero(used)
    if len(places) < 2:
        raise InputError(
            "constant_ratings",
            "Every rating is the same, so there is nothing to model. "
            "Check that the right column is read as the rating.",
        )
    if structure == "flexible" or len(places) == 2:
        return used
    if structure == "equidistant":
        return np.ones_like(used)
    if not places[0] < (len(used) - 1) / 2 < places[-1]:
        raise InputError(
            "one_sided_ratings",
            "Symmetric thresholds need ratings on both sides of the scale's middle.",
            remedies=[Remedy("Use flexible thresholds", {"thresholds": "flexible"})],
        )
    return used | used[::-1]


def structure_matrix(n_thresholds: int, structure: str) -> Floats:
    """T, with a row per threshold."""
    if structure == "flexible" or n_thresholds <= 2:
        return np.eye(n_thresholds)
    centre = np.ones(n_thresholds)
    if structure == "equidistant":
        return np.column_stack([centre, np.arange(n_thresholds)])
    identity = np.eye(n_thresholds)
    return np.column_stack([centre, (identity[::-1] - identity)[:, : n_thresholds // 2]])
