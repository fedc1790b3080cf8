"""Names that a reader would take for one. They are kept apart, with a caution."""

from collections.abc import Collection, Sequence

import pandas as pd

from ..layout.headings import untwinned
from ..scale.values import fold
from ..table import Table, named


def noting_lookalikes(table: Table, items: pd.DataFrame | None, ids: Sequence[str]) -> Table:
    names = [] if items is None else [column for _, column in items.items()]
    pairs = (_alike(column.unique().tolist()) for column in names)
    if alike := next((pair for pair in pairs if pair), None):
        table = table.noting(
            f"{named(alike)} differ only in case, spacing or typography, and count as different "
            "items.",
            caution=True,
        )
    if _alike(ids):
        table = table.noting(
            "Some participants' IDs differ only in case or spacing, and count as different people.",
            caution=True,
        )
    return table


def noting_twins(table: Table, used: Collection[str | None]) -> Table:
    """Say so if a column that is used shares its header with another."""
    twins = {c: first for c in table.columns if (first := untwinned(c)) != c}
    if any(first in table.places and (c in used or first in used) for c, first in twins.items()):
        return table.noting(
            "Some columns share a header. They are kept apart, and the second is marked (2).",
            caution=True,
        )
    return table


def _alike(names: Sequence[str]) -> list[str]:
    """The first two names that a reader would take for one."""
    seen: dict[str, str] = {}
    # Folding them as one text is several times as quick.
    for name, folded in zip(names, fold("\0".join(names)).split("\0"), strict=False):
        if (first := seen.setdefault(folded.removesuffix("."), name)) != name:
            return [first, name]
    return []
