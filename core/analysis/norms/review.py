"""Norms with what a paper needs beside them: flags, exclusions and reliability."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ... import progress
from ...data.layout.headings import rename_clashes
from ...data.ratings import Ratings
from ...findings import Remedy, UserError
from ...settings import Settings
from .design_notes import count_lists
from .reliability import Reliability, reliability
from .result import Norms, compute_norms
from .screening import Screened, screen


@dataclass(frozen=True, kw_only=True, repr=False)
class ReviewedNorms(Norms):
    """`ratings` are those fitted: check items and excluded raters keep their rows, with N = 0."""

    screened: Screened
    reliability: Reliability

    def items_short_of(self, target: float) -> pd.DataFrame:
        """The items that need more ratings to reach this reliability, the least reliable first."""
        names = self.items.columns[: self.ratings.items.shape[1]]
        table = self.items[[*names, "N"]].join(_plan(self, self.reliability, target))
        return table[table["reliability"] < target].sort_values("reliability", kind="stable")

    def summary(self) -> dict[str, Any]:
        log = self.screened.log.set_index("rule")
        return {
            **super().summary(),
            **self.reliability.summary(self.settings.target_reliability),
            "n_lists": count_lists(self.fit.design),
            "participants_flagged": log["raters_flagged"].to_dict(),
            "participants_excluded": log["raters_removed"][log["applied"] == 1].to_dict(),
        }


def reviewed_norms(ratings: Ratings, settings: Settings) -> ReviewedNorms:
    """Screen the raters, fit the ratings that are kept, and work out the norms' reliability."""
    progress.report("Screening the raters")
    screened = screen(ratings, settings)
    try:
        norms = compute_norms(screened.kept, settings)
    except UserError as error:
        if len(screened.kept.item) < len(ratings.item):
            undo = Remedy("Use every rater and item again", {"exclude": (), "check_item": ()})
            error.amend(remedies=(*error.remedies, undo))
        raise
    progress.report("Working out the reliability")
    reliable = reliability(norms.ratings, norms.fit)
    flags = norms.items["flags"].mask(screened.check_items, "check item")
    planned = _plan(norms, reliable, settings.target_reliability).assign(flags=flags)
    return ReviewedNorms(
        ratings=norms.ratings,
        settings=settings,
        fit=norms.fit,
        items=_extended(norms.items.drop(columns="flags"), planned),
        participants=_extended(norms.participants, screened.columns()),
        notes=(*norms.notes, *screened.notes()),
        screened=screened,
        reliability=reliable,
    )


def _plan(norms: Norms, reliable: Reliability, target: float) -> pd.DataFrame:
    """Each item's own reliability, and the further ratings that it needs to reach the target."""
    own, more = np.full((2, len(norms.items)), np.nan)
    if precision := reliable.precision:
        rated = norms.fit.design.item_counts > 0
        own[rated] = np.maximum(1 - precision.error, 0)
        more[rated] = precision.more_ratings(target)
    return pd.DataFrame({"reliability": own, "more_ratings": pd.array(more, dtype="Int64")})


def _extended(table: pd.DataFrame, ours: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([rename_clashes(table, ours.columns), ours], axis=1)
