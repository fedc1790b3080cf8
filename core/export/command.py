"""The command that makes a result again."""

import shlex
from collections.abc import Sequence

from ..settings.option import Options


def command_line(command: str, files: Sequence[str], settings: Options) -> str:
    names = [f"./{name}" if name.startswith("-") else name for name in files]
    return shlex.join(["likertnorms", command, *names, "--out", "results", *settings.arguments()])
