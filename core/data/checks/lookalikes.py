"""Names that a reader would take for one. They are kept apart, with a caution."""

from collections.abc import Collection, Iterator, Sequence

import pandas as pd

from ...findings import Finding, caution
from ..layout.headings import unnumbered
from ..table import Table
from ..values import fold


def lookalikes(items: pd.DataFrame | None, ids: Sequence[str]) -> Iterator[Finding]:
    names = [] if items is None else [column for _, column in items.items()]
    if alike := next(filter(None, (_alike(column.unique().tolist()) for column in names)), None):
        text = (
            "{items:names} differ only in case, spacing or typography, and count as different "
            "items."
        )
        yield caution("lookalike_items", text, items=alike)
    if _alike(ids):
        text = (
            "Some participants' IDs differ only in case or spacing, and count as different people."
        )
        yield caution("lookalike_ids", text)


def shared_headers(table: Table, used: Collection[str | None]) -> Iterator[Finding]:
    """Say so if a column that is used shares its header with another."""
    copies = {c: first for c in table.columns if (first := unnumbered(c)) != c}
    if any(first in table.places and (c in used or first in used) for c, first in copies.items()):
        text = "Some columns share a header. They are kept apart, and the second is marked (2)."
        yield caution("shared_header", text)


def _alike(names: Sequence[str]) -> list[str]:
    """The first two names that a reader would take for one."""
    seen: dict[str, str] = {}
    # Folding them as one text is several times as quick.
    for name, folded in zip(names, fold("\0".join(names)).split("\0"), strict=False):
        if (first := seen.setdefault(folded.removesuffix("."), name)) != name:
            return [first, name]
    return []
