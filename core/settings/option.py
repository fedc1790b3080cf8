"""A setting is declared once; the command's parser and the reproducing command follow from it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import Field, dataclass, field, fields, replace
from typing import Any, ClassVar, Self

from ..findings import InputError
from ..words import listed


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str | None
    choices: Sequence[str] | None
    parse: Callable[[str], Any]

    def described(self, default: Any) -> str:
        choices = f": {listed(self.choices, most=20, last='or')}" if self.choices else ""
        return self.help + choices + (f" (default: {default})" if default else "")


def option(
    default: Any,
    help: str,
    metavar: str | None = None,
    *,
    choices: Sequence[str] | None = None,
    parse: Callable[[str], Any] = str,
) -> Any:
    """A settings field. A default of () makes an option that repeats, and False a switch."""
    return field(default=default, metadata={"option": Option(help, metavar, choices, parse)})


def flag(name: str, value: Any = None) -> str:
    """A setting as the command's users type it."""
    return "--" + name.replace("_", "-") + ("" if value is None or value is True else f"={value}")


@dataclass(frozen=True, kw_only=True)
class Options:
    """Frozen settings whose values are plain: text, numbers, switches and tuples of them."""

    command: ClassVar[str]  # the one that takes these settings, where they are a whole analysis's
    not_offered: ClassVar[frozenset[str]] = frozenset()  # inherited, but of no use to this command

    @classmethod
    def offered(cls) -> list[Field[Any]]:
        return [spec for spec in fields(cls) if spec.name not in cls.not_offered]

    def __post_init__(self) -> None:
        for spec in fields(self):
            about, value = spec.metadata["option"], getattr(self, spec.name)
            repeats = spec.default == ()
            if repeats:  # the library may give one value, or a list
                several = isinstance(value, Iterable) and not isinstance(value, str)
                given = value if several else [value]
                value = tuple(about.parse(str(one)) for one in given if one is not None)
            elif about.parse is str and not isinstance(value, bool | None):
                value = str(value)  # a data frame's column may be called 0
            object.__setattr__(self, spec.name, value)
            for one in value if repeats else [value]:
                if about.choices and one != spec.default and one not in about.choices:
                    raise InputError(
                        "not_a_choice",
                        "{setting:options} can be {choices:list 20 or}, not '{given}'.",
                        setting=[spec.name],
                        choices=about.choices,
                        given=one,
                    )

    def check_range(self, name: str, least: float, most: float, inclusive: bool = True) -> None:
        """Refuse a number that lies outside its range."""
        value = getattr(self, name)
        if value is not None and not (
            least <= value <= most if inclusive else least < value < most
        ):
            raise InputError(
                "out_of_range",
                "{setting:options} must lie between {least:,} and {most:,}, not at {value}.",
                setting=[name],
                least=least,
                most=most,
                value=value,
            )

    def changed(self, **changes: Any) -> Self:
        return replace(self, **changes)

    def arguments(self) -> list[str]:
        """The command's options for every setting that isn't at its default."""
        return arguments(
            {s.name: v for s in fields(self) if (v := getattr(self, s.name)) != s.default}
        )


def arguments(values: dict[str, Any]) -> list[str]:
    """Settings as options, joined by '=' so that a value may begin with a dash."""
    words = []
    for name, value in values.items():
        if value is True:
            words.append(flag(name))
        elif value is not None and value is not False:
            several = value if isinstance(value, tuple) else (value,)
            words += [f"{flag(name)}={one}" for one in several]
    return words
