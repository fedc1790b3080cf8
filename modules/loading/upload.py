"""Files on their way in: from the browser, by way of a temporary file, into memory."""

import asyncio
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from htmltools import Tag, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui
from shiny.session import session_context

from likertnorms.core import limits
from likertnorms.core.data.read.files import File
from likertnorms.core.findings import InputError
from likertnorms.hosting import policy

from ..widgets import notify
from ..wiring import changing, detached, on

ENDINGS = [
    ".csv",
    ".tsv",
    ".txt",
    ".dat",
    ".gz",
    ".xlsx",
    ".xlsm",
    ".xls",
    ".ods",
    ".sav",
    ".zsav",
    ".dta",
    ".rds",
    ".rda",
    ".rdata",
    ".json",
    ".zip",
]
FORMATS = "CSV, TSV, Excel, ODS, SPSS, Stata, R, JSON or a zip of them"
# Shiny sends files one after another, each a round trip, so www/upload.js joins them: a line of
# JSON with each one's name and size, and then their bytes.
JOINED = "application/x-likertnorms-files"
LIST_BYTES = 10 * policy.MB  # room for far more names than the limit on files allows


@dataclass(frozen=True)
class Upload:
    files: Callable[[], tuple[File, ...]]
    has_file: Callable[[], bool]  # or one is arriving
    load: Callable[[Sequence[File]], None]


@module.ui
def upload_ui(
    label: str = "Your ratings",
    multiple: bool = True,
    accept: Sequence[str] = ENDINGS,
    hint: str = FORMATS,
) -> Tag:
    chooser = ui.input_file(
        "upload",
        label,
        multiple=multiple,
        accept=list(accept),
        button_label="Choose files" if multiple else "Choose a file",
        placeholder="or drop them here" if multiple else "or drop it here",
        width="100%",
    )
    formats = tags.p(hint, ui.output_text("limit", inline=True), class_="hint")
    return tags.div(chooser, formats, class_="upload", data_joined=JOINED)


@module.server
def upload_server(
    input: Inputs, output: Outputs, session: Session, reset: Callable[[], object] = lambda: None
) -> Upload:
    """`reset` is called whenever the files change."""
    files = reactive.value[tuple[File, ...]]((), name="files")
    arriving = reactive.value[asyncio.Task[None] | None](None, name="arriving")

    def load(new: Sequence[File]) -> None:
        reset()
        files.set(tuple(new))
        arriving.set(None)

    async def fetch(uploads: Sequence[Mapping[str, Any]]) -> None:
        try:
            taken = await asyncio.to_thread(take, uploads)
        except InputError as error:
            taken = ()
            with session_context(session):
                notify(error)
        async with changing():
            if arriving() is asyncio.current_task():
                load(taken)

    def receive(uploads: Sequence[Mapping[str, Any]]) -> None:
        load(())
        arriving.set(detached(fetch(uploads)))

    @render.text
    def limit() -> str:
        return f", up to {policy.current().upload_mb:,} MB. Deleted from disk once read."

    on(input.upload, receive)
    return Upload(files.get, reactive.calc(lambda: bool(files() or arriving())), load)


def take(uploads: Sequence[Mapping[str, Any]]) -> tuple[File, ...]:
    """Into memory, and off the disk."""
    try:
        return tuple(file for upload in uploads for file in _files_in(upload))
    except InputError:
        raise
    except (OSError, ValueError, TypeError, RecursionError) as error:
        raise InputError("upload_broken", "The upload didn't arrive whole. Try again.") from error
    finally:
        for upload in uploads:
            Path(upload["datapath"]).unlink(missing_ok=True)


def _files_in(upload: Mapping[str, Any]) -> Iterator[File]:
    with open(upload["datapath"], "rb") as stream:
        if upload["type"] != JOINED:
            yield File(upload["name"], stream.read())
            return
        contents = json.loads(stream.readline(LIST_BYTES))
        limits.FILES.check(len(contents))
        left = Path(upload["datapath"]).stat().st_size - stream.tell()
        sizes = [size for _, size in contents]
        if sum(sizes) != left or min(sizes) < 0:
            raise ValueError("The sizes don't add up.")
        for name, size in contents:
            yield File(str(name), stream.read(size))
