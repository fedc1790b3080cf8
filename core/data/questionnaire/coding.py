"""From a battery's cells to places on its response scales."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import ceil

import numpy as np

from ...arrays import Ints
from ...findings import Finding, InputError, caution, note, phrase
from ...settings import ScoreSettings
from ..checks.scale_ends import check_ends
from ..checks.sentinel_codes import check_sentinel_codes
from ..dimension import checked_coding
from ..ratings import Scale
from ..scale.coding import MISSING, UNKNOWN, direction
from ..scale.responses import distinct_responses
from ..table import Table, combinations
from ..values import written
from .anchored import Declared
from .blocks import Block, blocks_of, name_of
from .key import Key
from .keying import MOST_PEOPLE, item_counts
from .ranges import (
    check_coded_as_declared,
    check_ends_agree,
    lowest_value,
    numeric_counts,
    one_response_scale,
)

# Each person has a threshold between every two categories of every response scale.
MOST_CATEGORIES = 15
MOST_RESPONSE_SCALES = 8


@dataclass(frozen=True)
class Coded:
    """Some items' answers."""

    scales: tuple[Scale, ...]  # the one with the most items first
    item_scale: Ints  # each item's place among those
    category: Ints  # persons × items: the place on the item's scale, MISSING or UNKNOWN
    left_out: Counter[str]  # cells, by reason
    notes: tuple[Finding, ...]


def code_items(table: Table, key: Key, settings: ScoreSettings, saved: Declared) -> Coded:
    blocks = blocks_of(table, key, settings, saved)
    parts = [_code_block(table, block, key, settings) for block in blocks]
    check_ends_agree(blocks, found := [part.scales[0] for part in parts], settings)
    scales, of_block = _distinct(found, blocks)
    item_scale = np.empty(len(key.items), int)
    category = np.empty((len(table), len(key.items)), np.int8)
    for block, part, place in zip(blocks, parts, of_block, strict=True):
        own = np.flatnonzero(np.isin(key.items, block.key.items))
        item_scale[own], category[:, own] = place, part.category
    shared = [x for x in parts[0].notes if all(x in part.notes for part in parts)]
    own_notes = [
        block.about(x)
        for block, part in zip(blocks, parts, strict=True)
        for x in part.notes
        if x not in shared and x.code != "unused_code"  # it was used in another block
    ]
    notes = (*shared, *own_notes, *_battery_notes(scales, item_scale, key))
    return Coded(scales, item_scale, category, sum((x.left_out for x in parts), Counter()), notes)


def _code_block(table: Table, block: Block, key: Key, whole: ScoreSettings) -> Coded:
    own, notes = block.settings, []
    with block.asking(whole):
        responses = distinct_responses(table, block.key.items, own)
        values, counts = numeric_counts(responses, block.key)
        if len(values) > 1 and own.scale and not own.labels:
            notes += check_coded_as_declared(values, counts.sum(axis=0), own)
    # Before any other question: beside items from 1 to 5, a 0 or a 10 would look like a code.
    if 1 < len(values) <= 2 * MOST_CATEGORIES and not (own.scale or own.labels):
        seen = Scale(tuple(values.tolist()), tuple(map(written, values)))
        tuple(one_response_scale(seen, counts, block, key, whole))
    with block.asking(whole):
        coding = checked_coding(responses)
        scale, category = coding.scale, coding.category[responses.cells]
        _check_size(len(scale.values))
    counts = item_counts(np.maximum(category, MISSING), len(scale.values))
    notes += one_response_scale(scale, counts, block, key, whole)
    with block.asking(whole):
        if block.key.reverse.any():
            check_ends(scale, counts, own)
        if not (own.scale or own.labels):
            _check_no_codes(scale, category, block)
        notes += [*coding.notes, *direction(scale, phrase("")), *lowest_value(scale, own)]
    places = np.zeros(len(block.key.items), int)
    return Coded((scale,), places, category, Counter(coding.left_out), tuple(notes))


def _check_no_codes(scale: Scale, category: Ints, block: Block) -> None:
    """A person's answers to one scale's plain items should agree, as should its reversed ones."""
    category, key = category[:: ceil(len(category) / MOST_PEOPLE)], block.key
    person, item = np.nonzero(category >= 0)
    sets = combinations([person, key.scale[item], key.reverse[item].astype(int)])
    company = phrase("the person's answers to like items")
    check_sentinel_codes(scale, category[person, item], sets, company, block.settings)


def _check_size(n_categories: int) -> None:
    if n_categories > MOST_CATEGORIES:
        raise InputError(
            "too_many_categories",
            "The response scale has {n} categories. Each person gets a threshold "
            "between every two, so the limit is {most}. Group the values into 7 or so.",
            n=n_categories,
            most=MOST_CATEGORIES,
        )


def _distinct(
    scales: Sequence[Scale], blocks: Sequence[Block]
) -> tuple[tuple[Scale, ...], list[int]]:
    """The response scales and each block's. Equal numbers are one, as they are in a CSV file."""
    bare = [replace(scale, anchors=()) for scale in scales]
    sizes = Counter[Scale]()
    for scale, block in zip(bare, blocks, strict=True):
        sizes[scale] += len(block.key.items)
    order = [scale for scale, _ in sizes.most_common()]
    if len(order) > MOST_RESPONSE_SCALES:
        raise InputError(
            "too_many_response_scales",
            "The items are on {n} different response scales, and the limit is {most}. Score the "
            "battery in parts, or give items that had the same options one range in the key.",
            n=len(order),
            most=MOST_RESPONSE_SCALES,
        )
    alike = [{x for x, b in zip(scales, bare, strict=True) if b == one} for one in order]
    kept = [own.pop() if len(own) == 1 else one for own, one in zip(alike, order, strict=True)]
    return tuple(kept), [order.index(scale) for scale in bare]


def span_text(scale: Scale) -> str:
    """Such as '1 to 5', or '0 (Never) to 4 (Always)'."""
    ends = [(written(scale.values[end]), scale.labels[end]) for end in (0, -1)]
    return " to ".join(f"{value} ({label})" if scale.worded else value for value, label in ends)


def _battery_notes(scales: Sequence[Scale], item_scale: Ints, key: Key) -> list[Finding]:
    if len(scales) == 1:
        return []
    each = [
        phrase(
            "{span} for {names:list}",
            span=span_text(scale),
            names=name_of(np.array(key.items)[item_scale == place].tolist(), key).split("+"),
        )
        for place, scale in enumerate(scales)
    ]
    clauses = reduce(lambda a, b: phrase("{a}; {b}", a=a, b=b), each)
    text = "There are {n} response scales, and each person has thresholds for each: {each}."
    notes = [note("response_scales", text, n=len(scales), each=clauses)]
    mixed = [x for j, x in enumerate(key.scales) if len(set(item_scale[key.scale == j])) > 1]
    text = "The items of {scales:list} are on different response scales, which sums and means mix."
    return notes + ([caution("scale_mixes_ranges", text, scales=mixed)] if mixed else [])


def count_unknown(category: Ints) -> Ints:
    """Each person's number of "I don't know"."""
    return np.count_nonzero(category == UNKNOWN, axis=1)
