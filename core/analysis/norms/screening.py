"""Screening a study's ratings: the evidence on each rater, and the ratings that are kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ... import progress
from ...arrays import Bools
from ...data.ratings import Ratings
from ...data.table import combinations
from ...findings import InputError, Remedy
from ...settings.screening import Exclusion
from ..screening.check_items import failed_checks
from ..screening.exclusion import Evidence, Exclusions, exclude
from ..screening.flow import Flow, Step
from ..screening.items import drop_items
from ..screening.measures import FEWEST_FOR_CONSTANT, completion, longest_run, speed
from ..screening.rules import Rule, parse_rules
from .check_items import missed_checks, right_answers
from .item_flags import item_flags
from .participant_flags import agreement, constancy
from .result import raw_statistics

# Fits some ratings, and gives the table of their "items" or their "participants".
FittedTable = Callable[[Ratings, str], pd.DataFrame]


@dataclass(frozen=True, kw_only=True, repr=False)
class Screened(Exclusions):
    """One dimension's exclusions. In `kept`, whoever and whatever was left out keeps a row."""

    kept: Ratings
    every_item: Ratings  # the same, before any item was dropped
    check_items: Bools
    dropped_by: pd.Series  # the rule that dropped each item, or ""
    item_table: pd.DataFrame  # what the rules on items saw

    @property
    def n_raters(self) -> int:
        """Those who were screened, whether or not they were excluded."""
        return len(self.ids)

    @property
    def ledger(self) -> pd.DataFrame:
        """The flow table: everyone and every answer that was read and not used, step by step."""
        return self.flow.table("raters", "ratings")


def screen_ratings(
    dimensions: Sequence[Ratings], settings: Exclusion, fitted: FittedTable | None = None
) -> list[Screened]:
    """Exclude raters from the whole study, and then drop items from each dimension."""
    progress.report("Screening the raters")
    proper, checks, evidence = zip(
        *(_evidence(x, settings, fitted) for x in dimensions), strict=True
    )
    exclusions = exclude(evidence, settings)
    kept = [_without_excluded(*pair) for pair in zip(proper, exclusions, strict=True)]
    rules = parse_rules("drop_item_if", settings.drop_item_if, [one.name for one in dimensions])
    tables = _item_tables(kept, rules, fitted)
    return [
        _without_dropped(*parts, rules)
        for parts in zip(exclusions, kept, checks, tables, strict=True)
    ]


def _evidence(
    ratings: Ratings, settings: Exclusion, fitted: FittedTable | None
) -> tuple[Ratings, Bools, Evidence]:
    """The ratings less those of check items, which items those are, and the raters' evidence."""
    n, flow = len(ratings.participants), Flow.of_reading(ratings.account, len(ratings.participants))
    answers, everything = right_answers(ratings, settings), ratings
    check_items = np.isin(np.arange(len(ratings.items)), list(answers))
    if answers:
        ratings = ratings.subset(~check_items[ratings.item], "check item")
        lost = len(everything.item) - len(ratings.item)
        flow = flow.then(Step("check items", "check item", answers=lost, items=len(answers)))
    if not len(ratings.item):
        remedy = Remedy("Go on without check items", {"check_item": ()})
        template = "Every item is a check item, so none is left to fit."
        raise InputError("only_check_items", template, remedies=[remedy])

    raw = raw_statistics(ratings.participant, ratings.value, n)
    is_experiment = getattr(settings, "estimates_effects", False)
    compared = _by_condition(ratings) if is_experiment else ratings
    agrees, (modal_share, constant) = agreement(compared), constancy(compared)
    # Someone with unusual thresholds seldom leaves their usual answer, but does so for a reason.
    constant &= ~agrees.follows_items
    measures: dict[str, Any] = {"agreement": agrees.r, "modal_share": modal_share}
    flags = {"constant": constant, "reversed": agrees.reversed}
    if not is_experiment:  # there, those who disagree are those with a smaller effect
        flags["disagrees"] = agrees.disagrees & ~constant
    judged = dict.fromkeys(flags, np.isfinite(agrees.r) | constant)
    judged["constant"] = raw["N"] >= FEWEST_FOR_CONSTANT
    if ratings.time is not None:
        measures["median_time"], flags["too-fast"] = speed(ratings.participant, ratings.time, n)
        judged["too-fast"] = np.isfinite(measures["median_time"])
    if answers:
        missed, asked = missed_checks(everything, answers)
        measures["checks_missed"], judged["failed-checks"] = missed, asked > 0
        flags["failed-checks"] = failed_checks(missed, asked, settings)
    about = {one.name: one for one in ratings.participant_properties()}
    evidence = Evidence(
        name=ratings.name,
        ids=ratings.participant_names(),
        answers=raw["N"],
        measures=pd.DataFrame(measures | _effort(ratings, check_items)),
        about=pd.DataFrame(about | raw),
        flags=flags,
        judged=judged,
        flow=flow,
        fit_everyone=fitted and partial(fitted, ratings, "participants"),
    )
    return ratings, check_items, evidence


def _by_condition(ratings: Ratings) -> Ratings:
    """With an item for each item and condition, since only like ratings should agree."""
    columns = [] if ratings.columns is None else ratings.columns.select_dtypes("category").items()
    codes = [column.cat.codes.to_numpy(int) + 1 for _, column in columns]  # −1 is no value
    item = combinations([ratings.item, *codes])
    return replace(ratings, item=item, items=pd.DataFrame(index=range(item.max() + 1)))


def _effort(ratings: Ratings, check_items: Bools) -> dict[str, Any]:
    """How much of the task each rater did. "I don't know this item" is an answer too."""
    n, who, item = len(ratings.participants), ratings.participant, ratings.item
    share_unknown = np.full(n, np.nan)
    if (unknown := ratings.unknown) is not None:
        counted = (unknown.participant >= 0) & ~check_items[unknown.item]
        who, item = np.r_[who, unknown.participant[counted]], np.r_[item, unknown.item[counted]]
        seen = np.bincount(who, minlength=n)
        unknowns = np.bincount(unknown.participant[counted], minlength=n)
        share_unknown = unknowns / np.where(seen > 0, seen, np.nan)
    return {
        "completion": completion(who, item, n),
        "share_unknown": share_unknown,
        "longest_run": longest_run(ratings.participant, ratings.category, n),
    }


def _without_excluded(ratings: Ratings, exclusions: Exclusions) -> Ratings:
    reasons = {"name": "by name", "flag": "as '{}'", "rule": "by '{}'"}
    for place in np.unique(exclusions.step[exclusions.excluded]):
        step = exclusions.flow.steps[place]
        reason = "rater excluded " + reasons[step.kind].format(step.rule)
        ratings = ratings.without_raters(exclusions.step == place, reason)
    return ratings


def _item_tables(
    dimensions: Sequence[Ratings], rules: Sequence[Rule], fitted: FittedTable | None
) -> list[pd.DataFrame]:
    """Each dimension's items as the rules see them. Only a column that needs a fit causes one."""
    tables = [_raw_item_table(ratings) for ratings in dimensions]
    for rule in rules:
        own = [k for k, ratings in enumerate(dimensions) if rule.applies_to(ratings.name)]
        if fitted and not any(rule.column in tables[k] for k in own):
            for k in own:
                tables[k] = fitted(dimensions[k], "items")
        columns = [tables[k][rule.column] for k in own if rule.column in tables[k]]
        rule.check_usable(columns, dict.fromkeys(name for k in own for name in tables[k]))
    return tables


def _raw_item_table(ratings: Ratings) -> pd.DataFrame:
    raw = raw_statistics(ratings.item, ratings.value, len(ratings.items))
    theirs = dict(ratings.items.items()) | dict(ratings.item_details.items())
    return pd.DataFrame(theirs | raw | {"flags": item_flags(ratings)})


def _without_dropped(
    exclusions: Exclusions,
    ratings: Ratings,
    check_items: Bools,
    table: pd.DataFrame,
    rules: Sequence[Rule],
) -> Screened:
    rules = [rule for rule in rules if rule.applies_to(ratings.name) and rule.column in table]
    first, steps = drop_items(table, np.bincount(ratings.item, minlength=len(table)), rules)
    every_item = ratings
    for place in np.unique(first[first >= 0]):
        ratings = ratings.subset(
            first[ratings.item] != place, f"item dropped by '{rules[place].text}'"
        )
    answered = np.bincount(ratings.participant, minlength=len(exclusions.ids)) > 0
    exclusions = replace(exclusions, flow=exclusions.ending_with(*steps, answered=answered))
    texts = pd.array([*(rule.text for rule in rules), ""], dtype="str")
    return Screened(
        **vars(exclusions),
        kept=ratings,
        every_item=every_item,
        check_items=check_items,
        dropped_by=pd.Series(texts.take(first)),
        item_table=table,
    )
