"""The norms' figures, by their names in the catalogue."""

from collections.abc import Callable
from functools import partial

from htmltools import Tag, TagChild

from likertnorms.core.analysis.norms.result import Norms
from likertnorms.core.plots.norms.catalogue import NORMS_PLOTS

from ..figure import figure_server, figure_ui
from ..selection import Selection


def figure(name: str, *more: TagChild) -> Tag:
    return figure_ui(name, NORMS_PLOTS[name], *more)


def serve_figures(
    *names: str,
    norms: Callable[[], Norms | None],
    stem: Callable[[], str],
    selection: Selection | None = None,
    most: int | None = None,
) -> None:
    """Given `most`, these are figures of up to that many chosen rows, redrawn for each choice."""
    for name in names:
        plot = NORMS_PLOTS[name]
        if selection and most:
            figure_server(name, plot, norms, stem, view=partial(selection.view, most))
        else:
            figure_server(name, plot, norms, stem, selection)
