"""Proposals for a table whose header doesn't say how it is laid out. The user decides."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...findings import Remedy
from ...words import counted, quoted
from ..table import Table, named
from .blocks import blocks_of, stems_of
from .contents import contents, is_distinct
from .headings import columns_named_for
from .templates import fitting, header_pattern, patterns_for

LONG = {"wide": (), "raters": (), "columns": (), "ignore": ()}
NO_ROLES = {"item": (), "rating": (), "dimension": None, "time": None}
MOST_OFFERS = 8  # of blocks
MOST_DIMENSIONS = 12  # that headers are taken to name
# Fewer columns on more rows are a long table's, if their numbers of values differ much.
FEW_COLUMNS, MANY_ROWS = 10, 200


def wide_remedies(table: Table) -> Iterator[Remedy]:
    """The ways that the table could be wide, the likeliest first."""
    if not (families := blocks_of(table)):
        return
    best = set(families[0][0])
    others = [c for c in table.columns if c not in best and c not in table.unnamed][:200]
    names = [c for tier in columns_named_for(others, "item") for c in tier if is_distinct(table, c)]
    ids = [c for tier in columns_named_for(others, "participant") for c in tier]
    if ids and not any(2 * len(table.distinct(c)) > len(table) for c in ids):
        return  # a participant has many rows
    if not (ids or names or _alike(table, families[0][0])):
        return
    ways = [("item", "wide", "participant")]
    if not (table.tool.name or ids) and (others or table.unnamed):
        ways.insert(not names, ("participant", "raters", "item"))
    for way, setting, row in ways:
        offers = [
            o for blocks in families for o in _offers(table, blocks, way, ids[:1] + names[:1])
        ]
        for text, patterns, change in offers[:MOST_OFFERS]:
            change = {**LONG, **NO_ROLES, "participant": None, setting: patterns, **change}
            yield Remedy(f"A row per {row}; {text}", change)


def _offers(
    table: Table, blocks: list[list[str]], way: str, taken: list[str]
) -> list[tuple[str, tuple[str, ...], dict[str, Any]]]:
    """Each offer's words, patterns and other settings, for one set of responses."""
    offers: list[tuple[str, tuple[str, ...], dict[str, Any]]] = []
    for block in blocks:
        patterns, ignore = patterns_for(table, block, taken)
        text = (
            f"{counted(len(block), 'column')} ({quoted(block[0])} to {quoted(block[-1])}) are "
            f"{way}s"
        )
        if (title := table.titles.get(block[0], block[0])) not in block[0].replace(" [", " - "):
            text += f", such as {quoted(title)}"
        chosen = set(block)
        if block is blocks[0] and (rest := [c for c in blocks[-1] if c not in chosen]):
            text += f", without {named(rest, 3)}"
        offers.append((text, patterns, {"ignore": ignore}))
    for block in sorted(blocks, key=len, reverse=True)[:2]:
        for template, dimensions, heads in _templates(block, way):
            fits, wanted = header_pattern(template).fullmatch, {*block, *taken}
            ignore = tuple(c for c in fitting(table, ["*"]) if fits(c) and c not in wanted)
            text = f"each header names its {way} and a dimension ({', '.join(dimensions)})"
            # In fruit_1 and tool_1 the number needn't be one item, unless the titles say so.
            only_count = way == "item" and {h.lstrip("0") for h in heads} == {
                str(n + 1) for n in range(len(heads))
            }
            words = {table.titles.get(c, c).rpartition(" - ")[2] for c in block}
            place = len(offers) if only_count and len(words) > len(heads) else 0
            offers.insert(place, (text, (), {"columns": (template,), "ignore": ignore}))
            return offers
    return offers


def _alike(table: Table, columns: Sequence[str]) -> bool:
    if len(columns) >= FEW_COLUMNS or len(table) < MANY_ROWS or stems_of(table, columns):
        return True
    sizes = [n for column in columns if (n := len(contents(table, column))) > 1]
    return max(sizes, default=0) <= 2 * min(sizes, default=0)


def _templates(columns: Sequence[str], way: str) -> Iterator[tuple[str, list[str], list[str]]]:
    """Templates under which the headers cross a few dimensions with more items or raters."""
    for between in ("-", "_", ".", " ", ":", ""):
        for template in (f"{{{way}}}{between}{{dimension}}", f"{{dimension}}{between}{{{way}}}"):
            if not (fits := header_pattern(template).fullmatch)(columns[0]):
                continue
            found = map(fits, columns)
            pairs = {(f["dimension"].strip(), f[way].strip()): None for f in found if f}
            dimensions = list(dict.fromkeys(dimension for dimension, _ in pairs))
            n = len(heads := list(dict.fromkeys(head for _, head in pairs)))
            crossed = len(pairs) == len(columns) == n * len(dimensions)
            if (
                crossed
                and 2 <= len(dimensions) <= min(n, MOST_DIMENSIONS)
                and not dimensions[0].isdigit()
            ):
                yield template, dimensions, heads
