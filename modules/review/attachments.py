"""The control of a setting that names files: earlier results to anchor to, or item tables."""

from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import Any

from htmltools import TagChild, TagList
from shiny import Inputs, Outputs, Session, module, ui

from likertnorms.core.data.read.files import File

from ..form import Form, render_form
from ..keeping.analysis import Analysis
from ..loading.upload import ENDINGS, FORMATS, upload_server, upload_ui
from ..wiring import on
from ..wording import label_of

FOLDER = "earlier_results"  # the name of loose files, whose folder a browser doesn't tell


@module.ui
def attachment_ui(setting: str, accept: Sequence[str] = ENDINGS, hint: str = FORMATS) -> TagList:
    return TagList(upload_ui("file", label_of(setting), True, accept, hint), ui.output_ui("names"))


def anchor_ui(id: str) -> TagList:
    hint = "A report.zip, or all the files of a results folder"
    return attachment_ui(id, "anchor", [".zip", ".csv", ".json"], hint)


@module.server
def attachment_server(
    input: Inputs, output: Outputs, session: Session, analysis: Analysis[Any], setting: str
) -> None:
    """`analysis.attached(setting)` then gives the files."""
    upload = upload_server("file")
    repeats = getattr(analysis.defaults, setting) == ()

    def change(names: Sequence[str]) -> None:
        analysis.change(**{setting: names if repeats else next(iter(names), None)})

    def add(files: Sequence[File]) -> None:
        upload.load(())
        if not repeats:
            change([name := FOLDER if files[1:] else files[0].name])
            analysis.attach(name, files)
            return
        # An opened analysis may name a file by its path. The file takes that place in the order.
        names = {PureWindowsPath(name).name: name for name in analysis.names(setting)}
        change(list((names | {file.name: file.name for file in files}).values()))
        for file in files:
            analysis.attach(file.name, [file])

    on(lambda: upload.files() or None, add)

    @render_form
    def names(form: Form) -> TagChild:
        return form.chips(setting, analysis.names(setting), change).add_class("mb-3")
