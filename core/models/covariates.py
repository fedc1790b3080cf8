"""Norms by group, and slopes on a property of raters: the results."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from math import ceil
from typing import Any, Protocol

import numpy as np

from ..arrays import Floats, Ints
from .contrasts import RaterContrasts
from .estimate import Estimate

SLOPE_BANDS = 7  # averages over raters take the slopes' numbers at about this many values


@dataclass(frozen=True, kw_only=True)
class Groups:
    names: tuple[str, ...]
    means: Estimate  # items × groups, on one latent scale
    differences: Estimate  # items × pairs
    overall: Estimate | None  # per pair, the difference for the average item
    difference_sds: Estimate  # per pair, how much the difference varies between items
    thresholds: Estimate | None  # groups × thresholds, where each group has its own

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return group_pairs(len(self.names))

    @property
    def pair_names(self) -> list[str]:
        return [f"{self.names[g]}_minus_{self.names[h]}" for g, h in self.pairs]


def group_pairs(n_groups: int) -> list[tuple[int, int]]:
    """Every pair (g, h), whose difference is g's mean less h's."""
    return [(g, h) for h, g in combinations(range(n_groups), 2)]


@dataclass(frozen=True, kw_only=True)
class Slopes:
    """Changes in the latent mean per unit of the raters' number."""

    name: str | None  # the number's, if there are several
    items: Estimate
    overall: Estimate  # the average item's
    sd: Estimate  # between items
    centre: float  # the raters' mean, at which the latent means hold

    @property
    def column(self) -> str:
        """Its name in the table of items."""
        return "slope" if self.name is None else f"slope_{self.name}"


class Combinations(Protocol):
    """What an engine must estimate for groups and slopes. Each row of z weights the contrasts."""

    def items(self, u: Floats, z: Floats) -> Estimate:
        """u · (the item's latent mean) + z′(β + d): a row an item, and a column a row of z."""

    def overall(self, z: Floats) -> Estimate:
        """z′β, for each row of z."""

    def between_items(self, z: Floats) -> Estimate:
        """The SD of z′d over items, for one row z."""


@dataclass(frozen=True, kw_only=True)
class Covariates:
    """Adds z_p′(β + d_i) to a rating's latent mean."""

    z: Floats  # a row per rater
    effects: Floats  # β + d, a row per item
    variances: Floats  # of β + d
    group: Ints  # per rater
    thresholds: Floats | None  # a row for each value of `group`
    groups: Groups | None
    slopes: tuple[Slopes, ...]

    @classmethod
    def of(
        cls,
        contrasts: RaterContrasts,
        fitted: Combinations,
        thresholds: Estimate | None = None,
        overall_differences: bool = True,
    ) -> "Covariates":
        """`thresholds` has a row for each group, where groups have their own.

        Where those take up the groups' overall differences, β has zeros in their place.
        """
        n_groups, n = len(contrasts.names), contrasts.z.shape[1]
        groups = None
        if n_groups:
            rows = np.pad(contrasts.group_rows, ((0, 0), (0, n - n_groups + 1)))
            pairs = np.array([rows[g] - rows[h] for g, h in group_pairs(n_groups)])
            groups = Groups(
                names=contrasts.names,
                means=fitted.items(np.ones(n_groups), rows),
                differences=fitted.items(np.zeros(len(pairs)), pairs),
                overall=fitted.overall(pairs) if overall_differences else None,
                difference_sds=Estimate.stacked([fitted.between_items(row) for row in pairs]),
                thresholds=thresholds,
            )
        slopes = []
        for j, place in enumerate(contrasts.places["slope"]):
            row, several = np.eye(1, n, place) / contrasts.units[j], len(contrasts.units) > 1
            slopes.append(
                Slopes(
                    name=contrasts.design.slope_names[j] if several else None,
                    items=fitted.items(np.zeros(1), row)[:, 0],
                    overall=fitted.overall(row)[0],
                    sd=fitted.between_items(row[0]),
                    centre=float(contrasts.centres[j]),
                )
            )
        effects = fitted.items(np.zeros(n), np.eye(n))
        return cls(
            z=contrasts.z,
            effects=effects.value,
            variances=effects.se**2,
            group=contrasts.group,
            thresholds=None if thresholds is None else thresholds.value,
            groups=groups,
            slopes=tuple(slopes),
        )

    def shift(self, item: Ints, participant: Ints) -> Floats:
        return np.einsum("nq,nq->n", self.z[participant], self.effects[item])

    def variance(self, item: Ints, participant: Ints) -> Floats:
        return np.einsum("nq,nq->n", self.z[participant] ** 2, self.variances[item])

    def kinds(self, raters: Ints) -> Iterator[tuple[Ints, Floats]]:
        """Sets of raters who are alike, each with what it adds to every item's latent mean."""
        for group in np.unique(self.group[raters]):
            bands = [raters[self.group[raters] == group]]
            for numbers in self.z.T[len(self.z.T) - len(self.slopes) :]:
                n_bands = ceil(SLOPE_BANDS ** (1 / len(self.slopes)))
                ordered = (band[np.argsort(numbers[band], kind="stable")] for band in bands)
                bands = [x for band in ordered for x in np.array_split(band, n_bands) if len(x)]
            for band in bands:
                yield band, self.effects @ self.z[band].mean(axis=0)

    def columns(self) -> dict[str, Floats]:
        result: dict[str, Floats] = {}
        if groups := self.groups:
            for g, name in enumerate(groups.names):
                result |= groups.means[:, g].columns(f"group_{name}_latent_M")
            for k, name in enumerate(groups.pair_names):
                result |= groups.differences[:, k].columns(f"difference_{name}")
        for slopes in self.slopes:
            result |= slopes.items.columns(slopes.column)
        return result

    def details(self) -> dict[str, Any]:
        result: dict[str, Any] = {}
        if groups := self.groups:
            result["groups"] = list(groups.names)
            for key, estimate, names in (
                ("overall_differences", groups.overall, groups.pair_names),
                ("difference_sds", groups.difference_sds, groups.pair_names),
                ("group_thresholds", groups.thresholds, groups.names),
            ):
                if estimate is not None:
                    result[key] = {name: estimate[k].plain() for k, name in enumerate(names)}
        for slopes in self.slopes:
            own = {
                "overall_slope": slopes.overall.plain(),
                "slope_sd": slopes.sd.plain(),
                "slope_centre": slopes.centre,
            }
            for key, value in own.items():
                result[key] = (
                    value if slopes.name is None else result.get(key, {}) | {slopes.name: value}
                )
        return result
