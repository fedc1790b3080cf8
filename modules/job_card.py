"""A job as the visitor sees it: its progress, Cancel, and what went wrong."""

import time
from typing import TypeVar

from htmltools import Tag, TagChild, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.findings import InputError, UserError
from likertnorms.hosting import jobs

from .background import Call, Job, JobCache
from .widgets import PRIMARY, SMALL, actions, event_button, message
from .wiring import Change, Switch, on

T = TypeVar("T")


@module.ui
def job_ui() -> Tag:
    return ui.output_ui("state", class_="job")


@module.server
def job_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    call: Call[T],
    cache: JobCache | None = None,
    change: Change | None = None,
    start: str | None = None,
    when_seen: bool = False,
    questions_elsewhere: bool = False,
    switch: Switch | None = None,
) -> Job[T]:
    """It runs at once, or at a button labelled `start`, or `when_seen`. Once begun, it goes on out
    of sight. `change` applies a remedy.

    While its `switch` is on, a job with a button runs again after each change, when it is seen.
    """
    job = Job(call, cache, not (start or when_seen), switch)

    @render.ui
    def state() -> TagChild:
        if error := job.error():
            if questions_elsewhere and isinstance(error, InputError):
                return None
            return message(error, actions(*next_steps(error)), kind="error")
        if job.cancelled():
            again = event_button("start", "", start or "Start again")
            return message("Cancelled. Your data are still here.", again)
        if job.running():
            return running(ui.output_ui("progress"), "cancel")
        return event_button("start", "", start, class_=PRIMARY) if start and job.pending() else None

    def next_steps(error: UserError) -> list[Tag]:
        if isinstance(error, jobs.JobError):
            return [event_button("start", "", "Try again")]
        remedies = error.remedies if change else ()
        return [event_button("remedy", n, remedy.label) for n, remedy in enumerate(remedies)]

    def apply(chosen: str) -> None:
        error = job.error()
        for n, remedy in enumerate(error.remedies if error else ()):
            if change and str(n) == chosen:
                change(**remedy.change)

    @render.ui
    def progress() -> TagChild:
        return progress_bar(job.status()) if job.running() else None

    if when_seen or (start and switch):

        @reactive.effect(priority=2)
        def _start_when_seen() -> None:
            seen = session.clientdata.output_hidden("state") is False
            if seen and job.pending() and not (start and job.switched_off()):
                job.ask()

    on(input.start, lambda _: job.start())
    on(input.cancel, lambda _: job.cancel())
    on(input.remedy, apply)
    return job


def running(progress: Tag, cancel: str) -> Tag:
    """`cancel` is the input that the button sets."""
    button = event_button(cancel, "", "Cancel", class_=SMALL)
    return tags.div(progress, button, class_="job-running", data_busy="")


def progress_bar(status: jobs.Status) -> Tag:
    # A bar with no share sweeps. It is redrawn often, so it is told how far along its sweep it is.
    share = status.share
    style = f"animation-delay: -{time.time() % 2:.2f}s" if share is None else f"width: {share:.0%}"
    now = None if share is None else round(100 * share)
    bar = tags.div(
        tags.div(style=style), role="progressbar", aria_label="Progress", aria_valuenow=now
    )
    return tags.div(tags.span(status.message), bar, class_="job-progress")
