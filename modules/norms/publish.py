"""What the Norms page gives the Publish tab."""

from functools import partial

from htmltools import TagList
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.analysis.norms.consistency import PAPER_SPLITS
from likertnorms.core.export.norms.files import dimension_files
from likertnorms.core.export.norms.publication import Dimension, NormsPublication
from likertnorms.core.export.publication import ResultFile
from likertnorms.core.runs.norms import norms_report

from .. import publish
from ..widgets import message
from ..wiring import attempt
from .results import Results


@module.ui
def publish_ui() -> TagList:
    label = f"Include the {PAPER_SPLITS} splits (slower)"
    return publish.publish_ui(
        "report",
        "Run in the folder that holds your data",
        ui.output_ui("missing"),
        ui.input_checkbox("splits", label, width="100%"),
    )


@module.server
def publish_server(input: Inputs, output: Outputs, session: Session, results: Results) -> None:
    @reactive.calc
    def publication() -> NormsPublication:
        dimensions = [Dimension(norms) for norms in results.every_norms()]
        return NormsPublication.of(dimensions, results.study().files)

    @reactive.calc
    def files() -> list[ResultFile]:
        """Those of the dimension on show need not wait for the other dimensions' fits."""
        own = list(dimension_files(results.norms(), results.stem()))
        if not isinstance(whole := attempt(publication), NormsPublication):
            return own
        return [*own, *(file for file in whole.files() if not file.dimension), whole.workbook()]

    def report(keep_ids: bool) -> partial[bytes]:
        splits, done = (PAPER_SPLITS, results.splits_done()) if input.splits() else (0, ())
        given = results.every_norms(), results.study().files, done, results.checks_done()
        return partial(norms_report, *given, keep_ids=keep_ids, splits=splits)

    publish.publish_server("report", publication, report, files)

    @render.ui
    def missing() -> TagList:
        return TagList(
            *(
                message(f"Files of all dimensions wait for '{name}'. {why}", kind="caution")
                for name, why in results.failures().items()
            )
        )
