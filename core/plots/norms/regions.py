"""How sure an item's latent mean and SD are, taken together: the norming paper's figure 13."""

from dataclasses import replace

import numpy as np

from ...analysis.norms.result import Norms
from ...models.ep.region import item_region
from ...models.ep.unequal import UnequalFit
from ..marks import label_points, message
from ..style import MUTED, PALETTE, Figure, new_figure
from ..view import WHOLE, View
from .scatter import caution_about_sds
from .sides import Side

SHARES = (0.5, 0.75, 0.89)  # the paper's


def regions(norms: Norms, view: View = WHOLE) -> Figure:
    assert isinstance(norms.fit, UnequalFit)
    side = Side(norms, "items", view)
    featured = {row: name for row, name in side.featured(examples=6).items() if side["N"][row]}
    figure, (ax,) = new_figure(view, height=3.4)
    if not featured:
        message(ax, "The selected items have no ratings.")
        return figure
    rows = list(featured)
    mean, sd = side["latent_M"][rows], side["latent_SD"][rows]
    ax.scatter(mean, sd, s=16, c=PALETTE[: len(rows)], edgecolors="white", linewidths=0.5, zorder=3)
    corners = []
    for row, colour in zip(rows, PALETTE, strict=False):
        region = item_region(norms.fit, row)
        levels = region.levels(SHARES)
        region = replace(region, means=side.on_scale(region.means), sds=side.unit * region.sds)
        grid = region.means, region.sds, region.density
        shades = [(colour, alpha) for alpha in (0.12, 0.25, 0.42)]
        ax.contourf(*grid, [*levels, 1], colors=shades)
        ax.contour(*grid, levels[:1], colors=colour, linewidths=0.7)
        y, x = np.nonzero(region.density >= levels[0])
        corners += [(region.means[pick(x)], region.sds[pick(y)]) for pick in (np.min, np.max)]
    low, high = np.min(corners, axis=0), np.max(corners, axis=0)
    margin = 0.08 * (high[0] - low[0])
    ax.set(xlim=(low[0] - margin, high[0] + margin), ylim=(0, 1.1 * high[1]))
    ax.set(xlabel="Latent mean", ylabel="Latent SD")
    label_points(ax, mean, sd, list(featured.values()))
    key = "Regions: " + ", ".join(f"{share:.0%}" for share in SHARES)
    ax.text(0.99, 0.02, key, transform=ax.transAxes, ha="right", va="bottom", color=MUTED)
    caution_about_sds(ax, side)
    return figure
