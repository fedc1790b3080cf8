"""A simulated questionnaire like the paper's: five scales of ten items, on five points."""

import numpy as np

from likertnorms.core.arrays import Ints
from likertnorms.core.models.questionnaire.person import ParticipantModel
from likertnorms.core.models.questionnaire.posterior import Population

REVERSED = np.array([5, 2, 4, 4, 3])  # of each scale's ten items, as in the IPIP
MEANS = [0, 0, 1, 0.5, 1]


def population(correlation: float, n_categories: int = 5) -> Population:
    """Traits of SD 1 that all correlate alike, and styles that vary about as much as real ones."""
    model, n_gaps = ParticipantModel(5, n_categories, symmetric=False), n_categories - 3
    covariance = np.diag([1] * 5 + [0.35**2, 0.22**2] + [0.55**2] * n_gaps)
    covariance[:5, :5] = correlation + (1 - correlation) * np.eye(5)
    covariance[7:, 7:] = 0.55**2 * (0.9 + 0.1 * np.eye(n_gaps))
    location = -0.5 if n_categories % 2 else -1
    return Population(model, np.array([*MEANS, 0.25, location] + [0.2] * n_gaps), covariance)


def asked(n_participants: int, n_items: int = 10) -> Ints:
    """Persons × scales × (plain, reversed) numbers of items."""
    back = REVERSED * n_items // 10
    return np.tile(np.column_stack([n_items - back, back]), (n_participants, 1, 1))
