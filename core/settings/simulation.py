"""A simulated study, repeated. The defaults are the norming paper's simulation 2."""

from dataclasses import dataclass, fields
from numbers import Integral, Real

from .. import limits
from ..findings import InputError
from .option import Options, option
from .results import FIGURE_FORMATS

PATTERNS = ("equidistant", "left-biased", "right-biased", "edge-biased", "centre-biased", "mixed")
SHAPES = ("normal", "logistic", "uniform", "bimodal", "half-normal")
PAPER = ("1", "2", "2b", "3", "4a", "4b")
FEWEST_RESPONDENTS = 20

# For each number: what to call it, its least value and its greatest.
RANGES = {
    "items": ("The number of items", 5, limits.LEVELS.most),
    "participants": ("The number of raters", 2, limits.LEVELS.most),
    "per_item": ("The number of ratings an item", 2, limits.SIMULATED_RATINGS.most),
    "item_sd": ("The SD of items' means", 0.05, 10),
    "participant_sd": ("The SD of raters' means", 0, 10),
    "item_scale_sd": ("The SD of items' log SDs", 0, 1.5),
    "participant_scale_sd": ("The SD of raters' log SDs", 0, 1.5),
    "scales": ("The number of scales", 1, 20),
    "scale_items": ("The number of items a scale", 2, 50),
    "reversed_items": ("The number of reversed items a scale", 0, 50),
    "categories": ("The number of response options", 3, 11),
    "trait_correlation": ("The traits' correlation", 0, 0.95),
    "style_strength": ("The strength of response styles", 0, 2),
    "seed": ("The seed", 0, 1_000_000_000),
    "repeats": ("The number of repeats", 1, limits.REPEATS.most),
}


@dataclass(frozen=True, kw_only=True)
class Scenario(Options):
    """The simulated study"""

    pattern: str = option("edge-biased", "where raters put their thresholds", choices=PATTERNS)
    items: int = option(100, "how many items", "N", parse=int)
    participants: int = option(100, "how many raters", "N", parse=int)
    per_item: int = option(25, "how many raters rate each item", "N", parse=int)
    item_sd: float = option(1.0, "the spread of items' latent means", "SD", parse=float)
    participant_sd: float = option(1.0, "the spread of raters' latent means", "SD", parse=float)
    item_scale_sd: float = option(0.0, "the spread of items' log latent SDs", "SD", parse=float)
    participant_scale_sd: float = option(0.0, "the same for raters", "SD", parse=float)
    noise: str = option("normal", "the distribution of the noise", choices=SHAPES)
    item_shape: str = option("normal", "the distribution of items' latent means", choices=SHAPES)

    def __post_init__(self) -> None:
        super().__post_init__()
        for spec in fields(self):
            if spec.name in RANGES:
                _check_range(spec.name, getattr(self, spec.name), spec.type is int)
        self.check_design()

    def check_design(self) -> None:
        limits.SIMULATED_RATINGS.check(self.items * self.per_item)
        if self.per_item > self.participants:
            raise InputError(
                "too_few_simulated_raters",
                "{raters:,} raters can't give an item {each:,} ratings. "
                "Add raters, or ask for fewer ratings an item.",
                raters=self.participants,
                each=self.per_item,
            )


@dataclass(frozen=True, kw_only=True)
class QuestionnaireScenario(Options):
    """A simulated questionnaire"""

    questionnaire: bool = option(False, "simulate a questionnaire that the participants answer")
    scales: int = option(4, "how many scales", "N", parse=int)
    scale_items: int = option(8, "how many items a scale has", "N", parse=int)
    reversed_items: int = option(2, "how many of those are reversed", "N", parse=int)
    categories: int = option(5, "how many response options", "N", parse=int)
    trait_correlation: float = option(0.3, "between every two traits", "R", parse=float)
    style_strength: float = option(
        1.0, "how much people differ in style, where 0 is not at all", "TIMES", parse=float
    )


@dataclass(frozen=True, kw_only=True)
class SimulationSettings(QuestionnaireScenario, Scenario):
    """A simulated norming study or questionnaire, and how often to repeat it.

    Parameters
    ----------
    pattern, items, participants, per_item, item_sd, questionnaire, scales, repeats, seed, ...
        The options of `likertnorms simulate`, with underscores for dashes.

    Examples
    --------
    >>> from likertnorms.core import SimulationSettings
    >>> SimulationSettings(pattern="left-biased", items=50, repeats=10).per_item
    25
    """

    command = "simulate"

    repeats: int = option(100, "how often to repeat the study", "N", parse=int)
    seed: int = option(0, "the same seed gives the same results", "N", parse=int)
    paper: tuple[str, ...] = option(
        (), "run one of the norming paper's simulations instead; repeats", choices=(*PAPER, "all")
    )
    jobs: int | None = option(
        None,
        "processes to use, or -1 for one a core; by default, up to 4 in a long run",
        "N",
        parse=int,
    )
    figures: tuple[str, ...] = option(
        (), "the figures' format, if not png; repeats", choices=FIGURE_FORMATS
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.jobs != -1:
            self.check_range("jobs", 1, 256)
        if self.paper and (fixed := self._given(Scenario) + self._given(QuestionnaireScenario)):
            text = "{option.paper} sets the whole design, so leave out {fixed:options}."
            raise InputError("paper_sets_design", text, fixed=fixed)

    def check_design(self) -> None:
        if not self.questionnaire:
            if idle := self._given(QuestionnaireScenario):
                text = "{idle:options} {n:needs/need} {option.questionnaire}."
                raise InputError("needs_questionnaire", text, idle=idle, n=len(idle))
            return super().check_design()
        if idle := [name for name in self._given(Scenario) if name != "participants"]:
            text = (
                "A questionnaire has no use for {idle:options}. Its size is given by "
                "{option.participants}, {option.scales} and {option.scale_items}."
            )
            raise InputError("not_for_questionnaire", text, idle=idle)
        limits.SIMULATED_RATINGS.check(self.participants * self.scales * self.scale_items)
        if self.participants < FEWEST_RESPONDENTS:
            text = "A questionnaire needs at least {least} people."
            raise InputError("too_few_simulated_people", text, least=FEWEST_RESPONDENTS)
        if self.reversed_items > self.scale_items:
            text = "A scale of {items} items can't have {n} reversed ones."
            raise InputError(
                "too_many_reversed", text, items=self.scale_items, n=self.reversed_items
            )

    def _given(self, kind: type[Options]) -> list[str]:
        return [spec.name for spec in fields(kind) if getattr(self, spec.name) != spec.default]


def _check_range(name: str, value: object, whole: bool) -> None:
    what, least, most = RANGES[name]
    if not (isinstance(value, Integral if whole else Real) and least <= value <= most):  # type: ignore[operator]
        kind = "a whole number" if whole else "a number"
        text = "{what} must be {kind} from {least:,} to {most:,}."
        raise InputError("out_of_range", text, what=what, kind=kind, least=least, most=most)
