"""What the reader needs to know, with a button for each answer."""

from collections.abc import Callable
from functools import partial

from htmltools import Tag, TagChild
from shiny import Inputs, Outputs, Session, module, ui

from likertnorms.core.data.scale.prefixes import with_option
from likertnorms.core.findings import InputError, UserError
from likertnorms.core.settings.reading import Reading

from ..form import Form, render_form
from ..widgets import actions, message
from ..wiring import Editable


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
) -> None:
    def put_in_order(prefix: str, labels: str) -> None:
        settings.change(labels=with_option(settings().labels, prefix, labels))

    @render_form
    def question(form: Form) -> TagChild:
        if not isinstance(problem := error(), InputError):
            return None
        if problem.code == "order_needed":
            labels, prefix = problem.finding.fields["labels"], problem.finding.fields["prefix"]
            answers = form.ordering("labels", labels, partial(put_in_order, prefix))
        else:  # a second click can't answer the next question, which has other labels
            answers = actions(
                *(
                    form.button(r.label, partial(settings.change, **r.change))
                    for r in problem.remedies
                )
            )
        open_ended = problem.remedies or problem.asks
        box = message(problem, answers, kind="caution" if open_ended else "error")
        box.attrs["role"] = "alert"
        return box
