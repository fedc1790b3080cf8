"""The chosen items or raters, shared by figures and tables.

The browser keeps the selection (www/selection.js), so that points light up without a round trip,
and reports it here for the detail figures and downloads.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from htmltools import Tag, TagChild, tags
from shiny import Inputs, Outputs, Session, module, reactive

from likertnorms.core.plots.style import Kind
from likertnorms.core.plots.view import View

from .wiring import attempt


@dataclass(frozen=True)
class Selection:
    id: str
    kind: Kind
    rows: Callable[[], tuple[int, ...]]
    source: Callable[[], str]  # the ID of the element in which they were chosen

    def view(self, most: int | None = None) -> View:
        rows = self.rows()[:most]
        return View(items=rows) if self.kind == "items" else View(participants=rows)


@module.ui
def selection_ui(noun: str, *more: TagChild, verb: str = "Find") -> Tag:
    """A search box, the names of what is chosen, and `more`. It may stand in several places."""
    label = f"{verb} {noun}s by name"
    return tags.div(
        tags.input(
            type="search",
            class_="form-control",  # with no ID, so that Shiny leaves it to www/selection.js
            placeholder=label,
            aria_label=label,
            autocomplete="off",
        ),
        tags.div(class_="chosen", role="status"),
        *more,
        class_="finder",
        data_selection=module.resolve_id("chosen"),
        data_noun=noun,
    )


@module.server
def selection_server(
    input: Inputs, output: Outputs, session: Session, kind: Kind, names: Callable[[], Sequence[str]]
) -> Selection:
    """A selection lasts while the names stay the same, through refits and other dimensions."""
    id = session.ns("chosen")
    known = reactive.value[tuple[int, Sequence[str]]]((0, []), name="known")

    @reactive.effect(priority=2)
    async def _send_names() -> None:
        now = attempt(lambda: list(names()))
        with reactive.isolate():
            version, before = known()
        if isinstance(now, list) and now != before:
            known.set((version + 1, now))
            await session.send_custom_message(
                "selection", {"id": id, "version": version + 1, "names": now}
            )

    @reactive.calc
    def rows() -> tuple[int, ...]:
        version, now = known()
        if not input.chosen.is_set() or input.chosen()["version"] != version:
            return ()
        return tuple(row for row in input.chosen()["rows"] if row in range(len(now)))

    return Selection(id, kind, rows, lambda: input.chosen()["source"] if rows() else "")
