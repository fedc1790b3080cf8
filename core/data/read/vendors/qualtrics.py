"""Qualtrics: two more header rows, metadata, display order, timing, and responses that aren't real.

A loop-and-merge column is named like '3_Q5' and titled with its item, so it needs no rule here.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...layout.headings import bare_name
from ...table import SetAside, Table, Tool
from ...values import FALSE
from .headers import first_row, without_header_rows

METADATA = (
    "startdate|enddate|status|ipaddress|progress|durationinseconds|finished|recordeddate"
    "|responseid|responseset|recipient(lastname|firstname|email)|external(data)?reference"
    "|location(latitude|longitude|accuracy)|distributionchannel|userlanguage"
)
OWN = {
    "display order": r".+_DO(_.+)?|DO-.+",
    "page timing": r".+_(First|Last)[ ._]?Click|.+_Page[ ._]?Submit|.+_Click[ ._]?Count",
    "text entry": r".+_TEXT",
    "score": r"SC\d+",
    "metadata": r"Q_[A-Za-z]{3,}.*|.+_(Browser|Version|Operating[ .]System|Resolution)",
}
# Older exports number these columns like any others, so only their titles tell.
OWN_TITLES = {
    "display order": r".*\bDisplay Order\b.*",
    "page timing": r".*\bTiming ?- ?(First Click|Last Click|Page Submit|Click Count)\b.*",
}
PREVIEWS = ("survey preview", "survey test", "survey preview spam", "offline survey preview")
SET_ASIDE = (
    SetAside("Status", (*PREVIEWS, "1", "2", "9", "17"), "survey preview"),
    SetAside("DistributionChannel", ("preview", "test"), "survey preview"),
    SetAside("Status", ("spam", "imported spam", "ex spam", "8", "12", "40"), "marked as spam"),
    SetAside("Status", ("synthetic", "256"), "synthetic response"),
    SetAside("Finished", ("0", *FALSE), "unfinished"),
)
# Other software has a status and a response ID too, and there 1 may mean complete.
ONLY_HERE = {"recordeddate", "durationinseconds", "distributionchannel", "userlanguage"}


def read(table: Table) -> Table | None:
    first = first_row(table)
    second = table.words(table.cells[1]) if len(table) > 1 else []
    names = {bare_name(column) for column in table.columns[:30]}
    if _is_import_codes(list(first.values())):
        table = without_header_rows(table, 1, {})
    elif _is_import_codes(second) or _is_questions(first):
        table = without_header_rows(table, 1 + _is_import_codes(second), first)
    elif "responseid" not in names or not (
        ("status" in names and names & ONLY_HERE) or "ResponseId" in table.titles
    ):
        return None
    own, spelled = {}, {}
    for column in table.columns:
        title = table.titles.get(column, "")
        name = bare_name(title if re.fullmatch(r"V\d\d?", column) else column)
        if re.fullmatch(f"{METADATA}|name|emailaddress" if column[0] == "V" else METADATA, name):
            own[column], spelled[name] = "metadata", column
        elif kind := _kind(column, OWN) or _kind(title, OWN_TITLES):
            own[column] = kind
    rules = tuple(
        replace(rule, column=spelled[bare_name(rule.column)])
        for rule in SET_ASIDE
        if bare_name(rule.column) in spelled
    )
    return replace(table, tool=Tool("Qualtrics", own, set_aside=rules, codes_follow_edits=True))


def _kind(text: str, patterns: Mapping[str, str]) -> str | None:
    return next((kind for kind, p in patterns.items() if re.fullmatch(p, text, re.DOTALL)), None)


def _is_import_codes(row: Sequence[str]) -> bool:
    return 2 * sum('"ImportId"' in word or "'ImportId'" in word for word in row) > len(row)


def _is_questions(row: Mapping[str, str]) -> bool:
    """Qualtrics's own columns repeat their names there; older exports call the first V1."""
    return any(
        bare_name(title) in ("responseid", "startdate")
        and bare_name(name) in (bare_name(title), "v1")
        for name, title in list(row.items())[:30]
    )
