"""Options with a name in front, as in --missing=valence=9."""

from collections.abc import Collection, Sequence
from difflib import get_close_matches

from ...findings import InputError, Remedy
from ...settings.reading import Reading
from ...words import quoted
from ..table import Table
from ..values import fold, number


def check_prefixes(table: Table, dimensions: Sequence[str], settings: Reading) -> None:
    """With a wrong name in front, a code would match no answer and leave it among the ratings."""
    roles = [getattr(settings, role, None) or () for role in ("group", "slope", "time")]
    properties = [c for given in roles for c in ([given] if isinstance(given, str) else given)]
    properties += getattr(settings, "modelled_columns", ())
    spellings = {fold(name): name for name in dimensions}
    for setting in ("missing", "unknown", "recode", "scale", "labels"):
        known = [*dimensions, *(properties if setting == "missing" else ())]
        given: tuple[str, ...] = getattr(settings, setting)
        for option in given:
            name, equals, value = option.partition("=")
            has_name = equals and (setting != "recode" or "=" in value)
            if not has_name or option.startswith(tuple(f"{one}=" for one in known)):
                continue
            # An answer may hold an equals sign too: '6 = not applicable'.
            if close := get_close_matches(fold(name), spellings, 1, 0.75):
                label, mended = (
                    f"It is for {quoted(spellings[close[0]])}",
                    f"{spellings[close[0]]}={value}",
                )
            elif setting == "scale" or (name in table.places and number(name) is None):
                label, mended = "It is for all the ratings", value
            else:
                continue
            raise InputError(
                "no_such_dimension",
                "{setting:options} has {given:name}, but there is no dimension {dimension:name}.",
                remedies=[
                    Remedy(label, {setting: tuple(mended if o == option else o for o in given)})
                ],
                asks=setting,
                setting=[setting],
                given=option,
                dimension=name,
            )


def for_dimension(options: Sequence[str], name: str, names: Collection[str]) -> list[str]:
    """The options that apply to one dimension: those for all, then its own, given as NAME=VALUE."""
    general = [o for o in options if not any(o.startswith(f"{other}=") for other in names)]
    return general + [o.removeprefix(f"{name}=") for o in options if o.startswith(f"{name}=")]


def with_option(options: Sequence[str], prefix: str, value: str) -> tuple[str, ...]:
    """Scales or labels, with a new one for the dimension with this prefix, or for the only one."""
    others = [option for option in options if prefix and not option.startswith(prefix)]
    return (*others, prefix + value) if value else tuple(others)
