"""The Correlations tab: the dimensions against each other, and against joined item tables."""

from functools import partial

import pandas as pd
from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.analysis.norms.correlations import (
    Correlations,
    Pair,
    comparable_notes,
    correlate,
)
from likertnorms.core.export.norms.codebook import CORRELATION_COLUMNS
from likertnorms.core.export.norms.files import correlations_file
from likertnorms.core.plots.norms.extended import MATRIX, PAIR

from ..download import download_ui, serve_file
from ..figure import figure_server, figure_ui
from ..form import Form, field, fields, render_form
from ..job_card import job_server, job_ui
from ..review.attachments import attachment_server, attachment_ui
from ..selection import Selection
from ..table import table_server, table_ui
from ..widgets import SMALL, card, grid, notes
from ..wiring import ready
from .results import Results


@module.ui
def correlations_ui(finder: Tag) -> TagList:
    joining = card(
        "Join a table of items",
        attachment_ui("tables", "item_table"),
        ui.output_ui("joined"),
        explanation="A row per item: words for your IDs, features such as frequency, or published "
        "norms. Its columns go into the item norms, and its numbers are correlated with them.",
    )
    download = download_ui("file", "Download the correlations", SMALL)
    table = card("Correlations", table_ui("table", "correlations"), corner=download)
    found = tags.div(
        finder,
        figure_ui("pair", PAIR, ui.output_ui("axes")),
        grid(table, figure_ui("matrix", MATRIX)),
        class_="correlated",
    )
    return TagList(joining.add_class("mends"), job_ui("job"), ui.output_ui("about"), found)


@module.server
def correlations_server(
    input: Inputs, output: Outputs, session: Session, results: Results, selection: Selection
) -> None:
    attachment_server("tables", results.analysis, "item_table")
    job = job_server("job", lambda: partial(correlate, results.every_fit()), when_seen=True)
    chosen = reactive.value[tuple[str, ...]]((), name="chosen")

    def found() -> Correlations:
        return ready(job.value())

    @reactive.calc
    def shown() -> tuple[str, ...]:
        """The pair on show: by default, this dimension and what it correlates with most."""
        if chosen() and set(chosen()) <= set(found().names):
            return chosen()
        own, pairs = results.ratings().name, found().strongest[["first", "second"]]
        both = next(pair for pair in pairs.to_numpy().tolist() if own in pair)
        return tuple(sorted(both, key=lambda name: name == own))

    @reactive.calc
    def pair() -> Pair:
        across, up = shown()
        return found().pair(up, across, results.fit.result())

    @reactive.calc
    def table() -> pd.DataFrame:
        return found().table

    figure_server("pair", PAIR, pair, results.stem, selection)
    figure_server("matrix", MATRIX, found)
    table_server("table", table, lambda: CORRELATION_COLUMNS)
    serve_file("file", lambda: correlations_file(found()))

    @render.ui
    def joined() -> TagChild:
        every = results.screened().kept.notes
        own = [note for note in every if note.code.startswith("item_table")]
        return notes([note for note in own if not note.caution], 20)  # cautions head the page

    @render.ui
    def about() -> TagChild:
        """www/norms.css shows the correlations only after this."""
        found()
        return tags.div(notes(comparable_notes(results.every_fit())), class_="correlates")

    def choose(across: str, up: str) -> None:
        chosen.set(shown()[::-1] if across == up else (across, up))

    @render_form
    def axes(form: Form) -> TagChild:
        options, (across, up) = {name: name for name in found().names}, shown()
        return fields(
            field("Across", form.select("Across", options, across, lambda x: choose(x, up))),
            field("Up", form.select("Up", options, up, lambda y: choose(across, y))),
        )
