"""Numbers that may not be the scale's points: codes out of their labels' order, and absent ends."""

from collections import defaultdict

import numpy as np

from ...arrays import Ints
from ...findings import InputError, Remedy, phrase
from ..ratings import Scale
from ..scale.known_labels import key, known_order
from ..scale.labelled import order_needed
from ..scale.numeric import labelled_strays
from ..scale.prefixes import with_option
from ..scale.responses import DistinctResponses
from ..scale.spans import MOST_POINTS, span_around
from ..table import Codebook
from ..values import written

LEAST_NEIGHBOURS = 5  # responses on each side of a code that nobody chose, for it to be absent
THIN_END = 10  # fewer ratings at the top, and a point above it may have gone unchosen


def check_codes(responses: DistinctResponses) -> None:
    settings, table = responses.settings, responses.table
    if responses.own(settings.labels) or set(settings.trust).intersection(responses.columns):
        return
    if responses.book.labels:
        _check_labels_agree(responses)
    elif table.tool.codes_follow_edits and not responses.own(settings.scale):
        _check_no_gaps(responses)


def _check_labels_agree(responses: DistinctResponses) -> None:
    """Labels outrank codes, so ask if they give another order or spacing, or differ by item."""
    codes, spelled = defaultdict[str, dict[float, str]](dict), dict[str, str]()
    for column in responses.columns:
        book = responses.table.codebooks.get(column, Codebook())
        labels = responses.labelled_points(book)
        for value in sorted(labels.keys() - labelled_strays(labels)):
            codes[key(labels[value])].setdefault(value, column)
            spelled.setdefault(key(labels[value]), labels[value])
    by_code, values = list(codes), sorted({value for own in codes.values() for value in own})
    order = [label for label in known_order(by_code or [""]) or () if label in codes]
    between = [x for x in responses.values if values and values[0] < x < values[-1]]
    are_all_labelled = len(values) > 3 and set(between) <= set(values)
    if twice := next((label for label, own in codes.items() if len(own) > 1), None):
        (a, one), (b, other), *_ = codes[twice].items()
        text = "{label:name} is {a:g} in {one:name}, but {b:g} in {other:name}"
        problem = phrase(text, label=spelled[twice], a=a, b=b, one=one, other=other)
    elif (order and order not in (by_code, by_code[::-1])) or (
        are_all_labelled and len(set(np.diff(values))) > 1
    ):
        pairs = [f"{min(own):g} = {spelled[label]}" for label, own in codes.items()]
        problem = phrase("{pairs:list 11}", pairs=pairs)
    else:
        return
    labels_in_order = [spelled[label] for label in order or by_code]
    given = with_option(responses.settings.labels, responses.prefix, "|".join(labels_in_order))
    remedies = [
        Remedy(f"The labels: {' < '.join(labels_in_order)}", {"labels": given}),
        Remedy("The codes", {"trust": (*responses.settings.trust, responses.columns[0])}),
    ]
    text = (
        "The labels and their codes disagree: {problem}. Which gives the order, from low to high?"
    )
    error = order_needed(responses, labels_in_order, text, problem=problem)
    error.amend(remedies=tuple(remedies))
    raise error


def _check_no_gaps(responses: DistinctResponses) -> None:
    """Qualtrics numbers choices as they are typed in, so after edits 1, 2, 6, 3, 4 is a scale."""
    is_code = (responses.values >= 0) & (responses.values < 99) & (responses.values % 1 == 0)
    values, index = np.unique(responses.values[is_code], return_inverse=True)
    is_common = np.bincount(index, responses.counts[is_code]) >= LEAST_NEIGHBOURS
    steps = np.diff(values)
    if not 3 <= len(values) <= MOST_POINTS or steps.min() > 1:
        return
    if values[0] > 3 or np.any((steps > 1) & is_common[1:] & is_common[:-1]):
        text = (
            "The ratings{of} are the codes {labels:list 11}, as when choices were edited in "
            "{tool}. What is their order in the survey, from low to high? If they are the "
            "scale's own numbers, declare it with {option.scale}."
        )
        labels = list(map(written, values))
        raise order_needed(responses, labels, text, of=responses.of, tool=responses.table.tool.name)


def check_reversible(responses: DistinctResponses, scale: Scale, category: Ints) -> None:
    """Reversing counts from the other end, so an end that nobody chose shifts every rating."""
    low, high, n = scale.values[0], scale.values[-1], len(scale.values)
    if scale.worded or low == -high or (scale.anchors and scale.anchors[0] and scale.anchors[-1]):
        return
    if n > MOST_POINTS:
        top = 10.0 ** np.ceil(np.log10(max(high, -low)))
        ends = (-top if low < 0 else 1 if low == 1 else 0, top)
    elif low < 0:
        ends = (-max(high, -low), max(high, -low))
    else:
        is_short = (high - min(low, 1)) % 2 and np.count_nonzero(category == n - 1) < THIN_END
        ends = (min(low, 1), high + bool(is_short))
    if ends != (low, high):
        spans = [span_around(np.append(scale.values, both)) for both in (ends, (low, high))]
        raise InputError(
            "scale_ends_in_doubt",
            "The ratings{of} run from {span}. Reversing counts from the other end, so it needs the "
            "scale's true ends. Which scale did people see?",
            remedies=[responses.declaring(f"The scale runs from {span}", span) for span in spans],
            asks="scale",
            of=responses.of,
            span=spans[1],
        )
