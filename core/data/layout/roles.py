"""The roles that columns are given, and the questions that ask for one."""

from collections.abc import Container, Sequence
from fnmatch import fnmatchcase
from typing import Any

from ...findings import InputError, Remedy, phrase
from ...settings import Settings
from ...settings.reading import BY_FILE, BY_ROW, NO_ITEM, Reading
from ...words import quoted
from ..ratings import S
from ..table import Table, named
from .headings import columns_named_for, unnumbered

ROLES = ("participant", "item", "rating", "dimension", "group", "slope", "time", "carry")
STAND_INS = (BY_FILE, BY_ROW, NO_ITEM)
QUESTIONS = {
    "participant": "says who gave each rating",
    "item": "names the item",
    "rating": "holds the ratings",
}


def given_roles(settings: Reading) -> dict[str, tuple[str, ...]]:
    """The columns that each role has been given. A questionnaire's settings have few roles."""
    given = {role: value for role in ROLES if (value := getattr(settings, role, None))}
    roles = {role: x if isinstance(x, tuple) else (x,) for role, x in given.items()}
    modelled = getattr(settings, "modelled_columns", None) or getattr(settings, "predictor", ())
    return {"predictor": modelled, **roles} if modelled else roles


def found_columns(table: Table, settings: S, roles: Container[str]) -> S:
    """The settings with the sheet and every column spelled as in the file, none in two roles."""
    changes: dict[str, Any] = {"sheet": table.sheet} if table.sheet and not settings.sheet else {}
    taken: dict[str, str] = {}
    for role, given in given_roles(settings).items():
        if role not in roles or given[0] in STAND_INS:
            continue
        names = tuple(dict.fromkeys(table.find(name, role) for name in given))
        changes[role] = names if isinstance(getattr(settings, role), tuple) else names[0]
        for name in names:
            if taken.setdefault(name, role) != role:
                raise InputError(
                    "column_in_two_roles",
                    "The column {column:name} can't be both the {first_role} and the {role}.",
                    asks=role,
                    column=name,
                    first_role=taken[name],
                    role=role,
                )
    changes["trust"] = [table.find(name, "trust") for name in settings.trust]
    return settings.changed(**changes)


def free_columns(table: Table, settings: Reading) -> list[str]:
    taken = {name for names in given_roles(settings).values() for name in names}
    return [column for column in table.columns if column not in taken]


def check_first_row(table: Table, settings: Settings) -> None:
    if settings.header_row is None and table.files:
        clear = {"participant": None, "item": (), "rating": ()}
        first = [unnumbered(column) for column in table.columns]
        raise InputError(
            "header_in_doubt",
            "The first row ({first:names}) looks like ratings, not like a header. Which is it?",
            remedies=[
                Remedy("The file has no header", {"header_row": 0, **clear}),
                Remedy("It is the header", {"header_row": int(table.row[0]) - 1}),
            ],
            first=first,
        )


def which_column(
    role: str, table: Table, candidates: Sequence[str], more: Sequence[tuple[str, ...]] = ()
) -> InputError:
    remedies = [Remedy(f"Use {quoted(column)}", {role: column}) for column in candidates[:8]]
    for place, columns in enumerate(more[:8]):  # these are finer, so they come first
        label = "Use " + " with ".join(map(quoted, columns))
        remedies.insert(place, Remedy(label, {role: columns if role == "item" else columns[0]}))
    if 1 < len(candidates) <= 8 and role != "participant":
        together = "as separate dimensions" if role == "rating" else "together"
        remedies.append(Remedy(f"Use {named(candidates, 8)} {together}", {role: tuple(candidates)}))
    if role == "participant":
        whose = (
            "Each file is one participant" if len(table.origins) > 1 else "One person gave them all"
        )
        remedies.append(Remedy(whose, {role: BY_FILE}))
        remedies.append(Remedy("Each row is from a different person", {role: BY_ROW}))
    hint = "It may be {candidates:names or}" if candidates else "The header doesn't say"
    empty = [
        c
        for tier in columns_named_for(table.columns, role)
        for c in tier
        if not table.codes(c).any()
    ]
    if empty and not candidates:
        hint = "{empty[0]:name} is empty"
    return InputError(
        "which_column",
        "Which column {does}? {hint}. The columns are {columns:names 12}.",
        remedies=remedies,
        asks=role,
        does=QUESTIONS[role],
        hint=phrase(hint, candidates=candidates, empty=empty),
        columns=table.columns,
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
                "no_column_to_ignore",
                "There is no column {pattern:name} to ignore. The columns are {columns:names 12}.",
                remedies=[*remedies, Remedy("Do without it", {"ignore": others})],
                pattern=pattern,
                columns=table.columns,
            )
    return ignored


def without_ignored(table: Table, settings: Settings) -> Table:
    """A long table as if it lacked the columns of --ignore."""
    if not (ignored := ignored_columns(table, settings)):
        return table
    undo = [Remedy("Ignore nothing", {"ignore": ()})]
    for role, names in given_roles(settings).items():
        if both := [name for name in names if name in ignored]:
            raise InputError(
                "ignored_and_used",
                "The column {column:name} can't be both ignored and the {role}.",
                remedies=undo,
                column=both[0],
                role=role,
            )
    if len(ignored) == len(table.columns):
        raise InputError("all_ignored", "{option.ignore} leaves no column.", remedies=undo)
    return table.without_columns(ignored)


def filter_columns(table: Table, settings: Reading) -> set[str]:
    return {
        *filter_rules(table, "keep", settings.keep),
        *filter_rules(table, "drop", settings.drop),
    }


def filter_rules(table: Table, setting: str, rules: Sequence[str]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for rule in rules:
        splits = [(rule[:at], rule[at + 1 :]) for at, mark in enumerate(rule) if mark == "="]
        if not splits:
            raise InputError(
                "bad_rule",
                "{setting:options} takes COL=VALUE, such as task=rating, not {rule:name}.",
                setting=[setting],
                rule=rule,
            )
        name, value = next((s for s in splits if s[0] in table.places), splits[0])
        column = BY_ROW if name.strip() == BY_ROW else table.find(name, setting)
        values.setdefault(column, []).append(value.strip())
    return values
