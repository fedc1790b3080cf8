"""The Raters tab: screening, and the raters explored as the items are."""

from functools import partial

from htmltools import TagList
from shiny import Inputs, Outputs, Session, module

from likertnorms.core.export.norms.codebook import participant_meanings
from likertnorms.core.plots.norms.review import AGREEMENT

from ..download import download_ui, serve_file
from ..figure import figure_server, figure_ui
from ..review.check_items import check_items_server, check_items_ui
from ..review.screening import Screening, chosen_server, chosen_ui, screening_server, screening_ui
from ..selection import selection_server, selection_ui
from ..table import table_ui
from ..widgets import SMALL, advanced, card, grid, stack
from .results import Results
from .views import explained, figure, serve_figures, serve_table


@module.ui
def raters_ui() -> TagList:
    download = download_ui("file", "Download rater norms", SMALL)
    checks = advanced("Check items with known answers", check_items_ui("checks"))
    return TagList(
        selection_ui("selection", "rater", chosen_ui("chosen")),
        screening_ui("screening", checks, beside=figure_ui("agreement", AGREEMENT)),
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

    def fitted_columns() -> dict[str, str]:
        if (norms := results.fit.value()) is None:
            return {}
        numbers = norms.participants.select_dtypes("number").dropna(axis=1, how="all")
        return explained(numbers.columns.drop("excluded"), participant_meanings(norms))

    screening = Screening(
        settings=results.analysis,
        study=results.every_screened,
        shown=results.screened,
        log=lambda: results.file("Exclusions"),
        fitted_columns=fitted_columns,
    )
    screening_server("screening", screening)
    chosen_server("chosen", screening, selection)
    check_items_server("checks", results.analysis, results.ratings)
    figure_server("agreement", AGREEMENT, results.norms, results.stem, selection)
    serve_table("table", results.norms, participant_meanings, selection)
    serve = partial(serve_figures, result=results.norms, suffix=results.stem)
    serve("participant_means", "participant_mean_sd", "participant_styles", selection=selection)
    serve("participant_detail", view=partial(selection.view, 1))
    serve("participant_thresholds", view=partial(selection.view, 12))
    serve_file("file", lambda: results.file("Raters"))
