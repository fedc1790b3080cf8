"""The command that makes a result again, spelled so that cmd, PowerShell and sh all read it alike.

Double quotes are the only quoting that the three share. Inside them, each still acts on a few
characters, and no escape suits them all. So such a character is written as its code point, as in
{U+0024} for a dollar sign, and the command reads that back.
"""

import re
from collections.abc import Iterable, Sequence

from ..settings.option import Options

_CODE_POINT = r"\{U\+(0[0-9A-F]{3}|20[0-9A-F]{2})\}"
_ACTIVE = rf'["$`%!“”„\x00-\x1f\x7f]|\\(?=\\|$)|\\(?=["$`])|(?={_CODE_POINT})\{{'


def command_line(command: str, files: Sequence[str], settings: Options) -> str:
    names = [f"./{name}" if name.startswith("-") else name for name in files]
    return shell_line(["likertnorms", command, *names, "--out", "results", *settings.arguments()])


def shell_line(words: Iterable[str]) -> str:
    return " ".join(map(_quoted, words))


def as_typed(word: str) -> str:
    """An argument with its code points turned back into characters."""
    return re.sub(_CODE_POINT, lambda found: chr(int(found[1], 16)), word)


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w./=:+-]+", word, re.ASCII):
        return word
    option = re.match(r"(--[a-z-]+=)?", word)
    start = option.end() if option else 0
    value = re.sub(_ACTIVE, lambda found: f"{{U+{ord(found[0]):04X}}}", word[start:])
    return f'{word[:start]}"{value}"'
