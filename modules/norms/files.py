"""The Publish tab's files, and the command that makes them again."""

from collections.abc import Sequence
from functools import partial

from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, render, ui

from likertnorms.core.analysis.norms import Norms
from likertnorms.core.export.norms import COMBINED, WORKBOOK, combined_table, workbook
from likertnorms.core.export.outputs import command_line
from likertnorms.core.export.tables import csv_bytes, json_bytes

from ..download import download_server, download_ui
from ..widgets import card, command, message
from .results import Results

FILES = {
    "items": ("Items (CSV)", "A row per item: raw and latent statistics, with intervals."),
    "raters": ("Raters (CSV)", "The same for each rater, with their IDs and any flags."),
    "combined": ("All dimensions (CSV)", "A row per item, with every dimension side by side."),
    "workbook": ("Workbook (Excel)", "All the tables, with every name kept exactly as text."),
    "model": ("Model (JSON)", "Thresholds, effect SDs, the log-likelihood and the notes."),
}


def combined_csv(results: Sequence[Norms]) -> bytes:
    return csv_bytes(combined_table(results))


@module.ui
def files_ui() -> Tag:
    return card("Tables", ui.output_ui("listing"), ui.output_ui("missing"))


@module.server
def files_server(input: Inputs, output: Outputs, session: Session, results: Results) -> None:
    norms, names, every = results.norms, results.names, results.every_norms
    download_server("items", lambda: names().items, lambda: partial(csv_bytes, norms().items))
    download_server(
        "raters", lambda: names().participants, lambda: partial(csv_bytes, norms().participants)
    )
    download_server("model", lambda: names().model, lambda: partial(json_bytes, norms().summary()))
    download_server("combined", lambda: COMBINED, lambda: partial(combined_csv, every()))
    download_server("workbook", lambda: WORKBOOK, lambda: partial(workbook, every()))

    @render.ui
    def listing() -> TagChild:
        several = len(results.study().dimensions) > 1
        rows = [
            (download_ui(id, label), tags.span(about))
            for id, (label, about) in FILES.items()
            if several or id != "combined"
        ]
        return tags.div(*rows, class_="file-list")

    @render.ui
    def missing() -> TagChild:
        return TagList(
            *(
                message(f"Files of all dimensions wait for '{name}'. {why}", kind="caution")
                for name, why in results.failures().items()
            )
        )


@module.ui
def reproduce_ui() -> Tag:
    return card(
        "Do it again",
        ui.output_ui("line"),
        explanation="Run in the folder that holds your data, this command writes the same tables.",
    )


@module.server
def reproduce_server(input: Inputs, output: Outputs, session: Session, results: Results) -> None:
    @render.ui
    def line() -> TagChild:
        return command(command_line("norms", results.study().files, results.norms().settings))
