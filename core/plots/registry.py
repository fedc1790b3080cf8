"""What the app, the command, the report and the library need to know about a figure."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from ..findings import InputError
from .view import View

if TYPE_CHECKING:
    from .style import Figure

Result = TypeVar("Result")


@dataclass(frozen=True)
class Plot(Generic[Result]):
    name: str  # in file names and in the library
    title: str
    explanation: str  # one line, in plain words
    alt: str
    draw: Callable[[Result, View], "Figure"]
    applies: Callable[[Result], bool] = lambda result: True


def plot_named(name: str, plots: Mapping[str, Plot[Result]], result: Result) -> Plot[Result]:
    available = [plot.name for plot in plots.values() if plot.applies(result)]
    if name not in available:
        cause = "needs another model or other data" if name in plots else "is not a figure"
        template = "{name:name} " + cause + ". This result has {available:list 30}."
        raise InputError("no_such_figure", template, name=name, available=available)
    return plots[name]


def rows_named(wanted: Sequence[str], names: list[str], noun: str) -> tuple[int, ...]:
    """The rows that a view selects, from the names that a user gives."""
    wanted = [wanted] if isinstance(wanted, str) else [str(name) for name in wanted]
    row = {name: i for i, name in enumerate(names)}
    if unknown := [name for name in wanted if name not in row]:
        template = "No {noun} is called {unknown:names or}. Names look like {like:name}."
        raise InputError("no_such_name", template, noun=noun, unknown=unknown, like=names[0])
    return tuple(row[name] for name in dict.fromkeys(wanted))
