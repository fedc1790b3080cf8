"""Saving an analysis, opening one, and asking before one is discarded."""

from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from typing import Any

from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.data.read.files import File
from likertnorms.core.settings.option import Options
from likertnorms.core.settings.saved import SETTINGS_FILE, read_settings, settings_bytes
from likertnorms.core.words import listed

from ..download import download_route, download_server, download_ui
from ..loading.upload import Upload, upload_server, upload_ui
from ..widgets import PRIMARY, QUIET, SMALL, event_button, message
from ..wiring import attempt, on
from .analysis import Analysis
from .browser import View, browser_server, browser_ui

SAVE = "Save the analysis"


@module.ui
def keeping_ui() -> TagList:
    """Goes once, at the end of the page. It shows nothing."""
    chooser = upload_ui("saved", "A saved analysis", multiple=False, accept=[".json"])
    return TagList(tags.div(chooser, hidden=True), browser_ui("browser"))


@module.ui
def header_buttons() -> TagList:
    return TagList(event_button("close", "", "Load another file"), download_ui("save", SAVE))


@module.ui
def open_button(class_: str = QUIET) -> Tag:
    chooser = module.resolve_id("saved") + "-upload"
    return tags.button("Open a saved analysis", type="button", class_=class_, data_browse=chooser)


@module.ui
def awaiting_ui() -> Tag:
    """For the landing page: which data an opened analysis is waiting for."""
    return ui.output_ui("awaiting", class_="awaiting")


@module.server
def keeping_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    analysis: Analysis[Any],
    upload: Upload,
    settled: Callable[[], Options],
    view: View = dict,
) -> None:
    """`settled` gives the settings with what was guessed from the data, as the command saves them.

    The page must call `analysis.reset` whenever the files of `upload` change.
    """
    held = browser_server("browser", analysis, view, upload)
    chosen = upload_server("saved")
    offered = reactive.value[Options | None](None, name="offered")

    def saved() -> bytes:
        known = attempt(settled)
        return settings_bytes(known if isinstance(known, Options) else analysis())

    download_server("save", SETTINGS_FILE, saved)
    address = download_route(session, "before_discarding", SETTINGS_FILE, saved)

    def ask(title: str, text: str, *answers: Tag) -> None:
        save = tags.a(SAVE, href=address, download="", class_="btn btn-link me-auto")
        cancel = tags.button("Cancel", type="button", class_=QUIET, data_bs_dismiss="modal")
        footer = TagList(save, cancel, *answers)
        dialog = ui.modal(text, title=title, footer=footer, easy_close=True, fade=False)
        dialog.attrs["aria-label"] = title
        ui.modal_show(dialog)

    def ask_to_close(_: object) -> None:
        ask(
            "Discard this analysis?",
            "Its data, settings and results will be gone from this page. For a longer export of "
            "the same study, keep the settings.",
            event_button("discard", "data", "Keep the settings"),
            event_button("discard", "all", "Discard", class_=PRIMARY),
        )

    def discard(what: str) -> None:
        ui.modal_remove()
        analysis.resumed.clear()
        analysis.change(keep_ids=False)
        analysis.awaits_data.set(what == "data")
        upload.load(())

    def offer(files: Sequence[File]) -> None:
        chosen.load(())
        offered.set(read_settings(files[0].data, type(analysis.defaults)))
        if upload.has_file() and analysis() not in (analysis.defaults, offered()):
            text = "The saved analysis will take the place of all that you have chosen here."
            ask("Replace your settings?", text, event_button("open", "", "Replace", class_=PRIMARY))
        else:
            open_offered(None)

    def open_offered(_: object) -> None:
        ui.modal_remove()
        analysis.set(offered() or analysis())
        analysis.awaits_data.set(not upload.files())

    def take_files(files: Sequence[File]) -> None:
        """A saved analysis may come among the data."""
        data = [file for file in files if not fnmatch(file.name.lower(), "settings*.json")]
        if len(data) == len(files):
            analysis.awaits_data.set(False)
        else:
            upload.load(data)
            offer([file for file in files if file not in data])

    on(input.close, ask_to_close)
    on(input.discard, discard)
    on(input.open, open_offered)
    on(lambda: chosen.files() or None, offer)
    on(lambda: upload.files() or None, take_files, priority=9)

    @render.ui
    def awaiting() -> TagChild:
        if not analysis.awaits_data():
            return None
        text = "Your settings are ready. Now load their data, or a longer export of them."
        if files := held().get("files"):
            names = listed(files["names"], 3)
            text = f"This browser couldn't keep {names}. Load the data again to carry on."
            text = f"Bringing back {names}…" if held().get("returning") else text
        return message(text, event_button("discard", "all", "Start afresh", class_=SMALL))
