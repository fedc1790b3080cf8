"""The distinct answers of one dimension: where they are, and what is declared about them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ...arrays import Bools, Floats, Ints
from ...findings import InputError, Phrase, Remedy, phrase
from ...settings.reading import Reading
from ..grid import EMPTY
from ..table import Codebook, Table
from ..values import anchor, matches, numbers, written
from .known_labels import key
from .prefixes import for_dimension, with_option
from .spans import Span


@dataclass(frozen=True, kw_only=True)
class DistinctResponses:
    table: Table
    columns: Sequence[str]
    cells: Ints  # rows × columns
    book: Codebook
    settings: Reading
    name: str  # the dimension's
    names: Collection[str]  # all the dimensions'
    # An entry per distinct answer
    codes: Ints  # its place in the table's texts, rising
    counts: Ints
    typed: list[str]
    texts: list[str]  # after --recode

    @property
    def prefix(self) -> str:
        """What makes an option apply to this dimension alone."""
        return f"{self.name}=" if len(self.names) > 1 else ""

    @property
    def of(self) -> Phrase:
        """For messages: 'The labels of valence'."""
        return phrase(" of {name:name}" if len(self.names) > 1 else "", name=self.name)

    def own(self, options: Sequence[str]) -> list[str]:
        return for_dimension(options, self.name, self.names)

    def meant_by(self, codes: Sequence[str]) -> Bools:
        """A code may be an answer as typed, as corrected or as labelled, or a label's number."""
        if not codes:
            return np.zeros(len(self.texts), bool)
        numbered = list(self.texts)
        for place in np.flatnonzero(np.isnan(numbers(self.texts)))[:1000]:
            if parts := anchor(self.texts[place], among_numbers=False):
                numbered[place] = written(parts[0])
        as_written = matches(self.typed, codes) | matches(numbered, codes)
        return as_written | self.book.matches(self.texts, codes)

    def adding(self, setting: str, *codes: str) -> dict[str, Any]:
        """The change that gives this dimension more values of a setting that repeats."""
        return {setting: (*getattr(self.settings, setting), *(self.prefix + c for c in codes))}

    def as_code(self, text: str, shown: str) -> list[Remedy]:
        return [
            Remedy(f"{shown} means no answer", self.adding("missing", text)),
            Remedy(f"{shown} means “I don't know this item”", self.adding("unknown", text)),
        ]

    def declaring(self, label: str, span: Span) -> Remedy:
        scale = with_option(self.settings.scale, self.prefix, span.option())
        return Remedy(label, {"scale": scale})

    @cached_property
    def is_code(self) -> Bools:
        """Which responses the user has declared to be no answer, or "I don't know this item"."""
        return self.meant_by(self.own(self.settings.missing + self.settings.unknown))

    @cached_property
    def values(self) -> Floats:
        """Each response that is a bare number and no declared code, and otherwise NaN."""
        return np.where(self.is_code, np.nan, numbers(self.texts))

    def labelled_points(self, book: Codebook) -> dict[float, str]:
        """A codebook's numbers and their labels, less any that are declared missing."""
        texts = [text for text in book.labels if text not in book.missing]
        is_code = book.matches(texts, self.own(self.settings.missing + self.settings.unknown))
        values = np.where(is_code, np.nan, numbers(texts)).tolist()
        return {x: book.labels[t] for t, x in zip(texts, values, strict=True) if not np.isnan(x)}

    def by_column(self) -> Iterator[Ints]:
        """Which of the distinct answers each column has."""
        return (np.searchsorted(self.codes, pd.unique(cells)) for cells in self.cells.T)


def distinct_responses(
    table: Table,
    columns: Sequence[str],
    settings: Reading,
    name: str = "",
    names: Collection[str] = (),
) -> DistinctResponses:
    for labels in for_dimension(settings.labels, name, names)[-1:]:
        table = _as_labels(table, columns, set(map(key, labels.split("|"))))
    cells = _answer_cells(table, columns, for_dimension(settings.unknown, name, names))
    tally = pc.value_counts(cells.ravel("K"))
    codes, counts = (part.to_numpy() for part in tally.flatten())
    rising = np.argsort(codes)
    typed = table.words(codes[rising])
    return DistinctResponses(
        table=table,
        columns=columns,
        cells=cells,
        book=_codebook(table, columns),
        settings=settings,
        name=name,
        names=names,
        codes=codes[rising],
        counts=counts[rising],
        typed=typed,
        texts=_recoded(typed, for_dimension(settings.recode, name, names)),
    )


def _as_labels(table: Table, columns: Sequence[str], declared: set[str]) -> Table:
    """Each column's codes as its own labels, since another column may code a label differently."""
    for column in columns:
        labels = table.codebooks.get(column, Codebook()).labels
        if labels := {code: label for code, label in labels.items() if key(label) in declared}:
            index, codes = pd.factorize(table.codes(column))
            table = table.with_column(column, index, [labels.get(x, x) for x in table.words(codes)])
    return table


def _answer_cells(table: Table, columns: Sequence[str], unknown: Sequence[str]) -> Ints:
    """The cells of some columns, less what the file declares missing and isn't `unknown`."""
    cells = table.block(columns)
    for place, column in enumerate(columns):
        if (book := table.codebooks.get(column)) and book.missing:
            codes = pd.unique(cells[:, place])
            words = table.words(codes)
            gone = np.array([word in book.missing for word in words], bool)
            gone &= ~book.matches(words, unknown)
            cells[np.isin(cells[:, place], codes[gone]), place] = EMPTY
    return cells


def _recoded(typed: Sequence[str], rules: Sequence[str]) -> list[str]:
    texts = list(typed)
    for rule in rules:
        old, equals, new = rule.rpartition("=")
        if not equals:
            raise InputError(
                "bad_recode",
                "{option.recode} takes OLD=NEW, such as 55=5, not {rule:name}.",
                rule=rule,
            )
        for place in np.flatnonzero(matches(typed, [old])):
            texts[place] = new.strip()
    return texts


def _codebook(table: Table, columns: Sequence[str]) -> Codebook:
    """What the columns' codebooks agree on."""
    books = [book for column in columns if (book := table.codebooks.get(column))]
    of_ratings: dict[str, str] = {}
    of_missing: dict[str, str] = {}
    for book in books:
        for value, label in book.labels.items():
            labels = of_missing if value in book.missing else of_ratings
            labels[value] = label if labels.get(value, label) == label else ""
    missing = frozenset().union(*(book.missing for book in books)) - set(of_ratings)
    orders = {book.order for book in books if book.order}
    return Codebook(of_missing | of_ratings, missing, orders.pop() if len(orders) == 1 else ())
