"""Groups' differences and predictors' coefficients beside those of sums, and the items."""

import numpy as np
import pandas as pd

from ...analysis.questionnaire.items import LEAST_ITEM_REST
from ...analysis.questionnaire.result import Scores
from ..marks import legend_below
from ..style import LATENT, MUTED, PALETTE, RAW, Figure, heading, new_figure, short
from ..view import View
from .marks import name_rows, row_dots

MOST_ROWS = 20
MOST_NAMED = 12  # flagged items


def group_differences(scores: Scores, view: View) -> Figure:
    table = scores.group_differences
    assert table is not None
    pair = [
        f"{short(str(b), 14)} − {short(str(a), 14)}"
        for a, b in table[["first", "second"]].to_numpy()
    ]
    return _beside_sums(table.assign(term=pair), "d", "d, in within-group SDs", view)


def coefficients(scores: Scores, view: View) -> Figure:
    assert scores.coefficients is not None
    table = scores.coefficients.assign(term=[short(x, 30) for x in scores.coefficients["term"]])
    return _beside_sums(table, "beta", "Standardised coefficient", view)


def _beside_sums(whole: pd.DataFrame, column: str, label: str, view: View) -> Figure:
    table = whole.sort_values("p", kind="stable").head(MOST_ROWS).sort_index()
    figure, (ax,) = new_figure(view, height=1.2 + 0.38 * len(table))
    ax.axvline(0, color=MUTED, linewidth=0.7)
    series = ((f"sum_{column}", RAW, "Sum scores"), (column, LATENT, "Latent"))
    for n, (name, colour, legend) in enumerate(series):
        ends = table[f"{name}_lower"], table[f"{name}_upper"]
        row_dots(ax, table[name], (n, len(series)), colour, legend, ends)
    names = [short(scale, 17) for scale in table["scale"]]
    if whole["term"].nunique() == 1:
        heading(ax, whole["term"].iloc[0])
    else:
        names = [f"{name}\n{term}" for name, term in zip(names, table["term"], strict=True)]
    name_rows(ax, names)
    some = f" (the {len(table)} clearest of {len(whole):,})" if len(table) < len(whole) else ""
    ax.set_xlabel(label + some)
    legend_below(figure, ax)
    return figure


def items(scores: Scores, view: View) -> Figure:
    table, row = scores.items, scores.responses.key.scale
    flagged = (table["flags"] != "").to_numpy()
    titles = {"item_rest_r": "Item–rest r", "difficulty": "Difficulty", "loading": "Loading"}
    columns = list(titles)[: 1 if scores.plain else 3]
    wide = view.width >= 6
    room = View(width=max(view.width, 7.3)) if wide else view
    height = 1.3 + 0.42 * len(scores.scales)
    figure, axes = new_figure(room, len(columns), len(columns) if wide else 1, height, sharey=True)
    figure.set_figwidth(view.width)
    # Within its scale's band, an item keeps one height in all the panels.
    own = table.groupby("scale")["item"]
    y = row + 0.6 * ((own.cumcount() + 0.5) / own.transform("size") - 0.5).to_numpy()
    for ax, column, line in zip(axes, columns, (LEAST_ITEM_REST, 0, 1), strict=False):
        x = table[column].to_numpy()
        ax.axvline(line, color=MUTED, linewidth=0.7)
        ax.plot(x[~flagged], y[~flagged], "o", color=LATENT, markersize=3.5, label="Item")
        if flagged.any():
            ax.plot(x[flagged], y[flagged], "D", color=PALETTE[5], markersize=4, label="Flagged")
        name_rows(ax, [short(scale, 17) for scale in scores.scales])
        heading(ax, titles[column])
    for item in np.flatnonzero(flagged & table["item_rest_r"].notna())[:MOST_NAMED]:
        place = (table["item_rest_r"][item], y[item])
        name = short(table["item"][item], 14)
        axes[0].annotate(name, place, (5, 0), textcoords="offset points", va="center", size="small")
    if flagged.any():
        legend_below(figure, axes[0])
    return figure
