"""What the app, the command, the report and the library need to know about a figure."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    from .style import Figure

Result = TypeVar("Result")


@dataclass(frozen=True)
class View:
    """What is selected, as row numbers of the result's tables, and how much room there is."""

    items: tuple[int, ...] = ()
    participants: tuple[int, ...] = ()
    width: float = 7.0  # inches: a journal's two columns


WHOLE = View()


@dataclass(frozen=True)
class Plot(Generic[Result]):
    name: str  # in file names and in the library
    title: str
    explanation: str  # one line, in plain words
    alt: str
    draw: Callable[[Result, View], "Figure"]
    applies: Callable[[Result], bool] = lambda result: True
