"""Answers that are numbers, with or without words beside them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...findings import Finding, Phrase, caution, note, phrase
from ..ratings import Scale
from ..values import OFF_SCALE, anchor, fold, number, written
from .known_labels import SETS, key, known_order
from .off_scale import off_scale_error
from .responses import DistinctResponses
from .spans import Span, declared_span, infer_span, lone_ends, span_around

Anchors = dict[float, str]  # the words that go with a number


def on_numbers(
    responses: DistinctResponses, bare: Floats, rated: Bools
) -> tuple[Scale, Floats, list[Finding]] | None:
    """The scale and each answer's value, or None if the answers are mostly labels. `bare` has the
    values of those that are nothing but a number."""
    values, anchors = _numbered_labels(responses, bare, rated)
    notes = []
    if ends := _worded_ends(responses, values, rated):
        for place, value in ends.items():
            values[place], anchors[value] = value, responses.texts[place]
        top = max(ends.values())
        notes.append(
            note(
                "worded_ends",
                "Read {ends:names} as 1 and {top}.",
                ends=[anchors[1], anchors[top]],
                top=top,
            )
        )
    is_text = rated & np.isnan(values)
    if (
        2 * is_text.sum() > rated.sum()
        and 2 * responses.counts[is_text].sum() > responses.counts[rated].sum()
    ):
        return None
    if is_text.any():
        raise off_scale_error(responses, is_text, phrase("text among numbers"))

    distinct, index = np.unique(values[rated], return_inverse=True)
    counts = np.bincount(index, responses.counts[rated]).astype(int)
    if given := responses.own(responses.settings.scale):
        span = declared_span(given[-1], distinct, counts)
        odd = ~span.holds(distinct)
    else:
        span, odd = _undeclared_span(distinct, counts, anchors, responses.book.order)
        lone = [end for end in lone_ends(span, distinct, counts) if end not in anchors]
        notes += [_lone_end_note(responses, end, span) for end in lone]
    if odd.any():
        why = _why_off_scale(distinct[odd], span, anchors, is_declared=bool(given))
        around = span_around(np.append(distinct, [span.low, span.high]))
        raise off_scale_error(responses, rated & np.isin(values, distinct[odd]), why, around)

    points = span.points(distinct).tolist()
    if len(distinct) > len(points):
        notes.append(
            note(
                "slider_binned",
                "The slider{of} has {n:,} distinct values. For the model, each is rounded to the "
                "nearest of {points} equally spaced points from {span}. M and SD use the values "
                "as they are.",
                of=responses.of,
                n=len(distinct),
                points=len(points),
                span=span,
            )
        )
    words = tuple(anchors.get(point, "") for point in points) if anchors else ()
    return Scale(tuple(points), tuple(map(written, points)), words), values, notes


def _numbered_labels(
    responses: DistinctResponses, bare: Floats, rated: Bools
) -> tuple[Floats, Anchors]:
    """The values with those of answers such as '1 - abstract' filled in, and their words."""
    values, is_bare = bare.copy(), rated & ~np.isnan(bare)
    anchors = responses.labelled_points(responses.book)
    seen: Anchors = {}
    for place in np.flatnonzero(rated & ~is_bare)[:1000]:
        if parts := anchor(responses.texts[place], among_numbers=bool(is_bare.any())):
            value, words = parts
            # "2 times a week" and "2 times a month" aren't both a 2.
            if key(seen.setdefault(value, words)) == key(words):
                values[place], anchors[value] = value, words
    return values, anchors


def _worded_ends(responses: DistinctResponses, values: Floats, rated: Bools) -> dict[int, int]:
    """1 and 5 for the ends of 'Strongly disagree, 2, 3, 4, Strongly agree', by their places."""
    keys = {
        p: key(responses.texts[p]) for p in np.flatnonzero(rated & np.isnan(values))[:20].tolist()
    }
    between = np.unique(values[rated & ~np.isnan(values)]).tolist()
    top = len(between) + 2
    if top not in (5, 7, 9) or between != [*range(2, top)]:
        return {}
    order = known_order(keys.values())
    if not order or set(keys.values()) != {order[0], order[-1]}:
        return {}
    return {place: 1 if label == order[0] else top for place, label in keys.items()}


def labelled_strays(labels: Anchors) -> list[float]:
    """Codes whose labels are no points: "Don't know", or any that follows a whole bipolar scale."""
    off = [value for value, words in labels.items() if OFF_SCALE.fullmatch(fold(words))]
    rest = sorted(labels.keys() - off)
    keys = [key(labels[value]) for value in rest]
    if len(keys) > 4 and not known_order(keys) and (order := known_order(keys[:-1])):
        is_whole = order not in SETS and len(order) == len(keys) - 1
        off += rest[-1:] if is_whole and not order[0].startswith("not at all") else []
    return off


def _undeclared_span(
    distinct: Floats, counts: Ints, anchors: Anchors, order: Sequence[str]
) -> tuple[Span, Bools]:
    """As infer_span, but a point that the file labels or lists is on the scale, whether or not
    anyone chose it, unless its label is one like "Don't know"."""
    span, odd = infer_span(distinct, counts)
    off = labelled_strays(anchors)
    on = [value for value in anchors if value not in off]
    odd = (odd & ~np.isin(distinct, on)) | np.isin(distinct, off)
    on += [value for text in order if (value := number(text)) is not None]
    points = np.append(distinct[~odd], [v for v in on if span.low - 4 < v < span.high + 4])
    if not len(points):
        return span, odd
    wider = replace(span, low=float(points.min()), high=float(points.max()))
    return wider if wider.holds(points).all() else span_around(points), odd


def _lone_end_note(responses: DistinctResponses, end: float, span: Span) -> Finding:
    return caution(
        "lone_end",
        "Only one rating{of} is {end}, and the scale is taken to run from {span}. If it is a "
        "slip, declare the scale.",
        of=responses.of,
        end=written(end),
        span=span,
    )


def _why_off_scale(odd: Floats, span: Span, anchors: Anchors, is_declared: bool) -> Phrase:
    if is_declared:
        return phrase("not on the scale from {span}", span=span)
    if labels := [anchors[value] for value in odd if value in anchors]:
        return phrase("labelled {labels:names or}, which is no point of a scale", labels=labels)
    if odd.tolist() == [0] and span.low == 1:
        return phrase("far rarer than 1, so it may be a code beside a scale from {span}", span=span)
    return phrase("unlike the other ratings, which run from {span}", span=span)
