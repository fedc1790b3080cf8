"""The questionnaire's figures, for the app, the command, the report and the library."""

from collections.abc import Sequence
from typing import Any

from ...analysis.questionnaire.checks import HeldOut, Recovery
from ...analysis.questionnaire.result import Scores
from ...findings import InputError
from ..registry import Plot, plot_named, rows_named
from ..style import Figure
from ..view import WHOLE, View
from . import answers as score_answers
from . import comparisons
from . import traits as score_traits


def _several_scales(scores: Scores) -> bool:
    return len(scores.scales) > 1


_PLOTS: tuple[Plot[Scores], ...] = (
    Plot(
        "styles",
        "Response styles",
        "A style is a habit of using the response scale, whatever the question. The names follow "
        "our own rule.",
        "Bars of how many people have each style, and lines of how often each style gives each "
        "response.",
        score_answers.styles,
    ),
    Plot(
        "correlations",
        "Correlations between traits",
        "Sum scores mix style and noise into a correlation. The latent ones are the model's "
        "estimates for the population, with intervals.",
        "For each pair of scales, correlations with intervals: of sum scores, and of the traits.",
        score_traits.correlations,
        _several_scales,
    ),
    Plot(
        "traits",
        "Two traits, scored both ways",
        "Each dot is a person, coloured by style. For the traits' own correlation, report the "
        "population's estimate.",
        "Two scatter plots of one trait against another: as sum scores, and as latent scores.",
        score_traits.traits,
        _several_scales,
    ),
    Plot(
        "style_correlations",
        "Their correlation within each style",
        "If the styles disagree, the correlation for everyone is a blend of different ones.",
        "The correlation between two traits among the people of each style, with intervals.",
        score_traits.style_correlations,
        _several_scales,
    ),
    Plot(
        "style_means",
        "Mean scores by style",
        "A gap that shows in sum scores but not in latent scores comes from style, not the trait.",
        "Each style's mean on each scale, as sum scores and as latent scores.",
        score_traits.style_means,
    ),
    Plot(
        "group_differences",
        "Differences between groups",
        "A difference in sum scores mixes the trait with the groups' styles. The latent one is "
        "free of style and of noise.",
        "For each scale and pair of groups, d with its interval: of sum scores, and of the trait.",
        comparisons.group_differences,
        lambda scores: scores.group_differences is not None,
    ),
    Plot(
        "coefficients",
        "Predictors of the traits",
        "Each coefficient holds the other predictors equal. The latent ones are free of style and "
        "of noise.",
        "For each scale and predictor, the standardised coefficient with its interval: for sum "
        "scores, and for the trait.",
        comparisons.coefficients,
        lambda scores: scores.coefficients is not None,
    ),
    Plot(
        "items",
        "The items of each scale",
        "An item left of the first line goes only weakly with the rest of its scale. A good scale "
        "has items of varied difficulty.",
        "For each scale, its items' correlations with the rest, difficulties and loadings.",
        comparisons.items,
    ),
    Plot(
        "group_means",
        "Mean scores by group",
        "Groups may differ in style as well as in traits. Latent scores are drawn towards "
        "everyone's mean, so their gaps err on the small side.",
        "Each group's mean on each scale, as sum scores and as latent scores.",
        score_traits.means_by_group,
        lambda scores: scores.groups is not None,
    ),
    Plot(
        "person",
        "One person",
        "How often they chose each response, beside what the model expects; and their scores among "
        "their own thresholds, the points at which they switch to the next response.",
        "One person's observed and predicted counts of each response, and their thresholds.",
        score_answers.person,
    ),
    Plot(
        "runs",
        "Who repeated one answer",
        "Each dot is a person. Those at the top right may not have read the items.",
        "A scatter plot of each person's longest run of one answer against the share of their "
        "commonest answer.",
        score_answers.runs,
    ),
    Plot(
        "predicted",
        "Predicted against observed answers",
        "Dots near the line mean that the model captures how often people choose each response. "
        "A large study shows a random 1,000 people.",
        "A scatter plot of predicted against observed counts, and bars of their averages.",
        score_answers.predicted,
    ),
)
SCORE_PLOTS = {plot.name: plot for plot in _PLOTS}

HELD_OUT_PLOT: Plot[HeldOut] = Plot(
    "held_out",
    "Predicting a held-out scale",
    "One scale of each person's is hidden, then predicted. "
    "The paper calls the first three ways conditional, marginal and model-free.",
    "For each scale, the log-likelihood of hidden answers under four ways to predict them.",
    score_answers.held_out,
)
RECOVERY_PLOT: Plot[Recovery] = Plot(
    "recovery",
    "Recovering known traits",
    "Does the model suit your design? Simulated people answer your items, so the truth is known. "
    "This assumes that the model is right.",
    "How closely sum scores and latent scores follow simulated traits and their correlations.",
    score_answers.recovery,
)


def score_figures(
    scores: Scores, held_out: HeldOut | None, recovery: Recovery | None
) -> list[tuple[str, Plot[Any], Any]]:
    """Each figure's name and plot, with the result that it draws."""
    pairs: list[tuple[Plot[Any], Any]] = [(plot, scores) for plot in _PLOTS]
    pairs += [(HELD_OUT_PLOT, held_out), (RECOVERY_PLOT, recovery)]
    return [(plot.name, plot, result) for plot, result in pairs if result]


def plot_scores(
    scores: Scores,
    name: str,
    scales: Sequence[str] = (),
    person: str | None = None,
    width: float = WHOLE.width,
) -> Figure:
    """Draw one figure of a questionnaire's scores.

    Parameters
    ----------
    scores : Scores
        From `score_questionnaire`.
    name : str
        "styles", "correlations", "traits", "style_correlations", "style_means", "group_means",
        "group_differences", "coefficients", "items", "person", "runs" or "predicted".
    scales : sequence of str, optional
        The two scales of a figure that shows two. By default, the most strongly related pair.
    person : str, optional
        The ID of the person whom the figure "person" shows.
    width : float, optional
        In inches.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> from likertnorms.core import plot_scores, score_questionnaire
    >>> scores = score_questionnaire("answers.csv", "key.csv")
    >>> plot_scores(scores, "traits", scales=["calm", "tidy"]).savefig("traits.pdf")
    """
    plot = plot_named(name, SCORE_PLOTS, scores)
    pair = rows_named(scales, scores.scales, "scale")
    if len(pair) not in (0, 2):
        raise InputError(
            "two_scales_needed",
            "Name two different scales, or none for the most strongly related pair.",
        )
    who = () if person is None else rows_named([person], scores.names(), "person")
    return plot.draw(scores, View(pair, who, width))
