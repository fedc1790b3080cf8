"""Naming the items that have a known answer."""

from collections.abc import Callable
from functools import partial
from typing import Any

from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.analysis.screening.check_items import right_answers
from likertnorms.core.data.ratings import Ratings
from likertnorms.core.findings import InputError

from ..form import Form, field, fields, render_form, toggled
from ..widgets import SMALL, aside, message, unseen
from ..wiring import Editable
from ..wording import label_of, worded

MOST_SUGGESTIONS = 3_000


@module.ui
def check_items_ui() -> TagList:
    about = "A check item gets no norms. Those who miss more of them than is allowed are flagged."
    return TagList(aside(about), ui.output_ui("checks"), ui.output_ui("fault"))


@module.server
def check_items_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    settings: Editable[Any],
    shown: Callable[[], Ratings],
) -> None:
    problem = reactive.value("", name="problem")

    def add() -> None:
        ratings = shown()
        ends = [ratings.scale.labels[int(end)] for end in (input.lowest(), input.highest()) if end]
        dimension = f"{ratings.name}:" if ratings.other_dimensions else ""
        check = f"{dimension}{input.item().strip()}={'..'.join(dict.fromkeys(ends))}"
        try:
            names, one = ratings.item_names(), settings().changed(check_item=check)
            scales = [ratings.scale] * len(names)
            right_answers(one, names, scales, ratings.name, ratings.other_dimensions)
        except InputError as error:
            problem.set(worded(error))
        else:
            settings.change(check_item=toggled(settings().check_item, check, True))

    def remove(check: str) -> None:
        left = toggled(settings().check_item, check, False)
        exclude = tuple(rule for rule in settings().exclude if left or rule != "failed-checks")
        settings.change(check_item=left, exclude=exclude)

    def row(form: Form, check: str) -> Tag:
        which = unseen(f" {check}")
        button = form.button(check, partial(remove, check), "Remove", which, class_=SMALL)
        return tags.li(tags.code(check), button)

    def misses(form: Form) -> Tag:
        def allow(typed: str) -> None:
            settings.change(check_misses=int(typed) if typed.isdecimal() else None)

        label, now = label_of("check_misses"), settings().check_misses
        box = form.text(
            label, "" if now is None else str(now), "A third", allow, type="number", min="0"
        )
        return fields(field(label, box))

    @render_form
    def checks(form: Form) -> TagChild:
        ratings, names = shown(), session.ns("names")
        problem.set("")
        item = tags.input(
            id=session.ns("item"),
            type="text",
            list=names,
            class_="form-control",
            aria_label="Check item",
        )
        suggestions = ratings.item_names()[:MOST_SUGGESTIONS]
        answers = {str(place): label for place, label in enumerate(ratings.scale.labels)}
        return TagList(
            tags.ul([row(form, check) for check in settings().check_item], class_="rules"),
            tags.div(
                field("Check item", item),
                ui.input_select("lowest", "Right answer", answers),
                ui.input_select("highest", "Up to", {"": "That one only"} | answers),
                form.button("Add check", add),
                class_="check-form",
            ),
            misses(form) if settings().check_item else None,
            tags.datalist([tags.option(value=name) for name in suggestions], id=names),
        )

    @render.ui
    def fault() -> TagChild:
        return message(problem(), kind="error") if problem() else None
