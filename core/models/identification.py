"""Which of the two effects a design can identify."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import numpy as np

from ..findings import Finding, FitError, Phrase, caution, note, phrase
from .design import Design

Result = TypeVar("Result")


def fit_identified(
    design: Design,
    effects: str,
    fit: Callable[[tuple[str, ...], tuple[Finding, ...]], Result],
    doubtful: Callable[[Result], bool] = lambda result: False,
) -> Result:
    """Fit the effects that can be identified; `fit` takes their names, and notes on the rest.

    Where most of a factor's levels have a single rating, a spurious optimum can swallow the real
    one. The fit then fails or runs off to a huge SD, and is redone without that factor.
    """
    fitted, notes = identified_effects(design, effects)
    while thin := _thinnest_effect(design, fitted):
        with suppress(FitError):
            if not doubtful(result := fit(fitted, notes)):
                return result
        fitted = tuple(name for name in fitted if name != thin)
        notes += (_thin_effect_note(thin),)
    return fit(fitted, notes)


def identified_effects(design: Design, effects: str) -> tuple[tuple[str, ...], tuple[Finding, ...]]:
    """Those of the requested effects that can be fitted, and why the others can't."""
    counts = {"item": design.item_counts, "participant": design.participant_counts}
    requested = {"both": list(counts), "none": []}.get(effects, [effects])
    fitted, notes = [], []
    for name in requested:
        if np.count_nonzero(counts[name]) == 1:
            template = "There is only one {level}, so the model has no {level} effect."
            notes.append(note("one_level", template, **_words(name)))
        elif counts[name].max() == 1:
            # The Laplace objective has an optimum here all the same, but a spurious one.
            template = (
                "Every {level} has a single rating, so real differences between {level}s can't "
                "be told from noise. {Level}s have their raw statistics, but no "
                "latent values; those need two or more ratings for each {level}."
            )
            notes.append(_about(name, "single_ratings", template))
        else:
            fitted.append(name)
    if len(fitted) == 2 and _paired_off(design):
        template = (
            "Each item was rated by one rater, who rated nothing else, so differences between "
            "items can't be told from differences between raters. Both have their raw statistics, "
            "but no latent values."
        )
        return (), (caution("items_confounded_with_raters", template),)
    return tuple(fitted), tuple(notes)


def _thinnest_effect(design: Design, fitted: tuple[str, ...]) -> str | None:
    """The fitted effect with the fewest ratings a level, if that is under two on average."""
    levels = {name: np.count_nonzero(getattr(design, f"{name}_counts")) for name in fitted}
    thin = [name for name in fitted if len(design.item) < 2 * levels[name]]
    return max(thin, key=levels.__getitem__, default=None)


def _thin_effect_note(name: str) -> Finding:
    return _about(
        name,
        "few_second_ratings",
        "Too few {level}s have more than one rating to tell real differences between {level}s "
        "from noise. {Level}s have their raw statistics, but no latent values.",
    )


def zero_variance_note(name: str) -> Finding:
    return _about(
        name,
        "zero_variance",
        "The SD of the {level} effects is estimated as zero: {level}s differ no more than chance "
        "would make them. Every {level} therefore has a latent mean of 0, with no standard error "
        "around it. That doesn't prove them equal; more ratings may tell them apart.",
    )


def _about(name: str, code: str, template: str) -> Finding:
    """The items' effects are the norms, so trouble with them is a caution."""
    return (caution if name == "item" else note)(code, template, **_words(name))


def _words(name: str) -> dict[str, Phrase]:
    """As phrases, so that the anonymiser doesn't take them for a user's text."""
    word = "item" if name == "item" else "rater"
    return {"level": phrase(word), "Level": phrase(word.capitalize())}


def _paired_off(design: Design) -> bool:
    levels = np.count_nonzero(design.item_counts), np.count_nonzero(design.participant_counts)
    return design.pairs.nnz == min(levels)
