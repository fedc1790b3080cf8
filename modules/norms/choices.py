"""The model's settings. The controls are drawn from the settings, so the two never disagree."""

from collections.abc import Mapping
from typing import Any

from htmltools import Tag, TagChild, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.settings import Settings
from likertnorms.core.settings.model import LINKS, PLAIN, STRUCTURES

from ..widgets import advanced, card, event_button
from .results import Results

MODELS = {
    "equal-variance": (
        "Equal variance",
        "A latent mean for each item. The usual choice, and the quickest.",
    ),
    "unequal-variance": (
        "Unequal variance",
        "A latent SD as well, for when it matters how much raters disagree.",
    ),
    "person-thresholds": (
        "Person thresholds",
        "Each rater gets their own thresholds, for when they use the scale differently.",
    ),
}
# A setting's label, its explanation, and its values with their names.
SWITCHES: dict[str, tuple[str, str, Mapping[Any, str]]] = {
    "link": (
        "Link",
        "The shape of the latent noise. Probit is the normal curve; cloglog and loglog are skewed.",
        {name: name for name in LINKS},
    ),
    "thresholds": (
        "Thresholds",
        "Flexible assumes nothing about the steps between responses.",
        {name: name for name in STRUCTURES},
    ),
    "effects": (
        "Effects",
        "Who gets a latent mean. Without raters, items are credited with their raters’ leniency.",
        {"both": "both", "item": "items", "participant": "raters", "none": "neither"},
    ),
    "group_thresholds": (
        "Groups’ thresholds",
        "With its own thresholds, a group’s overall difference can’t be told from its style.",
        {False: "shared", True: "their own"},
    ),
    "level": (
        "Intervals",
        "How sure an interval is to hold the true value.",
        {0.89: "89%", 0.9: "90%", 0.95: "95%", 0.99: "99%"},
    ),
}


@module.ui
def choices_ui() -> Tag:
    return card(
        "Model",
        ui.output_ui("models"),
        advanced("Link, thresholds and other settings", ui.output_ui("switches")),
    )


@module.server
def choices_server(input: Inputs, output: Outputs, session: Session, results: Results) -> None:
    @render.ui
    def models() -> TagChild:
        options = [
            _option("model", name, results.settings(), tags.strong(title), tags.span(about))
            for name, (title, about) in MODELS.items()
        ]
        return tags.div(*options, class_="options", role="group", aria_label="Model")

    @render.ui
    def switches() -> TagChild:
        return tags.div(
            *(_switch(name, results.settings()) for name in SWITCHES), class_="switches"
        )

    @reactive.effect
    @reactive.event(input.set)
    def _set() -> None:
        name, _, text = input.set().partition("=")
        values = SWITCHES[name][2] if name in SWITCHES else MODELS if name == "model" else ()
        for value in values:
            if str(value) == text:
                results.change({name: value})


def _option(name: str, value: object, settings: Settings, *label: Any) -> Tag:
    pressed = {"aria-pressed": str(getattr(settings, name) == value).lower()}
    return event_button("set", f"{name}={value}", *label, pressed, class_="option")


def _switch(name: str, settings: Settings) -> TagChild:
    label, about, values = SWITCHES[name]
    if name == "group_thresholds" and not (settings.group or settings.group_thresholds):
        return None
    if name in PLAIN and (settings.model != "equal-variance" or settings.group or settings.slope):
        values = {PLAIN[name]: values[PLAIN[name]]}
        about = "Other choices need the equal-variance model, with no groups or slopes."
    offered = [_option(name, value, settings, text) for value, text in values.items()]
    return tags.div(
        tags.div(label, class_="control-label"),
        tags.div(*offered, class_="segments", role="group", aria_label=label),
        tags.p(about, class_="explanation"),
    )
