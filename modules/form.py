"""Controls that are drawn from the settings, each with what it does when the user changes it.

Guesses and remedies change settings too. Shiny's own inputs would echo each such change back as
if the user had made it. These report only the user's changes, by name (www/controls.js).
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from htmltools import Tag, TagChild, tags
from shiny import module, render
from shiny.session import require_active_session

from likertnorms.core.settings.reading import BY_ROW

from .widgets import PRIMARY, QUIET, actions, aside
from .wiring import Change, on

Action = Callable[[Any], object]  # takes the control's new value
MOST_CHIPS = 200


def render_form(draw: Callable[["Form"], TagChild]) -> None:
    """As `render.ui`, for an output with controls. One that is no longer drawn does nothing."""
    session, form = require_active_session(None), Form(f"{draw.__name__}_edit")

    @session.output(id=draw.__name__)
    @render.ui
    def _drawn() -> TagChild:
        form.actions.clear()
        return draw(form)

    on(session.input[form.id], form.act)


class Form:
    """A control is known by its label, or by `name` where labels repeat or change."""

    def __init__(self, id: str) -> None:
        self.id = id
        self.actions: dict[str, Action] = {}

    def act(self, edit: Mapping[str, Any]) -> None:
        if action := self.actions.get(edit["name"]):
            action(edit["value"])

    def button(
        self, name: str, press: Callable[[], object], *label: Any, class_: str = QUIET
    ) -> Tag:
        sends = self._sends(name, lambda _: press())
        return tags.button(*label or [name], sends, type="button", class_=class_)

    def select(
        self, label: str, options: Mapping[str, str], chosen: str | None, act: Action
    ) -> Tag:
        chosen = chosen or ""
        options = {**options, chosen: options.get(chosen, chosen)}
        entries = [tags.option(text, value=x, selected=x == chosen) for x, text in options.items()]
        return tags.select(entries, self._sends(label, act), class_="form-select", aria_label=label)

    def selects(
        self, label: str, columns: Sequence[str], chosen: Sequence[str], more: str, act: Action
    ) -> Tag:
        """A choice of several columns: a menu for each, and one for the next. Each sends all."""
        options = {"": "(none)"} | {column: column for column in columns}
        menus = [
            self.select(f"{label} {n + 1}" if n else label, options, one, act)
            for n, one in enumerate(chosen)
        ]
        rest = {"": more if chosen else "Choose…"} | {x: x for x in columns if x not in chosen}
        menus.append(self.select(f"{label}: another" if chosen else label, rest, "", act))
        return tags.div(*menus, class_="several" + " started" * bool(chosen))

    def text(self, label: str, value: str | None, example: str, act: Action, **more: str) -> Tag:
        return tags.input(
            self._sends(label, lambda typed: act(typed.strip())),
            {"type": "text", **more},
            value=value or "",
            placeholder=example,
            class_="form-control",
            aria_label=label,
            autocomplete="off",
        )

    def checkbox(self, label: str, ticked: bool, act: Action) -> Tag:
        sends = self._sends(label, lambda now: act(bool(now)))
        return tags.input(
            sends, type="checkbox", checked=ticked, class_="form-check-input", aria_label=label
        )

    def switch(self, label: str, ticked: bool, act: Action) -> Tag:
        return tags.label(self.checkbox(label, ticked, act), label, class_="switch")

    def option(self, name: str, is_chosen: bool, choose: Callable[[], object], *label: Any) -> Tag:
        pressed = {"aria-pressed": str(is_chosen).lower()}
        return self.button(name, choose, *label, pressed, class_="option")

    def segments(
        self, label: str, about: str, options: Mapping[Any, str], chosen: object, act: Action
    ) -> Tag:
        """A few choices side by side."""
        buttons = [
            self.option(f"{label}={value}", value == chosen, partial(act, value), text)
            for value, text in options.items()
        ]
        group = tags.div(buttons, class_="segments", role="group", aria_label=label)
        return field(label, group, aside(about))

    def radios(self, name: str, options: Mapping[Any, str], chosen: object, act: Action) -> Tag:
        def radio(value: object, text: str) -> Tag:
            sends = self._sends(f"{name}: {text}", lambda _: act(value))
            group = {"type": "radio", "name": module.resolve_id(self.id)}
            box = tags.input(sends | group, checked=value == chosen, class_="form-check-input")
            return tags.label(box, text, class_="switch")

        buttons = [radio(value, text) for value, text in options.items()]
        return tags.div(buttons, class_="actions column-gap-3", role="radiogroup", aria_label=name)

    def chips(
        self, name: str, values: Sequence[str], act: Action, say: Callable[[str], str] = str
    ) -> Tag:
        """The values of a setting that repeats. Clicking one gives `act` the others."""

        def remove(value: str) -> None:
            act(toggled(values, value, False))

        chips = [
            self.button(
                f"{name}: {value}",
                partial(remove, value),
                say(value),
                {"aria-label": f"Remove {say(value)}", "title": say(value)},
                class_="chip",
            )
            for value in values[-MOST_CHIPS:]
            if value
        ]
        return tags.div(chips, class_="chips")

    def ordering(self, name: str, labels: Sequence[str], act: Action) -> Tag:
        """Labels to be clicked from low to high. `act` gets them as low|...|high."""
        choices = [
            tags.button(x, type="button", value=x.replace("|", " "), class_=QUIET, data_place="")
            for x in labels
        ]
        sends = self._sends(f"Order of {name}", lambda order: act("|".join(order)))
        use = tags.button("Use this order", sends, type="button", class_=PRIMARY, disabled=True)
        how = "Click the labels from lowest to highest. Click one again to undo."
        return tags.div(
            actions(*choices), actions(use, tags.span(how, class_="hint")), class_="ordering"
        )

    def _sends(self, name: str, act: Action) -> dict[str, Any]:
        self.actions.setdefault(name, act)
        return {"data-input": module.resolve_id(self.id), "data-name": name}


def setting(change: Change, name: str, blank: str | None = None) -> Action:
    """The action of a control that stands for one setting."""
    return lambda value: change(**{name: blank if value == "" else value})


def toggled(values: Sequence[str], value: str, wanted: bool) -> tuple[str, ...]:
    others = tuple(one for one in values if one != value)
    return (*others, value) if wanted else others


def adding(values: Sequence[str], act: Action) -> Action:
    """For the control that adds to `chips`."""
    return lambda value: act(toggled(values, value, True)) if value else None


def rule_in_words(rule: str) -> str:
    """A filter on rows, given as COL=VALUE."""
    column, _, value = rule.partition("=")
    return f"row {value}" if column == BY_ROW else f"{column} is {value or 'empty'}"


def field(label: str, *controls: TagChild, hint: str = "", mark: str = "") -> Tag:
    """`mark` is a role, for its colour, and 'asked' where an answer is needed."""
    return tags.div(
        tags.div(label, class_="control-label"),
        *controls,
        tags.div(hint, class_="hint") if hint else None,
        class_=f"field {mark}",
    )


def fields(*controls: TagChild) -> Tag:
    return tags.div(*controls, class_="fields")
