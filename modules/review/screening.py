"""Flagged raters, with one click to exclude them and one to bring them back."""

from collections.abc import Callable

import pandas as pd
from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.analysis.screening import MEANINGS
from likertnorms.core.analysis.verdicts import screening_verdict
from likertnorms.core.export.codebook import PARTICIPANT_COLUMNS
from likertnorms.core.notes import counted
from likertnorms.core.plots.review import AGREEMENT
from likertnorms.core.settings.screening import ANY_FLAG

from ..background import OnRemedy
from ..figure import figure_server, figure_ui
from ..selection import Selection
from ..table import table_server, table_ui
from ..widgets import advanced, card, event_button, grid, small_table
from .check_items import check_items_server, check_items_ui
from .verdict import Shown, verdict

_SMALL = "btn btn-quiet btn-sm"


@module.ui
def screening_ui() -> Tag:
    return grid(
        card(
            "Screening",
            ui.output_ui("rules"),
            advanced("Who is flagged", table_ui("flagged", "flagged raters")),
            advanced("Exclusion log", ui.output_ui("log")),
            advanced("Check items with known answers", check_items_ui("checks")),
        ),
        figure_ui("agreement", AGREEMENT),
    )


@module.server
def screening_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    norms: Shown,
    change: OnRemedy,
    selection: Selection | None = None,
    suffix: Callable[[], str] | None = None,
) -> None:
    """`change` alters the settings, which refits. `selection` is the page's choice of raters."""

    @render.ui
    def rules() -> TagChild:
        screened, applied = norms().screened, norms().settings.excluded_rules
        found = {rule: n for rule, who in screened.flags.items() if (n := int(who.sum()))}
        actions = []
        if (screened.flagged & ~screened.excluded).any() and len(found) > 1:
            actions.append(event_button("toggle", ANY_FLAG, "Exclude all flagged raters"))
        if applied:
            actions.append(event_button("toggle", "", "Keep every rater"))
        untimed = "Speed isn't screened, as no column of response times is chosen."
        return TagList(
            verdict(screening_verdict(norms())),
            tags.ul([_rule(r, n, r in applied) for r, n in found.items()], class_="rules"),
            tags.div(*actions, class_="actions mb-3"),
            None if "too-fast" in screened.flags else tags.p(untimed, class_="explanation"),
        )

    @reactive.effect
    @reactive.event(input.toggle)
    def _toggle() -> None:
        rule, applied = input.toggle(), norms().settings.excluded_rules
        rules = norms().screened.flags
        if rule in rules:
            change({"exclude": tuple(r for r in rules if (r in applied) != (r == rule))})
        else:
            change({"exclude": (ANY_FLAG,) if rule == ANY_FLAG else ()})

    @render.ui
    def log() -> Tag:
        ledger = norms().screened.ledger
        steps = ledger[ledger["applied"].fillna(1) == 1]
        headings = {
            "rule": "Step",
            "raters_removed": "Raters removed",
            "ratings_removed": "Ratings removed",
            "ratings_left": "Ratings left",
        }
        return small_table(steps[list(headings)].rename(columns=headings), "Exclusion log")

    @reactive.calc
    def flagged() -> pd.DataFrame:
        table, screened = norms().participants, norms().screened
        return table.loc[screened.flagged, [table.columns[0], "flags", *screened.evidence]]

    table_server("flagged", flagged, PARTICIPANT_COLUMNS)
    figure_server("agreement", AGREEMENT, norms, suffix, selection)
    check_items_server("checks", norms, change)


def _rule(rule: str, n: int, applied: bool) -> Tag:
    text = tags.span(tags.strong(counted(n, "rater")), f" {MEANINGS[rule]}.")
    which = tags.span(f" '{rule}'", class_="visually-hidden")
    label = "Bring back" if applied else "Exclude"
    return tags.li(text, event_button("toggle", rule, label, which, class_=_SMALL))
