"""What a planned questionnaire would give, in simulated studies."""

import numpy as np
from matplotlib.ticker import MaxNLocator

from ...analysis.simulation.questionnaire import METHODS, QuestionnaireSimulation
from ..registry import Plot
from ..style import INK, LATENT, PALETTE, RAW, Figure, heading, new_figure
from ..view import View
from .marks import name_rows

COLOURS = {"sum": RAW, "plain": PALETTE[1], "default": LATENT}


def design(simulation: QuestionnaireSimulation, view: View) -> Figure:
    several = simulation.settings.scales > 1
    figure, axes = new_figure(view, 1 + several, height=2.4, sharey=True)
    rng = np.random.default_rng(0)
    for ax, measure in zip(axes, ("r", "correlation"), strict=False):
        for row, (method, colour) in enumerate(COLOURS.items()):
            x = simulation.scores.loc[simulation.scores["method"] == method, measure]
            y = row + rng.uniform(-0.22, 0.22, len(x)) * (len(x) > 1)
            ax.plot(x, y, "o", color=colour, markersize=4, alpha=0.6, markeredgewidth=0)
            ax.vlines(x.mean(), row - 0.32, row + 0.32, color=colour, linewidth=2)
        name_rows(ax, list(METHODS.values()))
        ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    axes[0].set(xlabel="Correlation with the true trait", xlim=(axes[0].get_xlim()[0] - 0.02, 1))
    heading(axes[0], "People's scores")
    if several:
        axes[1].axvline(simulation.settings.trait_correlation, color=INK, linewidth=0.8, ls="--")
        axes[1].set_xlabel("Estimate (the dashed line is true)")
        heading(axes[1], "Correlation between traits")
    return figure


DESIGN_PLOT: Plot[QuestionnaireSimulation] = Plot(
    "questionnaire_design",
    "Each method against the truth",
    "A dot is one simulated study, averaged over its scales, and a bar is the mean of the studies.",
    "For sum scores and two models, how closely scores follow the true traits, and the estimated "
    "correlation between traits.",
    design,
)
