"""The model that the settings name, exactly as it was published, and what it can't be given."""

from dataclasses import replace
from functools import partial

from ..findings import InputError, Remedy
from ..settings import Settings
from ..settings.model import RICHER_MODELS_USE
from ..words import listed
from .design import Design
from .identification import requested
from .spec import LOG_SCALE, LOG_WIDTH, Effect, ModelSpec, Term

_WORDS = {
    "link": "the probit link",
    "thresholds": "flexible thresholds",
    "effects": "both item and rater effects",
}
_WITH_TWO_CATEGORIES = {
    "unequal-variance": "an item's spread can't be told from its mean",
    "person-thresholds": "a rater has one threshold, which the equal-variance model already fits",
    "item-thresholds": "an item has one threshold, which the equal-variance model already fits",
}


def location_terms(design: Design, settings: Settings) -> ModelSpec:
    """The equal-variance model with these settings' groups, slopes, families and adjustments."""
    terms = {term.name: term for term in requested(settings.effects)}
    given = [Effect(name) for name in ("group", "slope") if getattr(design, name) is not None]
    if given and "item" in terms:
        terms["item"] = terms["item"].adding(*given)
    fixed = {"covariates": given} | {
        role: [Effect(name) for name in design.predictors if name.startswith(role)]
        for role in ("borrow", "adjust")
    }
    return ModelSpec(
        (
            *terms.values(),
            *(Term(name, name) for name in design.factors),
            *(Term(name, None, tuple(effects)) for name, effects in fixed.items() if effects),
        ),
        settings.link,
        settings.thresholds,
    )


def extended(spec: ModelSpec, settings: Settings) -> ModelSpec:
    """An equal-variance model, with the effects on scales and widths that the settings ask for."""
    if settings.group_thresholds:
        group = Effect("group")
        others = tuple(effect for effect in spec["covariates"].effects if effect != group)
        spec = spec.without("covariates").with_terms(
            Term("group_thresholds", None, (group, Effect("group", "log width"))),
            *([Term("covariates", None, others)] if others else []),
        )
    if settings.model == "unequal-variance":
        own = [spec[name].adding(LOG_SCALE) for name in ("item", "participant") if name in spec]
        return spec.with_terms(*(replace(term, covariance="by target") for term in own))
    if settings.model == "person-thresholds":
        return spec.with_terms(spec["participant"].adding(LOG_WIDTH))
    if settings.model == "item-thresholds":
        return spec.with_terms(replace(spec["item"].adding(LOG_WIDTH), covariance="by target"))
    return spec


def check_possible(design: Design, settings: Settings, identified: ModelSpec) -> None:
    """Refuse a model that these ratings can't support. `identified` has the terms that they can."""
    if settings.group_thresholds and design.group is None:
        raise InputError(
            "group_needed",
            "Thresholds per group need a column that sorts raters into groups.",
            remedies=[Remedy("Use one set of thresholds", {"group_thresholds": False})],
            asks="group",
        )
    if settings.model != "equal-variance":
        simpler = Remedy("Use the equal-variance model", {"model": "equal-variance"})
        what = f"The {settings.model} model"
    elif design.group is not None or design.slope is not None:
        without = {"group": None, "slope": None, "group_thresholds": False}
        simpler = Remedy("Fit without groups or a slope", without)
        what = "A model with groups or a slope"
    else:
        return
    refusal = partial(InputError, remedies=[simpler], what=what)
    fixed = RICHER_MODELS_USE if settings.model != "equal-variance" else {"effects": "both"}
    if others := {name: x for name, x in fixed.items() if getattr(settings, name) != x}:
        needs = listed([_WORDS[name] for name in others])
        raise refusal(
            "not_offered",
            "{what} uses {needs}, so it can't take {given:options or}.",
            remedies=[Remedy(f"Use {needs}", others), simpler],
            needs=needs,
            given={name: getattr(settings, name) for name in others},
        )
    if settings.model != "equal-variance" and design.n_categories < 3:
        raise refusal(
            "two_categories",
            "{what} needs three or more categories, and these ratings use two. With two, {why}.",
            why=_WITH_TWO_CATEGORIES[settings.model],
        )
    if "item" not in identified:
        raise refusal(
            "items_unidentified",
            "{what} needs two or more items, and items that were rated more than once by raters "
            "who can be told from them.",
        )
    if settings.model == "person-thresholds" and "participant" not in identified:
        text = "{what} needs two or more raters, who gave more than one rating."
        raise refusal("raters_unidentified", text)
