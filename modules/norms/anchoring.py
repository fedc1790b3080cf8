"""The Anchoring tab: a new wave of norms on the scale of an earlier one."""

import pandas as pd
from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.export.norms.codebook import ANCHOR_COLUMNS
from likertnorms.core.plots.norms.extended import ANCHORS

from ..download import download_ui, serve_file
from ..figure import figure_server, figure_ui
from ..review.attachments import anchor_ui, attachment_server
from ..selection import Selection
from ..table import table_server, table_ui
from ..widgets import SMALL, card, grid, verdict
from ..wiring import ready
from .results import Results


@module.ui
def anchoring_ui(finder: Tag) -> TagList:
    choosing = card(
        "Anchor to earlier results",
        anchor_ui("earlier"),
        ui.output_ui("outcome"),
        explanation="For a later wave of a study. Items that were rated in both put the new items "
        "and raters on the earlier scale, and the earlier values stay as they were published.",
    )
    download = download_ui("file", "Download the anchors", SMALL)
    table = card("Each anchor", table_ui("table", "anchors"), corner=download)
    found = tags.div(finder, grid(figure_ui("anchors", ANCHORS), table), class_="anchored")
    return TagList(choosing.add_class("mends"), found)


@module.server
def anchoring_server(
    input: Inputs, output: Outputs, session: Session, results: Results, selection: Selection
) -> None:
    attachment_server("earlier", results.analysis, "anchor")

    @reactive.calc
    def anchors() -> pd.DataFrame:
        return ready(results.norms().anchoring).anchors

    figure_server("anchors", ANCHORS, results.norms, results.stem, selection)
    table_server("table", anchors, lambda: ANCHOR_COLUMNS)
    serve_file("file", lambda: results.file("Anchors"))
    serve_file("merged", lambda: results.file("Merged item norms"))

    @render.ui
    def outcome() -> TagChild:
        if (anchoring := results.norms().anchoring) is None:
            return None
        return TagList(verdict(anchoring.verdict), download_ui("merged", "Download both waves"))
