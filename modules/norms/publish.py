"""The Publish tab: the tables, the report, and the command that makes them again."""

from collections.abc import Sequence
from functools import partial

from htmltools import TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, render, ui

from likertnorms.core.analysis.norms.consistency import PAPER_SPLITS
from likertnorms.core.analysis.norms.result import Norms
from likertnorms.core.export.norms.files import COMBINED, WORKBOOK, combined_table, workbook
from likertnorms.core.export.norms.methods import methods_paragraph
from likertnorms.core.export.norms.report import norms_report
from likertnorms.core.export.outputs import command_line
from likertnorms.core.export.references import RATING_NORMS
from likertnorms.core.export.tables import csv_bytes, json_bytes

from ..download import download_server, serve_csv
from ..publish import WORKBOOK_ENTRY, file_list, publish_cards, report_server, report_ui
from ..widgets import command, message
from .results import Results

FILES = {
    "items": ("Items (CSV)", "A row per item: raw and latent statistics, with intervals."),
    "raters": ("Raters (CSV)", "The same for each rater, with their IDs and any flags."),
    "combined": ("All dimensions (CSV)", "A row per item, with every dimension side by side."),
    "workbook": WORKBOOK_ENTRY,
    "model": ("Model (JSON)", "Thresholds, effect SDs, the log-likelihood and the notes."),
}


def combined_csv(results: Sequence[Norms]) -> bytes:
    return csv_bytes(combined_table(results))


@module.ui
def publish_ui() -> TagList:
    splits = ui.input_checkbox(
        "splits", f"Include the {PAPER_SPLITS} splits (slower)", width="100%"
    )
    return publish_cards(
        [ui.output_ui("listing"), ui.output_ui("missing")],
        report_ui("report", splits),
        ui.output_ui("methods"),
        ui.output_ui("line"),
        "Run in the folder that holds your data",
    )


@module.server
def publish_server(input: Inputs, output: Outputs, session: Session, results: Results) -> None:
    norms, names, every = results.norms, results.names, results.every_norms

    def report(keep_ids: bool) -> partial[bytes]:
        splits, done = (PAPER_SPLITS, results.splits_done()) if input.splits() else (0, ())
        given = every(), results.study().files, done, results.checks_done()
        return partial(norms_report, *given, keep_ids=keep_ids, splits=splits)

    serve_csv("items", lambda: names().items, lambda: norms().items)
    serve_csv("raters", lambda: names().participants, lambda: norms().participants)
    download_server("model", lambda: names().model, lambda: json_bytes(norms().summary()))
    download_server("combined", COMBINED, lambda: partial(combined_csv, every()))
    download_server("workbook", WORKBOOK, lambda: partial(workbook, every()))
    report_server("report", report)

    @render.ui
    def listing() -> TagChild:
        several = len(results.study().dimensions) > 1
        return file_list({id: entry for id, entry in FILES.items() if several or id != "combined"})

    @render.ui
    def missing() -> TagChild:
        return TagList(
            *(
                message(f"Files of all dimensions wait for '{name}'. {why}", kind="caution")
                for name, why in results.failures().items()
            )
        )

    @render.ui
    def methods() -> TagChild:
        paragraphs = [
            (
                tags.h3(one.ratings.name) if len(every()) > 1 else None,
                tags.p(methods_paragraph(one), class_="methods"),
            )
            for one in every()
        ]
        return TagList(*paragraphs, tags.p(RATING_NORMS, class_="explanation"))

    @render.ui
    def line() -> TagChild:
        return command(command_line("norms", results.study().files, norms().settings))
