"""The Publish tab: the report, the tables, and the command that makes them again."""

from functools import partial

from htmltools import TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, render, ui

from likertnorms.core.export.outputs import command_line
from likertnorms.core.export.questionnaire import files
from likertnorms.core.export.questionnaire.report import methods_paragraph, scores_report
from likertnorms.core.export.tables import json_bytes

from ..download import download_server, serve_csv
from ..publish import WORKBOOK_ENTRY, file_list, publish_cards, report_server, report_ui
from ..widgets import command
from .checks import Checks
from .results import Result

FILES = {
    "persons": ("People (CSV)", "A row per person: scores, intervals, thresholds and style."),
    "population": ("Population (CSV)", "Means and SDs of the traits and of each part of style."),
    "correlations": ("Correlations (CSV)", "Between sum scores, and between traits in both units."),
    "workbook": WORKBOOK_ENTRY,
    "model": ("Model (JSON)", "All the population's estimates, the log-likelihood and the notes."),
}


@module.ui
def publish_ui() -> TagList:
    return publish_cards(
        file_list(FILES),
        report_ui("report"),
        tags.p(ui.output_text("methods", inline=True), class_="methods"),
        ui.output_ui("line"),
        "Download the key from the Key tab into the folder that holds your data. Run there",
    )


@module.server
def publish_server(
    input: Inputs, output: Outputs, session: Session, scores: Result, checks: Checks
) -> None:
    serve_csv("persons", files.PERSONS, lambda: scores().persons)
    serve_csv("population", files.POPULATION, lambda: scores().population)
    serve_csv("correlations", files.CORRELATIONS, lambda: scores().correlations)
    download_server("model", files.MODEL, lambda: json_bytes(scores().summary()))
    download_server(
        "workbook",
        files.WORKBOOK,
        lambda: partial(files.workbook, files.score_tables(scores(), *checks())),
    )
    report_server("report", lambda keep_ids: partial(scores_report, scores(), *checks(), keep_ids))

    @render.text
    def methods() -> str:
        return methods_paragraph(scores())

    @render.ui
    def line() -> TagChild:
        return command(command_line("score", scores().responses.files, scores().settings))
