"""Figures as files."""

from collections.abc import Iterable, Sequence
from typing import Any

from .. import progress
from ..plots.registry import WHOLE, Plot, Result, View
from ..plots.style import figure_bytes
from .outputs import Outputs

Drawing = tuple[str, Plot[Any], Any]  # a file's stem, a plot, and the result that it draws


def figure_outputs(
    plots: Iterable[Plot[Result]],
    result: Result,
    formats: Sequence[str],
    suffix: str,
    view: View = WHOLE,
) -> Outputs:
    """One result's figures, as `<name>_<suffix>.<format>`."""
    return drawn([(f"{plot.name}_{suffix}", plot, result) for plot in plots], formats, view)


def drawn(drawings: Iterable[Drawing], formats: Sequence[str], view: View = WHOLE) -> Outputs:
    """Every figure that applies, in each format, and a note if a font is missing."""
    wanted = [(stem, plot, result) for stem, plot, result in drawings if plot.applies(result)]
    files, note = {}, None
    for done, (stem, plot, result) in enumerate(wanted):
        progress.report("Drawing the figures", done / len(wanted))
        for format in dict.fromkeys(formats):
            # Drawn afresh, since saving nudges the layout and the bytes would depend on the order.
            figure = plot.draw(result, view)
            files[f"{stem}.{format}"] = figure_bytes(figure, format)
            note = note or figure.font_note()
    return Outputs(files, (note,) if note else ())
