"""An analysis's settings as a file, which holds no ratings and runs no code."""

import json
from collections.abc import Mapping
from dataclasses import asdict, fields
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from ..findings import InputError
from .option import Options

Kind = TypeVar("Kind", bound=Options)

SETTINGS_FILE = "settings.json"
SETTINGS_HELP = f"repeat the analysis in this {SETTINGS_FILE}; options given beside it win"
FORMAT_VERSION = 1
MOST_BYTES = 20_000_000


def settings_bytes(settings: Options) -> bytes:
    """Defaults are written too, so that the file means the same if a default changes."""
    saved = {
        "format_version": FORMAT_VERSION,
        "written_by": f"likertnorms {version('likertnorms')}",
        "command": settings.command,
        "settings": asdict(settings),
    }
    return (json.dumps(saved, indent=2, ensure_ascii=False) + "\n").encode(errors="replace")


def settings_from(kind: type[Kind], saved: str | Path | None, options: Mapping[str, Any]) -> Kind:
    """The options, on top of the saved settings if there are any."""
    return load_settings(saved, kind).changed(**options) if saved else kind(**options)


def load_settings(path: str | Path, kind: type[Kind]) -> Kind:
    try:
        with Path(path).open("rb") as file:
            return read_settings(file.read(MOST_BYTES + 1), kind)
    except OSError as error:
        text = "{file} can't be opened: {cause}."
        raise InputError("unopenable", text, file=str(path), cause=error.strerror) from None


def read_settings(data: bytes, kind: type[Kind]) -> Kind:
    """A setting that the file lacks has its default, and one that is unknown is an error."""
    try:
        saved = json.loads(data) if len(data) <= MOST_BYTES else None
    except (ValueError, RecursionError):
        saved = None
    if not isinstance(saved, dict):
        raise _not_settings()
    if (number := saved.get("format_version", 1)) != FORMAT_VERSION:
        raise InputError(
            "newer_settings",
            "This file has format {number:name}, and this version of likertnorms reads format "
            "{known}. Update likertnorms to open it.",
            number=str(number),
            known=FORMAT_VERSION,
        )
    if not isinstance(values := saved.get("settings"), dict):
        raise _not_settings()
    if saved.get("command") != kind.command:
        raise InputError(
            "settings_of_another_analysis",
            "This is a saved analysis of the kind {found:name}, and not {wanted:name}.",
            found=str(saved.get("command")),
            wanted=kind.command,
        )
    known = {spec.name: spec for spec in fields(kind)}
    if unknown := [name for name in values if name not in known]:
        text = "This version of likertnorms has no setting {names:names or}. Update it to go on."
        raise InputError("unknown_setting", text, names=unknown)
    for name, value in values.items():
        if not _is_valid(value, known[name].default, known[name].metadata["option"].parse):
            text = "In the saved analysis, {setting:options} can't be {value:name}."
            raise InputError("bad_setting", text, setting=[name], value=json.dumps(value))
    return kind(**values)


def _is_valid(value: Any, default: Any, parse: Any) -> bool:
    """Whether a value from JSON is of the kind that the command's option would give."""
    if default == ():
        return isinstance(value, list) and all(_is_valid(one, "", parse) for one in value)
    if value is None or isinstance(value, bool) or isinstance(default, bool):
        return type(value) is type(default)
    return isinstance(value, {int: int, float: int | float}.get(parse, str))


def _not_settings() -> InputError:
    return InputError(
        "not_settings",
        "This isn't a saved analysis. Choose the {file} that likertnorms wrote.",
        file=SETTINGS_FILE,
    )
