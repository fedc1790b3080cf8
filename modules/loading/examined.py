"""All that the card shows about a table, worked out in the background in one go."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass

import pandas as pd

from likertnorms.core.data.layout.guesses import likely_roles
from likertnorms.core.data.layout.proposals import wide_remedies
from likertnorms.core.data.layout.roles import given_roles
from likertnorms.core.data.layout.shapes import across, parts_of
from likertnorms.core.data.ratings import Study
from likertnorms.core.data.study import read_study
from likertnorms.core.data.table import Table
from likertnorms.core.findings import InputError, Remedy
from likertnorms.core.settings import Settings

from .scale import Tally

MOST_CHOICES = 200  # in a menu


@dataclass(frozen=True)
class Examined:
    study: Study | None
    error: InputError | None
    given: Settings
    guessed: Settings  # those, with whatever could be guessed
    columns: tuple[str, ...]  # for the menus
    many_files: bool
    roles: Mapping[str, str]  # by column
    layouts: tuple[Remedy, ...]  # the ways that the table could be wide
    filters: tuple[str, ...]  # values for --keep and --drop
    tallies: tuple[Tally, ...]

    def with_guesses(self, settings: Settings) -> Settings:
        """What was changed since this reading stands, so an edit never undoes the one before."""
        before = asdict(self.given)
        return self.guessed.changed(**{k: v for k, v in asdict(settings).items() if v != before[k]})


def examine(table: Table, settings: Settings) -> Examined:
    study, error = None, None
    try:
        study = read_study(table, settings)
    except InputError as problem:
        error = problem.with_traceback(None)
    guessed = study.settings if study else likely_roles(table, settings)
    roles = _roles(table, guessed)
    dimensions = study.dimensions if study else ()
    # In a wide table, the few columns that aren't ratings come first.
    columns = sorted(table.columns, key=lambda name: roles.get(name, "").startswith("rating "))
    return Examined(
        study,
        error,
        settings,
        guessed,
        tuple(columns[:MOST_CHOICES]),
        len(table.origins) > 1,
        roles,
        tuple(wide_remedies(table)),
        _filters(table, roles),
        tuple(Tally.of(one.name, one.scale, one.category, one.account) for one in dimensions),
    )


def _roles(table: Table, settings: Settings) -> dict[str, str]:
    roles = {column: role for role, given in given_roles(settings).items() for column in given}
    with suppress(InputError):
        if way := across(settings):
            parts = parts_of(table, settings)
            for part in parts:
                mark = f"rating {'of an item' if way == 'item' else 'by a participant'}"
                roles |= dict.fromkeys(
                    part.columns, f"rating ({part.name})" if len(parts) > 1 else mark
                )
    return {column: role for column, role in roles.items() if column in table.places}


def _filters(table: Table, roles: Mapping[str, str]) -> tuple[str, ...]:
    """Each value of the columns that have only a few."""
    free = [c for c in table.columns if roles.get(c, "group") in ("group", "dimension")]
    rules = []
    for column in free[:MOST_CHOICES]:
        if 1 < len(pd.unique(table.codes(column))) <= 25:
            rules += [f"{column}={word}" for word in table.factor(column)[1] if len(word) < 80]
    return tuple(rules[: 3 * MOST_CHOICES])
