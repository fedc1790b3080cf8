"""Answers that are numbers, with or without words beside them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...findings import Finding, uncoded
from ...words import listed
from ..checks.off_scale_values import check_columns_alike, misfit
from ..ratings import Scale
from ..table import named, quoted
from .known_labels import key, known_order
from .responses import Found
from .spans import Span, declared_span, infer_span, lone_ends, span_around
from .values import OFF_SCALE, anchor, fold, number, written

Anchors = dict[float, str]  # the words that go with a number


def on_numbers(
    found: Found, bare: Floats, rated: Bools
) -> tuple[Scale, Floats, list[Finding]] | None:
    """The scale and each answer's value, or None if the answers are mostly labels. `bare` has the
    values of those that are nothing but a number."""
    values, anchors = _numbered_labels(found, bare, rated)
    notes = []
    if ends := _worded_ends(found, values, rated):
        for place, value in ends.items():
            values[place], anchors[value] = value, found.texts[place]
        top = max(ends.values())
        notes.append(uncoded(f"Read {named([anchors[1], anchors[top]])} as 1 and {top}."))
    is_text = rated & np.isnan(values)
    if (
        2 * is_text.sum() > rated.sum()
        and 2 * found.counts[is_text].sum() > found.counts[rated].sum()
    ):
        return None
    if is_text.any():
        raise misfit(found, is_text, "text among numbers")

    distinct, index = np.unique(values[rated], return_inverse=True)
    counts = np.bincount(index, found.counts[rated]).astype(int)
    if given := found.own(found.settings.scale):
        span = declared_span(given[-1], distinct, counts)
        odd = ~span.holds(distinct)
    else:
        check_columns_alike(found, np.where(rated, values, np.nan))
        span, odd = _undeclared_span(distinct, counts, anchors, found.book.order)
        lone = [end for end in lone_ends(span, distinct, counts) if end not in anchors]
        notes += [_lone_end_note(found, end, span) for end in lone]
    if odd.any():
        why = f"not on the scale from {span}" if given else _unlike(distinct[odd], span, anchors)
        around = span_around(np.append(distinct, [span.low, span.high]))
        raise misfit(found, rated & np.isin(values, distinct[odd]), why, around)

    points = span.points(distinct).tolist()
    if len(distinct) > len(points):
        notes.append(
            uncoded(
                f"The slider{found.of} has {len(distinct):,} distinct values. For the model, "
                f"each is rounded to the nearest of {len(points)} equally spaced points from "
                f"{span}. M and SD use the values as they are."
            )
        )
    words = tuple(anchors.get(point, "") for point in points) if anchors else ()
    return Scale(tuple(points), tuple(map(written, points)), words), values, notes


def _numbered_labels(found: Found, bare: Floats, rated: Bools) -> tuple[Floats, Anchors]:
    """The values with those of answers such as '1 - abstract' filled in, and their words."""
    values, is_bare = bare.copy(), rated & ~np.isnan(bare)
    anchors = {
        value: label
        for text, label in found.book.labels.items()
        if text not in found.book.missing and (value := number(text)) is not None
    }
    seen: Anchors = {}
    for place in np.flatnonzero(rated & ~is_bare)[:1000]:
        if parts := anchor(found.texts[place], among_numbers=bool(is_bare.any())):
            value, words = parts
            # "2 times a week" and "2 times a month" aren't both a 2.
            if key(seen.setdefault(value, words)) == key(words):
                values[place], anchors[value] = value, words
    return values, anchors


def _worded_ends(found: Found, values: Floats, rated: Bools) -> dict[int, int]:
    """1 and 5 for the ends of 'Strongly disagree, 2, 3, 4, Strongly agree', by their places."""
    keys = {p: key(found.texts[p]) for p in np.flatnonzero(rated & np.isnan(values))[:20].tolist()}
    between = np.unique(values[rated & ~np.isnan(values)]).tolist()
    top = len(between) + 2
    if top not in (5, 7, 9) or between != [*range(2, top)]:
        return {}
    order = known_order(keys.values())
    if not order or set(keys.values()) != {order[0], order[-1]}:
        return {}
    return {place: 1 if label == order[0] else top for place, label in keys.items()}


def _undeclared_span(
    distinct: Floats, counts: Ints, anchors: Anchors, order: Sequence[str]
) -> tuple[Span, Bools]:
    """As infer_span, but a point that the file labels or lists is on the scale, whether or not
    anyone chose it, unless its label is one like "Don't know"."""
    span, odd = infer_span(distinct, counts)
    off = [value for value, words in anchors.items() if OFF_SCALE.fullmatch(fold(words))]
    on = [value for value in anchors if value not in off]
    odd = (odd & ~np.isin(distinct, on)) | np.isin(distinct, off)
    on += [value for text in order if (value := number(text)) is not None]
    points = np.append(distinct[~odd], [v for v in on if span.low - 4 < v < span.high + 4])
    if not len(points):
        return span, odd
    wider = replace(span, low=float(points.min()), high=float(points.max()))
    return wider if wider.holds(points).all() else span_around(points), odd


def _lone_end_note(found: Found, end: float, span: Span) -> Finding:
    return uncoded(
        f"Only one rating{found.of} is {written(end)}, and the scale is taken to run from {span}. "
        "If it is a slip, declare the scale.",
        caution=True,
    )


def _unlike(odd: Floats, span: Span, anchors: Anchors) -> str:
    if meanings := [quoted(anchors[value]) for value in odd if value in anchors]:
        return f"labelled {listed(meanings, last='or')}, which is no point of a scale"
    if odd.tolist() == [0] and span.low == 1:
        return f"far rarer than 1, so it may be a code beside a scale from {span}"
    return f"unlike the other ratings, which run from {span}"
