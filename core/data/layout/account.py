"""Where every column went: its role, or the reason that it has none."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from ...findings import Finding, InputError, note
from ...settings import Settings
from ..ratings import ColumnUse
from ..table import Table
from .contents import contents, is_text, like_responses
from .headings import BACKGROUND, bare_name
from .roles import filter_columns, given_roles
from .shapes import dimension_columns, header_role

KINDS = {
    "empty": "empty",
    "points": "other numbers",
    "slider": "other numbers",
    "labels": "other words",
    "other": "text, IDs or large numbers",
}
ALIKE = "like the ratings, but not chosen"


def column_roles(table: Table, settings: Settings) -> dict[str, str]:
    """The role of each column that has one, even while a question is open."""
    roles: dict[str, str] = {}
    with suppress(InputError):
        roles |= dict.fromkeys(filter_columns(table, settings), "filter")
    roles |= {column: role for role, given in given_roles(settings).items() for column in given}
    with suppress(InputError):
        if header_role(settings):
            roles |= {
                c: "rating" for one in dimension_columns(table, settings) for c in one.columns
            }
    return {column: role for column, role in roles.items() if column in table.places}


def column_account(table: Table, roles: Mapping[str, str]) -> tuple[ColumnUse, ...]:
    """An entry for every column. `roles` has "rating" for those that hold the responses."""
    rated = [contents(table, c) for c in [c for c in roles if roles[c] == "rating"][:20]]

    def reason(column: str) -> str:
        if column in table.tool.own:
            return f"{table.tool.own[column]} from {table.tool.name}"
        held = contents(table, column)
        if column in table.unnamed and held.kind != "empty":
            return "no header"
        is_alike = any(
            held.labels & one.labels if held.kind == "labels" else held.kind == one.kind
            for one in rated
        )
        return ALIKE if is_alike and held.kind != "empty" else KINDS[held.kind]

    return tuple(
        ColumnUse(column, roles[column])
        if column in roles
        else ColumnUse(column, "", reason(column))
        for column in table.columns
    )


def left_out_columns(uses: Sequence[ColumnUse], is_wide: bool) -> Iterator[Finding]:
    """The columns with no role, by reason. In a long table none could have been an item."""
    columns = defaultdict[str, list[str]](list)
    for use in uses:
        if not use.role:
            columns[use.reason if is_wide else "no role"].append(use.name)
    for why, names in columns.items():
        text = "Left out {n:count column} ({why}): {columns:names 30}."
        yield note("columns_left_out", text, n=len(names), why=why, columns=names)


def unused_raters(table: Table, uses: Sequence[ColumnUse]) -> tuple[str, ...]:
    """Where columns are raters, those left out or carried whose header may be a rater's ID."""
    rated = {use.name: use.role for use in uses if use.role == "rating"}
    return tuple(
        use.name
        for use, unused in zip(uses, column_account(table, rated), strict=True)
        if use.role in ("", "carry") and not BACKGROUND.fullmatch(bare_name(use.name))
        # A rater may have been left out for using another scale, or for rating nothing.
        if unused.reason == ALIKE
        or (not use.role and (like_responses(table, use.name) or not is_text(table, use.name)))
    )
