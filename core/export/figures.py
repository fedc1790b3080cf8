"""Figures as files."""

from collections.abc import Iterable, Sequence

from ..plots.registry import WHOLE, Plot, Result, View
from ..plots.style import figure_bytes
from ..progress import report
from .outputs import Outputs


def figure_outputs(
    plots: Iterable[Plot[Result]],
    result: Result,
    formats: Sequence[str],
    suffix: str = "",
    view: View = WHOLE,
) -> Outputs:
    """Every figure that applies, as `<name>_<suffix>.<format>`, and a note if a font is missing."""
    files, notes = {}, []
    wanted = [plot for plot in plots if formats and plot.applies(result)]
    for done, plot in enumerate(wanted):
        report("Drawing the figures", done / len(wanted))
        stem = f"{plot.name}_{suffix}" if suffix else plot.name
        for format in formats:
            # Drawn afresh, since saving nudges the layout and the bytes would depend on the order.
            figure = plot.draw(result, view)
            files[f"{stem}.{format}"] = figure_bytes(figure, format)
        if note := figure.font_note():
            notes.append(note)
    return Outputs(files, tuple(notes[:1]))


def figure_files(
    plots: Iterable[Plot[Result]],
    result: Result,
    formats: Sequence[str],
    suffix: str = "",
    view: View = WHOLE,
) -> dict[str, bytes]:
    return dict(figure_outputs(plots, result, formats, suffix, view).files)
