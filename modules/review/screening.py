"""Who is left out of a study: by name, by flag or by rule, and the log that accounts for all."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress, takewhile
from typing import Any

import pandas as pd
from htmltools import Tag, TagChild, TagList, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.analysis.screening.exclusion import Exclusions, preview_rule
from likertnorms.core.analysis.screening.flow import MEANINGS
from likertnorms.core.analysis.screening.notes import exclusion_verdict
from likertnorms.core.arrays import Bools
from likertnorms.core.export.publication import ResultFile
from likertnorms.core.words import counted

from ..download import download_ui, serve_file
from ..form import Form, field, render_form, setting
from ..selection import Selection
from ..table import table_server, table_ui
from ..widgets import SMALL, actions, advanced, aside, card, grid, small_table, unseen, verdict
from ..wiring import Editable
from ..wording import label_of
from .rules import Rules, rules_server, rules_ui

_FLAG_RULE = "flags=="


@dataclass(frozen=True, kw_only=True)
class Screening:
    """What these cards need of a page."""

    settings: Editable[Any]  # with the fields of `Exclusion`
    study: Callable[[], Sequence[Exclusions]]  # one for each dimension
    shown: Callable[[], Exclusions]
    log: Callable[[], ResultFile]
    fitted_columns: Callable[[], Mapping[str, str]] = dict  # more for rules, with their meanings
    person: str = "rater"
    answer: str = "rating"

    def ids(self, who: Bools) -> list[str]:
        return list(compress(self.shown().ids, who))

    def excluded_flags(self) -> list[str]:
        """Those of the setting `exclude` that these data allow, since it may name every flag."""
        allowed = {flag for part in self.study() for flag in part.flags}
        return [flag for flag in self.settings().excluded_rules if flag in allowed]

    def leave_out(self, ids: Sequence[str]) -> None:
        now = self.settings()
        self.settings.change(
            exclude_participant=dict.fromkeys([*now.exclude_participant, *ids]),
            keep_participant=_without(now.keep_participant, ids),
        )

    def keep(self, ids: Sequence[str]) -> None:
        """Someone who was only left out by name needs no protection from rules."""
        now = self.settings()
        spared = ids if now.exclude or now.exclude_if else _without(ids, now.exclude_participant)
        self.settings.change(
            exclude_participant=_without(now.exclude_participant, ids),
            keep_participant=dict.fromkeys([*now.keep_participant, *spared]),
        )

    def exclude_flagged(self, flags: Sequence[str]) -> None:
        """By name, so that only those on screen leave, and nobody who is flagged later."""
        now, shown = self.settings(), self.shown()
        if now.exclude_from == "dimension":
            self.settings.change(exclude=dict.fromkeys([*self.excluded_flags(), *flags]))
        else:
            flagged = [name for flag in flags for name in self.ids(shown.flags[flag])]
            self.leave_out(_without(flagged, now.keep_participant))

    def bring_back(self, flag: str) -> None:
        now, flagged = self.settings(), self.ids(self.shown().flags[flag])
        self.settings.change(
            exclude=_without(self.excluded_flags(), [flag]),
            exclude_participant=_without(now.exclude_participant, flagged),
        )

    def rules(self) -> list[str]:
        """Flags that are excluded come first, as they are applied first."""
        return [*(_FLAG_RULE + flag for flag in self.excluded_flags()), *self.settings().exclude_if]

    def set_rules(self, texts: Sequence[str]) -> None:
        """A rule on a flag that leads the list is the setting `exclude`."""
        own = {_FLAG_RULE + flag: flag for flag in self.shown().flags}
        leading = list(takewhile(own.__contains__, texts))
        self.settings.change(exclude=map(own.get, leading), exclude_if=texts[len(leading) :])


def _without(values: Sequence[str], others: Sequence[str]) -> list[str]:
    gone = set(others)
    return [value for value in values if value not in gone]


@module.ui
def screening_ui(*more: TagChild, beside: TagChild = None, person: str = "rater") -> TagList:
    """`more` goes at the foot of the first card, and `beside` next to that."""
    flagged = advanced("Who is flagged", table_ui("flagged", f"flagged {person}s"))
    rules = card(
        "Exclusion rules",
        ui.output_ui("named"),
        rules_ui("rules", person),
        ui.output_ui("scope"),
        explanation=f"Rules apply in order. To leave out or keep one {person}, choose them in the "
        "table or in a plot.",
    )
    log = card(
        "Exclusion log",
        ui.output_ui("log"),
        explanation="Everyone, from the file to the fit.",
        corner=download_ui("file", "Download the log", SMALL),
    )
    return TagList(
        grid(card("Screening", ui.output_ui("flags"), flagged, *more), beside), grid(rules, log)
    )


@module.server
def screening_server(input: Inputs, output: Outputs, session: Session, page: Screening) -> None:
    settings, shown, person = page.settings, page.shown, page.person

    @render_form
    def flags(form: Form) -> TagChild:
        found = {flag: who for flag, who in shown().flags.items() if who.any()}
        spared = set(settings().keep_participant)
        staying = [x for x, who in found.items() if set(page.ids(who & ~shown().excluded)) - spared]

        def row(flag: str, who: Bools) -> Tag:
            text = tags.span(tags.strong(counted(int(who.sum()), person)), f" {MEANINGS[flag]}.")
            label, press = "Exclude", partial(page.exclude_flagged, [flag])
            if flag not in staying:
                label, press = "Bring back", partial(page.bring_back, flag)
            button = form.button(flag, press, label, unseen(f" '{flag}'"), class_=SMALL)
            named = shown().named[who].any() or flag in settings().excluded_rules
            return tags.li(text, button if flag in staying or named else None)

        buttons = []
        if staying and len(found) > 1:
            every = partial(page.exclude_flagged, staying)
            buttons.append(form.button(f"Exclude all flagged {person}s", every))
        if shown().excluded.any():
            buttons.append(form.button(f"Keep every {person}", keep_everyone))
        untimed = aside("Speed isn't screened, as no column of response times is chosen.")
        return TagList(
            verdict(exclusion_verdict(shown(), person, page.answer)),
            tags.ul([row(*pair) for pair in found.items()], class_="rules"),
            actions(*buttons).add_class("mb-3"),
            None if "too-fast" in shown().flags else untimed,
        )

    def keep_everyone() -> None:
        settings.change(exclude=(), exclude_participant=(), keep_participant=(), exclude_if=())

    @render_form
    def named(form: Form) -> TagList:
        def chips(name: str) -> Tag | None:
            ids = getattr(settings(), name)
            every = form.chips(name, ids, setting(settings.change, name))
            return (
                field(f"{label_of(name)} ({len(ids):,})", every).add_class("mb-3") if ids else None
            )

        return TagList(chips("exclude_participant"), chips("keep_participant"))

    @render_form
    def scope(form: Form) -> TagChild:
        def choose(ticked: bool) -> None:
            settings.change(exclude_from="dimension" if ticked else "study")

        ticked = settings().exclude_from == "dimension"
        return form.switch(label_of("exclude_from"), ticked, choose) if page.study()[1:] else None

    @render.ui
    def log() -> Tag:
        steps = shown().flow.shown(f"{person.capitalize()}s", f"{page.answer.capitalize()}s")
        return small_table(steps, "Exclusion log").add_class("flow")

    @reactive.calc
    def flagged() -> pd.DataFrame:
        columns = shown().columns().dropna(axis=1, how="all")
        first = pd.DataFrame({person: shown().ids, "flags": columns.pop("flags")})
        return first.join(columns)[shown().flagged]

    def columns() -> dict[str, str]:
        own = shown().rule_columns()
        own["flags"] = f"A flag that screening gave: one of {', '.join(shown().flags)}."
        return own | {
            name: about for name, about in page.fitted_columns().items() if not own.get(name)
        }

    def counts() -> dict[str, int]:
        steps = shown().flow.of_kind("flag", "rule")
        flags = {_FLAG_RULE + x.rule: x.participants for x in steps if x.kind == "flag"}
        return flags | {step.rule: step.participants for step in steps if step.kind == "rule"}

    rules = Rules(
        noun=person,
        texts=page.rules,
        set=page.set_rules,
        columns=columns,
        counts=counts,
        preview=lambda text: partial(preview_rule, page.study(), text),
    )
    rules_server("rules", rules)
    table_server("flagged", flagged, lambda: shown().rule_columns())
    serve_file("file", page.log)


@module.ui
def chosen_ui() -> Tag:
    """Goes inside `selection_ui`, whose rows must be those of the exclusions."""
    return ui.output_ui("buttons")


@module.server
def chosen_server(
    input: Inputs, output: Outputs, session: Session, page: Screening, selection: Selection
) -> None:
    @render_form
    def buttons(form: Form) -> TagChild:
        shown, rows = page.shown(), selection.rows()
        present = [shown.ids[row] for row in rows if not shown.excluded[row]]
        at_risk = [shown.ids[row] for row in rows if shown.excluded[row] or shown.flagged[row]]
        unkept = _without(at_risk, page.settings().keep_participant)

        def button(label: str, act: Callable[[list[str]], None], ids: list[str]) -> Tag | None:
            text = f"{label} {counted(len(ids), page.person)}"
            return form.button(label, partial(act, ids), text, class_=SMALL) if ids else None

        return actions(
            button("Leave out", page.leave_out, present), button("Keep", page.keep, unkept)
        )
