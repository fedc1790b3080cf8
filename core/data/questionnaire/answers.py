"""A questionnaire's answers, read by the same rules as ratings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic

import numpy as np
import pandas as pd

from ... import limits
from ...arrays import Floats, Ints
from ...findings import Finding, InputError, Remedy
from ...settings.reading import BY_ROW
from ...words import counted
from ..checks.lookalikes import noting_twins
from ..layout.columns import numbering
from ..layout.properties import group_of, times_of
from ..layout.roles import S, found_columns
from ..layout.wide import row_ids
from ..ratings import Account, Scale
from ..read.grid import EMPTY
from ..rows.duplicates import without_copied_files, without_copies
from ..rows.filters import kept, personal_rules
from ..rows.participants import NUMBERED, id_frame, participants_of, with_file_ids
from ..rows.usable import answered, without_summaries
from ..scale.coding import MISSING, code_answers
from ..scale.prefixes import check_prefixes
from ..scale.responses import find_answers
from ..table import Table, named, quoted


@dataclass(frozen=True, kw_only=True)
class Answers(Generic[S]):
    """A row per person, in the file's order, whether or not they answered anything."""

    category: Ints  # persons × items: the place on the scale from 0, or -1 for no answer
    items: tuple[str, ...]
    scale: Scale
    participants: pd.DataFrame  # one column of IDs, as text
    group: pd.Series | None  # categorical, NaN where not given
    time: Floats | None
    account: Account
    notes: tuple[Finding, ...]
    personal_rules: tuple[str, ...]  # those of --keep and --drop that may name someone
    settings: S  # with the guesses filled in


def read_answers(table: Table, columns: Sequence[str], settings: S) -> Answers[S]:
    """The answers in these columns, which must share one response scale."""
    if absent := [column for column in columns if column not in table.places]:
        raise InputError(f"There is no column {named(absent)}, only {named(table.columns, 12)}.")
    settings = found_columns(table, settings, ("participant", "group", "time"))
    check_prefixes(table, (), settings)
    whole, table = table, kept(without_copied_files(table, settings), settings)
    items = set(columns)
    others = [column for column in table.columns if column not in items]
    person = settings.participant or row_ids(table, settings, others, never=items)
    if person == BY_ROW and not settings.participant:
        _check_no_ids(table, [c for c in others if c not in (settings.group, settings.time)])
        table = table.noting(NUMBERED)
    settings = settings.changed(participant=person)
    # With no IDs, people are known by their order, so someone who answered nothing keeps a row.
    if person != BY_ROW:
        table = table.without(~table.filled_rows(), "blank row")
    table = without_summaries(with_file_ids(table, person), person)
    if person in table.places:  # such as a row of dashes below the header
        is_nobody = table.codes(person) == EMPTY
        is_nobody[is_nobody] = ~answered(table, columns, np.flatnonzero(is_nobody))
        table = table.without(is_nobody, "no ID and no answer")
    if not len(table):
        raise InputError(f"No rows are left. {table.account().describe()}")
    table = without_copies(table, [person], columns, settings)
    limits.LEVELS.check(len(table))
    index, ids = participants_of(table, person)
    if repeated := len(table) - len(ids):
        table = table.noting(
            f"The ID on {counted(repeated, 'row')} is also on an earlier one. Each row is scored "
            "as a person.",
            caution=True,
        )
    table = noting_twins(table, items)
    found = find_answers(table, columns, settings)
    coded = code_answers(found)
    account = table.account(len(columns), coded.left_out, "cell")
    return Answers(
        category=np.ascontiguousarray(np.maximum(coded.category, MISSING)[found.cells]),
        items=tuple(columns),
        scale=coded.scale,
        participants=id_frame(person, ids, index),
        group=group_of(table, np.arange(len(table)), settings),
        time=times_of(table, settings),
        account=account,
        notes=(*table.notes, *coded.notes, *account.notes()),
        personal_rules=personal_rules(whole, settings),
        settings=settings,
    )


def _check_no_ids(table: Table, others: Sequence[str]) -> None:
    """Scores merged on row numbers that were taken for IDs would go to the wrong people."""
    if len(table) >= 10 and (found := list(numbering(table, others))):
        raise InputError(
            f"Which column holds the participants' IDs? It may be {named(found, last='or')}.",
            [
                *(Remedy(f"Use {quoted(column)}", {"participant": column}) for column in found[:5]),
                Remedy("None: number the rows", {"participant": BY_ROW}),
            ],
            asks="participant",
        )
