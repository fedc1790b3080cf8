"""In words: what the model changed in the comparisons, and how groups differ in their answering."""

from collections.abc import Iterator, Sequence
from functools import reduce

import pandas as pd

from ...findings import Finding, Phrase, caution, note, phrase
from .covariates import FEWEST, Covariates
from .differences import Differences
from .population import sure_sign

MOST_SAID = 3
NOTABLE = 0.1  # a change in a standardised size that is worth a word


def clauses(parts: Sequence[Phrase], most: int | None = None) -> Phrase:
    """Joined by semicolons."""
    if most and len(parts) > most:
        parts = [*parts[:most], phrase("and {n} more", n=len(parts) - most)]
    return reduce(lambda a, b: phrase("{a}; {b}", a=a, b=b), parts)


def correction_notes(found: Differences, correlations: pd.DataFrame) -> Iterator[Finding]:
    """Each kind of comparison by sum scores, beside the model's."""
    kinds = [
        (found.groups, "d", "sum_d", "group difference", "{second} less {first} on {scale}"),
        (found.coefficients, "beta", "sum_beta", "standardised coefficient", "{term} on {scale}"),
        (correlations, "latent", "sum", "correlation", "{first} with {second}"),
    ]
    for table, ours, theirs, what, subject in kinds:
        if table is None or (table := table.dropna(subset=[ours, theirs])).empty:
            continue
        before, after = (
            sure_sign(table[f"{x}_lower"], table[f"{x}_upper"]) for x in (theirs, ours)
        )
        change = (table[ours] - table[theirs]).abs()
        turned = (before != after) & (change >= NOTABLE / 2)
        order = (change + turned)[turned | (change >= NOTABLE)].sort_values(ascending=False).index
        cases = []
        for row in order:
            verdict = {(1, 0): ", which is no longer clear", (0, 1): ", which is now clear"}.get(
                (abs(before[row]), abs(after[row])), ""
            )
            values = table.loc[row]
            cases.append(
                phrase(
                    subject + " goes from {before:signed} to {after:signed}" + verdict,
                    before=values[theirs],
                    after=values[ours],
                    **values.filter(["first", "second", "scale", "term"]),
                )
            )
        text = "Compared with sum scores, allowing for style, items and unreliability "
        if cases:
            text += "changes {n} of {total}: {cases}."
            total = phrase("{n:count " + what + "}", n=len(table))
            yield note(
                "correction", text, n=len(cases), total=total, cases=clauses(cases, MOST_SAID)
            )
        else:
            text += "changes no " + what + " by more than {most:.2f}."
            yield note("correction", text, most=change.max())


def style_notes(found: Differences, level: float) -> Iterator[Finding]:
    cases = []
    for table, size in (found.style_groups, "d"), (found.style_coefficients, "beta"):
        if table is None:
            continue
        clear = table[table["p_adjusted"] < 1 - level].sort_values(size, key=abs, ascending=False)
        for row in clear.to_dict("records"):
            if size == "d":
                more, less = (row["second"], row["first"])[:: 1 if row["d"] > 0 else -1]
                text = "{more} has more {meaning} than {less}"
                cases.append(phrase(text, more=more, less=less, meaning=row["meaning"]))
            else:
                text = "{term} goes with " + ("more" if row["beta"] > 0 else "less") + " {meaning}"
                cases.append(phrase(text, term=row["term"], meaning=row["meaning"]))
    if cases:
        text = "People's response styles differ, which the traits' comparisons allow for: {cases}."
        yield note("style_differs", text, cases=clauses(cases, MOST_SAID))
    if found.own_unit:
        yield caution(
            "groups_own_units",
            "The people compared differ in style in a way that single people's answers can't show. "
            "The tables of differences and coefficients allow for it, but on {scales:list} the "
            "people's own scores don't. Report the tables, not a test of the scores.",
            scales=list(found.own_unit),
        )


def invariance_notes(items: pd.DataFrame | None) -> Iterator[Finding]:
    if items is not None and len(rows := items[items["differs"]]):
        case = "{item} ({size:.2f} SD higher in {highest} than in {lowest})"
        cases = rows.sort_values("size", ascending=False)[["item", "size", "highest", "lowest"]]
        yield caution(
            "items_differ",
            "At the same trait, groups answer {n:count item} differently: {cases:list 3}. The "
            "differences between groups include that, so try them without {n:it/those}.",
            n=len(rows),
            cases=[phrase(case, **row) for row in cases.to_dict("records")],
        )


def covariate_notes(
    covariates: Covariates, group: pd.Series | None, unlinked: Sequence[str], in_model: bool
) -> Iterator[Finding]:
    """Who and what the comparisons leave out. `group` is as it was read."""
    if group is not None and (
        small := [x for x in group.cat.categories if x not in covariates.groups]
    ):
        yield caution(
            "small_groups",
            "Comparing needs two groups of {fewest} or more people, so {groups:names} "
            "{n:is/are} left out of it.",
            fewest=FEWEST,
            groups=small,
            n=len(small),
        )
    if not covariates.names:
        return
    if covariates.terms and (n := int((covariates.answered & ~covariates.complete).sum())):
        yield caution(
            "incomplete_predictors",
            "The comparisons leave out {n:count person/people} who {n:lacks/lack} "
            "{columns:names or}. They are scored as usual.",
            n=n,
            columns=covariates.names,
        )
    if len(covariates.names) > 1:
        text = "The effects of {columns:names} are each adjusted for the others, in sum scores too."
        yield note("adjusted", text, columns=covariates.names)
    if unlinked:
        yield caution(
            "unlinked_groups",
            "On {scales:list}, people who differ in {columns:names or} answered none of the same "
            "items, so harder items can't be told from lower traits. The scores assume that such "
            "people are alike on average, and the difference between them can't be tested.",
            scales=list(unlinked),
            columns=covariates.names,
        )
    if not in_model:
        yield note(
            "compared_by_scores",
            "The comparisons are of people's latent scores, which are drawn towards one "
            "population's mean. So they err on the small side, and some style may remain in them.",
        )
