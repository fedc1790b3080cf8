"""The Items tab: the main picture, the table, and chosen items close up."""

from functools import partial

from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, render, ui

from likertnorms.core.analysis.norms.result import Norms
from likertnorms.core.export.norms.codebook import item_meanings
from likertnorms.core.findings import InputError
from likertnorms.core.plots.norms.catalogue import NORMS_PLOTS
from likertnorms.core.settings.results import FIGURE_FORMATS

from ..download import download_server, download_ui, serve_csv
from ..figure import figure_download, figure_server, figure_ui
from ..form import Form, render_form
from ..selection import Selection
from ..table import table_ui
from ..widgets import SMALL, card, grid, message, stack
from ..wiring import ready
from ..wording import worded
from .item_review import differences_server, differences_ui, item_rules_ui, serve_item_rules
from .results import SDS_MODEL, Results
from .views import figure, serve_figures, serve_table

BOTH = NORMS_PLOTS["mean_sd"]


def _origin() -> Tag:
    return tags.p("From the unequal-variance model.", class_="origin")


@module.ui
def items_ui(finder: Tag, sds_progress: Tag) -> TagList:
    latent_foot = tags.div(
        ui.output_ui("sds_origin"),
        download_ui("sds_table", "Download latent SDs", SMALL),
        class_="figure-foot",
    )
    both = [
        download_ui(f"both_{name}", name.upper(), "", aria_label=f"{BOTH.title} as {name.upper()}")
        for name in FIGURE_FORMATS
    ]
    raw_foot = tags.div(
        tags.p("Both panels in one figure, for a paper:", class_="origin"),
        tags.div(both, class_="formats"),
        class_="figure-foot both-panels",
    )
    return TagList(
        finder,
        grid(
            figure("raw_mean_sd", raw_foot),
            figure("latent_mean_sd", tags.div(sds_progress, class_="over-figure"), latent_foot),
            figure_ui("stand_in", NORMS_PLOTS["item_means"]),
        ),
        ui.output_ui("about_sds"),
        figure("group_differences"),
        differences_ui("differences"),
        figure("slopes"),
        grid(
            card("Item norms", table_ui("table", "items"), item_rules_ui("rules")),
            stack(
                figure("item_detail"), figure("item_distributions", ui.output_ui("curves_origin"))
            ),
        ),
        grid(figure("item_means"), figure("movers")),
        grid(figure("item_sds", _origin()), figure("item_regions", _origin())),
    )


@module.server
def items_server(
    input: Inputs, output: Outputs, session: Session, results: Results, selection: Selection
) -> None:
    differences_server("differences", results)
    serve_item_rules("rules", results)
    serve_table("table", results.norms, item_meanings, selection)

    def sds_stem() -> str:
        return f"{results.stem()}_{SDS_MODEL}"

    def without_sds() -> Norms | None:
        """Where there can be no latent SDs, the latent means take their place in the picture."""
        return results.norms() if results.no_sds() else None

    def with_sds() -> Norms | None:
        return None if results.no_sds() else results.norms()

    chosen = partial(serve_figures, result=results.norms, suffix=results.stem)
    chosen("raw_mean_sd", "movers", "group_differences", "slopes", selection=selection)
    chosen("item_detail", view=partial(selection.view, 1))
    chosen("item_means", result=with_sds, selection=selection)
    figure_server("stand_in", NORMS_PLOTS["item_means"], without_sds, results.stem, selection)

    unequal = partial(serve_figures, result=results.sds, suffix=sds_stem)
    unequal("latent_mean_sd", "item_sds", selection=selection)
    unequal("item_regions", view=partial(selection.view, 6))
    serve_figures(
        "item_distributions",
        result=lambda: results.sds() or results.norms(),
        suffix=lambda: results.stem() if results.no_sds() else sds_stem(),
        view=partial(selection.view, 6),
    )

    def sds() -> Norms:
        return ready(results.sds())

    serve_csv("sds_table", lambda: f"item_norms_{sds_stem()}.csv", lambda: sds().items)
    for name in FIGURE_FORMATS:
        download_server(f"both_{name}", *figure_download(BOTH, sds, sds_stem, selection.view, name))

    @render.ui
    def sds_origin() -> TagChild:
        if results.settings().model == SDS_MODEL:
            return "From the unequal-variance model, as the norms are."
        return "From an unequal-variance model, fitted in the background."

    @render.ui
    def curves_origin() -> TagChild:
        return None if results.no_sds() else _origin()

    @render_form
    def about_sds(form: Form) -> TagChild:
        if sds := results.sds():
            unsaid = [note for note in sds.fit.notes if note not in results.norms().notes]
            cautions = [
                f"About the latent panel: {worded(note)}" for note in unsaid if note.caution
            ]
            return TagList(*(message(text, kind="caution") for text in cautions))
        error = results.sds_fit.error()
        text = f"There are no latent SDs. {worded(error or 'They were not fitted.')}"
        again = form.button("Try again" if error else "Fit them", results.sds_fit.start)
        return message(text, None if isinstance(error, InputError) else again)
