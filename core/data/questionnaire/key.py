"""A questionnaire's key: which scale each item belongs to, and whether it is reversed."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
import pandas as pd

from ...arrays import Bools, Ints
from ...findings import InputError
from ...limits import SCALES
from ..values import FALSE, TRUE, fold, number, written

COLUMNS = ("item", "scale", "reversed")
# Spreadsheets write TRUE and FALSE in their own language.
_YES = {"1", "yes", "y", "ja", "oui", "sí", "r", "reversed", *TRUE}
_NO = {"0", "no", "n", "nein", "nee", "non", "", *FALSE}
# A scale's name, the item's number, and perhaps a mark of reversal: EXT1, nat_2r, bfi.10_rev
_NAME = re.compile(
    r"(?P<scale>.*?[^\W_])[\W_]*(?P<number>\d+)[\W_]*(?P<mark>r|rev|reversed?)?\W*", re.IGNORECASE
)
_CHECK_NAME = re.compile(r"check(?!list)|attn|catch|bogus|(?<![a-z])imc(?![a-z])", re.IGNORECASE)
_CHECK_TEXT = re.compile(
    r"attention check|(please|simply|just) (select|choose|answer|mark|click)\W+"
    r"((strongly|somewhat|slightly) )?(agree|disagree|neutral|neither|\d)\b[^?-]{0,30}$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Key:
    """An entry per item."""

    items: tuple[str, ...]
    item_scales: tuple[str, ...]
    item_reversed: tuple[bool, ...]

    @classmethod
    def of(cls, rows: Iterable[tuple[str, str, bool]]) -> "Key":
        columns = tuple(zip(*rows, strict=True))
        return cls(*columns) if columns else cls((), (), ())

    def rows(self) -> list[tuple[str, str, bool]]:
        return list(zip(self.items, self.item_scales, self.item_reversed, strict=True))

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
        return Key.of((item, scale, back != (item in items)) for item, scale, back in self.rows())

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.rows(), columns=COLUMNS).astype({"reversed": int})


def parse_key(frame: pd.DataFrame) -> Key:
    """From a table of text. A row without a scale names a column that isn't an item."""
    frame = frame.rename(columns=lambda name: str(name).strip().casefold())
    if lacking := [name for name in COLUMNS if list(frame.columns).count(name) != 1]:
        raise InputError(
            "key_lacks_columns",
            "A key needs one column each of item, scale and reversed (0 or 1). This one lacks "
            "{lacking:list}; its columns are {columns:list}.",
            lacking=lacking,
            columns=list(frame.columns),
        )
    rows: dict[str, tuple[str, str, bool]] = {}
    spellings: dict[str, str] = {}  # "Anxiety" and "anxiety" are one scale
    for cells in frame[list(COLUMNS)].itertuples(index=False):
        item, scale, mark = (cell.strip() for cell in cells)
        if not scale:
            continue
        if not item:
            raise InputError(
                "key_row_without_item",
                "The key has a row for the scale '{scale}' that names no item.",
                scale=scale,
            )
        answer = fold(mark) if (value := number(mark)) is None else written(value)
        if answer not in _YES | _NO:
            raise InputError(
                "key_bad_mark",
                "In the key, 'reversed' is '{mark}' for {item}. Write 1 for a reversed item and 0 "
                "for any other.",
                mark=mark,
                item=item,
            )
        row = (item, spellings.setdefault(fold(scale).removesuffix("."), scale), answer in _YES)
        if rows.setdefault(item, row) != row:
            raise InputError(
                "key_item_twice",
                "The key lists {item} twice, in different ways. An item belongs to one scale.",
                item=item,
            )
    return Key.of(rows.values())


def matched(key: Key, columns: Sequence[str]) -> Key:
    """The key, with its items spelled as the file's columns are."""
    if len(key.items) == len(key.scales):
        raise InputError(
            "key_without_scale", "The key needs at least one scale with two or more items."
        )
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
    return Key(tuple(items), key.item_scales, key.item_reversed)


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
    rows = [(name.string, name["scale"], bool(name["mark"])) for name in names if name]
    sizes = Counter(scale for _, scale, _ in rows)
    return Key.of(row for row in rows if sizes[row[1]] > 1)
