"""Every figure of an analysis of effects, with the words that go with it."""

from functools import partial

from ...analysis.effects.profiles import shown_interactions
from ...analysis.effects.result import Effects
from ..registry import Plot, plot_named
from ..style import Figure, Kind
from ..view import WHOLE, View
from . import conditions, variation

_NOUNS: dict[Kind, str] = {"participants": "rater", "items": "item"}
_PLOTS: tuple[Plot[Effects], ...] = (
    Plot(
        "interaction",
        "Interactions, raw beside latent",
        "Parallel lines mean no interaction. The ends of the scale can bend the raw lines alone. "
        "Bars and bands are each mean's interval; judge differences by the contrasts.",
        "Line plots of mean ratings and of latent means, for each interaction.",
        conditions.interactions,
        lambda effects: bool(shown_interactions(effects)),
    ),
    Plot(
        "main_effects",
        "Each predictor, raw beside latent",
        "The latent means hold the other predictors equal, and the raw means don't. Bars and "
        "bands are each mean's interval; judge differences by the contrasts.",
        "Line plots of mean ratings and of latent means, along each predictor.",
        conditions.main_effects,
        lambda effects: any(len(term) == 1 for term in effects.fit.model.formula.fixed),
    ),
    Plot(
        "responses",
        "Responses by condition",
        "Each condition's responses, above those that the model predicts. They should look alike.",
        "Stacked bars of the observed and the predicted shares of each response, by condition.",
        conditions.responses,
    ),
    *(
        Plot(
            f"{kind[:-1]}_effects",
            f"Each {noun}'s own effects",
            f"Each dot is one {noun}, with its interval, and the line is the average. Estimates "
            "from few ratings lean towards it.",
            f"For each random effect, the {noun}s' estimates in order, with their intervals.",
            partial(variation.own_effects, kind=kind),
            partial(variation.has_own_effects, kind=kind),
        )
        for kind, noun in _NOUNS.items()
    ),
    Plot(
        "power",
        "Power",
        "The share of simulated studies that found each effect. The dashed line is 80%.",
        "Line plots of power against the number of raters, for each term and number of items.",
        variation.power,
        lambda effects: effects.power is not None,
    ),
)
EFFECTS_PLOTS = {plot.name: plot for plot in _PLOTS}


def plot_effects(effects: Effects, name: str, width: float = WHOLE.width) -> Figure:
    """Draw one figure of an analysis of effects, as a matplotlib figure.

    Parameters
    ----------
    effects : Effects
        What `fit_effects` returned.
    name : str
        "interaction", "main_effects", "responses", "participant_effects", "item_effects" or
        "power". An unknown name raises an error that lists this result's figures.
    width : float
        In inches.

    Examples
    --------
    >>> from likertnorms.core import fit_effects, plot_effects
    >>> effects = fit_effects("ratings.csv", predictor="language")
    >>> plot_effects(effects, "responses").savefig("responses.pdf")
    """
    return plot_named(name, EFFECTS_PLOTS, effects).draw(effects, View(width=width))
