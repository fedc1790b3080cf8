"""The card that describes the simulated study."""

from collections.abc import Callable
from dataclasses import asdict

from htmltools import Tag, tags
from shiny import Inputs, Outputs, Session, module, reactive, ui

from likertnorms.core.settings.simulation import RANGES, SHAPES, Scenario, SimulationSettings
from likertnorms.core.simulation.scenarios import PAPER_CONDITIONS

from ..widgets import SMALL, advanced, card, event_button
from ..wiring import on

DEFAULTS = asdict(Scenario())
# One clear condition from each of the paper's simulations.
PRESETS = {
    "1. Uneven steps": PAPER_CONDITIONS["1"]["left-biased"],
    "2. Raters differ": PAPER_CONDITIONS["2"]["edge-biased"],
    "3. Unequal SDs": PAPER_CONDITIONS["3"]["edge-biased"],
    "4. Not normal": PAPER_CONDITIONS["4b"]["bimodal"],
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
        ui.input_select("pattern", "Response pattern", _PATTERNS, selected=Scenario.pattern),
        _row(_number("items", "Items"), _number("participants", "Raters")),
        _number("per_item", "Ratings an item"),
        advanced(
            "How much items and raters differ",
            tags.p("SDs of their latent means. Normal noise has 1.", class_="explanation"),
            _row(_number("item_sd", "Items' means"), _number("participant_sd", "Raters' means")),
            tags.p("SDs of their log SDs. At 0, variances are equal.", class_="explanation"),
            _row(
                _number("item_scale_sd", "Items' SDs"),
                _number("participant_scale_sd", "Raters' SDs"),
            ),
        ),
        advanced(
            "Break the normal assumption",
            ui.input_select("noise", "Shape of the noise", shapes),
            ui.input_select("item_shape", "Shape of items' means", shapes),
        ),
        ui.input_action_button("again", "Draw a new sample", class_="btn-quiet mt-2"),
        explanation="Start from one of the four simulations of Taylor and colleagues' paper on "
        "rating norms, then change anything.",
    )


def _number(name: str, label: str) -> Tag:
    default, (_, least, most) = DEFAULTS[name], RANGES[name]
    if isinstance(default, int):
        return ui.input_numeric(name, label, default, min=least, max=most)
    return ui.input_numeric(name, label, default, min=0, max=most, step=0.25)


def _row(*controls: Tag) -> Tag:
    return tags.div(*controls, class_="pair")


@module.server
def controls_server(
    input: Inputs, output: Outputs, session: Session
) -> Callable[[], SimulationSettings]:
    """One repeat of the study that the card describes. Raises InputError if there can't be one."""

    def show_preset(preset: str) -> None:
        for name, value in asdict(PRESETS[preset]).items():
            if isinstance(value, str):
                ui.update_select(name, selected=value)
            else:
                ui.update_numeric(name, value=value)

    on(input.preset, show_preset)

    @reactive.calc
    def settings() -> SimulationSettings:
        study = {name: input[name]() for name in DEFAULTS}
        return SimulationSettings(**study, repeats=1, seed=int(input.again()))

    return settings
