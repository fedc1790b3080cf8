"""The Key tab: a guess from the column names, to be mended or replaced, and then accepted."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.data.key import Key
from likertnorms.core.data.questionnaire import KEY_FILE, Responses, read_key
from likertnorms.core.export.tables import csv_bytes
from likertnorms.core.notes import counted, listed
from likertnorms.core.settings.reading import Reading

from ..background import Job
from ..download import download_server, download_ui
from ..loading.controls import field, fields, on_edit, sends, text
from ..loading.source import source_server, source_ui, upload_ui
from ..widgets import advanced, card, event_button, message, scrolling_table
from .answers import Columns


@dataclass(frozen=True)
class KeyState:
    draft: Callable[[], Key]
    accepted: Callable[[], bool]


@module.ui
def key_ui() -> Tag:
    return card(
        "Check the key",
        tags.div(
            ui.output_ui("status"),
            tags.div(upload_ui("file", "Or load a key: item, scale, reversed", multiple=False)),
            class_="key-top",
        ),
        tags.div(source_ui("file"), class_="key-file"),
        ui.output_ui("editor"),
        explanation="Each item belongs to one scale. It is reversed if agreeing with it means less "
        "of the trait. Leave the scale empty for a column that isn't an item.",
        actions=[download_ui("download", "Download the key")],
    )


@module.server
def key_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    columns: Callable[[], Columns | None],
    reading: Callable[[], Job[Responses]],
    trusted: Callable[[], bool],
) -> KeyState:
    """`reading` reads the answers with the draft. A `trusted` guess needs no accepting."""
    # A row for every column of answers; one with no scale isn't an item.
    rows = reactive.value(Key.of(()), name="rows")
    accepted = reactive.value[Key | None](None, name="accepted")
    # The editor is drawn again only when it didn't make the change, so that typing keeps its place.
    drawn = reactive.value(0, name="drawn")
    guessed_from = reactive.value[Columns | None](None, name="guessed_from")
    file = source_server("file", Reading, lambda **_: None)
    uploaded = Job(lambda: None if (x := file.table()) is None else partial(read_key, x))

    @reactive.calc
    def draft() -> Key:
        return Key.of(row for row in rows().rows() if row[1])

    def show(key: Key) -> None:
        with reactive.isolate():
            known = {item.casefold() for item in key.items}
            rest = (
                [x for x in now.answers if x.casefold() not in known] if (now := columns()) else []
            )
            rows.set(Key.of([*key.rows(), *((column, "", False) for column in rest)]))
            drawn.set(drawn() + 1)

    @reactive.effect(priority=5)
    def _start_afresh() -> None:
        now = columns()
        with reactive.isolate():
            if now is not guessed_from():
                guessed_from.set(now)
                file.load(())
                show(now.guess if now else Key.of(()))
                accepted.set(now.guess if now and trusted() else None)

    @reactive.effect
    def _take_the_upload() -> None:
        if key := uploaded.value():
            show(key)
            file.load(())  # or a later look at the job would undo the edits made since

    def edit(control: str, value: Any) -> None:
        action, place = control.split()
        now, n = rows().rows(), int(place)
        item, scale, back = now[n]
        if action == "rename" and value.strip():
            show(Key.of((i, value.strip() if s == scale else s, b) for i, s, b in now))
        elif action == "scale":
            # "Anxiety" and "anxiety" are one scale, as they are in a key's file.
            others = {s.casefold(): s for i, s, _ in now if i != item}
            now[n] = item, others.get(value.strip().casefold(), value.strip()), back
            rows.set(Key.of(now))
        elif action == "reversed":
            now[n] = item, scale, bool(value)
            rows.set(Key.of(now))

    on_edit(input, edit)

    @reactive.effect
    @reactive.event(input.flip)
    def _flip() -> None:
        if responses := reading().value():
            # The file may spell an item otherwise, but the order is the same.
            doubtful, pairs = (
                responses.keying.doubtful,
                zip(draft().items, responses.key.items, strict=True),
            )
            show(rows().flipped({own for own, read in pairs if read in doubtful}))

    @reactive.effect
    @reactive.event(input.accept)
    def _accept() -> None:
        accepted.set(draft())

    @render.ui
    def status() -> TagChild:
        if (now := columns()) is None:
            return None
        if error := uploaded.error():
            return TagList(message(str(error), kind="error"), next_step())
        key = draft()
        if not key.items:
            return message(
                "The column names don't say which items belong together. Type each item's scale "
                "below, or load a key. The file needs a row per person and a column per item.",
                kind="caution",
            )
        return TagList(_summary(key, now), next_step())

    def next_step() -> TagChild:
        if reading().running():
            return tags.p("Checking the answers against the key…", data_busy="", role="status")
        if (responses := reading().value()) is None:
            return None
        doubtful = list(responses.keying.doubtful)
        flip = event_button("flip", "", "Switch their keying", class_="btn btn-primary")
        doubt = (
            f"As keyed, {counted(len(doubtful), 'item')} would run against the rest of the scale: "
            f"{listed(doubtful, most=30)}. Read the wording: if these are the ones that express "
            "the trait, switch the others instead."
        )
        style = "btn btn-quiet" if doubtful else "btn btn-primary"
        return TagList(
            message(doubt, flip, kind="caution") if doubtful else None,
            None
            if accepted() == draft()
            else event_button("accept", "", "Score the questionnaire", class_=style),
        )

    @render.ui
    def editor() -> TagChild:
        drawn()
        with reactive.isolate():
            return _editor(rows(), now) if (now := columns()) and rows().items else None

    download_server(
        "download",
        lambda: KEY_FILE,
        lambda: partial(csv_bytes, draft().to_frame()) if draft().items else None,
    )
    return KeyState(draft, reactive.calc(lambda: accepted() == draft()))


def _summary(key: Key, columns: Columns) -> Tag:
    checks = [column for column in columns.checks if column not in key.items]
    return tags.p(
        tags.strong(
            f"{counted(len(key.items), 'item')} in {counted(len(key.scales), 'scale')}, "
            f"{sum(key.item_reversed) or 'none'} of them reversed."
        ),
        " Guessed from the column names." if key == columns.guess else None,
        f" Left out as attention checks: {listed(checks)}." if checks else None,
    )


def _editor(key: Key, columns: Columns) -> TagList:
    worded = any(item in columns.titles for item in key.items)
    names = ["Column", "Scale", "Reversed", *["Question"] * worded]
    body = [
        tags.tr(
            tags.th(item, scope="row"),
            tags.td(text(f"scale {n}", f"Scale of {item}", scale, "not an item")),
            tags.td(
                tags.input(
                    sends(f"reversed {n}"),
                    type="checkbox",
                    checked=back,
                    class_="form-check-input",
                    aria_label=f"{item} is reversed",
                )
            ),
            # Qualtrics puts a block's instructions before each of its statements.
            tags.td(columns.titles.get(item, "").split(" - ", 1)[-1][:300]) if worded else None,
        )
        for n, (item, scale, back) in enumerate(key.rows())
    ]
    head = tags.tr(*(tags.th(name, scope="col") for name in names))
    renames = [
        field(scale, text(f"rename {key.item_scales.index(scale)}", f"Rename {scale}", scale))
        for scale in key.scales
        if scale
    ]
    return TagList(
        advanced("Rename a whole scale", fields(*renames)) if renames else None,
        scrolling_table("The key", head, body).add_class("key-table"),
    )
