"""Column names that make a role plain, in tiers from the plainest down."""

import re
from collections.abc import Iterable, Sequence

import pandas as pd

_ID = r"(id|ids|no|nr|num|number|code|name)?"
_PERSON = "participant|rater|respondent|annotator|judge|worker|ppt|teilnehmer|proefpersoon"
_THING = "word|stimulus|stimuli|stim|sentence|image|picture|target|face|verb|noun|concept|wort"

# 'subject' may be a sentence's or a school's, and 'id' may number the rows.
DOUBTFUL_PARTICIPANT = r"subject|id"
# These may be only a part of the stimulus, so they are offered and never taken.
DOUBTFUL_ITEM = ("verb", "noun", "target")
HEADINGS = {
    "participant": (
        rf"({_PERSON})e?s?{_ID}|participant(public|private)id|sub(j|ject)(id|no|nr|num|number|code)"
        r"|subj|pid|pp|vp|vpn|(person|user)id|person",
        r"responseid",
        r"prolific(id|pid)|mturkid|sonaid",
        DOUBTFUL_PARTICIPANT,
        r"runid",
    ),
    "item": (rf"items?{_ID}", rf"(input|spreadsheet)?({_THING})s?{_ID}"),
    "rating": (
        r"ratings?",
        r"responses?|resp|(answer|all|raw)ratings?|answer|score|value|judge?ment|.+rating|.+response",
    ),
    "time": (r"(rt|re(sponse|action)times?|latency)(ms|s|sec)?",),
    "dimension": (r"dimension",),
}
# Unlike 'word' or 'judge', not found among rated words
ONLY_AN_ID = re.compile(
    rf"(participant|rater|subj|ppt|pid){_ID}|(subject|item)(id|no|nr|num|number)"
)
# What no participant is called
SUMMARY = re.compile(r"(grand |sub)?total|mean|average|avg|sum|median|std|stdev|gesamt|mittelwert")
# Names of columns that often hold small numbers and no ratings. Each may also be a rated word.
BACKGROUND = re.compile(
    r"(rater|participant)?(age|sex|gender)|education|group|condition|list|status|progress|finished"
    r"|duration.*|missing|total|sum|mean|m|sd|n|trial(index|n|no|number)?|rt|block|session|length"
    r"|(presentation|display|trial|item)?order"
    r"|consent.*|.*(you|i)consent.*|howold.*|.*your(age|sex|gender)"
)
PRACTICE = re.compile(r"prac|train|warm.?up|example|übung", re.IGNORECASE)


def unnumbered(name: str) -> str:
    """A name without the number that tells it from another column's."""
    return re.sub(r" \(\d+\)$", "", name)


def bare_name(name: str) -> str:
    """A name without case or punctuation."""
    return re.sub(r"[\W_]+", "", unnumbered(name).casefold())


def columns_named_for(columns: Sequence[str], role: str) -> list[list[str]]:
    """The columns whose names suggest a role, a list for each tier that has any."""
    names = [bare_name(column) for column in columns]
    tiers = (
        [column for column, name in zip(columns, names, strict=True) if tier.fullmatch(name)]
        for tier in map(re.compile, HEADINGS[role])
    )
    return [tier for tier in tiers if tier]


def rename_clashes(theirs: pd.DataFrame, ours: Iterable[str]) -> pd.DataFrame:
    """Our columns' names are fixed, so a column of the user's that shares one gets a suffix."""
    clashes = {name: f"{name}_input" for name in set(ours).intersection(theirs.columns)}
    return theirs.rename(columns=clashes) if clashes else theirs
