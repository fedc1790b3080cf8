"""Amazon Mechanical Turk: a row for each assignment, with its 'Input.' and 'Answer.' columns."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from ...table import SetAside, Table, Tool

OWN = (
    r"HITId|HITTypeId|Title|Description|Keywords|Reward|MaxAssignments|RequesterAnnotation"
    r"|Expiration|NumberOfSimilarHITs|Assignment(Id|Status)|WorkerId|RequesterFeedback|Approve"
    r"|Reject|(Creation|Accept|Submit|AutoApproval|Approval|Rejection)Time|\w+InSeconds"
    r"|\w+ApprovalRate"
)
REJECTED = SetAside("AssignmentStatus", ("Rejected",), "rejected assignment")


def read(table: Table) -> Table | None:
    if "WorkerId" not in table.places or not {"HITId", "AssignmentId"} & table.places.keys():
        return None
    table = _a_row_an_input(_a_column_a_question(table))
    return replace(table, tool=Tool.owning("MTurk", OWN, table, set_aside=(REJECTED,)))


def _a_column_a_question(table: Table) -> Table:
    """Radio buttons are saved as a true-or-false column for each option."""
    questions: dict[str, dict[str, str]] = defaultdict(dict)
    for column in table.columns:
        found = re.fullmatch(r"(Answer\..+)\.(.+)", column)
        if found and {x.lower() for x in table.distinct(column)} <= {"true", "false", ""}:
            questions[found[1]][column] = found[2]
    for question, options in questions.items():
        chosen = np.column_stack([table.having(column, ["true"]) for column in options])
        if len(options) < 2 or chosen.sum(axis=1).max() > 1 or question in table.places:
            continue  # these are tick boxes
        names = list(options.values())
        if len({re.sub(r"-?\d+$", "", name) for name in names}) == 1:  # option_1, option_2
            names = [re.sub(r".*?((?<!\w)-)?(\d+)$", r"\1\2", name) for name in names]
        index = np.where(chosen.any(axis=1), chosen.argmax(axis=1), len(names))
        table = table.with_column(question, index, [*names, ""]).without_columns(options)
    return table


def _a_row_an_input(table: Table) -> Table:
    """A HIT of several items has Input.word1, Input.word2 and so on, and answers numbered alike.

    The item in one column changes from HIT to HIT, so each number becomes a row of its own.
    """
    numbered: dict[str, dict[int, str]] = defaultdict(dict)
    for column in table.columns:
        if found := re.fullmatch(r"((?:Input|Answer)\..*?)[_.]?(\d+)", column):
            numbered[found[1]][int(found[2])] = column
    places = next((sorted(own) for name, own in numbered.items() if name.startswith("Input")), [])
    sets = {name: own for name, own in numbered.items() if sorted(own) == places}
    if len(places) < 2 or not any(name.startswith("Answer") for name in sets):
        return table
    long, _ = table.repeated(np.zeros(len(table), int), np.array([len(places)]))
    for name, own in sets.items():
        cells = table.block([own[place] for place in places]).ravel("C")
        long = long.with_column(name, np.arange(len(cells)), table.words(cells))
    return long.without_columns([column for own in sets.values() for column in own.values()])
