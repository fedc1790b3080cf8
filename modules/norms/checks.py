"""The model checks, and the norming paper's split-sample comparison."""

from htmltools import Tag, TagChild, TagList
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.analysis.norms.consistency import PAPER_SPLITS
from likertnorms.core.export.norms.codebook import MISFIT_COLUMNS
from likertnorms.core.plots.norms.review import CHECK_PLOTS, SPLIT_PLOTS

from ..download import download_ui, serve_csv
from ..figure import figures_server, figures_ui
from ..job_card import job_ui
from ..table import table_server, table_ui
from ..widgets import advanced, card, grid, verdict
from .results import Results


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
        *figures_ui(CHECK_PLOTS),
    )


@module.server
def checks_server(input: Inputs, output: Outputs, session: Session, results: Results) -> None:
    checks = results.extra_job("job", "checks").result
    figures_server(CHECK_PLOTS, checks, results.stem)
    table_server("items", reactive.calc(lambda: checks().worst_items()), lambda: MISFIT_COLUMNS)
    table_server(
        "raters", reactive.calc(lambda: checks().worst_participants()), lambda: MISFIT_COLUMNS
    )

    @render.ui
    def verdicts() -> TagChild:
        return TagList([verdict(one) for one in checks().verdicts])


@module.ui
def splits_ui() -> TagList:
    comparison = card(
        "Split-sample consistency",
        job_ui("job"),
        ui.output_ui("outcome"),
        explanation="The norming paper's test: norm two halves of each item's ratings apart, "
        "by raw means, a linear mixed model and the ordinal model, and see which agree best.",
    )
    return TagList(comparison, *figures_ui(SPLIT_PLOTS))


@module.server
def splits_server(input: Inputs, output: Outputs, session: Session, results: Results) -> None:
    job = results.extra_job("job", "split", f"Run {PAPER_SPLITS} splits")
    serve_csv("table", lambda: f"consistency_{results.stem()}.csv", lambda: job.result().table)
    figures_server(SPLIT_PLOTS, job.value, results.stem)

    @render.ui
    def outcome() -> TagChild:
        download = download_ui("table", "Download the comparison")
        return TagList(verdict(job.result().verdict), download)
