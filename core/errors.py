"""What can go wrong, in words meant for the user."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Remedy:
    """A change of settings that answers an error: a button in the app, options in the command."""

    label: str
    change: Mapping[str, Any]


class UserError(Exception):
    """A failure whose message says what happened and what to do next."""

    def __init__(self, message: str, remedies: Sequence[Remedy] = (), asks: str | None = None):
        super().__init__(message)
        self.remedies = tuple(remedies)
        self.asks = asks  # the setting that the user must supply, where no remedy can guess it
        for remedy in remedies:  # for the library's users, who see only the exception
            keywords = ", ".join(f"{name}={value!r}" for name, value in remedy.change.items())
            self.add_note(f"{remedy.label}: {keywords}")


class InputError(UserError, ValueError):
    """The data or the settings can't be used as they are."""


class FitError(UserError, RuntimeError):
    """The model didn't converge, so there is no result."""
