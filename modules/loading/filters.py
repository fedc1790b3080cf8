"""Choosing rows by any column's values, or by a range of its numbers."""

from collections.abc import Callable

import pandas as pd
from htmltools import Tag, TagChild, tags
from shiny import Inputs, Outputs, Session, module, reactive, ui

from likertnorms.core.data.layout.guesses import likely_filters
from likertnorms.core.data.table import Codebook, Table
from likertnorms.core.settings.reading import BY_ROW, Reading

from ..form import Form, adding, field, fields, render_form, rule_in_words, setting
from ..wiring import Editable

MOST_COLUMNS, MOST_VALUES = 1000, 1000  # in a menu; any other value can be typed
LABELS = {"keep": "Keep only rows where", "drop": "Leave out rows where"}


@module.ui
def filters_ui() -> Tag:
    return ui.output_ui("filters")


@module.server
def filters_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    table: Callable[[], Table | None],
    settings: Editable[Reading],
) -> None:
    chosen = {name: reactive.value("", name=f"{name}_column") for name in LABELS}

    @reactive.calc
    def columns() -> dict[str, str]:
        read = table()
        names = [] if read is None else likely_filters(read)[:MOST_COLUMNS]
        return {"": "Choose a column…"} | {x: x for x in names} | {BY_ROW: "(the row's number)"}

    def rule(form: Form, read: Table, name: str) -> Tag:
        label, rules, act = LABELS[name], getattr(settings(), name), setting(settings.change, name)
        column = chosen[name]() if chosen[name]() in columns() else ""
        controls = [form.select(label, columns(), column, chosen[name].set)]
        if column in read.places:
            rules_offered = (f"{column}={value}" for value in _values(read, column))
            values = {"": "Choose a value…"} | {x: rule_in_words(x) for x in rules_offered}
            controls.append(form.select(f"{label}: value", values, "", adding(rules, act)))
        if column:

            def add(typed: str) -> None:
                adding(rules, act)(typed and f"{column}={typed}")

            controls.append(form.text(f"{label}: typed", "", "or type one, or a range: 1..4", add))
        return field(
            label, tags.div(*controls, class_="rule"), form.chips(name, rules, act, rule_in_words)
        )

    @render_form
    def filters(form: Form) -> TagChild:
        if (read := table()) is None:
            return None
        return fields(*(rule(form, read, name) for name in LABELS))


def _values(table: Table, column: str) -> list[str]:
    """In the file's order, which has practice items first."""
    labels = table.codebooks.get(column, Codebook()).labels
    words = table.words(pd.unique(table.codes(column)[:200_000])[:MOST_VALUES])
    return [labels.get(word, word) for word in words if len(word) <= 200]
