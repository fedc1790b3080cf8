"""From the settings to the model that they name."""

from functools import partial

from ..findings import InputError, Remedy
from ..settings import Settings
from ..settings.model import PLAIN
from ..words import listed
from .contrasts import Coding
from .design import Design
from .ep.model import Model
from .ep.person_thresholds import MOST_FREE_CATEGORIES, OwnThresholds, Stretched, person_fit
from .ep.solver import solve
from .ep.summary import Summary
from .ep.unequal import Unequal, unequal_fit
from .fit import Fit
from .identification import identified_effects
from .laplace.fit import fit_equal_variance
from .threads import blas_threads

RICH_COST = 8  # a richer model takes about this many times as long as the default one
_PLAIN_WORDS = {
    "link": "the probit link",
    "thresholds": "flexible thresholds",
    "effects": "both item and rater effects",
}


def fit_model(design: Design, settings: Settings) -> Fit:
    if settings.group_thresholds and design.group is None:
        raise InputError(
            "group_needed",
            "Thresholds per group need a column that sorts raters into groups.",
            remedies=[Remedy("Use one set of thresholds", {"group_thresholds": False})],
            asks="group",
        )
    if settings.model == "equal-variance" and design.group is None and design.slope is None:
        return fit_equal_variance(design, settings)

    fitted, notes = identified_effects(design, "both")
    _check(design, settings, fitted)
    definition: type[Model] = Model
    if settings.model == "unequal-variance":
        definition = Unequal
    elif settings.model == "person-thresholds":
        definition = OwnThresholds if design.n_categories <= MOST_FREE_CATEGORIES else Stretched
    model = definition(design, "participant" in fitted, Coding(design, settings.group_thresholds))
    with blas_threads():
        summary = Summary(solve(model), settings.level)
    if settings.model == "equal-variance":
        return Fit(**summary.fields(notes))
    return (unequal_fit if definition is Unequal else person_fit)(summary, notes)


def _check(design: Design, settings: Settings, fitted: tuple[str, ...]) -> None:
    """Refuse what the richer models, groups and slopes can't do."""
    if settings.model == "equal-variance":
        what = "A model with groups or a slope"
        simpler = Remedy(
            "Fit without groups or a slope",
            {"group": None, "slope": None, "group_thresholds": False},
        )
    else:
        what = f"The {settings.model} model"
        simpler = Remedy("Use the equal-variance model", {"model": "equal-variance"})

    refusal = partial(InputError, remedies=[simpler], what=what)
    if others := {name: value for name, value in PLAIN.items() if getattr(settings, name) != value}:
        needs = listed([_PLAIN_WORDS[name] for name in others])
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
            why="an item's spread can't be told from its mean"
            if settings.model == "unequal-variance"
            else "a rater has one threshold, which the equal-variance model already fits",
        )
    if "item" not in fitted:
        raise refusal(
            "items_unidentified",
            "{what} needs two or more items, and items that were rated more than once by raters "
            "who can be told from them.",
        )
    if settings.model == "person-thresholds" and "participant" not in fitted:
        text = "{what} needs two or more raters, who gave more than one rating."
        raise refusal("raters_unidentified", text)
