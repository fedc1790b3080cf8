"""The Quality and Publish tabs. A check that has been run goes into what is published."""

from collections.abc import Callable
from functools import partial

import pandas as pd
from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, render, ui

from likertnorms.core.analysis.score_checks import HeldOut, Recovery, held_out_check, recovery_check
from likertnorms.core.export import scores as files
from likertnorms.core.export.outputs import command_line
from likertnorms.core.export.scores_report import methods_paragraph, scores_report
from likertnorms.core.export.tables import csv_bytes, json_bytes
from likertnorms.core.notes import Note
from likertnorms.core.plots.scores import HELD_OUT_PLOT, RECOVERY_PLOT

from ..background import job_server, job_ui
from ..download import download_server, download_ui
from ..figure import figure_server, figure_ui
from ..review.report import report_server, report_ui
from ..widgets import card, command, grid, message
from .results import Result, plot_server, plot_ui

REPEATS = 3
Checks = Callable[[], tuple[HeldOut | None, Recovery | None]]
FILES = {
    "persons": ("People (CSV)", "A row per person: scores, intervals, thresholds and style."),
    "population": ("Population (CSV)", "Means and SDs of the traits and of each part of style."),
    "correlations": ("Correlations (CSV)", "Between sum scores, and between traits in both units."),
    "workbook": ("Workbook (Excel)", "All the tables, with every name kept exactly as text."),
    "model": ("Model (JSON)", "All the population's estimates, the log-likelihood and the notes."),
}


def _verdict(note: Note) -> Tag:
    return message(note.text, kind="caution" if note.caution else "good")


@module.ui
def checks_ui() -> TagList:
    return TagList(
        grid(
            figure_ui("recovered", RECOVERY_PLOT, ui.output_ui("recovery"), job_ui("simulate")),
            figure_ui("hidden", HELD_OUT_PLOT, ui.output_ui("held_out"), job_ui("hide")),
        ).add_class("on-request"),
        grid(plot_ui("predicted")),
    )


@module.server
def checks_server(input: Inputs, output: Outputs, session: Session, scores: Result) -> Checks:
    simulated = job_server(
        "simulate", lambda: partial(recovery_check, scores(), REPEATS), start="Simulate my study"
    )
    hidden = job_server("hide", lambda: partial(held_out_check, scores()), start="Hold out a scale")
    figure_server("recovered", RECOVERY_PLOT, simulated.result)
    figure_server("hidden", HELD_OUT_PLOT, hidden.result)
    plot_server("predicted", scores)

    @render.ui
    def recovery() -> Tag:
        return _verdict(simulated.result().verdict)

    @render.ui
    def held_out() -> Tag:
        return _verdict(hidden.result().verdict)

    return lambda: (hidden.value(), simulated.value())


@module.ui
def publish_ui() -> TagList:
    rows = [(download_ui(id, label), tags.span(about)) for id, (label, about) in FILES.items()]
    again = card(
        "Do it again",
        ui.output_ui("line"),
        explanation="Download the key from the Key tab into the folder that holds your data. Run "
        "there, this command writes the same tables.",
    )
    methods = card(
        "Methods paragraph",
        tags.p(ui.output_text("methods", inline=True), class_="methods"),
        explanation="With this study's own numbers, for you to adapt.",
    )
    tables = card("Tables", tags.div(*rows, class_="file-list"))
    return TagList(grid(report_ui("report"), tables), grid(methods, again))


@module.server
def publish_server(
    input: Inputs, output: Outputs, session: Session, scores: Result, checks: Checks
) -> None:
    def table(id: str, name: str, frame: Callable[[], pd.DataFrame]) -> None:
        download_server(id, lambda: name, lambda: partial(csv_bytes, frame()))

    table("persons", files.PERSONS, lambda: scores().persons)
    table("population", files.POPULATION, lambda: scores().population)
    table("correlations", files.CORRELATIONS, lambda: scores().correlations)
    download_server("model", lambda: files.MODEL, lambda: partial(json_bytes, scores().summary()))
    download_server(
        "workbook",
        lambda: files.WORKBOOK,
        lambda: partial(files.workbook, files.score_tables(scores(), *checks())),
    )
    report_server("report", lambda keep_ids: partial(scores_report, scores(), *checks(), keep_ids))

    @render.text
    def methods() -> str:
        return methods_paragraph(scores())

    @render.ui
    def line() -> TagChild:
        return command(command_line("score", scores().responses.files, scores().settings))
