"""Raw and latent statistics against each other: the norming paper's figure 12, a to d."""

from collections.abc import Callable
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes

from ...analysis.norms.result import Norms
from ...arrays import Floats
from ...models.ep.unequal import UnequalFit
from ..marks import message, trend
from ..style import INK, LATENT, MUTED, RAW, Figure, Kind, heading, new_figure
from ..view import WHOLE, View
from .sides import ALL_NAMED, Side

Panel = Callable[[Axes, Side], None]


def mean_sd(norms: Norms, view: View = WHOLE, kind: Kind = "items") -> Figure:
    """Raw means and SDs and, where the model has latent SDs, the latent ones beside them."""
    side = Side(norms, kind, view)
    if not side.has("latent_SD"):
        return single(raw_mean_sd, norms, view, kind)
    figure, (raw, latent) = new_figure(view, panels=2)
    raw_mean_sd(raw, side)
    latent_mean_sd(latent, side)
    heading(raw, "Raw ratings")
    heading(latent, "Latent scale")
    return figure


def single(panel: Panel, norms: Norms, view: View = WHOLE, kind: Kind = "items") -> Figure:
    """A figure with one of the panels below."""
    figure, (ax,) = new_figure(view, height=float(np.clip(0.6 * view.width, 3, 3.8)))
    panel(ax, Side(norms, kind, view))
    return figure


def raw_mean_sd(ax: Axes, side: Side) -> None:
    mean, sd = side["M"], side["SD"]
    if np.isnan(sd).all():
        return message(ax, f"No {side.noun} has two ratings, so there is no SD to show.")
    side.scatter(ax, mean, sd, RAW)
    if len(mean) > ALL_NAMED:
        trend(ax, mean, sd)
    # The whole scale, so that its ends are seen to squeeze the SDs.
    scale = side.norms.ratings.scale.values
    ax.update_datalim([(scale[0], 0), (scale[-1], 0)])
    ax.set(xlabel="Mean rating", ylabel="SD of the ratings")


def latent_mean_sd(ax: Axes, side: Side) -> None:
    mean, sd = side["latent_M"], side["latent_SD"]
    side.scatter(ax, mean, sd, LATENT)
    if len(mean) > ALL_NAMED:
        trend(ax, mean, sd)
    ax.set(xlabel="Latent mean", ylabel="Latent SD")
    _latent_sd_axis(ax, side)


def means(ax: Axes, side: Side) -> None:
    _latent_against_raw(ax, side, side["M"], side["latent_M"])
    ax.set(xlabel="Mean rating", ylabel="Latent mean")


def sds(ax: Axes, side: Side) -> None:
    _latent_against_raw(ax, side, side["SD"], side["latent_SD"])
    ax.set(xlabel="SD of the ratings", ylabel="Latent SD")
    _latent_sd_axis(ax, side)


def _latent_against_raw(ax: Axes, side: Side, raw: Floats, latent: Floats) -> None:
    side.scatter(ax, raw, latent, LATENT)
    trend(ax, raw, latent, label="LOWESS")
    known = np.isfinite(raw + latent)
    x, y = raw[known], latent[known]
    if len(x) > 2 and min(np.ptp(x), np.ptp(y)) > 1e-9:
        ends, r = np.array([x.min(), x.max()]), np.corrcoef(x, y)[0, 1]
        line = y.mean() + r * y.std() / x.std() * (ends - x.mean())
        ax.plot(ends, line, "--", color=MUTED, linewidth=0.9, label=f"Straight line, r = {r:.3f}")
        ax.legend(loc="lower right")


def _latent_sd_axis(ax: Axes, side: Side) -> None:
    """From zero, so that slight differences look slight."""
    ax.set_ylim(0, 1.06 * np.nanmax(side["latent_SD"]))
    caution_about_sds(ax, side)


def caution_about_sds(ax: Axes, side: Side) -> None:
    """Say so, above the points, if the differences between items' latent SDs are only noise."""
    fit = side.norms.fit
    if not (side.are_items and isinstance(fit, UnequalFit)) or fit.sds_told_apart:
        return
    ax.set_ylim(0, 1.3 * ax.get_ylim()[1])
    caution = "These data can't tell the items' latent SDs apart. Don't rank items by them."
    box = {"facecolor": "#FFF3D6", "linewidth": 0, "boxstyle": "round,pad=0.4"}
    ax.text(
        0.5,
        0.97,
        fill(caution, 40),
        transform=ax.transAxes,
        ha="center",
        va="top",
        color=INK,
        bbox=box,
    )
