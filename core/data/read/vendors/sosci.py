"""SoSci Survey: CASE first, often the variables' labels in a second row, and −9 for no answer."""

from dataclasses import replace

from ...table import Codebook, SetAside, Table, Tool
from ...values import FALSE, number
from .headers import first_row, without_header_rows

OWN = (
    r"CASE|SERIAL|REF|QUESTNNR|MODE|LANGUAGE|STARTED|TIME\d+|TIME_(SUM|RSI)|MAILSENT|LASTDATA"
    r"|STATUS|FINISHED|Q_VIEWER|LASTPAGE|MAXPAGE|MISSING|MISSREL|DEG_(TIME|MISS)|DEGRADE"
)
SET_ASIDE = (
    SetAside("MODE", ("admin", "debug", "pretest"), "survey preview"),
    SetAside("FINISHED", ("0", *FALSE), "unfinished"),
)
NOT_ANSWERED = Codebook(missing=frozenset({"-9", "-9.0"}))


def read(table: Table) -> Table | None:
    if "CASE" not in table.columns[:2]:
        return None
    first = first_row(table)
    if " " in first["CASE"] and number(first["CASE"]) is None:
        table = without_header_rows(table, 1, first)
    elif not {"QUESTNNR", "STARTED", "LASTPAGE"} & table.places.keys():
        return None
    # On a scale that goes below zero, −9 may be a rating. There the user is asked, as for any file.
    is_signed = any(f"-{n}" in table.texts[:100_000].to_pylist() for n in (4, 8))
    books = {} if is_signed else dict.fromkeys(table.columns, NOT_ANSWERED)
    tool = Tool.owning("SoSci Survey", OWN, table, participant="CASE", set_aside=SET_ASIDE)
    return replace(table, tool=tool, codebooks={**books, **table.codebooks})
