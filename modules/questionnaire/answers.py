"""The Data tab: the file as it was read, who is who, and the response scale."""

from collections.abc import Callable
from functools import partial

from htmltools import Tag, TagChild, tags
from shiny import Inputs, Outputs, Session, module, ui

from likertnorms.core.data.questionnaire.columns import Columns, survey_columns
from likertnorms.core.data.questionnaire.responses import Responses
from likertnorms.core.settings import ScoreSettings
from likertnorms.core.settings.reading import BY_ROW

from ..form import Form, field, fields, render_form, rule_in_words, setting
from ..loading.scale import Tally, scale_server, scale_ui
from ..widgets import card
from ..wiring import Editable

__all__ = ["Columns", "answers_server", "answers_ui", "survey_columns"]


@module.ui
def answers_ui(source: TagChild) -> Tag:
    return tags.div(
        card("Your table", ui.output_ui("roles"), source),
        card("The response scale", scale_ui("scale")).add_class("needs-columns"),
        class_="loading",
    )


@module.server
def answers_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    columns: Callable[[], Columns],
    responses: Callable[[], Responses | None],
    settings: Editable[ScoreSettings],
) -> None:
    def tallies() -> list[Tally]:
        if (now := responses()) is None:
            return []
        return [Tally.of("rating", now.answers.scale, now.answers.category, now.answers.account)]

    scale_server("scale", tallies, settings)

    @render_form
    def roles(form: Form) -> Tag:
        now = read.settings if (read := responses()) else settings()
        sets = partial(setting, settings.change)
        ids = {"": "Automatic", BY_ROW: "(the row's number)"} | {x: x for x in columns().others}
        scored = {"": "Check for me", "no": "No, as people answered", "yes": "Yes, already"}
        kept = form.chips("keep", now.keep, sets("keep"), rule_in_words)
        dropped = form.chips("drop", now.drop, sets("drop"), rule_in_words)
        who, how = "People's IDs", "Are reversed items recoded?"
        return fields(
            field(who, form.select(who, ids, now.participant, sets("participant"))),
            field(how, form.select(how, scored, now.reverse_scored, sets("reverse_scored"))),
            field("Rows kept", kept) if now.keep else None,
            field("Rows left out", dropped) if now.drop else None,
        )
