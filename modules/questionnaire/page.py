"""The Questionnaire page: from files of answers, by way of their key, to the scores."""

from functools import cache

from htmltools import Tag, TagChild, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.data.read.files import File
from likertnorms.core.export.questionnaire.files import PERSONS
from likertnorms.core.export.tables import csv_bytes
from likertnorms.core.settings import ScoreSettings
from likertnorms.core.settings.questionnaire import KEY_FILE
from likertnorms.core.simulation import example_questionnaire as example
from likertnorms.core.words import counted, listed

from ..download import download_ui, serve_csv
from ..job_card import job_ui
from ..keeping.analysis import Analysis
from ..keeping.controls import awaiting_ui, header_buttons, keeping_server, keeping_ui, open_button
from ..loading.question import question_server, question_ui
from ..loading.source import source_server, source_ui
from ..loading.upload import upload_server, upload_ui
from ..review.attachments import anchor_ui, attachment_server, attachment_ui
from ..widgets import (
    PRIMARY,
    card,
    event_button,
    headline,
    landing,
    notes,
    page_header,
    staged,
    tabs,
)
from ..wiring import on, render_json, serve_when_opened
from .answers import answers_server, answers_ui
from .checks import checks_server, checks_ui, publish_server, publish_ui
from .groups import BESIDE_GROUPS, groups_server, groups_ui
from .key import key_server, key_ui
from .people import people_server, people_ui
from .results import BESIDE_TRAITS, items_server, items_ui, traits_server, traits_ui
from .state import State

STEPS = {
    "Load the answers": "A row per person and a column per item, in one file or several.",
    "Check the key": "We guess the scales and the reversed items from the column names.",
    "Take the scores": "Each person's traits with standard errors, beside their sum scores.",
}
HEADLINE = headline(
    "Questionnaire scores free of response style",
    "Some people keep to the middle of a scale, some to its ends, and some agree with anything. "
    "Sum scores mistake those habits for traits. This model gives each person their own "
    "thresholds, and scores what is left.",
    tags.small(
        "It extends the model of the paper “A solution to the pervasive problem of response bias "
        "in self-reports” (PNAS)."
    ),
)


@module.ui
def questionnaire_ui() -> Tag:
    start = tags.div(
        awaiting_ui("keeping"),
        event_button("example", "", "Try a simulated questionnaire", class_=PRIMARY),
        upload_ui("source", "Or load your own answers"),
        tags.p("Coming back to a study? ", open_button("keeping", "plain link"), class_="hint"),
        class_="panel start",
    )
    header = page_header(
        "Questionnaire scores",
        ui.output_text("about", inline=True),
        header_buttons("keeping"),
        download_ui("scores", "Download person scores", PRIMARY).add_class("needs-scores"),
    )
    quick = [job_ui(name).add_class("floating") for name in ("reading", "screening")]
    progress = [job_ui("columns"), *quick, job_ui("fit")]
    anchor = card(
        "Score against earlier results",
        anchor_ui("anchor"),
        explanation="New people, even one, are then scored on the earlier population's scale.",
    )
    tables = card(
        "More about the items",
        attachment_ui("tables", "item_table"),
        explanation="A table with a row per item, such as their wording, joins the items' file.",
    )
    return staged(
        "questionnaire",
        landing(HEADLINE, start, STEPS),
        tags.div(
            header, question_ui("question"), progress, ui.output_ui("remarks"), class_="overview"
        ),
        tabs(
            "tab",
            ui.nav_panel("Traits", traits_ui("traits")),
            ui.nav_panel("Items", items_ui("items")),
            ui.nav_panel("People", people_ui("people")),
            ui.nav_panel("Styles and groups", groups_ui("styles")),
            ui.nav_panel("Quality", checks_ui("checks")),
            ui.nav_panel("Publish", publish_ui("publish")),
            ui.nav_panel("Key", key_ui("key")),
            ui.nav_panel(
                "Data",
                answers_ui("answers", source_ui("source"), anchor, tables),
                open_button("keeping"),
            ),
            selected="Data",
        ),
        keeping_ui("keeping"),
    )


@module.server
def questionnaire_server(input: Inputs, output: Outputs, session: Session) -> None:
    analysis = Analysis(ScoreSettings())
    opened = reactive.value("Data", name="opened")  # the tab that the stage last called for
    was_read = reactive.value(False, name="was_read")  # with the key as it is accepted now

    upload = upload_server("source", analysis.reset)
    table = source_server("source", upload.files, analysis)
    state = State(analysis, table)
    draft = state.draft

    def open_tab(name: str) -> None:
        ui.update_navset("tab", name, session)

    def show_scores() -> None:
        if opened() == "Traits":  # nothing was edited, so the stage stays as it is
            open_tab("Traits")

    keeping_server("keeping", analysis, upload, state.settled, lambda: {"tab": input.tab()})
    question_server("question", state.problem, analysis)
    key_server("key", draft, analysis, state.reading.value, show_scores)
    answers_server("answers", table, draft, state.reading.value, analysis)
    attachment_server("anchor", analysis, "anchor")
    attachment_server("tables", analysis, "item_table")
    on(state.earlier_key.value, draft.suggest)
    traits_server("traits", state)
    serve_csv("scores", PERSONS, lambda: state.scores().persons)
    later = {
        "Items": lambda: items_server("items", state),
        "People": lambda: people_server("people", state),
        "Styles and groups": lambda: groups_server("styles", state),
        "Quality": lambda: checks_server("checks", state),
        "Publish": lambda: publish_server("publish", state),
    }
    serve_when_opened(input.tab, later)

    @reactive.effect(priority=4)
    def _note_the_reading() -> None:
        if not draft.is_accepted() or not upload.files():
            was_read.set(False)
        elif state.reading.value():
            was_read.set(True)

    @reactive.calc
    def has_results() -> bool:
        """Or soon will have. A later question leaves the reader where they are."""
        return bool(state.columns.value()) and draft.is_accepted() and was_read()

    @render_json
    def stage() -> str:
        if not upload.has_file():
            return "landing"
        return "results" if has_results() else "key" if state.columns.value() else "reading"

    @reactive.effect(priority=3)
    def _follow_the_stage() -> None:
        now = "Traits" if has_results() else "Key" if state.columns.value() else "Data"
        with reactive.isolate():
            # Someone who is mending the reading of their file stays with it.
            mending = now == input.tab() == "Data" and bool(upload.files())
            if now != opened() and not mending:
                resumed = analysis.resumed.pop("tab", now) if now == "Traits" else now
                open_tab(resumed)
            opened.set(now if not mending else opened())

    @render.text
    def about() -> str:
        if [file.data for file in upload.files()] == [_example_file().data]:
            return example.EXAMPLE_ABOUT
        if (responses := state.screening.value() or state.reading.value()) is None:
            return listed([file.name for file in upload.files()])
        people = counted(int((~responses.excluded).sum()), "person", "people")
        people += f" ({n:,} more excluded)" if (n := responses.excluded.sum()) else ""
        return (
            f"{listed(responses.files)}: {people}, {len(responses.key.items):,} items in "
            f"{counted(len(responses.key.scales), 'scale')}"
        )

    @render.ui
    def remarks() -> TagChild:
        elsewhere = (*BESIDE_TRAITS, *BESIDE_GROUPS, "account")
        return notes([x for x in state.scores().notes if x.code not in elsewhere], unfolded=1)

    def load_example(_: object) -> None:
        analysis.awaits_data.set(False)
        upload.load([_example_file()])
        analysis.change(group="site", key=KEY_FILE)

    on(input.example, load_example)


@cache
def _example_file() -> File:
    return File(example.EXAMPLE_NAME, csv_bytes(example.example_answers()))
