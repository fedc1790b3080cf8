"""The roles that columns are given, and the questions that ask for one."""

from collections.abc import Container, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any, TypeVar

from ...findings import InputError, Remedy
from ...settings import Settings
from ...settings.reading import BY_FILE, BY_ROW, Reading
from ..table import Table, named, quoted
from .headings import headed, untwinned

S = TypeVar("S", bound=Reading)
ROLES = ("participant", "item", "rating", "dimension", "group", "slope", "time", "carry")
REPEATING = ("item", "rating", "carry")  # these may have several columns
QUESTIONS = {
    "participant": "says who gave each rating",
    "item": "names the item",
    "rating": "holds the ratings",
}


def given_roles(settings: Reading) -> dict[str, tuple[str, ...]]:
    """The columns that each role has been given. A questionnaire's settings have few roles."""
    given = {role: value for role, value in vars(settings).items() if value}
    return {
        role: given[role] if role in REPEATING else (given[role],)
        for role in ROLES
        if role in given
    }


def found_columns(table: Table, settings: S, roles: Container[str]) -> S:
    """The settings with the sheet and every column spelled as in the file, none in two roles."""
    changes: dict[str, Any] = {"sheet": table.sheet} if table.sheet and not settings.sheet else {}
    taken: dict[str, str] = {}
    for role, given in given_roles(settings).items():
        if role not in roles or (role == "participant" and given[0] in (BY_FILE, BY_ROW)):
            continue
        names = tuple(dict.fromkeys(table.find(name, role) for name in given))
        changes[role] = names if role in REPEATING else names[0]
        for name in names:
            if taken.setdefault(name, role) != role:
                raise InputError(
                    f"The column {quoted(name)} can't be both the {taken[name]} and the {role}.",
                    asks=role,
                )
    return settings.changed(**changes) if changes else settings


def free_columns(table: Table, settings: Reading) -> list[str]:
    taken = {name for names in given_roles(settings).values() for name in names}
    return [column for column in table.columns if column not in taken]


def check_first_row(table: Table, settings: Settings) -> None:
    if settings.header_row is None and table.files:
        clear = {"participant": None, "item": (), "rating": ()}
        first = named([untwinned(column) for column in table.columns])
        raise InputError(
            f"The first row ({first}) looks like ratings, not like a header. Which is it?",
            [
                Remedy("The file has no header", {"header_row": 0, **clear}),
                Remedy("It is the header", {"header_row": int(table.row[0]) - 1}),
            ],
        )


def which_column(
    role: str, table: Table, candidates: Sequence[str], more: Sequence[tuple[str, ...]] = ()
) -> InputError:
    remedies = [Remedy(f"Use {quoted(column)}", {role: column}) for column in candidates[:8]]
    for columns in more[:8]:
        label = "Use " + " with ".join(map(quoted, columns))
        remedies.append(Remedy(label, {role: columns if role in REPEATING else columns[0]}))
    if 1 < len(candidates) <= 8 and role != "participant":
        together = "as separate dimensions" if role == "rating" else "together"
        remedies.append(Remedy(f"Use {named(candidates, 8)} {together}", {role: tuple(candidates)}))
    if role == "participant":
        whose = (
            "Each file is one participant" if len(table.origins) > 1 else "One person gave them all"
        )
        remedies.append(Remedy(whose, {role: BY_FILE}))
    hint = f"It may be {named(candidates, last='or')}" if candidates else "The header doesn't say"
    empty = [c for tier in headed(table.columns, role) for c in tier if not table.codes(c).any()]
    if empty and not candidates:
        hint = f"{quoted(empty[0])} is empty"
    return InputError(
        f"Which column {QUESTIONS[role]}? {hint}. The columns are {named(table.columns, 12)}.",
        remedies,
        asks=role,
    )


def ignored_columns(table: Table, settings: Settings) -> set[str]:
    """A misspelt name would leave its column among the ratings, so it is refused."""
    ignored: set[str] = set()
    for pattern in settings.ignore:
        if pattern in table.places:
            ignored.add(pattern)
        elif found := [column for column in table.columns if fnmatchcase(column, pattern)]:
            ignored.update(found)
        else:
            others = tuple(one for one in settings.ignore if one != pattern)
            remedies = [
                Remedy(f"Leave out {quoted(column)}", {"ignore": (*others, column)})
                for column in table.close_names(pattern)
            ]
            raise InputError(
                f"There is no column {quoted(pattern)} to ignore. The columns are "
                f"{named(table.columns, 12)}.",
                [*remedies, Remedy("Do without it", {"ignore": others})],
            )
    return ignored


def without_ignored(table: Table, settings: Settings) -> Table:
    """A long table as if it lacked the columns of --ignore."""
    if not (ignored := ignored_columns(table, settings)):
        return table
    for role, names in given_roles(settings).items():
        if both := [name for name in names if name in ignored]:
            raise InputError(
                f"The column {quoted(both[0])} can't be both ignored and the {role}.",
                [Remedy("Ignore nothing", {"ignore": ()})],
            )
    if not (columns := tuple(column for column in table.columns if column not in ignored)):
        raise InputError("--ignore leaves no column.", [Remedy("Ignore nothing", {"ignore": ()})])
    return replace(table, cells=table.block(columns), columns=columns)
