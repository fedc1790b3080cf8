import numpy as np
import pandas as pd
import pytest

from likertnorms.core.runs.effects import fit_effects
from likertnorms.core.simulation.effects import example_frame, latin_square, varying


@pytest.fixture(scope="session")
def study():
    """A 2 × 2 Latin square in which a is worth 0.8, with features of its raters and items."""

    def study(raters=16, items=16, seed=0, noise=lambda frame: 1, cuts=(-1.3, -0.4, 0.3, 1.2)):
        rng = np.random.default_rng(seed)
        frame = latin_square(raters, items, a=("x", "y"), b=("u", "v"))
        rater, item = (pd.factorize(frame[role])[0] for role in ("participant", "item"))
        frame["group"] = np.where(rater < raters / 2, "L1", "L2")
        frame["length"] = rng.integers(3, 40, items)[item]
        a = np.where(frame["a"] == "x", 1, -1)
        latent = 0.4 * a + noise(frame) * rng.normal(size=len(frame))
        for level in rater, item:
            latent += varying(rng, level, np.column_stack([a * a, a]), (0.5, 0.3))
        return frame.assign(rating=np.searchsorted(cuts, latent) + 1)

    return study


@pytest.fixture(scope="session")
def example():
    return fit_effects(example_frame(), predictor=["wording", "context"])
