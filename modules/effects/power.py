"""The Power tab: the user's design at other numbers of raters and items."""

import re
from dataclasses import replace

from htmltools import Tag, TagChild, TagList
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.analysis.effects.power import DEFAULT_REPEATS
from likertnorms.core.analysis.effects.result import Effects
from likertnorms.core.plots.effects.catalogue import EFFECTS_PLOTS

from ..download import download_ui, serve_file
from ..figure import figure_server
from ..form import Form, field, fields, render_form
from ..job_card import job_server, job_ui
from ..widgets import SMALL, card, small_table
from ..wiring import ready
from ..wording import label_of
from .results import Results
from .tabs import figure

SHARES = {1.0: "as estimated", 0.75: "three quarters", 0.5: "half", 0.0: "none"}


@module.ui
def power_ui() -> TagList:
    about = (
        f"Simulates {DEFAULT_REPEATS} studies of each size from your fitted model, with your "
        "design, and tests each. It is for planning the next study, and says nothing new about "
        "this one."
    )
    return TagList(
        card(
            "Power by simulation",
            ui.output_ui("sizes"),
            job_ui("job"),
            ui.output_ui("table"),
            explanation=about,
            corner=download_ui("file", "Download the table", SMALL),
        ),
        figure("power"),
    )


@module.server
def power_server(input: Inputs, output: Outputs, session: Session, results: Results) -> None:
    chosen, switch = results.for_power, results.power
    job = job_server("job", results.simulating, results.powers, start="Simulate", switch=switch)

    @reactive.calc
    def simulated() -> Effects | None:
        tables = job.value()
        return replace(results.effects(), power=tables[results.position()]) if tables else None

    def change(**changes: object) -> None:
        """A new plan waits for the button, as it may be half typed."""
        results.change(power=0, **changes)

    def numbers(form: Form, name: str, own: int) -> Tag:
        def act(text: str) -> None:
            change(**{name: re.findall(r"[^\s,;]+", text)})

        given = ", ".join(getattr(chosen(), name))
        box = form.text(label_of(name), given, f"such as {own}, {2 * own}", act)
        return field(label_of(name), box, hint=f"Empty means the {own:,} that you have.")

    @render_form
    def sizes(form: Form) -> TagList:
        summary = results.effects().summary()
        about = "Estimates that reached significance tend to be too large, so plan on less."
        share = form.segments(
            label_of("power_share"),
            about,
            SHARES,
            chosen().power_share,
            lambda x: change(power_share=x),
        )
        items = numbers(form, "power_items", summary["n_items"]) if summary["n_items"] > 1 else None
        return TagList(
            fields(numbers(form, "power_raters", summary["n_participants"]), items), share
        )

    @render.ui
    def table() -> TagChild:
        if (effects := simulated()) is None or effects.power is None:
            return None
        names = {"raters": "Raters", "items": "Items", "term": "Term", "power": "Power"}
        names |= {"power_lower": "From", "power_upper": "To"}
        names |= {"failed": "Unfitted"} if effects.power["failed"].any() else {}
        return small_table(effects.power[list(names)].rename(columns=names), "Power")

    figure_server("power", EFFECTS_PLOTS["power"], simulated, results.stem)
    serve_file("file", lambda: results.file("Power", ready(simulated())))
