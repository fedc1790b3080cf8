"""The table's shape and its columns' roles, as guessed, for the user to change."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from htmltools import Tag, TagChild, TagList
from shiny import Inputs, Outputs, Session, module, ui

from likertnorms.core.data.layout.proposals import LONG, NO_ROLES
from likertnorms.core.data.layout.roles import given_roles
from likertnorms.core.findings import Remedy
from likertnorms.core.settings import Settings
from likertnorms.core.settings.reading import BY_FILE, BY_ROW, NO_ITEM
from likertnorms.core.words import listed

from ..form import Action, Form, adding, field, fields, render_form, setting
from ..widgets import advanced
from ..wiring import Change
from .examined import Examination

SHAPES = {"long": "One rating", "wide": "One participant", "raters": "One item"}
DUPLICATES = {"drop": "Use each once", "keep": "Keep them all"}
BLANK_IDS = {"drop": "Leave them out", "fill": "Use the one above", "number": "Number them"}
SHARED_IDS = {"same": "One person", "different": "Several people"}


@module.ui
def roles_ui(filters: TagChild) -> TagList:
    more = advanced("Groups, response times, filters and more", ui.output_ui("more"), filters)
    return TagList(ui.output_ui("main"), more)


@module.server
def roles_server(
    input: Inputs,
    output: Outputs,
    session: Session,
    last: Callable[[], Examination | None],
    settings: Callable[[], Settings],
    change: Change,
) -> None:
    @render_form
    def main(form: Form) -> TagChild:
        return _Roles(form, seen, settings(), change).main() if (seen := last()) else None

    @render_form
    def more(form: Form) -> TagChild:
        return _Roles(form, seen, settings(), change).more() if (seen := last()) else None


def _shape(settings: Settings) -> str:
    if settings.raters or "{participant}" in "".join(settings.columns):
        return "raters" if not settings.wide else "wide"
    return "wide" if settings.wide or settings.columns else "long"


def _reshaped(shape: str, layouts: Sequence[Remedy]) -> Mapping[str, Any]:
    """Another shape starts from the likeliest layout of that kind, and forgets the old roles."""
    clear = {**LONG, **NO_ROLES, "participant": None, "carry": (), "reverse": ()}
    clear |= {"group": None, "slope": None} if shape == "raters" else {}
    for layout in layouts:
        if _shape(Settings(**layout.change)) == shape:
            return {**clear, **layout.change}
    return clear if shape == "long" else {**clear, shape: "*"}


class _Roles:
    def __init__(self, form: Form, seen: Examination, settings: Settings, change: Change):
        self.form, self.change, self.now = form, change, seen.with_guesses(settings)
        self.shape, self.asks = _shape(self.now), seen.error.asks if seen.error else None
        self.columns, self.many_files = seen.columns, seen.many_files
        self.layouts = seen.layouts

    def main(self) -> Tag:
        now, long, by_item = self.now, self.shape == "long", self.shape == "raters"
        shapes = self.form.select(
            "Each row is", SHAPES, self.shape, lambda x: self.change(**_reshaped(x, self.layouts))
        )
        return fields(
            field("Each row is", shapes),
            None if by_item else self._participant(),
            self._several("item", now.item, "Item", "and another part…")
            if long or by_item
            else None,
            self._several("rating", now.rating, "Rating", "and another dimension…")
            if long
            else self._wide(),
        )

    def more(self) -> Tag:
        now, form, controls = self.now, self.form, []
        if self.shape != "raters" and "group" not in now.not_offered:
            controls += [
                self._several(
                    "group",
                    given_roles(now).get("group", ()),
                    "Group",
                    "crossed with…",
                    "Norms for each group of raters.",
                ),
                self._several(
                    "slope", now.slope, "Slope", "and another…", "A number per rater, such as age."
                ),
            ]
        if self.shape == "long":
            controls += [self._one("time", now.time, "Response time", "To flag raters who rush.")]
        about = "A column that says what each row rates."
        controls += [self._one("dimension", now.dimension, "Dimension", about)]
        if self.shape != "wide" and "carry" not in now.not_offered:
            controls += [self._several("carry", now.carry, "Copy into the norms", "and another…")]
        # Answers to questions are shown once given, so that they can be taken back.
        for name, answer, label, options in (
            ("duplicates", now.duplicates, "Copies of a row", DUPLICATES),
            ("blank_ids", now.blank_ids, "Rows with no ID", BLANK_IDS),
            ("shared_ids", now.shared_ids, "One ID in several files", SHARED_IDS),
        ):
            if answer:
                menu = form.select(label, {"": "Ask", **options}, answer, self._set(name))
                controls += [field(label, menu)]
        label = "Columns that you confirmed"
        columns = {"": "Choose…"} | {column: column for column in self.columns}
        menu = form.select(label, columns, "", adding(now.trust, self._set("trust")))
        trusted = form.chips("trust", now.trust, self._set("trust"))
        controls += [field(label, menu, trusted, hint="Taken as they are, with no question.")]
        if now.rename:
            controls += [
                field("Joined columns", form.chips("rename", now.rename, self._set("rename")))
            ]
        if now.skip_files:
            label = "Leave out files that lack the columns"
            controls += [form.switch(label, True, self._set("skip_files"))]
        return fields(*controls)

    def _set(self, name: str) -> Action:
        # No column of times is "", where None would be guessed again.
        return setting(self.change, name, blank="" if name == "time" else None)

    def _mark(self, role: str) -> str:
        return f"role-{role}" + " asked" * (role == self.asks)

    def _one(self, role: str, chosen: str | None, label: str, hint: str) -> Tag:
        options = {"": "(none)"} | {column: column for column in self.columns}
        menu = self.form.select(label, options, chosen, self._set(role))
        return field(label, menu, hint=hint, mark=self._mark(role))

    def _several(
        self, role: str, chosen: Sequence[str], label: str, more: str, hint: str = ""
    ) -> Tag:
        stand_ins = [NO_ITEM] if role == "item" and self.now.estimates_effects else []
        menus = self.form.selects(label, [*self.columns, *stand_ins], chosen, more, self._set(role))
        return field(label, menus, hint=hint, mark=self._mark(role))

    def _participant(self) -> Tag:
        chosen = self.now.participant
        options = {} if chosen else {"": "Choose…"}
        options |= {column: column for column in self.columns}
        options[BY_FILE] = "(each file is one)" if self.many_files else "(one person gave them all)"
        options[BY_ROW] = "(each row is one)"
        menu = self.form.select("Participant", options, chosen, self._set("participant"))
        return field("Participant", menu, mark=self._mark("participant"))

    def _wide(self) -> TagList:
        now, form, ignore = self.now, self.form, self._set("ignore")
        head, patterns = (
            ("{item}", now.wide) if self.shape == "wide" else ("{participant}", now.raters)
        )
        patterns = patterns or ("*",)

        def name_parts(template: str) -> None:
            self.change(**{"columns": template or None, self.shape: patterns})

        def choose(pattern: str) -> None:
            self.change(**{self.shape: pattern or "*", "ignore": ()})

        only, example = ("", listed(patterns, 3)) if patterns[1:] else (patterns[0], "")
        return TagList(
            field(
                "Columns of ratings",
                form.text("Columns of ratings", only, example, choose),
                hint="* stands for any text, as in Q1_*. Or tick columns below.",
                mark="role-rating",
            ),
            field(
                "Except",
                form.text("Except", "", "such as age or check*", adding(now.ignore, ignore)),
            ),
            field(
                "Each header names",
                form.text("Each header names", "".join(now.columns[:1]), head, name_parts),
                hint=f"For several dimensions: {head}-{{dimension}}",
            ),
        )
