"""The model's settings. The controls are drawn from the settings, so the two never disagree."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from htmltools import Tag, TagChild, tags
from shiny import Inputs, Outputs, Session, module, ui

from likertnorms.core.settings.model import LINKS, RICHER_MODELS_USE, STRUCTURES

from ..form import Form, render_form
from ..widgets import advanced, aside, card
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
    "item-thresholds": (
        "Item thresholds",
        "Each item gets its own category widths, for items that polarise or unite raters.",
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
    ).add_class("mends")


@module.server
def choices_server(input: Inputs, output: Outputs, session: Session, results: Results) -> None:
    @render_form
    def models(form: Form) -> TagChild:
        options = [
            _option(form, results, "model", name, tags.strong(title), tags.span(about))
            for name, (title, about) in MODELS.items()
        ]
        return tags.div(*options, class_="options", role="group", aria_label="Model")

    @render_form
    def switches(form: Form) -> TagChild:
        return tags.div(*(_switch(form, results, name) for name in SWITCHES), class_="switches")


def _option(form: Form, results: Results, name: str, value: object, *label: Any) -> Tag:
    pressed = {"aria-pressed": str(getattr(results.settings(), name) == value).lower()}
    choose = partial(results.change, **{name: value})
    return form.button(f"{name}={value}", choose, *label, pressed, class_="option")


def _switch(form: Form, results: Results, name: str) -> TagChild:
    (label, about, values), settings = SWITCHES[name], results.settings()
    if name == "group_thresholds" and not (settings.group or settings.group_thresholds):
        return None
    if name in RICHER_MODELS_USE and (
        settings.model != "equal-variance" or settings.group or settings.slope
    ):
        values = {RICHER_MODELS_USE[name]: values[RICHER_MODELS_USE[name]]}
        about = "Other choices need the equal-variance model, with no groups or slopes."
    offered = [_option(form, results, name, value, text) for value, text in values.items()]
    return tags.div(
        tags.div(label, class_="control-label"),
        tags.div(*offered, class_="segments", role="group", aria_label=label),
        aside(about),
    )
