"""Figures of screening, planning, the model checks and the split-sample comparison."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ...analysis.norms.checks import Checks
from ...analysis.norms.consistency import EDGES, METHODS, REGIONS, Consistency
from ...analysis.norms.review import ReviewedNorms
from ..marks import dots, legend_below, trend
from ..registry import Plot
from ..style import (
    ACCENT,
    FAINT,
    INK,
    LATENT,
    MUTED,
    PALETTE,
    RAW,
    Figure,
    category_colours,
    heading,
    make_clickable,
    new_figure,
    short,
)
from ..view import WHOLE, View

_SHORT_NAMES = ("Raw", "Linear", "Ordinal")
_METHOD_COLOURS = (RAW, PALETTE[1], LATENT)


def agreement(norms: ReviewedNorms, view: View = WHOLE) -> Figure:
    figure, (ax,) = new_figure(view)
    screened = norms.screened
    x, y = (screened.evidence[name].to_numpy() for name in ("modal_share", "agreement"))
    y = np.where(np.isnan(y) & (x == 1) & screened.flagged, 0, y)  # one answer has no correlation
    ax.axhline(0, color=FAINT, linewidth=1)
    dots(ax, x[~screened.flagged], y[~screened.flagged], RAW)
    for (rule, who), colour, marker in zip(screened.flags.items(), PALETTE, "os^vD", strict=False):
        if who.any():
            ax.plot(x[who], y[who], marker, color=colour, markersize=4, alpha=0.8, label=rule)
    legend_below(figure, ax)
    ax.set(xlim=(0, 1.03), ylim=(-1.03, 1.03))
    ax.set(xlabel="Share of the rater's commonest answer", ylabel="Agreement with the others (r)")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    make_clickable(ax, "participants", x, y)
    return figure


def planning(norms: ReviewedNorms, view: View = WHOLE) -> Figure:
    figure, (ax,) = new_figure(view, height=2.8)
    precision, target = norms.reliability.precision, norms.settings.target_reliability
    assert precision is not None
    now, needed = float(np.median(precision.n)), precision.ratings_for(target)
    n = np.geomspace(1, max(1.5 * now, 1.5 * (needed or 0), 10), 80)
    ax.plot(n, [precision.reliability_at(one) for one in n], color=LATENT, linewidth=1.6)
    ax.axhline(target, color=MUTED, linewidth=0.8, linestyle="--")
    ax.plot(now, precision.reliability_at(now), "o", color=INK, label=f"Median here: {now:,g}")
    if needed:
        reached, label = precision.reliability_at(needed), f"Needed for {target:g}: {needed:,}"
        ax.plot(needed, reached, "D", color=ACCENT, markersize=5, label=label)
    ax.legend(loc="lower right")
    ax.set(xlabel="Ratings per item", ylabel="Reliability", xlim=(0, n[-1]), ylim=(0, 1.02))
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    return figure


def responses_overall(checks: Checks, view: View = WHOLE) -> Figure:
    figure, (ax,) = new_figure(view)
    counts = checks.responses
    total, at = counts.observed.sum(), np.arange(len(counts.labels))
    predicted = counts.replicated.sum(axis=1) / total
    middle = predicted.mean(axis=0)
    ax.bar(at, counts.observed.sum(axis=0) / total, color="#C9CED3", label="Observed")
    ax.errorbar(at, middle, 2 * predicted.std(axis=0), fmt="o", color=LATENT, label="Predicted")
    labels = [short(label, 18) for label in counts.labels]
    crowded = sum(map(len, labels)) > 8 * view.width
    ax.set_xticks(at, labels, rotation=35 * crowded, ha="right" if crowded else "center")
    ax.set(xlabel="Response", ylabel="Share of ratings")
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    legend_below(figure, ax)
    return figure


def responses_along(checks: Checks, view: View = WHOLE) -> Figure:
    figure, (ax,) = new_figure(view)
    counts = checks.responses
    totals = counts.observed.sum(axis=1, keepdims=True)
    observed, predicted = counts.observed / totals, counts.replicated.mean(axis=0) / totals
    # The palest of the shared colours is too faint for a line.
    for k, colour in enumerate(category_colours(len(counts.labels))[:, :3] ** 1.5 * 0.88):
        ax.plot(counts.latent, predicted[:, k], color=colour, linewidth=1.4)
        label = short(counts.labels[k], 14)
        ax.plot(counts.latent, observed[:, k], "o", color=colour, markersize=4, label=label)
    ax.set(xlabel="Latent value (item + rater)", ylabel="Share of ratings")
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.legend(title="Response", loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0)
    return figure


def implied_pattern(checks: Checks, view: View = WHOLE) -> Figure:
    figure, (ax,) = new_figure(view)
    implied = checks.pattern
    assert implied is not None
    mean, sd = implied.observed
    ax.fill_between(implied.mean, implied.low, implied.high, color=LATENT, alpha=0.15, linewidth=0)
    dots(ax, mean, sd, RAW)
    trend(ax, mean, sd, label="Observed")
    ax.plot(implied.mean, implied.sd, color=LATENT, linewidth=1.8, label="Implied by the model")
    ax.set(xlabel="Mean rating", ylabel="SD of the ratings")
    legend_below(figure, ax)
    make_clickable(ax, "items", mean, sd)
    return figure


def split_example(splits: Consistency, view: View = WHOLE) -> Figure:
    """The paper's figure 15a, and the correlation in every split."""
    figure, (pairs, spread) = new_figure(view, panels=2)
    ranked = np.argsort(splits.example[-1].sum(axis=0))
    chosen = ranked[np.unique(np.linspace(0, len(ranked) - 1, 30).astype(int))]
    first, second = splits.example[:, 0, chosen], splits.example[:, 1, chosen]
    pairs.axline((0, 0), slope=1, color=MUTED, linewidth=0.8, linestyle="--")
    pairs.plot(first, second, color="#C9CED3", linewidth=0.8)
    jitter = np.random.default_rng(0).uniform(-0.18, 0.18, len(splits.correlations))
    for k, (method, colour) in enumerate(zip(METHODS, _METHOD_COLOURS, strict=True)):
        pairs.plot(first[k], second[k], "os^"[k], color=colour, markersize=3.5, label=method)
        dots(spread, k + jitter, splits.correlations[:, k], colour)
        spread.hlines(splits.correlations[:, k].mean(), k - 0.3, k + 0.3, color=INK, linewidth=1.3)
    pairs.set(xlabel="Norm from one half (z)", ylabel="Norm from the other half (z)")
    pairs.legend(loc="upper left", handletextpad=0, borderaxespad=0)
    spread.set_xticks(range(len(METHODS)), _SHORT_NAMES)
    spread.set_ylabel("Correlation between the halves")
    heading(pairs, f"{len(chosen)} items in one split")
    heading(spread, "Every split")
    return figure


def split_differences(splits: Consistency, view: View = WHOLE) -> Figure:
    """The paper's figure 15b."""
    places = np.unique(splits.region)
    columns = 3 if len(places) == 2 else 2
    figure, axes = new_figure(view, panels=len(places) + 1, columns=columns, height=2.5)
    for ax, place in zip(axes, places, strict=False):
        _differences(ax, splits, place)
    axes[0].legend(loc="upper left", handlelength=1, borderaxespad=0)
    fit, ax = splits.norms.fit, axes[-1]
    assert fit.items is not None
    for threshold in fit.thresholds.value[[0, -1]]:
        ax.axvline(threshold, color=MUTED, linewidth=0.8, linestyle="--")
    rated = fit.design.item_counts > 0
    dots(ax, fit.items.value[rated], (fit.items.upper - fit.items.lower)[rated])
    ax.set(xlabel="Latent mean (dashed: outermost thresholds)", ylabel="Width of the interval")
    heading(ax, "Uncertainty along the scale")
    return figure


def _differences(ax: Axes, splits: Consistency, place: int) -> None:
    x, densities = splits.density(place)
    for density, name, colour in zip(densities, _SHORT_NAMES, _METHOD_COLOURS, strict=True):
        ax.plot(x, density, color=colour, linewidth=1.4, label=name)
    reach = float(np.clip(4 * splits.table["difference_sd"].max(), 0.5, EDGES[-1]))
    ax.set(xlabel="Difference between the halves (z)", ylabel="Density", xlim=(-reach, reach))
    ax.set_ylim(bottom=0)
    heading(ax, f"{REGIONS[place].capitalize()} ({np.sum(splits.region == place):,})")


AGREEMENT: Plot[ReviewedNorms] = Plot(
    "rater_agreement",
    "Raters' agreement",
    "Each dot is a rater. Random answers lie near 0, a reversed scale below it, and one answer "
    "throughout at the far right.",
    "Scatter plot of each rater's agreement with the others against the share of their commonest "
    "answer, with flagged raters marked.",
    agreement,
    lambda norms: bool(norms.screened.evidence["agreement"].notna().any()),
)
PLANNING: Plot[ReviewedNorms] = Plot(
    "planning",
    "Reliability by number of ratings",
    "What the model expects of these items and raters like these, with fewer ratings or more.",
    "Curve of reliability against ratings per item, with this study and the target marked.",
    planning,
    lambda norms: norms.reliability.precision is not None,
)
CHECK_PLOTS: tuple[Plot[Checks], ...] = (
    Plot(
        "check_responses",
        "Responses overall",
        "The predictions should sit at the tops of the bars, give or take their error bars.",
        "Bars of how often each response was given, with the model's predictions.",
        responses_overall,
    ),
    Plot(
        "check_along_scale",
        "Responses along the scale",
        "Dots are observed and lines are predicted. Each colour's dots should follow its line.",
        "Observed and predicted shares of each response, against the latent value.",
        responses_along,
    ),
    Plot(
        "check_mean_sd",
        "Mean–SD pattern",
        "Each dot is an item. The two lines should agree, and the band hold nine dots in ten.",
        "Raw SDs against raw means, under the curve and band that the fitted model implies.",
        implied_pattern,
        lambda checks: checks.pattern is not None,
    ),
)
SPLIT_PLOTS: tuple[Plot[Consistency], ...] = (
    Plot(
        "split_correlations",
        "Norms from two halves of the ratings",
        "Closer to the diagonal, and higher on the right, is more consistent.",
        "Items' norms from one half against the other by three methods, and the correlation "
        "between the halves in every split.",
        split_example,
    ),
    Plot(
        "split_differences",
        "Differences between the halves",
        "A narrower curve is more consistent, except at the scale's ends, which squeeze raw means.",
        "Distributions of the differences between halves for three methods, by region of the "
        "scale, and each item's interval width against its latent mean.",
        split_differences,
    ),
)
