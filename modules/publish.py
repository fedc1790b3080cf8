"""Every page's Publish tab: the files, the report, the methods and the command that repeats it."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, render, ui

from likertnorms.core.export.command import command_line
from likertnorms.core.export.outputs import REPORT
from likertnorms.core.export.publication import Publication, ResultFile

from .download import download_route, download_server, download_ui
from .form import Form, render_form
from .job_card import job_server, job_ui
from .widgets import PRIMARY, QUIET, aside, card, command, grid
from .wiring import Editable, Switch
from .wording import label_of

FORMATS = {"csv": "CSV", "json": "JSON", "xlsx": "Excel", "R": "R script"}


@module.ui
def publish_ui(
    where: str, beside_files: TagChild = None, report_options: TagChild = None
) -> TagList:
    """`where` says where to run the command."""
    report = card(
        "Report",
        report_options,
        ui.output_ui("privacy"),
        job_ui("job"),
        download_ui("zip", "Download the report", PRIMARY),
        explanation="One zip to share: the results and their codebook, the cleaned data, the "
        "figures, a log of what was left out, a methods paragraph, and the command that "
        "reproduces it all. Open report.html in it first.",
    )
    about = "With this study's own numbers, for you to adapt."
    again = f"{where}, this command writes the same tables."
    return TagList(
        grid(card("Tables", ui.output_ui("listing"), beside_files), report),
        card("Methods paragraph", ui.output_ui("methods"), explanation=about),
        card("Do it again", ui.output_ui("line"), explanation=again),
    )


@module.server
def publish_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    publication: Callable[[], Publication],
    report: Callable[[bool], partial[bytes]],
    analysis: Editable[Any],
    files: Callable[[], Sequence[ResultFile]] | None = None,
) -> None:
    """`report(keep_ids)` says how to make the zip. `files` picks the downloads, if not all."""
    keep_ids = Switch(analysis, "keep_ids")
    job = job_server("job", lambda: report(keep_ids.is_on()), when_seen=True)
    download_server("zip", REPORT, job.value)

    def offered() -> dict[str, ResultFile]:
        every = files() if files else [*publication().files(), publication().workbook()]
        return {file.label: file for file in every if not file.report_only}

    def link(label: str, kind: str) -> Tag:
        """The file is looked up at the click, so a link can't give an earlier result."""
        address = download_route(
            session,
            re.sub(r"\W", "_", label, flags=re.ASCII),
            lambda: offered()[label].name,
            lambda: partial(ResultFile.to_bytes, file) if (file := offered().get(label)) else None,
        )
        return tags.a(f"{label} ({FORMATS[kind]})", href=address, download="", class_=QUIET)

    @render.ui
    def listing() -> Tag:
        rows = [
            (link(label, file.name.rpartition(".")[2]), tags.span(file.about))
            for label, file in offered().items()
        ]
        return tags.div(*rows, class_="file-list")

    @render_form
    def privacy(form: Form) -> TagList:
        replaced = (
            "IDs are replaced throughout, and columns that the analysis didn't use are left out."
        )
        kept = "The download will hold real IDs. Check that you may share them."
        box = form.switch(label_of("keep_ids"), keep_ids.is_on(), keep_ids.turn)
        return TagList(box, aside(kept if keep_ids.is_on() else replaced).add_class("mt-2"))

    @render.ui
    def methods() -> TagList:
        paragraphs = publication().methods()
        return TagList(
            *(
                (
                    tags.h3(name) if len(paragraphs) > 1 else None,
                    tags.div([tags.p(part) for part in text.split("\n\n")], class_="methods"),
                )
                for name, text in paragraphs.items()
            ),
            *(tags.p(reference, class_="explanation") for reference in publication().references),
        )

    @render.ui
    def line() -> Tag:
        one = publication()
        return command(command_line(one.command, one.sources, one.settings))
