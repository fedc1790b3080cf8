"""Proposals for a table whose header doesn't say how it is laid out. The user decides."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile

import pandas as pd

from ...findings import Remedy
from ...words import counted, quoted
from ..table import Table
from .columns import answer_columns, is_distinct
from .headings import columns_named_for
from .templates import fits_pattern, header_pattern

LONG = {"wide": None, "raters": None, "columns": None, "ignore": ()}
NO_ROLES = {"item": (), "rating": (), "dimension": None, "time": None}


def wide_remedies(table: Table) -> Iterator[Remedy]:
    answers = answer_columns(table)
    if len(answers) < 2 or not _alike(table, answers):
        return
    skipped = set(answers) | table.unnamed
    others = [c for c in table.columns if c not in skipped][:200]
    names = [c for tier in columns_named_for(others, "item") for c in tier if is_distinct(table, c)]
    ids = [c for tier in columns_named_for(others, "participant") for c in tier]
    if ids and not any(2 * len(table.distinct(c)) > len(table) for c in ids):
        return  # a participant has many rows
    ways = [("item", "wide", "participant"), ("participant", "raters", "item")]
    for way, setting, row in ways[::-1] if names else ways:
        if way == "participant" and (table.titles or ids or not (others or table.unnamed)):
            continue
        clear = {**LONG, **NO_ROLES, "participant": None}
        for template, dimensions in _templates(answers, way):
            fitting = header_pattern(template).fullmatch
            yield Remedy(
                f"A row per {row}; each header names {'an' if way == 'item' else 'a'} {way} and "
                f"a dimension ({', '.join(dimensions)})",
                {**clear, "columns": template, "ignore": tuple(filter(fitting, others))},
            )
        for pattern, columns in _patterns(answers):
            ignore = tuple(
                c for c in others if fits_pattern(c, pattern) and c not in ids[:1] + names[:1]
            )
            yield Remedy(
                f"A row per {row}; {counted(len(columns), 'column')} "
                f"({quoted(columns[0])} to {quoted(columns[-1])}) are {way}s",
                {**clear, setting: pattern, "ignore": ignore},
            )


def _alike(table: Table, columns: Sequence[str]) -> bool:
    """Items share a scale. A long table's few columns of small numbers each have their own."""
    if len(columns) >= 10 or len(table) < 200:
        return True
    sizes = [len(pd.unique(table.codes(column))) for column in columns]
    return max(sizes) <= 2 * min(sizes)


def _patterns(columns: Sequence[str]) -> Iterator[tuple[str, Sequence[str]]]:
    """A pattern for all the columns, and one for each question if there are a few."""
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*columns, strict=False))
    stem = re.sub(r"[\d ]*$|[*?\[].*", "", "".join(letters[0] for letters in shared))
    yield stem + "*", columns
    stems = Counter(found[0] for c in columns if (found := re.match(r"\w+?_(?=\d+$)", c)))
    if len(stems) <= 4:
        for one, n in stems.items():
            if 2 <= n < len(columns):
                yield one + "*", [c for c in columns if c.startswith(one)]


def _templates(columns: Sequence[str], way: str) -> Iterator[tuple[str, list[str]]]:
    """Templates under which the headers cross a few dimensions with more items or raters."""
    for between in ("-", "_", ".", " ", ":", ""):
        for template in (f"{{{way}}}{between}{{dimension}}", f"{{dimension}}{between}{{{way}}}"):
            if not (fits := header_pattern(template).fullmatch)(columns[0]):
                continue
            found = map(fits, columns)
            pairs = {(f["dimension"].strip(), f[way].strip()): None for f in found if f}
            dimensions = list(dict.fromkeys(dimension for dimension, _ in pairs))
            n = len({head for _, head in pairs})
            crossed = len(pairs) == len(columns) == n * len(dimensions)
            if crossed and 2 <= len(dimensions) <= min(n, 12) and not dimensions[0].isdigit():
                yield template, dimensions
                return
