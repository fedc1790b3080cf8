"""LimeSurvey: headed by codes, such as 'G01Q02[SQ001]', or by the questions' text."""

from dataclasses import replace

from ...table import SetAside, Table, Tool
from .headers import grid_titles

OWN = (
    r"id|token|submitdate|lastpage|startlanguage|seed|startdate|datestamp|ipaddr|refurl"
    r"|interviewtime|groupTime\d+|\w+[a-z\d]Time|.+\[(other|comment)\]"
    r"|Response ID|Date submitted|Last page|Start language|Seed|Access code|Date started"
    r"|Date last action|IP address|Referrer URL|Total time|(Group|Question) time: .+"
)


def read(table: Table) -> Table | None:
    for submitted, page in (("submitdate", "lastpage"), ("Date submitted", "Last page")):
        if {submitted, page} <= table.places.keys():
            unfinished = SetAside(submitted, ("",), "unfinished")
            tool = Tool.owning("LimeSurvey", OWN, table, set_aside=(unfinished,))
            return replace(table, tool=tool, titles=table.titles or grid_titles(table))
    return None
