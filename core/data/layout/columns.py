"""What a column seems to hold, judged by its values: answers, IDs or words."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ..grid import EMPTY
from ..scale.known_labels import is_known, key
from ..table import Table
from ..values import NO_ANSWER, OFF_SCALE, anchor, fold, number, numbers
from .headings import BACKGROUND, ONLY_AN_ID, bare_name, columns_named_for


def answer_columns(table: Table) -> list[str]:
    """The columns that look like answers: small numbers or well-known labels."""
    named_so = [
        c
        for c in table.columns
        if c not in table.unnamed and not BACKGROUND.fullmatch(bare_name(c))
    ]
    found = like_answers(table, named_so)
    # A 'judge' may be an item, but not with a different number in every row.
    ids = {
        c
        for tier in columns_named_for(found[:2], "participant")
        for c in tier
        if is_distinct(table, c)
    }
    return [c for c in found if c not in ids and not ONLY_AN_ID.fullmatch(bare_name(c))]


def like_answers(table: Table, columns: Sequence[str]) -> list[str]:
    """Judged by the values alone, in rows from all over the table."""
    kinds: dict[int, bool | None] = {}
    found = []
    for column in columns:
        codes = set(table.codes(column)[:: 1 + len(table) // 300].tolist())
        if new := [code for code in codes if code not in kinds]:
            kinds.update(zip(new, map(_is_answer, table.words(new)), strict=True))
        votes = [kinds[code] for code in codes]
        if votes.count(True) > votes.count(False):
            found.append(column)
    return found


def _is_answer(text: str) -> bool | None:
    if fold(text) in NO_ANSWER or OFF_SCALE.fullmatch(fold(text[:200])):
        return None
    if (value := number(text)) is not None:
        return abs(value) <= 100
    return len(text) <= 60 and (is_known(key(text)) or anchor(text, False) is not None)


def is_distinct(table: Table, column: str) -> bool:
    """Whether nearly every row has a value of its own there, as in a column of IDs."""
    codes = table.codes(column)
    return len(set(pd.unique(codes).tolist()) - {EMPTY}) >= 0.9 * table.filled_rows().sum()


def numbering(table: Table, columns: Sequence[str]) -> Iterator[str]:
    """Columns whose whole numbers tell the rows apart, and aren't just 1, 2, 3 under no header."""
    for column in columns:
        if BACKGROUND.fullmatch(bare_name(column)) or not is_distinct(table, column):
            continue
        words = table.words(table.codes(column)[:1000])
        counts_rows = words == [str(n) for n in range(1, len(words) + 1)]
        is_whole = np.all(numbers([word for word in words if word]) % 1 == 0)
        if is_whole and not (counts_rows and column in table.unnamed):
            yield column


def recurring(table: Table, columns: Sequence[str]) -> list[str]:
    """Columns that sort the rows into several sets, as a long table's IDs do."""
    return [c for c in columns[:50] if 1 < len(np.unique(table.codes(c))) < 0.9 * len(table)]


def is_text(table: Table, column: str) -> bool:
    words = [word for word in table.words(np.unique(table.codes(column)[:1000])) if word]
    return bool(words) and 2 * np.isnan(numbers(words)).sum() > len(words)


def has_digits(table: Table, column: str) -> bool:
    words = table.words(np.unique(table.codes(column)[:1000]))
    return len(words) > 2 and 2 * sum(any(map(str.isdigit, word)) for word in words) > len(words)
