"""The one value of a page. Every control changes it, and every screen and file derives from it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields
from typing import Any

from shiny import reactive

from likertnorms.core.data.read.files import File
from likertnorms.core.findings import InputError, Remedy
from likertnorms.core.settings.option import Options

from ..wiring import Editable, S


def names_of(*groups: type[Options]) -> set[str]:
    return {field.name for group in groups for field in fields(group)}


class Analysis(Editable[S]):
    """A page's settings, with the contents of the files that they name, such as an item table."""

    def __init__(self, defaults: S) -> None:
        super().__init__(defaults)
        self._parts: list[_Part[S]] = []
        self.attachments = reactive.value[Mapping[str, tuple[File, ...]]]({}, name="attachments")
        # The settings were opened before their data, so the next files don't start afresh.
        self.awaits_data = reactive.value(False, name="awaits_data")
        # What was on show before a reload, such as the tab. The page pops each as it goes there.
        self.resumed: dict[str, str] = {}
        self.resumes = reactive.value(False, name="resumes")  # whether it came back from a reload

    def set(self, settings: Any) -> None:
        super().set(settings)
        for part in self._parts:
            part.follow(settings)
        with reactive.isolate():
            held = self.attachments()
        named = {name for value in vars(settings).values() for name in _each(value)} if held else ()
        if any(name not in named for name in held):
            self.attachments.set({name: held[name] for name in held if name in named})

    def reset(self) -> None:
        """Start afresh for a new study, privacy choices included."""
        with reactive.isolate():
            if not self.awaits_data():
                super().reset()
                self.resumed.clear()

    def attach(self, name: str, files: Sequence[File]) -> None:
        """They are held for as long as a setting has this name."""
        self.attachments.set({**self.attachments(), name: tuple(files)})

    def names(self, setting: str) -> tuple[str, ...]:
        """The names of the files that a setting gives, whether it takes one or several."""
        return _each(getattr(self(), setting))

    def attached(self, setting: str, settings: Options) -> tuple[File, ...]:
        """The files that a setting names. A saved analysis has only their names."""
        names, held = _each(value := getattr(settings, setting)), self.attachments()
        if missing := [name for name in names if name not in held]:
            rest = (
                tuple(name for name in names if name in held) if isinstance(value, tuple) else None
            )
            raise InputError(
                "attachment_needed",
                "This analysis also needs {missing:names}. Load that under {setting:options}.",
                remedies=[Remedy("Go on without it", {setting: rest})],
                missing=missing,
                setting=[setting],
            )
        return tuple(file for name in names for file in held[name])

    def only(self, names: Collection[str]) -> Editable[S]:
        """These settings, with all others at their defaults.

        A job that depends on this isn't repeated when one of the others changes.
        """
        self._parts.append(part := _Part(self, names))
        with reactive.isolate():
            part.follow(self())
        return part

    def without(self, names: Collection[str]) -> Editable[S]:
        return self.only(names_of(type(self.defaults)).difference(names))


def _each(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,) * bool(value)


class _Part(Editable[S]):
    """Changes made through a part go to the whole."""

    def __init__(self, whole: Analysis[S], names: Collection[str]) -> None:
        super().__init__(whole.defaults)
        self._whole, self._names = whole, names

    def follow(self, settings: Options) -> None:
        self.set(self.defaults.changed(**{name: getattr(settings, name) for name in self._names}))

    def change(self, **changes: Any) -> None:
        self._whole.change(**changes)

    def reset(self) -> None:
        self._whole.reset()
