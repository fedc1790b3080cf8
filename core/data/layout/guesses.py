"""Which column is what. Only what the header makes plain is guessed; the rest is asked."""

import re
from contextlib import suppress

from ...findings import InputError
from ...settings import Settings
from ..table import Table
from .blocks import blocks_of
from .contents import MOST_LABELS, contents
from .long import is_settled, long_guesses, long_roles
from .roles import ROLES, found_columns, without_ignored
from .shapes import header_role
from .wide import wide_roles

FILTER = re.compile(r"(?i)block|phase|task|type|prac|trial|cond|finish|progress|consent|native")


def with_roles(table: Table, settings: Settings) -> Settings:
    """The settings with every role that the table's shape needs."""
    way = header_role(settings)
    settings = found_columns(table, settings, [r for r in ROLES if not (way and r == "rating")])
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


def likely_filters(table: Table) -> list[str]:
    """Every column, those first that rows are likeliest to be chosen by."""
    responses = set(blocks[0][0]) if (blocks := blocks_of(table)) else set()

    def rank(column: str) -> tuple[bool, ...]:
        n = len(contents(table, column))
        is_named = column in table.tool.screens or bool(FILTER.search(column))
        return n == 0, column in responses, not (is_named and n > 1), not 1 < n <= MOST_LABELS

    return sorted(table.columns, key=rank)
