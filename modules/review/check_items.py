"""Naming the items that have a known answer."""

from collections.abc import Callable
from functools import partial

from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.analysis.norms.check_items import right_answers
from likertnorms.core.analysis.norms.review import ReviewedNorms
from likertnorms.core.findings import InputError

from ..form import Form, field, render_form, toggled
from ..widgets import SMALL, aside, message, unseen
from ..wiring import Change
from ..wording import worded

MOST_SUGGESTIONS = 3_000


@module.ui
def check_items_ui() -> TagList:
    about = "A check item gets no norms. Raters who miss more than a third of them are flagged."
    return TagList(aside(about), ui.output_ui("checks"), ui.output_ui("fault"))


@module.server
def check_items_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    norms: Callable[[], ReviewedNorms],
    change: Change,
) -> None:
    problem = reactive.value("", name="problem")

    def add() -> None:
        ratings, settings = norms().ratings, norms().settings
        ends = [ratings.scale.labels[int(end)] for end in (input.lowest(), input.highest()) if end]
        dimension = f"{ratings.name}:" if ratings.other_dimensions else ""
        check = f"{dimension}{input.item().strip()}={'..'.join(dict.fromkeys(ends))}"
        try:
            right_answers(ratings, settings.changed(check_item=check))
        except InputError as error:
            problem.set(worded(error))
        else:
            change(check_item=toggled(settings.check_item, check, True))

    def remove(check: str) -> None:
        settings = norms().settings
        left = toggled(settings.check_item, check, False)
        exclude = tuple(rule for rule in settings.exclude if left or rule != "failed-checks")
        change(check_item=left, exclude=exclude)

    def row(form: Form, check: str) -> Tag:
        which = unseen(f" {check}")
        button = form.button(check, partial(remove, check), "Remove", which, class_=SMALL)
        return tags.li(tags.code(check), button)

    @render_form
    def checks(form: Form) -> TagChild:
        ratings, names = norms().ratings, session.ns("names")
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
            tags.ul([row(form, check) for check in norms().settings.check_item], class_="rules"),
            tags.div(
                field("Check item", item),
                ui.input_select("lowest", "Right answer", answers),
                ui.input_select("highest", "Up to", {"": "That one only"} | answers),
                form.button("Add check", add),
                class_="check-form",
            ),
            tags.datalist([tags.option(value=name) for name in suggestions], id=names),
        )

    @render.ui
    def fault() -> TagChild:
        return message(problem(), kind="error") if problem() else None
