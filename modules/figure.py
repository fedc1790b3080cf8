"""A figure's card: drawn in a child process to fit its width, and only while it is on show."""

from base64 import b64encode
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from htmltools import Tag, TagChild, tags
from shiny import Inputs, Outputs, Session, module, reactive

from likertnorms.core.plots.registry import Plot
from likertnorms.core.plots.style import Figure, Points, figure_bytes
from likertnorms.core.plots.view import View
from likertnorms.core.settings.results import FIGURE_FORMATS

from .background import Job, JobCache
from .download import Content, Name, download_route
from .selection import Selection
from .widgets import card
from .wiring import attempt, render_json
from .wording import worded

Draw = Callable[[Any, View], Figure]
CSS_DPI = 96
NOT_DRAWN = 0xFFFF  # a point's place is two 16-bit shares of the image; this marks one with none


def screen_image(draw: Draw, result: Any, view: View, density: float) -> dict[str, Any]:
    """The image, and where in it each item or rater lies, for www/figure.js."""
    figure = draw(result, view)
    image = figure_bytes(figure, "png", dpi=round(CSS_DPI * density))
    note = figure.font_note()
    return {
        "src": "data:image/png;base64," + b64encode(image).decode(),
        "shape": (figure.get_size_inches() * CSS_DPI).round().tolist(),
        "layers": [_layer(figure, points) for points in figure.clickable],
        "note": note and worded(note),
    }


def _layer(figure: Figure, points: Points) -> dict[str, str]:
    pixels = points.axes.transData.transform(np.column_stack([points.x, points.y]))
    low, high = points.axes.bbox.padded(1).get_points()
    inside = ((pixels >= low) & (pixels <= high)).all(axis=1, keepdims=True)
    packed = np.where(inside, pixels / figure.bbox.size * (NOT_DRAWN - 1), NOT_DRAWN)
    return {"kind": points.kind, "xy": b64encode(packed.astype("<u2").tobytes()).decode()}


def figure_file(draw: Draw, result: Any, view: View, format: str) -> bytes:
    return figure_bytes(draw(result, view), format)


def figure_download(
    plot: Plot[Any],
    result: Callable[[], Any],
    suffix: Callable[[], str] | None,
    view: Callable[[], View],
    format: str,
) -> tuple[Name, Content]:
    return (
        lambda: f"{plot.name}_{suffix()}.{format}" if suffix else f"{plot.name}.{format}",
        lambda: partial(figure_file, plot.draw, result(), view(), format),
    )


@module.ui
def figure_ui(plot: Plot[Any], *more: TagChild) -> Tag:
    """`more` goes under the image."""
    links = [
        tags.a(
            name.upper(),
            download="",
            data_format=name,
            aria_label=f"{plot.title} as {name.upper()}",
        )
        for name in FIGURE_FORMATS
    ]
    image = tags.div(id=module.resolve_id("image"), class_="figure-output", data_alt=plot.alt)
    formats = tags.div(*links, class_="formats")
    whole = card(plot.title, image, *more, explanation=plot.explanation, corner=formats)
    return whole.add_class("figure-panel")


@module.server
def figure_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    plot: Plot[Any],
    result: Callable[[], Any],
    suffix: Callable[[], str] | None = None,
    selection: Selection | None = None,
    view: Callable[[], View] = View,
) -> None:
    """Show `plot` of `result()`, redrawn for each `view()`, or with a selection laid over it.

    The card is hidden if the result is None, or one that the plot doesn't apply to.
    """

    def applies() -> bool:
        return result() is not None and bool(plot.applies(result()))

    @reactive.calc
    def call() -> partial[dict[str, Any]] | None:
        pixels, density = input.image_size()
        if not pixels or not applies():
            return None
        fitted = replace(view(), width=min(max(pixels, 240), 1600) / CSS_DPI)
        return partial(screen_image, plot.draw, result(), fitted, min(max(density, 1), 2))

    job = Job(call, JobCache(keep=4, brief=True))

    marked = selection.view if selection else view
    links = {
        format: download_route(
            session, format, *figure_download(plot, result, suffix, marked, format)
        )
        for format in FIGURE_FORMATS
    }

    @render_json
    def image() -> dict[str, Any]:
        if (shown := attempt(applies)) in (None, False):
            return {"state": "waiting" if shown is None else "absent"}
        if error := job.error():
            return {"state": "failed", "note": worded(error)}
        # While only the size changes, the old image may stay.
        subject = f"{id(result())} {hash(view())}"
        if (drawn := job.value()) is None:
            return {"state": "drawing", "subject": subject}
        link = selection and {"id": selection.id, "kind": selection.kind}
        return drawn | {"state": "drawn", "subject": subject, "links": links, "selection": link}


def figures_ui(plots: Iterable[Plot[Any]]) -> list[Tag]:
    return [figure_ui(plot.name, plot) for plot in plots]


def figures_server(plots: Iterable[Plot[Any]], *given: Any, **more: Any) -> None:
    """`figure_server` for each, under its own name."""
    for plot in plots:
        figure_server(plot.name, plot, *given, **more)
