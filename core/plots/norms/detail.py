"""One item or rater close up: the responses, and the latent distribution that explains them."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from ...analysis.norms.close_up import item_cuts, participant_cuts, response_shares
from ...analysis.norms.result import Norms
from ...arrays import Floats
from ...words import counted, signed
from ..marks import message
from ..style import INK, RAW, SMALL, Figure, Kind, heading, new_figure, short
from ..view import WHOLE, View
from .latent import (
    FEW_CATEGORIES,
    cut_density,
    density_of,
    latent_axis,
    name_responses,
    response_marks,
)
from .sides import Side

MOST_DETAILS = 4


def detail(norms: Norms, view: View = WHOLE, kind: Kind = "items") -> Figure:
    """Two panels for each of the first few selected rows, or for one from the middle."""
    side = Side(norms, kind, view)
    featured = side.featured(examples=1, most=MOST_DETAILS)
    figure, axes = new_figure(view, 2 * len(featured), height=2.4)
    drawn, cuts = [], []
    for (row, name), left, right in zip(featured.items(), axes[::2], axes[1::2], strict=True):
        heading(left, short(name, int(max(28, 5.5 * view.width))))
        if not side["N"][row]:
            message(left, f"The model was fitted to no ratings of this {side.noun}.")
            right.set_axis_off()
            continue
        _responses(left, side, row)
        drawn.append(right)
        own = item_cuts(norms, row) if side.are_items else participant_cuts(norms, row)
        cuts.append(side.on_scale(own))
        _latent(right, side, row, cuts[-1])
    if drawn:
        # One range for all, so that they can be compared.
        limits = np.array([ax.get_xlim() for ax in drawn])
        for ax in drawn:
            ax.set_xlim(limits.min(), limits.max())
        name_responses(figure, drawn, norms, np.array(cuts))
    if len(side.selected) > MOST_DETAILS:
        rest = f"The first {MOST_DETAILS} of {len(side.selected):,} selected {side.noun}s"
        figure.suptitle(rest, size=SMALL)
    return figure


def _responses(ax: Axes, side: Side, row: int) -> None:
    scale = side.norms.ratings.scale
    values, shown = np.array(scale.values), np.arange(len(scale.values))
    if len(values) > FEW_CATEGORIES:  # a slider's many values are pooled, around a few of them
        even = np.linspace(values[0], values[-1], FEW_CATEGORIES)
        shown = np.unique(np.abs(even[:, None] - values).argmin(axis=1))
    nearest = np.abs(values[:, None] - values[shown]).round(9).argmin(axis=1)
    shares = response_shares(side.norms, side.row_of_rating == row)
    observed, predicted = (np.bincount(nearest, share) for share in shares)
    ax.bar(range(len(shown)), observed, color=RAW, alpha=0.6, label="Observed")
    ax.plot(predicted, "o-", markersize=4, linewidth=1, label="Predicted")
    marks = np.array(response_marks(scale))[shown]
    crowded = max(map(len, marks)) * len(marks) > 34
    ax.set_xticks(range(len(shown)), marks, rotation=90 if crowded else 0)
    pooled = ", to the nearest mark" if len(shown) < len(values) else ""
    ax.set_xlabel(counted(int(side["N"][row]), "rating") + pooled)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.locator_params(axis="y", nbins=5, steps=[1, 2, 5, 10])
    ax.set_ylim(0, 1.25 * max(observed.max(), predicted.max()))
    ax.legend(loc="upper center", ncols=2, borderaxespad=0, fontsize=SMALL)


def _latent(ax: Axes, side: Side, row: int, cuts: Floats) -> None:
    density = density_of(side, row)
    lower, upper = side["latent_M_lower"][row], side["latent_M_upper"][row]
    latent_axis(ax, np.r_[cuts, lower, upper], [density])
    peak = cut_density(ax, density, cuts)
    ax.plot([lower, upper], [-0.07 * peak] * 2, color=INK, linewidth=1.6)
    ax.plot(density.mean, -0.07 * peak, "o", color=INK, markersize=4)
    level = f"{100 * side.norms.settings.level:g}%"
    lines = [
        f"Latent {name} {signed(side[column][row])} ({level}: "
        f"{signed(side[column + '_lower'][row])} to {signed(side[column + '_upper'][row])})"
        for name, column in [("mean", "latent_M"), ("SD", "latent_SD")]
        if side.has(column)
    ]
    ax.set_xlabel("\n".join(lines), size=SMALL)
    ax.set_yticks([])
    ax.spines["left"].set_visible(False)
