"""Which column is what. Only what the header makes plain is guessed; the rest is asked."""

from contextlib import suppress

from ...findings import InputError
from ...settings import Settings
from ..table import Table
from .long import is_settled, long_guesses, long_roles
from .roles import ROLES, found_columns, without_ignored
from .shapes import across
from .wide import wide_roles


def with_roles(table: Table, settings: Settings) -> Settings:
    """The settings with every role that the table's shape needs."""
    way = across(settings)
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
