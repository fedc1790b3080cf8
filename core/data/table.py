"""A table of text with named columns: what every format becomes."""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..arrays import Bools, Ints
from ..findings import Finding, InputError, Phrase, Remedy, phrase
from ..words import listed, quoted
from .grid import TEXT, Grid, check_size, pool_texts
from .ratings import Account
from .values import fold, matches, number


@dataclass(frozen=True)
class Codebook:
    """What a file itself declares about a column's values."""

    labels: Mapping[str, str] = field(default_factory=dict)
    missing: frozenset[str] = frozenset()
    order: tuple[str, ...] = ()

    def matches(self, texts: Sequence[str], codes: Sequence[str]) -> Bools:
        """Which values these codes mean: a number is a value, and words may be a label."""
        worded = [code for code in codes if self.labels and number(code) is None]
        labels = [self.labels.get(text) or text for text in texts]
        return matches(texts, codes) | matches(labels, worded)


@dataclass(frozen=True)
class SetAside:
    """Rows that a tool marks as no real responses, by these values of a column."""

    column: str
    values: tuple[str, ...]
    reason: str


@dataclass(frozen=True)
class Tool:
    """The conventions of the program that wrote a table. read/vendors has each tool's."""

    name: str = ""
    own: Mapping[str, str] = field(default_factory=dict)  # its own columns, and what they hold
    participant: str = ""  # its column of IDs, where the name doesn't make that plain
    set_aside: tuple[SetAside, ...] = ()
    screens: tuple[str, ...] = ()  # columns that say which kind of screen a row is from
    practice: tuple[str, ...] = ()  # columns that are filled only on practice trials
    codes_follow_edits: bool = False  # a choice's code is the order in which it was typed in

    @classmethod
    def owning(cls, name: str, pattern: str, table: "Table", **more: Any) -> "Tool":
        own = filter(re.compile(pattern, re.DOTALL).fullmatch, table.columns)
        return cls(name, dict.fromkeys(own, "metadata"), **more)


@dataclass(frozen=True, eq=False, kw_only=True)
class Table(Grid):
    columns: tuple[str, ...]
    row: Ints  # each row's number in its file, as a spreadsheet counts
    file: Ints  # each row's place in `origins`
    place: Ints | None = None  # each row's place in the whole table, once rows are chosen from it
    files: tuple[str, ...] = ()  # none for a data frame
    origins: tuple[str, ...] = ()  # the files again, or their sheets where all are read
    titles: Mapping[str, str] = field(default_factory=dict)  # the questions of a survey
    codebooks: Mapping[str, Codebook] = field(default_factory=dict)
    tool: Tool = Tool()
    unnamed: frozenset[str] = frozenset()  # columns with no header, such as an index
    file_columns: tuple[frozenset[str], ...] = ()  # the columns that each file has
    sheets: tuple[str, ...] = ()  # the workbook's sheets
    sheet: str | None = None  # the one that was read, where there was a choice
    left_out: Mapping[str, int] = field(default_factory=dict)  # rows, by reason
    removed: tuple[tuple[str, Ints], ...] = ()  # each reason's rows, by their `place`
    notes: tuple[Finding, ...] = ()

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.columns)}

    def codes(self, column: str) -> Ints:
        return self.cells[:, self.places[column]]

    def block(self, columns: Sequence[str]) -> Ints:
        return self.cells[:, [self.places[name] for name in columns]]

    def distinct(self, column: str) -> list[str]:
        """A column's texts, in order of first appearance."""
        return self.words(pd.unique(self.codes(column)))

    def factor(self, column: str) -> tuple[Ints, list[str]]:
        """Each row's place among a column's distinct values, with labels where the file has any."""
        index, codes = pd.factorize(self.codes(column))
        words = self.words(codes)
        if book := self.codebooks.get(column):
            shown = [book.labels.get(word, word) for word in words]
            if len(set(shown)) == len(words):  # two values with one label must stay apart
                words = shown
        return index, words

    def to_frame(self, rows: int | None = None, columns: int | None = None) -> pd.DataFrame:
        """The first rows and columns, or all of them, as text; an empty cell is ''."""
        cells = self.cells[:rows, :columns]
        words = np.array(self.words(cells.ravel()), object).reshape(cells.shape)
        return pd.DataFrame(words, columns=list(self.columns[:columns]), dtype=str)

    def check_not_empty(self, asks: str | None = None) -> None:
        if not len(self):
            text = "No rows are left. {account}"
            raise InputError("no_rows_left", text, asks=asks, account=self.account().finding())

    def without(self, drop: Bools, reason: str) -> "Table":
        """The table without some rows, which are accounted for."""
        if not drop.any():
            return self
        gone = () if self.place is None else ((reason, self.place[drop]),)
        return replace(self.only(np.flatnonzero(~drop), reason), removed=self.removed + gone)

    def only(self, rows: Ints, reason: str) -> "Table":
        """The table with only these rows, in rising order. The others are accounted for."""
        if not (n := len(self) - len(rows)):
            return self
        return replace(
            self,
            cells=np.take(self.cells.T, rows, axis=1).T,  # still a column at a time in memory
            row=self.row[rows],
            file=self.file[rows],
            place=None if self.place is None else self.place[rows],
            left_out={**self.left_out, reason: self.left_out.get(reason, 0) + n},
        )

    def having(self, column: str, values: Sequence[str]) -> Bools:
        """The rows with any of these values or labels, in any spelling."""
        index, codes = pd.factorize(self.codes(column))
        return self.codebooks.get(column, Codebook()).matches(self.words(codes), values)[index]

    def with_column(
        self, column: str, index: Ints, words: Sequence[str], rows: Bools | slice = slice(None)
    ) -> "Table":
        """The table with `words[index]` in a column, which may be new, or in some of its rows."""
        columns = tuple(dict.fromkeys([*self.columns, column]))
        texts, (old, new) = pool_texts([self.texts, pa.array(words, TEXT)])
        cells = np.zeros((len(self), len(columns)), np.int32, order="F")
        cells[:, : len(self.columns)] = old[self.cells]
        cells[rows, columns.index(column)] = new[index]
        return replace(self, cells=cells, texts=texts, columns=columns)

    def without_columns(self, unwanted: Collection[str]) -> "Table":
        columns = tuple(column for column in self.columns if column not in unwanted)
        return replace(self, cells=self.block(columns), columns=columns)

    def repeated(self, index: Ints, sizes: Ints) -> tuple["Table", Ints]:
        """Each row once for each part of a cell, and which part that is. Row r has the cell
        `index[r]`, which has `sizes[index[r]]` parts; the parts are numbered through all cells."""
        times = sizes[index]
        check_size(int(times.sum()), len(self.columns))
        rows = np.repeat(np.arange(len(self)), times)
        part = np.arange(len(rows)) + (np.cumsum(sizes)[index] - np.cumsum(times))[rows]
        return replace(self, cells=self.cells[rows], row=self.row[rows], file=self.file[rows]), part

    def account(
        self, width: int = 1, cells: Mapping[str, int] | None = None, unit: str = "row"
    ) -> Account:
        """Where the answers of `width` columns went: with whole rows, or as single cells."""
        with_rows = Counter({reason: n * width for reason, n in self.left_out.items()})
        read = len(self) * width + with_rows.total()
        return Account(read, dict(with_rows + Counter(cells)), unit)

    def noting(self, *notes: Finding) -> "Table":
        return replace(self, notes=(*self.notes, *notes))

    def where(self, row: int) -> Phrase:
        """A row as its reader would look for it."""
        if len(self.origins) < 2:
            return phrase("row {row}", row=self.row[row])
        return phrase("row {row} of {file}", row=self.row[row], file=self.origins[self.file[row]])

    def find(self, name: str, setting: str) -> str:
        """The column that a setting names. Case matters only where it tells two apart."""
        if name in self.places:
            return name
        if len(alike := self._in_any_case(name)) == 1:
            return alike[0]
        is_rule = setting in ("keep", "drop")  # COL=VALUE, which a column's name can't replace
        raise InputError(
            "no_such_column",
            "There is no column {column:name}. The columns are {columns:names 12}.",
            remedies=[
                Remedy(f"Use {quoted(c)}", {setting: c})
                for c in self.close_names(name)
                if not is_rule
            ],
            asks=setting,
            column=name,
            columns=self.columns,
        )

    def close_names(self, name: str) -> list[str]:
        """The columns that a name may have been meant for."""
        return self._in_any_case(name) or difflib.get_close_matches(name, self.columns[:2000], 2)

    def _in_any_case(self, name: str) -> list[str]:
        return [column for column in self.columns if fold(column) == fold(name)]


def named(texts: Sequence[str], most: int = 5, last: str = "and") -> str:
    return listed([*map(quoted, texts[:most]), *texts[most:]], most, last)


def combinations(columns: Sequence[Ints]) -> Ints:
    """Number the distinct rows of some integer columns, in order of first appearance."""
    return pd.factorize(_row_keys(columns))[0]


def count_distinct(*columns: Ints) -> int:
    """How many distinct rows some integer columns have. Sorting is quicker than numbering them."""
    keys = np.sort(_row_keys(columns))
    return int(np.count_nonzero(keys[1:] != keys[:-1])) + bool(len(keys))


def _row_keys(columns: Sequence[Ints]) -> Ints:
    key, size = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        base = int(column.max(initial=0)) + 1
        if size * base >= 2**62:
            key, seen = pd.factorize(key)
            size = len(seen)
        key, size = key * base + column, size * base
    return key


def count_levels(index: Ints) -> int:
    """How many levels a numbering from 0 has."""
    return int(index.max(initial=-1)) + 1


def first_rows(index: Ints) -> Ints:
    """Where each level of a numbering in order of appearance first appears."""
    return np.searchsorted(np.maximum.accumulate(index), np.arange(count_levels(index)))
