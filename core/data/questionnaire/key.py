"""A questionnaire's key: which scale each item belongs to, and whether it is reversed."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...arrays import Bools, Ints
from ...findings import InputError
from ...limits import SCALES
from ..scale.spans import declared_span
from ..values import FALSE, NO_ANSWER, TRUE, fold, number, written

COLUMNS = ("item", "scale", "reversed")
# Spreadsheets write TRUE and FALSE in their own language.
_YES = {"1", "yes", "y", "ja", "oui", "sí", "r", "reversed", *TRUE}
_NO = {"0", "no", "n", "nein", "nee", "non", "", *FALSE}
# A scale's name, the item's number, and perhaps a mark of reversal: EXT1, nat_2r, bfi.10_rev
_NAME = re.compile(
    r"(?P<scale>.*?[^\W_])[\W_]*(?P<number>\d+)[\W_]*(?P<mark>r|rev|reversed?)?\W*", re.IGNORECASE
)
_CHECK_NAME = re.compile(
    r"check(?!list|ing)|attn|catch|bogus|(?<![a-z])imc(?![a-z])", re.IGNORECASE
)
_CHECK_TEXT = re.compile(
    r"attention check|(please|simply|just) (select|choose|answer|mark|click)\W+"
    r"((strongly|somewhat|slightly) )?(agree|disagree|neutral|neither|\d)\b[^?-]{0,30}$",
    re.IGNORECASE,
)


class KeyRow(NamedTuple):
    item: str
    scale: str
    reversed: bool = False
    range: str = ""  # the item's response scale, such as 0..3, where the key declares it

    def line(self) -> str:
        """As a line of the key's file, which is how the settings hold it."""
        buffer = io.StringIO()
        cells = [self.item, self.scale, int(self.reversed), *filter(None, [self.range])]
        csv.writer(buffer).writerow(cells)
        return buffer.getvalue().removesuffix("\r\n")


@dataclass(frozen=True)
class Key:
    """An entry per item."""

    items: tuple[str, ...] = ()
    item_scales: tuple[str, ...] = ()
    item_reversed: tuple[bool, ...] = ()
    item_ranges: tuple[str, ...] = ()  # may be left out where no item has one

    @classmethod
    def of(cls, rows: Iterable[KeyRow]) -> "Key":
        """A row without a scale is no item. "Anxiety" and "anxiety" are one scale."""
        spellings: dict[str, str] = {}
        keyed = [
            row._replace(scale=spellings.setdefault(fold(row.scale).removesuffix("."), row.scale))
            for row in rows
            if row.scale
        ]
        return cls(*zip(*keyed, strict=True))

    def rows(self) -> list[KeyRow]:
        ranges = self.item_ranges or [""] * len(self.items)
        return list(map(KeyRow, self.items, self.item_scales, self.item_reversed, ranges))

    def lines(self) -> tuple[str, ...]:
        return tuple(row.line() for row in self.rows())

    @property
    def scales(self) -> list[str]:
        """In the order of their first items."""
        return list(dict.fromkeys(self.item_scales))

    @property
    def scale(self) -> Ints:
        """Each item's place in `scales`."""
        return pd.Index(self.scales).get_indexer(self.item_scales)

    @property
    def reverse(self) -> Bools:
        return np.array(self.item_reversed, bool)

    def flipped(self, items: Collection[str]) -> "Key":
        return Key.of(r._replace(reversed=r.reversed != (r.item in items)) for r in self.rows())

    def only(self, items: Container[str]) -> "Key":
        return Key.of(row for row in self.rows() if row.item in items)

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(self.rows(), columns=KeyRow._fields).astype({"reversed": int})
        return frame if any(self.item_ranges) else frame.drop(columns="range")


def parse_key(frame: pd.DataFrame) -> Key:
    """From a table of text."""
    frame = frame.rename(columns=lambda name: str(name).strip().casefold())
    if lacking := [name for name in COLUMNS if list(frame.columns).count(name) != 1]:
        raise InputError(
            "key_lacks_columns",
            "A key needs one column each of item, scale and reversed (0 or 1). This one lacks "
            "{lacking:list}; its columns are {columns:list}.",
            lacking=lacking,
            columns=list(frame.columns),
        )
    cells = frame[[name for name in KeyRow._fields if name in frame]].itertuples(index=False)
    return _checked(_row(*row[:4]) for row in cells if row[1].strip())


def rows_of_lines(lines: Iterable[str]) -> list[KeyRow]:
    """The rows that the settings hold, those that have no scale yet included."""
    rows = []
    for line in lines:
        try:
            rows.append(_row(*next(csv.reader([line]))))
        except (csv.Error, TypeError):
            text = (
                "{option.key_row} takes ITEM,SCALE,REVERSED and perhaps a range, not {line:name}."
            )
            raise InputError("bad_key_row", text, line=line) from None
    return rows


def key_of_lines(lines: Iterable[str]) -> Key:
    return _checked(rows_of_lines(lines))


def _row(item: str, scale: str, mark: str = "", span: str = "") -> KeyRow:
    answer = fold(mark) if (value := number(mark.strip())) is None else written(value)
    if answer not in _YES | _NO:
        raise InputError(
            "key_bad_mark",
            "In the key, 'reversed' is '{mark}' for {item}. Write 1 for a reversed item and 0 "
            "for any other.",
            mark=mark.strip(),
            item=item.strip(),
        )
    span = "" if fold(span) in NO_ANSWER else span.strip()
    return KeyRow(item.strip(), scale.strip(), answer in _YES, span)


def _checked(given: Iterable[KeyRow]) -> Key:
    rows: dict[str, KeyRow] = {}
    for row in Key.of(given).rows():
        if not row.item:
            text = "The key has a row for the scale '{scale}' that names no item."
            raise InputError("key_row_without_item", text, scale=row.scale)
        row = row._replace(range=_range(row))
        if rows.setdefault(row.item, row) != row:
            raise InputError(
                "key_item_twice",
                "The key lists {item} twice, in different ways. An item belongs to one scale.",
                item=row.item,
            )
    return Key.of(rows.values())


def _range(row: KeyRow) -> str:
    """In one spelling, so that 0-3 and 0..3 are the same response scale."""
    # One of our CSV files puts an apostrophe before -3..3, to keep it from being run.
    span = row.range.removeprefix("'")
    try:
        return span and declared_span(span, np.empty(0), np.empty(0, int)).option()
    except InputError:
        raise InputError(
            "key_bad_range",
            "In the key, 'range' is {given:name} for {item}. Write it from low to high with two "
            "dots, as 0..3, or leave it empty.",
            given=row.range,
            item=row.item,
        ) from None


def matched(key: Key, columns: Sequence[str]) -> Key:
    """The key, with its items spelled as the file's columns are."""
    SCALES.check(len(key.scales))
    alike = Counter(fold(column) for column in columns)
    spelling = {fold(column): column for column in columns if alike[fold(column)] == 1}
    present = set(columns)
    items = [item if item in present else spelling.get(_bare(item), item) for item in key.items]
    if lacking := [item for item in items if item not in present]:
        near = get_close_matches(lacking[0], sorted(present - set(items)), 1)
        raise InputError(
            "key_item_absent",
            "The file has no column for {n:count item} of the key: {items:list}. "
            + ("Is {items[0]} the column {near[0]}? " if near else "")
            + "The file needs a row per person and a column per item, named as in the key.",
            n=len(lacking),
            items=lacking,
            near=near,
        )
    if twice := [item for item, n in Counter(items).items() if n > 1]:
        raise InputError(
            "key_item_twice",
            "The key lists {items:list} twice. An item belongs to one scale.",
            items=twice,
        )
    return replace(key, items=tuple(items))


def _bare(item: str) -> str:
    """Folded, and without the apostrophe that keeps a name in our CSV files from being run."""
    return fold(item).removeprefix("'")


def _is_attention_check(column: str, title: str = "") -> bool:
    return bool(_CHECK_NAME.search(column) or _CHECK_TEXT.search(title))


def attention_checks(columns: Sequence[str], titles: Mapping[str, str]) -> list[str]:
    """Columns that look like attention checks. A whole scale, such as checking_1 to 6, doesn't."""
    found = [column for column in columns if _is_attention_check(column, titles.get(column, ""))]
    stems = {column: re.sub(r"\d.*", "", column) for column in found}
    sizes = Counter(stems.values())
    return [c for c in found if sizes[stems[c]] < 4 or _is_attention_check("", titles.get(c, ""))]


def guess_key(columns: Sequence[str], titles: Mapping[str, str]) -> Key:
    """Columns named alike but for their numbers make a scale; a final r marks a reversed item."""
    checks = set(attention_checks(columns, titles))
    names = [_NAME.fullmatch(column) for column in columns if column not in checks]
    key = Key.of(KeyRow(name.string, name["scale"], bool(name["mark"])) for name in names if name)
    sizes = Counter(key.item_scales)
    return Key.of(row for row in key.rows() if sizes[row.scale] > 1)
