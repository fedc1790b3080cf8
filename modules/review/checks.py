"""The model checks: verdicts first, and the evidence on request."""

from functools import partial

from htmltools import Tag, TagChild, TagList
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.analysis.checks import Checks, check_model
from likertnorms.core.export.codebook import MISFIT_COLUMNS
from likertnorms.core.export.tables import safe_name
from likertnorms.core.plots.review import CHECK_PLOTS

from ..background import job_server, job_ui
from ..figure import figure_server, figure_ui
from ..table import table_server, table_ui
from ..widgets import advanced, card, grid
from .verdict import Shown, verdict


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
def checks_server(input: Inputs, output: Outputs, session: Session, norms: Shown) -> None:
    def call() -> partial[Checks] | None:
        on_show = session.clientdata.output_hidden("verdicts") is False
        return partial(check_model, norms()) if on_show else None

    job = job_server("job", call, keep=3)

    @render.ui
    def verdicts() -> TagChild:
        return TagList([verdict(one) for one in job.result().verdicts])

    table_server("items", reactive.calc(lambda: job.result().worst_items()), MISFIT_COLUMNS)
    table_server("raters", reactive.calc(lambda: job.result().worst_participants()), MISFIT_COLUMNS)
    for plot in CHECK_PLOTS:
        figure_server(plot.name, plot, job.result, lambda: safe_name(norms().ratings.name))
