"""Above the results: what was read and how, what was fitted, and the main download."""

from collections.abc import Callable
from functools import partial

from htmltools import TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, render, ui

from likertnorms.core.analysis.norms.screening import Screened
from likertnorms.core.data.ratings import Ratings
from likertnorms.core.export.tables import formula_note
from likertnorms.core.plots.style import short
from likertnorms.core.settings import Settings
from likertnorms.core.settings.reading import BY_FILE, BY_ROW
from likertnorms.core.words import counted, listed

from ..download import download_ui, serve_file
from ..form import Form, render_form
from ..widgets import PRIMARY, actions, event_button, message, notes
from ..wiring import attempt, on
from .choices import ADDITIONS, MODELS, SWITCHES
from .results import Results


@module.ui
def overview_ui(progress: TagChild, close: TagChild) -> TagList:
    download = download_ui("items", "Download item norms", PRIMARY)
    buttons = actions(ui.output_ui("dimensions"), close, download)
    return TagList(
        tags.div(ui.output_ui("heading"), buttons, class_="page-header"),
        tags.div(ui.output_ui("facts"), ui.output_ui("remarks"), class_="facts"),
        progress,
        ui.output_ui("defaults"),
    )


@module.server
def overview_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    results: Results,
    open_tab: Callable[[str], None],
) -> None:
    serve_file("items", lambda: results.file("Items"))
    on(input.open, open_tab)

    @render.ui
    def heading() -> TagChild:
        if attempt(results.study) is None:
            return TagList(
                tags.h1("Your ratings"), tags.p("The norms follow once the file is read.")
            )
        return TagList(
            tags.h1(listed(results.study().files, most=1)),
            tags.p(design(results.ratings())),
        )

    @render.ui
    def facts() -> TagChild:
        settings = results.settings()
        return TagList(
            event_button("open", "Data", *reading(settings, results.ratings()), class_="fact"),
            event_button("open", "Model", model(settings), class_="fact"),
        )

    @render_form
    def dimensions(form: Form) -> TagChild:
        names = [ratings.name for ratings in results.study().dimensions]
        if len(names) == 1:
            return None
        menu = form.select("Dimension", {x: x for x in names}, results.ratings().name, results.show)
        return tags.label("Dimension", menu)

    @render.ui
    def remarks() -> TagChild:
        norms = results.norms()
        raters = screening(norms.screened)
        others = [note for note in norms.notes if note.code != ADDITIONS]
        anchored = "Anchored to earlier results" if norms.anchoring else None
        return TagList(
            event_button("open", "Raters", raters, class_="fact") if raters else None,
            event_button("open", "Anchoring", anchored, class_="fact") if anchored else None,
            notes([*others, *formula_note([norms.items, norms.participants])], unfolded=0),
            *(message(note) for note in norms.notes if note.code == ADDITIONS),
        )

    @render_form
    def defaults(form: Form) -> TagChild:
        """A setting that broke the fit may be one whose control needs a fit."""
        if (error := results.fit.error()) and not error.remedies and results.model_choices():
            undo = partial(results.change, **results.model_choices())
            return tags.p(form.button("Go back to the default settings", undo))
        return None


def design(ratings: Ratings) -> str:
    """With a few items by name, since ratings or IDs mistaken for items then stand out."""
    names = [short(" · ".join(parts), 18) for parts in ratings.items[:3].to_numpy().tolist()]
    some = ", ".join(names + ["…"] * (len(ratings.items) > 3))
    labels = ratings.scale.labels
    return (
        f"{counted(len(ratings.item), 'rating')} of {counted(len(ratings.items), 'item')} ({some}) "
        f"by {counted(len(ratings.participants), 'rater')}, on {counted(len(labels), 'point')} "
        f"from {labels[0]} to {labels[-1]}."
    )


def screening(screened: Screened) -> str:
    counts = {"excluded": screened.excluded, "flagged": screened.flagged & ~screened.excluded}
    return ", ".join(
        f"{counted(int(who.sum()), 'rater')} {fate}" for fate, who in counts.items() if who.any()
    )


def reading(settings: Settings, ratings: Ratings) -> list[TagChild]:
    """Which column is what, so that a wrong guess is plain."""
    long = not (settings.wide or settings.raters or settings.columns)
    stand_ins = {BY_ROW: "one a row", BY_FILE: "one a file", None: "one a column"}
    roles = {
        "items": " + ".join(settings.item) or ("one a row" if settings.raters else "one a column"),
        "raters": stand_ins.get(settings.participant, settings.participant),
        "ratings": ratings.name if long else None,
        "groups": " × ".join(settings.group),
        "slopes": ", ".join(settings.slope),
    }
    parts = [tags.span(f"{role}: ", tags.b(name)) for role, name in roles.items() if name]
    return [tags.span("Read as"), *parts]


def model(settings: Settings) -> str:
    parts = [MODELS[settings.model][0], f"{settings.link} link"]
    if settings.thresholds != "flexible":
        parts.append(f"{settings.thresholds} thresholds")
    if settings.effects != "both":
        parts.append(f"effects: {SWITCHES['effects'][2][settings.effects]}")
    parts += ["plain"] * settings.plain
    parts += [f"borrowing by {listed(settings.borrow)}"] * bool(settings.borrow)
    parts += [f"adjusted for {listed(settings.adjust)}"] * bool(settings.adjust)
    return ", ".join(parts)
