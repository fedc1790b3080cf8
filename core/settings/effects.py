"""What moves the ratings: the predictors, the model and the power analysis."""

from dataclasses import dataclass, fields
from typing import ClassVar

from .. import limits
from ..findings import InputError, Remedy
from . import Settings
from .effects_formula import parse_formula
from .option import Options, option

SPREADS = ("auto", "equal", "unequal")
NO_INTERACTIONS = "none"
MOST_POWER_SIZES = 6


@dataclass(frozen=True, kw_only=True)
class Predictors(Options):
    """The predictors"""

    predictor: tuple[str, ...] = option(
        (), "a column, of categories or numbers, whose effect to estimate; repeats", "COL"
    )
    interact: tuple[str, ...] = option(
        (),
        f"predictors that interact, or '{NO_INTERACTIONS}' (by default, categories do); repeats",
        "COL:COL",
    )
    category: tuple[str, ...] = option(
        (), "take this predictor's numbers as the names of categories; repeats", "COL"
    )
    cluster: tuple[str, ...] = option(
        (), "a further sampled grouping, such as school or verb; repeats", "COL"
    )
    formula: str | None = option(
        None, "the whole model in lme4's syntax, in place of the four options above", "FORMULA"
    )
    spread: str = option(
        "auto", "whether conditions may differ in spread; auto checks", choices=SPREADS
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        chosen = ("predictor", "interact", "category", "cluster")
        if self.formula and (given := [name for name in chosen if getattr(self, name)]):
            raise InputError(
                "formula_and_predictors",
                "A formula is the whole model, so it can't be given with {given:options}.",
                remedies=[
                    Remedy("Use the formula", dict.fromkeys(given, ())),
                    Remedy("Do without the formula", {"formula": None}),
                ],
                given=given,
            )


@dataclass(frozen=True, kw_only=True)
class Power(Options):
    """Power"""

    power: int = option(0, "estimate power from N simulated studies of each size", "N", parse=int)
    power_raters: tuple[str, ...] = option((), "a number of raters to simulate; repeats", "N")
    power_items: tuple[str, ...] = option((), "a number of items to simulate; repeats", "N")
    power_share: float = option(
        1.0, "simulate effects of this multiple of their estimated size", "SHARE", parse=float
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_range("power", 0, limits.REPEATS.most)
        self.check_range("power_share", 0, 10)
        for name in ("power_raters", "power_items"):
            sizes = getattr(self, name)
            if len(sizes) > MOST_POWER_SIZES or not all(
                n.isdecimal() and int(n) > 1 for n in sizes
            ):
                raise InputError(
                    "out_of_range",
                    "{setting:options} takes up to {most} whole numbers above 1, not {given:list}.",
                    setting=[name],
                    most=MOST_POWER_SIZES,
                    given=sizes,
                )


@dataclass(frozen=True, kw_only=True)
class EffectsSettings(Power, Predictors, Settings):
    """Everything that decides an analysis of effects."""

    command = "effects"
    estimates_effects = True
    # The reader and the screening take the norms' settings, of which these mean nothing here.
    not_offered: ClassVar[frozenset[str]] = frozenset(
        {"model", "effects", "group", "group_thresholds", "slope", "carry", "borrow", "adjust"}
        | {"compare", "check_model", "splits", "target_reliability", "anchor"}
        | {"latent_sds", "show_item", "show_participant"}
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        own = (spec for spec in fields(self) if spec.name in self.not_offered)
        if given := [spec.name for spec in own if getattr(self, spec.name) != spec.default]:
            template = "Only norms take {given:options}. For effects, give {option.predictor}."
            raise InputError("norms_only", template, given=given)

    @property
    def modelled_columns(self) -> tuple[str, ...]:
        """The predictors and the groupings, apart from those that name raters and items."""
        if not self.formula:
            return tuple(dict.fromkeys((*self.predictor, *self.cluster)))
        formula = parse_formula(self.formula)
        factors = [name for name in formula.factors if name not in (self.participant, *self.item)]
        return tuple(dict.fromkeys((*(x.column for x in formula.variables), *factors)))
