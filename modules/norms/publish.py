"""What the Norms page gives the Publish tab: every dimension, with whatever has been run."""

from dataclasses import replace
from functools import partial
from typing import Any

from htmltools import TagList
from shiny import Inputs, Outputs, Session, module, reactive, req, ui

from likertnorms.core.analysis.norms.checks import check_model
from likertnorms.core.analysis.norms.consistency import PAPER_SPLITS
from likertnorms.core.analysis.norms.dimension import Dimension
from likertnorms.core.export.norms.files import dimension_files
from likertnorms.core.export.norms.publication import NormsPublication
from likertnorms.core.export.publication import ResultFile
from likertnorms.core.export.report import report_zip
from likertnorms.core.findings import FitError, InputError

from .. import publish
from ..form import Form, render_form
from ..job_card import job_server, job_ui
from ..widgets import message
from ..wiring import attempt
from ..wording import worded
from .results import SDS_MODEL, Results

INCLUDED = {
    "spreads": "Include the latent SDs",
    "split": f"Include the {PAPER_SPLITS} splits (slower)",
    "comparison": "Include the comparison of models (slower)",
}


@module.ui
def publish_ui() -> TagList:
    return publish.publish_ui(
        "report",
        "Run in the folder that holds your data",
        TagList(job_ui("extras"), ui.output_ui("missing")),
        ui.output_ui("included"),
    )


@module.server
def publish_server(input: Inputs, output: Outputs, session: Session, results: Results) -> None:
    def calls(position: int) -> dict[str, partial[Any]]:
        asked = [extra for extra, switch in results.switches.items() if switch.is_on()]
        own = ["spreads"] if results.settings().model == SDS_MODEL else []
        return {extra: results.extra_call(extra, position) for extra in asked if extra not in own}

    def finished(position: int) -> dict[str, Any]:
        return {extra: results.cache.outcome(call).value for extra, call in calls(position).items()}

    def unfinished() -> dict[partial[Any], str]:
        """A dimension may do without latent SDs, as one with two categories must."""
        found = {}
        for position in results.fits():
            for extra, call in calls(position).items():
                outcome = results.cache.outcome(call)
                impossible = extra == "spreads" and isinstance(outcome.error, InputError | FitError)
                if not (outcome.value or impossible):
                    found[call] = extra
        return found

    # What was run on one dimension is run on the others too, one piece after another.
    extras = job_server(
        "extras", lambda: next(iter(unfinished()), None), results.cache, when_seen=True
    )

    @reactive.calc
    def publication() -> NormsPublication:
        req(not unfinished())
        fits = zip(results.fits(), map(results.published, results.every_fit()), strict=True)
        dimensions = [Dimension(norms, **finished(position)) for position, norms in fits]
        return NormsPublication.of(dimensions, results.study().files, results.study().columns)

    @reactive.calc
    def files() -> list[ResultFile]:
        """Those of the dimension on show need not wait for the other dimensions' fits."""
        if not isinstance(whole := attempt(publication), NormsPublication):
            norms, done = results.published(results.fit.result()), finished(results.position())
            return list(dimension_files(norms, results.stem(), **done))
        own = [file for file in whole.files() if file.dimension == results.ratings().name]
        return [*own, *(file for file in whole.files() if not file.dimension), whole.workbook()]

    @reactive.calc
    def report() -> partial[bytes]:
        return partial(report_of, publication())

    publish.publish_server("report", publication, lambda _: report(), results.analysis, files)

    @render_form
    def included(form: Form) -> TagList:
        switches = {label: results.switches[extra] for extra, label in INCLUDED.items()}
        return TagList(*(form.switch(label, x.is_on(), x.turn) for label, x in switches.items()))

    @render_form
    def missing(form: Form) -> TagList:
        waiting = [
            message(f"There are no norms for '{name}'. {worded(why)}", kind="caution")
            for name, why in results.failures().items()
        ]
        if extras.error() or extras.cancelled():
            switch = results.switches[next(iter(unfinished().values()))]
            without = form.button("Go on without it", partial(switch.turn, False))
            waiting.append(message("The report waits for this.", without, kind="caution"))
        return TagList(*waiting)


def report_of(publication: NormsPublication) -> bytes:
    """A report always has the model checks."""
    every = [replace(x, checks=x.checks or check_model(x.norms)) for x in publication.dimensions]
    return report_zip(replace(publication, dimensions=every))
