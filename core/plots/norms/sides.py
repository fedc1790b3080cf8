"""Items and raters get the same figures; a `Side` is one or the other."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ...analysis.norms.result import Norms
from ...arrays import Floats, Ints
from ..marks import dots, label_points, name_points
from ..style import FAINT, Kind, make_clickable, short
from ..view import View

LABEL = re.compile("label", re.IGNORECASE)
ALL_NAMED = 12  # with so few items there is room for every name


@dataclass(frozen=True)
class Side:
    norms: Norms
    kind: Kind
    view: View

    @property
    def are_items(self) -> bool:
        return self.kind == "items"

    @property
    def noun(self) -> str:
        return "item" if self.are_items else "rater"

    @property
    def table(self) -> pd.DataFrame:
        return self.norms.items if self.are_items else self.norms.participants

    @property
    def row_of_rating(self) -> Ints:
        return self.norms.ratings.item if self.are_items else self.norms.ratings.participant

    @property
    def selected(self) -> tuple[int, ...]:
        return self.view.items if self.are_items else self.view.participants

    @cached_property
    def names(self) -> list[str]:
        ratings = self.norms.ratings
        if not self.are_items:
            return ratings.participant_names()
        names = pd.Series(ratings.item_names(), dtype="str")
        for column in filter(LABEL.fullmatch, ratings.item_details):  # words for items' codes
            labels = ratings.item_details[column].astype("str").fillna("")
            return names.mask(labels != "", labels).tolist()
        return names.tolist()

    @property
    def unit(self) -> float:
        """The fit's unit on the tables' scale, which for anchored norms is the earlier one."""
        anchoring = getattr(self.norms, "anchoring", None)
        return anchoring.line.slope if anchoring else 1.0

    def on_scale(self, x: Floats) -> Floats:
        """Values of the fit, such as thresholds, as they stand beside this side's latent means."""
        if (anchoring := getattr(self.norms, "anchoring", None)) is None:
            return x
        return anchoring.line(x) if self.are_items else anchoring.participant_shift + self.unit * x

    def __getitem__(self, column: str) -> Floats:
        return self.table[column].to_numpy(float)

    def has(self, column: str) -> bool:
        return column in self.table and bool(self.table[column].notna().any())

    def featured(self, examples: int, most: int = 6) -> dict[int, str]:
        """The selected rows with their names or, if there are none, examples from low to high.

        A rater is named only when selected, since figures go into reports that hide IDs.
        """
        if self.selected:
            return {row: self.names[row] for row in self.selected[:most]}
        order = np.argsort(self["latent_M"], kind="stable")[: self.table["latent_M"].count()]
        shares = np.linspace(0.02, 0.98, examples) if examples > 1 else np.array([0.5])
        places = np.unique((shares * (len(order) - 1)).round().astype(int))
        rows = order[places].tolist()
        return {row: self.names[row] if self.are_items else "A typical rater" for row in rows}

    def scatter(self, ax: Axes, x: Floats, y: Floats, colour: str) -> None:
        """A dot for each row, which can be clicked, with the selected ones highlighted."""
        dots(ax, x, y, colour)
        self.selectable(ax, x, y)
        if not self.selected and self.are_items and len(x) <= ALL_NAMED:
            drawn = np.flatnonzero(np.isfinite(x + y))
            label_points(ax, x[drawn], y[drawn], [self.names[row] for row in drawn])

    def selectable(self, ax: Axes, x: Floats, y: Floats, named: bool = True) -> None:
        """Let these points be clicked, and highlight the selected ones."""
        make_clickable(ax, self.kind, x, y)
        if self.selected:
            name_points(ax, x, y, self.selected, self.names if named else None)

    def name_rows(self, ax: Axes, rows: Ints, room: int) -> Floats:
        """Give these rows a named line each, from the top. Returns every row's y, or NaN."""
        y = np.full(len(self.table), np.nan)
        y[rows] = np.arange(len(rows))
        ax.set_yticks(y[rows], [short(self.names[row], room) for row in rows])
        ax.set_ylim(len(rows) - 0.4, -0.6)
        ax.tick_params(axis="y", length=0)
        ax.spines["left"].set_visible(False)
        ax.grid(axis="y", color=FAINT, linewidth=0.6)
        return y


def name_room(view: View) -> int:
    """How many characters a name beside an axis may have."""
    return int(np.clip(6 * view.width - 3, 12, 48))
