"""Every column of the table, with its role or the reason that it has none. Many change at once."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd
from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, ui

from likertnorms.core.data.grid import EMPTY
from likertnorms.core.data.layout.account import column_roles
from likertnorms.core.data.layout.roles import given_roles
from likertnorms.core.data.layout.shapes import header_role
from likertnorms.core.data.layout.templates import fitting, patterns_for
from likertnorms.core.data.ratings import ColumnUse
from likertnorms.core.data.table import Codebook, Table
from likertnorms.core.findings import InputError
from likertnorms.core.settings import Settings
from likertnorms.core.words import counted

from ..form import Form, field, fields, render_form
from ..widgets import scrolling_table
from ..wiring import Change
from .examined import Examination

ROLE_NAMES = {
    "rating": "Ratings",
    "": "Left out",
    "participant": "Participant",
    "item": "Item",
    "dimension": "Dimension",
    "group": "Group",
    "slope": "Slope",
    "time": "Response time",
    "carry": "Copied into the norms",
    "predictor": "Predictor",
    "filter": "Chooses rows",
}
# The roles that can be given, by what runs across the header
GIVEN = {
    None: ("rating", "", "participant", "item", "dimension", "group", "slope", "time", "carry"),
    "item": ("rating", "", "participant", "dimension", "group", "slope"),
    "participant": ("rating", "", "item", "dimension", "carry"),
}
MOST_SHOWN = 200
LEFT_OUT = "none"  # its value in the menu


@module.ui
def columns_ui() -> TagList:
    return TagList(ui.output_ui("controls"), ui.output_ui("listing"))


@module.server
def columns_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    table: Callable[[], Table | None],
    last: Callable[[], Examination | None],
    settings: Callable[[], Settings],
    change: Change,
) -> None:
    search = reactive.value("", name="search")
    ticked = reactive.value(frozenset[str](), name="ticked")
    # The list is drawn again only when all are ticked at once, so that it keeps its scrolling.
    drawn = reactive.value(0, name="drawn")

    @reactive.effect(priority=2)
    def _start_afresh() -> None:
        table()
        search.set("")
        ticked.set(frozenset())

    def tick(names: Sequence[str], wanted: bool) -> None:
        ticked.set(ticked().union(names) if wanted else ticked().difference(names))

    def tick_all(names: Sequence[str], wanted: bool) -> None:
        tick(names, wanted)
        drawn.set(drawn() + 1)

    def give(role: str) -> None:
        if role and (seen := last()) and (read := table()) is not None:
            chosen = [column for column in read.columns if column in ticked()]
            now = seen.with_guesses(settings())
            change(**with_role(read, now, chosen, "" if role == LEFT_OUT else role))
            tick_all(chosen, False)

    @render_form
    def controls(form: Form) -> TagChild:
        if (seen := last()) is None:
            return None
        label, n = "Make the ticked columns", len(ticked())
        offered = [x for x in GIVEN[_header_role(seen.guessed)] if x not in seen.given.not_offered]
        roles = {x or LEFT_OUT: ROLE_NAMES[x] for x in offered}
        prompt = f"{counted(n, 'column')} ticked…" if n else "Tick some first"
        menu = form.select(label, {"": prompt} | (roles if n else {}), "", give)
        find = form.text("Find columns", search(), "such as Q1_ or left out", search.set)
        return fields(field("Find columns", find), field(label, menu))

    @render_form
    def listing(form: Form) -> TagChild:
        drawn()
        if (seen := last()) is None or (read := table()) is None:
            return None
        with reactive.isolate():
            now = ticked()
        found = [use for use in seen.uses if search().casefold() in _words(read, use).casefold()]
        found.sort(key=lambda use: use.name in read.tool.own and not use.role)
        names = [use.name for use in found]
        shown = set(sorted(found, key=lambda use: use.role == "rating")[:MOST_SHOWN])
        every = form.checkbox(
            f"Tick all {len(names):,}", bool(names) and now >= {*names}, partial(tick_all, names)
        )
        rows = [
            _row(
                read,
                use,
                form.checkbox(f"Tick {use.name}", use.name in now, partial(tick, [use.name])),
            )
            for use in found
            if use in shown and use.name in read.places
        ]
        titles = (every, "Column", "Role", "Some values", "Why")
        head = tags.tr(*(tags.th(title, scope="col") for title in titles))
        n_used = sum(bool(use.role) for use in seen.uses)
        total = (
            f"{counted(len(seen.uses), 'column')}: {n_used:,} used, {len(seen.uses) - n_used:,} "
            f"left out."
        )
        more = f" {len(found) - len(rows):,} more are not shown; find them by name." * (
            len(found) > len(rows)
        )
        return TagList(
            scrolling_table("Every column", head, rows).add_class("column-table"),
            tags.p(total + more, class_="account"),
        )


def _words(table: Table, use: ColumnUse) -> str:
    return f"{use.name} {table.titles.get(use.name, '')} {ROLE_NAMES[use.role]} {use.reason}"


def _row(table: Table, use: ColumnUse, box: Tag) -> Tag:
    title = table.titles.get(use.name, use.name)
    codes = table.codes(use.name)[:2000]
    labels = table.codebooks.get(use.name, Codebook()).labels
    values = [labels.get(x, x)[:40] for x in table.words(pd.unique(codes[codes != EMPTY])[:5])]
    return tags.tr(
        tags.td(box),
        tags.th(
            use.name[:200], tags.small(title[:200]) if title != use.name else None, scope="row"
        ),
        tags.td(ROLE_NAMES[use.role], class_="role"),
        tags.td(", ".join(values)),
        tags.td(use.reason),
        class_=f"role-{use.role or LEFT_OUT}",
    )


def _header_role(settings: Settings) -> str | None:
    with suppress(InputError):
        return header_role(settings)
    return None


def with_role(table: Table, now: Settings, columns: Sequence[str], role: str) -> dict[str, Any]:
    """The changes that take these columns' roles from them, and give them this one."""
    way, chosen = _header_role(now), set(columns)
    roles = {
        name: [c for c in given if c not in chosen] for name, given in given_roles(now).items()
    }
    roles[role] = [*roles.get(role, ()), *columns]
    changes: dict[str, Any] = {
        name: given if isinstance(getattr(now, name), tuple) else next(reversed(given), None)
        for name, given in roles.items()
        if name in GIVEN[way] and name and not (way and name == "rating")
    }
    if not way:
        ignored = {c for c in fitting(table, now.ignore) if c not in chosen}
        ignored |= set() if role else chosen
        return {**changes, "ignore": [column for column in table.columns if column in ignored]}
    rated = {c for c, its in column_roles(table, now).items() if its == "rating"} - chosen
    rated |= chosen if role == "rating" else set()
    if not rated:
        return changes | {"wide": (), "raters": (), "columns": (), "ignore": ()}
    taken = [column for name, given in roles.items() if name for column in given]
    patterns, ignore = patterns_for(table, [c for c in table.columns if c in rated], taken)
    trust = dict.fromkeys(
        [*now.trust, *(columns if role == "rating" and len(columns) < 10 else ())]
    )
    return changes | {
        "wide" if way == "item" else "raters": patterns,
        "ignore": ignore,
        "trust": [*trust],
    }
