"""The answers to attention checks. A wrong one may be anything, so none of them is questioned."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Ints
from ...settings import ScoreSettings
from ..ratings import Scale
from ..table import Codebook, Table
from ..values import NO_ANSWER, fold, matches, numbers
from .coding import Coded
from .key import Key

MOST_ANSWERS = 100  # of a check that is typed in; the rarer ones count as the last of these


@dataclass(frozen=True, eq=False)
class Checks:
    items: tuple[str, ...]
    scales: tuple[Scale, ...]  # each one's answers, which begin with the nearest item's scale
    category: Ints  # persons × checks: the place among those, or −1


def check_columns(table: Table, settings: ScoreSettings) -> list[str]:
    """The columns that --check-item names. A name, like an answer, may hold an equals sign."""
    names = []
    for check in settings.check_item:
        starts = [check[:i].strip() for i, c in enumerate(check) if c == "="] or [check]
        name = next((start for start in starts if start in table.places), starts[0])
        names.append(table.find(name, "check_item"))
    return list(dict.fromkeys(names))


def read_checks(
    table: Table, columns: Sequence[str], key: Key, coded: Coded, settings: ScoreSettings
) -> Checks:
    places = np.array([table.places[item] for item in key.items])
    scales, category = [], np.empty((len(table), len(columns)), np.int8)
    for place, column in enumerate(columns):
        nearest = coded.scales[coded.item_scale[np.abs(places - table.places[column]).argmin()]]
        scale, category[:, place] = _read_check(table, column, nearest, settings)
        scales.append(scale)
    return Checks(tuple(columns), tuple(scales), category)


def _read_check(
    table: Table, column: str, nearest: Scale, settings: ScoreSettings
) -> tuple[Scale, Ints]:
    codes, index, counts = np.unique(table.codes(column), return_inverse=True, return_counts=True)
    texts, book = table.words(codes), table.codebooks.get(column, Codebook())
    place = np.full(len(texts), -1)
    for k, label in enumerate(nearest.labels):
        place[book.matches(texts, [label])] = k
    is_blank = matches(texts, [*NO_ANSWER, *settings.missing, *book.missing])
    others = [x for x in np.argsort(-counts, kind="stable") if place[x] < 0 and not is_blank[x]]
    spelling = {fold(texts[x]): texts[x] for x in reversed(others)}
    extra = list(dict.fromkeys(spelling[fold(texts[x])] for x in others))[:MOST_ANSWERS]
    found = pd.Index(extra).get_indexer([spelling[fold(texts[x])] for x in others])
    place[others] = len(nearest.labels) + np.where(found < 0, len(extra) - 1, found)
    values = (*nearest.values, *numbers(extra).tolist())
    return Scale(values, (*nearest.labels, *extra)), np.where(is_blank, -1, place)[index]
