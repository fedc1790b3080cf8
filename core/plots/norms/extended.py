"""Figures of what goes beyond one study's norms: its anchors, and its correlations."""

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...analysis.norms.correlations import Correlations, Pair
from ...analysis.norms.review import ReviewedNorms
from ...words import signed
from ..marks import MOST_NAMES, dots, label_points, legend_below, message, trend
from ..registry import Plot
from ..style import ACCENT, INK, LATENT, MUTED, RAW, SMALL, Figure, heading, new_figure, short
from ..view import WHOLE, View
from .sides import Side

MOST_IN_MATRIX = 14
MOST_WITH_BARS = 60  # anchors


def anchors(norms: ReviewedNorms, view: View = WHOLE) -> Figure:
    anchoring, side = norms.anchoring, Side(norms, "items", view)
    assert anchoring is not None
    figure, (ax,) = new_figure(view, height=3.6)
    table, drifted = anchoring.anchors, anchoring.drifted
    old, new = table["published_latent_M"].to_numpy(), table["new_latent_M"].to_numpy()
    ax.axline((old.mean(),) * 2, slope=1, color=MUTED, linewidth=0.8, linestyle="--")
    if len(old) <= MOST_WITH_BARS:
        ends = old + table["drift_lower"], old + table["drift_upper"]
        ax.vlines(old, *ends, colors=np.where(drifted, ACCENT, LATENT).tolist(), linewidth=0.8)
    dots(ax, old, new, shown=~drifted, label="Anchor")
    if drifted.any():
        ax.plot(old[drifted], new[drifted], "s", color=ACCENT, markersize=5, label="Drifted")
        first = np.flatnonzero(drifted)[:MOST_NAMES]
        label_points(ax, old[first], new[first], [side.names[row] for row in anchoring.rows[first]])
        legend_below(figure, ax)
    x, y = np.full((2, len(norms.items)), np.nan)
    x[anchoring.rows], y[anchoring.rows] = old, new
    side.selectable(ax, x, y)
    ax.set(xlabel="Published latent mean", ylabel="From this study's ratings")
    return figure


def pair(found: Pair, view: View = WHOLE) -> Figure:
    """Raw beside latent. Two joined columns have no latent values, and so get one panel."""
    side, ours = Side(found.norms, "items", view), set(found.dimensions) & set(found.latent)
    panels = [("raw_", "mean rating", found.raw, RAW)] if ours else []
    panels.append(("", "latent mean", found.latent, LATENT))
    figure, axes = new_figure(view, len(panels))
    for ax, (prefix, unit, frame, colour) in zip(axes, panels, strict=True):
        y, x = frame.to_numpy(float).T
        if not np.isfinite(x + y).any():
            message(ax, "No item has both values.")
            continue
        side.scatter(ax, x, y, colour)
        trend(ax, x, y)
        names = [short(name) + (f" ({unit})" if name in ours else "") for name in frame]
        ax.set(ylabel=names[0], xlabel=names[1])
        _correlation(ax, found.row, prefix)
    return figure


def _correlation(ax: Axes, row: pd.Series, prefix: str) -> None:
    if np.isfinite(row.get(f"{prefix}r", np.nan)):
        r, lower, upper = (signed(row[prefix + name]) for name in ("r", "lower", "upper"))
        heading(ax, f"r = {r} ({lower} to {upper}), n = {row[prefix + 'n']:,}")


def matrix(correlations: Correlations, view: View = WHOLE) -> Figure:
    """The lower triangle has the latent means' correlations, and the upper the raw means'."""
    names = correlations.names[:MOST_IN_MATRIX]
    n, place = len(names), {name: k for k, name in enumerate(names)}
    r, table = np.full((n, n), np.nan), correlations.table
    table = table[table["first"].isin(names) & table["second"].isin(names)]
    first, second = (table[end].map(place).to_numpy(int) for end in ("first", "second"))
    r[second, first], r[first, second] = table["r"], table["raw_r"]
    figure, (ax,) = new_figure(view, height=1.3 + 0.36 * n)
    colours = mpl.colormaps["RdBu"].with_extremes(bad="white")
    ax.pcolormesh(r, cmap=colours, vmin=-1.15, vmax=1.15, edgecolors="white", linewidth=1.5)
    size = min(SMALL, 15 * view.width / (n + 3))
    for y, x in np.argwhere(np.isfinite(r)):
        ink = "white" if abs(r[y, x]) > 0.7 else INK
        ax.text(x + 0.5, y + 0.5, signed(r[y, x]), ha="center", va="center", color=ink, size=size)
    labels, at = [short(name, 16) for name in names], np.arange(n) + 0.5
    crowded = max(map(len, labels)) * n > 9 * view.width
    ax.set_xticks(at, labels, rotation=35 * crowded, ha="right" if crowded else "center")
    ax.set_yticks(at, labels)
    ax.invert_yaxis()
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    rest = f" (the first {n} columns)" if n < len(correlations.names) else ""
    heading(ax, f"Latent means below, raw means above{rest}")
    return figure


ANCHORS: Plot[ReviewedNorms] = Plot(
    "anchors",
    "The anchors",
    "Each dot is an item in both studies. One far from the line has drifted.",
    "Scatter plot of each anchor's new latent mean against its published one, with intervals.",
    anchors,
    lambda norms: norms.anchoring is not None,
)
PAIR: Plot[Pair] = Plot(
    "correlation",
    "Two columns against each other",
    "Each dot is an item. A curve that only the raw means show comes from the response scale.",
    "Scatter plots of one column against another, with raw means and with latent means.",
    pair,
)
MATRIX: Plot[Correlations] = Plot(
    "correlations",
    "Correlations over the items",
    "Each pair is correlated over the items that have both values.",
    "Matrix of correlations, with those of latent means below the diagonal and of raw means above.",
    matrix,
    lambda correlations: len(correlations.names) > 2,
)
