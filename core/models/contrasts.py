"""Raters' groups and numbers, as the vector z_p on which items get slopes."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats
from ..findings import Finding, InputError, Remedy, caution
from .design import Design

NO_GROUPS = Remedy("Fit without groups", {"group": None, "group_thresholds": False})
NO_SLOPE = Remedy("Fit without the slope", {"slope": None})
FEW_RATERS = 5


class RaterContrasts:
    """z has a column for each group but the first, then one for each slope's number.

    Every column has mean 0 over the raters, so u stays an item's mean for the average rater.
    Everyone with a rating has a group and a number, since reading leaves the others out.
    """

    def __init__(self, design: Design):
        self.design = design
        self.rated = design.participant_counts > 0
        self.names: tuple[str, ...] = ()
        self.group = np.zeros(design.n_participants, np.intp)
        if design.group is not None:
            self._code_groups(design.group)
        n_groups = self.group.max() + 1
        shares = np.bincount(self.group[self.rated]) / self.rated.sum()
        self.group_rows = (np.eye(n_groups) - shares)[:, 1:]  # z for each group
        self.z = self.group_rows[self.group]
        if design.slope is not None:
            self._code_slopes(design.slope.reshape(design.n_participants, -1))
        self.places = {
            "group": np.arange(n_groups - 1),
            "slope": np.arange(n_groups - 1, self.z.shape[1]),
        }

    def columns(self, predictor: str | None) -> Floats:
        """The columns of an effect's predictor, with a row for each rating."""
        if predictor is None:
            return np.ones((len(self.design.item), 1))
        if predictor in self.places:
            return self.z[:, self.places[predictor]][self.design.participant]
        return self.design.predictors[predictor].values

    def _code_groups(self, codes: np.ndarray) -> None:
        present = np.unique(codes[self.rated])
        if len(present) < 2:
            raise InputError(
                "one_group",
                "Norms by group need ratings from at least two groups of raters.",
                remedies=[NO_GROUPS],
            )
        self.names = tuple(self.design.group_names[code] for code in present)
        self.group = np.where(self.rated, np.searchsorted(present, codes), 0)

    def _code_slopes(self, numbers: Floats) -> None:
        known = numbers[self.rated]
        if not np.ptp(known, axis=0).all():
            raise InputError(
                "constant_slope",
                "A slope needs a number that differs between raters.",
                remedies=[NO_SLOPE],
            )
        self.centres, self.units = known.mean(axis=0), known.std(axis=0)
        standard = np.where(self.rated[:, None], (numbers - self.centres) / self.units, 0)
        self.z = np.column_stack([self.z, standard])
        if np.linalg.matrix_rank(self.z[self.rated], rtol=1e-8) == self.z.shape[1]:
            return
        if len(self.units) == 1:
            raise InputError(
                "confounded_slope",
                "Within each group, every rater has the same number, so a slope on it can't be "
                "told from the differences between groups.",
                remedies=[NO_SLOPE, NO_GROUPS],
            )
        names = self.design.slope_names
        raise InputError(
            "confounded_slopes",
            "One of {names:names} is fixed by the rest of what is known about the raters, so their "
            "slopes can't be told apart. Leave it out.",
            remedies=[Remedy("Fit without slopes", {"slope": None})],
            names=names,
        )

    def notes(self, group_thresholds: bool) -> Iterator[Finding]:
        sizes = np.bincount(self.group[self.rated])
        if small := [name for name, n in zip(self.names, sizes, strict=False) if n < FEW_RATERS]:
            yield caution(
                "small_groups",
                "There are fewer than {least} raters in {n:count group} ({groups:list}). Such a "
                "group's norms describe those few people.",
                least=FEW_RATERS,
                n=len(small),
                groups=small,
            )
        if group_thresholds:
            yield caution(
                "group_thresholds",
                "Each group has its own thresholds. A group that finds all items higher, or more "
                "spread out, then can't be told from one that only uses the scale differently. So "
                "there is no overall difference between groups, and an item's difference says only "
                "how it stands against the other items in each group.",
            )
