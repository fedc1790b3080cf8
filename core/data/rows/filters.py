"""The rows that the user chooses, with --keep and --drop."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...arrays import Bools
from ...findings import Finding, InputError, uncoded
from ...settings.reading import BY_FILE, BY_ROW, Reading
from ..layout.columns import is_distinct
from ..layout.headings import headed
from ..layout.roles import given_roles
from ..read.grid import EMPTY
from ..scale.values import numbers
from ..table import Codebook, Table, count_distinct, named, quoted


def kept(table: Table, settings: Reading) -> Table:
    """The rows that --keep chooses in every column that it names, less those of --drop."""
    table = replace(table, place=np.arange(len(table)))
    # Every rule is checked against all the rows, so that their order doesn't matter.
    steps, notes = [], []
    for setting, rules in (("keep", settings.keep), ("drop", settings.drop)):
        for column, values in _rules(table, setting, rules).items():
            if column == BY_ROW:
                chosen = _numbered(table, values, setting)
            else:
                chosen, note = _having(table, column, values, setting, settings)
                notes += [note] if note else []
            steps.append((~chosen, f"other {column}") if setting == "keep" else (chosen, "dropped"))
    for drop, reason in steps:
        table = table.without(drop[table.place], reason)
    if not len(table):
        raise InputError(f"No rows are left. {table.account().describe()}", asks="keep")
    return replace(table, notes=(*table.notes, *notes))


def filter_columns(table: Table, settings: Reading) -> set[str]:
    return {*_rules(table, "keep", settings.keep), *_rules(table, "drop", settings.drop)}


def personal_rules(table: Table, settings: Reading) -> tuple[str, ...]:
    """The --keep and --drop rules on a column whose values each point to one participant."""
    if settings.participant in table.places:
        person = table.codes(settings.participant)
    else:
        person = table.file if settings.participant == BY_FILE else np.arange(len(table))
    personal = []
    for rule in settings.keep + settings.drop:
        (column,) = _rules(table, "keep", [rule])
        if settings.participant and column != BY_ROW:
            given = table.codes(column) != EMPTY
            values = table.codes(column)[given]
            # A few people may share an address.
            if count_distinct(values, person[given]) <= 1.25 * len(pd.unique(values)):
                personal.append(rule)
    return tuple(personal)


def _rules(table: Table, setting: str, rules: Sequence[str]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for rule in rules:
        splits = [(rule[:at], rule[at + 1 :]) for at, mark in enumerate(rule) if mark == "="]
        if not splits:
            raise InputError(
                f"--{setting} takes COL=VALUE, such as task=rating, not {quoted(rule)}."
            )
        name, value = next((s for s in splits if s[0] in table.places), splits[0])
        column = BY_ROW if name.strip() == BY_ROW else table.find(name, setting)
        values.setdefault(column, []).append(value.strip())
    return values


def _numbered(table: Table, values: Sequence[str], setting: str) -> Bools:
    rows = numbers(values)
    if not (exists := np.isin(rows, table.row)).all():
        raise InputError(
            f"There is no row {quoted(values[int(exists.argmin())])} of data. The rows run from "
            f"{table.row.min()} to {table.row.max()}.",
            asks=setting,
        )
    return np.isin(table.row, rows)


def _having(
    table: Table, column: str, values: Sequence[str], setting: str, settings: Reading
) -> tuple[Bools, Finding | None]:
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
        if not same.any():
            raise InputError(
                f"No row has {quoted(value)} in the column {quoted(column)}. Its values are "
                f"{named(labels, 10)}.",
                asks=setting,
            )
        chosen |= exact if are_ids and exact.any() else same
        as_given |= exact
        alike |= same
    # Notes go into the shared report, so they don't quote what may be someone's ID.
    others, note = f"Other spellings of a value of --{setting} under {quoted(column)}", None
    if (alike & ~chosen).any():
        note = uncoded(
            f"{others} count as other IDs. If they are the same, give each.", caution=True
        )
    elif (chosen & ~as_given).any():
        note = uncoded(f"{others} count as that value.")
    return chosen[index], note


def _holds_ids(table: Table, column: str, settings: Reading) -> bool:
    """Roles are guessed after rows are chosen, so this allows for any that a guess could give."""
    roles = given_roles(settings)
    is_given = column in (
        table.find(name, role)
        for role in ("participant", "item")
        for name in roles.get(role, ())
        if name not in (BY_FILE, BY_ROW)
    )
    is_headed = bool(headed([column], "participant") or headed([column], "item"))
    return is_given or is_headed or is_distinct(table, column)
