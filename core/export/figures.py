"""Figures as files."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from .. import progress
from ..findings import Finding
from ..plots.registry import Plot
from ..plots.view import WHOLE, View


class Drawing(NamedTuple):
    stem: str  # of the figure's file
    plot: Plot[Any]
    result: Any
    view: View = WHOLE


def drawn(
    drawings: Iterable[Drawing], formats: Sequence[str]
) -> tuple[dict[str, bytes], list[Finding]]:
    """Every figure that applies, in each format, and a note if a font is missing."""
    from ..plots.style import figure_bytes  # matplotlib is slow to import

    wanted = [drawing for drawing in drawings if drawing.plot.applies(drawing.result)]
    files, note = {}, None
    for done, (stem, plot, result, view) in enumerate(wanted):
        progress.report("Drawing the figures", done / len(wanted))
        for format in dict.fromkeys(formats):
            # Drawn afresh, since saving nudges the layout and the bytes would depend on the order.
            figure = plot.draw(result, view)
            files[f"{stem}.{format}"] = figure_bytes(figure, format)
            note = note or figure.font_note()
    return files, [note] if note else []
