"""Google Forms: the time of each response first, headed in the form's language."""

from dataclasses import replace

from ...table import Table, Tool
from .headers import grid_titles

TIMES = (
    *("Timestamp", "Zeitstempel", "Horodateur", "Marca temporal", "Tijdstempel"),
    *("Carimbo de data/hora", "Informazioni cronologiche", "Отметка времени", "タイムスタンプ"),
)
OWN = "|".join([*TIMES, r"Total score|.+ \[(Score|Feedback)\]"])


def read(table: Table) -> Table | None:
    if table.columns[0] not in TIMES:
        return None
    tool = Tool.owning("Google Forms", OWN, table)
    return replace(table, tool=tool, titles=table.titles or grid_titles(table))
