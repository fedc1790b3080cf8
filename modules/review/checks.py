"""The model checks: verdicts first, and the evidence on request."""

from collections.abc import Callable

from htmltools import Tag, TagChild, TagList
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.analysis.norms.checks import Checks
from likertnorms.core.export.norms.codebook import MISFIT_COLUMNS
from likertnorms.core.plots.norms.review import CHECK_PLOTS

from ..background import Call, JobCache
from ..figure import figure_server, figure_ui
from ..job_card import job_server, job_ui
from ..table import table_server, table_ui
from ..widgets import advanced, card, grid
from .verdict import verdict


@module.ui
def checks_ui() -> Tag:
    return grid(
        card(
            "Does the model fit?",
            job_ui("job"),
            ui.output_ui("verdicts"),
            advanced("Items that fit worst", table_ui("items", "items that fit worst")),
            advanced("Raters who fit worst", table_ui("raters", "raters who fit worst")),
            explanation="Your ratings, compared with studies simulated from the fitted model.",
        ),
        *(figure_ui(plot.name, plot) for plot in CHECK_PLOTS),
    )


@module.server
def checks_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    call: Call[Checks],
    cache: JobCache,
    stem: Callable[[], str],
) -> None:
    job = job_server("job", call, cache, when_seen=True)

    @render.ui
    def verdicts() -> TagChild:
        return TagList([verdict(one) for one in job.result().verdicts])

    table_server("items", reactive.calc(lambda: job.result().worst_items()), lambda: MISFIT_COLUMNS)
    table_server(
        "raters", reactive.calc(lambda: job.result().worst_participants()), lambda: MISFIT_COLUMNS
    )
    for plot in CHECK_PLOTS:
        figure_server(plot.name, plot, job.result, stem)
