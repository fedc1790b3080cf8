"""The model's settings. The controls are drawn from the settings, so the two never disagree."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from htmltools import Tag, TagChild, tags
from shiny import Inputs, Outputs, Session, module, ui

from likertnorms.core.settings.model import LINKS, RICHER_MODELS_USE, STRUCTURES

from ..form import Form, field, fields, render_form, setting
from ..widgets import advanced, aside, card
from ..wording import label_of
from .results import Results

ADDITIONS = "model_adapted"  # the code of the note on what the default added
NAMING_ROLES = ("participant", "rating", "dimension")
MOST_COLUMNS = 200  # in a menu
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
        ui.output_ui("plain"),
        advanced("Borrow strength between items, or adjust for order", ui.output_ui("columns")),
        advanced("Link, thresholds and other settings", ui.output_ui("switches")),
    ).add_class("mends")


@module.server
def choices_server(input: Inputs, output: Outputs, session: Session, results: Results) -> None:
    def option(form: Form, model: str, title: str, about: str) -> Tag:
        choose, label = partial(results.change, model=model), (tags.strong(title), tags.span(about))
        return form.option(f"model={model}", results.settings().model == model, choose, *label)

    @render_form
    def models(form: Form) -> TagChild:
        options = [option(form, model, *words) for model, words in MODELS.items()]
        return tags.div(*options, class_="options", role="group", aria_label="Model")

    @render_form
    def plain(form: Form) -> TagChild:
        ticked, norms = results.settings().plain, results.fit.value()
        about = "Exactly the published model. By default, what your ratings show it lacks is added."
        if norms and not ticked and all(note.code != ADDITIONS for note in norms.notes):
            about += " These ratings needed nothing."
        box = form.switch(label_of("plain"), ticked, setting(results.change, "plain"))
        return tags.div(box, aside(about))

    @render_form
    def columns(form: Form) -> TagChild:
        def menus(name: str, more: Iterable[str], hint: str) -> Tag:
            unused = (x.name for x in results.study().columns if x.role not in NAMING_ROLES)
            offered = list(dict.fromkeys([*more, *unused]))[:MOST_COLUMNS]
            chosen, label = getattr(results.settings(), name), label_of(name)
            act = setting(results.change, name)
            return field(
                label, form.selects(label, offered, chosen, "and another…", act), hint=hint
            )

        screened = results.screening.value()
        joined = screened.screened[0].kept.item_details.columns if screened else []
        about = "A family or a number for each item, from your file or a joined item table. Items "
        return fields(
            menus("borrow", joined, about + "with few ratings then learn from those like them."),
            menus(
                "adjust", (), "Something that varies from rating to rating, such as trial order."
            ),
        )

    @render_form
    def switches(form: Form) -> TagChild:
        return tags.div(*(_switch(form, results, name) for name in SWITCHES), class_="switches")


def _switch(form: Form, results: Results, name: str) -> TagChild:
    (label, about, values), settings = SWITCHES[name], results.settings()
    if name == "group_thresholds" and not (settings.group or settings.group_thresholds):
        return None
    if name in RICHER_MODELS_USE and settings.model != "equal-variance":
        values = {RICHER_MODELS_USE[name]: values[RICHER_MODELS_USE[name]]}
        about = "Other choices need the equal-variance model."
    elif name == "effects" and (settings.group or settings.slope):
        values, about = {"both": values["both"]}, "Groups and slopes need both."
    return form.segments(
        label, about, values, getattr(settings, name), setting(results.change, name)
    )
