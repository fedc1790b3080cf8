"""The flow table: where every participant and every answer went, from the file to the fit."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from ...data.ratings import Account

StepKind = Literal[
    "reading", "check items", "name", "flag", "rule", "item rule", "no answers", "incomplete"
]

# Each completes "participants who ...".
MEANINGS = {
    "failed-checks": "missed check items with known answers",
    "too-fast": "took less than a third of the typical time",
    "constant": "gave nearly one answer throughout",
    "reversed": "seemed to have reversed the scale",
    "disagrees": "showed little or no agreement with the others",
}
_DESCRIPTIONS = {
    "reading": "Left out in reading: {rule}",
    "check items": "Answers to check items",
    "name": "Excluded by name",
    "flag": "Flagged: {meaning}",
    "rule": "Met the rule {rule}",
    "item rule": "Items that met the rule {rule}",
    "incomplete": "Had no value of {rule}",
    "no answers": "Had no answer left to fit",
}


@dataclass(frozen=True)
class Step:
    """One reason for leaving something out. Whatever meets several counts under the first."""

    kind: StepKind
    rule: str  # the reason, the flag or the rule's text
    participants: int = 0
    answers: int = 0
    items: int = 0
    flagged: int | None = None  # participants who meet it, whether or not this step removed them
    applied: bool = True
    elsewhere: int = 0  # of those removed, how many met it only in another dimension
    unjudged: int = 0  # participants, or items, for whom it couldn't be decided

    @property
    def description(self) -> str:
        return _DESCRIPTIONS[self.kind].format(rule=self.rule, meaning=MEANINGS.get(self.rule))


@dataclass(frozen=True)
class Flow:
    participants: int  # in the file
    answers: int
    steps: tuple[Step, ...] = ()

    @classmethod
    def of_reading(cls, account: Account, n_participants: int) -> "Flow":
        """The steps of reading, after which `n_participants` were left."""
        people = account.participants_left_out
        steps = [
            Step("reading", reason, people.get(reason, 0), account.left_out.get(reason, 0))
            for reason in {**account.left_out, **people}
        ]
        return cls(n_participants + sum(people.values()), account.read, tuple(steps))

    def then(self, *steps: Step) -> "Flow":
        return replace(self, steps=(*self.steps, *steps))

    def of_kind(self, *kinds: StepKind) -> list[Step]:
        return [step for step in self.steps if step.kind in kinds]

    @property
    def participants_left(self) -> int:
        return self.participants - sum(step.participants for step in self.steps)

    @property
    def answers_left(self) -> int:
        return self.answers - sum(step.answers for step in self.steps)

    def table(self, people: str = "participants", answers: str = "answers") -> pd.DataFrame:
        """A row per step, as the files have it."""
        steps = [Step("reading", "answers read"), *self.steps]
        gone, lost, items = np.array([(s.participants, s.answers, s.items) for s in steps]).T
        counts = {
            f"{people}_flagged": [step.flagged for step in steps],
            "applied": [None if step.flagged is None else int(step.applied) for step in steps],
            f"{people}_removed": gone,
            f"{answers}_removed": lost,
            f"{answers}_left": self.answers - lost.cumsum(),
            f"{people}_left": self.participants - gone.cumsum(),
            "items_removed": items,
        }
        meanings = ["Everything in the file", *(step.description for step in self.steps)]
        words = {"rule": [step.rule for step in steps], "meaning": meanings}
        return pd.DataFrame(words | {name: pd.array(n, "Int64") for name, n in counts.items()})

    def shown(self, people: str = "People", answers: str = "Answers") -> pd.DataFrame:
        """The steps that were applied, with headings for readers."""
        table = self.table()
        headings = {
            "meaning": "Step",
            "participants_removed": f"{people} removed",
            "participants_left": f"{people} left",
            "answers_removed": f"{answers} removed",
            "answers_left": f"{answers} left",
        } | ({"items_removed": "Items removed"} if table["items_removed"].any() else {})
        applied = table["applied"].fillna(1) == 1
        return table.loc[applied, list(headings)].rename(columns=headings).reset_index(drop=True)
