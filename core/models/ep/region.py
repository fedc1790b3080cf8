"""An item's joint posterior for latent mean and SD, on a grid, so that it keeps its skew."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from .grid import MarginalRatings
from .unequal import UnequalFit

REACH = 5.0  # in posterior SDs, either side of the mean
COARSE, FINE = 27, 131  # points a side at which the likelihood is computed, and interpolated


@dataclass(frozen=True)
class Region:
    means: Floats
    sds: Floats
    density: Floats  # of (mean, log SD): a row for each of `sds`, summing to 1 in all

    def levels(self, shares: Sequence[float]) -> list[float]:
        """The heights, in ascending order, above which the density holds these shares."""
        heights = np.sort(self.density, axis=None)[::-1]
        return sorted(np.interp(shares, np.cumsum(heights), heights).tolist())


def item_region(fit: UnequalFit, item: int) -> Region:
    """The prior times the likelihood of the item's ratings, each averaged over its rater."""
    from scipy.interpolate import RectBivariateSpline  # slow to import, and only plots need it

    mine = fit.design.item == item
    rater, category = fit.design.participant[mine], fit.design.category[mine]
    centre, sd = fit.item_moments[0][item], np.sqrt(np.diag(fit.item_moments[1][item]))
    low, high = fit.cuts_around(rater, category)
    others = fit.latent(fit.design.item[mine], rater) - centre[0]
    lower, upper = low - others, high - others

    mean, covariance = (moment[rater] for moment in fit.participant_moments)
    at = np.array([np.zeros(len(rater)), mean[:, 1], np.zeros(len(rater))])
    bounds, shift = np.array([lower, upper]), np.zeros((2, len(rater)))
    ratings = MarginalRatings.of(at, bounds, covariance.transpose(1, 2, 0), shift)

    u, a = np.linspace(centre - REACH * sd, centre + REACH * sd, COARSE).T
    logs = [ratings.log_likelihood(slice(None), u[:, None], np.exp(-2 * one)) for one in a]
    spline = RectBivariateSpline(a, u, np.sum(logs, axis=-1))
    u, a = np.linspace(u[0], u[-1], FINE), np.linspace(a[0], a[-1], FINE)
    means, item_sd = fit.item_prior
    z_u, z_a = (u - means[item]) / item_sd, a[:, None] / fit.sd("item_scale_sd")
    log_prior = -(z_u**2 + z_a**2) / 2
    log = spline(a, u) + log_prior
    density = np.exp(log - log.max())[::-1]
    return Region(u, np.exp(-a[::-1]), density / density.sum())
