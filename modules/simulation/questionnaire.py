"""A questionnaire that is still being planned, simulated with the user's own numbers."""

from functools import partial

from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.analysis.simulation.questionnaire import simulate_questionnaire
from likertnorms.core.data.values import number
from likertnorms.core.export.command import command_line
from likertnorms.core.export.tables import csv_bytes
from likertnorms.core.findings import InputError
from likertnorms.core.plots.questionnaire.design import DESIGN_PLOT
from likertnorms.core.runs.simulation import answers_csv
from likertnorms.core.settings import SimulationSettings
from likertnorms.core.simulation.questionnaire import simulated_key

from ..background import JobCache
from ..download import download_server, download_ui, serve_csv
from ..figure import figure_server, figure_ui
from ..form import Form, field, render_form
from ..job_card import job_server, job_ui
from ..keeping.analysis import Analysis
from ..keeping.browser import browser_server
from ..widgets import actions, advanced, aside, card, command, message, notes, small_table

START = SimulationSettings(questionnaire=True, participants=200, repeats=5)
LABELS = {
    "participants": "People",
    "scales": "Scales",
    "scale_items": "Items a scale",
    "reversed_items": "Of those, reversed",
    "categories": "Response options",
    "trait_correlation": "Traits' correlation",
    "style_strength": "Strength of styles",
    "repeats": "Studies",
}


@module.ui
def questionnaire_ui() -> Tag:
    controls = card(
        "The questionnaire",
        ui.output_ui("controls"),
        aside("At a strength of 0, everyone uses the response scale alike."),
        explanation="Give your own numbers, and see how well it would be scored before you run it.",
    )
    results = TagList(
        job_ui("job"),
        ui.output_ui("verdict"),
        figure_ui("design", DESIGN_PLOT, ui.output_ui("numbers")),
    )
    return tags.div(controls, tags.div(results), class_="simulation")


@module.server
def questionnaire_server(input: Inputs, output: Outputs, session: Session) -> None:
    analysis = Analysis(START)
    refusal = reactive.value[InputError | None](None, name="refusal")
    job = job_server(
        "job", lambda: partial(simulate_questionnaire, analysis()), JobCache(keep=8), when_seen=True
    )
    browser_server("keeping", analysis, dict)
    figure_server("design", DESIGN_PLOT, job.result)
    serve_csv("summary", "simulation_summary.csv", lambda: job.result().summary)
    download_server("answers", "simulated_answers.csv", lambda: partial(answers_csv, analysis()))
    download_server(
        "key", "simulated_key.csv", lambda: partial(csv_bytes, simulated_key(analysis()).to_frame())
    )

    def change(name: str, typed: str) -> None:
        """A value that can't be used is put back, so the results are always for those on show."""
        refusal.set(None)
        try:
            analysis.change(**{name: _number(typed, isinstance(getattr(START, name), int))})
        except InputError as error:
            refusal.set(error)

    @render_form
    def controls(form: Form) -> TagList:
        def box(name: str, label: str) -> Tag:
            value, act = f"{getattr(analysis(), name)}", partial(change, name)
            return field(label, form.text(label, value, "", act, inputmode="decimal"))

        return TagList(
            tags.div(*(box(*pair) for pair in LABELS.items()), class_="pair"),
            message(error, kind="error") if (error := refusal()) else None,
        )

    @render.ui
    def verdict() -> TagChild:
        said = job.result().verdict
        return TagList(
            message(said, kind="caution" if said.caution else "info"), notes(job.result().notes)
        )

    @render.ui
    def numbers() -> TagList:
        links = {"summary": "the summary", "answers": "one study's answers", "key": "their key"}
        return TagList(
            small_table(job.result().readable_summary, "Summary of the studies"),
            actions(*(download_ui(id, f"Download {what}") for id, what in links.items())),
            advanced("The same as a command", command(command_line("simulate", [], analysis()))),
        )


def _number(typed: str, whole: bool) -> float | str:
    """Text that is no number stays as it is, for the settings to refuse."""
    value = number(typed)
    return typed if value is None else int(value) if whole and value % 1 == 0 else value
