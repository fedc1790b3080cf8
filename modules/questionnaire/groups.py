"""The tab that compares people: by group, by predictors and by response style."""

from collections.abc import Sequence

import pandas as pd
from htmltools import Tag, TagChild, TagList
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.export.questionnaire.overviews import (
    coefficient_overview,
    difference_overview,
    style_overview,
)

from ..download import download_ui, serve_csv
from ..form import Form, field, fields, render_form, setting
from ..table import table_server, table_ui
from ..widgets import SMALL, advanced, aside, card, grid, message
from ..wiring import ready
from .results import has_comparisons, plot_server, plot_ui
from .state import State

BESIDE_GROUPS = ("correction", "style_differs")  # the notes that this tab shows
_FIGURES = ("group_differences", "coefficients", "group_means", "styles", "style_means")


@module.ui
def groups_ui() -> TagList:
    choices = card(
        "Groups and predictors",
        ui.output_ui("choices"),
        ui.output_ui("findings"),
        explanation="They go inside the model, for traits and for style, so that a difference in "
        "style doesn't pass for one in a trait.",
    )
    differences = card(
        "The differences as numbers",
        table_ui("differences", "differences"),
        advanced(
            "How the groups differ in style", table_ui("style_differences", "style differences")
        ),
        explanation="d is in within-group SDs. The adjusted p allows for many comparisons.",
        corner=download_ui("differences_file", "Download the differences", SMALL),
    )
    coefficients = card(
        "The coefficients as numbers",
        table_ui("terms", "coefficients"),
        corner=download_ui("terms_file", "Download the coefficients", SMALL),
    )
    return TagList(
        grid(choices),
        grid(plot_ui("group_differences")),
        ui.output_ui("has_groups", class_="reveals"),
        grid(differences),
        grid(plot_ui("coefficients")),
        ui.output_ui("has_predictors", class_="reveals"),
        grid(coefficients),
        *(grid(plot_ui(name)) for name in _FIGURES[2:]),
    )


@module.server
def groups_server(input: Inputs, output: Outputs, session: Session, state: State) -> None:
    scores, settings = state.scores, state.analysis
    first = reactive.value[tuple[str | None, str]]((None, ""), name="first")  # awaiting a second

    def pick(values: Sequence[str]) -> None:
        first.set((settings().group, values[0] if len(values) == 1 else ""))
        if len(values) != 1:
            settings.change(group_value=values)

    @render_form
    def choices(form: Form) -> TagChild:
        if (columns := state.draft.columns()) is None:
            return None
        now, items = settings(), set(state.draft.key().items)
        varied = [x for x in columns.names if len(columns.values[x]) > 1]
        # Columns with a few values are the likeliest, and items the least likely.
        names = sorted(varied, key=lambda x: (x in items, len(columns.values[x]) > 50))
        by, only, predictors = "Compare groups by", "Only these groups", "Predictors"
        options = {"": "(none)"} | {name: name for name in names}
        alone = first()[1] if first()[0] == now.group else ""
        chosen, values = [alone] if alone else now.group_value, columns.values.get(now.group or "")
        act = setting(settings.change, "predictor")
        return fields(
            field(by, form.select(by, options, now.group, setting(settings.change, "group"))),
            field(
                only,
                form.selects(only, values, chosen, "Another…", pick),
                hint="Choose a second group." if alone else "All are compared unless you choose.",
            )
            if values
            else None,
            field(
                predictors,
                form.selects(predictors, names, now.predictor, "Another…", act),
                hint="Numbers such as age, or categories.",
            ),
        )

    @render.ui
    def findings() -> TagChild:
        group = scores().responses.answers.group
        sizes = {} if group is None else group[scores().persons["N"] > 0].value_counts(sort=False)
        counts = ", ".join(f"{name} {n:,}" for name, n in sizes.items())
        said = [note for note in scores().notes if note.code in BESIDE_GROUPS]
        said = said if has_comparisons(scores()) else []
        return TagList(
            aside(f"People in each group: {counts}.").add_class("mt-3") if counts else None,
            *(message(note, kind="caution" if note.caution else "info") for note in said),
        )

    @render.ui
    def has_groups() -> Tag | None:
        return None if scores().group_differences is None else Tag("span")

    @render.ui
    def has_predictors() -> Tag | None:
        return None if scores().coefficients is None else Tag("span")

    def present(table: pd.DataFrame | None) -> pd.DataFrame:
        return ready(table if table is not None and len(table) else None)

    for name in _FIGURES:
        plot_server(name, scores)
    table_server("differences", reactive.calc(lambda: present(difference_overview(scores()))))
    table_server("style_differences", reactive.calc(lambda: present(style_overview(scores()))))
    table_server("terms", reactive.calc(lambda: present(coefficient_overview(scores()))))
    serve_csv(
        "differences_file", "group_differences.csv", lambda: present(scores().group_differences)
    )
    serve_csv("terms_file", "coefficients.csv", lambda: present(scores().coefficients))
