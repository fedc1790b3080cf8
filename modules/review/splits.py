"""The norming paper's split-sample comparison."""

from collections.abc import Callable

from htmltools import TagChild, TagList
from shiny import Inputs, Outputs, Session, module, render, ui

from likertnorms.core.analysis.norms.consistency import PAPER_SPLITS, Consistency
from likertnorms.core.plots.norms.review import SPLIT_PLOTS

from ..background import Call, JobCache
from ..download import download_ui, serve_csv
from ..figure import figure_server, figure_ui
from ..job_card import job_server, job_ui
from ..widgets import card
from .verdict import verdict


@module.ui
def splits_ui() -> TagList:
    comparison = card(
        "Split-sample consistency",
        job_ui("job"),
        ui.output_ui("outcome"),
        explanation="The norming paper's test: norm two halves of each item's ratings apart, "
        "by raw means, a linear mixed model and the ordinal model, and see which agree best.",
    )
    return TagList(comparison, ui.output_ui("figures"))


@module.server
def splits_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    call: Call[Consistency],
    cache: JobCache,
    stem: Callable[[], str],
) -> None:
    job = job_server("job", call, cache, start=f"Run {PAPER_SPLITS} splits")
    serve_csv("table", lambda: f"consistency_{stem()}.csv", lambda: job.result().table)
    for plot in SPLIT_PLOTS:
        figure_server(plot.name, plot, job.result, stem)

    @render.ui
    def outcome() -> TagChild:
        download = download_ui("table", "Download the comparison")
        return TagList(verdict(job.result().verdict), download)

    @render.ui
    def figures() -> TagChild:
        return [figure_ui(plot.name, plot) for plot in SPLIT_PLOTS] if job.value() else None
