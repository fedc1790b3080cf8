"""The Raters tab: screening, and the raters explored as the items are."""

from functools import partial

from htmltools import TagList
from shiny import Inputs, Outputs, Session, module

from likertnorms.core.export.norms.codebook import participant_meanings

from ..download import download_ui, serve_file
from ..review.screening import screening_server, screening_ui
from ..selection import selection_server, selection_ui
from ..table import table_ui
from ..widgets import SMALL, card, grid, stack
from .results import Results
from .views import figure, serve_figures, serve_table


@module.ui
def raters_ui() -> TagList:
    download = download_ui("file", "Download rater norms", SMALL)
    return TagList(
        selection_ui("selection", "rater"),
        screening_ui("screening"),
        grid(figure("participant_styles"), figure("participant_thresholds")),
        grid(
            card("Rater norms", table_ui("table", "raters"), corner=download),
            stack(figure("participant_detail"), figure("participant_means")),
        ),
        figure("participant_mean_sd"),
    )


@module.server
def raters_server(input: Inputs, output: Outputs, session: Session, results: Results) -> None:
    selection = selection_server(
        "selection", "participants", lambda: results.ratings().participant_names()
    )
    screening_server("screening", results.norms, results.change, selection, results.stem)
    serve_table("table", results.norms, participant_meanings, selection)
    serve = partial(serve_figures, result=results.norms, suffix=results.stem)
    serve("participant_means", "participant_mean_sd", "participant_styles", selection=selection)
    serve("participant_detail", view=partial(selection.view, 1))
    serve("participant_thresholds", view=partial(selection.view, 12))
    serve_file("file", lambda: results.file("Raters"))
