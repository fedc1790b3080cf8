"""All that the card shows about a table, worked out in the background in one go."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass

from likertnorms.core.data.layout.account import column_account, column_roles
from likertnorms.core.data.layout.guesses import likely_roles
from likertnorms.core.data.layout.proposals import wide_remedies
from likertnorms.core.data.ratings import ColumnUse, Study
from likertnorms.core.data.study import read_study
from likertnorms.core.data.table import Table
from likertnorms.core.findings import InputError, Remedy
from likertnorms.core.settings import Settings

from .scale import Tally

MOST_CHOICES = 200  # in a menu


@dataclass(frozen=True)
class Examination:
    study: Study | None
    error: InputError | None
    given: Settings
    guessed: Settings  # those, with whatever could be guessed
    columns: tuple[str, ...]  # for the menus
    many_files: bool
    roles: Mapping[str, str]  # by column
    layouts: tuple[Remedy, ...]  # the ways that the table could be wide
    uses: tuple[ColumnUse, ...]  # of every column
    tallies: tuple[Tally, ...]

    def with_guesses(self, settings: Settings) -> Settings:
        """What was changed since this reading stands, so an edit never undoes the one before."""
        before = asdict(self.given)
        return self.guessed.changed(**{k: v for k, v in asdict(settings).items() if v != before[k]})


def examine(table: Table, settings: Settings) -> Examination:
    study, error = None, None
    try:
        study = read_study(table, settings)
    except InputError as problem:
        error = problem.with_traceback(None)
    guessed = study.settings if study else likely_roles(table, settings)
    roles = column_roles(table, guessed)
    dimensions = study.dimensions if study else ()
    # In a wide table, the few columns that aren't ratings come first.
    columns = sorted(table.columns, key=lambda name: roles.get(name) == "rating")
    return Examination(
        study,
        error,
        settings,
        guessed,
        tuple(columns[:MOST_CHOICES]),
        len(table.origins) > 1,
        roles,
        tuple(wide_remedies(table)),
        study.columns if study else column_account(table, roles),
        tuple(Tally.of(one.name, one.scale, one.category, one.account) for one in dimensions),
    )
