"""Flagged raters, with one click to exclude them and one to bring them back."""

from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd
from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.analysis.norms.review import ReviewedNorms
from likertnorms.core.analysis.norms.screening import MEANINGS
from likertnorms.core.analysis.norms.verdicts import screening_verdict
from likertnorms.core.export.norms.codebook import PARTICIPANT_COLUMNS
from likertnorms.core.plots.norms.review import AGREEMENT
from likertnorms.core.settings.screening import ANY_FLAG
from likertnorms.core.words import counted

from ..figure import figure_server, figure_ui
from ..form import Form, render_form
from ..selection import Selection
from ..table import table_server, table_ui
from ..widgets import SMALL, actions, advanced, aside, card, grid, small_table, unseen, verdict
from ..wiring import Change
from .check_items import check_items_server, check_items_ui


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
    norms: Callable[[], ReviewedNorms],
    change: Change,
    selection: Selection,
    stem: Callable[[], str],
) -> None:
    """`change` alters the settings, which refits. `selection` is the page's choice of raters."""

    @render_form
    def rules(form: Form) -> TagChild:
        screened, applied = norms().screened, norms().settings.excluded_rules
        found = {rule: n for rule, who in screened.flags.items() if (n := int(who.sum()))}

        def excluding(rules: Sequence[str]) -> Callable[[], object]:
            return partial(change, exclude=tuple(rules))

        def row(rule: str, n: int) -> Tag:
            text = tags.span(tags.strong(counted(n, "rater")), f" {MEANINGS[rule]}.")
            toggle = excluding([r for r in screened.flags if (r in applied) != (r == rule)])
            label = "Bring back" if rule in applied else "Exclude"
            which = unseen(f" '{rule}'")
            return tags.li(text, form.button(rule, toggle, label, which, class_=SMALL))

        buttons = []
        if (screened.flagged & ~screened.excluded).any() and len(found) > 1:
            buttons.append(form.button("Exclude all flagged raters", excluding([ANY_FLAG])))
        if applied:
            buttons.append(form.button("Keep every rater", excluding([])))
        untimed = "Speed isn't screened, as no column of response times is chosen."
        return TagList(
            verdict(screening_verdict(norms())),
            tags.ul([row(rule, n) for rule, n in found.items()], class_="rules"),
            actions(*buttons).add_class("mb-3"),
            None if "too-fast" in screened.flags else aside(untimed),
        )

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

    table_server("flagged", flagged, lambda: PARTICIPANT_COLUMNS)
    figure_server("agreement", AGREEMENT, norms, stem, selection)
    check_items_server("checks", norms, change)
