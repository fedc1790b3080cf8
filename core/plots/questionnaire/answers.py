"""How people use the response scale, and how well the model predicts it."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ...analysis.questionnaire.checks import HeldOut, Recovery
from ...analysis.questionnaire.result import Scores
from ...analysis.questionnaire.screening import screened
from ...analysis.questionnaire.styles import STYLES
from ..marks import dots, legend_below, message
from ..style import (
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
from ..view import View
from .marks import MARKERS, STYLE_COLOURS, name_rows, row_dots

PREDICTOR_NAMES = {
    "conditional": "Model: own style and traits",
    "marginal": "Model: own style only",
    "model_free": "No model: own counts",
    "sample_shares": "No model: everyone's counts",
}


def styles(scores: Scores, view: View) -> Figure:
    style = scores.persons["style"]
    people = style.value_counts(sort=False)
    figure, (how_many, how) = new_figure(view, 2, height=2.7)
    share = people / people.sum()
    bars = how_many.barh(STYLES, share, color=[STYLE_COLOURS[name] for name in STYLES])
    how_many.bar_label(bars, [f"{n:,}" for n in people], padding=3)
    how_many.set(xlabel="Share of people", xlim=(0, share.max() * 1.2), ylim=(4.6, -0.6))
    how_many.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    heading(how_many, "How common")
    answers = scores.counts.sum(axis=(1, 2))
    for marker, name in zip(MARKERS, STYLES, strict=False):
        if people[name]:
            total = answers[(style == name).to_numpy()].sum(axis=0)
            colour = STYLE_COLOURS[name]
            how.plot(total / total.sum(), marker=marker, markersize=4, color=colour, label=name)
    how.set(ylabel="Share of answers", ylim=(0, None))
    how.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    _name_responses(how, scores)
    heading(how, "How they answer")
    legend_below(figure, how)
    return figure


def person(scores: Scores, view: View) -> Figure:
    """The chosen person, or else the first who answered."""
    answered = scores.persons["N"].to_numpy() > 0
    row = view.participants[0] if view.participants else int(answered.argmax())
    if not answered[row]:
        figure, (ax,) = new_figure(view, height=2)
        message(ax, "This person gave no answers.")
        return figure
    height = max(2.9, 1 + 0.2 * len(scores.scales))
    figure, (answers, latent) = new_figure(view, 2, height=height)
    observed, style = scores.counts[row].sum(axis=(0, 1)), scores.persons["style"].iloc[row]
    mean, lower, upper = scores.predicted_for(row)
    x = np.arange(len(observed))
    answers.bar(x, observed, color=STYLE_COLOURS[style], label="Observed")
    answers.vlines(x, lower, upper, color=INK, linewidth=1.1)
    answers.plot(x, mean, "o", color=INK, markersize=4, label="Predicted")
    answers.set_ylabel("Answers")
    answers.yaxis.set_major_locator(MaxNLocator(integer=True))
    _name_responses(answers, scores)
    who = short(str(scores.persons.iloc[row, 0]), 18) if view.participants else "One person"
    heading(answers, f"{who} (style: {style})")
    legend_below(figure, answers)
    _thresholds(latent, scores, row)
    return figure


def _thresholds(ax: Axes, scores: Scores, row: int) -> None:
    """The person's latent scores, over the stretch that they give to each response."""
    mean, lower, upper = (
        scores.columns(kind)[row] for kind in ("latent", "latent_lower", "latent_upper")
    )
    cuts = scores.thresholds_for(row)
    low, high = np.nanmin([cuts[0], *lower]), np.nanmax([cuts[-1], *upper])
    edges = np.array([low - 0.1 * (high - low), *cuts, high + 0.1 * (high - low)])
    for k, colour in enumerate(category_colours(len(cuts) + 1)):
        ax.axvspan(edges[k], edges[k + 1], color=colour, alpha=0.16, linewidth=0)
    for cut in cuts:
        ax.axvline(cut, color=MUTED, linewidth=0.8)
    row_dots(ax, mean, (0, 1), INK, "", (lower, upper))
    name_rows(ax, [short(scale, 17) for scale in scores.scales])
    ax.set(xlabel="Latent score", xlim=edges[[0, -1]])
    top = ax.secondary_xaxis("top")
    top.set_xticks((edges[1:] + edges[:-1]) / 2, [f"{x:g}" for x in scores.values[0]])
    top.tick_params(length=0)
    top.spines["top"].set_visible(False)
    heading(ax, "Thresholds and scores")


def runs(scores: Scores, view: View) -> Figure:
    """Everyone who was read, the excluded too."""
    exclusions = screened(scores.responses).exclusions
    x, run = (exclusions.evidence[name].to_numpy(float) for name in ("modal_share", "longest_run"))
    y = run + np.random.default_rng(0).uniform(-0.3, 0.3, len(run))  # runs tie
    figure, (ax,) = new_figure(view, height=2.9)
    out, flagged = exclusions.excluded, exclusions.flagged & ~exclusions.excluded
    dots(ax, x[~out & ~flagged], y[~out & ~flagged], RAW)
    for who, marker, label in (flagged, "D", "Flagged"), (out, "x", "Excluded"):
        if who.any():
            ax.plot(x[who], y[who], marker, color=PALETTE[5], markersize=4, label=label)
    if (out | flagged).any():
        legend_below(figure, ax)
    ax.set(xlabel="Share of the person's commonest answer", ylabel="Longest run of one answer")
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    make_clickable(ax, "participants", x, y)
    return figure


def predicted(scores: Scores, view: View) -> Figure:
    observed, expected = scores.predicted_counts
    figure, (people, totals) = new_figure(view, 2, height=3)
    spread = np.random.default_rng(0).uniform(-0.3, 0.3, observed.shape)
    colours = category_colours(observed.shape[1])
    people.scatter(
        (observed + spread).ravel(),
        expected.ravel(),
        s=np.interp(len(observed), [50, 1000], [12, 4]),
        c=np.tile(colours * [1, 1, 1, 0.55], (len(observed), 1)),
        linewidths=0,
        rasterized=True,
    )
    people.axline((0, 0), slope=1, color=INK, linewidth=0.8)
    people.set(xlabel="Observed count", ylabel="Predicted count")
    heading(people, "Each person and response")
    x = np.arange(len(colours))
    totals.bar(x, observed.mean(axis=0), color=colours, alpha=0.7)
    totals.plot(x, expected.mean(axis=0), "o", color=INK, markersize=4, label="Predicted")
    totals.set(ylabel="Answers a person", ymargin=0.2)
    totals.legend(loc="upper left")
    _name_responses(totals, scores)
    heading(totals, "On average")
    return figure


def held_out(check: HeldOut, view: View) -> Figure:
    table = check.table
    figure, (ax,) = new_figure(view, height=1.3 + 0.42 * len(table))
    colours = (LATENT, PALETTE[4], INK, RAW)
    for n, (column, name) in enumerate(PREDICTOR_NAMES.items()):
        row_dots(ax, table[column], (n, len(colours)), colours[n], name)
    name_rows(ax, [short(scale, 17) for scale in table["scale"]])
    ax.set_xlabel("Log-likelihood a person (right is better)")
    legend_below(figure, ax)
    return figure


def recovery(check: Recovery, view: View) -> Figure:
    table, pairs = check.scores, check.correlations
    figure, axes = new_figure(view, 2 if len(pairs) else 1, height=max(3, 1.2 + 0.24 * len(table)))
    series = (("sum", RAW, "Sum scores"), ("latent", LATENT, "The model"))
    for n, (kind, colour, name) in enumerate(series):
        row_dots(axes[0], table[f"r_{kind}"], (n, 2), colour, name)
        for ax in axes[1:]:
            ax.plot(pairs["true"], pairs[kind], MARKERS[n], color=colour, markersize=4)
    name_rows(axes[0], [short(scale, 17) for scale in table["scale"]])
    axes[0].set(xlabel="Correlation with the true trait", xlim=(None, 1))
    axes[0].xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    heading(axes[0], "People's scores")
    for ax in axes[1:]:
        ax.axline((0, 0), slope=1, color=INK, linewidth=0.8, zorder=1)
        ax.set(xlabel="True correlation", ylabel="Estimate")
        heading(ax, "Correlations between traits")
    legend_below(figure, axes[0])
    return figure


def _name_responses(ax: Axes, scores: Scores) -> None:
    """Words don't fit under seven bars, so they are numbered and the axis names the ends."""
    labels, numbers = scores.labels, [f"{x:g}" for x in scores.values[0]]
    ax.set_xticks(range(len(numbers)), numbers)
    ends = f"{short(labels[0], 18)} … {short(labels[-1], 18)}"
    ax.set_xlabel("Response" if labels == numbers else ends)
