"""How each item's latent mean differs between groups of raters, or with a number such as age."""

from dataclasses import astuple, dataclass, replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...analysis.norms.result import Norms
from ...models.estimate import Estimate
from ..marks import dots, legend_below
from ..style import INK, LATENT, MUTED, RAW, Figure, heading, new_figure, short
from ..view import WHOLE, View
from .sides import Side

MOST_LISTED = 10
MOST_PAIRS = 3  # with more, each group is compared with the first alone, and no items are listed


@dataclass(frozen=True)
class Contrast:
    title: str
    unit: str
    items: Estimate
    overall: float | None

    def scaled(self, unit: float) -> "Contrast":
        items = Estimate(*(unit * values for values in astuple(self.items)))
        return replace(self, items=items, overall=self.overall and unit * self.overall)


def group_differences(norms: Norms, view: View = WHOLE) -> Figure:
    groups = norms.fit.groups
    assert groups is not None
    contrasts = [
        Contrast(
            f"{short(groups.names[g], 14)} − {short(groups.names[h], 14)}",
            "Latent difference",
            groups.differences[:, k],
            None if groups.overall is None else float(groups.overall.value[k]),
        )
        for k, (g, h) in enumerate(groups.pairs)
        if h == 0 or len(groups.pairs) <= MOST_PAIRS
    ]
    return _contrasts(Side(norms, "items", view), contrasts, len(groups.pairs) <= MOST_PAIRS)


def slopes(norms: Norms, view: View = WHOLE) -> Figure:
    assert norms.ratings.slopes is not None
    contrasts = []
    for column, fitted in zip(norms.ratings.slopes, norms.fit.all_slopes, strict=False):
        name, overall = short(str(column), 14), float(fitted.overall.value)
        unit = f"Change per unit of {name}"
        contrasts.append(Contrast(f"Slopes on {name}", unit, fitted.items, overall))
    return _contrasts(Side(norms, "items", view), contrasts, listed=len(contrasts) <= MOST_PAIRS)


def _contrasts(side: Side, contrasts: list[Contrast], listed: bool) -> Figure:
    contrasts = [contrast.scaled(side.unit) for contrast in contrasts]
    step = 2 if listed else 1
    figure, axes = new_figure(side.view, step * len(contrasts), 2 if listed else 3, height=2.9)
    for k, contrast in enumerate(contrasts):
        _all_items(axes[step * k], side, contrast)
        if listed:
            _largest(axes[step * k + 1], side, contrast)
    legend_below(figure, axes[0])
    return figure


def _all_items(ax: Axes, side: Side, contrast: Contrast) -> None:
    x, y = side["latent_M"], contrast.items.value
    clear = (contrast.items.lower > 0) | (contrast.items.upper < 0)
    level = f"{100 * side.norms.settings.level:g}%"
    dots(ax, x, y, RAW, shown=~clear, label="Could be zero")
    dots(ax, x, y, LATENT, shown=clear, label=f"{level} interval excludes zero")
    ax.axhline(0, color=MUTED, linewidth=0.7)
    if contrast.overall is not None:
        ax.axhline(contrast.overall, color=INK, linewidth=1, linestyle="--", label="Average item")
    side.selectable(ax, x, y)
    ax.set(xlabel="Latent mean", ylabel=contrast.unit)
    heading(ax, contrast.title)


def _largest(ax: Axes, side: Side, contrast: Contrast) -> None:
    """The selected items, and as many of the largest as there is room for, with their intervals."""
    items = contrast.items
    by_size = np.argsort(-np.abs(items.value), kind="stable")
    wanted = np.r_[np.array(side.selected, dtype=int), by_size]
    rows = pd.unique(wanted[side["N"][wanted] > 0])[:MOST_LISTED]
    rows = rows[np.argsort(-items.value[rows], kind="stable")]
    y = side.name_rows(ax, rows, room=18)
    ax.axvline(0, color=MUTED, linewidth=0.7)
    ax.hlines(y[rows], items.lower[rows], items.upper[rows], color=LATENT, linewidth=1.2)
    ax.plot(items.value[rows], y[rows], "o", color=LATENT, markersize=4)
    side.selectable(ax, items.value, y, named=False)
    ax.locator_params(axis="x", nbins=4)
    ax.set_xlabel(contrast.unit)
    heading(ax, "Selected and largest" if side.selected else "The largest")
