"""The card that compares models and links on the user's own ratings."""

from functools import partial

from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.analysis.compare import COLUMNS, compare_models
from likertnorms.core.export.tables import csv_bytes

from ..background import job_server, job_ui
from ..download import download_server, download_ui
from ..widgets import card, event_button, glossary, message, small_table
from .results import Results

HEADINGS = {
    "model": "Model",
    "link": "Link",
    "held_out_log_likelihood": "Held-out fit",
    "difference": "Behind the best",
    "difference_se": "Standard error",
    "aic": "AIC",
    "r_with_chosen": "r with your norms",
    "note": "Note",
}


@module.ui
def comparison_ui() -> Tag:
    return card(
        "Which model suits these ratings?",
        job_ui("job"),
        ui.output_ui("outcome"),
        explanation="Each model and link is fitted to most of the ratings, and predicts the rest.",
    )


@module.server
def comparison_server(input: Inputs, output: Outputs, session: Session, results: Results) -> None:
    job = job_server(
        "job",
        lambda: partial(compare_models, results.norms().ratings, results.norms().settings),
        start="Compare the models",
        keep=4,
    )
    download_server(
        "file",
        lambda: f"comparison_{results.stem()}.csv",
        lambda: partial(csv_bytes, job.result().table),
    )

    @render.ui
    def outcome() -> TagChild:
        comparison, settings = job.result(), results.settings()
        other = settings.changed(**comparison.preferred) != settings
        table = comparison.table[list(HEADINGS)].rename(columns=HEADINGS)
        return TagList(
            message(
                comparison.verdict,
                event_button("use", "", "Use the preferred model") if other else None,
            ),
            small_table(table, "The models compared"),
            tags.div(
                glossary({heading: COLUMNS[name] for name, heading in HEADINGS.items()}),
                download_ui("file", "Download the comparison", class_="btn btn-quiet btn-sm"),
                class_="figure-foot",
            ),
        )

    @reactive.effect
    @reactive.event(input.use)
    def _use() -> None:
        results.change(job.result().preferred)
