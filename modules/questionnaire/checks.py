"""The Quality and Publish tabs. A check that has been run goes into what is published."""

from functools import partial
from typing import Any

from htmltools import Tag, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, req, ui

from likertnorms.core.export.questionnaire.publication import ScoresPublication
from likertnorms.core.findings import Finding
from likertnorms.core.plots.questionnaire.catalogue import HELD_OUT_PLOT, RECOVERY_PLOT
from likertnorms.core.runs.scores import scores_report

from .. import publish
from ..background import Job
from ..figure import figure_server, figure_ui
from ..form import Form, render_form
from ..job_card import job_server, job_ui
from ..widgets import grid, message
from ..wording import label_of
from .results import plot_server, plot_ui
from .state import State


def _verdict(note: Finding) -> Tag:
    return message(note, kind="caution" if note.caution else "good")


@module.ui
def checks_ui() -> TagList:
    return TagList(
        ui.output_ui("one_scale"),
        grid(
            figure_ui("recovered", RECOVERY_PLOT, ui.output_ui("recovery"), job_ui("simulate")),
            figure_ui("hidden", HELD_OUT_PLOT, ui.output_ui("held_out"), job_ui("hide")),
        ).add_class("on-request"),
        grid(plot_ui("predicted")),
    )


@module.server
def checks_server(input: Inputs, output: Outputs, session: Session, state: State) -> None:
    def on_request(id: str, name: str) -> Job[Any]:
        call, switch = partial(state.check, name), state.switches[name]
        return job_server(id, call, state.extras, start=label_of(name), switch=switch)

    simulated, hidden = on_request("simulate", "recovery"), on_request("hide", "held_out")
    figure_server("recovered", RECOVERY_PLOT, simulated.result)
    figure_server("hidden", HELD_OUT_PLOT, hidden.result)
    plot_server("predicted", state.scores)

    @render.ui
    def one_scale() -> Tag | None:
        """Its presence hides the card of the held-out scale."""
        return None if len(state.scores().scales) > 1 else tags.span(class_="one-scale")

    @render.ui
    def recovery() -> Tag:
        return _verdict(simulated.result().verdict)

    @render.ui
    def held_out() -> Tag:
        return _verdict(hidden.result().verdict)


@module.ui
def publish_ui() -> TagList:
    where = "Download the key from the Key tab into the folder that holds your data. Run there"
    return publish.publish_ui("report", where, TagList(job_ui("checks"), ui.output_ui("missing")))


@module.server
def publish_server(input: Inputs, output: Outputs, session: Session, state: State) -> None:
    """A check that was asked for is run again after a change, and the files wait for it."""

    def calls() -> dict[str, partial[Any]]:
        asked = {name: state.check(name) for name, x in state.switches.items() if x.is_on()}
        return {name: call for name, call in asked.items() if call}

    def unfinished() -> dict[str, partial[Any]]:
        return {name: x for name, x in calls().items() if not state.extras.outcome(x).value}

    job = job_server(
        "checks", lambda: next(iter(unfinished().values()), None), state.extras, when_seen=True
    )

    @reactive.calc
    def finished() -> dict[str, Any]:
        req(not unfinished())
        return {name: state.extras.outcome(call).value for name, call in calls().items()}

    publish.publish_server(
        "report",
        reactive.calc(lambda: ScoresPublication.of(state.scores(), **finished())),
        lambda keep_ids: partial(scores_report, state.scores(), **finished(), keep_ids=keep_ids),
        analysis=state.analysis,
    )

    @render_form
    def missing(form: Form) -> Tag | None:
        if not (job.error() or job.cancelled()):
            return None
        switch = state.switches[next(iter(unfinished()))]
        without = form.button("Go on without it", partial(switch.turn, False))
        return message("The files wait for this check.", without, kind="caution")
