"""The card in which the user ticks predictors and their interactions, or types a formula."""

from collections.abc import Mapping
from functools import partial
from itertools import combinations

import pandas as pd
from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, render, ui

from likertnorms.core.analysis.effects.checks import LEVELS
from likertnorms.core.analysis.effects.choice import interactions, is_category
from likertnorms.core.plots.style import short
from likertnorms.core.settings.effects import NO_INTERACTIONS, EffectsSettings
from likertnorms.core.words import listed

from ..form import Form, field, render_form, setting, toggled
from ..review.attachments import attachment_server, attachment_ui
from ..widgets import SMALL, advanced, aside, card
from ..wiring import Change
from ..wording import label_of
from .results import Results

MOST_TRIPLES = 4  # predictors among which interactions of three or more are offered


@module.ui
def predictors_ui() -> Tag:
    return card(
        "Predictors",
        ui.output_ui("ticks"),
        ui.output_ui("fitted"),
        advanced("Further groupings, such as schools or verbs", ui.output_ui("groupings")),
        advanced("Features of the items, from a table", attachment_ui("tables", "item_table")),
        advanced("Type a formula instead", ui.output_ui("typed")),
    ).add_class("mends")


@module.server
def predictors_server(input: Inputs, output: Outputs, session: Session, results: Results) -> None:
    attachment_server("tables", results.analysis, "item_table")
    chosen = results.analysis.only(["predictor", "interact", "category", "cluster", "formula"])

    def choices(form: Form) -> "_Choices":
        return _Choices(form, results.columns.result(), chosen(), results.change)

    @render_form
    def ticks(form: Form) -> TagChild:
        if chosen().formula:
            back = form.button("Tick predictors instead", partial(results.change, formula=None))
            return TagList(aside("Your formula is fitted as written."), tags.p(back))
        return TagList(choices(form).predictors(), choices(form).interactions())

    @render.ui
    def fitted() -> TagChild:
        effects = results.effects()
        why = " ".join(note.text for note in effects.notes if note.code == "varies_within")
        return field("The model", tags.code(effects.formula, class_="formula"), hint=why)

    @render_form
    def groupings(form: Form) -> TagChild:
        return aside("Add them to your formula.") if chosen().formula else choices(form).clusters()

    @render_form
    def typed(form: Form) -> TagList:
        def write(text: str) -> None:
            ticked = dict.fromkeys(("predictor", "interact", "category", "cluster"), ())
            results.change(formula=text or None, **(ticked if text else {}))

        example = "rating ~ a*b + (1 + a | participant) + (1 | item)"
        box = form.text(label_of("formula"), chosen().formula, example, write, spellcheck="false")
        hint = "In lme4's syntax, with your columns' names. Press Enter to fit it."
        start = None
        if not chosen().formula and (fits := results.fit.value()):
            written = partial(write, fits[results.position()].formula)
            start = form.button("Start from the model above", written, class_=SMALL)
        return TagList(field(label_of("formula"), box, hint=hint), tags.p(start, class_="mt-2"))


class _Choices:
    def __init__(
        self, form: Form, columns: Mapping[str, pd.Series], now: EffectsSettings, change: Change
    ):
        self.form, self.columns, self.now, self.change = form, columns, now, change

    def predictors(self) -> Tag:
        few = [name for name, x in self.columns.items() if _is_number(x) or len(x) <= LEVELS.most]
        if not (names := list(dict.fromkeys([*few, *self.now.predictor]))):
            return aside(
                "This file has no column left that could be a predictor. Add one for the "
                "condition, join a table of the items' features below, or see the Data tab."
            )
        return tags.ul(*map(self._predictor, names), class_="predictors")

    def _predictor(self, name: str) -> Tag:
        values, ticked = self.columns.get(name), name in self.now.predictor
        about = menu = None
        if values is not None:
            about = tags.span(_described(values, self._is_category(name)), class_="hint")
            if ticked and not is_category(name, values) and len(values) <= LEVELS.most:
                kinds = {"": "a number", "category": "categories"}
                kind = "category" if name in self.now.category else ""
                menu = self.form.select(f"Take {name} as", kinds, kind, partial(self._take, name))
        return tags.li(self.form.switch(name, ticked, partial(self._tick, name)), about, menu)

    def interactions(self) -> TagChild:
        names, held = self.now.predictor, self._interactions()
        sizes = range(2, len(names) + 1 if len(names) <= MOST_TRIPLES else 3)
        offered = dict.fromkeys([*(x for size in sizes for x in combinations(names, size)), *held])
        boxes = [
            self.form.switch(" × ".join(term), term in held, partial(self._cross, term))
            for term in offered
        ]
        hint = "Tick one where a predictor's effect may depend on another."
        boxed = tags.div(*boxes, class_="interactions")
        return field(label_of("interact"), boxed, hint=hint) if boxes else None

    def clusters(self) -> Tag:
        names = [name for name in self.columns if name not in self.now.predictor]

        def choose(name: str) -> None:
            self.change(cluster=toggled(self.now.cluster, name, True) if name else self.now.cluster)

        label, options = label_of("cluster"), {"": "Choose…"} | {name: name for name in names}
        return field(
            label,
            self.form.select(label, options, "", choose),
            self.form.chips("cluster", self.now.cluster, setting(self.change, "cluster")),
            hint="Columns whose values are a sample, as raters and items are. Each gets random "
            "effects of its own.",
        )

    def _is_category(self, name: str) -> bool:
        values = self.columns.get(name)
        return name in self.now.category or values is None or is_category(name, values)

    def _interactions(self) -> list[tuple[str, ...]]:
        return interactions([*filter(self._is_category, self.now.predictor)], self.now)

    def _tick(self, name: str, ticked: bool) -> None:
        kept = [term for term in self._interactions() if name not in term]
        self.change(
            predictor=toggled(self.now.predictor, name, ticked),
            category=toggled(self.now.category, name, False),
            cluster=toggled(self.now.cluster, name, False),
            interact=_written(kept) if self.now.interact else (),
        )

    def _take(self, name: str, kind: str) -> None:
        self.change(category=toggled(self.now.category, name, bool(kind)))

    def _cross(self, term: tuple[str, ...], ticked: bool) -> None:
        """An interaction brings those below it, and takes those above it away."""
        others = [other for other in self._interactions() if ticked or not set(term) <= set(other)]
        self.change(interact=_written([*others, term] if ticked else others))


def _written(terms: list[tuple[str, ...]]) -> list[str]:
    highest = [term for term in terms if not any(set(term) < set(other) for other in terms)]
    return [":".join(term) for term in highest] or [NO_INTERACTIONS]


def _is_number(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values)


def _described(values: pd.Series, as_category: bool) -> str:
    if not as_category:
        return f"from {values.min():,.4g} to {values.max():,.4g}"
    return listed([f"{x:g}" if _is_number(values) else short(x, 16) for x in values], most=4)
