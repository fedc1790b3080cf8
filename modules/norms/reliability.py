"""Reliability, and planning for more raters."""

import pandas as pd
from htmltools import TagChild, TagList
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.analysis.norms.verdicts import (
    coefficient,
    linking_verdict,
    planning_verdict,
    reliability_verdict,
)
from likertnorms.core.export.norms.codebook import ITEM_COLUMNS
from likertnorms.core.plots.norms.review import PLANNING

from ..download import download_ui, serve_csv
from ..figure import figure_server, figure_ui
from ..form import Form, field, render_form, setting
from ..table import table_server, table_ui
from ..widgets import advanced, aside, card, grid, stat, stats, verdict
from .results import Results

TARGETS = (0.7, 0.8, 0.85, 0.9, 0.95)


@module.ui
def reliability_ui() -> TagList:
    return TagList(
        card("Reliability", ui.output_ui("figures")),
        grid(
            card(
                "How many raters?",
                ui.output_ui("targets"),
                ui.output_ui("plan"),
                advanced(
                    "Items that need more ratings",
                    table_ui("short", "items that need more"),
                    download_ui("list", "Download this list"),
                ),
            ),
            figure_ui("curve", PLANNING),
        ),
    )


@module.server
def reliability_server(input: Inputs, output: Outputs, session: Session, results: Results) -> None:
    norms, stem = results.norms, results.stem
    aim = results.analysis.only(["target_reliability"])

    def target() -> float:
        return aim().target_reliability

    @render_form
    def targets(form: Form) -> TagChild:
        offered = {x: f"{x:g}" for x in sorted({*TARGETS, target()})}
        choose = setting(aim.change, "target_reliability")
        return field(
            "Target reliability", form.radios("Target reliability", offered, target(), choose)
        )

    @render.ui
    def figures() -> TagChild:
        reliable = norms().reliability
        numbers = [
            (reliable.split_half, "Split-half, latent means", "Stepped up to full length"),
            (reliable.split_half_raw, "Split-half, raw means", "The usual figure, to compare"),
            (reliable.model, "The model's own", "From each item's standard error"),
        ]
        if icc := reliable.icc:
            numbers += [
                (icc.average, "ICC of an item's mean", "Raw ratings; ICC(2,k)"),
                (icc.single, "ICC of one rating", "Raw ratings; ICC(2,1)"),
            ]
        shown = [stat(coefficient(r), *words) for r, *words in numbers if r is not None]
        return TagList(
            verdict(reliability_verdict(norms())),
            stats(*shown) if shown else None,
            verdict(linking_verdict(norms())),
        )

    @render.ui
    def plan() -> TagChild:
        missing = aside("A plan needs a reliability to start from.")
        return verdict(planning_verdict(norms(), target())) or missing

    @reactive.calc
    def short() -> pd.DataFrame:
        return norms().items_short_of(target())

    table_server("short", short, lambda: ITEM_COLUMNS)
    serve_csv("list", lambda: f"more_ratings_{stem()}.csv", short)
    figure_server("curve", PLANNING, norms, stem)
