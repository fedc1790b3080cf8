"""What the reader needs to know, with a button for each answer."""

from collections.abc import Callable
from functools import partial

from htmltools import Tag, TagChild
from shiny import Inputs, Outputs, Session, module, ui

from likertnorms.core.findings import InputError, UserError
from likertnorms.core.settings.reading import Reading

from ..form import Form, render_form
from ..widgets import actions, message
from ..wiring import Change, Editable
from .choices import in_this_order


@module.ui
def question_ui() -> Tag:
    return ui.output_ui("question", class_="question")


@module.server
def question_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    error: Callable[[], UserError | None],
    settings: Editable[Reading],
    change: Change | None = None,
) -> None:
    change = change or settings.change

    def put_in_order(prefix: str, labels: str) -> None:
        change(**in_this_order(settings(), prefix, labels))

    @render_form
    def question(form: Form) -> TagChild:
        if not isinstance(problem := error(), InputError):
            return None
        buttons = [form.button(r.label, partial(change, **r.change)) for r in problem.remedies]
        answers = [actions(*buttons)] if buttons else []
        if problem.code == "order_needed":
            labels, prefix = problem.finding.fields["labels"], problem.finding.fields["prefix"]
            answers.append(form.ordering("labels", labels, partial(put_in_order, prefix)))
        open_ended = problem.remedies or problem.asks
        box = message(problem, *answers, kind="caution" if open_ended else "error")
        box.attrs["role"] = "alert"
        return box
