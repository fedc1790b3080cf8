"""A planned questionnaire's answers, with a known truth. No model of ours assumes this process.

People differ in how far they stretch the response scale, in their lean towards one end, in their
liking for the middle and in their noise. The lean is skewed, and items differ in their own noise.
"""

from string import ascii_uppercase

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..data.questionnaire.key import Key, KeyRow
from ..settings import SimulationSettings

TRAIT_MEAN = 0.3
DIFFICULTY_SD = 0.5
LOADINGS = (0.7, 1.3)
ITEM_NOISE_SD = 0.15  # of its logarithm, like the next three
STRETCH_SD, MIDDLE_SD, NOISE_SD = 0.35, 0.3, 0.2
LEAN_SD = 0.3
SPREAD = 1.5  # the SD of the answers' latent values, roughly


def simulated_key(settings: SimulationSettings) -> Key:
    plain = settings.scale_items - settings.reversed_items
    return Key.of(
        KeyRow(f"{scale}{number}{'r' * (number > plain)}", scale, number > plain)
        for scale in ascii_uppercase[: settings.scales]
        for number in range(1, settings.scale_items + 1)
    )


def simulate_answers(
    settings: SimulationSettings, repeat: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row per person: their ID and answers; and their traits, which are standard normal."""
    rng, key = np.random.default_rng([settings.seed, repeat]), simulated_key(settings)
    n, n_items, k = settings.participants, len(key.items), settings.categories
    shared = np.sqrt(settings.trait_correlation) * rng.normal(size=(n, 1))
    traits = shared + np.sqrt(1 - settings.trait_correlation) * rng.normal(
        size=(n, settings.scales)
    )
    style = settings.style_strength * rng.normal(size=(3, n, 1))
    lean = settings.style_strength * LEAN_SD * (rng.gamma(4, 0.5, (n, 1)) - 2)
    cuts = SPREAD * ndtri(np.arange(1, k) / k)
    # The innermost thresholds move, and those beyond them keep their distances.
    inner = np.sign(cuts) * np.abs(cuts[cuts != 0]).min()
    cuts = (cuts + inner * np.expm1(MIDDLE_SD * style[0])) * np.exp(STRETCH_SD * style[1]) - lean
    keyed = TRAIT_MEAN + traits[:, key.scale] * rng.uniform(*LOADINGS, n_items)
    keyed -= rng.normal(0, DIFFICULTY_SD, n_items)
    noise = np.exp(NOISE_SD * style[2]) * rng.lognormal(0, ITEM_NOISE_SD, n_items)
    latent = rng.normal(np.where(key.reverse, -keyed, keyed), noise)
    answers = pd.DataFrame(1 + np.sum(latent[..., None] > cuts[:, None], axis=2), columns=key.items)
    answers.insert(0, "participant", [f"p{number}" for number in range(1, n + 1)])
    return answers, pd.DataFrame(traits, columns=key.scales)
