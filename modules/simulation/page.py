"""The Simulation page: data with a known truth, and how near each method comes to it."""

from functools import partial

from htmltools import TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.analysis.simulation.repeated import Simulation, simulate
from likertnorms.core.plots.simulation import SIMULATION_PLOTS
from likertnorms.core.runs.simulation import ratings_csv
from likertnorms.core.settings import SimulationSettings

from ..background import JobCache
from ..download import download_server, download_ui
from ..figure import figures_server, figures_ui
from ..job_card import job_server, job_ui
from ..keeping.analysis import Analysis
from ..keeping.browser import browser_server
from ..widgets import grid, message, notes, page_header, tabs
from ..wiring import attempt
from .controls import controls_server, controls_ui
from .questionnaire import questionnaire_server, questionnaire_ui
from .repeats import repeats_server, repeats_ui

_FIGURES = [SIMULATION_PLOTS[x] for x in ("recovery", "sd_recovery", "patterns", "raw_mean_sd")]


@module.ui
def simulation_ui() -> TagList:
    figures = figures_ui(_FIGURES)
    one = TagList(job_ui("job"), ui.output_ui("verdict"), *figures[:2], grid(*figures[2:]))
    views = tabs(
        "view",
        ui.nav_panel("One study", one),
        ui.nav_panel("Many studies", repeats_ui("repeats")),
    )
    ratings = tags.div(controls_ui("controls"), views, class_="simulation")
    return TagList(
        page_header(
            "Why not just take the mean?",
            "Make up a study whose true values are known, and see which method finds them.",
            download_ui("data", "Download simulated data").add_class("of-ratings"),
        ),
        tabs(
            "kind",
            ui.nav_panel("Ratings of items", ratings),
            ui.nav_panel("Plan a questionnaire", questionnaire_ui("planned")),
        ),
    )


@module.server
def simulation_server(input: Inputs, output: Outputs, session: Session) -> None:
    analysis = Analysis(SimulationSettings())
    settings = controls_server("controls", analysis)
    job = job_server("job", lambda: partial(simulate, settings()), JobCache(keep=8), when_seen=True)

    def result() -> Simulation:
        return job.result()[0]

    def data() -> partial[bytes] | None:
        valid = attempt(settings)
        return partial(ratings_csv, valid) if isinstance(valid, SimulationSettings) else None

    figures_server(_FIGURES, result, lambda: "simulation")
    download_server("data", "simulated_ratings.csv", data)
    repeated = repeats_server("repeats", settings, analysis)
    questionnaire_server("planned")
    browser_server(
        "keeping", analysis, lambda: {"kind": input.kind(), "tab": input.view(), **repeated()}
    )

    @reactive.effect
    def _resume() -> None:
        if analysis.resumes():
            ui.update_navset("kind", analysis.resumed.pop("kind", None))
            ui.update_navset("view", analysis.resumed.pop("tab", None))

    @render.ui
    def verdict() -> TagChild:
        return TagList(message(result().verdict), notes(result().notes))
