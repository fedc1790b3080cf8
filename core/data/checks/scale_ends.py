"""A reversed item counts from the scale's other end, so one wrong end shifts everyone's sums."""

import numpy as np

from ...arrays import Ints
from ...findings import InputError, Phrase, Remedy, phrase
from ...settings.reading import Reading
from ..ratings import Scale
from ..scale.labelled import unused_labels_error
from ..scale.spans import Span, span_around

RARE = 0.002  # the share of the answers below which the model pools a category


def check_ends(scale: Scale, counts: Ints, settings: Reading) -> None:
    """Ask about an undeclared scale whose lowest or highest point the answers leave in doubt."""
    low, high = scale.values[0], scale.values[-1]
    if settings.scale or settings.labels or low == -high:
        return

    def running(start: float, end: float) -> Remedy:
        span = span_around(np.append(scale.values, [start, end]))
        return Remedy(f"The scale runs from {span}", {"scale": (span.option(),)})

    if scale.worded:
        totals = counts.sum(axis=0)
        last = np.flatnonzero(totals)[-1]
        if (absent := scale.labels[last + 1 :]) and totals[last] >= max(20, 0.1 * totals.sum()):
            raise unused_labels_error(scale.labels, absent, "", settings)
        return
    if low > 1 or low < 0 < high:
        doubt = phrase("The answers run from {span}, as few scales do", span=Span(low, high))
        remedies = [running(1, high) if low > 1 else running(-max(-low, high), max(-low, high))]
    elif found := _stray_end(scale, counts):
        end, doubt = found
        remedies = [Remedy(f"{end} means no answer", {"missing": (*settings.missing, end)})]
    else:
        return
    raise InputError(
        "scale_ends_in_doubt",
        "{doubt}. Reversed items are counted from the other end, so the sums depend on the "
        "scale's ends. Which scale did people see?",
        remedies=[*remedies, running(low, high)],
        asks="scale",
        doubt=doubt,
    )


def _stray_end(scale: Scale, counts: Ints) -> tuple[str, Phrase] | None:
    """An end that may be a code or a slip, and why. `counts` is items × categories."""
    totals, n_items = counts.sum(axis=0), len(counts)
    # However rare, a 1 is no stray: no scale starts at 2.
    for place in (0, -1) if scale.values[0] == 0 else (-1,):
        end, n, items = scale.labels[place], totals[place], np.count_nonzero(counts[:, place])
        if (scale.anchors and scale.anchors[place]) or not n:  # the file itself lists it
            continue
        if n < RARE * totals.sum():
            return end, phrase(
                "{end} is only {n:,} of the {all:,} answers", end=end, n=n, all=totals.sum()
            )
        # By chance, n answers would fall on about this many items.
        if 3 * items < n_items * -np.expm1(-n / n_items):
            text = "{end} occurs in only {n} of the {all:count item}"
            return end, phrase(text, end=end, n=items, all=n_items)
        if place == 0 and 3 * n < totals[-1] and 2 * n < totals[1]:
            text = "0 is far rarer than {top} ({n:,} against {n_top:,})"
            return end, phrase(text, top=scale.labels[-1], n=n, n_top=totals[-1])
    return None
