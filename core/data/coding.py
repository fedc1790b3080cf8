"""From the cells of one dimension to places on a scale. Nothing is misread in silence."""

import difflib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .. import limits
from ..arrays import Bools, Floats, Ints
from ..errors import InputError, Remedy
from ..notes import Note, counted, listed
from ..settings.reading import Reading
from .grid import EMPTY
from .labels import key, known_order
from .ratings import Scale
from .scales import Span, declared_span, infer_span, span_around
from .table import Codebook, Table, named, quoted
from .values import (
    NO_ANSWER,
    NO_NUMBER,
    OFF_SCALE,
    anchor,
    fold,
    for_dimension,
    matches,
    number,
    numbers,
    written,
)

MISSING, UNKNOWN = -1, -2


class OrderNeeded(InputError):
    """The answers are labels whose order only the user knows."""

    def __init__(self, message: str, labels: Sequence[str] = (), prefix: str = ""):
        super().__init__(message, asks="labels")
        self.labels = tuple(labels)
        self.prefix = prefix  # what makes an option apply to this dimension alone


@dataclass(frozen=True)
class Coded:
    """The meaning of every text of the table, for one dimension."""

    scale: Scale
    category: Ints  # its place on the scale, MISSING or UNKNOWN
    value: Floats
    notes: tuple[Note, ...]


def answer_cells(table: Table, columns: Sequence[str], unknown: Sequence[str]) -> Ints:
    """The cells of some columns, emptied where the file itself declares a value missing."""
    cells = table.block(columns)
    for place, column in enumerate(columns):
        if (book := table.codebooks.get(column)) and book.missing:
            codes = pd.unique(cells[:, place])
            words = table.words(codes)
            is_unknown = matches(words, numbers(words), [u.rpartition("=")[2] for u in unknown])
            gone = np.array([word in book.missing for word in words], bool) & ~is_unknown
            cells[np.isin(cells[:, place], codes[gone]), place] = EMPTY
    return cells


class Coder:
    """Reads the distinct answers of one dimension, which `cells` holds under `columns`."""

    def __init__(
        self,
        table: Table,
        cells: Ints,
        columns: Sequence[str],
        settings: Reading,
        name: str = "",
        names: Collection[str] = (),
    ):
        self.table, self.cells, self.columns, self.settings = table, cells, columns, settings
        self.name, self.names = name, names
        self.prefix = f"{name}=" if len(names) > 1 else ""
        self.of = f" of {quoted(name)}" if len(names) > 1 else ""
        counts = np.zeros(len(table.texts), np.int64)
        flat = cells.ravel("K")
        for start in range(0, len(flat), 2**22):  # bincount would copy it all into wider integers
            counts += np.bincount(flat[start : start + 2**22], minlength=len(counts))
        self.codes = np.flatnonzero(counts)
        self.counts = counts[self.codes]
        self.typed = table.words(self.codes)
        self.texts = self._recoded()
        self.book = self._codebook()
        self.notes: list[Note] = []

    def read(self) -> Coded:
        values = numbers(self.texts)
        declared = self._declared_labels()
        unknown = matches(self.texts, values, self._options("unknown"))
        rated = ~(unknown | matches(self.texts, values, self._options("missing")))
        rated &= ~self._blanks(values, rated, declared)
        if not rated.any():
            raise InputError(f"There are no ratings in {named(self.columns, 3)}.", asks="rating")
        words = None if declared else self._anchors(values, rated)
        if words is None:
            scale, values = self._on_labels(declared, rated)
        else:
            scale = self._on_numbers(values, rated, words)
        category = np.full(len(self.table.texts), MISSING, np.int8)
        category[self.codes[unknown]] = UNKNOWN
        points = np.array(scale.values)
        category[self.codes[rated]] = np.searchsorted((points[1:] + points[:-1]) / 2, values[rated])
        value = np.full(len(category), np.nan)
        value[self.codes[rated]] = values[rated]
        return Coded(scale, category, value, tuple(self.notes))

    # What the user and the file declare

    def _options(self, setting: str) -> list[str]:
        return for_dimension(getattr(self.settings, setting), self.name, self.names)

    def _recoded(self) -> list[str]:
        texts = list(self.typed)
        for rule in self._options("recode"):
            old, equals, new = rule.rpartition("=")
            if not equals:
                raise InputError(f"--recode takes OLD=NEW, such as 55=5, not {quoted(rule)}.")
            for place in np.flatnonzero(matches(self.typed, numbers(self.typed), [old])):
                texts[place] = new.strip()
        return texts

    def _codebook(self) -> Codebook:
        books = [book for column in self.columns if (book := self.table.codebooks.get(column))]
        labels: dict[str, str] = {}
        for book in books:
            for value, label in book.labels.items():
                if value not in book.missing:  # columns that disagree on a label get none
                    labels[value] = label if labels.get(value, label) == label else ""
        orders = {book.order for book in books if book.order}
        return Codebook(labels, order=orders.pop() if len(orders) == 1 else ())

    def _declared_labels(self) -> list[str]:
        if not (given := self._options("labels")):
            return []
        labels = [label.strip() for label in given[-1].split("|")]
        limits.CATEGORIES.check(len(labels))
        if len({key(label) for label in labels} - {""}) < max(len(labels), 2):
            raise InputError(
                f"{quoted(given[-1])} is no list of labels. Give each once, from low to high, "
                "with | between them.",
                asks="labels",
            )
        return labels

    def _blanks(self, values: Floats, rated: Bools, declared: list[str]) -> Bools:
        folded = {place: fold(self.texts[place]) for place in np.flatnonzero(np.isnan(values))}
        marks = NO_ANSWER
        if all(word in NO_ANSWER | NO_NUMBER for place, word in folded.items() if rated[place]):
            marks |= NO_NUMBER
        marks -= {fold(label) for label in declared}
        blank = np.zeros(len(values), bool)
        blank[[place for place, word in folded.items() if word in marks]] = True
        spelled = [self.texts[p] for p in np.flatnonzero(blank & rated)]
        if spelled := [text for text in spelled if fold(text) not in ("", "na", "nan")]:
            self.notes.append(Note(f"Read {named(spelled)} as no answer."))
        return blank

    # Numbers

    def _anchors(self, values: Floats, rated: Bools) -> dict[float, str] | None:
        """Fill in numbered labels' values, and give their words; None if the answers are labels."""
        is_bare = rated & ~np.isnan(values)
        words = {v: t for text, t in self.book.labels.items() if (v := number(text)) is not None}
        seen: dict[float, str] = {}
        for place in np.flatnonzero(rated & ~is_bare)[:1000]:
            # "2 times a week" and "2 times a month" aren't both a 2.
            found = anchor(self.texts[place], bool(is_bare.any()))
            if found and key(seen.setdefault(found[0], found[1])) == key(found[1]):
                values[place], words[found[0]] = found
        has_number = rated & ~np.isnan(values)
        if has_number.sum() < (rated & ~has_number).sum() and (
            2 * self.counts[has_number].sum() < self.counts[rated].sum()
        ):
            return None
        return words

    def _on_numbers(self, values: Floats, rated: Bools, words: dict[float, str]) -> Scale:
        if (is_text := rated & np.isnan(values)).any():
            raise self._misfit(is_text, "no number, as the other ratings are", asks="labels")
        distinct, index = np.unique(values[rated], return_inverse=True)
        if given := self._options("scale"):
            span = declared_span(given[-1], distinct)
            odd = ~span.holds(distinct)
        else:
            span, odd = infer_span(distinct, np.bincount(index, self.counts[rated]).astype(int))
            labelled = [v for v, word in words.items() if not OFF_SCALE.fullmatch(fold(word))]
            odd &= ~np.isin(distinct, labelled)
            odd |= np.isin(distinct, list(words.keys() - labelled))
            span = self._with_labelled_ends(span, distinct[~odd], labelled)
        if odd.any():
            why = f"not on the scale from {span}" if given else _unlike(distinct, odd, span, words)
            around = span_around(np.append(distinct, [span.low, span.high]))
            raise self._misfit(rated & np.isin(values, distinct[odd]), why, around)
        points = span.points(distinct)
        if len(distinct) > len(points):
            self.notes.append(
                Note(
                    f"The slider{self.of} has {len(distinct):,} distinct values. For the model, "
                    f"each is rounded to the nearest of {len(points)} equally spaced points from "
                    f"{span}. M and SD use the values as they are."
                )
            )
        return Scale(
            tuple(points.tolist()),
            tuple(map(written, points)),
            tuple(words.get(point, "") for point in points) if words else (),
        )

    def _with_labelled_ends(self, span: Span, fitting: Floats, labelled: list[float]) -> Span:
        """A point that the file labels or lists is on the scale, whether or not anyone chose it."""
        listed_ = [value for text in self.book.order if (value := number(text)) is not None]
        near = [v for v in labelled + listed_ if span.low - 4 < v < span.high + 4]
        ends = np.append(fitting, near)
        if not len(ends):
            return span
        wider = replace(span, low=float(ends.min()), high=float(ends.max()))
        return wider if wider.holds(ends).all() else span_around(ends)

    # Labels

    def _on_labels(self, declared: list[str], rated: Bools) -> tuple[Scale, Floats]:
        if not declared and rated.sum() > 10 * limits.CATEGORIES.most:
            raise self._not_ratings(rated)
        keys = [key(self.book.labels.get(text) or text) for text in self.texts]
        labels = declared or self._order(keys, rated)
        points = np.arange(1.0, len(labels) + 1)
        if given := self._options("scale"):
            span = declared_span(given[-1], points)
            points = replace(span, step=span.step or 1).points(points)
            if len(points) != len(labels):
                raise OrderNeeded(
                    f"The scale from {span} has {len(points)} points, but there are "
                    f"{len(labels)} labels: {named(labels, 11)}. List one label for each point.",
                    labels,
                    self.prefix,
                )
        place = dict(zip(map(key, labels), points, strict=True))
        values = np.array(
            [place.get(key(t), place.get(k, np.nan)) for t, k in zip(self.texts, keys, strict=True)]
        )
        if (odd := rated & np.isnan(values)).any():
            why = f"none of the labels {named(labels, 11)}"
            raise self._misfit(odd, why, asks="labels", labels=labels)
        if not declared:
            order = " < ".join(labels)
            self.notes.append(Note(f"The labels{self.of} were put in this order: {order}."))
        return Scale(tuple(points.tolist()), tuple(labels)), values

    def _order(self, keys: list[str], rated: Bools) -> list[str]:
        """The order that the data declare or that is well known, even beside a few stray words."""
        spelling: dict[str, str] = {}  # each label's commonest
        uses: dict[str, int] = {}
        for place in np.argsort(-self.counts, kind="stable"):
            if rated[place]:
                spelling.setdefault(keys[place], " ".join(self.texts[place].split()))
                uses[keys[place]] = uses.get(keys[place], 0) + self.counts[place]
        if self.book.order:
            codes = {fold(code) for code in self._options("missing") + self._options("unknown")}
            limits.CATEGORIES.check(len(self.book.order))
            return [label for label in self.book.order if fold(label) not in codes | NO_ANSWER]
        likely = [k for k in sorted(uses, key=lambda k: -uses[k]) if not OFF_SCALE.fullmatch(k)]
        trials = [likely, *([k for k in likely if k != stray] for stray in likely[:12][::-1])]
        for trial in trials + [likely[:n] for n in range(min(len(likely), 11), 3, -1)]:
            if len(trial) >= min(len(likely), 4) and trial and (order := known_order(trial)):
                return [spelling.get(k, k.capitalize()) for k in order]
        if len(spelling) > limits.CATEGORIES.most:
            raise self._not_ratings(rated)
        labels = [spelling[k] for k in dict.fromkeys(keys) if k in spelling]
        raise OrderNeeded(
            f"The ratings{self.of} are the labels {named(labels, 11)}. What is their order, from "
            "low to high?",
            labels,
            self.prefix,
        )

    # Refusals

    def _not_ratings(self, rated: Bools) -> InputError:
        texts = [self.texts[place] for place in np.flatnonzero(rated)[:3]]
        return InputError(
            f"{named(self.columns, 3)} can't be ratings: there are {rated.sum():,} different "
            f"texts, such as {named(texts)}, and the limit is {limits.CATEGORIES.most} categories.",
            asks="rating",
        )

    def _misfit(
        self,
        odd: Bools,
        why: str,
        around: Span | None = None,
        asks: str = "scale",
        labels: Sequence[str] = (),
    ) -> InputError:
        """Name the first value that doesn't fit, with its row and all that it might be."""
        is_odd = np.zeros(len(self.table.texts), bool)
        is_odd[self.codes[odd]] = True
        where = is_odd[self.cells]
        row = int(where.any(axis=1).argmax())
        column = int(where[row].argmax())
        first = int(np.searchsorted(self.codes, self.cells[row, column]))
        text = self.texts[first]
        shown = written(value) if (value := number(text)) is not None else quoted(text)
        n = self.counts[first]
        others = [self.texts[place] for place in np.flatnonzero(odd) if place != first]
        message = (
            f"{shown} in {self.table.where(row)}, column {quoted(self.columns[column])}, is {why}."
            + (f" It occurs {counted(n, 'time')}." if n > 1 else "")
            + (
                f" Nor {'does' if len(others) == 1 else 'do'} {named(others)} fit."
                if others
                else ""
            )
            + " What is it?"
        )
        remedies = [
            Remedy(f"{shown} means no answer", self._adding("missing", text)),
            Remedy(f"{shown} means “I don't know this item”", self._adding("unknown", text)),
        ]
        if 0 < len(others) < 20:
            label = f"All {len(others) + 1} mean no answer"
            remedies.append(Remedy(label, self._adding("missing", text, *others)))
        if meant := _meant(text, labels or self.texts):
            change = self._adding("recode", f"{self.typed[first]}={meant}")
            remedies.append(Remedy(f"{shown} is a slip for {meant}", change))
        if around and around.low < around.high:
            label = f"It is a rating: the scale runs from {around}"
            change = with_option(self.settings, "scale", self.prefix, around.option())
            remedies.append(Remedy(label, change))
        # In a wide table, the whole column may be something else.
        filled = np.count_nonzero(self.cells[:, column])
        if len(self.columns) > 1 and 2 * where[:, column].sum() > filled:
            stray = [self.columns[c] for c in np.flatnonzero(2 * where.sum(axis=0) > len(where))]
            stray = stray or [self.columns[column]]
            if (ignored := getattr(self.settings, "ignore", None)) is not None:
                label = f"Leave out {named(stray, 3)}: not ratings"
                remedies.insert(0, Remedy(label, {"ignore": (*ignored, *stray)}))
        return InputError(message, remedies, asks=asks)

    def _adding(self, setting: str, *codes: str) -> dict[str, Any]:
        return {setting: (*getattr(self.settings, setting), *(self.prefix + c for c in codes))}


def with_option(settings: Reading, setting: str, prefix: str, value: str) -> dict[str, Any]:
    """The change that gives the dimension with this prefix, or the only one, a scale or labels."""
    others = [o for o in getattr(settings, setting) if prefix and not o.startswith(prefix)]
    return {setting: (*others, prefix + value) if value else tuple(others)}


def _unlike(distinct: Floats, odd: Bools, span: Span, words: dict[float, str]) -> str:
    if meanings := [quoted(words[value]) for value in distinct[odd] if value in words]:
        return f"labelled {listed(meanings, last='or')}, which is no point of a scale"
    if distinct[odd].tolist() == [0] and span.low == 1:
        return f"far rarer than 1, so it may be a code beside a scale from {span}"
    return f"unlike the other ratings, which run from {span}"


def _meant(text: str, candidates: Sequence[str]) -> str | None:
    """What a slip of the finger was meant to be: 5 for 55, 'Agree' for 'Agre'."""
    if text.isdigit():
        return (
            text[0]
            if len(text) == 2 and text[0] == text[1] != "9" and text[0] in candidates
            else None
        )
    others = [other for other in candidates[:200] if other != text and len(other) < 100]
    return next(iter(difflib.get_close_matches(text[:100], others, 1, 0.8)), None)


def reversed_coding(coded: Coded) -> Coded:
    """The scale turned round: its lowest value becomes its highest."""
    scale = coded.scale
    total = scale.values[0] + scale.values[-1]
    values = tuple(round(total - value, 10) for value in reversed(scale.values))
    is_numeric = scale.labels == tuple(map(written, scale.values))
    labels = tuple(map(written, values)) if is_numeric else scale.labels[::-1]
    low, high = written(values[0]), written(values[-1])
    return Coded(
        Scale(values, labels, scale.anchors[::-1]),
        np.where(coded.category >= 0, len(values) - 1 - coded.category, coded.category),
        (total - coded.value).round(10),
        (
            *coded.notes,
            Note(f"The scale is reversed: {low} counts as {high}, and {high} as {low}."),
        ),
    )
