"""How effects vary between raters and items, and what that means for power."""

from textwrap import fill

import pandas as pd
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy import special

from ...analysis.effects.result import Effects
from ..marks import MOST_VECTOR_MARKS, dots, legend_below, name_points
from ..style import (
    INK,
    LATENT,
    MUTED,
    PALETTE,
    Figure,
    Kind,
    heading,
    make_clickable,
    new_figure,
    short,
)
from ..view import View

MOST_PANELS = 9


def has_own_effects(effects: Effects, kind: str) -> bool:
    return bool(_own_columns(getattr(effects, kind)))


def _own_columns(table: pd.DataFrame) -> list[str]:
    return [name for name in table if f"{name}_se" in table][:MOST_PANELS]


def own_effects(effects: Effects, view: View, kind: Kind) -> Figure:
    table, coefficients = getattr(effects, kind), effects.coefficients.set_index("term")
    columns, z = _own_columns(table), special.ndtri((1 + effects.settings.level) / 2)
    across = 2 if len(columns) <= 4 else 3
    figure, axes = new_figure(view, len(columns), across, height=2.4)
    ratings, many = effects.ratings, len(table) > MOST_VECTOR_MARKS
    names = ratings.item_names() if kind == "items" else ratings.participant_names()
    for ax, column in zip(axes, columns, strict=True):
        value, se = table[[column, f"{column}_se"]].to_numpy().T
        rank, term = table[column].rank(method="first").to_numpy(), column.removeprefix("slope_")
        ax.vlines(rank, value - z * se, value + z * se, LATENT, alpha=0.25, lw=0.8, rasterized=many)
        dots(ax, rank, value)
        name_points(ax, rank, value, getattr(view, kind), names)
        make_clickable(ax, kind, rank, value)
        ax.axhline(0, color=MUTED, linewidth=0.6, linestyle=":")
        ax.axhline(coefficients["estimate"].get(term, 0), color=INK, linewidth=0.9)
        title = (
            "Overall level" if column == "intercept" else coefficients["meaning"].get(term, term)
        )
        heading(ax, fill(short(title, 80), max(int(11 * view.width / across), 24)))
        ax.set_xlabel(("Raters" if kind == "participants" else "Items") + ", in order")
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes[0].set_ylabel("On the latent scale")
    return figure


def power(effects: Effects, view: View) -> Figure:
    assert effects.power is not None
    terms = list(effects.power.groupby("term", sort=False))[:MOST_PANELS]
    figure, axes = new_figure(view, len(terms), 3, height=2.7, sharey=True)
    for ax, (term, rows) in zip(axes, terms, strict=True):
        for colour, (n, own) in zip(PALETTE, rows.groupby("items"), strict=False):
            errors = [own["power"] - own["power_lower"], own["power_upper"] - own["power"]]
            name = f"{n:,} items" if n > 1 else ""
            ax.errorbar(own["raters"], own["power"], errors, fmt="o-", ms=4, c=colour, label=name)
        ax.axhline(0.8, color=MUTED, linewidth=0.8, linestyle="--")
        ax.set(ylim=(0, 1.03), xlabel="Raters", xticks=rows["raters"].unique())
        ax.margins(x=0.12)
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        heading(ax, short(str(term)))
    axes[0].set_ylabel("Power")
    legend_below(figure, axes[0])
    return figure
