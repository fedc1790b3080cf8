"""Gorilla: a row for every event of a task, and a last row that says END OF FILE."""

from dataclasses import replace

from ...table import SetAside, Table, Tool

OWN = (
    "Event Index|(UTC|Local) (Timestamp|Timezone|Date( and Time)?)|Experiment (ID|Version)"
    "|Tree Node Key|Repeat Key|Schedule ID|Participant (Starting Group|Status|Completion Code"
    "|External Session ID|Device( Type)?|OS|Browser|Monitor Size|Viewport Size)|Checkpoint"
    "|Room (ID|Order)|Task (Name|Version)|Spreadsheet( Name| Row)?|Trial Number"
    "|Screen (Number|Name|ID|Counter)|Zone (Name|Type)|Reaction Onset|Response "
    "(Type|Onset|Duration)"
    "|Attempt|Correct|Incorrect|Dishonest|[XY] Coordinate|Timed Out|Component Name"
    "|Object (Name|Number|ID)|randomise_(blocks|trials)|(randomiser|branch|order)-.+"
)
SCREENS = ("Zone Type", "Response Type", "Component Name")
END = SetAside("Event Index", ("END OF FILE",), "end of the file")


def read(table: Table) -> Table | None:
    if "Event Index" not in table.places:
        return None
    tool = Tool.owning("Gorilla", OWN, table, screens=SCREENS, set_aside=(END,))
    return replace(table, tool=tool)
