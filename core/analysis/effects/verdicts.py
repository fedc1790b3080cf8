"""The results in words."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ...findings import Phrase, Remedy, phrase
from ...settings.effects import EffectsSettings
from ...settings.effects_formula import Product, label
from ...words import signed
from ..verdict import Verdict, verdict
from .fitting import SPREAD_LEVEL, FittedModel
from .inference import Test

MOST_TOLD = 4  # contrasts in one verdict
DISAGREEMENT = 4  # how many times one scale's p must be the other's, for them to disagree
FEW_LEVELS = 6


@dataclass(frozen=True, kw_only=True, repr=False)
class Tables:
    """A fit, and the tables that the verdicts are drawn from."""

    settings: EffectsSettings
    fit: FittedModel
    tests: pd.DataFrame
    conditions: pd.DataFrame
    contrasts: pd.DataFrame


def p_value(p: float) -> Phrase:
    """As a paper gives it: p = .032, or p < .001."""
    if not 0.001 <= p <= 0.999:
        return phrase("p < .001" if p < 0.001 else "p > .999")
    return phrase("p = .{thousandths:03}", thousandths=round(1000 * p))


def statistic(test: Any) -> Phrase:
    """A row of the tests, with Wald's χ² where no variance had to be estimated."""
    fields = {"df": int(test.df), "p": p_value(test.p)}
    if np.isnan(test.df_error):
        return phrase("χ²({df}) = {value:.2f}, {p}", value=test.F * test.df, **fields)
    return phrase("F({df}, {error:.1f}) = {F:.2f}, {p}", error=test.df_error, F=test.F, **fields)


def effect_verdicts(effects: Tables) -> Iterator[Verdict]:
    alpha, terms = 1 - effects.settings.level, effects.fit.model.formula.fixed
    tests = dict(zip(terms, effects.tests.itertuples(), strict=True))
    clear = [term for term in terms if tests[term].p < alpha]
    for term, test in tests.items():
        names, is_clear = [x.label for x in term], term in clear
        if len(term) == 1:
            headline = (
                "{names:names} moves" if is_clear else "No clear sign that {names:names} moves"
            )
            headline += " the ratings."
        else:
            headline = (
                "{names:names} interact."
                if is_clear
                else "No clear sign that {names:names} interact."
            )
        above = [label(other) for other in clear if set(term) < set(other)]
        told = _contrasts(effects, term, is_clear)
        yield verdict(
            label(term),
            "effect" if is_clear else "no_clear_effect",
            "good" if is_clear else "info",
            headline,
            "{test}.",
            " ".join("{told[" + str(n) + "]}" for n in range(len(told))),
            "That is an average, qualified by {above:names}." if above else "",
            names=names,
            test=statistic(test),
            told=told,
            above=above,
        )
    for term, test in tests.items():
        if len(term) > 1:
            yield from _scales_disagree(term, test.raw_p, test.p, alpha)


def _contrasts(effects: Tables, term: Product, is_clear: bool) -> list[Phrase]:
    """A main effect's contrasts, or a two-way interaction's simple effects, if they are few."""
    variables, table = effects.fit.model.variables, effects.contrasts
    # A number's slope, or the category with fewest levels, is told within the other's levels.
    own, *others = sorted(term, key=lambda x: len(variables.levels.get(x, ())))
    if others and not (is_clear and len(others) == 1 and others[0] in variables.levels):
        return []
    cells = range(len(variables.levels[others[0]])) if others else [0]
    within = [variables.cell_name(tuple(others), cell) for cell in cells]
    rows = table[(table["term"] == own.label) & table["within"].isin(within)]
    if len(rows) > MOST_TOLD:
        n = int(np.sum(rows["p_adjusted"] < 1 - effects.settings.level))
        template = "Of its {total:,} contrasts, {n:,} {n:was/were} significant after adjustment."
        return [phrase(template, total=len(rows), n=n)]
    return [_contrast(row, effects.settings.level, len(rows) > 1) for row in rows.itertuples()]


def _contrast(row: Any, level: float, adjusted: bool) -> Phrase:
    """The higher category comes first, so that the difference is positive."""
    ends, value, first, second = [row.lower, row.upper], row.estimate, row.first, row.second
    if first and value < 0:
        ends, value, first, second = [-row.upper, -row.lower], -value, second, first
    digits = int(np.clip(1 - np.floor(np.log10((ends[1] - ends[0]) / 2)), 2, 8))
    numbers = [signed(x, digits) for x in (value, *ends)]
    template = "{first:name} was {x[0]} above {second:name} on the latent scale"
    if not first:
        template = "The latent mean changed by {x[0]} for each unit of {term:name}"
    template += " where {within}" if row.within else ""
    template += " ({level:g}% CI {x[1]} to {x[2]}" + ("; adjusted {p})." if adjusted else ").")
    return phrase(
        template,
        first=first,
        second=second,
        term=row.term,
        within=row.within,
        x=numbers,
        level=100 * level,
        p=p_value(row.p_adjusted),
    )


def _scales_disagree(term: Product, raw: float, latent: float, alpha: float) -> Iterator[Verdict]:
    fields = {"term": label(term), "raw": p_value(raw), "latent": p_value(latent)}
    if raw < alpha <= latent and DISAGREEMENT * raw < latent:
        yield verdict(
            "Raw means",
            "raw_interaction_only",
            "caution",
            "Raw means show the interaction {term:name}, but the latent scale doesn't.",
            "An analysis of the raw ratings gives {raw}, and the model {latent}. Near the ends of "
            "the scale, or where its steps are uneven, the same effect moves raw means less, which "
            "looks like an interaction.",
            **fields,
        )
    elif latent < alpha <= raw and DISAGREEMENT * latent < raw:
        yield verdict(
            "Raw means",
            "latent_interaction_only",
            "info",
            "The interaction {term:name} shows on the latent scale, but not in raw means.",
            "An analysis of the raw ratings gives {raw}, and the model {latent}. The ends of the "
            "scale can hide an interaction, since they squeeze the raw means together.",
            **fields,
        )


def model_verdicts(effects: Tables) -> Iterator[Verdict]:
    fit = effects.fit
    if fit.spread_test:
        yield _spread(effects, fit.spread_test)
    elif effects.settings.spread == "unequal" or (
        effects.settings.spread == "auto" and fit.model.categories and not effects.settings.plain
    ):
        yield verdict(
            "Spread",
            "spread_unchecked",
            "caution" if effects.settings.spread == "unequal" else "info",
            "The conditions are taken to be equal in spread, which couldn't be checked.",
            "That takes three different responses in each, and a fair number of ratings.",
        )
    if fit.given_up:
        yield verdict(
            "Random effects",
            "simplified",
            "info" if any(len(x.terms) > 1 for x in fit.model.formula.random) else "caution",
            "The model has fewer random effects than the design calls for.",
            "These ratings are too few to tell all of {formula} from noise. If the effects that "
            "were left out do differ, the p values may be too small.",
            formula=str(fit.given_up),
        )
    if fit.is_noiseless:
        yield verdict(
            "Random effects",
            "little_noise",
            "caution",
            "The ratings leave almost no noise beside the differences between raters or items.",
            "The approximation that this model uses is poor there, and tends to stretch the latent "
            "scale. Rely on the effects' directions, and not on their sizes or p values.",
        )
    groups = fit.model.random
    if singular := [x.part.name for x in groups if fit.random[x.name].singular]:
        yield verdict(
            "Random effects",
            "singular_fit",
            "info",
            "The fit is singular for {factors:names}, which is an answer and not a failure.",
            "Some effect, or some mix of them, differs there no more than chance would make it, so "
            "its SD is estimated as zero. The tests stand, but don't interpret the correlations.",
            factors=list(dict.fromkeys(singular)),
        )
    sizes = {x.part.name: fit.model.variables.factor(x.part.factor).n_levels for x in groups}
    for name, n in sizes.items():
        if n < FEW_LEVELS:
            yield verdict(
                "Random effects",
                "few_levels",
                "caution",
                "{factor:name} has only {n} levels.",
                "So few say little about how much they differ, and the tests are rough.",
                factor=name,
                n=n,
            )


def _spread(effects: Tables, test: Test) -> Verdict:
    if effects.fit.model.spread:
        sds = effects.conditions["latent_SD"]
        return verdict(
            "Spread",
            "unequal_spread",
            "info",
            "The conditions differ in spread, and the model allows for it."
            if test.p < SPREAD_LEVEL
            else "The model lets the conditions differ in spread.",
            "The widest has {ratio:.2f} times the latent SD of the narrowest; {test}.",
            ratio=sds.max() / sds.min(),
            test=statistic(test),
        )
    if test.p >= SPREAD_LEVEL:
        headline = "No clear sign that the conditions differ in spread."
        grounds = "{test}. It takes p < {level} to change the model."
        fields = {"test": statistic(test), "level": SPREAD_LEVEL}
        return verdict("Spread", "equal_spread", "info", headline, grounds, **fields)
    found = verdict(
        "Spread",
        "spread_ignored",
        "caution",
        "The conditions differ in spread, which the formula doesn't allow for.",
        "{test}. A difference in spread can pass for one in the mean. Set {option.spread} to "
        "'unequal' to allow for it.",
        test=statistic(test),
    )
    return replace(found, remedies=(Remedy("Allow unequal spread", {"spread": "unequal"}),))
