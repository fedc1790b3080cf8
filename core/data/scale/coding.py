"""From the cells of one dimension to places on a scale. Nothing is misread in silence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...findings import Finding, InputError, Phrase, caution, note
from ..ratings import Scale
from ..values import NO_ANSWER, NO_NUMBER, fold, matches, numbers, written
from .known_labels import key, known_order
from .labelled import declared_labels, on_labels
from .numeric import on_numbers
from .responses import DistinctResponses

MISSING, UNKNOWN = -1, -2


@dataclass(frozen=True)
class Coding:
    """The meaning of every text of the table, for one dimension."""

    scale: Scale
    category: Ints  # its place on the scale, MISSING or UNKNOWN
    value: Floats
    left_out: Mapping[str, int]  # cells, by reason
    notes: tuple[Finding, ...]


def code_responses(responses: DistinctResponses) -> Coding:
    values = numbers(responses.texts)
    labels = declared_labels(responses)
    unknown = responses.meant_by(responses.own(responses.settings.unknown))
    is_code = responses.is_code
    blank = _blanks(responses, values, is_code, labels) & ~is_code
    rated = ~is_code & ~blank
    if not rated.any():
        raise InputError(
            "no_ratings",
            "There are no ratings in {columns:names 3}.",
            asks="rating",
            columns=responses.columns,
        )
    as_numbers = None if labels else on_numbers(responses, values, rated)
    scale, values, notes = as_numbers or on_labels(responses, labels, rated)

    points = np.array(scale.values)
    category = np.full(len(responses.table.texts), MISSING, np.int8)
    category[responses.codes[unknown]] = UNKNOWN
    category[responses.codes[rated]] = np.searchsorted(
        (points[1:] + points[:-1]) / 2, values[rated]
    )
    value = np.full(len(category), np.nan)
    value[responses.codes[rated]] = values[rated]
    left_out = {
        "item not known": int(responses.counts[unknown].sum()),
        "no answer": int(responses.counts[~unknown & ~rated].sum()),
    }
    return Coding(scale, category, value, left_out, (*_code_notes(responses, blank), *notes))


def _blanks(
    responses: DistinctResponses, values: Floats, is_code: Bools, labels: Sequence[str]
) -> Bools:
    """The usual ways of writing no answer. Among labels, 'None' or '-' may be one of them."""
    words = {place: fold(responses.texts[place]) for place in np.flatnonzero(np.isnan(values))}
    marks = NO_ANSWER | NO_NUMBER
    points = np.unique(values[~is_code & ~np.isnan(values)]).tolist()
    if any(word not in marks and not is_code[place] for place, word in words.items()):
        marks = NO_ANSWER
    elif points[:2] == [2, 3] or points == [1, 2, 3]:  # the scale seems to lack its first point
        marks -= {"none"}
    marks -= {fold(label) for label in labels}
    blank = np.zeros(len(values), bool)
    blank[[place for place, word in words.items() if word in marks]] = True
    return blank


def _code_notes(responses: DistinctResponses, blank: Bools) -> Iterator[Finding]:
    """What was taken for no answer unasked, and the user's codes that changed nothing."""
    spelled = [responses.texts[place] for place in np.flatnonzero(blank)]
    if spelled := [text for text in spelled if fold(text) not in ("", "na", "nan")]:
        yield note("read_as_no_answer", "Read {values:names} as no answer.", values=spelled)
    settings = responses.settings
    # A code with a column's name in front is for a group, a slope or the times.
    columns = tuple(f"{column}=" for column in responses.table.columns)
    codes = [
        c for c in responses.own(settings.missing + settings.unknown) if not c.startswith(columns)
    ]
    declared = list(responses.book.missing)  # these are gone from the answers already
    codes = [code for code in codes if code and not responses.book.matches(declared, [code]).any()]
    idle = [code for code in codes if not responses.meant_by([code]).any()]
    slips = [rule.rpartition("=")[0] for rule in responses.own(settings.recode)]
    if idle := idle + [slip for slip in slips if not matches(responses.typed, [slip]).any()]:
        yield note(
            "unused_code",
            "Given as a code, but not among the answers{of}: {codes:names}.",
            of=responses.of,
            codes=idle,
        )


def reversed_coding(coded: Coding) -> Coding:
    """The scale turned round: its lowest value becomes its highest."""
    scale = coded.scale
    total = scale.values[0] + scale.values[-1]
    values = tuple(round(total - value, 10) for value in reversed(scale.values))
    labels = scale.labels[::-1] if scale.worded else tuple(map(written, values))
    low, high = written(values[0]), written(values[-1])
    turned = note(
        "scale_reversed",
        "The scale is reversed: {low} counts as {high}, and {high} as {low}.",
        low=low,
        high=high,
    )
    return Coding(
        Scale(values, labels, scale.anchors[::-1]),
        np.where(coded.category >= 0, len(values) - 1 - coded.category, coded.category),
        (total - coded.value).round(10),
        coded.left_out,
        (*coded.notes, turned),
    )


def direction(scale: Scale, of: Phrase) -> Iterator[Finding]:
    """Which end is high, where the file has words for both. Agreement may well be coded 1."""
    if scale.anchors and (low := scale.anchors[0]) and (high := scale.anchors[-1]):
        order = known_order([key(low), key(high)]) or [key(low), key(high)]
        yield (note if order.index(key(low)) <= order.index(key(high)) else caution)(
            "scale_direction",
            "The scale{of} runs from {ends[0]}, {low:name}, to {ends[1]}, {high:name}. So higher "
            "numbers mean {high:name}.",
            of=of,
            ends=[scale.labels[0], scale.labels[-1]],
            low=low,
            high=high,
        )
