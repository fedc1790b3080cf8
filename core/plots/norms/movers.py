"""The items whose position changes most between raw and latent means."""

import numpy as np
from matplotlib.ticker import MaxNLocator

from ...analysis.norms.result import Norms
from ..marks import message
from ..style import LATENT, MUTED, RAW, SMALL, Figure, new_figure
from ..view import WHOLE, View
from .sides import Side, name_room

MOST_MOVERS = 12


def movers(norms: Norms, view: View = WHOLE) -> Figure:
    side = Side(norms, "items", view)
    # Differences that are only rounding error count as ties.
    raw, latent = side.table[["M", "latent_M"]].round(6).rank().to_numpy().T
    change = np.nan_to_num(np.abs(latent - raw))
    rows = np.argsort(-change, kind="stable")[: min(MOST_MOVERS, np.count_nonzero(change))]
    figure, (ax,) = new_figure(view, height=max(2.2, 1.1 + 0.19 * len(rows)))
    if not len(rows):
        message(ax, "Raw and latent means put the items in the same order.")
        return figure
    y = side.name_rows(ax, rows, name_room(view))
    ax.hlines(y[rows], raw[rows], latent[rows], color=MUTED, linewidth=1)
    ax.plot(raw, y, "o", color=RAW, markerfacecolor="white", markersize=5, label="By mean rating")
    ax.plot(latent, y, "o", color=LATENT, markersize=5, label="By latent mean")
    side.selectable(ax, latent, y, named=False)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.set_xlabel(f"Rank of {side.table['M'].count():,} (1 = lowest)")
    figure.legend(loc="outside upper right", ncols=2, fontsize=SMALL)
    return figure
