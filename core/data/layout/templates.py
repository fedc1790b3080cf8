"""Patterns and templates for a wide table's headers: 'Q1_*' and '{item}-{dimension}'."""

import re
from collections.abc import Collection, Sequence
from fnmatch import translate
from itertools import takewhile

from ...findings import InputError
from ..table import Table


def template_fields(template: str) -> list[str]:
    fields = re.findall(r"\{(.*?)\}", template)
    ways = (["item"], ["participant"], ["dimension", "item"], ["dimension", "participant"])
    if sorted(fields) not in ways:
        raise InputError(
            "bad_template",
            "{template:name} is no template for headers. It needs {{item}} or {{participant}}, "
            "and may have {{dimension}}, as in '{{item}}-{{dimension}}'.",
            asks="columns",
            template=template,
        )
    return fields


def header_pattern(template: str) -> re.Pattern[str]:
    pattern = ""
    pieces = re.split(r"\{(.*?)\}", template)
    for place, piece in enumerate(pieces):
        if place % 2:  # an item's name may hold the separator; a dimension's is short
            pattern += f"(?P<{piece}>.+{'?' if piece == 'dimension' else ''})"
        elif piece or place in (0, len(pieces) - 1):
            pattern += re.escape(piece)
        else:  # two names that touch part where letters meet digits
            pattern += r"(?:(?<=\D)(?=\d)|(?<=\d)(?=\D))"
    return re.compile(pattern, re.DOTALL)


def fitting(table: Table, patterns: Sequence[str]) -> list[str]:
    """The columns that are named or fit a pattern. A tool's own columns have to be named."""
    named = set(patterns)
    wild = [translate(pattern) for pattern in patterns if pattern not in table.places]
    fits = re.compile("|".join(wild) or "(?!)").match
    aside = table.unnamed | table.tool.own.keys()
    return [c for c in table.columns if c in named or (c not in aside and fits(c))]


def patterns_for(
    table: Table, columns: Sequence[str], taken: Collection[str] = ()
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The fewest patterns, and names to ignore, that choose just these columns and any `taken`."""
    alike = takewhile(lambda letters: len(set(letters)) == 1, zip(*columns, strict=False))
    shared = re.sub(r"[\d ]*$|[*?\[].*", "", "".join(letters[0] for letters in alike))
    stems = (m[0] + "*" if (m := re.match(r"\w+?_(?=\d+$)", c)) else c for c in columns)
    wanted, ways = {*columns, *taken}, []
    for patterns in ([shared + "*"], list(dict.fromkeys(stems)), columns):
        caught = dict.fromkeys(fitting(table, patterns))
        named = [column for column in columns if column not in caught]
        ways.append(((*patterns, *named), tuple(c for c in caught if c not in wanted)))
    return min(ways, key=lambda way: len(way[0]) + len(way[1]))
