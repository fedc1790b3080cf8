"""The People tab: each person's scores, attention checks, and who is left out."""

import pandas as pd
from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, ui

from likertnorms.core.analysis.questionnaire.screening import NOUNS, SCREENING_FLAGS
from likertnorms.core.export.questionnaire.codebook import person_meanings
from likertnorms.core.export.screening import flow_file
from likertnorms.core.plots.questionnaire.catalogue import SCORE_PLOTS

from ..figure import figure_server
from ..form import Form, adding, field, fields, render_form, setting
from ..review.screening import Screening, chosen_server, chosen_ui, screening_server, screening_ui
from ..selection import selection_server, selection_ui
from ..table import table_server, table_ui
from ..widgets import card, grid, stack
from .results import plot_server, plot_ui
from .state import State

PERSON, ANSWER = NOUNS


@module.ui
def people_ui() -> TagList:
    table = card(
        "Each person's scores",
        table_ui("table", "people"),
        explanation="Pick a row to see that person. The download adds means, intervals, the "
        "thresholds and screening's measures.",
    )
    checks = card(
        "Attention checks",
        ui.output_ui("checks"),
        explanation="Give each check its right answer. People who miss it are flagged, and you "
        "decide whether they are left out.",
    )
    return TagList(
        selection_ui("who", PERSON, chosen_ui("chosen")),
        grid(table, stack(plot_ui("person"), plot_ui("runs"))),
        screening_ui("screening", beside=checks, person=PERSON),
    )


@module.server
def people_server(input: Inputs, output: Outputs, session: Session, state: State) -> None:
    scores, settings = state.scores, state.analysis
    names = reactive.calc(lambda: state.reading.result().answers.participants.iloc[:, 0].tolist())
    selection = selection_server("who", "participants", names)
    other = reactive.value("", name="other")  # a check that its name didn't give away

    @reactive.calc
    def frame() -> pd.DataFrame:
        persons, kinds = scores().persons, ("sum", "latent", "latent_se")
        each = [f"{scale}_{kind}" for scale in scores().scales for kind in kinds]
        flags = [name for name in ("flags", SCREENING_FLAGS) if persons[name].any()]
        return persons[[persons.columns[0], "style", *each, "sigma", "N", *flags]]

    def fitted_columns() -> dict[str, str]:
        if (now := state.fit.value()) is None:
            return {}
        ours, meanings = (
            now.persons.drop(columns=now.responses.carried, errors="ignore"),
            person_meanings(now),
        )
        return {name: meanings.get(name, "") for name in ours.select_dtypes("number")}

    screening = Screening(
        settings=settings,
        study=lambda: [state.screening.result().exclusions],
        shown=lambda: state.screening.result().exclusions,
        log=lambda: flow_file(state.screening.result().exclusions, people=f"{PERSON}s"),
        fitted_columns=fitted_columns,
        person=PERSON,
        answer=ANSWER,
    )
    screening_server("screening", screening)
    chosen_server("chosen", screening, selection)
    table_server("table", frame, lambda: person_meanings(scores()), selection)
    plot_server("person", scores, selection.view)
    figure_server("runs", SCORE_PLOTS["runs"], scores, selection=selection)

    @render_form
    def checks(form: Form) -> TagChild:
        if (columns := state.draft.columns()) is None:
            return None
        now, act = settings(), setting(settings.change, "check_item")
        given = [x for x in columns.names if any(c.startswith(f"{x}=") for c in now.check_item)]

        def right_answer(column: str) -> Tag:
            label = f"Right answer to {column}"
            options = {"": "Choose…"} | {f"{column}={x}": x for x in columns.values[column][:30]}
            menu = form.select(label, options, "", adding(now.check_item, act))
            return field(label, menu, hint=columns.titles.get(column, "").split(" - ", 1)[-1][:300])

        def allow(typed: str) -> None:
            settings.change(check_misses=int(typed) if typed.isdecimal() else None)

        asked = [x for x in dict.fromkeys([*columns.checks, other()]) if x in columns.values]
        more = "Another column that is a check"
        rest = {"": "Choose…"} | {x: x for x in columns.names}
        allowed = "" if now.check_misses is None else str(now.check_misses)
        misses = form.text("Misses allowed", allowed, "a third", allow, type="number", min="0")
        return TagList(
            fields(
                *(right_answer(x) for x in asked if x not in given or x == other()),
                field(more, form.select(more, rest, other(), other.set)),
                field("Misses allowed", misses) if given else None,
            ),
            tags.div(form.chips("check_item", now.check_item, act, _in_words)),
        )


def _in_words(check: str) -> str:
    return check.replace("=", ": ", 1)
