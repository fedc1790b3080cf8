"""Simulated experiments with known effects, and the bundled example."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..arrays import Floats

EXAMPLE_NAME = "simulated_sentences.csv"
EXAMPLE_ABOUT = (
    "A simulated experiment: 48 made-up raters judge how natural 24 sentences are, from 1 to 7. "
    "Each sentence is common or rare in its wording, and fits or clashes with its context."
)


def latin_square(raters: int, items: int, **factors: tuple[str, ...]) -> pd.DataFrame:
    """Everyone rates every item once, in a condition that rotates from rater to rater."""
    rater, item = np.divmod(np.arange(raters * items), items)
    shape = [len(levels) for levels in factors.values()]
    places = np.unravel_index((rater + item) % np.prod(shape), shape)
    ids = {
        "participant": np.char.mod("p%03d", rater + 1),
        "item": np.char.mod("s%03d", item + 1),
    }
    pairs = zip(factors.items(), places, strict=True)
    return pd.DataFrame(ids | {name: np.array(levels)[place] for (name, levels), place in pairs})


def varying(
    rng: np.random.Generator, level: ArrayLike, columns: Floats, sds: Sequence[float]
) -> Floats:
    """What independent random effects on these columns add to each rating, at its level."""
    index, levels = pd.factorize(np.asarray(level))
    return np.sum(columns * rng.normal(0, sds, (len(levels), columns.shape[1]))[index], axis=1)


def example_frame() -> pd.DataFrame:
    """Two effects that add on the latent scale, but seem to interact near the scale's ceiling."""
    rng = np.random.default_rng(3)
    frame = latin_square(48, 24, wording=("common", "rare"), context=("clashes", "fits"))
    common = np.where(frame["wording"] == "common", 1, -1)
    fits = np.where(frame["context"] == "fits", 1, -1)
    columns = np.column_stack([np.ones(len(frame)), common, fits, common * fits])
    latent = 1.1 + 0.5 * common + 0.7 * fits + rng.normal(size=len(frame))
    latent += varying(rng, frame["participant"], columns, (0.6, 0.2, 0.25, 0.1))
    latent += varying(rng, frame["item"], columns, (0.4, 0.15, 0.2, 0.1))
    frame["order"] = rng.permuted(np.tile(np.arange(1, 25), (48, 1)), axis=1).ravel()
    latent += 0.012 * (frame["order"].to_numpy() - 12.5)
    frame["rating"] = np.searchsorted([-1.9, -1.2, -0.6, -0.1, 0.45, 1.1], latent) + 1
    return frame.sort_values(["participant", "order"], ignore_index=True)


def example_csv() -> bytes:
    return example_frame().to_csv(index=False, lineterminator="\n").encode()
