"""A simulated questionnaire, for trying things out. No real person answered it."""

import numpy as np
import pandas as pd

from ..data.questionnaire.key import guess_key

EXAMPLE_NAME = "answers.csv"
EXAMPLE_ABOUT = (
    "Simulated: 600 people answer 32 items about four traits. The two sites have the same traits, "
    "but people in the south tend to agree with anything."
)
SCALES = ("calm", "curious", "sociable", "tidy")
MEANS = (0.1, 0.6, 0.0, 0.3)
CORRELATIONS = ((1, 0.1, 0.45, 0.3), (0.1, 1, 0.35, 0), (0.45, 0.35, 1, 0.1), (0.3, 0, 0.1, 1))
REVERSED = (False, True, False, False, False, False, True, False)  # each scale's items


def example_answers() -> pd.DataFrame:
    """A row per person: `participant`, `site`, and items such as calm_1 and calm_2r, 1 to 5."""
    rng, n = np.random.default_rng(5), 600
    south = np.arange(n) % 2 == 1
    # Each northerner has a twin in the south, so that the sites differ in style alone.
    traits = rng.multivariate_normal(MEANS, CORRELATIONS, n // 2, method="cholesky").repeat(
        2, axis=0
    )
    sigma = rng.lognormal(-0.1, 0.35, n)
    widths = rng.lognormal(0.1, 0.55, (n, 1)) * rng.lognormal(0, 0.15, (n, 2))
    centre = rng.normal(np.where(south, -0.5, 0.2), 0.3)
    half = np.full(n, 0.5)
    thresholds = np.column_stack([-half - widths[:, 0], -half, half, half + widths[:, 1]])
    columns = {
        "participant": [f"p{number:03}" for number in range(1, n + 1)],
        "site": np.where(south, "south", "north"),
    }
    for scale, trait in zip(SCALES, traits.T, strict=True):
        for number, reverse in enumerate(REVERSED, 1):
            latent = rng.normal(-trait if reverse else trait, sigma) - centre
            answers = pd.Series(1 + (latent[:, None] > thresholds).sum(axis=1), dtype="Int64")
            columns[f"{scale}_{number}{'r' * reverse}"] = answers.mask(rng.random(n) < 0.01)
    return pd.DataFrame(columns)


def example_key() -> pd.DataFrame:
    return guess_key(list(example_answers().columns), {}).to_frame()
