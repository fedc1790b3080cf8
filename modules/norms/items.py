"""The Items tab: the main picture, the table, and chosen items close up."""

from functools import partial

from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.analysis.norms import Norms
from likertnorms.core.errors import InputError
from likertnorms.core.export.codebook import item_meanings
from likertnorms.core.export.tables import csv_bytes
from likertnorms.core.plots.catalogue import NORMS_PLOTS

from ..download import download_server, download_ui
from ..figure import figure_server, figure_ui
from ..selection import selection_server, selection_ui
from ..table import table_ui
from ..widgets import card, event_button, grid, message, stack
from .figures import figure, serve_figures
from .results import SDS_MODEL, Results
from .tables import serve_table


def _origin() -> Tag:
    return tags.p("From the unequal-variance model.", class_="origin")


@module.ui
def items_ui(sds_progress: Tag) -> TagList:
    latent_foot = tags.div(
        ui.output_ui("sds_origin"),
        download_ui("sds_table", "Download latent SDs", class_="btn btn-quiet btn-sm"),
        class_="figure-foot",
    )
    return TagList(
        selection_ui("selection", "item"),
        grid(
            figure("raw_mean_sd"),
            figure("latent_mean_sd", tags.div(sds_progress, class_="over-figure"), latent_foot),
            figure_ui("stand_in", NORMS_PLOTS["item_means"]),
        ),
        ui.output_ui("about_sds"),
        figure("group_differences"),
        figure("slopes"),
        grid(
            card("Item norms", table_ui("table", "items")),
            stack(
                figure("item_detail"), figure("item_distributions", ui.output_ui("curves_origin"))
            ),
        ),
        grid(figure("item_means"), figure("movers")),
        grid(figure("item_sds", _origin()), figure("item_regions", _origin())),
    )


@module.server
def items_server(input: Inputs, output: Outputs, session: Session, results: Results) -> None:
    selection = selection_server("selection", "items", lambda: results.ratings().item_names())
    serve_table("table", results.norms, item_meanings, selection)

    def sds_stem() -> str:
        return f"{results.stem()}_{SDS_MODEL}"

    def without_sds() -> Norms | None:
        """Where there can be no latent SDs, the latent means take their place in the picture."""
        return results.norms() if results.no_sds() else None

    def with_sds() -> Norms | None:
        return None if results.no_sds() else results.norms()

    chosen = partial(serve_figures, norms=results.norms, stem=results.stem, selection=selection)
    chosen("raw_mean_sd", "movers", "group_differences", "slopes")
    chosen("item_detail", most=1)
    chosen("item_means", norms=with_sds)
    figure_server("stand_in", NORMS_PLOTS["item_means"], without_sds, results.stem, selection)

    unequal = partial(serve_figures, norms=results.sds, stem=sds_stem, selection=selection)
    unequal("latent_mean_sd", "item_sds")
    unequal("item_regions", most=6)
    chosen(
        "item_distributions",
        norms=lambda: results.sds() or results.norms(),
        stem=lambda: results.stem() if results.no_sds() else sds_stem(),
        most=6,
    )

    download_server(
        "sds_table",
        lambda: f"item_norms_{sds_stem()}.csv",
        lambda: partial(csv_bytes, results.sds_fit.result().items),
    )

    @render.ui
    def sds_origin() -> TagChild:
        if results.settings().model == SDS_MODEL:
            return "From the unequal-variance model, as the norms are."
        return "From an unequal-variance model, fitted in the background."

    @render.ui
    def curves_origin() -> TagChild:
        return None if results.no_sds() else _origin()

    @render.ui
    def about_sds() -> TagChild:
        if sds := results.sds():
            unsaid = [note for note in sds.fit.notes if note not in results.norms().notes]
            cautions = [f"About the latent panel: {note.text}" for note in unsaid if note.caution]
            return TagList(*(message(text, kind="caution") for text in cautions))
        error = results.sds_fit.error()
        text = f"There are no latent SDs. {error or 'Their fit was cancelled.'}"
        again = None if isinstance(error, InputError) else event_button("again", "", "Try again")
        return message(text, again)

    @reactive.effect
    @reactive.event(input.again)
    def _again() -> None:
        results.sds_fit.start()
