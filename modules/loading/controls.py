"""Form controls that are drawn from the settings, and report only what the user changes.

Guesses and remedies change settings too. Shiny's own inputs would echo each such change back as
if the user had made it. These send `{name, value}` to the module's input `edit` (www/loading.js).
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from htmltools import Tag, TagChild, tags
from shiny import Inputs, module, reactive

from ..background import attempt

Change = Callable[..., None]  # takes settings as keywords


def on_edit(input: Inputs, apply: Callable[[str, Any], object]) -> None:
    @reactive.effect
    @reactive.event(input.edit)
    def _edited() -> None:
        edit = input.edit()
        attempt(lambda: apply(edit["name"], edit["value"]))


def sends(name: str) -> dict[str, Any]:
    return {"data-edit": module.resolve_id("edit"), "data-name": name}


def field(label: str, *controls: TagChild, hint: str = "", mark: str | None = None) -> Tag:
    """`mark` is a role, for its colour, and 'asked' where an answer is needed."""
    return tags.div(
        tags.div(label, class_="control-label"),
        *controls,
        tags.div(hint, class_="hint") if hint else None,
        class_=f"field {mark or ''}",
    )


def fields(*controls: TagChild) -> Tag:
    return tags.div(*controls, class_="fields")


def select(name: str, label: str, options: Mapping[str, str], chosen: str, **more: Any) -> Tag:
    options = {**options, chosen: options.get(chosen, chosen)}
    return tags.select(
        *(
            tags.option(text, value=value, selected=value == chosen)
            for value, text in options.items()
        ),
        sends(name),
        more,
        class_="form-select",
        aria_label=label,
    )


def selects(name: str, label: str, columns: Sequence[str], chosen: Sequence[str], more: str) -> Tag:
    """A choice of several columns: a menu for each, and one for the next."""
    options = {column: column for column in columns}
    menus = [
        select(name, label if n == 0 else f"{label} {n + 1}", {"": "(none)", **options}, one)
        for n, one in enumerate(chosen)
    ]
    rest = {column: column for column in columns if column not in chosen}
    prompt = {"": more if chosen else "Choose…"}
    menus.append(select(name, f"{label}: another" if chosen else label, prompt | rest, ""))
    return tags.div(*menus, class_="several" + " started" * bool(chosen))


def text(name: str, label: str, value: str | None, example: str = "", **more: Any) -> Tag:
    return tags.input(
        sends(name),
        {"type": "text", **more},
        value=value or "",
        placeholder=example,
        class_="form-control",
        aria_label=label,
        autocomplete="off",
    )


def switch(name: str, label: str, on: bool) -> Tag:
    box = tags.input(sends(name), type="checkbox", checked=on, class_="form-check-input")
    return tags.label(box, label, class_="switch")


def chips(name: str, values: Sequence[str]) -> Tag:
    """The values of a setting that repeats. Clicking one sends it to be removed."""
    return tags.div(
        *(
            tags.button(
                value,
                sends(f"remove {name}"),
                type="button",
                value=value,
                class_="chip",
                aria_label=f"Remove {value}",
            )
            for value in values
            if value
        ),
        class_="chips",
    )


def edited_list(values: Sequence[str], action: str, value: str) -> tuple[str, ...]:
    others = tuple(one for one in values if one != value)
    return (*others, value) if action == "add" else others


def ordering(name: str, labels: Sequence[str]) -> Tag:
    """Labels to be clicked from low to high. The browser sends their order."""
    return tags.div(
        tags.div(
            *(
                tags.button(
                    label,
                    type="button",
                    value=label.replace("|", " "),
                    class_="btn btn-quiet",
                    data_place="",
                )
                for label in labels
            ),
            class_="actions",
        ),
        tags.div(
            tags.button(
                "Use this order",
                sends(name),
                type="button",
                class_="btn btn-primary",
                disabled=True,
            ),
            tags.span(
                "Click the labels from lowest to highest. Click one again to undo.", class_="hint"
            ),
            class_="actions",
        ),
        class_="ordering",
    )
