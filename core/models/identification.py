"""Which of the two effects a design can identify."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import numpy as np

from ..findings import Finding, FitError, uncoded
from .design import Design

Result = TypeVar("Result")
_WORDS = {"item": "item", "participant": "rater"}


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
        level = _WORDS[name]
        if np.count_nonzero(counts[name]) == 1:
            notes.append(uncoded(f"There is only one {level}, so the model has no {level} effect."))
        elif counts[name].max() == 1:
            # The Laplace objective has an optimum here all the same, but a spurious one.
            text = (
                f"Every {level} has a single rating, so real differences between {level}s can't "
                f"be told from noise. {level.capitalize()}s have their raw statistics, but no "
                f"latent values; those need two or more ratings for each {level}."
            )
            notes.append(uncoded(text, caution=name == "item"))
        else:
            fitted.append(name)
    if len(fitted) == 2 and _paired_off(design):
        text = (
            "Each item was rated by one rater, who rated nothing else, so differences between "
            "items can't be told from differences between raters. Both have their raw statistics, "
            "but no latent values."
        )
        return (), (uncoded(text, caution=True),)
    return tuple(fitted), tuple(notes)


def _thinnest_effect(design: Design, fitted: tuple[str, ...]) -> str | None:
    """The fitted effect with the fewest ratings a level, if that is under two on average."""
    levels = {name: np.count_nonzero(getattr(design, f"{name}_counts")) for name in fitted}
    thin = [name for name in fitted if len(design.item) < 2 * levels[name]]
    return max(thin, key=levels.__getitem__, default=None)


def _thin_effect_note(name: str) -> Finding:
    level = _WORDS[name]
    return uncoded(
        f"Too few {level}s have more than one rating to tell real differences between {level}s "
        f"from noise. {level.capitalize()}s have their raw statistics, but no latent values.",
        caution=name == "item",
    )


def zero_variance_note(name: str) -> Finding:
    level = _WORDS[name]
    return uncoded(
        f"The SD of the {level} effects is estimated as zero: {level}s differ no more than chance "
        f"would make them. Every {level} therefore has a latent mean of 0, with no standard error "
        f"around it. That doesn't prove them equal; more ratings may tell them apart.",
        caution=name == "item",
    )


def _paired_off(design: Design) -> bool:
    levels = np.count_nonzero(design.item_counts), np.count_nonzero(design.participant_counts)
    return design.pairs.nnz == min(levels)
