"""The rows that the user chooses, with --keep and --drop."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...arrays import Bools
from ...findings import Finding, InputError, caution, note
from ...settings.reading import BY_FILE, BY_ROW, Layout, Reading
from ..grid import EMPTY
from ..layout.contents import is_distinct
from ..layout.headings import columns_named_for
from ..layout.roles import STAND_INS, filter_rules, given_roles
from ..table import Codebook, Table, count_distinct
from ..values import numbers

SHARED_VALUES = 1.25  # people for each value of a column that still points to individuals


def kept(table: Table, settings: Reading) -> Table:
    """The rows that --keep chooses in every column that it names, less those of --drop."""
    table = replace(table, place=np.arange(len(table)))
    # Every rule is checked against all the rows, so that their order doesn't matter.
    steps, notes = [], []
    for setting, rules in (("keep", settings.keep), ("drop", settings.drop)):
        for column, values in filter_rules(table, setting, rules).items():
            if column == BY_ROW:
                chosen = _numbered(table, values, setting)
            else:
                chosen, spellings = _having(table, column, values, setting, settings)
                notes += spellings
            steps.append((~chosen, f"other {column}") if setting == "keep" else (chosen, "dropped"))
    for drop, reason in [*_set_aside(table, settings, notes), *steps]:
        table = table.without(drop[table.place], reason)
    table.check_not_empty(asks="keep")
    return table.noting(*notes)


def _set_aside(
    table: Table, settings: Reading, notes: list[Finding]
) -> Iterator[tuple[Bools, str]]:
    """The rows that the survey tool marks as no real responses, unless the user decides on them."""
    decided = {*settings.trust, *filter_rules(table, "keep", settings.keep)}
    for rule in table.tool.set_aside:
        if rule.column in decided or rule.column not in table.places:
            continue
        rows = table.having(rule.column, rule.values) & table.filled_rows()
        if rule.reason != "unfinished":
            yield rows, rule.reason
        elif rows.any() and not rows.all():
            about = {"n": int(rows.sum()), "column": rule.column, "trust": {"trust": rule.column}}
            if isinstance(settings, Layout):
                text = (
                    "Set aside {n:count unfinished response}. To keep such, give {trust:options}."
                )
                notes.append(note("unfinished", text, **about))
                yield rows, rule.reason
            else:  # a score is a person's own, so an unfinished one harms nobody else's
                text = (
                    "Scored {n:count unfinished response} from the answers given. To leave such "
                    "out, give {option.drop} a value of {column:name}."
                )
                notes.append(note("unfinished", text, **about))


def personal_rules(table: Table, settings: Reading) -> tuple[str, ...]:
    """The --keep and --drop rules on a column whose values each point to one participant."""
    if settings.participant in table.places:
        person = table.codes(settings.participant)
    else:
        person = table.file if settings.participant == BY_FILE else np.arange(len(table))
    personal = []
    for rule in settings.keep + settings.drop:
        (column,) = filter_rules(table, "keep", [rule])
        if settings.participant and column != BY_ROW:
            given = table.codes(column) != EMPTY
            values = table.codes(column)[given]
            # A few people may share an address.
            if count_distinct(values, person[given]) <= SHARED_VALUES * len(pd.unique(values)):
                personal.append(rule)
    return tuple(personal)


def _numbered(table: Table, values: Sequence[str], setting: str) -> Bools:
    rows = numbers(values)
    if not (exists := np.isin(rows, table.row)).all():
        raise InputError(
            "no_such_row",
            "There is no row {row:name} of data. The rows run from {first} to {last}.",
            asks=setting,
            row=values[int(exists.argmin())],
            first=table.row.min(),
            last=table.row.max(),
        )
    return np.isin(table.row, rows)


def _having(
    table: Table, column: str, values: Sequence[str], setting: str, settings: Reading
) -> tuple[Bools, list[Finding]]:
    """The rows with any of these values or labels, in any spelling. Among IDs, though, 'Apple' and
    'apple' are two, as are 007 and 7, so there a value that occurs as given stands alone."""
    index, codes = pd.factorize(table.codes(column))
    words, book = table.words(codes), table.codebooks.get(column, Codebook())
    labels = [book.labels.get(word, word) for word in words]
    are_ids = _holds_ids(table, column, settings)
    chosen, as_given, alike = np.zeros((3, len(words)), bool)
    for value in values:
        exact = np.array([value in pair for pair in zip(words, labels, strict=True)], bool)
        same = exact | book.matches(words, [value] if value else [])
        if not same.any() and (ends := re.fullmatch(r"(.*)\.\.(.*)", value)):
            low, high = numbers([ends[1] or "-9e99", ends[2] or "9e99"])
            exact = same = ((found := numbers(words)) >= low) & (found <= high)
        if not same.any():
            raise InputError(
                "no_such_value",
                "No row has {value:name} in the column {column:name}. Its values are "
                "{values:names 10}.",
                asks=setting,
                value=value,
                column=column,
                values=labels,
            )
        chosen |= exact if are_ids and exact.any() else same
        as_given |= exact
        alike |= same
    # Notes go into the shared report, so they don't quote what may be someone's ID.
    about, notes = {"setting": [setting], "column": column}, []
    if (alike & ~chosen).any():
        text = (
            "Other spellings of a value of {setting:options} under {column:name} count as other "
            "IDs. If they are the same, give each."
        )
        notes = [caution("other_spellings_apart", text, **about)]
    elif (chosen & ~as_given).any():
        text = (
            "Other spellings of a value of {setting:options} under {column:name} count as that "
            "value."
        )
        notes = [note("other_spellings_joined", text, **about)]
    return chosen[index], notes


def _holds_ids(table: Table, column: str, settings: Reading) -> bool:
    """Roles are guessed after rows are chosen, so this allows for any that a guess could give."""
    roles = given_roles(settings)
    is_given = column in (
        table.find(name, role)
        for role in ("participant", "item")
        for name in roles.get(role, ())
        if name not in STAND_INS
    )
    is_headed = bool(
        columns_named_for([column], "participant") or columns_named_for([column], "item")
    )
    return is_given or is_headed or is_distinct(table, column)
