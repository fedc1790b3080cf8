"""The key's editor: a row for every column of the file, and ways to change many at once."""

from functools import partial

from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, ui

from likertnorms.core.data.questionnaire.blocks import with_scale_renamed
from likertnorms.core.data.questionnaire.columns import Columns
from likertnorms.core.data.questionnaire.key import KeyRow
from likertnorms.core.data.values import fold, number
from likertnorms.core.settings import ScoreSettings

from ..form import Form, field, fields, render_form
from ..widgets import advanced, scrolling_table
from ..wiring import Editable
from .draft import Draft

SHOWN_VALUES = 4
LISTED_NUMBERS = 12


@module.ui
def editor_ui() -> TagList:
    return TagList(
        advanced("Put many columns in a scale", ui.output_ui("run")),
        advanced("Rename a whole scale", ui.output_ui("names")),
        advanced("Give a whole scale its range", ui.output_ui("ranges")),
        ui.output_ui("table"),
    )


@module.server
def editor_server(
    input: Inputs, output: Outputs, session: Session, draft: Draft, whole: Editable[ScoreSettings]
) -> None:
    # The table is drawn again only when it didn't make the change, so that typing keeps its place.
    shown = reactive.value[tuple[str, ...] | None](None, name="shown")
    drawn = reactive.value(0, name="drawn")
    ends = reactive.value(("", ""), name="ends")

    @reactive.effect
    def _follow_other_changes() -> None:
        lines = draft.lines()
        with reactive.isolate():
            if lines != shown():
                shown.set(lines)
                drawn.set(drawn() + 1)

    def set_cell(item: str, cell: str, value: object) -> None:
        draft.set_cells([item], **{cell: value})
        shown.set(draft.lines())

    @render_form
    def table(form: Form) -> TagChild:
        drawn()
        if (columns := draft.columns()) is None:
            return None
        with reactive.isolate():
            keyed = {row.item: row for row in draft.rows()}
        known = {fold(item) for item in keyed}
        rest = [x for x in dict.fromkeys(columns.answers + columns.names) if fold(x) not in known]
        rows = [*keyed.values(), *(KeyRow(column, "") for column in rest)]
        worded = any(row.item in columns.titles for row in rows)

        def line(row: KeyRow) -> Tag:
            item, act = row.item, partial(partial, set_cell, row.item)
            # Qualtrics puts a block's instructions before each of its statements.
            question = columns.titles.get(item, "").split(" - ", 1)[-1][:300]
            return tags.tr(
                tags.th(item, scope="row"),
                tags.td(form.text(f"Scale of {item}", row.scale, "not an item", act("scale"))),
                tags.td(form.checkbox(f"{item} is reversed", row.reversed, act("reversed"))),
                tags.td(form.text(f"Range of {item}", row.range, "as found", act("range"))),
                tags.td(question, class_="question") if worded else None,
                tags.td(_sample(columns, item), class_="sample"),
            )

        names = ["Column", "Scale", "Reversed", "Range", *["Question"] * worded, "Values"]
        head = tags.tr(*(tags.th(name, scope="col") for name in names))
        return scrolling_table("The key", head, list(map(line, rows))).add_class("key-table")

    def items_of(scale: str) -> list[str]:
        return [row.item for row in draft.key().rows() if row.scale == scale]

    def rename(old: str, new: str) -> None:
        own = set(items_of(old))
        rows = [row._replace(scale=new) if row.item in own else row for row in draft.rows()]
        if new:
            draft.edit(rows, **with_scale_renamed(whole(), old, new))

    @render_form
    def names(form: Form) -> Tag:
        boxes = {x: form.text(f"Rename {x}", x, "", partial(rename, x)) for x in draft.key().scales}
        return fields(*(field(scale, box) for scale, box in boxes.items()))

    @render_form
    def ranges(form: Form) -> Tag:
        def box(scale: str) -> Tag:
            spans = {row.range for row in draft.key().rows() if row.scale == scale}
            now = spans.pop() if len(spans) == 1 else ""
            act = partial(lambda own, span: draft.set_cells(own, range=span), items_of(scale))
            return field(scale, form.text(f"Range for all of {scale}", now, "such as 0..3", act))

        return fields(*map(box, draft.key().scales))

    @render_form
    def run(form: Form) -> TagChild:
        if (columns := draft.columns()) is None:
            return None
        options, (first, last) = {"": "Choose…"} | {x: x for x in columns.names}, ends()

        def assign(scale: str) -> None:
            if set(ends()) <= set(columns.names):
                start, end = sorted(map(columns.names.index, ends()))
                draft.set_cells(columns.names[start : end + 1], scale=scale)
                ends.set(("", ""))

        name = form.text("Their scale", "", "type it, then press Enter", assign)
        return fields(
            field("From", form.select("From", options, first, lambda x: ends.set((x, last)))),
            field("To", form.select("To", options, last, lambda x: ends.set((first, x)))),
            field("Their scale", name) if first and last else None,
        )


def _sample(columns: Columns, column: str) -> str:
    """A few numbers in their order, or the commonest texts."""
    values = columns.values.get(column, [])
    if len(values) <= LISTED_NUMBERS and sum(number(x) is None for x in values) < len(values) / 2:
        return ", ".join(sorted(values, key=lambda x: (number(x) is None, number(x) or 0)))
    return ", ".join(x[:28] for x in values[:SHOWN_VALUES]) + ", …" * (len(values) > SHOWN_VALUES)
