"""Every figure of the norms, with the words that go with it."""

from collections.abc import Sequence
from functools import partial

from ...analysis.norms import close_up
from ...analysis.norms.result import Norms
from ...models.ep.unequal import UnequalFit
from ..registry import Plot, plot_named, rows_named
from ..style import Figure
from ..view import WHOLE, View
from . import detail, differences, latent, movers, own_thresholds, regions, scatter


def _has_items(norms: Norms) -> bool:
    return norms.fit.items is not None


def _has_participants(norms: Norms) -> bool:
    return norms.fit.participants is not None


def _has_sds(norms: Norms) -> bool:
    return isinstance(norms.fit, UnequalFit)


def _has_own_thresholds(norms: Norms) -> bool:
    return close_up.own_thresholds(norms, "participants") is not None


_PLOTS: tuple[Plot[Norms], ...] = (
    Plot(
        "mean_sd",
        "Means and SDs, raw and latent",
        "The ends of a scale squeeze raw SDs into an arch. The latent scale has no ends.",
        "Two scatter plots of the items' SDs against their means: raw, and on the latent scale.",
        scatter.mean_sd,
        _has_sds,
    ),
    Plot(
        "raw_mean_sd",
        "Raw means and SDs",
        "Each dot is an item. Near the ends of the scale SDs must be small, whatever raters think.",
        "Scatter plot of each item's SD against its mean rating, with a LOWESS line.",
        partial(scatter.single, scatter.raw_mean_sd),
    ),
    Plot(
        "latent_mean_sd",
        "Latent means and SDs",
        "The same items on a scale with no ends. A higher dot is an item that raters disagree on.",
        "Scatter plot of each item's latent SD against its latent mean, with a LOWESS line.",
        partial(scatter.single, scatter.latent_mean_sd),
        _has_sds,
    ),
    Plot(
        "item_means",
        "Items' latent against raw means",
        "Where the curve leaves the straight line, mean ratings distort distances between items.",
        "Scatter plot of each item's latent mean against its mean rating, with a LOWESS line.",
        partial(scatter.single, scatter.means),
        _has_items,
    ),
    Plot(
        "item_sds",
        "Items' latent against raw SDs",
        "A loose cloud means that raw SDs say little about how much raters really disagree.",
        "Scatter plot of each item's latent SD against the SD of its ratings, with a LOWESS line.",
        partial(scatter.single, scatter.sds),
        _has_sds,
    ),
    Plot(
        "item_distributions",
        "Items on the latent scale",
        "Each curve is an item as an average rater sees it. The colours are its responses.",
        "Latent distributions of several items, each cut into responses by the thresholds.",
        latent.distributions,
        _has_items,
    ),
    Plot(
        "item_regions",
        "How sure each mean and SD is",
        "An item's true mean and SD probably lie in its region, most likely in the innermost part.",
        "For several items, nested regions that hold 50%, 75% and 89% of the probability for the "
        "latent mean and SD.",
        regions.regions,
        _has_sds,
    ),
    Plot(
        "movers",
        "Items that move most",
        "The items whose rank changes most once the scale and their raters are allowed for.",
        "For the items whose rank changes most, a line from the raw rank to the latent rank.",
        movers.movers,
        _has_items,
    ),
    Plot(
        "item_detail",
        "An item close up",
        "Its ratings beside what the model predicts from its raters, and its latent distribution.",
        "Bars of an item's observed responses with the predicted shares, and its latent "
        "distribution over the thresholds with the interval of its mean.",
        detail.detail,
        _has_items,
    ),
    Plot(
        "thresholds",
        "Thresholds",
        "Where one response gives way to the next. Unequal gaps are unequal steps of the scale.",
        "The link's density, cut into one coloured region for each response.",
        latent.thresholds,
    ),
    Plot(
        "item_thresholds",
        "Items' own thresholds",
        "Each band is an item, coloured by its responses. Close thresholds send raters to the "
        "ends.",
        "A band for each item along the latent scale, cut into responses at its own thresholds.",
        partial(own_thresholds.bands, kind="items"),
        lambda norms: close_up.own_thresholds(norms, "items") is not None,
    ),
    Plot(
        "effects",
        "Spread of items and raters",
        "How much items differ, and how much raters do. Cautious estimates lie inside the curve.",
        "Histograms of the items' and the raters' latent means, under fitted normal curves.",
        latent.effects,
        lambda norms: _has_items(norms) or _has_participants(norms),
    ),
    Plot(
        "participant_means",
        "Raters' latent against raw means",
        "Each dot is a rater. The latent mean allows for which items they happened to be given.",
        "Scatter plot of each rater's latent mean against their mean rating, with a LOWESS line.",
        partial(scatter.single, scatter.means, kind="participants"),
        _has_participants,
    ),
    Plot(
        "participant_mean_sd",
        "Raters' means and SDs",
        "Each dot is a rater: how high they rate, and how much their ratings vary.",
        "Scatter plot of each rater's SD against their mean.",
        partial(scatter.mean_sd, kind="participants"),
    ),
    Plot(
        "participant_detail",
        "A rater close up",
        "Their ratings beside what the model predicts, and how they would see an average item.",
        "Bars of a rater's observed responses with the predicted shares, and their latent "
        "distribution over the thresholds with the interval of its mean.",
        partial(detail.detail, kind="participants"),
        _has_participants,
    ),
    Plot(
        "participant_thresholds",
        "Raters' own thresholds",
        "Each band is a rater, coloured by the response that they give at each latent value.",
        "A band for each rater along the latent scale, cut into responses at their thresholds.",
        own_thresholds.bands,
        _has_own_thresholds,
    ),
    Plot(
        "participant_styles",
        "Raters' styles",
        "Raters low in the plot favour the ends of the scale; those high in it avoid them.",
        "Scatter plot of the distance between each rater's outer thresholds against their mean.",
        own_thresholds.participant_styles,
        _has_own_thresholds,
    ),
    Plot(
        "group_differences",
        "Differences between groups",
        "How much higher one group puts each item than the other, on the shared latent scale.",
        "Each item's difference between groups against its latent mean, and the largest "
        "differences with their intervals.",
        differences.group_differences,
        lambda norms: norms.fit.groups is not None,
    ),
    Plot(
        "group_thresholds",
        "Groups' thresholds",
        "Each band is a group, coloured by the response that it gives at each latent value.",
        "A band for each group along the latent scale, cut into responses at its thresholds.",
        own_thresholds.group_thresholds,
        lambda norms: norms.fit.groups is not None and norms.fit.groups.thresholds is not None,
    ),
    Plot(
        "slopes",
        "Slopes",
        "How much each item's latent mean changes when the raters' number goes up by one.",
        "Each item's slope against its latent mean, and the largest slopes with their intervals.",
        differences.slopes,
        lambda norms: norms.fit.slopes is not None,
    ),
)
NORMS_PLOTS = {plot.name: plot for plot in _PLOTS}


def plot_norms(
    norms: Norms,
    name: str,
    items: Sequence[str] = (),
    participants: Sequence[str] = (),
    width: float = WHOLE.width,
) -> Figure:
    """Draw one figure of the norms, as a matplotlib figure.

    Parameters
    ----------
    norms : Norms
        What `fit_norms` returned.
    name : str
        The figure, such as "raw_mean_sd", "item_means" or "thresholds". An unknown name raises an
        error that lists this result's figures.
    items, participants : sequence of str
        The names of items or raters to highlight.
    width : float
        In inches.

    Examples
    --------
    >>> from likertnorms.core import fit_norms, plot_norms
    >>> plot_norms(fit_norms("ratings.csv"), "item_means", width=3.5).savefig("means.pdf")
    """
    plot = plot_named(name, NORMS_PLOTS, norms)
    return plot.draw(norms, view_of(norms, items, participants, width))


def view_of(
    norms: Norms, items: Sequence[str], participants: Sequence[str], width: float = WHOLE.width
) -> View:
    """A view that selects items and raters by name."""
    return View(
        rows_named(items, norms.ratings.item_names(), "item"),
        rows_named(participants, norms.ratings.participant_names(), "rater"),
        width,
    )
