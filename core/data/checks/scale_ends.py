"""A reversed item counts from the scale's other end, so one wrong end shifts everyone's sums."""

import numpy as np

from ...arrays import Ints
from ...findings import InputError, Remedy
from ...words import counted
from ..questionnaire.answers import Answers
from ..questionnaire.keying import item_counts
from ..ratings import Scale
from ..scale.labelled import short_or_whole
from ..scale.spans import span_around
from ..scale.values import written

RARE = 0.002  # the share of the answers below which the model pools a category


def check_ends(answers: Answers) -> None:
    """Ask about an undeclared scale whose lowest or highest point the answers leave in doubt."""
    scale, settings = answers.scale, answers.settings
    low, high = scale.values[0], scale.values[-1]
    if settings.scale or settings.labels or low == -high:
        return
    counts = item_counts(answers.category, len(scale.values))

    def running(start: float, end: float) -> Remedy:
        span = span_around(np.append(scale.values, [start, end]))
        return Remedy(f"The scale runs from {span}", {"scale": (span.option(),)})

    if scale.worded:
        totals = counts.sum(axis=0)
        last = np.flatnonzero(totals)[-1]
        if (absent := scale.labels[last + 1 :]) and totals[last] >= max(20, 0.1 * totals.sum()):
            raise short_or_whole(scale.labels, absent, "", settings)
        return
    if low > 1 or low < 0 < high:
        doubt = f"The answers run from {written(low)} to {written(high)}, as few scales do"
        remedies = [running(1, high) if low > 1 else running(-max(-low, high), max(-low, high))]
    elif found := _stray_end(scale, counts):
        end, doubt = found
        remedies = [Remedy(f"{end} means no answer", {"missing": (*settings.missing, end)})]
    else:
        return
    raise InputError(
        f"{doubt}. Reversed items are counted from the other end, so the sums depend on the "
        "scale's ends. Which scale did people see?",
        [*remedies, running(low, high)],
        asks="scale",
    )


def _stray_end(scale: Scale, counts: Ints) -> tuple[str, str] | None:
    """An end that may be a code or a slip, and why. `counts` is items × categories."""
    totals, n_items = counts.sum(axis=0), len(counts)
    # However rare, a 1 is no stray: no scale starts at 2.
    for place in (0, -1) if scale.values[0] == 0 else (-1,):
        end, n, items = scale.labels[place], totals[place], np.count_nonzero(counts[:, place])
        if (scale.anchors and scale.anchors[place]) or not n:  # the file itself lists it
            continue
        if n < RARE * totals.sum():
            return end, f"{end} is only {n:,} of the {totals.sum():,} answers"
        # By chance, n answers would fall on about this many items.
        if 3 * items < n_items * -np.expm1(-n / n_items):
            return end, f"{end} occurs in only {items} of the {counted(n_items, 'item')}"
        if place == 0 and 3 * n < totals[-1] and 2 * n < totals[1]:
            return end, f"0 is far rarer than {scale.labels[-1]} ({n:,} against {totals[-1]:,})"
    return None
