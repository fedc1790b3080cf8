"""The tabs that show the scores: traits, people, and styles and groups."""

from collections.abc import Callable

import pandas as pd
from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.analysis.questionnaire.notes import OVERSTATED, UNIT
from likertnorms.core.analysis.questionnaire.result import Scores
from likertnorms.core.export.questionnaire.codebook import person_meanings
from likertnorms.core.export.questionnaire.methods import correlation_overview, trait_overview
from likertnorms.core.plots.questionnaire.catalogue import SCORE_PLOTS
from likertnorms.core.plots.questionnaire.traits import strongest_pairs
from likertnorms.core.plots.view import View

from ..figure import figure_server, figure_ui
from ..form import Form, field, fields, render_form, setting
from ..selection import selection_server
from ..table import table_server, table_ui
from ..widgets import advanced, card, grid, message, small_table
from ..wiring import Change
from .answers import Columns

Result = Callable[[], Scores]


def plot_ui(name: str, *more: TagChild) -> Tag:
    return figure_ui(name, SCORE_PLOTS[name], *more)


def plot_server(name: str, scores: Result, view: Callable[[], View] = View) -> None:
    figure_server(name, SCORE_PLOTS[name], scores, view=view)


@module.ui
def traits_ui() -> TagList:
    population = card(
        "The traits",
        ui.output_ui("population"),
        explanation="The population's means and SDs, with intervals. At a mean of 0, "
        "people agree with plain and reversed items alike."
        " Reliability is the share of a trait's variance that the scores capture.",
    )
    numbers = advanced("The correlations as numbers", table_ui("pairs", "scales"))
    return TagList(
        grid(plot_ui("correlations", numbers), population),
        grid(plot_ui("traits", ui.output_ui("pair")), plot_ui("style_correlations")),
    )


@module.server
def traits_server(input: Inputs, output: Outputs, session: Session, scores: Result) -> None:
    chosen = reactive.value[tuple[str, ...]]((), name="chosen")

    @reactive.calc
    def shown() -> tuple[str, ...]:
        """The pair of scales that is on show."""
        if chosen() and set(chosen()) <= set(scores().scales):
            return chosen()
        return tuple(strongest_pairs(scores(), 1)[["first", "second"]].to_numpy().ravel())

    def two() -> View:
        return View(items=tuple(map(scores().scales.index, shown())))

    plot_server("correlations", scores)
    plot_server("traits", scores, two)
    plot_server("style_correlations", scores, two)
    table_server("pairs", reactive.calc(lambda: correlation_overview(scores())))

    @render.ui
    def population() -> TagChild:
        return TagList(
            small_table(trait_overview(scores()), "The traits"),
            message(UNIT),
            message(OVERSTATED) if len(scores().correlations) else None,
        )

    def choose(across: str, up: str) -> None:
        chosen.set(shown()[::-1] if across == up else (across, up))

    @render_form
    def pair(form: Form) -> TagChild:
        if len(scores().scales) < 2:
            return None
        options, (across, up) = {scale: scale for scale in scores().scales}, shown()
        return fields(
            field("Across", form.select("Across", options, across, lambda x: choose(x, up))),
            field("Up", form.select("Up", options, up, lambda y: choose(across, y))),
        )


@module.ui
def people_ui() -> Tag:
    table = card(
        "Each person's scores",
        table_ui("table", "people"),
        explanation="Pick a row to see that person. The download adds intervals, scores in "
        "units of σ, and the thresholds.",
    )
    return grid(table, plot_ui("person"))


@module.server
def people_server(input: Inputs, output: Outputs, session: Session, scores: Result) -> None:
    selection = selection_server("who", "participants", lambda: scores().names())

    @reactive.calc
    def frame() -> pd.DataFrame:
        persons, kinds = scores().persons, ("sum", "latent", "latent_se")
        each = [f"{scale}_{kind}" for scale in scores().scales for kind in kinds]
        flags = ["flags"] if persons["flags"].any() else []
        return persons[[persons.columns[0], "style", *flags, *each, "sigma", "N"]]

    table_server("table", frame, lambda: person_meanings(scores()), selection)
    plot_server("person", scores, selection.view)


@module.ui
def styles_ui() -> TagList:
    return TagList(
        grid(plot_ui("styles")),
        grid(plot_ui("style_means")),
        ui.output_ui("grouping"),
        grid(plot_ui("group_means")),
    )


@module.server
def styles_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    scores: Result,
    columns: Callable[[], Columns],
    change: Change,
) -> None:
    for name in ("styles", "style_means", "group_means"):
        plot_server(name, scores)

    @render_form
    def grouping(form: Form) -> TagChild:
        items, label = scores().responses.key.items, "Compare groups by"
        options = {column: column for column in columns().groups if column not in items}
        if not options:
            return message("To compare groups, add a column such as country to your file.")
        options = {"": "(none)"} | options
        menu = form.select(label, options, scores().settings.group, setting(change, "group"))
        return tags.div(fields(field(label, menu)), class_="grouping")
