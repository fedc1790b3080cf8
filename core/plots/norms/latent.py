"""The latent scale: its thresholds, the effects on it, and distributions cut into responses."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ...analysis.norms.close_up import item_cuts
from ...analysis.norms.result import Norms
from ...arrays import Floats
from ...data.ratings import Scale
from ...models.links import LINKS, Link
from ..marks import key_below, message
from ..style import ACCENT, INK, LATENT, MUTED, Figure, Kind, category_colours, new_figure, short
from ..view import WHOLE, View
from .sides import Side, name_room

FEW_CATEGORIES = 11
LONGEST_MARK = 5  # characters


@dataclass(frozen=True)
class Density:
    """The link's distribution, moved and stretched."""

    link: Link
    mean: float = 0.0
    sd: float = 1.0

    def __call__(self, x: Floats) -> Floats:
        return np.exp(self.link.log_pdf((x - self.mean) / self.sd)) / self.sd

    @property
    def ends(self) -> Floats:
        """Where all but a sliver of it lies. The cauchit's tails never end, hence the bound."""
        return self.mean + self.sd * np.clip(self.link.quantile(np.array([0.002, 0.998])), -7, 7)


def thresholds(norms: Norms, view: View = WHOLE) -> Figure:
    """The link's density, cut at the thresholds, with their intervals beneath."""
    figure, (ax,) = new_figure(view)
    side, own = Side(norms, "items", view), norms.fit.thresholds
    value, lower, upper = map(side.on_scale, (own.value, own.lower, own.upper))
    cuts = replace(own, value=value, lower=lower, upper=upper)
    density = Density(LINKS[norms.fit.link], float(side.on_scale(np.zeros(()))), side.unit)
    few = len(cuts.value) < FEW_CATEGORIES
    # An interval far wider than the density would leave no room to see it.
    reach = np.clip(np.r_[lower, upper], *(3 * density.ends - 2 * density.mean)) if few else []
    latent_axis(ax, np.r_[cuts.value, reach], [density])
    peak = cut_density(ax, density, cuts.value)
    ax.set_yticks([tick for tick in ax.get_yticks() if 0 <= tick <= 1.02 * peak])
    if few:
        # A line each, so that neighbours' intervals don't run together.
        depth = -peak * (0.04 + 0.025 * np.arange(len(cuts.value)))
        ax.hlines(depth, cuts.lower, cuts.upper, color=INK, linewidth=1.2)
        ax.plot(cuts.value, depth, "o", color=INK, markersize=3)
    ax.set_ylabel(f"Density ({norms.fit.link} link)")
    name_responses(figure, [ax], norms, cuts.value)
    return figure


def distributions(norms: Norms, view: View = WHOLE) -> Figure:
    """Chosen items' latent distributions over the thresholds: the paper's figure 12e."""
    side = Side(norms, "items", view)
    featured = side.featured(examples=6, most=12)
    rows = sorted((r for r in featured if side["N"][r]), key=lambda r: side["latent_M"][r])
    figure, (ax,) = new_figure(view, height=max(2.2, 1.1 + 0.36 * len(rows)))
    if not rows:
        message(ax, "The selected items have no ratings.")
        return figure
    cuts, densities = (
        side.on_scale(norms.fit.thresholds.value),
        [density_of(side, row) for row in rows],
    )
    own = np.array([side.on_scale(item_cuts(norms, row)) for row in rows])
    latent_axis(ax, np.vstack([cuts, own]), densities)
    tallest = max(float(density(np.array(density.mean))) for density in densities)
    for base, density in enumerate(densities):
        cut_density(ax, density, own[base], base, 0.92 / tallest)
    ax.set_yticks(np.arange(len(rows)) + 0.25, [short(featured[r], name_room(view)) for r in rows])
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.set_ylim(-0.1, len(rows))
    name_responses(figure, [ax], norms, cuts)
    return figure


def effects(norms: Norms, view: View = WHOLE) -> Figure:
    """Histograms of the latent means, under the normal curves that the model assumes."""
    fit = norms.fit
    fitted: list[tuple[Kind, str]] = []
    if fit.items is not None:
        fitted.append(("items", "item_sd"))
    if fit.participants is not None:
        fitted.append(("participants", "participant_sd"))
    figure, axes = new_figure(view, len(fitted), sharex=True)
    for ax, (kind, name) in zip(axes, fitted, strict=True):
        side, sd = Side(norms, kind, view), fit.sd(name)
        values = side["latent_M"][side["N"] > 0]
        if np.ptp(values) < 1e-6:
            message(ax, f"The model finds no differences between {side.noun}s.")
            continue
        counts, edges = np.histogram(values, int(np.clip(np.sqrt(len(values)), 5, 60)))
        ax.stairs(counts, edges, fill=True, color=LATENT, alpha=0.55)
        if sd > 0:
            x, sd = side.on_scale(np.linspace(-3.2 * sd, 3.2 * sd, 200)), side.unit * sd
            expected = (
                Density(LINKS["probit"], x.mean(), sd)(x) * len(values) * (edges[1] - edges[0])
            )
            ax.plot(x, expected, color=INK, linewidth=1.2, label=f"Normal, SD {sd:.2f}")
            ax.set_ylim(0, 1.18 * max(counts.max(), expected.max()))
            ax.legend(loc="upper right", borderaxespad=0)
        for row in side.selected[:50]:
            ax.axvline(side["latent_M"][row], ymax=0.08, color=ACCENT, linewidth=1.5)
        ax.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        ax.tick_params(labelbottom=True)
        ax.set(xlabel=f"{side.noun.capitalize()}s' latent means", ylabel=f"Number of {side.noun}s")
    return figure


def density_of(side: Side, row: int) -> Density:
    sd = side["latent_SD"][row] if side.has("latent_SD") else side.unit
    return Density(LINKS[side.norms.fit.link], side["latent_M"][row], sd)


def latent_axis(ax: Axes, cuts: Floats, densities: list[Density]) -> None:
    reach = np.concatenate([np.ravel(cuts), *(density.ends for density in densities)])
    reach = reach[np.isfinite(reach)]
    margin = 0.06 * np.ptp(reach)
    ax.set(xlim=(reach.min() - margin, reach.max() + margin), xlabel="Latent scale")


def cut_density(
    ax: Axes, density: Density, cuts: Floats, base: float = 0.0, stretch: float = 1.0
) -> float:
    """Fill a density with the colour of the response that each region gives. Returns its peak."""
    low, high = density.ends
    x = np.unique(np.r_[np.linspace(*ax.get_xlim(), 200), np.linspace(low, high, 100), cuts])
    y = base + stretch * density(x)
    edges = np.r_[0, np.searchsorted(x, cuts), len(x) - 1]
    regions = [
        np.column_stack([np.r_[x[i], x[i : j + 1], x[j]], np.r_[base, y[i : j + 1], base]])
        for i, j in pairwise(edges)
    ]
    colours = category_colours(len(regions))
    ax.add_collection(
        PolyCollection(regions, facecolors=colours, edgecolors="face", linewidths=0.2)
    )
    ax.plot(x, y, color=INK, linewidth=0.7)
    return float(y.max() - base)


def response_marks(scale: Scale) -> list[str]:
    """What stands for each response on an axis: its label or, if labels are words, its number."""
    if max(map(len, scale.labels)) <= LONGEST_MARK:
        return list(scale.labels)
    return [f"{value:.4g}" for value in scale.values]


def name_responses(figure: Figure, axes: list[Axes], norms: Norms, cuts: Floats) -> None:
    """Mark the thresholds and name the regions between them, with a key if labels are words.

    `cuts` is one set of thresholds, or a row for each panel.
    """
    scale, positions = norms.ratings.scale, norms.fit.design.positions
    marks, few = response_marks(scale), len(positions) <= FEW_CATEGORIES
    for ax, own in zip(axes, np.broadcast_to(cuts, (len(axes), len(positions) - 1)), strict=True):
        if few:
            along = ax.get_xaxis_transform()
            ax.vlines(own, 0, 1, transform=along, color=MUTED, linewidth=0.5, linestyles=":")
        name_regions(ax, own, [marks[k] for k in positions])
    if few and marks != list(scale.labels):
        patches = [Patch(color=colour) for colour in category_colours(len(positions))]
        names = [f"{marks[k]}  {short(scale.labels[k])}" for k in positions]
        # The figure grows by the key's height, so that the panels keep theirs.
        rows = key_below(figure, patches, names)
        figure.set_figheight(figure.get_figheight() + 0.1 + 0.18 * rows)


def name_regions(ax: Axes, cuts: Floats, labels: list[str]) -> None:
    """Label as many regions as have room."""
    low, high = ax.get_xlim()
    edges = np.r_[low, cuts, high]
    centres = (edges[:-1] + edges[1:]) / 2
    inches = 0.8 * ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi
    space = 0.025 if len(labels) <= FEW_CATEGORIES else 0.15
    room = (0.07 * max(map(len, labels)) + space) / inches * (high - low)
    shown = [0]
    for k in range(1, len(labels) - 1):
        if min(centres[k] - centres[shown[-1]], centres[-1] - centres[k]) > room:
            shown.append(k)
    shown.append(len(labels) - 1)
    for k in shown:
        above = ax.get_xaxis_transform()
        ax.text(centres[k], 1.01, labels[k], transform=above, ha="center", va="bottom", color=INK)
