"""Patterns and templates for a wide table's headers: 'Q1_*' and '{item}-{dimension}'."""

import re
from fnmatch import fnmatchcase

from ...findings import InputError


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


def fits_pattern(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)
