"""Thresholds that differ between raters, groups of them or items."""

import numpy as np
from matplotlib.axes import Axes

from ...analysis.norms.close_up import own_thresholds
from ...analysis.norms.result import Norms
from ...arrays import Floats
from ..style import LATENT, Figure, Kind, category_colours, new_figure, short
from ..view import WHOLE, View
from .latent import name_responses
from .sides import Side, name_room

MOST_BANDS = 150
MOST_NAMED = 12


def bands(norms: Norms, view: View = WHOLE, kind: Kind = "participants") -> Figure:
    """A band for each selected row or, with none selected, for a fair sample of them all."""
    side, own, typical = Side(norms, kind, view), _own(norms, kind), norms.fit.thresholds.value
    chosen = [row for row in side.selected if side["N"][row]][:MOST_NAMED]
    if not chosen and side.are_items and len(own) <= MOST_NAMED:
        chosen = np.flatnonzero(side["N"]).tolist()
    if chosen:
        names = [f"A typical {side.noun}", *(side.names[row] for row in chosen)]
        return _named_bands(norms, view, np.vstack([typical, own[chosen]]), names)
    rated = own[side["N"] > 0]
    # An item's place is its latent mean, so its thresholds differ only in their widths.
    order = np.argsort(
        np.ptp(rated, axis=1) if side.are_items else rated.mean(axis=1), kind="stable"
    )
    shown = order[np.linspace(0, len(order) - 1, min(len(order), MOST_BANDS)).round().astype(int)]
    figure, (ax,) = new_figure(view, height=3.8)
    on_scale = Side(norms, "items", view).on_scale
    _bands(ax, on_scale(rated[shown]), gap=0)
    which = f"{len(shown)} of {len(order):,} " if len(shown) < len(order) else ""
    top = "closest thresholds" if side.are_items else "highest ratings"
    ax.set(yticks=[], ylabel=f"{which}{side.noun}s, {top} at the top".capitalize())
    name_responses(figure, [ax], norms, on_scale(typical))
    return figure


def participant_styles(norms: Norms, view: View = WHOLE) -> Figure:
    side = Side(norms, "participants", view)
    figure, (ax,) = new_figure(view, height=3.8)
    width = np.where(side["N"] > 0, side.unit * np.ptp(_own(norms), axis=1), np.nan)
    side.scatter(ax, side["latent_M"], width, LATENT)
    ax.set(xlabel="Latent mean", ylabel="Lowest to highest threshold", ylim=(0, None))
    return figure


def group_thresholds(norms: Norms, view: View = WHOLE) -> Figure:
    groups = norms.fit.groups
    assert groups is not None
    assert groups.thresholds is not None
    return _named_bands(norms, view, groups.thresholds.value, list(groups.names))


def _own(norms: Norms, kind: Kind = "participants") -> Floats:
    own = own_thresholds(norms, kind)
    assert own is not None
    return own


def _named_bands(norms: Norms, view: View, cuts: Floats, names: list[str]) -> Figure:
    figure, (ax,) = new_figure(view, height=1.3 + 0.3 * len(names))
    cuts = Side(norms, "items", view).on_scale(cuts)
    _bands(ax, cuts, gap=0.12)
    ax.set_yticks(range(len(names)), [short(name, name_room(view)) for name in names])
    ax.tick_params(axis="y", length=0)
    name_responses(figure, [ax], norms, cuts[0])
    return figure


def _bands(ax: Axes, cuts: Floats, gap: float) -> None:
    """A band for each row of thresholds, from the top, coloured by the response given there."""
    low, high = np.quantile(cuts[:, 0], 0.02), np.quantile(cuts[:, -1], 0.98)
    low, high = low - 0.15 * (high - low) - 0.3, high + 0.15 * (high - low) + 0.3
    y = (np.arange(len(cuts))[:, None] + [-0.5, 0.5]).ravel()
    # Each colour is painted from its threshold to the right edge, so no seams show.
    starts = np.column_stack([np.full(len(cuts), low), cuts]).repeat(2, axis=0)
    for start, colour in zip(starts.T, category_colours(starts.shape[1]), strict=True):
        ax.fill_betweenx(y, np.minimum(start, high), high, color=colour, linewidth=0)
    for between in np.arange(len(cuts) - 1) + 0.5 if gap else ():
        ax.axhspan(between - gap, between + gap, color="white", linewidth=0)
    ax.set(xlim=(low, high), ylim=(len(cuts) - 0.5 - gap, gap - 0.5), xlabel="Latent scale")
    ax.spines["left"].set_visible(False)
