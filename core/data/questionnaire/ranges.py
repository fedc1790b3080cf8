"""Items that seem to have had other options than those they are being read with.

A wrong end shifts every reversed answer and every sum, and so is asked about.
"""

from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...findings import Finding, InputError, Remedy, caution, note
from ...settings import ScoreSettings
from ..ratings import Scale
from ..scale.known_labels import key as label_key
from ..scale.responses import DistinctResponses
from ..scale.spans import Span, declared_span, infer_span, span_around
from ..values import numbers, written
from .blocks import Block, name_of
from .key import Key
from .keying import MOST_PEOPLE

# Symptom scales with these ends are scored from 0 by their manuals, and have cut-offs.
CLINICAL_ENDS = ("nearly every day", "did not apply to me at all", "rarely or none of the time")
_NOTHING = ("not at all", "never", "none", "almost never", "rarely or never")


def numeric_counts(responses: DistinctResponses, key: Key) -> tuple[Floats, Ints]:
    """The numbers that look like answers on some scale, and each item's counts of them."""
    settings = responses.settings
    is_code = responses.meant_by(settings.missing + settings.unknown)
    values, index = np.unique(
        np.where(is_code, np.nan, numbers(responses.texts)), return_inverse=True
    )
    cells = responses.cells[:: 1 + len(responses.cells) // MOST_PEOPLE]
    places = index[np.searchsorted(responses.codes, cells)]
    counts = np.array([np.bincount(item, minlength=len(values)) for item in places.T])
    counts[:, np.isnan(values)] = 0
    for j in range(len(key.scales)):
        own = np.flatnonzero(key.scale == j)
        if len(used := np.flatnonzero(total := counts[own].sum(axis=0))):
            counts[np.ix_(own, used[infer_span(values[used], total[used])[1]])] = 0
    return values[counts.any(axis=0)], counts[:, counts.any(axis=0)]


def shorter_ranges(counts: Ints, key: Key) -> dict[tuple[int, int], list[str]]:
    """Items that seem to have had fewer categories than the rest, by their lowest and highest.

    Answers that merely keep to one end thin out towards the other. These stop dead: so many are in
    their last category that some would have gone past it.
    """
    found: dict[str, tuple[int, int]] = {}
    each_item = [np.array([item]) for item in range(len(counts))]
    each_scale = [np.flatnonzero(key.scale == j) for j in range(len(key.scales))]
    # A value that only a few items have may be a code, and is weaker evidence of a longer scale.
    is_usual = np.any(
        [2 * np.count_nonzero(counts[x], axis=0) > len(x) for x in each_scale], axis=0
    )
    for own in each_item + each_scale:
        mine = counts[own].sum(axis=0)
        used, others = np.flatnonzero(mine), counts.sum(axis=0) - mine
        if len(used) > 1 and any(
            _stops_dead(mine[::way], others[::way], is_usual[::way] & (len(own) > 1))
            for way in (1, -1)
        ):
            found |= {key.items[item]: (int(used[0]), int(used[-1])) for item in own}
    return {ends: [x for x in key.items if found.get(x) == ends] for ends in found.values()}


def _stops_dead(mine: Ints, others: Ints, counted: Bools) -> bool:
    """At the top: at a quarter of the other items' rate or, into `counted` ones, half its own."""
    *_, before, edge = np.flatnonzero(mine)
    theirs = others[edge + 1 :].sum() / (others[edge] + 1)
    own = min(theirs, mine[edge] / mine[before], 1) * counted[edge + 1 :].any()
    log_odds = mine[edge] * np.log1p([min(theirs, 2) / 4, own / 2])
    return bool(np.any(log_odds > np.log([1e5, 1e3])))


def one_response_scale(
    scale: Scale, counts: Ints, block: Block, key: Key, whole: ScoreSettings
) -> Iterator[Finding]:
    """`counts` is the block's items × the categories of `scale`."""
    if not (shorter := shorter_ranges(counts, block.key)):
        yield from _unused_ends(scale, counts, block)
        return
    (low, high), items = next(iter(shorter.items()))
    text = (
        "The items seem to be on different response scales: the answers to {items:list} run from "
        "{low} to {high}, and others from {first} to {last}. "
    )
    labels = scale.labels
    ends = {"low": labels[low], "high": labels[high], "first": labels[0], "last": labels[-1]}
    if block.settings.scale or block.settings.labels:
        text += "If they had fewer options, give their own range in the key."
        yield caution("mixed_scales", text, items=items, **ends)
        return
    setting = "labels" if scale.worded else "scale"

    def declared(start: int, end: int) -> str:
        if scale.worded:
            return "|".join(labels[start : end + 1])
        return span_around(np.array(scale.values[start : end + 1])).option()

    given = getattr(whole, setting)
    own = [f"{name_of(x, key)}={declared(*span)}" for span, x in shorter.items()]
    spans = ", ".join(f"{labels[start]} to {labels[end]}" for start, end in shorter)
    same = block.prefix + declared(0, len(labels) - 1)
    raise InputError(
        "mixed_scales",
        text + "Did they have their own options? The key's column 'range' can also say so.",
        remedies=[
            Remedy(f"They had their own: {spans}", {setting: (*given, *own)}),
            Remedy("Every item had the same options", {setting: (*given, same)}),
        ],
        items=items,
        **ends,
    )


def _unused_ends(scale: Scale, counts: Ints, block: Block) -> Iterator[Finding]:
    """Among few people a shorter scale can't be told for sure, but its reversal would be wrong."""
    if block.settings.scale or block.settings.labels:
        return
    for j, name in enumerate(block.key.scales):
        own = block.key.scale == j
        used = np.flatnonzero(counts[own].sum(axis=0))
        if block.key.reverse[own].any() and 0 < len(used) <= len(scale.values) - 2:
            yield caution(
                "ends_assumed",
                "The answers to {name} run from {low} to {high}, and its items are reversed on "
                "the other items' scale, from {first} to {last}. If it had fewer options, give "
                "its range in the key.",
                name=name,
                low=scale.labels[used[0]],
                high=scale.labels[used[-1]],
                first=scale.labels[0],
                last=scale.labels[-1],
            )


def check_ends_agree(
    blocks: Sequence[Block], scales: Sequence[Scale], whole: ScoreSettings
) -> None:
    """Items that are read apart, as for a code of their own, may lack an end by chance."""
    found = [
        (block, span_around(np.array(scale.values)))
        for block, scale in zip(blocks, scales, strict=True)
        if not (block.settings.scale or scale.worded or any(scale.anchors))
    ]
    for (block, own), (other, longer) in permutations(found, 2):
        if own != longer and longer.low <= own.low and own.high <= longer.high:
            options = (block.prefix + span.option() for span in (longer, own))
            raise InputError(
                "mixed_scales",
                "The answers to {one} run from {own}, and those to {other} from {longer}. Which "
                "scale did the former have?",
                remedies=[
                    Remedy(f"It runs from {span}", {"scale": (*whole.scale, option)})
                    for span, option in zip((longer, own), options, strict=True)
                ],
                one=block.title,
                other=other.title,
                own=own,
                longer=longer,
            )


def check_coded_as_declared(values: Floats, counts: Ints, settings: ScoreSettings) -> list[Finding]:
    """Survey tools number the options from 1, even where the scale's manual counts from 0."""
    span = declared_span(settings.scale[-1], values, counts)
    if span.step != 1 or span.low > 0 or values[0] != 1 or values[-1] > span.high - span.low + 1:
        return []
    points = np.arange(span.low, span.high + 1)
    coded = Span(1, len(points))
    text = "The range is {span}, but the answers run from {seen}. "
    fields = {"span": span, "seen": Span(values[0], values[-1]), "coded": coded}
    rules = [f"{code}={written(value)}" for code, value in enumerate(points, 1)]
    if values[-1] > span.high and counts[-1] > 0.005 * counts.sum():
        remedy = Remedy(f"Count {coded} as {span}", {"recode": (*settings.recode, *rules)})
        text += "Does the file number the options from 1?"
        raise InputError("coded_from_one", text, remedies=[remedy], asks="missing", **fields)
    text += "If the file numbers the options {coded}, every sum is too high: use {rules:options}."
    doubt = caution("coded_from_one", text, rules=["recode"], **fields)
    return [doubt] if counts[0] >= 20 else []


def lowest_value(scale: Scale, settings: ScoreSettings) -> Iterator[Finding]:
    """Labels have no numbers of their own, and a manual may count them from 0 or from 1."""
    if not scale.worded or settings.scale or scale.values[0] != 1:
        return
    low, high, n = scale.labels[0], scale.labels[-1], len(scale.labels)
    ends = [label_key(low), label_key(high)]
    if not settings.labels and any(end.startswith(CLINICAL_ENDS) for end in ends):
        raise InputError(
            "count_from",
            "The answers run from {low:name} to {high:name}. Such scales usually count from 0, "
            "and their cut-offs depend on it. What should {low:name} add to a sum?",
            remedies=[
                Remedy(f"Count from {k} to {k + n - 1}", {"scale": (f"{k}..{k + n - 1}",)})
                for k in (0, 1)
            ],
            low=low,
            high=high,
        )
    if ends[0].startswith(_NOTHING + CLINICAL_ENDS):
        text = (
            "Sums count {low:name} as 1. If the scale's manual counts it as 0, give the range "
            "0..{top} in the key."
        )
        yield note("counted_from_one", text, low=low, top=n - 1)
