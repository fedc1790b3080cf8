"""What screening found and did, as findings."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ...findings import Finding, Phrase, caution, note, phrase
from ..verdict import Verdict, verdict
from .exclusion import Exclusions
from .flow import Step


def screening_notes(exclusions: Exclusions, person: str, answer: str) -> Iterator[Finding]:
    """`person` and `answer` are this analysis's nouns, such as "rater" and "rating"."""
    flow, people, answers = exclusions.flow, f"{{n:count {person}}}", f"{{lost:count {answer}}}"
    for step in flow.of_kind("check items"):
        template = "{n:count check item} tested the participants, and took no other part."
        yield note("check_items", template, n=step.items)
    steps = [step for step in flow.of_kind("name", "flag", "rule") if step.applied]
    if n := int(exclusions.excluded.sum()):
        why = [_count(step.participants, step) for step in steps if step.participants]
        lost = sum(step.answers for step in steps)
        template = "Excluded " + people + " with " + answers + ": {why:list 20}."
        yield note("excluded", template, n=n, lost=lost, why=why)
    for step in steps:
        if step.kind == "rule" and not step.participants:
            yield note("idle_rule", "The rule {rule:name} excluded nobody.", rule=step.rule)
        if step.unjudged:
            template = "{rule:name} couldn't be judged for " + people + ", whom it left in."
            yield caution("not_judged", template, rule=step.rule, n=step.unjudged)
    for step in flow.of_kind("item rule"):
        template = "The rule {rule:name} dropped {items:count item} with " + answers + "."
        template += " It left in {n:count item} with no value." if step.unjudged else ""
        counts = {"items": step.items, "lost": step.answers, "n": step.unjudged}
        yield note("items_dropped", template, rule=step.rule, **counts)
    remaining = exclusions.flagged & ~exclusions.excluded
    if n := int(remaining.sum()):
        template = (
            "Screening flagged " + people + f" whose {answer}s are still in the results: "
            "{why:list}. Excluding them is your choice."
        )
        flagged = {flag: int(np.sum(who & remaining)) for flag, who in exclusions.flags.items()}
        why = [_count(k, Step("flag", flag)) for flag, k in flagged.items() if k]
        yield note("flagged", template, n=n, why=why)


def exclusion_verdict(exclusions: Exclusions, person: str, answer: str) -> Verdict:
    n, flagged, excluded = len(exclusions.ids), exclusions.flagged, exclusions.excluded
    counts = {"n": n, "flagged": int(flagged.sum()), "excluded": int(excluded.sum())}
    say, people = partial(verdict, "Screening", **counts), f"{{n:count {person}}}"
    headline = "{flagged:,} of " + people + " {flagged:is/are} flagged"
    headline = headline if flagged.any() else "No flags among " + people
    unjudged = [flag for flag, who in exclusions.judged.items() if who.sum() <= n / 2]
    limit = "Most gave too little to judge {unjudged:names or}." if unjudged else ""
    if "reversed" in unjudged:
        limit = "Most gave too few comparable ratings for agreement to be judged."
    if excluded.any():
        lost = int(exclusions.before.answers[excluded].sum())
        detail = f"The model was fitted without their {{lost:count {answer}}}."
        headline += ", and {excluded:,} excluded."
        return say("excluded", "info", headline, detail, limit, lost=lost, unjudged=unjudged)
    if not flagged.any():
        return say(
            "no_flags", "info" if limit else "good", headline + ".", limit, unjudged=unjudged
        )
    detail = (
        f"Their {answer}s are still in the results. A flag is a reason to look, and no proof: a "
        f"few honest {person}s in a hundred may get one."
    )
    return say("flagged", "info", headline + ".", detail, limit, unjudged=unjudged)


def _count(n: int, step: Step) -> Phrase:
    templates = {
        "name": "{n:,} by name",
        "flag": "{n:,} {rule:name}",
        "rule": "{n:,} by {rule:name}",
    }
    return phrase(templates[step.kind], n=n, rule=step.rule)
