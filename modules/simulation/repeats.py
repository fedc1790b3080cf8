"""The study, or one of the paper's simulations, repeated many times."""

from collections.abc import Callable
from functools import partial

from htmltools import TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.analysis.simulation.repeated import Simulation, simulate
from likertnorms.core.export.command import command_line
from likertnorms.core.plots.simulation import SIMULATION_PLOTS
from likertnorms.core.runs.simulation import summary_csv
from likertnorms.core.settings.simulation import RANGES, SimulationSettings

from ..background import JobCache
from ..download import download_server, download_ui
from ..figure import figures_server, figures_ui
from ..job_card import job_server, job_ui
from ..keeping.analysis import Analysis
from ..keeping.browser import View
from ..widgets import advanced, card, command, notes, small_table
from ..wiring import attempt

_WHAT = {
    "own": "The study that you set",
    "1": "Simulation 1: five response patterns",
    "2": "Simulation 2: raters differ too",
    "2b": "Simulation 2b: how much they differ",
    "3": "Simulation 3: unequal variances",
    "4a": "Simulation 4a: noise isn't normal",
    "4b": "Simulation 4b: items aren't normal",
}
_FIGURES = [SIMULATION_PLOTS[x] for x in ("errors", "recovery", "sd_recovery", "raw_mean_sd")]


@module.ui
def repeats_ui() -> TagList:
    _, least, most = RANGES["repeats"]
    setup = card(
        "Repeat it",
        tags.div(
            ui.input_select("what", "What to repeat", _WHAT, width="22rem"),
            ui.input_numeric("repeats", "Repeats", 20, min=least, max=most, width="7rem"),
            class_="d-flex flex-wrap column-gap-3",
        ),
        job_ui("job"),
        ui.output_ui("summary"),
        explanation="One study can be lucky. Many show which method is better on average.",
    )
    return TagList(setup, tags.div(figures_ui(_FIGURES), class_="repeated"))


@module.server
def repeats_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    study: Callable[[], SimulationSettings],
    analysis: Analysis[SimulationSettings],
) -> View:
    """Gives what has been run, to be run again after a reload."""
    again = reactive.value[dict[str, str] | None](None, name="again")

    def call() -> partial[list[Simulation]]:
        base = study() if input.what() == "own" else SimulationSettings(paper=input.what())
        return partial(simulate, base.changed(repeats=input.repeats()))

    job = job_server("job", call, JobCache(keep=4), start="Run the repeats")

    def chosen() -> dict[str, str]:
        return {"what": input.what(), "repeats": str(input.repeats())}

    @reactive.effect
    def _resume() -> None:
        if analysis.resumes() and "what" in analysis.resumed:
            before = {name: analysis.resumed.pop(name) for name in ("what", "repeats")}
            ui.update_select("what", selected=before["what"])
            ui.update_text("repeats", value=before["repeats"])
            again.set(before if analysis.resumed.pop("run", "") else None)

    @reactive.effect
    def _run_again() -> None:
        """Once the controls have caught up."""
        if again() == chosen() and attempt(study) == analysis().changed(repeats=1):
            again.set(None)
            job.start()

    def result() -> Simulation:
        return job.result()[0]

    figures_server(_FIGURES, result, lambda: f"simulation_{result().name}")
    download_server("csv", "simulation_summary.csv", lambda: partial(summary_csv, job.result()))

    @render.ui
    def summary() -> TagChild:
        simulation = result()
        return tags.div(
            notes(simulation.notes),
            tags.p(simulation.verdict),
            download_ui("csv", "Download the summary"),
            advanced(
                "The numbers",
                small_table(simulation.readable_summary, "Summary of the repeats"),
                tags.p(
                    "Error is the share of the truth that a method misses (1 − r²). Bend is the "
                    "share of its estimates' variance that follows a curve and not a straight "
                    "line. Rank r compares only the items' order.",
                    class_="explanation mt-2",
                ),
            ),
            advanced(
                "The same as a command", command(command_line("simulate", [], simulation.settings))
            ),
            class_="finished",
        )

    return lambda: chosen() | ({"run": "yes"} if again() or job.value() or job.running() else {})
