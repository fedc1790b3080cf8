"""What the questionnaire's figures share: colours, names, and a chart of dots in rows."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ..style import FAINT, LATENT, PALETTE, RAW, short

MARKERS = "osD^v<>PXph*"
STYLE_COLOURS = {
    "midpoint": PALETTE[0],
    "extreme": PALETTE[5],
    "left": PALETTE[2],
    "right": PALETTE[1],
    "other": "#A4ABB2",
}
KIND_COLOURS = {"sum": RAW, "latent": LATENT, "latent_sigma": PALETTE[1]}


def kinds_shown(plain: bool) -> dict[str, str]:
    """The kinds of score to draw, with their names. The paper's model leaves the unit open."""
    both = {"latent": "Latent, paper's unit", "latent_sigma": "Latent, in σ"}
    return {"sum": "Sum scores"} | (both if plain else {"latent": "Latent"})


def name_rows(ax: Axes, names: Sequence[str]) -> None:
    """A named band for each row, from the top down."""
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0)
    for row in range(1, len(names)):
        ax.axhline(row - 0.5, color=FAINT, linewidth=0.7)


def row_dots(
    ax: Axes,
    x: ArrayLike,
    place: tuple[int, int],
    colour: str,
    label: str,
    ends: tuple[ArrayLike, ArrayLike] | None = None,
) -> None:
    """A dot in each row, with its interval. `place` says which of how many series this is."""
    which, n = place
    y = np.arange(np.size(x)) + (which - (n - 1) / 2) * min(0.24, 0.8 / n)
    if ends is not None:
        ax.hlines(y, *ends, color=colour, linewidth=1.1)
    ax.plot(x, y, MARKERS[which % len(MARKERS)], color=colour, markersize=4, label=label)


def pair_label(first: str, second: str) -> str:
    return f"{short(first, 17)}\n{short(second, 17)}"
