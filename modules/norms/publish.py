"""What the Norms page gives the Publish tab: every dimension, with whatever has been run."""

from functools import partial
from typing import Any

from htmltools import TagList
from shiny import Inputs, Outputs, Session, module, reactive, req, ui

from likertnorms.core.analysis.norms.consistency import PAPER_SPLITS
from likertnorms.core.analysis.norms.review import ReviewedNorms
from likertnorms.core.export.norms.files import dimension_files
from likertnorms.core.export.norms.publication import Dimension, NormsPublication
from likertnorms.core.export.publication import ResultFile
from likertnorms.core.runs.norms import norms_report

from .. import publish
from ..form import Form, render_form
from ..job_card import job_server, job_ui
from ..widgets import message
from ..wiring import attempt
from .results import Results

INCLUDED = {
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
    def calls(fit: ReviewedNorms) -> dict[str, partial[Any]]:
        asked = [extra for extra, switch in results.switches.items() if switch.is_on()]
        return {extra: results.extra_call(extra, fit) for extra in asked}

    def finished(fit: ReviewedNorms) -> dict[str, Any]:
        return {extra: results.extras.outcome(call).value for extra, call in calls(fit).items()}

    def unfinished() -> dict[partial[Any], str]:
        every = [pair for fit in results.every_fit() for pair in calls(fit).items()]
        return {call: extra for extra, call in every if not results.extras.outcome(call).value}

    # What was run on one dimension is run on the others too, one piece after another.
    extras = job_server(
        "extras", lambda: next(iter(unfinished()), None), results.extras, when_seen=True
    )

    @reactive.calc
    def publication() -> NormsPublication:
        req(not unfinished())
        dimensions = [Dimension(results.published(x), **finished(x)) for x in results.every_fit()]
        return NormsPublication.of(dimensions, results.study().files)

    @reactive.calc
    def files() -> list[ResultFile]:
        """Those of the dimension on show need not wait for the other dimensions' fits."""
        fit = results.fit.result()
        own = list(dimension_files(results.published(fit), results.stem(), **finished(fit)))
        if not isinstance(whole := attempt(publication), NormsPublication):
            return own
        return [*own, *(file for file in whole.files() if not file.dimension), whole.workbook()]

    @reactive.calc
    def report() -> partial[bytes]:
        return partial(report_of, publication())

    publish.publish_server("report", publication, lambda _: report(), files, results.analysis)

    @render_form
    def included(form: Form) -> TagList:
        switches = {label: results.switches[extra] for extra, label in INCLUDED.items()}
        return TagList(*(form.switch(label, x.is_on(), x.turn) for label, x in switches.items()))

    @render_form
    def missing(form: Form) -> TagList:
        waiting = [
            message(f"Files of all dimensions wait for '{name}'. {why}", kind="caution")
            for name, why in results.failures().items()
        ]
        if extras.error() or extras.cancelled():
            switch = results.switches[next(iter(unfinished().values()))]
            without = form.button("Go on without it", partial(switch.turn, False))
            waiting.append(message("The report waits for this.", without, kind="caution"))
        return TagList(*waiting)


def report_of(publication: NormsPublication) -> bytes:
    each = publication.dimensions
    splits, checks = [x.split for x in each if x.split], [x.checks for x in each if x.checks]
    return norms_report([x.norms for x in each], publication.sources, splits, checks)
