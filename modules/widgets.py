"""The pieces that every page is made of. Text given to them is always shown as text."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from htmltools import Tag, TagChild, TagList, tags
from shiny import module, ui

from likertnorms.core.analysis.verdict import Verdict
from likertnorms.core.arrays import Ints
from likertnorms.core.findings import Finding
from likertnorms.core.words import counted, signed

from .wording import Wordable, worded

Kind = Literal["info", "good", "caution", "error"]
_P_VALUE = re.compile(r"(.*[_ ])?p|p[_ ]adjusted")  # a column's name
PRIMARY, QUIET, SMALL = "btn btn-primary", "btn btn-quiet", "btn btn-quiet btn-sm"


def actions(*buttons: TagChild) -> Tag:
    return tags.div(*buttons, class_="actions")


def page_header(title: str, text: TagChild, *buttons: TagChild) -> Tag:
    return tags.div(tags.div(tags.h1(title), tags.p(text)), actions(*buttons), class_="page-header")


def headline(title: str, *text: TagChild) -> Tag:
    return tags.div(tags.h1(title), *(tags.p(one) for one in text), class_="headline")


def landing(left: Tag, right: Tag, steps: Mapping[str, str]) -> Tag:
    """What a page shows before it has a file."""
    entries = [tags.li(tags.strong(title), tags.span(text)) for title, text in steps.items()]
    return tags.div(left, right, tags.ol(entries, class_="steps"), class_="landing")


def staged(name: str, *parts: TagChild) -> Tag:
    """A page whose output `stage` decides, in www/<name>.css, which of its parts are on show."""
    stage = tags.div(id=module.resolve_id("stage"), class_="stage")
    return tags.div(stage, *parts, class_=name, data_stage="landing")


def card(title: str, *body: TagChild, explanation: str = "", corner: TagChild = None) -> Tag:
    return tags.section(
        tags.div(tags.h2(title), corner, class_="panel-head"),
        aside(explanation) if explanation else None,
        *body,
        class_="panel",
    )


def grid(*cards: TagChild) -> Tag:
    """Two cards abreast, or one on a phone. A card left alone on its row fills it."""
    return tags.div(*cards, class_="panels")


def stack(*cards: TagChild) -> Tag:
    """Cards above one another, in one place of a grid."""
    return tags.div(*cards, class_="stack")


def tabs(id: str, *panels: Any, selected: str | None = None) -> Tag:
    return tags.div(ui.navset_underline(*panels, id=id, selected=selected), class_="tabs")


def advanced(summary: str, *body: TagChild) -> Tag:
    return tags.details(tags.summary(summary), tags.div(*body), class_="advanced")


def stat(value: str, label: str, explanation: str = "") -> Tag:
    return tags.div(
        tags.dt(label),
        tags.dd(value, class_="value"),
        tags.dd(explanation, class_="explanation") if explanation else None,
    )


def stats(*numbers: TagChild) -> Tag:
    return tags.dl(*numbers, class_="stats")


def message(said: Wordable, *more: TagChild, kind: Kind = "info") -> Tag:
    role = "alert" if kind == "error" else None
    return tags.div(tags.p(worded(said)), *more, class_=f"message {kind}", role=role)


def notify(said: Wordable) -> None:
    """Show a failure that has no place of its own on the page."""
    ui.notification_show(worded(said), type="error", duration=30, id="failure")


def notes(remarks: Sequence[Finding], unfolded: int = 2) -> TagList:
    """Cautions in full view. Other remarks too if they are few, and otherwise folded."""
    cautions = [message(note, kind="caution") for note in remarks if note.caution]
    others = [message(note) for note in remarks if not note.caution]
    if len(others) > unfolded:
        others = [advanced(counted(len(others), "note"), *others)]
    return TagList(*cautions, *others)


def verdict(found: Verdict | None) -> Tag | None:
    if found is None:
        return None
    mark = {"good": "✓", "info": "i", "caution": "!"}[found.kind]  # colour isn't the only sign
    caution = unseen("Caution: ") if found.kind == "caution" else None
    grounds = tags.span(found.detail, class_="grounds")
    return tags.div(
        tags.span(mark, class_="mark", aria_hidden="true"),
        tags.p(caution, tags.strong(found.headline), grounds),
        class_=f"verdict {found.kind}",
    )


def unseen(text: str) -> Tag:
    """Words for screen readers only."""
    return tags.span(text, class_="visually-hidden")


def aside(text: TagChild) -> Tag:
    return tags.p(text, class_="explanation")


def glossary(meanings: Mapping[str, str]) -> Tag | None:
    terms = [(tags.dt(name), tags.dd(meaning)) for name, meaning in meanings.items()]
    return advanced("What the columns mean", tags.dl(*terms, class_="glossary")) if terms else None


def command(text: str) -> Tag:
    copy = tags.button("Copy", type="button", class_=SMALL, data_copy="")
    # A span each, or a line could break just after an option's dashes.
    words = [word if word == " " else tags.span(word) for word in re.split("( )", text) if word]
    return tags.div(tags.pre(tags.code(words)), copy, class_="command")


def event_button(id: str, value: object, *label: Any, class_: str = QUIET) -> Tag:
    """A button that sets the input `id` to `str(value)`; several may share one input."""
    return tags.button(
        *label,
        type="button",
        class_=class_,
        data_input=module.resolve_id(id),
        data_value=str(value),
    )


def small_table(frame: pd.DataFrame, label: str = "Table") -> Tag:
    """A few rows, shown whole."""
    head = tags.tr(*(tags.th(str(name), scope="col", class_=align(x)) for name, x in frame.items()))
    return scrolling_table(label, head, [tags.tr(*row) for row in cells(frame)])


def scrolling_table(label: str, head: Tag, rows: Sequence[Tag]) -> Tag:
    table = tags.table(tags.thead(head), tags.tbody(*rows))
    return tags.div(table, class_="data-table", tabindex="0", role="group", aria_label=label)


def cells(frame: pd.DataFrame, rows: Ints | slice = slice(None)) -> list[tuple[Tag, ...]]:
    """These rows' cells. A column has the same decimals in every row."""
    columns = []
    for name, column in frame.items():
        decimals, style = _decimals(column), align(column)
        if _P_VALUE.fullmatch(str(name)) and style and column.dropna().between(0, 1).all():
            texts = [_p_value(p) for p in column.iloc[rows]]
        else:
            texts = [_shown(value, decimals) for value in column.iloc[rows]]
        columns.append([tags.td(x, class_="long" if len(x) > 24 else style) for x in texts])
    return list(zip(*columns, strict=True))


def align(column: pd.Series) -> str | None:
    return "number" if pd.api.types.is_any_real_numeric_dtype(column) else None


def _decimals(column: pd.Series) -> int:
    """Two, or more where two would hide the differences, as among slopes or high correlations."""
    if not pd.api.types.is_float_dtype(column):
        return 2
    values = column.to_numpy(float, na_value=np.nan)
    values = values[np.isfinite(values)]
    size = np.ptp(values) if len(values) else 0
    if len(values) and not 0.9 < values.min() <= values.max() <= 1:
        size = np.abs(values).max()
    return int(np.clip(1 - np.floor(np.log10(size)), 2, 5)) if size > 1e-6 else 2


def _p_value(p: float) -> str:
    return "" if pd.isna(p) else "< .001" if p < 0.001 else f"{p:.3f}".removeprefix("0")


def _shown(value: object, decimals: int) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        return signed(float(value), decimals)
    return f"{value:,}" if isinstance(value, int | np.integer) else str(value)
