"""The Key tab: a guess from the column names, to be mended or replaced, and then accepted."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, ui

from likertnorms.core.data.questionnaire.key import Key
from likertnorms.core.data.questionnaire.responses import Responses, read_key
from likertnorms.core.export.tables import csv_bytes
from likertnorms.core.settings.questionnaire import KEY_FILE
from likertnorms.core.words import counted, listed

from ..background import Job
from ..download import download_server, download_ui
from ..form import Form, field, fields, render_form
from ..loading.upload import upload_server, upload_ui
from ..widgets import PRIMARY, QUIET, advanced, card, message, scrolling_table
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
        ui.output_ui("editor"),
        explanation="Each item belongs to one scale. It is reversed if agreeing with it means less "
        "of the trait. Leave the scale empty for a column that isn't an item.",
        corner=download_ui("download", "Download the key"),
    )


@module.server
def key_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    columns: Callable[[], Columns | None],
    responses: Callable[[], Responses | None],
    trusted: Callable[[], bool],
) -> KeyState:
    """`responses` are the answers as read with the draft. A `trusted` guess needs no accepting."""
    # A row for every column of answers; one with no scale isn't an item.
    rows = reactive.value(Key.of(()), name="rows")
    accepted = reactive.value[Key | None](None, name="accepted")
    # The editor is drawn again only when it didn't make the change, so that typing keeps its place.
    drawn = reactive.value(0, name="drawn")
    guessed_from = reactive.value[Columns | None](None, name="guessed_from")
    file = upload_server("file")
    uploaded = Job(lambda: partial(read_key, file.files()) if file.files() else None)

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

    def rename(old: str, new: str) -> None:
        if new:
            show(Key.of((i, new if s == old else s, b) for i, s, b in rows().rows()))

    def assign(item: str, scale: str) -> None:
        # "Anxiety" and "anxiety" are one scale, as they are in a key's file.
        others = {s.casefold(): s for i, s, _ in rows().rows() if i != item}
        scale = others.get(scale.casefold(), scale)
        rows.set(Key.of((i, scale if i == item else s, b) for i, s, b in rows().rows()))

    def reverse(item: str, back: bool) -> None:
        rows.set(Key.of((i, s, back if i == item else b) for i, s, b in rows().rows()))

    def flip() -> None:
        if read := responses():
            # The file may spell an item otherwise, but the order is the same.
            pairs = zip(draft().items, read.key.items, strict=True)
            show(rows().flipped({own for own, theirs in pairs if theirs in read.keying.doubtful}))

    @render_form
    def status(form: Form) -> TagChild:
        if (now := columns()) is None:
            return None
        if error := uploaded.error():
            return TagList(message(error, kind="error"), next_step(form))
        key = draft()
        if not key.items:
            return message(
                "The column names don't say which items belong together. Type each item's scale "
                "below, or load a key. The file needs a row per person and a column per item.",
                kind="caution",
            )
        return TagList(_summary(key, now), next_step(form))

    def next_step(form: Form) -> TagChild:
        if (read := responses()) is None:
            return None
        doubtful = list(read.keying.doubtful)
        doubt = (
            f"As keyed, {counted(len(doubtful), 'item')} would run against the rest of the scale: "
            f"{listed(doubtful, most=30)}. Read the wording: if these are the ones that express "
            "the trait, switch the others instead."
        )
        switch = form.button("Switch their keying", flip, class_=PRIMARY)
        style = QUIET if doubtful else PRIMARY
        score = form.button("Score the questionnaire", lambda: accepted.set(draft()), class_=style)
        return TagList(
            message(doubt, switch, kind="caution") if doubtful else None,
            None if accepted() == draft() else score,
        )

    @render_form
    def editor(form: Form) -> TagChild:
        drawn()
        with reactive.isolate():
            key, now = rows(), columns()
        if not (now and key.items):
            return None
        renames = [
            field(scale, form.text(f"Rename {scale}", scale, "", partial(rename, scale)))
            for scale in key.scales
            if scale
        ]
        controls = {
            item: (
                form.text(f"Scale of {item}", scale, "not an item", partial(assign, item)),
                form.checkbox(f"{item} is reversed", back, partial(reverse, item)),
            )
            for item, scale, back in key.rows()
        }
        return TagList(
            advanced("Rename a whole scale", fields(*renames)) if renames else None,
            _table(controls, now.titles),
        )

    download_server(
        "download",
        KEY_FILE,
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


def _table(controls: Mapping[str, tuple[Tag, Tag]], titles: Mapping[str, str]) -> Tag:
    worded = any(item in titles for item in controls)
    names = ["Column", "Scale", "Reversed", *["Question"] * worded]
    body = [
        tags.tr(
            tags.th(item, scope="row"),
            *map(tags.td, own),
            # Qualtrics puts a block's instructions before each of its statements.
            tags.td(titles.get(item, "").split(" - ", 1)[-1][:300]) if worded else None,
        )
        for item, own in controls.items()
    ]
    head = tags.tr(*(tags.th(name, scope="col") for name in names))
    return scrolling_table("The key", head, body).add_class("key-table")
