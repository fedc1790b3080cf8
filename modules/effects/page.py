"""The Effects page: from a file of ratings to what moves them."""

from functools import partial
from typing import Any

from htmltools import HTML, Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.export.report import report_zip
from likertnorms.core.settings.effects import EffectsSettings
from likertnorms.core.simulation.effects import EXAMPLE_ABOUT, EXAMPLE_NAME, example_csv
from likertnorms.core.words import counted, listed

from ..form import Form, render_form
from ..frame import WWW
from ..job_card import job_server, job_ui
from ..keeping.analysis import Analysis
from ..keeping.controls import awaiting_ui, header_buttons, keeping_server, keeping_ui, open_button
from ..loading.card import Example, loading_server, loading_ui, start_ui
from ..norms.overview import reading
from ..publish import publish_server, publish_ui
from ..widgets import PRIMARY, actions, event_button, headline, landing, notes, staged, tabs
from ..wiring import attempt, on, render_json, serve_when_opened
from . import tabs as shown
from .power import power_server, power_ui
from .predictors import predictors_server, predictors_ui
from .results import READING, Results

EXAMPLE = Example(EXAMPLE_NAME, EXAMPLE_ABOUT, example_csv)
HEADLINE = headline(
    "What moves the ratings?",
    "Test conditions, features of items or raters, and order, in an ordinal mixed model with the "
    "random slopes that your design calls for. Near the ends of a scale, raw means can show "
    "interactions that aren’t there.",
)
STEPS = {
    "Load your ratings": "A row for each rating, with its condition in a column beside it.",
    "Tick the predictors": "Tests, contrasts and figures follow, in words as well as numbers.",
    "Publish": "Methods and results paragraphs, the same model in R, and power for the next study.",
}
FIRST_TAB = "Findings"


@module.ui
def effects_ui() -> Tag:
    picture = tags.div(HTML((WWW / "effects.svg").read_text("utf-8")), class_="picture")
    again = tags.p("Coming back to a study? ", open_button("keeping", "plain link"), class_="hint")
    start = tags.div(HEADLINE, awaiting_ui("keeping"), start_ui("loading", EXAMPLE), again)
    buttons = actions(ui.output_ui("dimensions"), header_buttons("keeping"))
    onward = event_button("open", FIRST_TAB, "Choose the predictors", class_=PRIMARY)
    where = "Run in the folder that holds your data"
    return staged(
        "effects",
        landing(start, picture, STEPS),
        tags.div(
            tags.div(ui.output_ui("heading"), buttons, class_="page-header"),
            tags.div(ui.output_ui("facts"), ui.output_ui("remarks"), class_="facts"),
            tags.div(*map(job_ui, ["columns", "screening", "fit"]), class_="jobs"),
            class_="overview",
        ),
        tabs(
            "tab",
            ui.nav_panel(FIRST_TAB, shown.findings_ui("findings", predictors_ui("predictors"))),
            ui.nav_panel("Conditions", shown.conditions_ui("conditions")),
            ui.nav_panel("Raters", shown.raters_ui("raters")),
            ui.nav_panel("Items", shown.items_ui("items")),
            ui.nav_panel("Model", shown.model_ui("model")),
            ui.nav_panel("Power", power_ui("power")),
            ui.nav_panel("Publish", publish_ui("publish", where, job_ui("waiting"))),
            ui.nav_panel(
                "Data",
                loading_ui("loading"),
                open_button("keeping"),
                tags.div(onward, class_="onward"),
            ),
            selected="Data",
        ),
        tags.div(
            tags.h2("No results to show"),
            tags.p(f"Tick predictors in the {FIRST_TAB} tab, or answer any message above."),
            class_="empty-state",
        ),
        keeping_ui("keeping"),
    )


@module.server
def effects_server(input: Inputs, output: Outputs, session: Session) -> None:
    analysis = Analysis(EffectsSettings())
    loading = loading_server("loading", analysis.only(READING), EXAMPLE)
    results = Results(analysis, loading)
    was_read = reactive.value(False, name="was_read")  # these files, under any settings

    def view() -> dict[str, str]:
        return {"tab": input.tab(), "dimension": results.dimension()}

    def open_tab(name: str) -> None:
        ui.update_navset("tab", name, session)

    def publish() -> None:
        def simulating() -> partial[Any] | None:
            return results.simulating() if results.power.is_on() else None

        job_server("waiting", simulating, results.powers, when_seen=True, switch=results.power)
        publication = reactive.calc(results.publication)
        report = reactive.calc(lambda: partial(report_zip, publication()))
        publish_server("publish", publication, lambda _: report(), analysis=analysis)

    keeping_server("keeping", analysis, loading.upload, results.all_settings, view)
    predictors_server("predictors", results)
    shown.findings_server("findings", results)
    later = {
        "Conditions": lambda: shown.conditions_server("conditions", results),
        "Raters": lambda: shown.raters_server("raters", results),
        "Items": lambda: shown.items_server("items", results),
        "Model": lambda: shown.model_server("model", results),
        "Power": lambda: power_server("power", results),
        "Publish": publish,
    }
    serve_when_opened(input.tab, later)
    on(input.open, open_tab)

    @render_json
    def stage() -> str:
        if not loading.has_file():
            return "landing"
        if loading.study() is None:
            return "rereading" if was_read() else "reading"
        return "results" if results.has_predictors() and not results.failed() else "unfitted"

    @render.ui
    def heading() -> TagList:
        if attempt(results.study) is None:
            return TagList(
                tags.h1("Your ratings"), tags.p("Predictors follow once the file is read.")
            )
        ratings, labels = results.ratings(), results.ratings().scale.labels
        items = f" of {counted(len(ratings.items), 'item')}" * (len(ratings.items) > 1)
        return TagList(
            tags.h1(listed(results.study().files, most=1)),
            tags.p(
                f"{counted(len(ratings.item), 'rating')}{items} by "
                f"{counted(len(ratings.participants), 'rater')}, on "
                f"{counted(len(labels), 'point')} from {labels[0]} to {labels[-1]}."
            ),
        )

    @render.ui
    def facts() -> Tag:
        read_as = reading(results.study().settings, results.ratings())
        return event_button("open", "Data", *read_as, class_="fact")

    @render.ui
    def remarks() -> TagChild:
        return notes([x for x in results.effects().notes if x.code != "varies_within"], unfolded=0)

    @render_form
    def dimensions(form: Form) -> TagChild:
        names = {ratings.name: ratings.name for ratings in results.study().dimensions}
        menu = form.select("Dimension", names, results.ratings().name, results.dimension.set)
        return tags.label("Dimension", menu) if len(names) > 1 else None

    @reactive.effect(priority=4)
    @reactive.event(loading.upload.files)
    def _new_files() -> None:
        was_read.set(False)

    @reactive.effect(priority=3)
    @reactive.event(loading.study, ignore_none=False)
    def _follow_the_reading() -> None:
        """A new file opens at its predictors. A question is answered in the Data tab."""
        if loading.study() is None:
            open_tab("Data")
        elif not was_read():
            was_read.set(True)
            results.dimension.set(analysis.resumed.pop("dimension", ""))
            if not loading.by_hand():  # or there may be more columns to choose
                open_tab(analysis.resumed.pop("tab", FIRST_TAB))
            analysis.resumed.clear()
