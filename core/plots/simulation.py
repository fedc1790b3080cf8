"""The simulation's figures: the norming paper's figures 4 to 11."""

import numpy as np
from matplotlib.axes import Axes

from ..analysis.simulation.recovery import METHODS, NUMERIC
from ..analysis.simulation.repeated import Simulation
from ..models.links import LINKS
from ..simulation.scenarios import THRESHOLDS
from .marks import dots, legend_below, message, smooth, trend
from .norms.latent import Density, cut_density, name_regions
from .registry import Plot
from .style import FAINT, LATENT, MUTED, PALETTE, RAW, Figure, heading, new_figure
from .view import WHOLE, View

MOST_LINES = 5
_DASHES = ("-", (0, (5, 1.5)), (0, (1, 1)), (0, (5, 1, 1, 1)), (0, (2.5, 1)))
# Hollow marks treat ratings as numbers; solid ones are ordinal models.
_MARKS = dict(zip(METHODS, "os^vosD", strict=True))
_COLOURS = dict(zip(METHODS, (MUTED, *(PALETTE[i] for i in (1, 3, 4, 0, 2, 5))), strict=True))
_UNITS = {"raw": "Mean rating", "z-scores": "Mean z-score", "linear": "Item effect"}


def recovery(simulation: Simulation, view: View = WHOLE) -> Figure:
    methods = _methods(simulation, "mean")
    figure, axes = new_figure(view, len(methods), 3, height=2.3, sharex=True)
    for ax, method in zip(axes, methods, strict=True):
        _against_truth(ax, simulation, method, "mean", _UNITS.get(method, "Latent mean"))
    legend_below(figure, axes[0])
    return figure


def sd_recovery(simulation: Simulation, view: View = WHOLE) -> Figure:
    figure, axes = new_figure(view, 2, height=2.8, sharex=True)
    _against_truth(axes[0], simulation, "raw", "SD", "SD of the ratings")
    _against_truth(axes[1], simulation, "unequal-variance", "SD", "Latent SD")
    legend_below(figure, axes[0])
    return figure


def raw_mean_sd(simulation: Simulation, view: View = WHOLE) -> Figure:
    several = len(simulation.conditions) > 1
    figure, axes = new_figure(
        view, len(simulation.conditions), 3, height=2.2 if several else 3, sharey=True
    )
    by_condition = simulation.points.groupby("condition", sort=False)
    for ax, (condition, points) in zip(axes, by_condition, strict=True):
        dots(ax, points["raw mean"], points["raw SD"], RAW)
        trend(ax, points["raw mean"], points["raw SD"])
        ax.update_datalim([(1, 0), (5, 0)])
        ax.set(xlabel="Mean rating", xticks=range(1, 6))
        if ax.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            ax.set_ylabel("SD of the ratings")
        if several:
            heading(ax, str(condition).capitalize())
    return figure


def errors(simulation: Simulation, view: View = WHOLE) -> Figure:
    """A line for each condition or, where there is only one, for each method."""
    summary = simulation.summary.query("quantity == 'mean'")
    methods, several = _methods(simulation, "mean"), len(simulation.conditions) > 1
    lines = list(simulation.conditions) if several else [METHODS[m] for m in methods]
    figure, (ax,) = new_figure(view, height=1.3 + (0.42 if several else 0.28) * len(lines))
    for i, method in enumerate(methods):
        rows = summary[summary["method"] == method]
        y = np.arange(len(rows)) + 0.7 * ((i + 0.5) / len(methods) - 0.5) if several else i
        ax.errorbar(
            rows["unexplained"],
            y,
            xerr=1.96 * rows["unexplained_se"].fillna(0),
            fmt=_MARKS[method],
            color=_COLOURS[method],
            markerfacecolor="white" if method in NUMERIC else None,
            markersize=4.5,
            linewidth=1,
            label=METHODS[method],
        )
    for stripe in range(0, len(lines), 2):
        ax.axhspan(stripe - 0.5, stripe + 0.5, color=FAINT, alpha=0.45, linewidth=0, zorder=0)
    ax.set_yticks(range(len(lines)), [line[0].upper() + line[1:] for line in lines])
    ax.update_datalim([(0, 0)])
    ax.autoscale_view()
    ax.set(xlim=(0, None), ylim=(len(lines) - 0.5, -0.5), xlabel="Error (1 − r²)")
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:.3g}%")
    ax.locator_params(axis="x", nbins=5, steps=[1, 2, 5, 10])
    ax.tick_params(axis="y", length=0)
    if several:
        legend_below(figure, ax)
    return figure


def patterns(simulation: Simulation, view: View = WHOLE) -> Figure:
    used = {scenario.pattern for scenario in simulation.conditions.values()}
    shown = [name for name in THRESHOLDS if {name, "mixed"} & used]
    figure, axes = new_figure(view, len(shown), 1, height=max(0.62, 3 / len(shown)), sharex=True)
    for ax, name in zip(axes, shown, strict=True):
        cuts = np.array(THRESHOLDS[name])
        ax.set(xlim=(-5, 5), yticks=[], ylim=(0, 0.24))
        # About as wide as items, raters and noise together make the default study's values.
        cut_density(ax, Density(LINKS["probit"], 0, np.sqrt(3)), cuts)
        ax.vlines(cuts, 0, 0.24, color=MUTED, linewidth=0.5, linestyles=":")
        name_regions(ax, cuts, list("12345"))
        ax.spines["left"].set_visible(False)
        ax.set_ylabel(name.capitalize().replace("-", "-\n"), rotation=0, ha="right", va="center")
    axes[-1].set_xlabel("Latent scale")
    return figure


def _methods(simulation: Simulation, quantity: str) -> list[str]:
    scores = simulation.scores
    return list(scores.loc[scores["quantity"] == quantity, "method"].unique())


def _against_truth(ax: Axes, simulation: Simulation, method: str, quantity: str, y: str) -> None:
    heading(ax, METHODS[method])
    if f"{method} {quantity}" not in simulation.points:
        return message(ax, "This model couldn't be fitted to these ratings.")
    columns = [f"true {quantity}", f"{method} {quantity}"]
    truth, estimate = simulation.points[columns].dropna().to_numpy().T
    if len(simulation.conditions) == 1:
        dots(ax, truth, estimate, RAW if method in NUMERIC else LATENT)
        trend(ax, truth, estimate)
        scores = simulation.scores.query("method == @method and quantity == @quantity")
        error = f"Error {scores['unexplained'].mean():.1%}"
        ax.text(0.97, 0.03, error, transform=ax.transAxes, ha="right", va="bottom")
    else:
        by_condition = simulation.points.groupby("condition", sort=False)
        for dashes, (condition, points) in zip(_DASHES, by_condition, strict=True):
            curve = smooth(*points[columns].to_numpy().T)
            ax.plot(*curve, linestyle=dashes, linewidth=1.4, label=str(condition).capitalize())
    if method not in NUMERIC:  # only a latent estimate is on the truth's own scale
        centre = float(np.median(truth))
        ax.axline((centre, centre), slope=1, color=MUTED, linewidth=0.6, zorder=1)
    ax.tick_params(labelbottom=True)
    ax.set(xlabel=f"True latent {quantity}", ylabel=y)


def _few_conditions(simulation: Simulation) -> bool:
    return len(simulation.conditions) <= MOST_LINES


_PLOTS: tuple[Plot[Simulation], ...] = (
    Plot(
        "recovery",
        "Each method against the truth",
        "A good method gives a straight, tight line; its error is the share of the truth that it "
        "misses. CLMMs are the ordinal models, and their thin line is the truth itself.",
        "For each method, items' estimated against their true latent means, with LOWESS lines.",
        recovery,
        _few_conditions,
    ),
    Plot(
        "sd_recovery",
        "SDs against the truth",
        "Raw SDs mix real disagreement with the squeeze of the scale. Latent SDs part the two.",
        "Items' raw SDs and latent SDs against their true latent SDs, with LOWESS lines.",
        sd_recovery,
        lambda simulation: bool(_methods(simulation, "SD")),
    ),
    Plot(
        "errors",
        "Error of each method",
        "The share of the true differences between items that is missed, with 95% intervals.",
        "Dot plot of each method's mean error over the repeats. Further left is better.",
        errors,
    ),
    Plot(
        "raw_mean_sd",
        "Raw means and SDs",
        "This shape comes from the thresholds: change the response pattern, and it changes.",
        "Scatter plot of the simulated items' SDs against their mean ratings.",
        raw_mean_sd,
        _few_conditions,
    ),
    Plot(
        "patterns",
        "The response pattern",
        "How impressions become responses. The thresholds are ours, as the paper prints none.",
        "A normal curve, cut into five responses by the pattern's thresholds.",
        patterns,
    ),
)
SIMULATION_PLOTS = {plot.name: plot for plot in _PLOTS}
