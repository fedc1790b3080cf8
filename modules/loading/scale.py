"""The response scale, with a count for each category, and the controls that declare it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, ui

from likertnorms.core.arrays import Ints
from likertnorms.core.data.ratings import Account, Scale
from likertnorms.core.data.scale.prefixes import for_dimension, with_option
from likertnorms.core.data.values import written
from likertnorms.core.settings.reading import Layout, Reading

from ..form import Action, Form, adding, field, fields, render_form, setting, toggled
from ..widgets import advanced
from ..wiring import Change, Editable
from .choices import in_this_order

LISTED = 15  # a longer scale is drawn as a histogram


@dataclass(frozen=True)
class Tally:
    """One dimension's answers, counted."""

    name: str
    scale: Scale
    counts: tuple[int, ...]
    account: Account

    @classmethod
    def of(cls, name: str, scale: Scale, category: Ints, account: Account) -> "Tally":
        counts = np.bincount(category[category >= 0], minlength=len(scale.values))
        return cls(name, scale, tuple(counts.tolist()), account)


@module.ui
def scale_ui() -> TagList:
    return TagList(ui.output_ui("scales"), ui.output_ui("codes"))


@module.server
def scale_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    tallies: Callable[[], Sequence[Tally]],
    settings: Editable[Reading],
) -> None:
    change = settings.change

    @render_form
    def scales(form: Form) -> TagChild:
        names = [tally.name for tally in tallies()]
        if not names:
            return _unread(form, settings(), change)
        return TagList(*(_dimension(form, tally, names, settings(), change) for tally in tallies()))

    @render_form
    def codes(form: Form) -> TagChild:
        def listing(name: str, values: Sequence[str], label: str, example: str, hint: str) -> Tag:
            act = setting(change, name)
            box = form.text(label, "", f"such as {example}", adding(values, act))
            return field(label, box, form.chips(name, values, act), hint=hint)

        now = settings()
        missing = listing(
            "missing", now.missing, "Codes for no answer", "-99", "Empty cells and NA always are."
        )
        for_norms = isinstance(now, Layout)
        known = "Gives each item a share who knew it." if for_norms else "Left out of the scores."
        unknown = listing("unknown", now.unknown, "Codes for “don't know”", "n", known)
        blank = form.switch(
            "An empty cell means this",
            "" in now.unknown,
            lambda wanted: change(unknown=toggled(now.unknown, "", wanted)),
        )
        recode = listing(
            "recode", now.recode, "Corrections", "55=5", "Reads one answer as another."
        )
        return fields(missing, tags.div(unknown, blank), recode)


def _range_field(form: Form, of: str, given: Sequence[str], act: Action) -> Tag:
    box = form.text(f"Declare the scale{of}", "".join(given[-1:]), "such as 1..7", act)
    hint = "Adds points that nobody chose, and stops on any other value."
    return field("Declare the scale", box, hint=hint)


def _labels_field(form: Form, of: str, given: Sequence[str], act: Action) -> Tag:
    box = form.text(f"Labels{of}", "".join(given[-1:]), "such as never|often", act)
    return field("Labels from low to high", box, hint="Only where the answers are words.")


def _unread(form: Form, now: Reading, change: Change) -> TagList:
    """While a question is open no dimension is known, so the boxes hold the last declarations."""
    ranges, labels = now.scale[:-1], now.labels[:-1]
    turned = now.reverse if isinstance(now, Layout) else ()
    return TagList(
        form.chips("scale", ranges, lambda left: change(scale=(*left, now.scale[-1]))),
        form.chips("labels", labels, lambda left: change(labels=(*left, now.labels[-1]))),
        fields(
            _range_field(form, "", now.scale, lambda x: change(scale=toggled(ranges, x, bool(x)))),
            _labels_field(
                form, "", now.labels, lambda x: change(labels=toggled(labels, x, bool(x)))
            ),
            field("Reversed", form.chips("reverse", turned, setting(change, "reverse")))
            if turned
            else None,
        ),
    )


def _dimension(form: Form, tally: Tally, names: Sequence[str], now: Reading, change: Change) -> Tag:
    name, scale = tally.name, tally.scale
    of, prefix = (f" of {name}", f"{name}=") if len(names) > 1 else ("", "")

    def declare(ends: str) -> None:
        change(scale=with_option(now.scale, prefix, ends))

    def label(words: str) -> None:
        change(labels=with_option(now.labels, prefix, words))

    def reorder(words: str) -> None:
        change(**in_this_order(now, prefix, words))

    controls = tags.div(
        fields(
            _range_field(form, of, for_dimension(now.scale, name, names), declare),
            _labels_field(form, of, for_dimension(now.labels, name, names), label)
            if scale.worded
            else None,
        )
    )
    if isinstance(now, Layout):
        controls.append(
            form.switch(
                f"Reverse the scale{of}",
                name in now.reverse,
                lambda wanted: change(reverse=toggled(now.reverse, name, wanted)),
            )
        )
    if scale.worded:
        controls.append(advanced("Reorder the labels", form.ordering(name, scale.labels, reorder)))
    counts = tags.div(
        tags.h3(name) if of else None,
        _bars(tally) if len(scale.values) <= LISTED else _histogram(tally),
        tags.p(tally.account.describe(), class_="account"),
    )
    return tags.div(counts, controls, class_="dimension")


def _bars(tally: Tally) -> Tag:
    scale, most = tally.scale, max(*tally.counts, 1)
    words = scale.labels if scale.worded else scale.anchors or [""] * len(scale.values)
    rows = (
        tags.tr(
            tags.th(written(value).replace("-", "−"), scope="row"),
            tags.td(word, class_="words") if any(words) else None,
            tags.td(tags.span(style=f"width: {100 * n / most:.1f}%"), class_="bar"),
            tags.td(f"{n:,}", class_="count"),
        )
        for value, word, n in zip(scale.values, words, tally.counts, strict=True)
    )
    return tags.table(tags.tbody(*rows), class_="counts", aria_label="Answers in each category")


def _histogram(tally: Tally) -> Tag:
    values, most = tally.scale.values, max(tally.counts)
    low, high = written(values[0]), written(values[-1])
    bars = (
        tags.span(
            style=f"left: {99 * (value - values[0]) / (values[-1] - values[0]):.2f}%; "
            f"height: {100 * n / most:.1f}%; width: {80 / max(len(values), 80):.2f}%",
            title=f"{label}: {n:,}",
        )
        for value, label, n in zip(values, tally.scale.labels, tally.counts, strict=True)
    )
    counts = ", ".join(f"{v}: {n:,}" for v, n in zip(tally.scale.labels, tally.counts, strict=True))
    return tags.div(
        tags.div(*bars, class_="histogram", role="img", aria_label=f"Answers from {low} to {high}"),
        tags.div(
            tags.span(low), tags.span(f"{len(values)} categories"), tags.span(high), class_="ends"
        ),
        advanced("The counts", tags.p(counts, class_="hint")),
    )
