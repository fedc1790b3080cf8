"""PsychoPy and Pavlovia: a row for each pass of any loop, with counters named for the loop."""

import re
from dataclasses import replace

from ...layout.headings import PRACTICE
from ...table import Table, Tool

OWN = (
    r".+\.(this(Rep|Trial)?N|thisIndex|ran|order|started|stopped|duration)|this(Rep|Trial)?N"
    r"|thisRow\.t|notes|date|expName|expVersion|expStart|psychopyVersion|frameRate|OS"
)


def read(table: Table) -> Table | None:
    counters = [found for name in table.columns if (found := re.fullmatch(r"(.+)\.thisN", name))]
    if not counters and "psychopyVersion" not in table.places:
        return None
    practice = tuple(found[0] for found in counters if PRACTICE.search(found[1]))
    return replace(table, tool=Tool.owning("PsychoPy", OWN, table, practice=practice))
