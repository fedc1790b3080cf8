"""The norms' tables and figures, as the page shows them."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pandas as pd
from htmltools import Tag, TagChild
from shiny import reactive

from likertnorms.core.analysis.norms.result import Norms
from likertnorms.core.export.publication import meaning
from likertnorms.core.plots.norms.catalogue import NORMS_PLOTS
from likertnorms.core.plots.style import Kind

from ..figure import figure_ui, figures_server
from ..selection import Selection
from ..table import table_server

FIRST: tuple[str, ...] = (
    "N",
    "M",
    "SD",
    "latent_M",
    "latent_SD",
    "latent_M_lower",
    "latent_M_upper",
)
FIRST += ("flags", "excluded_by")


def figure(name: str, *more: TagChild) -> Tag:
    return figure_ui(name, NORMS_PLOTS[name], *more)


def serve_figures(*names: str, **given: Any) -> None:
    figures_server((NORMS_PLOTS[name] for name in names), **given)


def on_screen(norms: Norms, kind: Kind) -> pd.DataFrame:
    """The main numbers first, and standard errors last. The close-up draws the probabilities."""
    table = norms.items if kind == "items" else norms.participants
    probabilities = {f"p_{label}" for label in norms.ratings.scale.labels}
    names = list(table.columns[: table.columns.get_loc("N")])
    first = [*names, *(column for column in FIRST if column in table)]
    rest = [column for column in table if column not in first and column not in probabilities]
    return table[first + sorted(rest, key=lambda column: column.endswith("_se"))]


def explained(columns: Iterable[str], meanings: Mapping[str, str]) -> dict[str, str]:
    return {column: meaning(column, meanings) for column in columns}


def serve_table(
    id: str,
    norms: Callable[[], Norms],
    meanings: Callable[[Norms], Mapping[str, str]],
    selection: Selection,
) -> None:
    frame = reactive.calc(lambda: on_screen(norms(), selection.kind))

    @reactive.calc
    def explanations() -> dict[str, str]:
        return {name: x for name, x in explained(frame().columns, meanings(norms())).items() if x}

    table_server(id, frame, explanations, selection)
