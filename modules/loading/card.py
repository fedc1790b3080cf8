"""The Norms page's loading card: from files to a Study, with every guess in plain view."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from htmltools import Tag, TagChild, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.data.ratings import Ratings, Study
from likertnorms.core.data.read.files import File
from likertnorms.core.data.table import Table
from likertnorms.core.data.values import written
from likertnorms.core.settings import Settings
from likertnorms.core.simulation.example import EXAMPLE_ABOUT, EXAMPLE_NAME, example_csv

from ..download import download_server, download_ui
from ..job_card import job_server, job_ui
from ..widgets import PRIMARY, actions, card, event_button, notes, small_table, stat, stats
from ..wiring import Editable, on
from .choices import without_stale
from .columns import columns_server, columns_ui
from .examined import Examination, examine
from .filters import filters_server, filters_ui
from .question import question_server, question_ui
from .roles import roles_server, roles_ui
from .scale import scale_server, scale_ui
from .source import source_server, source_ui
from .upload import Upload, upload_server, upload_ui

SHOWN_ELSEWHERE = ("account", "columns_left_out")


@dataclass(frozen=True)
class Loading:
    study: Callable[[], Study | None]  # None from the moment that anything changes until re-read
    has_file: Callable[[], bool]
    by_hand: Callable[[], bool]  # the user is choosing columns, and may not have finished
    upload: Upload
    table: Callable[[], Table | None]
    is_reading: Callable[[], bool]


@dataclass(frozen=True)
class Example:
    name: str
    about: str
    csv: Callable[[], bytes]


NORMS = Example(EXAMPLE_NAME, EXAMPLE_ABOUT, example_csv)


@module.ui
def start_ui(example: Example = NORMS) -> Tag:
    buttons = actions(
        event_button("example", "", "Try the example", class_=PRIMARY),
        download_ui("template", "Download it as a template", class_="btn btn-link"),
    )
    about = tags.p(example.about, class_="hint")
    return tags.div(upload_ui("source"), tags.div(buttons, about), class_="starting")


@module.ui
def loading_ui() -> Tag:
    return tags.div(
        job_ui("job"),
        question_ui("question"),
        card("Your table", roles_ui("roles", filters_ui("filters")), source_ui("source")),
        card("Every column", columns_ui("columns")).add_class("needs-table"),
        ui.output_ui("reading"),
        card("The response scale", scale_ui("scale")).add_class("needs-table"),
        class_="loading",
    )


@module.server
def loading_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    settings: Editable[Settings],
    example: Example = NORMS,
) -> Loading:
    by_hand = reactive.value(False, name="by_hand")
    # The controls keep showing the last reading of a table while the next one runs.
    last = reactive.value[Examination | None](None, name="last")

    def reset() -> None:
        settings.reset()
        by_hand.set(False)

    def change(**changes: Any) -> None:
        with reactive.isolate():
            if (seen := last()) and (read := table()) is not None:
                changes = without_stale(read, seen.with_guesses(settings()), changes)
        settings.change(**changes)

    def choose(**changes: Any) -> None:
        by_hand.set(True)
        change(**changes)

    def roles() -> Mapping[str, str]:
        return now.roles if (now := last()) else {}

    def examining() -> partial[Examination] | None:
        return None if (read := table()) is None else partial(examine, read, settings())

    upload = upload_server("source", reset)
    table = source_server("source", upload.files, settings, roles)
    job = job_server("job", examining)

    @reactive.effect(priority=1)
    def _remember() -> None:
        if table() is None or job.value():
            last.set(job.value())

    @render.ui
    def reading() -> TagChild:
        return _as_read(now.study) if (now := last()) and now.study else None

    question_server("question", lambda: job.result().error, settings, change)
    roles_server("roles", last.get, settings, choose)
    columns_server("columns", table, last.get, settings, choose)
    filters_server("filters", table, settings)
    scale_server("scale", lambda: now.tallies if (now := last()) else (), settings)
    download_server("template", example.name, lambda: partial(example.csv))
    on(input.example, lambda _: upload.load([File(example.name, example.csv())]))
    return Loading(
        study=reactive.calc(lambda: now.study if (now := job.value()) else None),
        has_file=upload.has_file,
        by_hand=by_hand.get,
        upload=upload,
        table=table,
        is_reading=job.running,
    )


def _as_read(study: Study) -> Tag:
    """A wrong guess shows here: items that are called 3 and 5, or one rating for each."""
    first = study.dimensions[0]
    per_item = np.bincount(first.item, minlength=len(first.items))
    low, high = per_item.min(), per_item.max()
    numbers = stats(
        stat(f"{len(first.items):,}", "Items"),
        stat(f"{len(first.participants):,}", "Raters"),
        stat(f"{len(first.item):,}", "Ratings"),
        stat(f"{low:,}" if low == high else f"{low:,} to {high:,}", "Ratings an item"),
    )
    remarks = [n for one in study.dimensions for n in one.notes if n.code not in SHOWN_ELSEWHERE]
    which = f" These are for {first.name}." if study.dimensions[1:] else ""
    return card(
        "How it was read",
        tags.div(numbers, small_table(_sample(first), "Some ratings as read"), class_="as-read"),
        notes(list(dict.fromkeys(remarks))),
        explanation=f"Check that these are your items and your raters.{which}",
    )


def _sample(ratings: Ratings) -> pd.DataFrame:
    # Not evenly spaced, which in a complete design would show one item again and again.
    rows = np.unique(np.random.default_rng(0).integers(len(ratings.item), size=4)).tolist()
    scale = ratings.scale
    return pd.DataFrame(
        {
            "Participant": ratings.participants.iloc[ratings.participant[rows], 0].tolist(),
            "Item": [" · ".join(p) for p in ratings.items.iloc[ratings.item[rows]].to_numpy()],
            "Rating": [
                scale.labels[ratings.category[row]] if scale.worded else written(ratings.value[row])
                for row in rows
            ],
        }
    )
