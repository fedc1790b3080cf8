"""The Quality tab. A check that has been run goes into what is published."""

from collections.abc import Callable
from functools import partial

from htmltools import Tag, TagList
from shiny import Inputs, Outputs, Session, module, render, ui

from likertnorms.core.analysis.questionnaire.checks import (
    HeldOut,
    Recovery,
    held_out_check,
    recovery_check,
)
from likertnorms.core.findings import Finding
from likertnorms.core.plots.questionnaire.catalogue import HELD_OUT_PLOT, RECOVERY_PLOT

from ..figure import figure_server, figure_ui
from ..job_card import job_server, job_ui
from ..widgets import grid, message
from .results import Result, plot_server, plot_ui

REPEATS = 3
Checks = Callable[[], tuple[HeldOut | None, Recovery | None]]


def _verdict(note: Finding) -> Tag:
    return message(note, kind="caution" if note.caution else "good")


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
