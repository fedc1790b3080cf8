"""The dashboard: `shiny run app.py`. This file assembles the pages, and nothing else."""

from shiny import App, Inputs, Outputs, Session, ui

from likertnorms.hosting import jobs
from likertnorms.hosting.guards import guarded
from likertnorms.modules.effects.page import effects_server, effects_ui
from likertnorms.modules.frame import frame, when_opened
from likertnorms.modules.norms.page import norms_server, norms_ui
from likertnorms.modules.questionnaire.page import questionnaire_server, questionnaire_ui
from likertnorms.modules.simulation.page import simulation_server, simulation_ui
from likertnorms.modules.wiring import serve_when_opened

pages = frame(
    ui.nav_panel("Norms", norms_ui("norms")),
    when_opened("Effects", effects_ui("effects")),
    when_opened("Questionnaire", questionnaire_ui("questionnaire")),
    when_opened("Simulation", simulation_ui("simulation")),
)


def server(input: Inputs, output: Outputs, session: Session) -> None:
    session.on_ended(lambda: jobs.leave(session.id))
    norms_server("norms")
    later = {
        "Effects": lambda: effects_server("effects"),
        "Questionnaire": lambda: questionnaire_server("questionnaire"),
        "Simulation": lambda: simulation_server("simulation"),
    }
    serve_when_opened(input.page, later)


dashboard = App(pages, server)
dashboard.sanitize_errors = True
dashboard.sanitize_error_msg = "This part could not be shown, through a fault in likertnorms."
app = guarded(dashboard)
