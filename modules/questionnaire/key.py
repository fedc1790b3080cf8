"""The Key tab: a guess from the column names, to be mended or replaced, and then accepted."""

from collections.abc import Callable
from functools import partial

from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, ui

from likertnorms.core.data.questionnaire.columns import Columns
from likertnorms.core.data.questionnaire.key import Key
from likertnorms.core.data.questionnaire.responses import Responses, read_key
from likertnorms.core.data.values import fold
from likertnorms.core.export.tables import csv_bytes
from likertnorms.core.settings import ScoreSettings
from likertnorms.core.settings.questionnaire import KEY_FILE
from likertnorms.core.words import counted, listed

from ..background import Job
from ..download import download_server, download_ui
from ..form import Form, render_form
from ..loading.upload import upload_server, upload_ui
from ..widgets import PRIMARY, QUIET, actions, card, event_button, message
from ..wiring import Editable, on
from .draft import Draft
from .editor import editor_server, editor_ui


@module.ui
def key_ui() -> TagList:
    editor = card(
        "Check the key",
        tags.div(
            ui.output_ui("status"),
            tags.div(upload_ui("file", "Or load a key: item, scale, reversed", multiple=False)),
            class_="key-top",
        ),
        editor_ui("editor"),
        explanation="Each item belongs to one scale. It is reversed if agreeing with it means less "
        "of the trait. Leave the scale empty for a column that isn't an item. A range, such as "
        "0..3, gives the item's response scale and the values that its sum counts.",
        corner=download_ui("download", "Download the key"),
    )
    # It is never drawn again and never moves, so a click that also ends an edit can't miss it.
    score = event_button("score", "", "Score the questionnaire", class_=PRIMARY)
    return TagList(editor, tags.div(score, class_="score-bar"))


@module.server
def key_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    draft: Draft,
    settings: Editable[ScoreSettings],
    responses: Callable[[], Responses | None],
    show_scores: Callable[[], object],
) -> None:
    """`responses` are the answers as read with the draft."""
    editor_server("editor", draft, settings)
    file = upload_server("file")
    uploaded = Job(lambda: partial(read_key, file.files()) if file.files() else None)
    last_columns = reactive.value[Columns | None](None, name="last_columns")

    def take(key: Key) -> None:
        draft.edit(key.rows())
        file.load(())  # or a later look at the job would undo the edits made since

    on(uploaded.value, take)
    on(draft.lines, lambda _: file.load(()) if uploaded.error() else None)

    def follow_renamed_columns(now: Columns) -> None:
        """Another encoding spells the same columns differently, and the key goes with them."""
        before, given = last_columns(), draft.settings()
        last_columns.set(now)
        if before and given.key_row and len(before.names) == len(now.names):
            new = {a: b for a, b in zip(before.names, now.names, strict=True) if a not in now.names}
            if all(_is_respelled(old, name) for old, name in new.items()):
                draft.edit(row._replace(item=new.get(row.item, row.item)) for row in draft.rows())

    on(draft.columns, follow_renamed_columns)

    def score(_: object) -> None:
        draft.accept()
        show_scores()

    on(input.score, score, priority=-1)  # after the edit that the same click may have ended

    def flip(items: list[str]) -> None:
        chosen = set(map(fold, items))  # the file may spell an item otherwise than the key
        own = [row.item for row in draft.rows() if fold(row.item) in chosen]
        draft.edit(draft.key().flipped(own).rows())

    @render_form
    def status(form: Form) -> TagChild:
        if (columns := draft.columns()) is None:
            return None
        refusal = message(error, kind="error") if (error := uploaded.error()) else None
        if not (key := draft.key()).items:
            text = (
                "The column names don't say which items belong together. Give each item its scale "
                "below, or load a key. The file needs a row per person and a column per item."
            )
            return TagList(refusal, message(text, kind="caution"))
        return TagList(refusal, _summary(key, columns), doubts(form))

    def doubts(form: Form) -> TagChild:
        if (read := responses()) is None:
            return None
        doubtful, boxes = read.keying.doubtful, []
        pairs = [items for items in read.keying.undecided if len(items) == 2]
        if named := [item for item in doubtful if not any(item in pair for pair in pairs)]:
            text = (
                f"As keyed, {counted(len(named), 'item')} would run against the rest of the scale: "
                f"{listed(named, most=30)}. Read the wording: if these are the ones that express "
                "the trait, switch the others instead."
            )
            switch = form.button("Switch their keying", partial(flip, named), class_=PRIMARY)
            boxes.append(message(text, switch, kind="caution"))
        for pair in pairs:
            text = (
                f"As keyed, {listed(pair)} would run against each other. The answers can't tell "
                "which is mis-keyed, so read their wording."
            )
            either = [form.button(f"Switch {x}", partial(flip, [x]), class_=QUIET) for x in pair]
            boxes.append(message(text, actions(*either), kind="caution"))
        unsure = [message(note) for note in read.notes if note.code == "keying_unconfirmed"]
        return TagList(*boxes, *unsure)

    def key_file() -> partial[bytes] | None:
        return partial(csv_bytes, draft.key().to_frame()) if draft.key().items else None

    download_server("download", KEY_FILE, key_file)


def _is_respelled(old: str, new: str) -> bool:
    """An encoding changes only the letters outside ASCII."""
    return old.encode("ascii", "ignore") == new.encode("ascii", "ignore")


def _summary(key: Key, columns: Columns) -> Tag:
    checks = [column for column in columns.checks if column not in key.items]
    keyed = {fold(item) for item in (*key.items, *checks)}
    rest = [column for column in columns.answers if fold(column) not in keyed]
    return tags.p(
        tags.strong(
            f"{counted(len(key.items), 'item')} in {counted(len(key.scales), 'scale')}, "
            f"{sum(key.item_reversed) or 'none'} of them reversed."
        ),
        " Guessed from the column names." if key == columns.guess else None,
        f" Left out as attention checks: {listed(checks)}." if checks else None,
        f" Like items, but in no scale: {listed(rest)}." if rest else None,
    )
