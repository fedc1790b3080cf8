"""The card that compares models and links on the user's own ratings."""

from functools import partial

from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, ui

from likertnorms.core.analysis.norms.compare import COLUMNS

from ..download import download_ui, serve_file
from ..form import Form, render_form
from ..job_card import job_ui
from ..widgets import SMALL, card, glossary, message, small_table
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
    job = results.extra_job("job", "comparison", "Compare the models")
    serve_file("file", lambda: results.file("Comparison", comparison=job.result()))

    @render_form
    def outcome(form: Form) -> TagChild:
        comparison, settings = job.result(), results.settings()
        other = settings.changed(**comparison.preferred) != settings
        table = comparison.table[list(HEADINGS)].rename(columns=HEADINGS)
        use = form.button(
            "Use the preferred model", partial(results.change, **comparison.preferred)
        )
        return TagList(
            message(comparison.verdict, use if other else None),
            small_table(table, "The models compared"),
            tags.div(
                glossary({heading: COLUMNS[name] for name, heading in HEADINGS.items()}),
                download_ui("file", "Download the comparison", SMALL),
                class_="figure-foot",
            ),
        )
