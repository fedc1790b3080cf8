"""A choice that no longer applies goes: a scale, labels and codes belong to their columns."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from likertnorms.core import limits
from likertnorms.core.data.layout.roles import given_roles
from likertnorms.core.data.layout.shapes import dimension_columns
from likertnorms.core.data.scale.prefixes import for_dimension, with_option
from likertnorms.core.data.table import Table
from likertnorms.core.findings import InputError
from likertnorms.core.settings import Settings
from likertnorms.core.settings.reading import Layout, Reading

FOR_A_DIMENSION = ("scale", "labels", "missing", "unknown", "recode")
CHOOSING_RATINGS = {"rating", "dimension", "wide", "raters", "columns", "ignore"}


def without_stale(table: Table, before: Settings, changes: Mapping[str, Any]) -> dict[str, Any]:
    """These changes, and those that forget what was declared for columns no longer rated."""
    if not CHOOSING_RATINGS.intersection(changes) or not (old := _dimensions(table, before)):
        return dict(changes)
    new = _dimensions(table, before.changed(**changes))
    if new == old:
        return dict(changes)
    # Each dimension that is left, and the one that had its columns
    was = {
        name: earlier
        for name, columns in new.items()
        for earlier, own in old.items()
        if columns & own and (name == earlier or name not in old)
    }
    kept: dict[str, Any] = {"reverse": [name for name in new if was.get(name) in before.reverse]}
    roles = [column for given in given_roles(before).values() for column in given]
    of_other_roles = tuple(f"{column}=" for column in roles if column not in old)
    for setting in FOR_A_DIMENSION:
        given = getattr(before, setting)
        kept[setting] = [option for option in given if option.startswith(of_other_roles)]
        rest = [option for option in given if option not in kept[setting]]
        for name, earlier in was.items():
            prefix = f"{name}=" if len(new) > 1 else ""
            kept[setting] += [prefix + option for option in for_dimension(rest, earlier, old)]
    gone = set().union(*old.values()).difference(*new.values())
    return {**kept, "trust": [c for c in before.trust if c not in gone], **changes}


def _dimensions(table: Table, settings: Settings) -> dict[str, set[str]]:
    """Each dimension's columns, or nothing while those aren't settled."""
    with suppress(InputError):
        parts = dimension_columns(table, settings)
        split = table.factor(settings.dimension)[1] if settings.dimension in table.places else []
        if not split:
            return {part.name: set(part.columns) for part in parts}
        return {
            name if len(parts) == 1 else f"{part.name} {name}": set(part.columns)
            for part in parts
            for name in split[: limits.DIMENSIONS.most]
        }
    return {}


def in_this_order(now: Reading, prefix: str, labels: str) -> dict[str, Any]:
    """Labels were clicked from low to high, so the dimension is no longer reversed."""
    changes: dict[str, Any] = {"labels": with_option(now.labels, prefix, labels)}
    if isinstance(now, Layout):
        changes["reverse"] = [name for name in now.reverse if prefix and f"{name}=" != prefix]
    return changes


def with_sheet(now: Reading, sheet: str) -> dict[str, Any]:
    """Another sheet is another table, so all that was said about the last one goes."""
    blank = Layout() if isinstance(now, Layout) else Reading()
    return {**vars(blank), "encoding": now.encoding, "sheet": sheet or None}
