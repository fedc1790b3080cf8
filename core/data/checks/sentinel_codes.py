"""A code for no answer that passes for an end of the scale: a common 0 or 6 beside 1 to 5.

Its frequency doesn't give it away, but its item-rest mean does: the mean of the other ratings of
the same item. That rises from each category to the next, and for a sentinel code it is average.
"""

import numpy as np

from ...arrays import Ints
from ...findings import InputError, Phrase, Remedy
from ...settings.reading import Reading
from ..ratings import Scale
from ..scale.prefixes import with_option
from ..scale.spans import span_around
from ..table import count_levels

MOST_SETS = 50_000  # more would tell nothing new
LEAST_SETS = 8
LEAST_Z = 4
# How far an end's item-rest mean falls back from its neighbour's towards the average. A code that
# is given at random has 1, and a point of the scale has less than 0, or a little more.
LEAST_FALL = 0.6


def check_sentinel_codes(
    scale: Scale, category: Ints, sets: Ints, compared: Phrase, settings: Reading, prefix: str = ""
) -> None:
    """Ask about an end of an undeclared scale that is out of order. `sets` puts together the
    answers that should agree, and `compared` names them for the message."""
    n = len(scale.values)
    if scale.worded or not 4 <= n <= 12 or scale.values[0] not in (0, 1):
        return
    counts = np.bincount(sets * n + category, minlength=count_levels(sets) * n).reshape(-1, n)
    counts = counts[:: 1 + len(counts) // MOST_SETS]
    is_low, is_high = _is_out_of_order(counts[:, ::-1]), _is_out_of_order(counts)
    # Both ends are out of order where items differ more in spread than in mean.
    if is_low == is_high or (is_low and scale.values[0] == 1):
        return
    place, near = (0, 1) if is_low else (-1, -2)
    if scale.anchors and scale.anchors[place]:  # the file itself says what it is
        return
    end, span = scale.labels[place], span_around(np.array(scale.values))
    raise InputError(
        "sentinel_code",
        "{end} may be a code, and no point of the scale: where the answer is {end}, {compared} "
        "are {direction} than where it is {near}. What is it?",
        end=end,
        compared=compared,
        direction="higher" if is_low else "lower",
        near=scale.labels[near],
        remedies=[
            Remedy(f"{end} means no answer", {"missing": (*settings.missing, prefix + end)}),
            Remedy(
                f"{end} means “I don't know this item”",
                {"unknown": (*settings.unknown, prefix + end)},
            ),
            Remedy(
                f"It is a rating: the scale runs from {span}",
                {"scale": with_option(settings.scale, prefix, span.option())},
            ),
        ],
        asks="scale",
    )


def _is_out_of_order(counts: Ints) -> bool:
    """Whether the top category's item-rest mean is below the next one's, in sets × categories."""
    counts = counts[counts.sum(axis=1) >= 2]
    if np.count_nonzero(counts[:, -2:], axis=0).min() < LEAST_SETS:
        return False
    # Among the rest the top counts as its neighbour, so that a code doesn't raise its own mean.
    score = np.minimum(np.arange(counts.shape[1]), counts.shape[1] - 2)
    rest = ((counts @ score)[:, None] - score) / (counts.sum(axis=1, keepdims=True) - 1)
    weight = counts / counts.sum(axis=0).clip(1)
    mean = (weight * rest).sum(axis=0)
    if (fall := mean[-2] - mean[-1]) <= 0:
        return False
    average = np.average(rest[:, :-1], weights=counts[:, :-1])
    # A set's answers aren't independent, so the standard error is taken over sets.
    residual = weight * (rest - mean)
    error = np.linalg.norm(residual[:, -2] - residual[:, -1])
    return bool(fall > LEAST_Z * error and fall > LEAST_FALL * (mean[-2] - average) > 0)
