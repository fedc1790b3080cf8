"""What a column holds, judged by its values: responses, IDs or other text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from ..grid import EMPTY
from ..scale.known_labels import is_known, key
from ..table import Table
from ..values import CODES, NO_ANSWER, OFF_SCALE, anchor, fold, number
from .headings import BACKGROUND, bare_name

SAMPLE = 1000  # the filled cells of a column that are looked at
LOWEST_POINT, HIGHEST_POINT = -5, 11  # of a scale that isn't a slider
SLIDER_END = 100
MOST_LABELS = 15
LONGEST_LABEL = 100  # characters
FITTING_SHARE = 0.75  # of a column's numbers, so that a few slips and codes don't change its kind
DISTINCT_SHARE = 0.9  # of the rows, for a column's values to count as IDs
DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d:\d\d")


@dataclass(frozen=True)
class Contents:
    """A column's kind of value, and its distinct values apart from those that mean no answer."""

    kind: str  # "points", "slider", "labels", "empty" or "other"
    numbers: frozenset[float] = frozenset()
    labels: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return len(self.numbers) + len(self.labels)


# For each table, its columns' contents and its texts' meanings, as far as they were asked for
_known = WeakKeyDictionary[Table, tuple[dict[str, Contents], dict[int, float | str | None]]]()


def contents(table: Table, column: str) -> Contents:
    known, meanings = _known.setdefault(table, ({}, {}))
    if column not in known:
        filled = (codes := table.codes(column))[codes != EMPTY]
        if len(filled) > SAMPLE:
            filled = filled[np.linspace(0, len(filled) - 1, SAMPLE).astype(int)]
        counts = Counter(filled.tolist())
        if new := [code for code in counts if code not in meanings]:
            meanings.update(zip(new, map(_meaning, table.words(new)), strict=True))
        known[column] = _contents([(meanings[code], n) for code, n in counts.items()])
    return known[column]


def _meaning(text: str) -> float | str | None:
    if (value := number(text)) is not None:
        return None if value in CODES and not LOWEST_POINT <= value <= HIGHEST_POINT else value
    folded = fold(text[: 2 * LONGEST_LABEL])
    if folded in NO_ANSWER or OFF_SCALE.fullmatch(folded):
        return None
    return parts[0] if (parts := anchor(text, among_numbers=False)) else key(folded)


def _contents(counts: Sequence[tuple[float | str | None, int]]) -> Contents:
    values = [(value, n) for value, n in counts if isinstance(value, float)]
    labels = frozenset(label for label, _ in counts if isinstance(label, str))
    enough = FITTING_SHARE * sum(n for _, n in values)
    if len(labels) > len(values):
        are_labels = len(labels) <= MOST_LABELS and max(map(len, labels)) <= LONGEST_LABEL
        kind = "labels" if are_labels else "other"
    elif not values:
        kind = "empty"
    elif sum(n for x, n in values if LOWEST_POINT <= x <= HIGHEST_POINT and x % 0.5 == 0) >= enough:
        kind = "points"
    else:
        kind = "slider" if sum(n for x, n in values if abs(x) <= SLIDER_END) >= enough else "other"
    return Contents(kind, frozenset(value for value, _ in values), labels)


def like_responses(table: Table, column: str) -> bool:
    """Whether a column holds small numbers or well-known labels."""
    held = contents(table, column)
    if held.kind == "labels":
        return 2 * sum(map(is_known, held.labels)) > len(held.labels)
    return held.kind in ("points", "slider")


def is_distinct(table: Table, column: str) -> bool:
    """Whether nearly every row has a value of its own there, as in a column of IDs."""
    n = np.count_nonzero(np.bincount(table.codes(column))[1:])
    return n >= DISTINCT_SHARE * table.filled_rows().sum()


def is_text(table: Table, column: str) -> bool:
    held = contents(table, column)
    return len(held.labels) > len(held.numbers)


def has_digits(table: Table, column: str) -> bool:
    held = contents(table, column)
    n = len(held.numbers) + sum(any(map(str.isdigit, label)) for label in held.labels)
    return len(held) > 2 and 2 * n > len(held)


def is_date(table: Table, column: str) -> bool:
    words = table.words(table.codes(column)[:20])
    return 2 * sum(bool(DATE.search(word[:40])) for word in words) > len(words)


def numbering(table: Table, columns: Sequence[str]) -> Iterator[str]:
    """Columns of whole numbers, bar a stray, that tell the rows apart and aren't an index."""
    for column in columns:
        if column in table.tool.own or BACKGROUND.fullmatch(bare_name(column)):
            continue
        held = contents(table, column)
        is_whole = sum(x % 1 == 0 for x in held.numbers) > FITTING_SHARE * len(held)
        is_index = column in table.unnamed and held.numbers >= {*range(1, min(len(table), 9))}
        if is_whole and not is_index and is_distinct(table, column):
            yield column


def recurring(table: Table, columns: Sequence[str]) -> list[str]:
    """Columns that sort the rows into sets, as a long table's IDs do. The finest words first."""
    free = [column for column in columns if column not in table.tool.own][:50]
    found = [c for c in free if len(contents(table, c)) > 1 and not is_distinct(table, c)]
    return sorted(found, key=lambda c: (not is_text(table, c), -len(contents(table, c))))
