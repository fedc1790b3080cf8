"""From the cells of one dimension to places on a scale. Nothing is misread in silence."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...findings import Finding, InputError, uncoded
from ..ratings import Scale
from ..table import named
from .labelled import declared_labels, on_labels
from .numeric import on_numbers
from .responses import Found
from .values import NO_ANSWER, NO_NUMBER, anchor, fold, matches, numbers, written

MISSING, UNKNOWN = -1, -2


@dataclass(frozen=True)
class Coded:
    """The meaning of every text of the table, for one dimension."""

    scale: Scale
    category: Ints  # its place on the scale, MISSING or UNKNOWN
    value: Floats
    left_out: Mapping[str, int]  # cells, by reason
    notes: tuple[Finding, ...]


def code_answers(found: Found) -> Coded:
    values = numbers(found.texts)
    labels = declared_labels(found)
    unknown = _meant_by(found, found.own(found.settings.unknown))
    is_code = unknown | _meant_by(found, found.own(found.settings.missing))
    blank = _blanks(found, values, is_code, labels) & ~is_code
    rated = ~is_code & ~blank
    if not rated.any():
        raise InputError(f"There are no ratings in {named(found.columns, 3)}.", asks="rating")
    as_numbers = None if labels else on_numbers(found, values, rated)
    scale, values, notes = as_numbers or on_labels(found, labels, rated)

    points = np.array(scale.values)
    category = np.full(len(found.table.texts), MISSING, np.int8)
    category[found.codes[unknown]] = UNKNOWN
    category[found.codes[rated]] = np.searchsorted((points[1:] + points[:-1]) / 2, values[rated])
    value = np.full(len(category), np.nan)
    value[found.codes[rated]] = values[rated]
    left_out = {
        "item not known": int(found.counts[unknown].sum()),
        "no answer": int(found.counts[~unknown & ~rated].sum()),
    }
    return Coded(scale, category, value, left_out, (*_code_notes(found, blank), *notes))


def _meant_by(found: Found, codes: Sequence[str]) -> Bools:
    """A code may be an answer as typed, as corrected or as labelled, or a label's number."""
    if not codes:
        return np.zeros(len(found.texts), bool)
    numbered = list(found.texts)
    for place in np.flatnonzero(np.isnan(numbers(found.texts)))[:1000]:
        if parts := anchor(found.texts[place], among_numbers=False):
            numbered[place] = written(parts[0])
    as_written = matches(found.typed, codes) | matches(numbered, codes)
    return as_written | found.book.matches(found.texts, codes)


def _blanks(found: Found, values: Floats, is_code: Bools, labels: Sequence[str]) -> Bools:
    """The usual ways of writing no answer. Among labels, 'None' or '-' may be one of them."""
    words = {place: fold(found.texts[place]) for place in np.flatnonzero(np.isnan(values))}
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


def _code_notes(found: Found, blank: Bools) -> Iterator[Finding]:
    """What was taken for no answer unasked, and the user's codes that changed nothing."""
    spelled = [found.texts[place] for place in np.flatnonzero(blank)]
    if spelled := [text for text in spelled if fold(text) not in ("", "na", "nan")]:
        yield uncoded(f"Read {named(spelled)} as no answer.")
    settings = found.settings
    # A code with a column's name in front is for a group, a slope or the times.
    columns = tuple(f"{column}=" for column in found.table.columns)
    codes = [c for c in found.own(settings.missing + settings.unknown) if not c.startswith(columns)]
    declared = list(found.book.missing)  # these are gone from the answers already
    codes = [code for code in codes if code and not found.book.matches(declared, [code]).any()]
    idle = [code for code in codes if not _meant_by(found, [code]).any()]
    slips = [rule.rpartition("=")[0] for rule in found.own(settings.recode)]
    if idle := idle + [slip for slip in slips if not matches(found.typed, [slip]).any()]:
        yield uncoded(f"Given as a code, but not among the answers{found.of}: {named(idle)}.")


def reversed_coding(coded: Coded) -> Coded:
    """The scale turned round: its lowest value becomes its highest."""
    scale = coded.scale
    total = scale.values[0] + scale.values[-1]
    values = tuple(round(total - value, 10) for value in reversed(scale.values))
    labels = scale.labels[::-1] if scale.worded else tuple(map(written, values))
    low, high = written(values[0]), written(values[-1])
    note = uncoded(f"The scale is reversed: {low} counts as {high}, and {high} as {low}.")
    return Coded(
        Scale(values, labels, scale.anchors[::-1]),
        np.where(coded.category >= 0, len(values) - 1 - coded.category, coded.category),
        (total - coded.value).round(10),
        coded.left_out,
        (*coded.notes, note),
    )
