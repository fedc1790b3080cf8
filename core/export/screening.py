"""The methods' account of screening, and the flow table as a file, for every kind of analysis."""

from collections.abc import Iterator
from dataclasses import fields

import numpy as np

from ..analysis.screening.exclusion import MEASURES, Exclusions
from ..analysis.screening.flow import MEANINGS, Step
from ..settings.screening import Exclusion
from ..words import counted, listed
from .publication import ResultFile

_FLAGS = "; ".join(f"'{flag}' {meaning}" for flag, meaning in MEANINGS.items())
# What screening adds to a table of participants.
SCREENING_COLUMNS = MEASURES | {
    "excluded": "1 if the participant was excluded, else 0.",
    "excluded_by": "Empty, or the first flag or rule that excluded the participant, or 'by name'.",
    "flags": f"Empty, or why the participant deserves a second look: {_FLAGS}.",
}
_SUBJECTS = {
    "failed-checks": "Attention",
    "too-fast": "Speed",
    "constant": "Giving one answer throughout",
    "reversed": "Agreement with the others",
}


def flow_file(
    exclusions: Exclusions,
    name: str = "exclusions.csv",
    people: str = "participants",
    answers: str = "answers",
    dimension: str | None = None,
) -> ResultFile:
    """The flow table. The command writes it if anyone was lost, or if anyone could have been."""
    flow, settings = exclusions.flow, exclusions.settings
    asked = any(getattr(settings, spec.name) != spec.default for spec in fields(Exclusion))
    return ResultFile(
        name,
        "Exclusions",
        "The flow from the file to the fit: who and what was left out at each step.",
        flow.table(people, answers),
        _flow_columns(people, answers),
        dimension,
        sheet=f"exclusions {dimension or ''}".strip(),
        report_only=not asked and flow.participants_left == flow.participants,
    )


def _flow_columns(people: str, answers: str) -> dict[str, str]:
    return {
        "rule": "A reason for leaving something out, in the order applied.",
        "meaning": "The same, in words.",
        f"{people}_flagged": "How many met this flag or rule, whether or not it removed them.",
        "applied": "1 if those who met it were excluded, else 0.",
        f"{people}_removed": f"The {people} removed here, and at no earlier step.",
        f"{answers}_removed": "Answers removed here.",
        f"{answers}_left": "Answers left after this step.",
        f"{people}_left": f"The {people} left after this step.",
        "items_removed": "Items removed here.",
    }


def screening_methods(exclusions: Exclusions, person: str, answer: str) -> str:
    """Everyone's way from the file to the fit. The nouns are such as "rater" and "rating"."""
    parts = (_reading, _checks, _excluded, _after)
    return " ".join(sentence for part in parts for sentence in part(exclusions, person, answer))


def _reading(exclusions: Exclusions, person: str, answer: str) -> Iterator[str]:
    flow = exclusions.flow
    yield f"The data held {counted(flow.participants, person)}."
    if lost := [step for step in flow.of_kind("reading") if step.participants]:
        n = sum(step.participants for step in lost)
        reasons = listed([f"{step.rule}: {step.participants:,}" for step in lost], most=len(lost))
        verb = "was" if n == 1 else "were"
        yield f"Of these, {n:,} {verb} left out before screening ({reasons})."


def _checks(exclusions: Exclusions, person: str, answer: str) -> Iterator[str]:
    """Only what could be judged is claimed."""
    n, judged = len(exclusions.ids), exclusions.judged
    if made := [MEANINGS[flag] for flag in exclusions.flags if judged[flag].any()]:
        yield f"We screened {counted(n, person)} for those who {listed(made, last='or')}."
        if not exclusions.flagged.any():
            yield "None was flagged."
    for flag, subject in _SUBJECTS.items():
        if flag in judged and (k := n - int(judged[flag].sum())):
            who = f"any of the {counted(n, person)}" if k == n else f"{k:,} of them"
            yield f"{subject} could not be judged for {who}, for lack of suitable data."
    for step in exclusions.flow.of_kind("check items"):
        yield f"The {counted(step.items, 'check item')} took no other part in the analysis."


def _excluded(exclusions: Exclusions, person: str, answer: str) -> Iterator[str]:
    steps = [step for step in exclusions.flow.of_kind("name", "flag", "rule") if step.applied]
    n = int(exclusions.excluded.sum())
    if n:
        reasons = [_reason(step, exclusions) for step in steps if step.participants]
        lost = counted(sum(step.answers for step in steps), answer)
        order = ", in this order" if len(reasons) > 1 else ""
        yield f"We excluded {counted(n, person)} ({lost}){order}: {'; '.join(reasons)}."
    if idle := [f"'{s.rule}'" for s in steps if s.kind == "rule" and not s.participants]:
        rules = "rule" if len(idle) == 1 else "rules"
        yield f"The {rules} {listed(idle, most=len(idle))} excluded nobody{' else' if n else ''}."
    for step in steps:
        if step.kind == "rule" and step.unjudged:
            who = counted(step.unjudged, person)
            yield f"The rule '{step.rule}' could not be judged for {who}."
    if spared := int(exclusions.spared.sum()):
        yield f"We chose to keep {counted(spared, person)} who met a rule for exclusion."
    if kept := int(np.sum(exclusions.flagged & ~exclusions.excluded & ~exclusions.spared)):
        other = "other " if n or spared else ""
        yield f"We kept {counted(kept, other + person)} whom the screening flagged."


def _reason(step: Step, exclusions: Exclusions) -> str:
    if step.kind != "name":
        why = MEANINGS[step.rule] if step.kind == "flag" else f"met the rule '{step.rule}'"
        elsewhere = f" ({step.elsewhere:,} of them in another dimension)" if step.elsewhere else ""
        return f"{step.participants:,} who {why}{elsewhere}"
    rest, flagged = exclusions.named, []
    for flag, who in exclusions.flags.items():
        if k := int(np.sum(rest & who)):
            flagged.append(f"{k:,} {MEANINGS[flag]}")
        rest = rest & ~who
    if k := int(np.sum(rest & exclusions.flagged_anywhere)):
        flagged.append(f"{k:,} {'was' if k == 1 else 'were'} flagged in another dimension")
    if len(flagged) == 1 and not rest.any():  # all of them had this one flag
        return flagged[0].replace(" ", " who ", 1) + " (picked out individually)"
    of_whom = f", of whom {listed(flagged, most=len(flagged))}" if flagged else ""
    return f"{step.participants:,} whom we picked out individually{of_whom}"


def _after(exclusions: Exclusions, person: str, answer: str) -> Iterator[str]:
    flow = exclusions.flow
    for step in flow.of_kind("item rule"):
        items, lost = counted(step.items, "item"), counted(step.answers, answer)
        yield f"We dropped {items} ({lost}) by the rule '{step.rule}'."
    for step in flow.of_kind("no answers"):
        yield f"{counted(step.participants, person)} had no {answer} left to analyse."
    for step in flow.of_kind("incomplete"):
        who = f", and with them {counted(step.participants, person)}" if step.participants else ""
        yield f"We left out {counted(step.answers, answer)} with no value of '{step.rule}'{who}."
    if flow.participants_left < flow.participants:
        yield f"That left {counted(flow.participants_left, person)}."
