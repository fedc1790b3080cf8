"""Norms with what a paper needs beside them: flags, exclusions, reliability and anchoring."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from ... import progress
from ...data.earlier import Earlier
from ...data.layout.headings import rename_clashes
from ...data.ratings import Ratings
from ...findings import Remedy, UserError, caution
from ...settings import Settings
from ...settings.screening import Exclusion
from ..screening.items import drop_items
from ..screening.notes import screening_notes
from ..screening.rules import parse_rules
from .anchoring import Anchoring, anchored
from .design_notes import count_lists
from .published import FORMAT_VERSION, read_published
from .reliability import Reliability, reliability, shared_error
from .result import Norms, compute_norms
from .screening import Screened, screen_ratings

_NO_EXCLUSIONS = {spec.name: spec.default for spec in fields(Exclusion)}


@dataclass(frozen=True, kw_only=True, repr=False)
class ReviewedNorms(Norms):
    """`ratings` are those fitted: whoever and whatever was left out keeps a row, with N = 0."""

    screened: Screened
    reliability: Reliability
    anchoring: Anchoring | None = None  # with it, the tables are on the earlier scale

    def with_settings(self, settings: Settings) -> Self:
        """The same fit, under settings that differ only in what needs no new one."""
        plan = _plan(self, self.reliability, settings.target_reliability)
        return replace(self, settings=settings, items=self.items.assign(**plan))

    def items_short_of(self, target: float) -> pd.DataFrame:
        """The items that need more ratings to reach this reliability, the least reliable first."""
        names = self.items.columns[: self.ratings.items.shape[1]]
        table = self.items[[*names, "N"]].join(_plan(self, self.reliability, target))
        if (precision := self.reliability.precision) is None:
            return table.iloc[:0]
        short = table[table["N"] > 0][precision.short_of(target)]
        return short.sort_values("reliability", kind="stable")

    def summary(self) -> dict[str, Any]:
        flow = self.screened.flow
        steps = [step for step in flow.of_kind("name", "flag", "rule") if step.applied]
        summary = {
            "format_version": FORMAT_VERSION,
            **super().summary(),
            **self.reliability.summary(self.settings.target_reliability),
            "latent_M_shared_se": float(np.sqrt(shared_error(self.fit))),
            "n_lists": count_lists(self.fit.design),
            "participants_read": flow.participants,
            "participants_flagged": {step.rule: step.flagged for step in flow.of_kind("flag")},
            "participants_excluded": {step.rule: step.participants for step in steps},
            "items_dropped": {step.rule: step.items for step in flow.of_kind("item rule")},
        }
        return self.anchoring.summary(summary) if self.anchoring else summary


def screen_study(
    dimensions: Sequence[Ratings], settings: Settings, earlier: Earlier | None = None
) -> list[Screened]:
    """Screen all the dimensions together. It fits only if a rule names a column of the fit."""
    return screen_ratings(dimensions, settings, partial(_fitted_table, settings, earlier))


def reviewed_norms(ratings: Ratings, settings: Settings) -> ReviewedNorms:
    """Screen and fit a study of one dimension."""
    return fit_screened(screen_study([ratings], settings)[0], settings)


def fit_screened(
    screened: Screened, settings: Settings, earlier: Earlier | None = None
) -> ReviewedNorms:
    """Fit the ratings that were kept, anchor them, and work out the norms' reliability."""
    published = earlier and read_published(earlier, screened.kept, settings)
    try:
        norms = compute_norms(screened.kept, settings)
    except UserError as error:
        if any(step.answers for step in screened.flow.steps if step.kind != "reading"):
            undo = Remedy("Use every rater and item again", _NO_EXCLUSIONS)
            error.amend(remedies=(*error.remedies, undo))
        raise
    progress.report("Working out the reliability")
    reliable = reliability(norms.ratings, norms.fit)
    columns, flags = _plan(norms, reliable, settings.target_reliability), norms.items["flags"]
    anchoring = None
    if published:
        norms, anchoring = anchored(norms, published)
        columns["anchor"] = columns.index.isin(anchoring.rows).astype(int)
        drifted = flags.index.isin(anchoring.rows[anchoring.drifted])
        flags = flags.mask(drifted, (flags + "; drifted").str.removeprefix("; "))
    if settings.drop_item_if:
        columns["dropped_by"] = screened.dropped_by
    flags = flags.mask(screened.check_items, "check item").mask(
        screened.dropped_by != "", "dropped"
    )
    return ReviewedNorms(
        ratings=norms.ratings,
        settings=settings,
        fit=norms.fit,
        items=_extended(norms.items.drop(columns="flags"), columns.assign(flags=flags)),
        participants=_extended(norms.participants, screened.columns()),
        notes=(*norms.notes, *screening_notes(screened, "rater", "rating")),
        screened=screened,
        reliability=reliable,
        anchoring=anchoring,
    )


def with_failures(
    results: Sequence[ReviewedNorms], failures: Mapping[str, UserError]
) -> list[ReviewedNorms]:
    """A dimension that can't be fitted doesn't stop the others, and a caution names it."""
    for error in failures.values():
        if not results or results[0].anchoring:  # the earlier results may be the wrong ones
            raise error
    template = "There are no norms for {name:name}. {problem}"
    cautions = [
        caution("no_norms", template, name=k, problem=x.finding) for k, x in failures.items()
    ]
    return [replace(results[0], notes=(*results[0].notes, *cautions)), *results[1:]]


def latent_sds(norms: Norms) -> Norms | None:
    """The same ratings under the unequal-variance model, unless they have it or can't."""
    if norms.settings.model == "unequal-variance":
        return None
    try:
        return compute_norms(norms.ratings, norms.settings.for_model("unequal-variance"))
    except UserError:
        return None


def item_rule_columns(norms: ReviewedNorms) -> list[str]:
    """The columns that a rule on items may name."""
    table = norms.items.drop(columns=["dropped_by", "anchor"], errors="ignore")
    return table.dropna(axis=1, how="all").columns.tolist()


def preview_item_rule(norms: ReviewedNorms, text: str) -> list[str]:
    """The names of the items that one more rule would drop from this dimension."""
    ratings, screened, settings = norms.ratings, norms.screened, norms.settings
    texts = tuple(one for one in settings.drop_item_if if one != text)
    dimensions = [ratings.name, *ratings.other_dimensions]
    rule = parse_rules("drop_item_if", (*texts, text), dimensions)[-1]
    if not rule.applies_to(ratings.name):
        return []
    table = screened.item_table
    if rule.column not in table:  # the rules see the fit from before any item was dropped
        dropped = (screened.dropped_by != "").any()
        earlier = norms.anchoring.published.earlier if norms.anchoring else None
        table = (
            _fitted_table(settings, earlier, screened.every_item, "items")
            if dropped
            else norms.items
        )
    rule.check_usable([table[rule.column]] if rule.column in table else [], list(table))
    first, _ = drop_items(table, norms.fit.design.item_counts, [rule])
    return np.array(ratings.item_names(), object)[first >= 0].tolist()


def _fitted_table(
    settings: Settings, earlier: Earlier | None, ratings: Ratings, kind: str
) -> pd.DataFrame:
    settings = settings.changed(**_NO_EXCLUSIONS)
    (screened,) = screen_ratings([ratings], settings)
    table = getattr(fit_screened(screened, settings, earlier), kind)
    return table.iloc[:, 1:] if kind == "participants" else table  # a rule mustn't hold an ID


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
