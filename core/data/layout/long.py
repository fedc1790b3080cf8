"""The roles in a table with a row per rating."""

from collections.abc import Collection

import numpy as np

from ...findings import InputError, Remedy
from ...settings import Settings
from ...settings.reading import BY_FILE, BY_ROW, NO_ITEM
from ...words import quoted
from ..grid import EMPTY
from ..table import Table, count_distinct
from ..values import numbers
from .blocks import answer_columns, blocks_of
from .contents import contents, has_digits, is_distinct, is_text, like_responses, recurring
from .headings import (
    BACKGROUND,
    DOUBTFUL_ITEM,
    DOUBTFUL_PARTICIPANT,
    ONLY_AN_ID,
    bare_name,
    columns_named_for,
    unnumbered,
)
from .proposals import LONG, wide_remedies
from .roles import check_first_row, free_columns, given_roles, which_column

LEAST_ITEMS = 4  # columns in a block, for one called 'response' to be taken for an item
LEAST_SPLIT = 1.5  # values of another column for each of an item's, if that is part of its name
MOST_DISTINCT_PAIRS = 0.7  # of the rows, for a column called 'subject' to be doubted
LEAST_LEVELS = 5  # in an experiment, a column with fewer values is taken for a condition
SAMPLE_ROWS = 20_000
MOST_REPEATS = 2.5  # ratings of an item in one participant's file


def long_roles(table: Table, settings: Settings) -> Settings:
    guesses = long_guesses(table, settings)
    if "rating" in guesses and _seems_wide(table, guesses):
        remedies = list(wide_remedies(table))
        has_item = "item" not in guesses or len(guesses["item"]) == 1
        if remedies and has_item and len(guesses["rating"]) == 1:
            change = {"rating": guesses["rating"][0], **LONG}
            remedies.append(Remedy(f"A row per rating, in {quoted(guesses['rating'][0])}", change))
        if remedies:
            raise InputError(
                "which_layout",
                "The header doesn't make plain where the ratings are. How is the table laid out? "
                "Its columns are {columns:names 8}.",
                remedies=remedies,
                asks="rating",
                columns=table.columns,
            )
    if guesses.get("rating") == []:
        suggested = {column for columns in guesses.values() for column in columns}
        free = set(free_columns(table, settings)) - suggested
        raise which_column("rating", table, _rating_candidates(table, free))
    # An experiment may have no items, or one rating a person. A column that recurs could be either.
    suggested = {column for columns in guesses.values() for column in columns}
    left = [column for column in free_columns(table, settings) if column not in suggested]
    factors = [c for c in recurring(table, left) if len(contents(table, c)) >= LEAST_LEVELS]
    if settings.estimates_effects and not factors:
        for role, stand_in in (("item", NO_ITEM), ("participant", BY_ROW)):
            if guesses.get(role) == [] and (role == "item" or len(table.origins) < 2):
                guesses[role] = [stand_in]
    for role in ("rating", "item"):
        if role in guesses and not is_settled(table, guesses[role]):
            error = which_column(
                role, table, guesses[role], _other_ways(table, settings, guesses, role)
            )
            if role == "item" and settings.estimates_effects:
                none = Remedy("There are no items", {"item": NO_ITEM})
                error.amend(remedies=(*error.remedies, none))
            raise error
    settled = {role: found[0] for role, found in guesses.items() if len(found) == 1}
    if "time" in settled and is_text(table, settled["time"]):
        del settled["time"]
    settings = settings.changed(**settled)
    if "participant" in guesses:
        settings = settings.changed(participant=_rater(table, settings, guesses["participant"]))
    _check_has_header(table, settings)
    return settings


def _rating_candidates(table: Table, free: Collection[str]) -> list[str]:
    """Columns of responses, less any that only describe the items or the participants."""
    found = [
        c for c in answer_columns(table) if c in free and not BACKGROUND.fullmatch(bare_name(c))
    ]
    ids = [table.codes(c)[:SAMPLE_ROWS] for c in recurring(table, table.columns) if c not in found]
    ids = [codes for codes in ids if 2 * count_distinct(codes) < len(codes)]

    def varies(column: str) -> bool:
        own = table.codes(column)[:SAMPLE_ROWS]
        return all(count_distinct(codes, own) > count_distinct(codes) for codes in ids)

    return list(filter(varies, found[:50])) or found


def long_guesses(table: Table, settings: Settings) -> dict[str, list[str]]:
    """For each role that isn't given, the columns that its header plainly suggests."""
    free = [column for column in free_columns(table, settings) if table.codes(column).any()]
    given = set(given_roles(settings))
    if settings.time == "":  # the user wants none
        given.add("time")
    guesses = {}
    for role in ("rating", "item", "participant", "dimension", "time"):
        if role not in given:
            tiers = [_without_synonyms(table, tier, role) for tier in columns_named_for(free, role)]
            guesses[role] = tiers[0] if tiers else []
    return guesses


def _without_synonyms(table: Table, columns: list[str], role: str) -> list[str]:
    """Of ID columns that sort the rows alike, such as a word and its number, one is enough."""
    if role not in ("item", "participant") or not 1 < len(columns) < 10:
        return columns
    both = count_distinct(*(table.codes(column) for column in columns))
    if any(count_distinct(table.codes(column)) != both for column in columns):
        return columns
    return [max(columns, key=lambda column: is_text(table, column))]


def _other_ways(
    table: Table, settings: Settings, guesses: dict[str, list[str]], role: str
) -> list[tuple[str, ...]]:
    """Names for items that the header doesn't suggest: a column left over, or a verb in a frame."""
    if role != "item":
        return []
    suggested = {column for columns in guesses.values() for column in columns}
    left = recurring(table, [c for c in free_columns(table, settings) if c not in suggested])
    if not guesses[role]:
        return [(column,) for column in left]

    def splits(column: str, whole: str) -> bool:
        codes = table.codes(whole)
        return count_distinct(codes, table.codes(column)) > LEAST_SPLIT * len(np.unique(codes))

    people = [
        c for c in (settings.participant, *guesses.get("participant", ())) if c in table.places
    ]
    words = [c for c in left if is_text(table, c) and all(splits(c, p) for p in people)]
    parts = [column for column in guesses[role] if bare_name(column) in DOUBTFUL_ITEM]
    return [(part, column) for part in parts for column in words if splits(column, part)]


def is_settled(table: Table, candidates: list[str]) -> bool:
    if len(candidates) != 1:
        return False
    return (
        bare_name(candidates[0]) not in DOUBTFUL_ITEM
        or len(table.columns) - len(table.unnamed) <= 3
    )


def _seems_wide(table: Table, guesses: dict[str, list[str]]) -> bool:
    """With no column of ratings, or where 'word' and 'response' are themselves rated items."""
    if not guesses["rating"]:
        return "item" in guesses or "participant" in guesses
    if len(table.columns) <= LEAST_ITEMS or "item" not in guesses:
        return False
    items, people = guesses["item"], guesses.get("participant", [])
    for column in people:  # someone with many rows, unless 'judge' is an item too
        is_plain = ONLY_AN_ID.fullmatch(bare_name(column)) or not like_responses(table, column)
        if is_plain and not is_distinct(table, column):
            return False
    block = {column for blocks in blocks_of(table)[:1] for column in blocks[-1]}
    return len(block) >= LEAST_ITEMS and block >= {*items, *guesses["rating"]}


def _rater(table: Table, settings: Settings, candidates: list[str]) -> str:
    many_files = len(table.origins) > 1
    if len(candidates) != 1:
        if many_files and not candidates and _is_one_rater_a_file(table, settings):
            return BY_FILE
        left = [] if candidates else recurring(table, free_columns(table, settings))
        raise which_column("participant", table, candidates, [(column,) for column in left])
    column, items = candidates[0], [table.codes(c) for c in settings.item if c != NO_ITEM]
    if column == BY_ROW:
        return column
    codes = table.codes(column)
    if many_files and len(np.unique(codes[codes != EMPTY])) == 1:
        return BY_FILE  # the software's default, never changed
    if bare_name(column) in DOUBTFUL_PARTICIPANT.split("|") and items:
        pairs = count_distinct(codes, *items)
        n = count_distinct(codes)
        per_file = many_files and count_distinct(codes, table.file) > 2 * len(table.origins)
        follows_item = pairs == count_distinct(*items)
        repeats = pairs < MOST_DISTINCT_PAIRS * len(table)
        wordy = not has_digits(table, column) and is_text(table, column)
        if n == len(table) or (repeats and (wordy or follows_item or per_file)):
            raise which_column("participant", table, candidates)
    return column


def _is_one_rater_a_file(table: Table, settings: Settings) -> bool:
    """A file that has each item many times over holds many people."""
    if NO_ITEM in settings.item:
        return True
    rows = table.block(settings.item).any(axis=1)
    pairs = count_distinct(table.file[rows], *(table.codes(c)[rows] for c in settings.item))
    return bool(rows.sum() <= MOST_REPEATS * pairs)


def _check_has_header(table: Table, settings: Settings) -> None:
    """Names that recur as their own column's values were a first row of data."""
    roles = [c for c in (settings.participant, *settings.item) if c in table.places]
    is_number = not np.isnan(numbers(settings.rating)).any()
    if is_number and roles and all(unnumbered(c) in table.distinct(c) for c in roles):
        check_first_row(table, settings)
