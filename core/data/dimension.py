"""One dimension's ratings, from the usable rows of a table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from .. import limits
from ..arrays import Floats, Ints
from ..findings import InputError, caution, phrase
from ..settings import Settings
from .checks.codes import check_codes, check_reversible
from .checks.columns import check_columns_alike
from .checks.sentinel_codes import check_sentinel_codes
from .layout.headings import rename_clashes
from .layout.shapes import DimensionColumns
from .ratings import Ratings, Unknowns
from .rows.participants import apart_by_file, id_frame
from .scale.coding import MISSING, Coding, code_responses, direction, reversed_coding
from .scale.responses import DistinctResponses, distinct_responses
from .table import Table, count_distinct


@dataclass(frozen=True, kw_only=True)
class RowFacts:
    """What each row says besides its ratings. A wide table has one side in its header instead."""

    item: Ints | None = None
    items: pd.DataFrame | None = None
    details: pd.DataFrame | None = None
    participant: Ints | None = None
    ids: Sequence[str] = ()
    group: pd.Series | None = None
    slopes: pd.DataFrame | None = None
    columns: pd.DataFrame | None = None
    time: Floats | None = None
    lost: Counter[str] = field(default_factory=Counter)  # participants, by reason
    unused_raters: tuple[str, ...] = ()
    personal_rules: tuple[str, ...] = ()


def checked_coding(responses: DistinctResponses) -> Coding:
    check_codes(responses)
    check_columns_alike(responses)
    return code_responses(responses)


def ratings_of(
    table: Table,
    part: DimensionColumns,
    mine: Ints,
    facts: RowFacts,
    settings: Settings,
    names: Sequence[str],
) -> Ratings:
    """`mine` are the dimension's rows, and `names` are all the dimensions."""
    own, own_rows, lost = _own_rows(table, mine, facts)
    responses = distinct_responses(own, part.columns, settings, part.name, names)
    coded = checked_coding(responses)
    account = own.account(len(part.columns), coded.left_out, "cell" if part.heads else "row")
    limits.RATINGS.check(account.used)

    # From here on, an entry per answer: a rating, or "I don't know this item"
    own_row, column = np.nonzero((coded.category != MISSING)[responses.cells])
    text, row = responses.cells[own_row, column], own_rows[own_row]
    is_rating = coded.category[text] >= 0
    item, items, details = _items(part, facts, mine, row, column)
    if facts.participant is None:
        head, ids = _heads(part)
        rater, ids = apart_by_file(table, head[column], ids, table.file[row], item, settings)
    else:
        rater, ids = facts.participant[row], facts.ids
    raters, place = _renumbered(rater, len(ids))
    lost += Counter({"no answer": len(ids) - len(raters) - lost.total()})
    account = account.of_participants(len(raters), facts.lost + lost)

    unknown = None
    if responses.own(settings.unknown):
        unknown = Unknowns(item[~is_rating], place[rater[~is_rating]])
        details = rename_clashes(details, ["share_known"])
        details["share_known"] = unknown.share_known(item[is_rating], len(items))
        row, text, item, rater = (each[is_rating] for each in (row, text, item, rater))
    if not responses.own(settings.scale + settings.labels):
        compared = phrase("the item's other ratings{of}", of=responses.of)
        check_sentinel_codes(
            coded.scale, coded.category[text], item, compared, settings, responses.prefix
        )
        if part.name in settings.reverse:
            check_reversible(responses, coded.scale, coded.category[text])
    if part.name in settings.reverse:
        coded = reversed_coding(coded)
    slopes = None if facts.slopes is None else facts.slopes.iloc[raters].reset_index(drop=True)
    return Ratings(
        name=part.name,
        scale=coded.scale,
        item=item,
        participant=place[rater],
        category=coded.category[text].astype(np.intp),
        value=coded.value[text],
        row=row,
        time=None if facts.time is None else facts.time[row],
        unknown=unknown,
        items=items,
        item_details=details,
        participants=id_frame(settings.participant, ids, raters),
        group=None if facts.group is None else _groups(facts.group.iloc[raters], part.name),
        slopes=slopes,
        columns=None if facts.columns is None else facts.columns.iloc[row].reset_index(drop=True),
        account=account,
        notes=(*own.notes, *coded.notes, *direction(coded.scale, responses.of), *account.notes()),
        other_dimensions=tuple(name for name in names if name != part.name),
        unused_raters=facts.unused_raters,
        personal_rules=facts.personal_rules,
    )


def _own_rows(table: Table, mine: Ints, facts: RowFacts) -> tuple[Table, Ints, Counter[str]]:
    """The rows that give this dimension something, their places, and the participants lost."""
    table, rows, lost = table.only(mine, "another dimension"), mine, Counter[str]()
    if (participant := facts.participant) is None:
        return table, rows, lost
    lost["another dimension"] = len(facts.ids) - int(
        np.bincount(participant[rows]).astype(bool).sum()
    )
    slopes = [] if facts.slopes is None else [column for _, column in facts.slopes.items()]
    for each in (facts.group, *slopes):
        if each is not None and (drop := each.isna().to_numpy()[participant[rows]]).any():
            lost[f"no {each.name}"] = n = count_distinct(participant[rows][drop])
            table, rows = table.without(drop, f"no {each.name}"), rows[~drop]
            text = (
                "{n:count participant} with no {column:name} {n:is/are} left out, so N may be "
                "lower than without it."
            )
            table = table.noting(caution("no_group_or_slope", text, n=n, column=each.name))
    return table, rows, lost


def _items(
    part: DimensionColumns, facts: RowFacts, mine: Ints, row: Ints, column: Ints
) -> tuple[Ints, pd.DataFrame, pd.DataFrame]:
    """Each answer's item, and the items' names and details."""
    if facts.item is None or facts.items is None or facts.details is None:
        head, names = _heads(part)
        items = pd.DataFrame({"item": pd.array(names, "str")})
        return head[column], items, pd.DataFrame(index=items.index)
    if len(mine) == len(facts.item):
        return facts.item[row], facts.items.copy(), facts.details.copy()
    present, place = _renumbered(facts.item[mine], len(facts.items))
    return (
        place[facts.item[row]],
        facts.items.iloc[present].reset_index(drop=True),
        facts.details.iloc[present].reset_index(drop=True),
    )


def _heads(part: DimensionColumns) -> tuple[Ints, Sequence[str]]:
    """The item or rater of each of a wide table's columns, and their names."""
    head, names = pd.factorize(np.array(part.heads, object))
    return head, names.tolist()


def _renumbered(index: Ints, n_levels: int) -> tuple[Ints, Ints]:
    """The levels that occur, and each level's place among them, or −1."""
    occurs = np.bincount(index, minlength=n_levels) > 0
    return np.flatnonzero(occurs), np.where(occurs, np.cumsum(occurs) - 1, -1)


def _groups(group: pd.Series, dimension: str) -> pd.Series:
    group = group.reset_index(drop=True).cat.remove_unused_categories()
    if group.nunique() < 2:
        raise InputError(
            "one_group",
            "Only one {column:name} gave ratings of {dimension:name}.",
            column=str(group.name),
            dimension=dimension,
        )
    return group
