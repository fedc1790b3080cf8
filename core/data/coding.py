"""From the cells of one dimension to places on a scale. Nothing is misread in silence."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .. import limits
from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from ..notes import Note, listed
from ..settings.reading import Reading
from .grid import EMPTY
from .labels import is_known, key, known_order, unsupported
from .misfits import (
    Found,
    OrderNeeded,
    check_columns_alike,
    check_one_label_set,
    misfit,
    short_or_whole,
)
from .ratings import Scale
from .scales import Span, declared_span, infer_span, lone_ends, span_around
from .table import Codebook, Table, named, quoted
from .values import (
    FALSE,
    NO_ANSWER,
    NO_NUMBER,
    OFF_SCALE,
    TRUE,
    anchor,
    fold,
    for_dimension,
    matches,
    number,
    numbers,
    written,
)

MISSING, UNKNOWN = -1, -2


@dataclass(frozen=True)
class Coded:
    """The meaning of every text of the table, for one dimension."""

    scale: Scale
    category: Ints  # its place on the scale, MISSING or UNKNOWN
    value: Floats
    notes: tuple[Note, ...]


def answer_cells(table: Table, columns: Sequence[str], unknown: Sequence[str]) -> Ints:
    """The cells of some columns, less what the file declares missing and isn't `unknown`."""
    cells = table.block(columns)
    for place, column in enumerate(columns):
        if (book := table.codebooks.get(column)) and book.missing:
            codes = pd.unique(cells[:, place])
            words = table.words(codes)
            is_unknown = matches(words, numbers(words), unknown)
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
        self.table, self.columns, self.settings = table, columns, settings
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
        self.found = Found(
            table, cells, columns, self.codes, self.counts, self.typed, self.texts, self.prefix
        )
        self.book = self._codebook()
        self.notes: list[Note] = []

    def read(self) -> Coded:
        values = numbers(self.texts)
        declared = self._declared_labels()
        unknown = self._coded_as(self.settings.unknown, values)
        rated = ~(unknown | self._coded_as(self.settings.missing, values))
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

    def _own(self, options: Sequence[str]) -> list[str]:
        return for_dimension(options, self.name, self.names)

    def _coded_as(self, options: Sequence[str], values: Floats) -> Bools:
        """A code may be an answer as typed or as corrected, or the number of a numbered label."""
        if not (codes := self._own(options)):
            return np.zeros(len(values), bool)
        values = values.copy()
        for place in np.flatnonzero(np.isnan(values))[:1000]:
            if found := anchor(self.texts[place], among_numbers=False):
                values[place] = found[0]
        return matches(self.texts, values, codes) | matches(self.typed, values, codes)

    def _recoded(self) -> list[str]:
        texts = list(self.typed)
        for rule in self._own(self.settings.recode):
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
        if not (given := self._own(self.settings.labels)):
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
            marks |= NO_NUMBER - ({"none"} if self._lacks_lowest(values[rated]) else set())
        marks -= {fold(label) for label in declared}
        blank = np.zeros(len(values), bool)
        blank[[place for place, word in folded.items() if word in marks]] = True
        spelled = [self.texts[p] for p in np.flatnonzero(blank & rated)]
        if spelled := [text for text in spelled if fold(text) not in ("", "na", "nan")]:
            self.notes.append(Note(f"Read {named(spelled)} as no answer."))
        return blank

    @staticmethod
    def _lacks_lowest(values: Floats) -> bool:
        """Beside 2 to 5, or 1 to 3, 'None' may well be the scale's first point."""
        found = sorted(set(values[~np.isnan(values)]))
        return found[:2] == [2, 3] or found == [1, 2, 3]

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
        self._worded_ends(values, rated, words)
        has_number = rated & ~np.isnan(values)
        if has_number.sum() < (rated & ~has_number).sum() and (
            2 * self.counts[has_number].sum() < self.counts[rated].sum()
        ):
            return None
        return words

    def _worded_ends(self, values: Floats, rated: Bools, words: dict[float, str]) -> None:
        """Fill in 1 and 5 for the ends of 'Strongly disagree, 2, 3, 4, Strongly agree'."""
        places = np.flatnonzero(rated & np.isnan(values))[:20]
        keys = [key(self.texts[place]) for place in places]
        between = np.unique(values[rated & ~np.isnan(values)]).tolist()
        top = len(between) + 2
        order = known_order(keys) if top in (5, 7, 9) and between == [*range(2, top)] else None
        if order and set(keys) == {order[0], order[-1]}:
            for place, label in zip(places, keys, strict=True):
                values[place] = 1 if label == order[0] else top
                words[values[place]] = self.texts[place]
            self.notes.append(Note(f"Read {named([words[1], words[top]])} as 1 and {top}."))

    def _on_numbers(self, values: Floats, rated: Bools, words: dict[float, str]) -> Scale:
        if (is_text := rated & np.isnan(values)).any():
            raise misfit(self.found, is_text, "text among numbers", self.settings)
        distinct, index = np.unique(values[rated], return_inverse=True)
        counts = np.bincount(index, self.counts[rated]).astype(int)
        if given := self._own(self.settings.scale):
            span = declared_span(given[-1], distinct, counts)
            odd = ~span.holds(distinct)
        else:
            check_columns_alike(self.found, np.where(rated, values, np.nan), self.settings)
            span, odd = infer_span(distinct, counts)
            labelled = [v for v, word in words.items() if not OFF_SCALE.fullmatch(fold(word))]
            odd &= ~np.isin(distinct, labelled)
            odd |= np.isin(distinct, list(words.keys() - labelled))
            span = self._with_labelled_ends(span, distinct[~odd], labelled)
        if odd.any():
            why = f"not on the scale from {span}" if given else _unlike(distinct, odd, span, words)
            around = span_around(np.append(distinct, [span.low, span.high]))
            raise misfit(
                self.found, rated & np.isin(values, distinct[odd]), why, self.settings, around
            )
        points = span.points(distinct)
        for end in [] if given else lone_ends(span, distinct, counts):
            if end not in words:
                text = (
                    f"Only one rating{self.of} is {written(end)}, and the scale is taken to run "
                    f"from {span}. If it is a slip, declare the scale."
                )
                self.notes.append(Note(text, caution=True))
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
        declared = [value for text in self.book.order if (value := number(text)) is not None]
        near = [v for v in labelled + declared if span.low - 4 < v < span.high + 4]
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
        if not declared:
            check_one_label_set(
                self.found, [k if r else "" for k, r in zip(keys, rated, strict=True)]
            )
        labels = declared or self._order(keys, rated)
        is_truth = len(labels) == 2 and key(labels[0]) in FALSE and key(labels[1]) in TRUE
        points = np.arange(float(len(labels))) + (0 if is_truth else 1)  # then M is a share
        if given := self._own(self.settings.scale):
            span = declared_span(given[-1], points, np.ones(len(points), int))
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
        if np.isnan(values[rated]).all():  # the answers are the labels' numbers
            values = numbers(self.texts)
            values[~np.isin(values, points)] = np.nan
        if (odd := rated & np.isnan(values)).any():
            why = f"none of the labels {named(labels, 11)}"
            raise misfit(self.found, odd, why, self.settings, labels=labels)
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
            codes = {
                fold(code) for code in self._own(self.settings.missing + self.settings.unknown)
            }
            limits.CATEGORIES.check(len(self.book.order))
            return [label for label in self.book.order if fold(label) not in codes | NO_ANSWER]
        likely = [k for k in sorted(uses, key=lambda k: -uses[k]) if not OFF_SCALE.fullmatch(k)]
        all_but_one = [[k for k in likely if k != stray] for stray in reversed(likely[:12])]
        commonest = [likely[:n] for n in range(min(len(likely), 11), 3, -1)]
        for trial in [likely, *all_but_one, *commonest]:
            # A well-known label that many chose is a point of the scale, and no stray.
            if any(is_known(k) and uses[k] > 2 for k in likely if k not in trial):
                continue
            if len(trial) >= min(len(likely), 4) and trial and (order := known_order(trial)):
                spelled = {k: spelling.get(k, k.capitalize()) for k in order}
                labels, absent = list(spelled.values()), unsupported(order, uses)
                if absent and trial == likely and not self._own(self.settings.scale):
                    absent = [spelled[k] for k in absent]
                    raise short_or_whole(labels, absent, self.prefix, self.settings)
                return labels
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


def _unlike(distinct: Floats, odd: Bools, span: Span, words: dict[float, str]) -> str:
    if meanings := [quoted(words[value]) for value in distinct[odd] if value in words]:
        return f"labelled {listed(meanings, last='or')}, which is no point of a scale"
    if distinct[odd].tolist() == [0] and span.low == 1:
        return f"far rarer than 1, so it may be a code beside a scale from {span}"
    return f"unlike the other ratings, which run from {span}"


def reversed_coding(coded: Coded) -> Coded:
    """The scale turned round: its lowest value becomes its highest."""
    scale = coded.scale
    total = scale.values[0] + scale.values[-1]
    values = tuple(round(total - value, 10) for value in reversed(scale.values))
    labels = scale.labels[::-1] if scale.worded else tuple(map(written, values))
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
