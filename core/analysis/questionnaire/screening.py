"""A questionnaire's people and items, less those that the settings leave out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ...arrays import Bools
from ...data.layout.headings import rename_clashes
from ...data.questionnaire.keying import check_keying, keying_notes
from ...data.questionnaire.responses import Responses, check_key
from ...findings import InputError, Remedy
from ..screening.answers import questionnaire_evidence
from ..screening.check_items import right_answers
from ..screening.exclusion import Evidence, Exclusions, exclude
from ..screening.flow import Step
from ..screening.items import drop_items
from ..screening.notes import screening_notes
from ..screening.rules import Rule, parse_rules
from .items import item_table
from .result import compute_scores

NOUNS = ("respondent", "answer")
SCREENING_FLAGS = "screening_flags"  # beside the model's own `flags`
DECIMALS = 8  # as rules read them


@dataclass(frozen=True, kw_only=True, eq=False)
class Screened(Responses):
    """The responses that are scored, with the account of everyone who was read."""

    exclusions: Exclusions


def screened(responses: Responses) -> Screened:
    if isinstance(responses, Screened):
        return responses
    (exclusions,) = exclude([_evidence(responses)], responses.settings)
    kept = responses.without_people(exclusions.excluded)
    items, steps = _kept_items(kept)
    if (kept := kept.only_items(items)) is not responses:
        check_key(kept.key, np.max(kept.category, axis=0) >= 0, kept.anchor)
        _check_comparable(kept)
        kept = _keyed_again(kept)
    flow = exclusions.ending_with(*steps, answered=np.max(kept.category, axis=1) >= 0)
    exclusions = replace(exclusions, flow=flow)
    ours = exclusions.columns().rename(columns={"flags": SCREENING_FLAGS}).round(DECIMALS)
    carried = pd.concat([ours, rename_clashes(kept.carried, ours.columns)], axis=1)
    notes = (*kept.notes, *screening_notes(exclusions, *NOUNS))
    return Screened(**vars(replace(kept, carried=carried, notes=notes)), exclusions=exclusions)


def _check_comparable(kept: Responses) -> None:
    group, columns = kept.answers.group, kept.predictors[~kept.excluded]
    columns = columns if group is None else columns.join(group)
    if constant := [name for name, column in columns.items() if column.nunique() < 2]:
        rest = tuple(name for name in kept.settings.predictor if name not in constant)
        change = {"predictor": rest} | ({"group": None} if kept.settings.group in constant else {})
        raise InputError(
            "nothing_to_compare",
            "After the exclusions, everyone has the same value under {columns:names}.",
            remedies=[Remedy("Do without it", change)],
            columns=constant,
        )


def _evidence(responses: Responses) -> Evidence:
    answers, settings = responses.answers, responses.settings
    checks, as_asked = answers.checks, np.argsort(answers.column)
    right = right_answers(settings, checks.items, checks.scales)
    group = [] if answers.group is None else [answers.group]
    about = pd.concat([responses.predictors, *group, responses.carried], axis=1)
    evidence = questionnaire_evidence(
        answers.participants.iloc[:, 0].tolist(),
        np.hstack([responses.category[:, as_asked], checks.category]),
        answers.account,
        settings,
        checks={len(as_asked) + place: one for place, one in right.items()},
        time=answers.time,
        unknown=answers.unknown,
        about=about.loc[:, ~about.columns.duplicated()].assign(
            N=np.count_nonzero(responses.category >= 0, axis=1)
        ),
    )
    return replace(evidence, fit_everyone=partial(_persons, responses))


def _persons(responses: Responses) -> pd.DataFrame:
    return compute_scores(responses, anchor=responses.anchor).persons


def _kept_items(responses: Responses) -> tuple[Bools, list[Step]]:
    """Only a rule on one of the model's columns causes a fit."""
    rules = parse_rules("drop_item_if", responses.settings.drop_item_if)
    if not rules:
        return np.ones(len(responses.key.items), bool), []
    table = item_table(responses)
    if any(rule.column not in table or rule.column == "flags" for rule in rules):
        table = compute_scores(responses, anchor=responses.anchor).items
    return _applied(table, rules)


def items_meeting(table: pd.DataFrame, rule: str) -> list[str]:
    """The items of this table that one more rule would leave out."""
    return table["item"][~_applied(table, parse_rules("drop_item_if", [rule]))[0]].tolist()


def _applied(table: pd.DataFrame, rules: Sequence[Rule]) -> tuple[Bools, list[Step]]:
    for rule in rules:
        rule.check_usable([table[rule.column]] if rule.column in table else [], table.columns)
    first, steps = drop_items(table, table["N"].to_numpy(), rules)
    return first < 0, steps


def _keyed_again(responses: Responses) -> Responses:
    """Careless people or a bad item may have caused a doubt about the key, or hidden one."""
    keying = check_keying(responses.category, responses.key, responses.anchor is not None)
    stale = set(keying_notes(responses.keying, "no"))
    notes = [note for note in responses.notes if note not in stale]
    return replace(responses, keying=keying, notes=(*notes, *keying_notes(keying, "no")))
