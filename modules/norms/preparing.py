"""The work on a whole study that comes before any dimension's fit."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from likertnorms.core.analysis.norms.item_tables import with_item_tables
from likertnorms.core.analysis.norms.review import screen_study
from likertnorms.core.analysis.norms.screening import Screened
from likertnorms.core.data.earlier import Earlier, read_earlier
from likertnorms.core.data.ratings import Ratings
from likertnorms.core.data.read.files import File
from likertnorms.core.findings import InputError, Remedy
from likertnorms.core.settings import Settings


@dataclass(frozen=True, eq=False)
class Prepared:
    screened: list[Screened]  # one for each dimension
    earlier: Earlier | None


def prepare(
    dimensions: Sequence[Ratings],
    settings: Settings,
    tables: Sequence[File],
    anchor: Sequence[File],
) -> Prepared:
    with _remedy("Go on without anchoring", anchor=None):
        earlier = read_earlier(anchor) if anchor else None
    with _remedy("Go on without the last table", item_table=settings.item_table[:-1]):
        joined = with_item_tables(dimensions, tables)
    return Prepared(screen_study(joined, settings, earlier), earlier)


@contextmanager
def _remedy(label: str, **change: Any) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.amend(remedies=error.remedies or (Remedy(label, change),))
        raise
