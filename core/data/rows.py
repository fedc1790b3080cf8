"""Which rows are used. Every row that is left out is counted, with its reason."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..arrays import Bools, Ints
from ..errors import InputError, Remedy
from ..notes import counted
from ..settings import Settings
from ..settings.reading import BY_FILE, BY_ROW, Reading
from .grid import EMPTY
from .headings import SUMMARY, plain, untwinned
from .shapes import across
from .table import Table, combinations, count, named, quoted
from .values import NO_ANSWER, NO_NUMBER, fold, matches, numbers

ASKED = re.compile(
    r"(rating|question)?(dimension|scale|attribute|property|trait|measure|variable|question|task"
    r"|aspect|modality|type)(name|type)?"
)
REPEATS = re.compile(
    r"block|session|phase|time|trial|rep|day|date|wave|run|round|occasion|order|test|visit|half",
    re.IGNORECASE,
)


def kept(table: Table, settings: Reading) -> Table:
    """The rows that --keep chooses in every column that it names, less those of --drop."""
    table = replace(table, place=np.arange(len(table)))
    # Every rule is checked against all the rows, so that their order doesn't matter.
    steps = [
        (~_having(table, column, values, "keep"), f"other {column}")
        for column, values in _rules(table, "keep", settings.keep).items()
    ] + [
        (_having(table, column, values, "drop"), "dropped")
        for column, values in _rules(table, "drop", settings.drop).items()
    ]
    for drop, reason in steps:
        table = table.without(drop[table.place], reason)
    if not len(table):
        raise InputError(f"No rows are left. {table.account().describe()}", asks="keep")
    return table


def personal_rules(table: Table, settings: Reading) -> tuple[str, ...]:
    """The --keep and --drop rules on a column whose values each point to one participant."""
    if settings.participant in table.places:
        person = table.codes(settings.participant)
    else:
        person = table.file if settings.participant == BY_FILE else np.arange(len(table))
    personal = []
    for rule in settings.keep + settings.drop:
        (column,) = _rules(table, "keep", [rule])
        if settings.participant and column != BY_ROW:
            given = table.codes(column) != EMPTY
            values = table.codes(column)[given]
            # A few people may share an address.
            if count(combinations([values, person[given]])) <= 1.25 * len(pd.unique(values)):
                personal.append(rule)
    return tuple(personal)


def _rules(table: Table, setting: str, rules: Sequence[str]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for rule in rules:
        splits = [(rule[:at], rule[at + 1 :]) for at, mark in enumerate(rule) if mark == "="]
        if not splits:
            raise InputError(
                f"--{setting} takes COL=VALUE, such as task=rating, not {quoted(rule)}."
            )
        name, value = next((s for s in splits if s[0] in table.places), splits[0])
        column = name if name == BY_ROW else table.find(name, setting)
        values.setdefault(column, []).append(value.strip())
    return values


def _having(table: Table, column: str, values: Sequence[str], setting: str) -> Bools:
    """The rows with any of these values: as written or labelled, or else in any case or form."""
    if column == BY_ROW:
        return np.isin(table.row, numbers(values))
    index, codes = pd.factorize(table.codes(column))
    words, labels = table.words(codes), table.factor(column)[1]
    chosen = np.zeros(len(words), bool)
    for value in values:
        exact = np.array([value in pair for pair in zip(words, labels, strict=True)], bool)
        same = exact if exact.any() or not value else matches(words, numbers(words), [value])
        if not same.any():
            raise InputError(
                f"No row has {quoted(value)} in the column {quoted(column)}. Its values are "
                f"{named(labels, 10)}.",
                asks=setting,
            )
        chosen |= same
    return chosen[index]


def answered(table: Table, columns: Sequence[str], rows: Ints) -> Bools:
    """Which of some rows have anything in these columns."""
    cells = table.cells[rows[:, None], [table.places[column] for column in columns]]
    codes = pd.unique(cells.ravel())
    blank = [fold(word) in NO_ANSWER | NO_NUMBER for word in table.words(codes)]
    return ~np.asarray(np.isin(cells, codes[np.array(blank, bool)]).all(axis=1))


def from_whole_files(table: Table, needed: Sequence[str], settings: Settings) -> Table:
    """A file that lacks a column would otherwise lose all its ratings as 'no answer'."""
    ratings = set(settings.rating) & set(needed)
    lacking = [
        place
        for place, columns in enumerate(table.file_columns)
        if not (set(needed) - ratings <= columns and (ratings & columns or not ratings))
    ]
    drop = np.isin(table.file, lacking)
    if drop.any() and not settings.skip_files:
        first = int(table.file[drop.argmax()])
        absent = [column for column in needed if column not in table.file_columns[first]]
        more = f", and nor {'has' if len(lacking) == 2 else 'have'} {len(lacking) - 1:,} more"
        raise InputError(
            f"{table.origins[first]} has no column {named(absent, last='or')}"
            f"{more if len(lacking) > 1 else ''}. It may be an unfinished run or another kind of "
            "file.",
            [Remedy(f"Leave out {counted(len(lacking), 'such file')}", {"skip_files": True})],
        )
    return table.without(drop, "file lacks the columns")


def check_one_kind(table: Table, columns: Sequence[str], settings: Settings) -> None:
    """jsPsych and Gorilla log every screen, and a 'Continue' button's 0 looks like a rating."""
    is_jspsych = {"trial_type", "trial_index"} <= set(table.columns)
    kinds = ["trial_type", "task"] if is_jspsych else ["Zone Type", "Response Type"]
    if settings.keep or not (is_jspsych or "Event Index" in table.places):
        return
    rows = np.flatnonzero(answered(table, columns, np.arange(len(table))))
    levels = {c: pd.Series(table.codes(c)[rows]).value_counts() for c in kinds if c in table.places}
    remedies = []
    for column, sizes in levels.items():
        if len(sizes) > 1:
            rules = [f"{column}={word}" for word in table.words(sizes.index.to_numpy())]
            remedies += [
                Remedy(f"Only {quoted(rule)} ({counted(n, 'row')})", {"keep": (rule,)})
                for rule, n in zip(rules[:6], sizes, strict=False)
            ]
            everything = Remedy("All of them are ratings", {"keep": tuple(rules)})
    if remedies:
        raise InputError(
            "The responses come from several kinds of screen. Which rows are the ratings?",
            [*remedies, everything],
            asks="keep",
        )


def with_ids(table: Table, ids: Sequence[str], columns: Sequence[str], settings: Settings) -> Table:
    """The rows that say whose rating of what they are. Part of an item's name may be empty."""
    if settings.blank_ids == "fill":
        table = _filled(table, ids)
    others = [[column] for column in ids if column not in settings.item]
    for names in filter(None, [list(settings.item), *others]):
        blank = ~np.asarray(table.block(names).any(axis=1))
        rated = blank.copy()
        rated[blank] = answered(table, columns, np.flatnonzero(blank))
        is_own_row = names == [settings.participant] and across(settings) == "item"
        if is_own_row and settings.blank_ids == "number":
            words = [f"({table.where(row)})" for row in np.flatnonzero(rated).tolist()]
            table = table.written(names[0], rated, np.arange(len(words)), words)
            blank, rated = blank & ~rated, np.zeros_like(rated)
        if rated.any() and settings.blank_ids != "drop":
            n = int(rated.sum())
            number = Remedy("Each is a participant: number them", {"blank_ids": "number"})
            more = f" and {counted(n - 1, 'more row')}" if n > 1 else ""
            raise InputError(
                f"There is a rating but nothing under {named(names)} in "
                f"{table.where(int(rated.argmax()))}{more}. What are such rows?",
                [
                    *([number] if is_own_row else []),
                    Remedy("Leave them out", {"blank_ids": "drop"}),
                    Remedy("An empty cell repeats the one above", {"blank_ids": "fill"}),
                ],
            )
        empty = blank & ~rated
        table = table.without(empty, "no answer").without(rated[~empty], f"no {names[0]}")
    return table


def _filled(table: Table, columns: Sequence[str]) -> Table:
    cells = table.cells.copy(order="F")
    starts = np.diff(table.file, prepend=-1) != 0
    for column in columns:
        codes = cells[:, table.places[column]]
        source = np.where((codes != EMPTY) | starts, np.arange(len(codes)), 0)
        codes[:] = codes[np.maximum.accumulate(source)]
    return replace(table, cells=cells)


def without_summaries(table: Table, column: str | None) -> Table:
    """Nobody is called 'Mean' or 'Total'. An item may be, so this looks only at participants."""
    if column not in table.places:
        return table
    index, words = table.factor(column)
    is_summary = np.array([bool(SUMMARY.fullmatch(w.casefold().rstrip(":"))) for w in words], bool)
    return table.without(is_summary[index], "row of totals or means")


def without_copies(table: Table, keys: Sequence[Ints], settings: Reading) -> Table:
    """Data pasted twice would halve every variance. `keys` are the columns that are used."""
    # Most tables are cleared by their first row.
    twins = np.arange(len(table))
    for key in keys:
        twins = twins[key[twins] == key[0]]
    if settings.duplicates == "keep" or (len(twins) == 1 and not settings.duplicates):
        return table
    index = combinations(keys)
    sizes = np.bincount(index)
    times = int(np.gcd.reduce(sizes))
    if settings.duplicates == "drop":
        # A design's own repeats survive the removal of a whole copy.
        nth = pd.Series(index).groupby(index).cumcount().to_numpy()
        return table.without(nth >= (sizes[index] // times if times > 1 else 1), "copy of a row")
    if times > 1 and len(sizes) > 2:
        raise _copies(
            f"Every row appears {'twice' if times == 2 else f'{times} times'}, as when data are "
            f"pasted in again: {table.where(twins[1])} repeats {table.where(0)}."
        )
    # More may have been added after the copy.
    n = int(np.cumprod(index[twins[1] :] == index[: len(index) - twins[1]]).sum())
    if count(index) >= 20 and n >= 0.4 * len(table):
        raise _copies(
            f"The first {n:,} rows appear again from {table.where(twins[1])}, as when data are "
            "pasted in twice."
        )
    return table


def without_copied_files(table: Table, settings: Reading) -> Table:
    """A download made twice would otherwise be a second participant."""
    if len(table.origins) < 2 or settings.duplicates == "keep":
        return table
    ends = np.searchsorted(table.file, np.arange(len(table.origins) + 1))
    seen: dict[bytes, int] = {}
    copies = {}
    for file in range(len(table.origins)):
        cells = table.cells[ends[file] : ends[file + 1]]
        # Two people may well agree on a few items.
        if np.count_nonzero(cells) >= 40 and seen.setdefault(cells.tobytes(), file) != file:
            copies[file] = seen[cells.tobytes()]
    if copies and not settings.duplicates:
        copy, original = next(iter(copies.items()))
        raise _copies(
            f"Every row of {table.origins[original]} appears again in {table.origins[copy]}."
        )
    return table.without(np.isin(table.file, list(copies)), "copy of a file")


def noting_twins(table: Table, used: Collection[str | None]) -> Table:
    """Say so if a column that is used shares its header with another."""
    twins = {c: first for c in table.columns if (first := untwinned(c)) != c}
    if any(first in table.places and (c in used or first in used) for c, first in twins.items()):
        return table.noting(
            "Some columns share a header. They are kept apart, and the second is marked (2).",
            caution=True,
        )
    return table


def _copies(problem: str) -> InputError:
    return InputError(
        f"{problem} Are these copies, or real repeats?",
        [
            Remedy("Copies: use each once", {"duplicates": "drop"}),
            Remedy("Real repeats: keep them all", {"duplicates": "keep"}),
        ],
    )


def checked_for_pooling(
    table: Table, keys: Sequence[Ints], used: set[str | None], guessed: bool, settings: Settings
) -> Table:
    """Where raters meet each item several times, another column may say that these differ."""
    others = [column for column in table.columns if column not in used]
    if settings.duplicates == "keep" or not 0 < len(others) <= 200:
        return table
    pair = combinations(keys)
    if count(pair) > 0.75 * len(table):
        return table
    telling = []
    for column in others:
        index, words = table.factor(column)
        if 1 < len(words) <= 100 and not REPEATS.search(column):
            n = count(combinations([pair, index]))
            if n >= 1.3 * count(pair):
                telling.append((column, words, n))
    for column, words, n in telling:
        # A column of words that a guessed item leaves out may well be part of its name.
        wordy = guessed and np.isnan(numbers(words)).all()
        if (wordy or ASKED.fullmatch(plain(column))) and n > 0.9 * len(table):
            remedies = [Remedy("Dimensions, each with its own norms", {"dimension": column})]
            if settings.item:
                remedies.append(
                    Remedy("Part of the item's name", {"item": (*settings.item, column)})
                )
            raise InputError(
                f"Participants rated each item once for each {quoted(column)}: {named(words)}. "
                "What are these?",
                [*remedies, Remedy("Repeats of one rating", {"duplicates": "keep"})],
            )
    if not telling:
        return table
    return table.noting(
        f"Participants rated the same item on rows that differ in "
        f"{named([column for column, *_ in telling], last='or')}, and these are pooled. If they "
        "are different items, add that column to the item's name.",
        caution=True,
    )
