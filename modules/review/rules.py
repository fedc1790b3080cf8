"""Ordered rules on a table's columns. A new rule shows its count before it is applied."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, req, ui

from likertnorms.core.words import counted, listed

from ..background import Job, JobCache
from ..form import Form, field, render_form, toggled
from ..widgets import PRIMARY, SMALL, actions, aside, message, unseen

COMPARISONS = {
    "<": "is below",
    "<=": "is at most",
    ">": "is above",
    ">=": "is at least",
    "==": "is",
    "!=": "is not",
}


@dataclass(frozen=True, kw_only=True)
class Rules:
    noun: str  # what they leave out
    texts: Callable[[], Sequence[str]]
    set: Callable[[Sequence[str]], object]
    columns: Callable[[], Mapping[str, str]]  # with their meanings
    counts: Callable[[], Mapping[str, int]]  # how many each rule has left out
    preview: Callable[[str], partial[list[str]]]  # finds what one more rule would leave out


@module.ui
def rules_ui(noun: str) -> TagList:
    return TagList(
        ui.output_ui("applied"),
        tags.div(
            ui.output_ui("column"),
            ui.input_select("comparison", "Comparison", COMPARISONS),
            ui.input_text("value", "Value", placeholder="such as 0.8"),
            class_="check-form",
            role="group",
            aria_label=f"A new rule on {noun}s",
        ),
        tags.div(ui.output_ui("preview"), role="status"),
    )


@module.server
def rules_server(input: Inputs, output: Outputs, session: Session, rules: Rules) -> None:
    chosen = reactive.value("", name="chosen")

    def draft() -> str:
        value = input.value().strip()
        return f"{chosen()}{input.comparison()}{value}" if chosen() and value else ""

    job = Job(lambda: rules.preview(req(draft())), JobCache(keep=4, brief=True))

    def apply(text: str) -> None:
        rules.set(toggled(rules.texts(), text, True))
        ui.update_text("value", value="")
        chosen.set("")

    @render_form
    def applied(form: Form) -> TagChild:
        texts, counts = list(rules.texts()), rules.counts()

        def row(place: int, text: str) -> Tag:
            def button(label: str, after: Sequence[str]) -> Tag:
                press = partial(rules.set, after)
                return form.button(
                    f"{label} {text}", press, label, unseen(f" {text}"), class_=SMALL
                )

            earlier = [*texts[: place - 1], text, texts[place - 1], *texts[place + 1 :]]
            count = f" leaves out {counted(counts[text], rules.noun)}" if text in counts else ""
            return tags.li(
                tags.span(f"{place + 1}. ", tags.code(text), count),
                actions(
                    button("Move up", earlier) if place else None,
                    button("Remove", toggled(texts, text, False)),
                ),
            )

        return tags.ol([row(*pair) for pair in enumerate(texts)], class_="rules")

    @render_form
    def column(form: Form) -> TagChild:
        label = f"Leave out {rules.noun}s whose"
        options = {"": "Choose a column…"} | {name: name for name in rules.columns()}
        return field(label, form.select(label, options, chosen(), chosen.set))

    @render_form
    def preview(form: Form) -> TagChild:
        about = aside(meaning) if (meaning := rules.columns().get(chosen())) else None
        if error := job.error():
            return TagList(about, message(error, kind="caution"))
        if (names := job.value()) is None:
            return TagList(about, aside("Counting…") if job.running() else None)
        noun = f"more {rules.noun}" if rules.texts() else rules.noun
        who = f": {listed(names, 8)}" if names else ""
        use = form.button("Apply this rule", partial(apply, draft()), class_=PRIMARY)
        return TagList(
            about, message(f"This would leave out {counted(len(names), noun)}{who}.", use)
        )
