"""Which random terms a design can identify."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import numpy as np

from ..findings import Finding, FitError, Phrase, caution, note, phrase
from .design import Design, Factor
from .spec import ITEM, PARTICIPANT, ModelSpec, Term

Result = TypeVar("Result")
_WORDS = {"item": "item", "participant": "rater"}


def requested(effects: str) -> tuple[Term, ...]:
    """The terms that the setting `effects` names."""
    return tuple(term for term in (ITEM, PARTICIPANT) if effects in (term.name, "both"))


def fit_identified(
    design: Design,
    spec: ModelSpec,
    fit: Callable[[ModelSpec, tuple[Finding, ...]], Result],
    doubtful: Callable[[Result], bool] = lambda result: False,
) -> Result:
    """Fit the terms that can be identified; `fit` takes their spec, and notes on the rest.

    Where most of a factor's levels have a single rating, a spurious optimum can swallow the real
    one. The fit then fails or runs off to a huge SD, and is redone without that factor.
    """
    spec, notes = identified(design, spec)
    while thin := _thinnest_factor(design, spec):
        with suppress(FitError):
            if not doubtful(result := fit(spec, notes)):
                return result
        spec = _without(spec, thin)
        notes += (_thin_factor_note(thin),)
    return fit(spec, notes)


def identified(design: Design, spec: ModelSpec) -> tuple[ModelSpec, tuple[Finding, ...]]:
    """The spec less the random terms that the design can't identify, and why it can't."""
    notes, factors = [], _factors(design, spec)
    for name, factor in factors.items():
        counts = np.bincount(factor.level)
        if name not in _WORDS:
            others = (factors[other] for other in _WORDS if other in factors)
            if (
                np.count_nonzero(counts) > 1
                and counts.max() > 1
                and not any(_coincide(factor, other) for other in others)
            ):
                continue
            notes.append(_unidentified_note(name))
        elif np.count_nonzero(counts) == 1:
            template = "There is only one {level}, so the model has no {level} effect."
            notes.append(note("one_level", template, **_words(name)))
        elif counts.max() == 1:
            # The Laplace objective has an optimum here all the same, but a spurious one.
            template = (
                "Every {level} has a single rating, so real differences between {level}s can't "
                "be told from noise. {Level}s have their raw statistics, but no "
                "latent values; those need two or more ratings for each {level}."
            )
            notes.append(_about(name, "single_ratings", template))
        else:
            continue
        spec = _without(spec, name)
    if _WORDS.keys() <= {term.factor for term in spec.terms} and _paired_off(design):
        template = (
            "Each item was rated by one rater, who rated nothing else, so differences between "
            "items can't be told from differences between raters. Both have their raw statistics, "
            "but no latent values."
        )
        return _without(spec, *_WORDS), (caution("items_confounded_with_raters", template),)
    return spec, tuple(notes)


def _factors(design: Design, spec: ModelSpec) -> dict[str, Factor]:
    names = (str(term.factor) for term in spec.random if not term.averaged_within)
    return {name: design.factor(name) for name in names}


def _without(spec: ModelSpec, *factors: str) -> ModelSpec:
    gone = (term for term in spec.terms if {term.factor, term.averaged_within} & set(factors))
    return spec.without(*(term.name for term in gone))


def _coincide(first: Factor, second: Factor) -> bool:
    return first.is_constant(second.level) and second.is_constant(first.level)


def _thinnest_factor(design: Design, spec: ModelSpec) -> str | None:
    """The factor with the fewest ratings a level, if that is under two on average."""
    factors = _factors(design, spec)
    levels = {name: np.count_nonzero(np.bincount(x.level)) for name, x in factors.items()}
    thin = [name for name in levels if len(design.item) < 2 * levels[name]]
    return max(thin, key=levels.__getitem__, default=None)


def _thin_factor_note(name: str) -> Finding:
    if name not in _WORDS:
        return _unidentified_note(name)
    return _about(
        name,
        "few_second_ratings",
        "Too few {level}s have more than one rating to tell real differences between {level}s "
        "from noise. {Level}s have their raw statistics, but no latent values.",
    )


def _unidentified_note(name: str) -> Finding:
    return note(
        "unidentified_factor",
        "The model has no effect for {factor}, because this design can't tell it from the other "
        "effects or from noise.",
        factor=phrase("a rater's own view of an item")
        if name == "pair"
        else phrase("{column:name}", column=name),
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
    word = _WORDS[name]
    return {"level": phrase(word), "Level": phrase(word.capitalize())}


def _paired_off(design: Design) -> bool:
    levels = np.count_nonzero(design.item_counts), np.count_nonzero(design.participant_counts)
    return design.pairs.nnz == min(levels)
