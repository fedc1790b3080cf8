"""The Data tab: the files as they were read, who is who, and the response scales."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, ui

from likertnorms.core.data.questionnaire.blocks import name_of
from likertnorms.core.data.questionnaire.responses import Responses
from likertnorms.core.data.ratings import Account
from likertnorms.core.data.table import Table
from likertnorms.core.settings import ScoreSettings
from likertnorms.core.settings.reading import BY_ROW

from ..form import Form, field, fields, render_form, setting
from ..loading.filters import filters_server, filters_ui
from ..loading.scale import Tally, scale_server, scale_ui
from ..widgets import card
from ..wiring import Editable
from ..wording import label_of
from .draft import Draft

MENUS = {
    "reverse_scored": {"": "Check for me", "no": "No, as people answered", "yes": "Yes, already"},
    "shared_ids": {"": "Check for me", "same": "One person", "different": "Different people"},
    "duplicates": {"": "Ask me", "keep": "Keep them", "drop": "Leave them out"},
}


@module.ui
def answers_ui(source: TagChild, *more: TagChild) -> Tag:
    rows = card("Which rows", filters_ui("filters"))
    return tags.div(
        card("Your table", ui.output_ui("roles"), source),
        card("The response scale", scale_ui("scale")).add_class("needs-columns"),
        rows.add_class("needs-columns"),
        *more,
        class_="loading",
    )


@module.server
def answers_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    table: Callable[[], Table | None],
    draft: Draft,
    responses: Callable[[], Responses | None],
    settings: Editable[ScoreSettings],
) -> None:
    scale_server("scale", lambda: list(_tallies(now)) if (now := responses()) else [], settings)
    filters_server("filters", table, settings)

    @render_form
    def roles(form: Form) -> TagChild:
        if (columns := draft.columns()) is None or (whole := table()) is None:
            return None
        now = read.settings if (read := responses()) else settings()
        sets, items = partial(setting, settings.change), set(draft.key().items)
        others = {name: name for name in columns.names if name not in items}

        def menu(name: str, options: dict[str, str], label: str = "", hint: str = "") -> Tag:
            label = label or label_of(name)
            return field(
                label, form.select(label, options, getattr(now, name), sets(name)), hint=hint
            )

        def chips(name: str) -> Tag | None:
            values = getattr(now, name)
            return field(label_of(name), form.chips(name, values, sets(name))) if values else None

        ids, copy = {"": "Automatic", BY_ROW: "(the row's number)"}, "Copy into the scores"
        return TagList(
            fields(
                menu("participant", ids | others, "People's IDs"),
                menu("reverse_scored", MENUS["reverse_scored"]),
                menu("time", {"": "(none)"} | others, "Time taken", "To flag people who rushed."),
                field(copy, form.selects(copy, list(others), now.carry, "Another…", sets("carry"))),
                menu("shared_ids", MENUS["shared_ids"]) if len(whole.origins) > 1 else None,
                menu("duplicates", MENUS["duplicates"]) if now.duplicates else None,
                chips("rename"),
                chips("trust"),
            )
        )


def _tallies(responses: Responses) -> Iterator[Tally]:
    """One for each response scale, under the name that its options take."""
    answers = responses.answers
    for place, scale in enumerate(responses.response_scales):
        category, account = answers.category[:, responses.response_scale == place], answers.account
        if len(responses.response_scales) > 1:
            blank = int(np.count_nonzero(category < 0))
            account = Account(category.size, {"no answer": blank} if blank else {}, "cell")
        yield Tally.of(name_of(responses.items_on(place), responses.key), scale, category, account)
