"""Traits against each other, and their means. A view's `items` are two scales' numbers."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...analysis.questionnaire.groups import FEWEST
from ...analysis.questionnaire.result import Scores
from ...analysis.questionnaire.styles import STYLES
from ...models.normal import critical_value
from ...models.questionnaire.fit import sample_rows
from ...words import counted, signed
from ..marks import legend_below, message
from ..style import MUTED, PALETTE, Figure, heading, new_figure, short
from ..view import View
from .marks import (
    KIND_COLOURS,
    MARKERS,
    STYLE_COLOURS,
    kinds_shown,
    name_rows,
    pair_label,
    row_dots,
)

MOST_PAIRS = 15
MOST_DOTS = 3_000
MOST_GROUPS = 12


def strongest_pairs(scores: Scores, most: int) -> pd.DataFrame:
    table = scores.correlations
    return table.sort_values("latent", key=abs, ascending=False, kind="stable").head(most)


def _correlation_dots(ax: Axes, table: pd.DataFrame, scores: Scores) -> None:
    kinds = kinds_shown(scores.plain)
    ax.axvline(0, color=MUTED, linewidth=0.7)
    for n, kind in enumerate(kinds):
        ends = table[f"{kind}_lower"], table[f"{kind}_upper"]
        row_dots(ax, table[kind], (n, len(kinds)), KIND_COLOURS[kind], kinds[kind], ends)


def correlations(scores: Scores, view: View) -> Figure:
    table = strongest_pairs(scores, MOST_PAIRS)
    figure, (ax,) = new_figure(view, height=1.1 + 0.36 * len(table))
    _correlation_dots(ax, table, scores)
    name_rows(ax, [pair_label(row.first, row.second) for row in table.itertuples()])
    total = len(scores.correlations)
    some = f" (the {len(table)} strongest of {total})" if len(table) < total else ""
    ax.set_xlabel(f"Correlation{some}")
    legend_below(figure, ax)
    return figure


def traits(scores: Scores, view: View) -> Figure:
    first, second = _pair(scores, view)
    people = scores.persons.iloc[sample_rows(scores.counts, MOST_DOTS)]
    people = people.dropna(subset=[f"{first}_sum", f"{second}_sum"])
    row = scores.correlations.set_index(["first", "second"])
    row = row.loc[(first, second) if (first, second) in row.index else (second, first)]
    figure, axes = new_figure(view, 2, height=3.3)
    rng = np.random.default_rng(0)
    for ax, kind, word in zip(axes, ("sum", "latent"), ("sum", "scores"), strict=True):
        # Sum scores tie, so they are spread by less than the step between two of them.
        jitter = 0.3 * np.diff(scores.values[0]).min() * (kind == "sum")
        for n, style in enumerate(STYLES):
            mine = people.loc[people["style"] == style, [f"{first}_{kind}", f"{second}_{kind}"]]
            if len(mine):
                ax.plot(
                    *(mine.to_numpy() + rng.uniform(-jitter, jitter, mine.shape)).T,
                    MARKERS[n],
                    color=STYLE_COLOURS[style],
                    markersize=np.interp(len(people), [100, MOST_DOTS], [4.5, 2.6]),
                    markeredgewidth=0,
                    alpha=0.75,
                    zorder=1 if style == "other" else 2,
                    label=style,
                )
        name = "Sum scores" if kind == "sum" else "Latent scores"
        heading(ax, f"{name}, ρ = {signed(row[f'spearman_{word}'])}")
        ax.set(xlabel=short(first), ylabel=short(second))
    legend_below(figure, axes[0])
    return figure


def style_correlations(scores: Scores, view: View) -> Figure:
    first, second = _pair(scores, view)
    table = scores.style_correlations(first, second)
    figure, (ax,) = new_figure(view, height=1.3 + 0.36 * len(table))
    if table.empty:
        message(ax, "Too few people answered both of these scales.")
        return figure
    _correlation_dots(ax, table, scores)
    name_rows(ax, [f"{row.style} ({row.N:,})" for row in table.itertuples()])
    ax.set_xlabel(f"Spearman's ρ, {short(first, 17)} with {short(second, 17)}")
    legend_below(figure, ax)
    return figure


def style_means(scores: Scores, view: View) -> Figure:
    return _means(scores, scores.style_means, STYLE_COLOURS, view)


def means_by_group(scores: Scores, view: View) -> Figure:
    assert scores.groups is not None
    sizes = scores.groups.groupby("group", sort=False, observed=True)["N"].max()
    names = sizes.index[sizes.index.isin(sizes.nlargest(MOST_GROUPS).index)]
    colours = {name: PALETTE[n % len(PALETTE)] for n, name in enumerate(names)}
    return _means(scores, scores.groups, colours, view)


def _means(scores: Scores, table: pd.DataFrame, colours: dict[str, str], view: View) -> Figure:
    everyone, table = set(table["group"][table["N"] > 0]), table[table["N"] >= FEWEST]
    groups = [name for name in colours if name in set(table["group"])]
    height = 1.1 + len(scores.scales) * max(0.34, 0.1 * len(groups))
    wide, kinds = view.width >= 6, kinds_shown(scores.plain)
    # Three narrow panels still read well side by side.
    room = View(width=max(view.width, 7.3)) if wide else view
    figure, axes = new_figure(
        room, len(kinds), len(kinds) if wide else 1, height, sharex=True, sharey=True
    )
    figure.set_figwidth(view.width)
    for ax, kind in zip(axes, kinds, strict=True):
        ax.axvline(0, color=MUTED, linewidth=0.7)
        for n, group in enumerate(groups):
            rows = table[(table["score"] == kind) & (table["group"] == group)]
            rows = rows.set_index("scale").reindex(scores.scales)
            z, margin = rows["z"], critical_value(scores.settings.level) * rows["z_se"]
            label = " " + short(group, 20)  # a legend would skip a name that starts with "_"
            row_dots(ax, z, (n, len(groups)), colours[group], label, (z - margin, z + margin))
        name_rows(ax, [short(scale, 17) for scale in scores.scales])
        heading(ax, kinds[kind])
    hidden = len(everyone) - len(groups)
    some = f"\n({counted(hidden, 'small group')} not shown)" if hidden else ""
    axes[1 if wide else -1].set_xlabel(f"SDs from everyone's mean{some}")
    legend_below(figure, axes[0])
    return figure


def _pair(scores: Scores, view: View) -> tuple[str, str]:
    if len(set(view.items)) == 2:
        return scores.scales[view.items[0]], scores.scales[view.items[1]]
    strongest = strongest_pairs(scores, 1).iloc[0]
    return strongest["first"], strongest["second"]
