"""Flag raters, set check items aside, and leave out whom the user chose to, with a log."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Bools
from ...data.ratings import Ratings
from ...findings import Finding, InputError, Phrase, Remedy, note, phrase
from ...settings import Settings
from ...settings.screening import RULES
from .check_items import right_answers
from .item_flags import flag_text
from .participant_flags import agreement, constancy, speed

# Each completes "raters who ...".
MEANINGS = {
    "failed-checks": "missed check items with known answers",
    "too-fast": "took less than a third of the typical rater's time",
    "constant": "gave nearly one answer throughout",
    "reversed": "seemed to have reversed the scale",
    "disagrees": "showed little or no agreement with the other raters",
}


@dataclass(frozen=True, kw_only=True, repr=False)
class Screened:
    """Flags are raised once, on everyone's ratings: excluding some raters flags no others."""

    kept: Ratings
    check_items: Bools  # which items
    flags: dict[str, Bools]  # for each rule that could be applied, which raters it flags
    excluded: Bools
    evidence: pd.DataFrame  # a row per rater
    log: pd.DataFrame  # a row per rule

    @property
    def flagged(self) -> Bools:
        return np.any(list(self.flags.values()), axis=0)

    @property
    def n_raters(self) -> int:
        """Those who gave ratings, whether or not they were excluded."""
        return len(np.unique(self.kept.participant)) + int(self.excluded.sum())

    def columns(self) -> pd.DataFrame:
        """What screening adds to the participants' table."""
        return self.evidence.assign(excluded=self.excluded.astype(int), flags=flag_text(self.flags))

    @property
    def ledger(self) -> pd.DataFrame:
        """The exclusion log: every answer that was read and not used, step by step."""
        account, ours = self.kept.account, {_reason(rule) for rule in self.flags}
        lost = {"answers read": 0} | {k: n for k, n in account.left_out.items() if k not in ours}
        earlier = pd.DataFrame({"rule": list(lost), "ratings_removed": list(lost.values())})
        earlier["ratings_left"] = account.read - earlier["ratings_removed"].cumsum()
        earlier["meaning"] = ["Everything read"] + ["Left out before screening"] * (len(lost) - 1)
        both = pd.concat([earlier, self.log], ignore_index=True)[self.log.columns]
        return both.astype(dict.fromkeys(self.log.columns[2:], "Int64"))

    def notes(self) -> Iterator[Finding]:
        if n := int(self.check_items.sum()):
            yield note(
                "check_items", "{n:count check item} tested the raters, and got no norms.", n=n
            )
        if n := int(self.excluded.sum()):
            lost, why = self.log["ratings_removed"].sum(), self._tally(self.log["raters_removed"])
            template = "Excluded {n:count rater} with {lost:count rating}: {why:list}."
            yield note("excluded", template, n=n, lost=int(lost), why=why)
        remaining = self.flagged & ~self.excluded
        if n := int(remaining.sum()):
            template = (
                "Screening flagged {n:count rater} whose ratings are still in the norms: "
                "{why:list}. Excluding them is your choice."
            )
            why = self._tally(np.sum(who & remaining) for who in self.flags.values())
            yield note("flagged", template, n=n, why=why)

    def _tally(self, counts: Iterable[Any]) -> list[Phrase]:
        pairs = zip(self.flags, counts, strict=True)
        return [phrase("{n:,} '{rule}'", n=int(n), rule=phrase(rule)) for rule, n in pairs if n]


def screen(ratings: Ratings, settings: Settings) -> Screened:
    n_participants, answers = len(ratings.participants), right_answers(ratings, settings)
    check_items = np.isin(np.arange(len(ratings.items)), list(answers))
    proper = ratings.subset(~check_items[ratings.item], "check item") if answers else ratings
    if not len(proper.item):
        remedy = Remedy("Go on without check items", {"check_item": ()})
        template = "Every item is a check item, so none is left to norm."
        raise InputError("only_check_items", template, remedies=[remedy])

    agrees = agreement(proper)
    modal_share, constant = constancy(proper)
    # Someone with unusual thresholds seldom leaves their usual answer, but does so for a reason.
    constant &= ~agrees.follows_items
    evidence: dict[str, Any] = {"agreement": agrees.r, "modal_share": modal_share}
    flags = {
        "constant": constant,
        "reversed": agrees.reversed,
        "disagrees": agrees.disagrees & ~constant,
    }
    if proper.time is not None:
        evidence["median_time"], flags["too-fast"] = speed(
            proper.participant, proper.time, n_participants
        )
    if answers:
        evidence["checks_missed"], flags["failed-checks"] = _checks(ratings, answers, settings)
    flags = {rule: flags[rule] for rule in RULES if rule in flags}

    _refuse_idle_rules(settings)
    kept, excluded, log = _exclude(proper, flags, settings.excluded_rules)
    return Screened(
        kept=kept,
        check_items=check_items,
        flags=flags,
        excluded=excluded,
        evidence=pd.DataFrame(evidence),
        log=log,
    )


def _checks(ratings: Ratings, answers: dict[int, Bools], settings: Settings) -> tuple[Any, Bools]:
    """How many checks each rater missed, and whether that is too many."""
    rows = np.array(sorted(answers))
    asked = np.isin(ratings.item, rows)
    right = np.array([answers[row] for row in rows])
    wrong = ~right[np.searchsorted(rows, ratings.item[asked]), ratings.category[asked]]
    participant, n_participants = ratings.participant[asked], len(ratings.participants)
    missed = np.bincount(participant[wrong], minlength=n_participants)
    third = np.bincount(participant, minlength=n_participants) // 3
    return missed, missed > (third if settings.check_misses is None else settings.check_misses)


def _refuse_idle_rules(settings: Settings) -> None:
    """A rule that had nothing to go on would pass for one that found nobody."""
    needs = {
        "too-fast": (settings.time, "a column of response times ({option.time})"),
        "failed-checks": (settings.check_item, "check items ({option.check_item})"),
    }
    for rule, (given, what) in needs.items():
        if rule in settings.exclude and not given:
            others = tuple(one for one in settings.exclude if one != rule)
            remedy = Remedy("Go on without this rule", {"exclude": others})
            template = "Excluding '{rule}' raters needs " + what + "."
            raise InputError("idle_rule", template, remedies=[remedy], rule=rule)


def _exclude(
    ratings: Ratings, flags: dict[str, Bools], rules: tuple[str, ...]
) -> tuple[Ratings, Bools, pd.DataFrame]:
    """Apply the rules in turn. A rater with several flags is logged under the first."""
    excluded, rows = np.zeros(len(ratings.participants), bool), []
    for rule, flagged in flags.items():
        removed = flagged & ~excluded & (rule in rules)
        lost = removed[ratings.participant]
        if lost.any():
            ratings = ratings.without_raters(removed, _reason(rule))
        excluded |= removed
        rows.append(
            {
                "rule": rule,
                "meaning": f"Raters who {MEANINGS[rule]}",
                "raters_flagged": int(flagged.sum()),
                "applied": int(rule in rules),
                "raters_removed": int(removed.sum()),
                "ratings_removed": int(lost.sum()),
                "ratings_left": len(ratings.item),
            }
        )
    if not len(ratings.item):
        remedy = Remedy("Keep every rater", {"exclude": ()})
        template = "These rules exclude every rater, so there is nothing to fit."
        raise InputError("everyone_excluded", template, remedies=[remedy])
    return ratings, excluded, pd.DataFrame(rows)


def _reason(rule: str) -> str:
    return f"rater excluded as '{rule}'"
