"""Which tool wrote a table."""

from ...table import Table
from . import (
    google_forms,
    gorilla,
    jspsych,
    limesurvey,
    microsoft_forms,
    mturk,
    psychopy,
    qualtrics,
    redcap,
    sosci,
    surveymonkey,
)

# Google Forms is last, since a first column of times is all that marks it.
TOOLS = (
    *(qualtrics, jspsych, psychopy, gorilla, sosci, limesurvey),
    *(surveymonkey, microsoft_forms, redcap, mturk, google_forms),
)


def as_its_tool_meant(table: Table) -> Table:
    """The table by its tool's conventions, or as it is if no tool is recognised."""
    if len(table) and table.columns:
        for tool in TOOLS:
            if (read := tool.read(table)) is not None:
                return read
    return table
