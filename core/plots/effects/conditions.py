"""The conditions' responses, and their means on the raw and the latent scale."""

from collections.abc import Sequence
from itertools import islice
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from ...analysis.effects.profiles import Profile, profiles, response_shares, shown_interactions
from ...analysis.effects.result import Effects
from ...settings.effects_formula import Product
from ..marks import key_below
from ..style import MUTED, PALETTE, SMALL, Figure, category_colours, heading, new_figure, short
from ..view import View

MOST_ROWS, MOST_KEYS = 6, 11
SLANTED: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
MARKERS = "osD^vPX"


def responses(effects: Effects, view: View) -> Figure:
    names, observed, predicted = response_shares(effects)
    labels = effects.ratings.scale.labels
    figure, (ax,) = new_figure(view, height=1.2 + 0.42 * len(names))
    colours, rows = category_colours(len(labels)), np.arange(len(names))
    for shares, shift, name in (observed, -0.2, "observed"), (predicted, 0.2, "predicted"):
        starts, edge = shares.cumsum(axis=1) - shares, 0.4 * (len(labels) <= MOST_KEYS)
        for start, share, colour in zip(starts.T, shares.T, colours, strict=True):
            ax.barh(rows + shift, share, 0.36, start, color=colour, edgecolor="white", lw=edge)
        for row in rows:
            ax.text(1.01, row + shift, name, va="center", color=MUTED, size=SMALL - 1)
    ax.set_yticks(rows, [short(name, int(5 * view.width)) for name in names])
    ax.set(xlim=(0, 1), ylim=(len(names) - 0.5, -0.5), xlabel="Share of the ratings")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    keys = np.unique(np.linspace(0, len(labels) - 1, MOST_KEYS).round().astype(int))
    key_below(
        figure, [Patch(color=tuple(colours[k])) for k in keys], [short(labels[k]) for k in keys]
    )
    return figure


def interactions(effects: Effects, view: View) -> Figure:
    return _raw_beside_latent(effects, shown_interactions(effects), view)


def main_effects(effects: Effects, view: View) -> Figure:
    terms = [term for term in effects.fit.model.formula.fixed if len(term) == 1]
    return _raw_beside_latent(effects, terms, view)


def _raw_beside_latent(effects: Effects, terms: Sequence[Product], view: View) -> Figure:
    rows = list(islice((x for term in terms for x in profiles(effects, term)), MOST_ROWS))
    figure, axes = new_figure(view, 2 * len(rows), height=3 if len(rows) == 1 else 2.2)
    for profile, raw, latent in zip(rows, axes[::2], axes[1::2], strict=True):
        _profile(profile, raw, latent)
        where = f" ({short(profile.within)})" if profile.within else ""
        heading(raw, "Raw means" + where)
        heading(latent, "Latent means" + where)
        raw.set_ylabel("Mean rating")
        latent.set_ylabel("Latent mean")
        # One range for all rows, so that the effects' sizes can be compared.
        if raw is not axes[0]:
            raw.sharey(axes[0])
            latent.sharey(axes[1])
    axes[0].autoscale(axis="y")
    axes[1].autoscale(axis="y")
    return figure


def _profile(profile: Profile, raw: Axes, latent: Axes) -> None:
    for n, line in enumerate(profile.lines):
        style: dict[str, Any] = {
            "color": PALETTE[n],
            "marker": MARKERS[n],
            "markersize": 4.5,
            "linewidth": 1.3,
        }
        mean, lower, upper = (line.latent[name] for name in ("estimate", "lower", "upper"))
        dodge = 0.05 * (n - (len(profile.lines) - 1) / 2) if profile.ticks else 0
        raw.plot(line.raw_x + dodge, line.raw, **style)
        if profile.ticks:
            latent.errorbar(line.x + dodge, mean, [mean - lower, upper - mean], **style)
        else:
            latent.plot(line.x, mean, color=PALETTE[n], linewidth=1.3)
            latent.fill_between(line.x, lower, upper, color=PALETTE[n], alpha=0.15, linewidth=0)
    if profile.by:
        names = [short(line.name, 18) for line in profile.lines]
        raw.legend(
            raw.get_lines(), names, title=short(profile.by), fontsize=SMALL, title_fontsize=SMALL
        )
    for ax in raw, latent:
        ax.set_xlabel(short(profile.along, 40))
        ax.margins(y=0.12)
        if n := len(profile.ticks):
            places, crowded = range(0, n, ceil(n / 20)), sum(map(len, profile.ticks)) > 36
            slant = SLANTED if crowded else {}
            ax.set_xticks(places, [short(profile.ticks[k], 18) for k in places], **slant)
            ax.set_xlim(-0.35, n - 0.65)
