"""likertnorms simulate: a study repeated many times, as tables and figures."""

import pandas as pd

from ..analysis.simulation.questionnaire import simulate_questionnaire
from ..analysis.simulation.repeated import Simulation, simulate
from ..export.figures import Drawing, drawn
from ..export.outputs import Outputs
from ..export.tables import csv_bytes
from ..plots.questionnaire.design import DESIGN_PLOT
from ..plots.simulation import SIMULATION_PLOTS
from ..settings import SimulationSettings
from ..settings.saved import SETTINGS_FILE, settings_bytes
from ..simulation.questionnaire import simulate_answers, simulated_key
from ..simulation.scenarios import study_table


def run(settings: SimulationSettings) -> Outputs:
    if settings.questionnaire:
        return _run_questionnaire(settings)
    simulations = simulate(settings)
    files = {
        "simulation_summary.csv": summary_csv(simulations),
        "simulation_repeats.csv": csv_bytes(pd.concat(one.scores for one in simulations)),
        SETTINGS_FILE: settings_bytes(settings),
    }
    if not settings.paper:
        files["simulated_ratings.csv"] = ratings_csv(settings)
    drawings = [
        Drawing(f"{plot.name}_simulation_{one.name}", plot, one)
        for one in simulations
        for plot in SIMULATION_PLOTS.values()
    ]
    figures, font_notes = drawn(drawings, settings.figures or ("png",))
    return Outputs(files | figures, (*(x for one in simulations for x in one.notes), *font_notes))


def _run_questionnaire(settings: SimulationSettings) -> Outputs:
    simulation = simulate_questionnaire(settings)
    files = {
        "simulation_summary.csv": csv_bytes(simulation.summary),
        "simulation_repeats.csv": csv_bytes(simulation.scores),
        "simulated_answers.csv": answers_csv(settings),
        "simulated_key.csv": csv_bytes(simulated_key(settings).to_frame()),
        SETTINGS_FILE: settings_bytes(settings),
    }
    drawing = Drawing(DESIGN_PLOT.name, DESIGN_PLOT, simulation)
    figures, font_notes = drawn([drawing], settings.figures or ("png",))
    return Outputs(files | figures, (simulation.verdict, *simulation.notes, *font_notes))


def answers_csv(settings: SimulationSettings) -> bytes:
    """The first repeat's answers, with each person's true traits."""
    answers, truth = simulate_answers(settings, 0)
    return csv_bytes(answers.join(truth.add_prefix("true_")))


def summary_csv(simulations: list[Simulation]) -> bytes:
    return csv_bytes(pd.concat(one.summary for one in simulations))


def ratings_csv(settings: SimulationSettings) -> bytes:
    return csv_bytes(study_table(settings))
