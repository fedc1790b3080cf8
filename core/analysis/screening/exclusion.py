"""Who leaves a study: by name, then by flag, then by the user's rules in their order.

Every measure is taken once, on everyone. So excluding some people never flags others, and a rule's
place in the order decides only which step counts someone who meets several.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...arrays import Bools, Ints
from ...findings import InputError, Remedy, phrase
from ...settings.screening import RULES, Exclusion
from .flow import MEANINGS, Flow, Step, StepKind
from .rules import Rule, parse_rules

# The measures that a rule may name, where the study has them.
MEASURES = {
    "completion": 'Share of a full set of answers that the participant gave, "I don\'t know" '
    "included.",
    "share_unknown": "Share of the participant's answers that were \"I don't know\". Empty unless "
    "a code for that is given.",
    "longest_run": "The most identical answers in a row, in the order of the file.",
    "agreement": "Correlation of the rater's answers with the other raters' view of the same "
    "items. Empty with under 6 ratings to compare, or one answer throughout.",
    "modal_share": "Share of the participant's answers that were their commonest one.",
    "median_time": "The participant's median response time, in the time column's own unit.",
    "time": "The time that the participant took, in the time column's own unit.",
    "checks_missed": "Number of check items answered wrongly.",
}


@dataclass(frozen=True, kw_only=True, repr=False)
class Evidence:
    """What is known of each participant in one part of a study, before anyone is excluded."""

    name: str = ""  # the dimension's, where a study has several parts
    ids: Sequence[str]
    answers: Ints  # how many each participant gave
    measures: pd.DataFrame  # the columns that screening adds to the participants' table
    about: pd.DataFrame  # that table's other columns that need no fit
    flags: Mapping[str, Bools]  # for each flag that these data allow, who has it
    judged: Mapping[str, Bools]  # and for whom it could be decided
    flow: Flow  # so far
    fit_everyone: Callable[[], pd.DataFrame] | None = None  # gives the columns that need a fit

    @cached_property
    def table(self) -> pd.DataFrame:
        own = dict(self.about.reset_index(drop=True).items()) | dict(self.measures.items())
        return pd.DataFrame(own | {"flags": flag_text(self.ordered_flags)})

    @cached_property
    def fitted(self) -> pd.DataFrame:
        return self.fit_everyone() if self.fit_everyone else self.table

    @property
    def ordered_flags(self) -> dict[str, Bools]:
        return {flag: self.flags[flag] for flag in RULES if flag in self.flags}


@dataclass(frozen=True, kw_only=True, repr=False)
class Exclusions:
    """Who left one part of a study, and why."""

    before: Evidence
    settings: Exclusion
    flow: Flow
    step: Ints  # the place in the flow of the step that excluded each participant, or −1
    spared: Bools  # who met a flag or rule that was applied, and was kept by name
    flagged_anywhere: Bools  # who has a flag in any part of the study

    @property
    def ids(self) -> Sequence[str]:
        return self.before.ids

    @property
    def evidence(self) -> pd.DataFrame:
        return self.before.measures

    @property
    def flags(self) -> dict[str, Bools]:
        return self.before.ordered_flags

    @property
    def judged(self) -> Mapping[str, Bools]:
        return self.before.judged

    @property
    def flagged(self) -> Bools:
        return np.any(list(self.flags.values()), axis=0)

    @property
    def excluded(self) -> Bools:
        return self.step >= 0

    @property
    def named(self) -> Bools:
        """Who was excluded by name."""
        return np.array([*(step.kind == "name" for step in self.flow.steps), False])[self.step]

    def columns(self) -> pd.DataFrame:
        """What screening adds to the participants' table."""
        reasons = pd.array([*(step.rule for step in self.flow.steps), ""], dtype="str")
        return self.evidence.assign(
            excluded=self.excluded.astype(int),
            excluded_by=reasons.take(self.step),
            flags=self.before.table["flags"],
        )

    def rule_columns(self) -> dict[str, str]:
        """The columns on which a rule needs no fit, with their meanings."""
        table = self.before.table.dropna(axis=1, how="all")
        ours = {name: meaning for name, meaning in MEASURES.items() if name in table}
        return ours | {name: "" for name in table if name not in ours and name != "flags"}

    def ending_with(self, *steps: Step, answered: Bools) -> Flow:
        """The flow to the fit, after these last steps. `answered` says who has answers in it."""
        empty = int(np.sum(~answered & ~self.excluded))
        return self.flow.then(*steps, *[Step("no answers", "no answers", empty)][: empty > 0])

    def __repr__(self) -> str:
        return self.flow.shown().to_string(index=False)


def exclude(parts: Sequence[Evidence], settings: Exclusion) -> list[Exclusions]:
    """Apply the settings to a study. The same ID in several parts is the same participant."""
    people = _People(parts)
    kept = people.named(settings, "keep_participant")
    spared = [np.zeros_like(one) for one in kept]
    anywhere = people.in_any([np.any(list(part.flags.values()), axis=0) for part in parts])
    flows, steps = [part.flow for part in parts], [np.full(len(part.ids), -1) for part in parts]
    for kind, rule, met, judged in _criteria(people, settings):
        applied = kind != "flag" or rule in settings.excluded_rules
        leaving = people.in_any(met) if settings.exclude_from == "study" else met
        for k, part in enumerate(parts):
            due = leaving[k] & (steps[k] < 0) & applied
            removed = due & ~kept[k]
            spared[k] |= due & kept[k]
            if kind == "flag" and rule not in part.flags and not removed.any():
                continue
            step = Step(
                kind,
                rule,
                participants=int(removed.sum()),
                answers=int(part.answers[removed].sum()),
                flagged=int(met[k].sum()),
                applied=applied,
                elsewhere=int(np.sum(removed & ~met[k])),
                unjudged=int(np.sum(~judged[k] & ~met[k] & (steps[k] < 0))),
            )
            steps[k][removed], flows[k] = len(flows[k].steps), flows[k].then(step)
    if any(not part.answers[step < 0].any() for part, step in zip(parts, steps, strict=True)):
        undo = Remedy("Keep everyone", {"exclude": (), "exclude_if": (), "exclude_participant": ()})
        template = "These rules exclude every participant, so there is nothing to fit."
        raise InputError("everyone_excluded", template, remedies=[undo])
    return [
        Exclusions(
            before=part,
            settings=settings,
            flow=flows[k],
            step=steps[k],
            spared=spared[k],
            flagged_anywhere=anywhere[k],
        )
        for k, part in enumerate(parts)
    ]


def preview_rule(study: Sequence[Exclusions], rule: str) -> list[str]:
    """The IDs of those whom one more rule would exclude, from any part of the study."""
    settings = study[0].settings
    more = settings.changed(exclude_if=(*settings.exclude_if, rule))
    after = exclude([part.before for part in study], more)
    rows = [np.flatnonzero(a.excluded & ~b.excluded) for a, b in zip(after, study, strict=True)]
    names = (part.ids[row] for part, own in zip(study, rows, strict=True) for row in own.tolist())
    return list(dict.fromkeys(names))


def flag_text(flags: Mapping[str, Bools]) -> pd.Series:
    """Each row's flags joined by '; ', or empty. Each combination of up to 63 is written once."""
    bits = np.column_stack(list(flags.values())) @ (1 << np.arange(len(flags)))
    patterns, pattern = np.unique(bits, return_inverse=True)
    texts = [
        "; ".join(name for bit, name in enumerate(flags) if one >> bit & 1)
        for one in patterns.tolist()
    ]
    return pd.Series(pd.array(texts, dtype="str").take(pattern))


@dataclass(frozen=True)
class _People:
    """The participants of all the parts, matched by ID."""

    parts: Sequence[Evidence]

    @cached_property
    def ids(self) -> list[pd.Index]:
        return [pd.Index(part.ids, dtype="str") for part in self.parts]

    def in_any(self, met: list[Bools]) -> list[Bools]:
        if len(self.parts) == 1:  # two rows of a questionnaire may share an ID, and stay apart
            return met
        names = np.concatenate([ids[own] for ids, own in zip(self.ids, met, strict=True)])
        return [ids.isin(names) for ids in self.ids]

    def named(self, settings: Exclusion, setting: str) -> list[Bools]:
        names = getattr(settings, setting)
        if not names:
            return [np.zeros(len(part.ids), bool) for part in self.parts]
        found = [ids.isin(names) for ids in self.ids]
        known = {name for ids, own in zip(self.ids, found, strict=True) for name in ids[own]}
        if unknown := [name for name in names if name not in known]:
            rest = tuple(name for name in names if name in known)
            raise InputError(
                "no_such_participant",
                "{setting:options} names {unknown:names}, but nobody among those read has such an "
                "ID. IDs look like {like:name}.",
                remedies=[Remedy("Go on without these names", {setting: rest})],
                setting=[setting],
                unknown=unknown,
                like=self.parts[0].ids[0],
            )
        return found


_Criterion = tuple[StepKind, str, list[Bools], list[Bools]]


def _criteria(people: _People, settings: Exclusion) -> Iterator[_Criterion]:
    """Each step's kind and rule and, for each part, who meets it and who could be judged."""
    parts = people.parts
    nobody = [np.zeros(len(part.ids), bool) for part in parts]
    if settings.exclude_participant:
        yield "name", "by name", people.named(settings, "exclude_participant"), [~x for x in nobody]
    for flag in RULES:
        if flag in settings.exclude and not any(flag in part.flags for part in parts):
            raise _no_such_flag(flag, settings)
        met = [part.flags.get(flag, none) for part, none in zip(parts, nobody, strict=True)]
        judged = [part.judged.get(flag, none) for part, none in zip(parts, nobody, strict=True)]
        yield "flag", flag, met, judged
    for rule in parse_rules("exclude_if", settings.exclude_if, [part.name for part in parts]):
        columns = _columns(rule, parts)
        met = [rule.matches(columns[k]) if k in columns else x for k, x in enumerate(nobody)]
        judged = [
            columns[k].notna().to_numpy() if k in columns else ~x for k, x in enumerate(nobody)
        ]
        yield "rule", rule.text, met, judged


def _columns(rule: Rule, parts: Sequence[Evidence]) -> dict[int, pd.Series]:
    """The rule's column in each part that has it. Only a column that needs a fit causes one."""
    own = {k: part for k, part in enumerate(parts) if rule.applies_to(part.name)}
    tables = {k: part.table for k, part in own.items()}
    if not any(rule.column in table for table in tables.values()):
        tables = {k: part.fitted for k, part in own.items()}
    columns = {k: table[rule.column] for k, table in tables.items() if rule.column in table}
    available = [name for k, part in own.items() for name in (*part.table, *tables[k])]
    rule.check_usable(list(columns.values()), dict.fromkeys(available))
    if rule.column == "flags" and rule.value.strip("'\"") not in MEANINGS:
        raise rule.unusable("the flags are {flags:list}", flags=list(map(phrase, MEANINGS)))
    return columns


def _no_such_flag(flag: str, settings: Exclusion) -> InputError:
    """A flag that had nothing to go on would pass for one that found nobody."""
    needs = {
        "too-fast": "a column of response times ({option.time})",
        "failed-checks": "check items ({option.check_item})",
    }
    others = tuple(one for one in settings.exclude if one != flag)
    return InputError(
        "no_such_flag",
        "Excluding '{flag}' participants needs {needs}.",
        remedies=[Remedy("Go on without this rule", {"exclude": others})],
        flag=phrase(flag),
        needs=phrase(needs.get(flag, "ratings on which they should agree, as in norms")),
    )
