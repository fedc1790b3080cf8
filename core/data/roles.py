"""Which column is what. Only what the header makes plain is guessed; the rest is asked."""

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from ..errors import InputError, Remedy
from ..settings import Settings
from ..settings.reading import BY_FILE, BY_ROW, Reading
from .grid import EMPTY
from .headings import DOUBTFUL_ITEM, DOUBTFUL_PARTICIPANT, ONLY_AN_ID, headed, plain, untwinned
from .labels import is_known, key
from .shapes import (
    BACKGROUND,
    LONG,
    across,
    answer_columns,
    is_distinct,
    like_answers,
    matching,
    wide_remedies,
)
from .table import Table, combinations, count, named, quoted
from .values import numbers

S = TypeVar("S", bound=Reading)
ROLES = ("participant", "item", "rating", "dimension", "group", "slope", "time", "carry")
REPEATING = ("item", "rating", "carry")  # these may have several columns
NUMBERED = "No column holds IDs, so participants are numbered from 1, in the order of the rows."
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
    """The settings with every column spelled as in the table, and none in two roles."""
    changes: dict[str, Any] = {}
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
    return settings.changed(**changes)


def _free(table: Table, settings: Reading) -> list[str]:
    taken = {name for names in given_roles(settings).values() for name in names}
    return [column for column in table.columns if column not in taken]


def with_roles(table: Table, settings: Settings) -> Settings:
    """The settings with every role that the table's shape needs."""
    way = across(settings)
    settings = found_columns(table, settings, [r for r in ROLES if not (way and r == "rating")])
    if way is None:
        return _long_roles(table, settings)
    _check_wide(settings, way)
    chosen = set(matching(table, settings))
    if _are_answers(table, [column for column in table.columns if column in chosen]):
        _check_first_row(table, settings)
    others = [column for column in _free(table, settings) if column not in chosen]
    if way == "item":
        person = settings.participant or row_ids(table, settings, others)
        if settings.wide and not settings.participant and headed([person], "item"):
            raise _which_way(person, "participant", {"wide": None, "raters": settings.wide})
        return settings.changed(participant=person)
    if settings.item:
        return settings
    candidates = _naming_rows(table, _free(table, settings), others, "item")
    if len(candidates) != 1:
        raise _which("item", table, candidates)
    if settings.raters and headed(candidates, "participant"):
        raise _which_way(candidates[0], "item", {"raters": None, "wide": settings.raters})
    return settings.changed(item=candidates[0])


def _which_way(column: str, role: str, turned: dict[str, Any]) -> InputError:
    """The rows were said to be of one kind, but the column that names them suggests the other."""
    other, given = ("item", "--wide") if role == "participant" else ("participant", "--raters")
    return InputError(
        f"With {given}, the table has a row per {role}, but its rows are named under "
        f"{quoted(column)}. Which way round is it?",
        [
            Remedy(f"A row per {other} (in place of {given})", turned),
            Remedy(f"A row per {role}", {role: column}),
        ],
    )


def _are_answers(table: Table, columns: Sequence[str]) -> bool:
    """Whether a wide table's headers are a first row of ratings. Items numbered in order aren't."""
    heads = [untwinned(column) for column in columns]
    values = numbers(heads)
    rated = [h for h, v in zip(heads, values, strict=True) if not np.isnan(v) or is_known(key(h))]
    if 2 * len(rated) <= len(heads):
        return False
    if len(set(rated)) < 0.9 * len(rated):
        return True
    below = set(table.words(np.unique(table.block(columns)[:200])))
    values = values[~np.isnan(values)]
    is_shuffled = np.any(np.diff(values) < 0) and not np.all(np.diff(np.sort(values)) == 1)
    return bool(is_shuffled and np.mean([head in below for head in rated]) > 0.7)


def likely_roles(table: Table, settings: Settings) -> Settings:
    """As many roles as can be guessed, for showing while some question is still open."""
    with suppress(InputError):
        return with_roles(table, settings)
    if settings.wide or settings.raters or settings.columns:
        return settings
    guesses = long_guesses(table, settings)
    return settings.changed(**{role: c[0] for role, c in guesses.items() if _is_settled(table, c)})


def _check_wide(settings: Settings, way: str) -> None:
    row = "participant" if way == "item" else "item"
    unusable = ("item", "carry") if way == "item" else ("participant", "group", "slope")
    for role in (*unusable, "time"):
        if role in given_roles(settings):
            remedies = [Remedy("Do without it", {role: None})]
            if role == "item" and settings.wide:
                change = {"wide": None, "raters": settings.wide}
                remedies.append(Remedy("A row per item; the columns are participants", change))
            raise InputError(f"A table with a row per {row} has no column for --{role}.", remedies)


def row_ids(
    table: Table, settings: Reading, others: Sequence[str], never: Container[str] = ()
) -> str:
    """The IDs of a table with a row per participant. With none, rows are told apart as they are."""
    free = [column for column in _free(table, settings) if column not in never]
    if candidates := _naming_rows(table, free, others, "participant"):
        return candidates[0]
    if len(table.origins) == len(table) > 1:
        return BY_FILE
    # Whole numbers in front that never recur are IDs under any name, and better than an index.
    for column in numbering(table, [c for c in _front(table, 1)[::-1] if c in others]):
        if len(set(table.distinct(column)) - {""}) == table.filled_rows().sum():
            return column
    return BY_ROW


def numbering(table: Table, columns: Sequence[str]) -> Iterator[str]:
    """Columns whose whole numbers tell the rows apart, and aren't just 1, 2, 3 under no header."""
    for column in columns:
        if BACKGROUND.fullmatch(plain(column)) or not is_distinct(table, column):
            continue
        words = table.words(table.codes(column)[:1000])
        counts_rows = words == [str(n) for n in range(1, len(words) + 1)]
        is_whole = np.all(numbers([word for word in words if word]) % 1 == 0)
        if is_whole and not (counts_rows and column in table.unnamed):
            yield column


def _front(table: Table, n: int) -> Sequence[str]:
    """The first columns, and an index before them."""
    return table.columns[: n + (table.columns[0] in table.unnamed)]


def _naming_rows(table: Table, free: Sequence[str], others: Sequence[str], role: str) -> list[str]:
    """Columns that name a wide table's rows. An item called 'worker' or 'word' isn't one."""
    front, apart = _front(table, 2), set(others)
    for tier in headed(free, role):
        rated = like_answers(table, [c for c in tier if c not in apart])
        found = [
            column
            for column in tier
            if (column not in rated or column in front or ONLY_AN_ID.fullmatch(plain(column)))
            and (is_distinct(table, column) or _may_recur(table, column, column in rated))
        ]
        if found:
            return found
    texts = [c for c in front if c in free and _is_text(table, c) and is_distinct(table, c)]
    return [c for c in texts if c in apart or not like_answers(table, [c])][:1]


def _may_recur(table: Table, column: str, like_ratings: bool) -> bool:
    """Whether a column holds IDs although some are on several rows."""
    if plain(column) in DOUBTFUL_PARTICIPANT.split("|") and not _has_digits(table, column):
        return False
    return not like_ratings and 2 * int(np.count_nonzero(table.codes(column))) > len(table)


def _is_text(table: Table, column: str) -> bool:
    words = [word for word in table.words(np.unique(table.codes(column)[:1000])) if word]
    return bool(words) and 2 * np.isnan(numbers(words)).sum() > len(words)


def _has_digits(table: Table, column: str) -> bool:
    words = table.words(np.unique(table.codes(column)[:1000]))
    return len(words) > 2 and 2 * sum(any(map(str.isdigit, word)) for word in words) > len(words)


def long_guesses(table: Table, settings: Settings) -> dict[str, list[str]]:
    """For each role that isn't given, the columns that its header plainly suggests."""
    free = [column for column in _free(table, settings) if table.codes(column).any()]
    given = set(given_roles(settings))
    if settings.time == "":  # the user wants none
        given.add("time")
    guesses = {}
    for role in ("rating", "item", "participant", "dimension", "time"):
        if role not in given:
            tiers = [_unlike(table, tier, role) for tier in headed(free, role)]
            guesses[role] = tiers[0] if tiers else []
    return guesses


def _unlike(table: Table, columns: list[str], role: str) -> list[str]:
    """Of ID columns that sort the rows alike, such as a word and its number, one is enough."""
    if role not in ("item", "participant") or not 1 < len(columns) < 10:
        return columns
    both = count(combinations([table.codes(column) for column in columns]))
    if any(count(combinations([table.codes(column)])) != both for column in columns):
        return columns
    return [max(columns, key=lambda column: _is_text(table, column))]


def _long_roles(table: Table, settings: Settings) -> Settings:
    guesses = long_guesses(table, settings)
    if "rating" in guesses and _seems_wide(table, guesses):
        remedies = list(wide_remedies(table))
        has_item = "item" not in guesses or len(guesses["item"]) == 1
        if remedies and has_item and len(guesses["rating"]) == 1:
            change = {"rating": guesses["rating"][0], **LONG}
            remedies.append(Remedy(f"A row per rating, in {quoted(guesses['rating'][0])}", change))
        if remedies:
            raise InputError(
                "The header doesn't make plain where the ratings are. How is the table laid out? "
                f"Its columns are {named(table.columns, 8)}.",
                remedies,
                asks="rating",
            )
    if guesses.get("rating") == []:
        suggested = {column for columns in guesses.values() for column in columns}
        free = set(_free(table, settings)) - suggested
        raise _which("rating", table, [c for c in answer_columns(table) if c in free])
    for role in ("rating", "item"):
        if role in guesses and not _is_settled(table, guesses[role]):
            raise _which(role, table, guesses[role], _other_ways(table, settings, guesses, role))
    settled = {role: found[0] for role, found in guesses.items() if len(found) == 1}
    if "time" in settled and _is_text(table, settled["time"]):
        del settled["time"]
    settings = settings.changed(**settled)
    if "participant" in guesses:
        settings = settings.changed(participant=_rater(table, settings, guesses["participant"]))
    _check_has_header(table, settings)
    return settings


def _recurring(table: Table, columns: Sequence[str]) -> list[str]:
    """Columns that sort the rows into several sets, as a long table's IDs do."""
    return [c for c in columns[:50] if 1 < len(np.unique(table.codes(c))) < 0.9 * len(table)]


def _other_ways(
    table: Table, settings: Settings, guesses: dict[str, list[str]], role: str
) -> list[tuple[str, ...]]:
    """Names for items that the header doesn't suggest: a column left over, or a verb in a frame."""
    if role != "item":
        return []
    suggested = {column for columns in guesses.values() for column in columns}
    left = _recurring(table, [c for c in _free(table, settings) if c not in suggested])
    if not guesses[role]:
        return [(column,) for column in left]

    def splits(column: str, whole: str) -> bool:
        codes = table.codes(whole)
        return count(combinations([codes, table.codes(column)])) > 1.5 * len(np.unique(codes))

    people = [
        c for c in (settings.participant, *guesses.get("participant", ())) if c in table.places
    ]
    words = [c for c in left if _is_text(table, c) and all(splits(c, p) for p in people)]
    parts = [column for column in guesses[role] if plain(column) in DOUBTFUL_ITEM]
    return [(part, column) for part in parts for column in words if splits(column, part)]


def _is_settled(table: Table, candidates: list[str]) -> bool:
    if len(candidates) != 1:
        return False
    return plain(candidates[0]) not in DOUBTFUL_ITEM or len(table.columns) - len(table.unnamed) <= 3


def _seems_wide(table: Table, guesses: dict[str, list[str]]) -> bool:
    """With no column of ratings, or where 'word' and 'response' are themselves rated items."""
    if not guesses["rating"]:
        return "item" in guesses or "participant" in guesses
    if len(table.columns) < 5 or "item" not in guesses:
        return False
    items, people = guesses["item"], guesses.get("participant", [])
    for column in people:  # someone with many rows, unless 'judge' is an item too
        is_plain = ONLY_AN_ID.fullmatch(plain(column)) or not like_answers(table, [column])
        if is_plain and not is_distinct(table, column):
            return False
    answers = answer_columns(table)
    return len(answers) >= max(4, 0.6 * len(table.columns)) and set(items) <= set(answers)


def _rater(table: Table, settings: Settings, candidates: list[str]) -> str:
    many_files = len(table.origins) > 1
    if len(candidates) != 1:
        if many_files and not candidates and _is_one_rater_a_file(table, settings):
            return BY_FILE
        left = [] if candidates else _recurring(table, _free(table, settings))
        raise _which("participant", table, candidates, [(column,) for column in left])
    column = candidates[0]
    codes = table.codes(column)
    if many_files and len(np.unique(codes[codes != EMPTY])) == 1:
        return BY_FILE  # the software's default, never changed
    if plain(column) in DOUBTFUL_PARTICIPANT.split("|"):
        pairs = count(combinations([table.codes(c) for c in (column, *settings.item)]))
        n = count(combinations([codes]))
        per_file = many_files and count(combinations([codes, table.file])) > 2 * len(table.origins)
        follows_item = pairs == count(combinations([table.codes(c) for c in settings.item]))
        repeats = pairs < 0.7 * len(table)
        wordy = not _has_digits(table, column) and _is_text(table, column)
        if n == len(table) or (repeats and (wordy or follows_item or per_file)):
            raise _which("participant", table, candidates)
    return column


def _is_one_rater_a_file(table: Table, settings: Settings) -> bool:
    """A file that has each item many times over holds many people."""
    rows = table.block(settings.item).any(axis=1)
    pairs = combinations([table.file[rows], *(table.codes(c)[rows] for c in settings.item)])
    return len(pairs) <= 2.5 * count(pairs)


def _check_has_header(table: Table, settings: Settings) -> None:
    """Names that recur as their own column's values were a first row of data."""
    roles = [c for c in (settings.participant, *settings.item) if c in table.places]
    is_number = not np.isnan(numbers(settings.rating)).any()
    if is_number and roles and all(untwinned(c) in table.distinct(c) for c in roles):
        _check_first_row(table, settings)


def _check_first_row(table: Table, settings: Settings) -> None:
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


def _which(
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
