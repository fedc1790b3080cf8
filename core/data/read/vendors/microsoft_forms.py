"""Microsoft Forms: an ID, two times, an address and a name, then a column for each statement."""

from dataclasses import replace

from ...table import Table, Tool

TIMES = {
    ("Start time", "Completion time"),
    ("Startzeit", "Fertigstellungszeit"),
    ("Heure de début", "Heure de fin"),
    ("Hora de inicio", "Hora de finalización"),
    ("Begintijd", "Tijd van voltooien"),
}
OWN = "Last modified time|Total points|Quiz feedback|Grade posted time|(Points|Feedback) - .+"


def read(table: Table) -> Table | None:
    if table.columns[1:3] not in TIMES:
        return None
    tool = Tool.owning("Microsoft Forms", OWN, table)
    own = dict.fromkeys(table.columns[:5], "metadata") | dict(tool.own)
    return replace(table, tool=replace(tool, own=own))
