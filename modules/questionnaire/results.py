"""The Traits and Items tabs, and the figures of scores."""

from collections.abc import Callable
from functools import partial

import pandas as pd
from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.analysis.questionnaire.result import Scores
from likertnorms.core.analysis.questionnaire.screening import items_meeting
from likertnorms.core.export.publication import meaning
from likertnorms.core.export.questionnaire.codebook import ITEMS
from likertnorms.core.export.questionnaire.overviews import correlation_overview, trait_overview
from likertnorms.core.plots.questionnaire.catalogue import SCORE_PLOTS
from likertnorms.core.plots.questionnaire.traits import strongest_pairs
from likertnorms.core.plots.view import View

from ..download import download_ui, serve_csv
from ..figure import figure_server, figure_ui
from ..form import Form, field, fields, render_form
from ..review.rules import Rules, rules_server, rules_ui
from ..table import table_server, table_ui
from ..widgets import SMALL, advanced, card, grid, message, small_table
from ..wiring import Switch
from .state import State

Result = Callable[[], Scores]
LEVELS = {str(level): f"{level:.0%}" for level in (0.89, 0.9, 0.95, 0.99)}
BESIDE_TRAITS = ("unit", "overstated")  # the notes that this tab shows


def has_comparisons(scores: Scores) -> bool:
    return scores.group_differences is not None or scores.coefficients is not None


def plot_ui(name: str, *more: TagChild) -> Tag:
    return figure_ui(name, SCORE_PLOTS[name], *more)


def plot_server(name: str, scores: Result, view: Callable[[], View] = View) -> None:
    figure_server(name, SCORE_PLOTS[name], scores, view=view)


@module.ui
def traits_ui() -> TagList:
    population = card(
        "The traits",
        ui.output_ui("population"),
        ui.output_ui("model"),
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
def traits_server(input: Inputs, output: Outputs, session: Session, state: State) -> None:
    scores, plain = state.scores, Switch(state.analysis.only(["plain"]), "plain")
    level = state.analysis.only(["level"])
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
        codes = BESIDE_TRAITS if has_comparisons(scores()) else (*BESIDE_TRAITS, "correction")
        return TagList(
            small_table(trait_overview(scores()), "The traits"),
            *(message(note) for note in scores().notes if note.code in codes),
        )

    @render_form
    def model(form: Form) -> Tag:
        about = (
            "The paper's model takes a scale's items as alike, and everyone as one population. "
            "That can overstate correlations, and make groups seem to differ."
        )
        switch = form.switch("Use the paper's model exactly", plain.is_on(), plain.turn)
        menu = form.select(
            "Intervals", LEVELS, str(level().level), lambda x: level.change(level=float(x))
        )
        return tags.div(
            switch,
            tags.div(about, class_="hint mb-2"),
            fields(field("Intervals", menu)),
            class_="mt-3",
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
def items_ui() -> TagList:
    scales = card(
        "Scales",
        ui.output_ui("scales"),
        explanation="Alpha and omega describe the sum scores, and response styles can raise them. "
        "Reliability describes the latent scores.",
        corner=download_ui("scales_file", "Download the scales", SMALL),
    )
    items = card(
        "Each item",
        table_ui("table", "items"),
        advanced("Leave out items by a rule", rules_ui("rules", "item")),
        explanation="Flagged items come first. The Key tab can leave out or reverse one.",
        corner=download_ui("items_file", "Download the items", SMALL),
    )
    return TagList(grid(scales), grid(items), grid(plot_ui("items")))


@module.server
def items_server(input: Inputs, output: Outputs, session: Session, state: State) -> None:
    scores, settings = state.scores, state.analysis

    @render.ui
    def scales() -> Tag:
        table = scores().scale_table
        sums = [f"{a:g} to {b:g}" for a, b in table[["lowest_sum", "highest_sum"]].to_numpy()]
        table = table.drop(columns=["lowest_sum", "highest_sum"])
        table.insert(1, "possible sums", sums)
        return small_table(table, "Scales")

    @reactive.calc
    def frame() -> pd.DataFrame:
        table = scores().items.sort_values("flags", key=lambda x: x == "", kind="stable")
        shown = ["item", "scale", "flags"] if table["flags"].any() else ["item", "scale"]
        shown += [x for x in table if x not in (*shown, "flags") and not x.endswith("_se")]
        return table[shown].astype({"reversed": bool}).reset_index(drop=True)

    def counts() -> dict[str, int]:
        steps = now.exclusions.flow.of_kind("item rule") if (now := state.screening.value()) else []
        return {step.rule: step.items for step in steps}

    rules = Rules(
        noun="item",
        texts=lambda: settings().drop_item_if,
        set=lambda texts: settings.change(drop_item_if=texts),
        columns=lambda: {name: about for name, about in ITEMS.items() if "*" not in name},
        counts=counts,
        preview=lambda text: partial(items_meeting, scores().items, text),
    )
    rules_server("rules", rules)
    table_server("table", frame, lambda: {name: meaning(name, ITEMS) for name in frame()})
    plot_server("items", scores)
    serve_csv("items_file", "items.csv", lambda: scores().items)
    serve_csv("scales_file", "scales.csv", lambda: scores().scale_table)
