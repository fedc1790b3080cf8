"""REDCap: the record's ID first, and a status and a time for each form."""

from dataclasses import replace

from ...table import Table, Tool

# A form's status stays 'Incomplete' wherever staff typed the answers in, so no row goes for it.
OWN = (
    r"record_id|redcap_.+|.+_(complete|timestamp)|.+___\w+"
    r"|Record ID|Event Name|Repeat (Instrument|Instance)|Data Access Group"
    r"|Survey (Identifier|Timestamp)( \(\d+\))?|Complete\?( \(\d+\))?|.+ \(choice=.+\)"
)


def read(table: Table) -> Table | None:
    has_status = any(name.endswith(("_complete", "Complete?")) for name in table.columns)
    has_own = any(name.startswith("redcap_") for name in table.columns[:6])
    if not (has_own or (has_status and table.columns[0] in ("record_id", "Record ID"))):
        return None
    return replace(table, tool=Tool.owning("REDCap", OWN, table, participant=table.columns[0]))
