"""A model as a list of terms, which the engines read and the methods text is written from.

A rating of item i by participant p falls in category k with probability F(upper) − F(lower), where
F is the link's distribution function and the bounds are

    (τ_k − η) · exp(a).

Each effect of each term adds to one part of that:

    location    η, the latent mean
    log scale   a, the log of the precision
    log width   the log of each inner category's width τ_k − τ_(k−1); an entry for each category
    log stretch the log of all the widths at once
    gain        g, where 1 + g multiplies the item's mean in norms, or the trait in a questionnaire
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, Self

Target = Literal["location", "log scale", "log width", "log stretch", "gain"]


@dataclass(frozen=True)
class Effect:
    """A coefficient for each of a predictor's columns, or an intercept if there is no predictor."""

    predictor: str | None = None  # "group", "slope", or a key of `Design.predictors`
    acts_on: Target = "location"


INTERCEPT = Effect()
LOG_SCALE, LOG_WIDTH = Effect(acts_on="log scale"), Effect(acts_on="log width")
GAIN = Effect(acts_on="gain")


@dataclass(frozen=True)
class Term:
    """Fixed effects, or a vector of random effects for each level of a factor.

    A random term's vectors are normal about zero. Under the covariance "by target", effects
    correlate only if they act on the same part of the model.
    """

    name: str  # its SD is reported as <name>_sd
    factor: str | None  # None for fixed effects; see `Design.factor` for the names
    effects: tuple[Effect, ...] = (INTERCEPT,)
    covariance: Literal["unstructured", "diagonal", "by target"] = "unstructured"
    # A multiple-membership term: each level of this other factor gets c times the mean effect of
    # the levels that it shares ratings with, where c² is the median number of those.
    averaged_within: str | None = None
    # Whether the term is part of a rating's noise, so that the latent unit includes its variance.
    in_unit: bool = False

    def adding(self, *effects: Effect) -> Self:
        return replace(self, effects=(*self.effects, *effects))

    def described(self) -> dict[str, Any]:
        """As JSON takes it."""
        return asdict(self) | {"effects": [asdict(effect) for effect in self.effects]}

    def has(self, target: Target) -> bool:
        return any(effect.acts_on == target for effect in self.effects)


ITEM = Term("item", "item")
PARTICIPANT = Term("participant", "participant")
# An item's mean leans on who rated it. In disjoint lists that is a random effect for each list.
LIST = Term("list", "participant", averaged_within="item")
# A participant's stable opinion of an item, which shows only where they rate it more than once.
PAIR = Term("participant_by_item", "pair", in_unit=True)
# Groups of participants space their thresholds differently, about the middle of the scale.
GROUP_SPACING = Term("group_spacing", None, (Effect("group", "log width"),))


@dataclass(frozen=True)
class ModelSpec:
    """Everything that defines a model, apart from the data."""

    terms: tuple[Term, ...]
    link: str = "probit"
    thresholds: str = "flexible"

    def __contains__(self, name: str) -> bool:
        return any(term.name == name for term in self.terms)

    def __getitem__(self, name: str) -> Term:
        return {term.name: term for term in self.terms}[name]

    @property
    def random(self) -> tuple[Term, ...]:
        return tuple(term for term in self.terms if term.factor)

    @property
    def fixed(self) -> tuple[Term, ...]:
        return tuple(term for term in self.terms if not term.factor)

    def effects(self) -> Iterator[Effect]:
        return (effect for term in self.terms for effect in term.effects)

    def with_terms(self, *terms: Term) -> Self:
        """This model with further terms, each in place of any of the same name."""
        by_name = {term.name: term for term in (*self.terms, *terms)}
        return replace(self, terms=tuple(by_name.values()))

    def without(self, *names: str) -> Self:
        return replace(self, terms=tuple(term for term in self.terms if term.name not in names))
