"""The card that describes the simulated study."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from htmltools import Tag, TagChild, tags
from shiny import Inputs, Outputs, Session, module, reactive, render, ui

from likertnorms.core.settings.simulation import RANGES, SHAPES, Scenario, SimulationSettings
from likertnorms.core.simulation.scenarios import PAPER_CONDITIONS
from likertnorms.core.words import listed

from ..keeping.analysis import Analysis
from ..widgets import SMALL, advanced, card, event_button
from ..wiring import attempt, on

DEFAULTS = asdict(Scenario())
# One clear condition from each of the paper's simulations.
PRESETS = {
    "1. Uneven steps": PAPER_CONDITIONS["1"]["left-biased"],
    "2. Raters differ": PAPER_CONDITIONS["2"]["edge-biased"],
    "3. Unequal SDs": PAPER_CONDITIONS["3"]["edge-biased"],
    "4. Not normal": PAPER_CONDITIONS["4b"]["bimodal"],
}
LABELS = {
    "pattern": "Response pattern",
    "items": "Items",
    "participants": "Raters",
    "per_item": "Ratings an item",
    "item_sd": "Items' means",
    "participant_sd": "Raters' means",
    "item_scale_sd": "Items' SDs",
    "participant_scale_sd": "Raters' SDs",
    "noise": "Shape of the noise",
    "item_shape": "Shape of items' means",
}
_PATTERNS = {
    "equidistant": "Equidistant: even steps",
    "left-biased": "Left-biased: low answers",
    "right-biased": "Right-biased: high answers",
    "edge-biased": "Edge-biased: the two ends",
    "centre-biased": "Centre-biased: the middle",
    "mixed": "Mixed: raters differ",
}


@module.ui
def controls_ui() -> Tag:
    shapes = {shape: shape.capitalize() for shape in SHAPES}
    presets = [event_button("preset", name, name, class_=SMALL) for name in PRESETS]
    return card(
        "The study",
        tags.div(*presets, class_="presets", role="group", aria_label="The paper's simulations"),
        ui.output_ui("preset_changes"),
        ui.input_select("pattern", LABELS["pattern"], _PATTERNS, selected=Scenario.pattern),
        _row(_number("items"), _number("participants")),
        _number("per_item"),
        advanced(
            "How much items and raters differ",
            tags.p("SDs of their latent means. Normal noise has 1.", class_="explanation"),
            _row(_number("item_sd"), _number("participant_sd")),
            tags.p("SDs of their log SDs. At 0, variances are equal.", class_="explanation"),
            _row(_number("item_scale_sd"), _number("participant_scale_sd")),
        ),
        advanced(
            "Break the normal assumption",
            ui.input_select("noise", LABELS["noise"], shapes),
            ui.input_select("item_shape", LABELS["item_shape"], shapes),
        ),
        event_button("again", "", "Draw a new sample").add_class("mt-2"),
        explanation="Start from one of the four simulations of Taylor and colleagues' paper on "
        "rating norms, then change anything.",
    )


def _number(name: str) -> Tag:
    label, default, (_, least, most) = LABELS[name], DEFAULTS[name], RANGES[name]
    if isinstance(default, int):
        return ui.input_numeric(name, label, default, min=least, max=most)
    return ui.input_numeric(name, label, default, min=0, max=most, step=0.25)


def _row(*controls: Tag) -> Tag:
    return tags.div(*controls, class_="pair")


@module.server
def controls_server(
    input: Inputs, output: Outputs, session: Session, analysis: Analysis[SimulationSettings]
) -> Callable[[], SimulationSettings]:
    """One repeat of the study that the card describes. Raises InputError if there can't be one."""
    changed = reactive.value[tuple[Scenario, list[str]] | None](None, name="changed")

    def typed() -> dict[str, Any]:
        return {name: input[name]() for name in DEFAULTS}

    def show(scenario: Scenario) -> list[str]:
        """Put these values in the controls, and give the names of those that differed."""
        with reactive.isolate():
            new = {k: getattr(scenario, k) for k, x in typed().items() if getattr(scenario, k) != x}
        for name, value in new.items():
            if isinstance(value, str):
                ui.update_select(name, selected=value)
            else:
                ui.update_numeric(name, value=value)
        return list(new)

    @reactive.effect
    @reactive.event(typed, ignore_init=True)
    def _record() -> None:
        attempt(lambda: analysis.change(**typed()))  # `settings` shows what is wrong

    @reactive.effect(priority=1)
    def _show_resumed() -> None:
        if analysis.resumes():
            with reactive.isolate():
                show(analysis())

    on(input.preset, lambda name: changed.set((PRESETS[name], show(PRESETS[name]))))
    on(input.again, lambda _: analysis.change(seed=analysis().seed + 1))

    @render.ui
    def preset_changes() -> TagChild:
        if not (last := changed()) or typed() != asdict(last[0]):
            return None
        words = [f"“{LABELS[name]}” to {getattr(last[0], name)}" for name in last[1]]
        text = (
            f"This set {listed(words, most=10)}." if words else "The controls were set so already."
        )
        return tags.p(text, class_="explanation", role="status")

    seed = analysis.only(["seed"])
    return reactive.calc(lambda: SimulationSettings(**typed(), repeats=1, seed=seed().seed))
