"""Reliability, planning for more raters, and the paper's split-sample comparison."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import pandas as pd
from htmltools import TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.analysis.consistency import PAPER_SPLITS, split_consistency
from likertnorms.core.analysis.review import ReviewedNorms
from likertnorms.core.analysis.verdicts import (
    coefficient,
    linking_verdict,
    planning_verdict,
    reliability_verdict,
)
from likertnorms.core.export.codebook import ITEM_COLUMNS
from likertnorms.core.export.tables import csv_bytes, safe_name
from likertnorms.core.plots.review import PLANNING, SPLIT_PLOTS

from ..background import job_server, job_ui
from ..download import download_server, download_ui
from ..figure import figure_server, figure_ui
from ..table import table_server, table_ui
from ..widgets import advanced, card, grid, stat, stats
from .verdict import Shown, verdict

TARGETS = ("0.7", "0.8", "0.85", "0.9", "0.95")


@module.ui
def reliability_ui() -> TagList:
    return TagList(
        card("Reliability", ui.output_ui("figures")),
        grid(
            card(
                "How many raters?",
                ui.input_radio_buttons(
                    "target", "Target reliability", TARGETS, selected="0.9", inline=True
                ),
                ui.output_ui("plan"),
                advanced(
                    "Items that need more ratings",
                    table_ui("short", "items that need more"),
                    download_ui("list", "Download this list"),
                ),
            ),
            figure_ui("curve", PLANNING),
        ),
        card(
            "Split-sample consistency",
            job_ui("splits"),
            ui.output_ui("consistency"),
            explanation="The norming paper's test: norm two halves of each item's ratings apart, "
            "by raw means, a linear mixed model and the ordinal model, and see which agree best.",
        ),
        ui.output_ui("split_figures"),
    )


@module.server
def reliability_server(input: Inputs, output: Outputs, session: Session, norms: Shown) -> None:
    def suffix() -> str:
        return safe_name(norms().ratings.name)

    def target() -> float:
        return float(input.target()) if input.target() in TARGETS else 0.9

    @render.ui
    def figures() -> TagChild:
        reliable = norms().reliability
        numbers = [
            (reliable.split_half, "Split-half, latent means", "Stepped up to full length"),
            (reliable.split_half_raw, "Split-half, raw means", "The usual figure, to compare"),
            (reliable.model, "The model's own", "From each item's standard error"),
        ]
        shown = [stat(coefficient(r), *words) for r, *words in numbers if r is not None]
        return TagList(
            verdict(reliability_verdict(norms())),
            stats(*shown) if shown else None,
            verdict(linking_verdict(norms())),
        )

    @render.ui
    def plan() -> TagChild:
        missing = tags.p("A plan needs a reliability to start from.", class_="explanation")
        return verdict(planning_verdict(norms(), target())) or missing

    @reactive.calc
    def aimed() -> ReviewedNorms:
        return replace(norms(), settings=norms().settings.changed(target_reliability=target()))

    @reactive.calc
    def short() -> pd.DataFrame:
        return norms().items_short_of(target())

    table_server("short", short, ITEM_COLUMNS)
    download_server(
        "list", lambda: f"more_ratings_{suffix()}.csv", lambda: partial(csv_bytes, short())
    )
    figure_server("curve", PLANNING, aimed, suffix)
    _splits(norms, suffix)


def _splits(norms: Shown, suffix: Callable[[], str]) -> None:
    start = f"Run {PAPER_SPLITS} splits"
    job = job_server("splits", lambda: partial(split_consistency, norms()), start=start, keep=3)

    @render.ui
    def consistency() -> TagChild:
        return TagList(
            verdict(job.result().verdict), download_ui("table", "Download the comparison")
        )

    @render.ui
    def split_figures() -> TagChild:
        job.result()
        return TagList([figure_ui(plot.name, plot) for plot in SPLIT_PLOTS])

    download_server(
        "table",
        lambda: f"consistency_{suffix()}.csv",
        lambda: partial(csv_bytes, job.result().table),
    )
    for plot in SPLIT_PLOTS:
        figure_server(plot.name, plot, job.result, suffix)
