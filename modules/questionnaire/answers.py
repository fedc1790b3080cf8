"""The Data tab: the file as it was read, who is who, and the response scale."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from htmltools import Tag, TagChild, tags
from shiny import Inputs, Outputs, Session, module, ui

from likertnorms.core.data.layout.columns import answer_columns
from likertnorms.core.data.questionnaire.key import Key, attention_checks, guess_key
from likertnorms.core.data.questionnaire.responses import Responses
from likertnorms.core.data.table import Table
from likertnorms.core.limits import GROUPS
from likertnorms.core.settings import ScoreSettings
from likertnorms.core.settings.reading import BY_ROW

from ..form import Form, field, fields, render_form, rule_in_words, setting
from ..loading.scale import Tally, scale_server, scale_ui
from ..widgets import card
from ..wiring import Editable

MOST_LISTED = 1_000


@dataclass(frozen=True, eq=False)
class Columns:
    """What a table's columns seem to be."""

    answers: list[str]
    others: list[str]
    groups: list[str]
    checks: list[str]
    titles: Mapping[str, str]
    guess: Key


def survey_columns(table: Table) -> Columns:
    answers = answer_columns(table)
    guess = guess_key(answers, table.titles)
    checks = attention_checks(answers, table.titles)
    taken = {*guess.items, *checks}
    others = [column for column in table.columns if column not in taken][:MOST_LISTED]
    groups = [x for x in others if 2 <= len(set(table.distinct(x)) - {""}) <= GROUPS.most]
    return Columns(answers[:MOST_LISTED], others, groups, checks, table.titles, guess)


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
