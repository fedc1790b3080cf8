"""The Norms page: from a file of ratings to the norms."""

from functools import partial

from htmltools import HTML, Tag, tags
from shiny import Inputs, Outputs, Session, module, reactive, ui

from likertnorms.core.settings import Settings

from ..frame import WWW
from ..job_card import job_ui
from ..keeping.analysis import Analysis
from ..keeping.controls import awaiting_ui, header_buttons, keeping_server, keeping_ui, open_button
from ..loading.card import loading_server, loading_ui, start_ui
from ..selection import selection_server, selection_ui
from ..widgets import PRIMARY, event_button, headline, landing, staged, tabs
from ..wiring import on, render_json, serve_when_opened
from .anchoring import anchoring_server, anchoring_ui
from .checks import checks_server, checks_ui, splits_server, splits_ui
from .correlations import correlations_server, correlations_ui
from .items import items_server, items_ui
from .model import model_server, model_ui
from .overview import overview_server, overview_ui
from .publish import publish_server, publish_ui
from .raters import raters_server, raters_ui
from .reliability import reliability_server, reliability_ui
from .results import READING, Results

HEADLINE = headline(
    "Rating norms without the scale’s distortions",
    "A mean of Likert ratings assumes equal steps, and raters who are all alike. likertnorms fits "
    "an ordinal mixed model instead, and gives each item a latent mean and SD.",
)
STEPS = {
    "Load your ratings": "CSV, Excel or SPSS, long or wide, just as it was saved.",
    "Explore the norms": "Latent means and SDs beside the raw ones, with intervals and checks.",
    "Publish": "Tables, figures and a methods paragraph with your own numbers.",
}


@module.ui
def norms_ui() -> Tag:
    picture = tags.div(HTML((WWW / "steps.svg").read_text("utf-8")), class_="picture")
    again = tags.p("Coming back to a study? ", open_button("keeping", "plain link"), class_="hint")
    start = tags.div(HEADLINE, awaiting_ui("keeping"), start_ui("loading"), again)
    finder = partial(selection_ui, "selection", "item")  # three tabs share one choice of items
    onward = event_button("onward", "", "See the norms", class_=PRIMARY)
    return staged(
        "norms",
        landing(start, picture, STEPS),
        tags.div(
            overview_ui(
                "overview", [job_ui("fit_screening"), job_ui("fit")], header_buttons("keeping")
            ),
            class_="overview",
        ),
        tabs(
            "tab",
            ui.nav_panel("Items", items_ui("items", finder(), job_ui("sds"))),
            ui.nav_panel("Raters", raters_ui("raters")),
            ui.nav_panel("Model", model_ui("model")),
            ui.nav_panel(
                "Quality", reliability_ui("reliability"), splits_ui("splits"), checks_ui("checks")
            ),
            ui.nav_panel("Correlations", correlations_ui("correlations", finder(verb="Mark"))),
            ui.nav_panel("Anchoring", anchoring_ui("anchoring", finder(verb="Mark"))),
            ui.nav_panel("Publish", publish_ui("publish")),
            ui.nav_panel(
                "Data",
                loading_ui("loading"),
                open_button("keeping"),
                tags.div(onward, class_="onward"),
            ),
            selected="Data",
        ),
        tags.div(
            tags.h2("No norms to show"),
            tags.p("The message above says why, and what to do next."),
            class_="empty-state",
        ),
        keeping_ui("keeping"),
    )


@module.server
def norms_server(input: Inputs, output: Outputs, session: Session) -> None:
    analysis = Analysis(Settings(latent_sds=True))
    loading = loading_server("loading", analysis.only(READING))
    results = Results(analysis, loading.study)
    was_read = reactive.value(False, name="was_read")  # these files, under any settings

    def view() -> dict[str, str]:
        return {"tab": input.tab(), "dimension": results.dimension()}

    keeping_server("keeping", analysis, loading.upload, results.all_settings, view)

    def open_tab(name: str) -> None:
        ui.update_navset("tab", name, session)

    def quality() -> None:
        reliability_server("reliability", results)
        splits_server("splits", results)
        checks_server("checks", results)

    overview_server("overview", results, open_tab)
    selection = selection_server("selection", "items", lambda: results.ratings().item_names())
    items_server("items", results, selection)
    later = {
        "Raters": lambda: raters_server("raters", results),
        "Model": lambda: model_server("model", results),
        "Quality": quality,
        "Correlations": lambda: correlations_server("correlations", results, selection),
        "Anchoring": lambda: anchoring_server("anchoring", results, selection),
        "Publish": lambda: publish_server("publish", results),
    }
    serve_when_opened(input.tab, later)

    @render_json
    def stage() -> str:
        if not loading.has_file():
            return "landing"
        if loading.study() is None:
            return "rereading" if was_read() else "reading"
        return "failed" if results.failed() else "results"

    on(input.onward, lambda _: open_tab("Items"))

    @reactive.effect(priority=4)
    @reactive.event(loading.upload.files)
    def _new_files() -> None:
        was_read.set(False)

    @reactive.effect(priority=3)
    @reactive.event(loading.study, loading.is_reading, ignore_none=False)
    def _follow_the_reading() -> None:
        """A new file opens at its results. A question is answered in the Data tab."""
        if loading.study() is None:
            if not (was_read() and loading.is_reading()):
                open_tab("Data")
        elif not was_read():
            was_read.set(True)
            results.show(analysis.resumed.pop("dimension", ""))
            if not loading.by_hand():  # or there may be more columns to choose
                open_tab(analysis.resumed.pop("tab", "Items"))
            analysis.resumed.clear()
