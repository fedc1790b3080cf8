"""Which column is what. Only what the header makes plain is guessed; the rest is asked."""

from collections.abc import Mapping
from contextlib import suppress

import pandas as pd

from ...findings import InputError
from ...settings import Settings
from ..table import Table
from .long import is_settled, long_guesses, long_roles
from .roles import ROLES, found_columns, given_roles, without_ignored
from .shapes import dimension_columns, header_role
from .wide import wide_roles

MOST_FILTER_COLUMNS = 200


def with_roles(table: Table, settings: Settings) -> Settings:
    """The settings with every role that the table's shape needs."""
    way = header_role(settings)
    settings = found_columns(table, settings, [r for r in ROLES if not (way and r == "rating")])
    if settings.trust:
        settings = settings.changed(trust=[table.find(name, "trust") for name in settings.trust])
    if way:
        return wide_roles(table, settings, way)
    return long_roles(without_ignored(table, settings), settings)


def likely_roles(table: Table, settings: Settings) -> Settings:
    """As many roles as can be guessed, for showing while some question is still open."""
    with suppress(InputError):
        return with_roles(table, settings)
    if settings.wide or settings.raters or settings.columns or settings.ignore:
        return settings
    guesses = long_guesses(table, settings)
    return settings.changed(**{role: c[0] for role, c in guesses.items() if is_settled(table, c)})


def column_roles(table: Table, settings: Settings) -> dict[str, str]:
    roles = {column: role for role, given in given_roles(settings).items() for column in given}
    with suppress(InputError):
        if way := header_role(settings):
            parts = dimension_columns(table, settings)
            for part in parts:
                mark = f"rating {'of an item' if way == 'item' else 'by a participant'}"
                roles |= dict.fromkeys(
                    part.columns, f"rating ({part.name})" if len(parts) > 1 else mark
                )
    return {column: role for column, role in roles.items() if column in table.places}


def likely_filters(table: Table, roles: Mapping[str, str]) -> tuple[str, ...]:
    """Each value of the columns that have only a few."""
    free = [c for c in table.columns if roles.get(c, "group") in ("group", "dimension")]
    rules = []
    for column in free[:MOST_FILTER_COLUMNS]:
        if 1 < len(pd.unique(table.codes(column))) <= 25:
            rules += [f"{column}={word}" for word in table.factor(column)[1] if len(word) < 80]
    return tuple(rules[: 3 * MOST_FILTER_COLUMNS])
