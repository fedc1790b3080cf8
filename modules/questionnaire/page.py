"""The Questionnaire page: from a file of answers, by way of its key, to the scores."""

from functools import partial

from htmltools import Tag, TagChild, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.analysis.questionnaire.notes import OVERSTATED, UNIT
from likertnorms.core.analysis.questionnaire.result import Scores, compute_scores
from likertnorms.core.data.questionnaire.responses import Responses, read_responses
from likertnorms.core.data.read.files import File
from likertnorms.core.export.questionnaire.files import PERSONS
from likertnorms.core.export.questionnaire.publication import ScoresPublication
from likertnorms.core.export.tables import csv_bytes
from likertnorms.core.findings import UserError
from likertnorms.core.runs.scores import scores_report
from likertnorms.core.settings import ScoreSettings
from likertnorms.core.simulation import example_questionnaire as example
from likertnorms.core.words import counted, listed

from ..download import download_ui, serve_csv
from ..job_card import job_server, job_ui
from ..loading.question import question_server, question_ui
from ..loading.source import source_server, source_ui
from ..loading.upload import upload_server, upload_ui
from ..publish import publish_server, publish_ui
from ..widgets import PRIMARY, event_button, headline, landing, notes, page_header, staged, tabs
from ..wiring import Editable, on, render_json, serve_when_opened
from .answers import Columns, answers_server, answers_ui, survey_columns
from .checks import checks_server, checks_ui
from .key import key_server, key_ui
from .results import people_server, people_ui, styles_server, styles_ui, traits_server, traits_ui

WHERE_TO_RUN = "Download the key from the Key tab into the folder that holds your data. Run there"
STEPS = {
    "Load the answers": "A row per person and a column per item, just as it was saved.",
    "Check the key": "We guess the scales and the reversed items from the column names.",
    "Take the scores": "Each person's traits with standard errors, beside their sum scores.",
}
HEADLINE = headline(
    "Questionnaire scores free of response style",
    "Some people keep to the middle of a scale, some to its ends, and some agree with anything. "
    "Sum scores mistake those habits for traits. This model gives each person their own "
    "thresholds, and scores what is left.",
    tags.small(
        "It is the model of the paper “A solution to the pervasive problem of response bias in "
        "self-reports” (PNAS)."
    ),
)


@module.ui
def questionnaire_ui() -> Tag:
    start = tags.div(
        event_button("example", "", "Try a simulated questionnaire", class_=PRIMARY),
        upload_ui("source", "Or load your own answers", multiple=False),
        class_="panel start",
    )
    header = page_header(
        "Questionnaire scores",
        ui.output_text("about", inline=True),
        event_button("close", "", "Load another file"),
        download_ui("scores", "Download person scores", PRIMARY),
    )
    progress = [job_ui("columns"), job_ui("reading").add_class("floating"), job_ui("fit")]
    return staged(
        "questionnaire",
        landing(HEADLINE, start, STEPS),
        tags.div(
            header, question_ui("question"), progress, ui.output_ui("remarks"), class_="overview"
        ),
        tabs(
            "tab",
            ui.nav_panel("Traits", traits_ui("traits")),
            ui.nav_panel("People", people_ui("people")),
            ui.nav_panel("Styles and groups", styles_ui("styles")),
            ui.nav_panel("Quality", checks_ui("checks")),
            ui.nav_panel("Publish", publish_ui("publish", WHERE_TO_RUN)),
            ui.nav_panel("Key", key_ui("key")),
            ui.nav_panel("Data", answers_ui("answers", source_ui("source"))),
            selected="Data",
        ),
    )


@module.server
def questionnaire_server(input: Inputs, output: Outputs, session: Session) -> None:
    settings = Editable(ScoreSettings())
    is_example = reactive.value(False, name="is_example")
    opened = reactive.value("Data", name="opened")  # the tab that the stage last called for
    earlier = reactive.value[Scores | None](None, name="earlier")

    def reset() -> None:
        earlier.set(None)
        settings.reset()
        is_example.set(False)

    def surveying() -> partial[Columns] | None:
        return None if (read := table()) is None else partial(survey_columns, read)

    def keyed() -> partial[Responses] | None:
        ready = columns.value() and key.draft().items
        return partial(read_responses, table(), key.draft(), settings()) if ready else None

    def scoring() -> partial[Scores] | None:
        return partial(compute_scores, reading.result(), earlier()) if key.accepted() else None

    upload = upload_server("source", reset)
    table = source_server("source", upload.files, settings)
    columns = job_server("columns", surveying, questions_elsewhere=True)
    reading = job_server("reading", keyed, questions_elsewhere=True)
    key = key_server("key", columns.value, reading.value, is_example.get)
    fit = job_server("fit", scoring)
    scores = fit.result

    def regroup(**changes: object) -> None:
        earlier.set(fit.value())  # whose fit will serve again
        settings.change(**changes)

    def problem() -> UserError | None:
        return columns.error() or reading.error()

    question_server("question", problem, settings)
    answers_server("answers", columns.result, reading.value, settings)
    traits_server("traits", scores)
    checks = checks_server("checks", scores)
    serve_csv("scores", PERSONS, lambda: scores().persons)
    later = {
        "People": lambda: people_server("people", scores),
        "Styles and groups": lambda: styles_server("styles", scores, columns.result, regroup),
        "Publish": lambda: publish_server(
            "publish",
            reactive.calc(lambda: ScoresPublication.of(scores(), *checks())),
            lambda keep_ids: partial(scores_report, scores(), *checks(), keep_ids),
        ),
    }
    serve_when_opened(input.tab, later)

    @reactive.calc
    def has_results() -> bool:
        """Or soon will have: a refit leaves the reader where they are."""
        failed = problem() or fit.error() or fit.cancelled() or reading.cancelled()
        return bool(columns.value()) and key.accepted() and not failed

    @render_json
    def stage() -> str:
        if not upload.has_file():
            return "landing"
        return "results" if has_results() else "key" if columns.value() else "reading"

    @reactive.effect(priority=3)
    def _follow_the_stage() -> None:
        now = "Traits" if has_results() else "Key" if columns.value() else "Data"
        with reactive.isolate():
            # Someone who is mending the reading of their file stays with it.
            mending = now == "Key" and input.tab() == "Data" and opened() != "Data"
            if now != opened() and not mending:
                ui.update_navset("tab", now)
            opened.set(now)

    @render.text
    def about() -> str:
        if is_example():
            return example.EXAMPLE_ABOUT
        if (responses := reading.value()) is None:
            return listed([file.name for file in upload.files()])
        return (
            f"{listed(responses.files)}: {counted(len(responses.category), 'person', 'people')}, "
            f"{len(responses.key.items):,} items in {counted(len(responses.key.scales), 'scale')}"
        )

    @render.ui
    def remarks() -> TagChild:
        # The first two stand beside the correlations, and the count of answers in the Data tab.
        elsewhere = (OVERSTATED.code, UNIT.code, "account")
        return notes([note for note in scores().notes if note.code not in elsewhere], unfolded=1)

    def load_example(_: object) -> None:
        upload.load([File(example.EXAMPLE_NAME, csv_bytes(example.example_answers()))])
        settings.change(group="site")
        is_example.set(True)

    on(input.example, load_example)
    on(input.close, lambda _: upload.load(()))
