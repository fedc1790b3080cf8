"""Marks that several figures share, each legible with a handful of points and with 50,000."""

from collections.abc import Sequence
from math import ceil
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Bbox
from numpy.typing import ArrayLike
from statsmodels.nonparametric.smoothers_lowess import lowess  # statsmodels.api is slow to import

from ..arrays import Bools, Floats
from .style import ACCENT, INK, LATENT, MUTED, SMALL, Figure, short

MOST_NAMES = 20
MOST_VECTOR_MARKS = 5_000  # beyond this, an SVG or PDF holds the marks as a picture
_SMOOTHED_POINTS = 600


def dots(
    ax: Axes,
    x: ArrayLike,
    y: ArrayLike,
    colour: str = LATENT,
    shown: Bools | None = None,
    label: str = "",
) -> None:
    """Dots that get smaller and fainter as they get more numerous, `shown` or not."""
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    # Raw statistics of a few ratings coincide, and it is the distinct spots that need room.
    spots = np.unique((x + 1j * y).round(9))
    crowd = np.log10(max(len(spots), 1))
    ax.plot(
        x if shown is None else np.where(shown, x, np.nan),
        y,
        linestyle="none",
        marker="o",
        markersize=np.interp(crowd, [1, 2.5, 3.5, 4.7], [6, 4, 2.6, 1.5]),
        markeredgewidth=0,
        alpha=float(np.interp(np.log10(max(len(x), 1)), [1, 2.5, 3.5, 4.7], [0.9, 0.6, 0.4, 0.18])),
        color=colour,
        rasterized=len(x) > MOST_VECTOR_MARKS,
        label=label,
    )


def smooth(x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    """The LOWESS curve of y on x; empty where there are too few distinct points for one."""
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    known = np.isfinite(x) & np.isfinite(y)
    order = np.argsort(x[known], kind="stable")
    x, y = x[known][order], y[known][order]
    if len(np.unique(x.round(9))) < 6:
        return x[:0], y[:0]
    # LOWESS is quadratic in the points. Means of equally large runs of them give the same curve.
    n = len(x)
    run = np.arange(n) * min(n, _SMOOTHED_POINTS) // n
    x, y = (np.bincount(run, values) / np.bincount(run) for values in (x, y))
    x = x.round(9)  # so that ties stay ties
    # More points allow a narrower window, but it must reach past a tie such as the floor.
    at, tied = np.unique(x, return_counts=True)
    span = max(np.interp(np.log10(n), [1, 2, 3.5], [0.9, 0.5, 0.15]), (2 * tied.max() + 4) / len(x))
    # Between ties a window can hold a single x, which fits no line: those points are left out.
    with np.errstate(invalid="ignore", divide="ignore"):
        curve = lowess(y, x, frac=min(span, 1), it=0, xvals=at, is_sorted=True)
    return at[np.isfinite(curve)], curve[np.isfinite(curve)]


def trend(ax: Axes, x: ArrayLike, y: ArrayLike, colour: str = INK, label: str = "") -> None:
    at, curve = smooth(x, y)
    if len(at):
        ax.plot(at, curve, color=colour, linewidth=1.3, label=label)


def name_points(
    ax: Axes, x: ArrayLike, y: ArrayLike, rows: Sequence[int], names: Sequence[str] | None
) -> None:
    """Highlight these rows' points and, given a name for every row, name the first of them."""
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    chosen = np.asarray(rows, dtype=int)
    chosen = chosen[np.isfinite(x[chosen]) & np.isfinite(y[chosen])]
    few = len(chosen) <= MOST_NAMES
    ax.plot(
        x[chosen],
        y[chosen],
        linestyle="none",
        marker="D",
        markersize=5.5 if few else 3,
        color=ACCENT,
        markeredgecolor="white",
        markeredgewidth=0.7 if few else 0.2,
        rasterized=len(chosen) > MOST_VECTOR_MARKS,
        zorder=4,
    )
    if names is not None:
        named = chosen[:MOST_NAMES]
        label_points(ax, x[named], y[named], [names[row] for row in named])


def label_points(ax: Axes, x: Floats, y: Floats, names: Sequence[str]) -> None:
    if len(names):
        ax.add_artist(_Labels(ax, x, y, names))


def legend_below(figure: Figure, ax: Axes) -> None:
    """One panel's labels, if it has any, for the whole figure."""
    handles, labels = ax.get_legend_handles_labels()
    if labels:
        key_below(figure, handles, labels)


def key_below(figure: Figure, handles: Sequence[Artist], labels: Sequence[str]) -> int:
    """A legend in as many columns as fit. Returns its number of rows."""
    each = 0.42 + 0.058 * max(map(len, labels))  # inches
    columns = max(1, int(figure.get_figwidth() / each))
    spacing: dict[str, Any] = {"handlelength": 1.6, "handletextpad": 0.4, "columnspacing": 1}
    legend = figure.legend(
        handles, labels, loc="outside lower center", ncols=columns, fontsize=SMALL, **spacing
    )
    for key in legend.get_lines():  # crowded dots are too small and faint to read as a key
        key.set(markersize=max(key.get_markersize(), 4.5), alpha=1)
    return ceil(len(labels) / columns)


def message(ax: Axes, text: str) -> None:
    """Say why a panel has nothing to show."""
    ax.set_axis_off()
    ax.text(0.5, 0.5, fill(text, 38), transform=ax.transAxes, ha="center", va="center", color=MUTED)


class _Labels(Artist):
    """Names beside their points. They are placed when drawn, as only then are sizes known."""

    zorder = 5
    _OFFSETS = tuple(  # in points, nearest first
        (side * dx, up * dy)
        for dx, dy in [(5, 6), (7, 0), (8, 16), (12, 27), (16, 38), (20, 49)]
        for up in (1, -1)
        for side in (1, -1)
    )

    def __init__(self, ax: Axes, x: Floats, y: Floats, names: Sequence[str]):
        super().__init__()
        self.set_in_layout(False)
        self.panel = ax
        self.labels = [
            Annotation(
                short(name, int(np.clip(6 * ax.figure.bbox.width / ax.figure.dpi, 20, 44))),
                point,
                (0, 0),
                textcoords="offset points",
                va="center",
                size=SMALL,
                color=INK,
                bbox={"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.8},
                arrowprops={"arrowstyle": "-", "color": MUTED, "linewidth": 0.5, "shrinkA": 0},
            )
            for name, point in zip(names, zip(x, y, strict=True), strict=True)
        ]
        for label in self.labels:
            label.axes = ax
            label.set_figure(ax.figure)

    def get_children(self) -> list[Artist]:
        return list(self.labels)

    def draw(self, renderer: RendererBase) -> None:
        point, room = self.panel.figure.dpi / 72, self.panel.bbox
        anchors = self.panel.transData.transform([label.xy for label in self.labels])
        taken = [Bbox([anchor, anchor]).padded(3 * point) for anchor in anchors]
        fixed = filter(None, [self.panel.get_legend(), *self.panel.texts])
        taken += [artist.get_window_extent(renderer).padded(3 * point) for artist in fixed]
        for label, (x, y) in zip(self.labels, anchors, strict=True):
            label.update_positions(renderer)
            width, height = np.add(Text.get_window_extent(label, renderer).size, point)
            for dx, dy in self._OFFSETS:
                left = x + dx * point - (width if dx < 0 else 0)
                box = Bbox.from_bounds(left, y + dy * point - height / 2, width, height)
                inside = room.contains(*box.p0) and room.contains(*box.p1)
                if inside and not box.count_overlaps(taken):
                    taken.append(box)
                    label.set(position=(dx, dy), horizontalalignment="left" if dx > 0 else "right")
                    label.draw(renderer)
                    break
