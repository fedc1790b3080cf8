"""Validated ratings: what the reading layer hands to the models."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..findings import Finding, note, phrase
from ..settings import Settings
from ..settings.reading import Reading
from .values import written


@dataclass(frozen=True)
class Scale:
    """The response categories from low to high, whether or not anyone chose them."""

    values: tuple[float, ...]  # numbers keep their values; labels count 1..K
    labels: tuple[str, ...]
    anchors: tuple[str, ...] = ()  # the words that go with numbers, where the file gives any

    @property
    def worded(self) -> bool:
        """Whether the answers were labels rather than numbers."""
        return self.labels != tuple(map(written, self.values))


@dataclass(frozen=True)
class Account:
    """Where every answer went: read = used + the reasons for leaving out."""

    read: int
    left_out: Mapping[str, int] = field(default_factory=dict)
    unit: str = "row"  # in a wide table, "cell"
    participants_read: int = 0
    # Each is counted under the step that took their last row.
    participants_left_out: Mapping[str, int] = field(default_factory=dict)

    @property
    def used(self) -> int:
        return self.read - sum(self.left_out.values())

    def of_participants(self, n_used: int, lost: Mapping[str, int]) -> "Account":
        read = n_used + sum(lost.values())
        return replace(self, participants_read=read, participants_left_out=dict(lost))

    def finding(self) -> Finding:
        parts = phrase("{used:,} used", used=self.used)
        for why, n in self.left_out.items():
            parts = phrase("{parts}, {n:,} left out ({why})", parts=parts, n=n, why=why)
        text = (
            "Read {n:count row}: {parts}."
            if self.unit == "row"
            else "Read {n:count cell}: {parts}."
        )
        return note("account", text, n=self.read, parts=parts)

    def describe(self) -> str:
        return self.finding().text

    def notes(self) -> tuple[Finding, ...]:
        return (self.finding(),) if self.left_out else ()


@dataclass(frozen=True)
class ColumnUse:
    """What became of one of the file's columns."""

    name: str
    role: str  # "" if it was left out
    reason: str = ""  # why it was


@dataclass(frozen=True)
class Unknowns:
    """An entry per answer of "I don't know this item"."""

    item: Ints
    participant: Ints

    def share_known(self, rated_item: Ints, n_items: int) -> Floats:
        """Ratings ÷ (ratings + unknowns), for each item."""
        known = np.bincount(rated_item, minlength=n_items)
        asked = known + np.bincount(self.item, minlength=n_items)
        return known / np.where(asked > 0, asked, np.nan)


@dataclass(frozen=True, kw_only=True)
class Ratings:
    """One dimension's valid ratings. An item or rater may have none."""

    name: str
    scale: Scale
    # An entry per rating
    item: Ints  # its row of `items`
    participant: Ints  # its row of `participants`
    category: Ints  # its place on the scale, from 0
    value: Floats  # on the scale's own values; on a binned slider, the value before binning
    row: Ints | None = None  # its place among the rows that were used
    columns: pd.DataFrame | None = None  # the modelled ones: numbers, or else categorical
    time: Floats | None = None
    unknown: Unknowns | None = None  # None where no code stands for "I don't know this item"
    # A row per item or rater
    items: pd.DataFrame  # the columns that name an item, as text
    item_details: pd.DataFrame  # carried columns and `share_known`, where there are any
    participants: pd.DataFrame  # one column of IDs, as text
    group: pd.Series | None = None  # categorical, named for its column
    slopes: pd.DataFrame | None = None  # a numeric column for each slope
    account: Account
    notes: tuple[Finding, ...] = ()
    other_dimensions: tuple[str, ...] = ()  # the names of the study's others
    unused_raters: tuple[str, ...] = ()  # unused or carried columns that may be a rater's
    personal_rules: tuple[str, ...] = ()  # those of --keep and --drop that may name someone

    def __repr__(self) -> str:
        sizes = f"{len(self.items):,} items by {len(self.participants):,} participants"
        return f"<Ratings {self.name!r}: {len(self.item):,} ratings of {sizes}>"

    def subset(self, keep: Bools, reason: str) -> "Ratings":
        """Only these ratings. Items and raters keep their rows, and the rest are accounted for."""
        left_out = dict(self.account.left_out)
        left_out[reason] = left_out.get(reason, 0) + int(np.count_nonzero(~keep))
        return replace(
            self,
            item=self.item[keep],
            participant=self.participant[keep],
            category=self.category[keep],
            value=self.value[keep],
            row=None if self.row is None else self.row[keep],
            columns=None if self.columns is None else self.columns[keep].reset_index(drop=True),
            time=None if self.time is None else self.time[keep],
            account=replace(self.account, left_out=left_out),
        )

    def without_raters(self, removed: Bools, reason: str) -> "Ratings":
        """None of these raters' answers count any more, not even towards `share_known`."""
        rest = self.subset(~removed[self.participant], reason)
        if self.unknown is None:
            return rest
        stays = ~np.isin(self.unknown.participant, np.flatnonzero(removed))
        unknown = Unknowns(self.unknown.item[stays], self.unknown.participant[stays])
        details = self.item_details.assign(
            share_known=unknown.share_known(rest.item, len(self.items))
        )
        return replace(rest, unknown=unknown, item_details=details)

    def participant_properties(self) -> list[pd.Series]:
        """The columns of the raters' groups and slopes."""
        slopes = [] if self.slopes is None else [column for _, column in self.slopes.items()]
        return slopes if self.group is None else [self.group, *slopes]

    def item_names(self) -> list[str]:
        """One name an item, for messages and plots."""
        return [" · ".join(parts) for parts in self.items.to_numpy().tolist()]

    def participant_names(self) -> list[str]:
        return self.participants.iloc[:, 0].tolist()


@dataclass(frozen=True)
class Study:
    """Every dimension read from some files, with the settings that read them, guesses filled in."""

    dimensions: tuple[Ratings, ...]
    settings: Settings
    files: tuple[str, ...]  # their names, for the reproducing command
    columns: tuple[ColumnUse, ...] = ()


S = TypeVar("S", bound=Reading)
