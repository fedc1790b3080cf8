"""Blocks: the columns of a wide table that share a set of responses and, if any, a question's stem.

Values decide what belongs together. A column's name only orders the offers, or prompts a question.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, takewhile

import numpy as np

from ..scale.known_labels import known_order
from ..table import Table
from .contents import contents, is_distinct, like_responses
from .headings import BACKGROUND, ONLY_AN_ID, SUMMARY, bare_name, columns_named_for

LEAST_SHARED = 0.5  # of a column's labels, for it to join the columns that have them
STEMMED_SHARE = 0.6  # of the columns with one set of responses, for their stems to count
MOST_VALUES_THAT_RANK = 5  # a block of 2 values is less likely the ratings than one of 5
YOUNGEST = 10  # a column called 'age' with lower numbers holds ratings of that word
# What a question's columns have in common: text before an item, after it, or around quotation marks
TITLE_STEMS = (r"(.+?)(?: [-–—] |: ).+", r".+ [-–—] (.+)", r"(.+?)[\"“„«‘].+[\"”“»’].*")
OPENING = r"((?:\S+ ){3}).+"
NAME_STEMS = (r"(.*\D)\d+[\W_]*(?i:r|rev)?", r"\d+(\D.*)")


def answer_columns(table: Table) -> list[str]:
    """The columns that hold small numbers, well-known labels, or labels that others share."""
    found = {
        column
        for family in _families(table)
        for column in family
        if like_responses(table, column) or _is_block(table, family)
    }
    return [column for column in table.columns if column in found]


def blocks_of(table: Table) -> list[list[list[str]]]:
    """For each set of responses, the likeliest first, the ways of choosing its columns."""

    def rank(ways: list[list[str]]) -> int:
        n_values = max(len(contents(table, column)) for column in ways[0])
        return len(ways[0]) * (min(n_values, MOST_VALUES_THAT_RANK) - 1)

    families = [family for family in _families(table) if _is_block(table, family)]
    return sorted(filter(None, (_ways(table, one) for one in families)), key=rank, reverse=True)


def _is_block(table: Table, columns: Sequence[str]) -> bool:
    held = [contents(table, column) for column in columns]
    values = frozenset[float | str]().union(*(one.numbers | one.labels for one in held))
    return len(columns) > 1 and len(values) > 1


def _families(table: Table) -> list[list[str]]:
    """The columns that could hold responses, sorted by the set that those come from."""
    free = [c for c in table.columns if c not in table.unnamed and c not in table.tool.own]
    # A 'judge' may be an item, but not with a different number in every row.
    ids = {c for tier in columns_named_for(free[:2], "participant") for c in tier}
    ids = {c for c in ids if is_distinct(table, c)}
    held = {
        c: contents(table, c)
        for c in free
        if c not in ids and not ONLY_AN_ID.fullmatch(bare_name(c))
    }
    points, sliders = ([c for c in held if held[c].kind == kind] for kind in ("points", "slider"))
    # Small numbers fit on a slider too, as where everyone put an item near zero.
    stems = set(stems_of(table, sliders).values()) if len(sliders) > 2 else set()
    low = {c for c, stem in stems_of(table, points + sliders).items() if stem in stems}
    low = set(points) if len(sliders) > len(points) else low.intersection(points)
    families = [[c for c in points if c not in low], [*sliders, *low]]
    labels = [{label for c in family for label in held[c].labels} for family in families]
    for column in sorted(
        (c for c in held if held[c].kind == "labels"), key=lambda c: -len(held[c])
    ):
        own = held[column].labels
        for family, known in zip(families, labels, strict=True):
            if len(own & known) >= LEAST_SHARED * len(own) or (known and known_order(own | known)):
                family.append(column)
                known |= own
                break
        else:
            families.append([column])
            labels.append(set(own))
    return [sorted(family, key=table.places.__getitem__) for family in families if family]


def stems_of(table: Table, columns: Sequence[str]) -> dict[str, str]:
    """The stem that each column shares with most others, if any. A title's outranks a name's."""
    stems: dict[str, str] = {}
    names = dict(zip(columns, columns, strict=True))
    for texts, patterns, least in (
        (table.titles, TITLE_STEMS, 2),
        (table.titles, (OPENING,), max(2, STEMMED_SHARE * len(columns))),
        (names, NAME_STEMS, 2),
    ):
        own = {
            c: {m[1] for p in patterns if (m := re.fullmatch(p, texts[c][:1000], re.DOTALL))}
            for c in columns
            if c in texts and c not in stems
        }
        counts = Counter(chain.from_iterable(own.values()))
        for column, found in own.items():
            if found and counts[best := max(sorted(found), key=counts.__getitem__)] >= least:
                stems[column] = best
    return stems


def _ways(table: Table, family: list[str]) -> list[list[str]]:
    stems = stems_of(table, family)
    questions = defaultdict[str, list[str]](list)
    for column, stem in stems.items():
        questions[stem].append(column)
    each = sorted(questions.values(), key=len, reverse=True)
    if len(stems) < STEMMED_SHARE * len(family):
        first = family
    elif each[0][0] in table.titles:  # the file itself says that these are different questions
        first = each[0]
    else:
        first = [c for c in family if c in stems and 2 * len(questions[stems[c]]) >= len(each[0])]
    unlikely = {c for c, is_likely in doubtful_columns(table, first).items() if not is_likely}
    ways = [[c for c in first if c not in unlikely], *each[:4], [c for c in family if c in stems]]
    distinct = dict.fromkeys(map(tuple, [*ways, family]))
    return [list(way) for way in distinct if _is_block(table, way)]


def doubtful_columns(table: Table, columns: Sequence[str]) -> dict[str, bool]:
    """Columns that may be a total or a fact about the rater, and whether they are likelier ratings.

    'Total' and 'group' may be rated words, so such a name counts only at either end of the columns,
    or where the values are few. An item that everyone rated alike is doubted only if it shares no
    stem, and no other column has its value.
    """
    held = {column: contents(table, column) for column in columns}
    if not any(one.numbers for one in held.values()):
        return {}

    def name(column: str) -> str:
        return bare_name(table.titles.get(column, column))

    def is_named(column: str) -> bool:
        return bool(BACKGROUND.fullmatch(name(column)) or SUMMARY.fullmatch(name(column)))

    ends = {*takewhile(is_named, columns), *takewhile(is_named, reversed(columns))}
    are_varied = len(columns) >= 4 and np.median([len(one) for one in held.values()]) > 2
    shared = Counter(value for one in held.values() for value in one.numbers)
    found, constant = {}, []
    for column, one in held.items():
        is_narrow, low = are_varied and len(one) <= 2, min(one.numbers, default=1)
        is_code = is_narrow and low <= 1  # as for yes and no, or two genders
        if column in ends:
            found[column] = not (is_code or (name(column).endswith("age") and low >= YOUNGEST))
        elif is_code and is_named(column):
            found[column] = True
        elif is_narrow and one.numbers == {low} and shared[low] == 1 and table.codes(column).all():
            found[column] = low != 0
            constant.append(column)
    stems = stems_of(table, columns) if constant else {}
    return {c: is_likely for c, is_likely in found.items() if not (c in constant and c in stems)}
