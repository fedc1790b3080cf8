"""SurveyMonkey: a question heads only its first column, and a second row names each column."""

from dataclasses import replace

from ...layout.headings import bare_name
from ...table import Table, Tool
from ..header import name_columns
from .headers import first_row, without_header_rows

OWN = (
    r"Respondent ?ID|Collector ?ID|(Start|End) ?Date|IP Address|Email Address|(First|Last) ?Name"
    r"|Custom Data( \d+)?|(respondent|collector)_id|date_(created|modified)|(ip|email)_address"
    r"|(first|last)_name|custom_\d+"
)
WHOLE_QUESTION = ("", "Response", "Open-Ended Response")


def read(table: Table) -> Table | None:
    if [bare_name(column) for column in table.columns[:2]] != ["respondentid", "collectorid"]:
        return None
    below = first_row(table)
    if not below[table.columns[0]]:
        titles, question = [], ""
        for column, item in below.items():
            question = question if column in table.unnamed else column
            titles.append(question if item in WHOLE_QUESTION else f"{question} - {item}")
        columns, _ = name_columns(titles)
        table = replace(table, columns=columns, unnamed=frozenset())
        table = without_header_rows(table, 1, dict(zip(columns, titles, strict=True)))
    return replace(table, tool=Tool.owning("SurveyMonkey", OWN, table))
