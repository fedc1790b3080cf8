"""The methods paragraph of a questionnaire's scores."""

from collections.abc import Iterator
from importlib.metadata import version

import numpy as np
import pandas as pd

from ...analysis.questionnaire.result import Scores
from ...analysis.questionnaire.screening import NOUNS
from ...analysis.questionnaire.styles import MARKED
from ...analysis.screening.exclusion import Exclusions
from ...data.questionnaire.coding import span_text
from ...words import counted, listed, signed
from ..screening import screening_methods
from .overviews import clearest, with_interval

PAPER = "“A solution to the pervasive problem of response bias in self-reports”"
MOST_QUOTED = 8  # differences or coefficients


def methods_paragraph(scores: Scores, exclusions: Exclusions) -> str:
    parts = (_data, _model, _scores, _groups, _predictors, _reservations, _styles)
    sentences = [sentence for part in parts for sentence in part(scores)]
    return " ".join([screening_methods(exclusions, *NOUNS), *sentences])


def _data(scores: Scores) -> Iterator[str]:
    key, scales = scores.responses.key, scores.responses.response_scales
    given = f"{len(scales[0].labels)} response categories"
    if len(scales) > 1:
        given = f"{len(scales)} response scales ({'; '.join(map(span_text, scales))})"
    people = counted(int(np.count_nonzero(scores.persons["N"])), "respondent")
    yield (
        f"We scored the answers of {people} to {len(key.items)} items ({sum(key.item_reversed)} "
        f"reversed) in {counted(len(key.scales), 'scale')}, given on {given}, in likertnorms "
        f"{version('likertnorms')}."
    )


def _model(scores: Scores) -> Iterator[str]:
    plain, people = scores.plain, np.count_nonzero(scores.persons["N"])
    yield f"We used {'the' if plain else 'an extension of the'} ordinal-probit model of {PAPER}."
    thresholds = "their own ordered thresholds"
    thresholds += " for each response scale" if len(scores.responses.response_scales) > 1 else ""
    if scores.symmetric:
        thresholds += ", held symmetric where no scale had both plain and reversed items"
    yield f"Each respondent had a latent mean per scale, a latent SD (σ) and {thresholds}."
    if not plain:
        yield "Each item had a difficulty and a loading, partly pooled across items."
    if scores.anchored:
        yield "The items' and the population's parameters were held at those of earlier results."
        return
    fitted = scores.n_fitted
    some = f" from {fitted:,} of the respondents" if fitted < people else ""
    yield (
        "Respondents' parameters were multivariate normal in the population, which we "
        f"estimated{some} by marginal maximum likelihood, with importance sampling and weak priors."
    )
    if plain:
        yield "Traits are in widths of each respondent's central category, and in units of their σ."
    elif scores.unit_known:
        yield (
            f"Traits are in units of σ^γ, where the items' differences gave γ = "
            f"{signed(scores.unit_exponent)} (SE {scores.unit_exponent_se:.2f})."
        )
    else:
        yield (
            "The items differed too little to show whether traits are best measured in widths of a "
            "respondent's central category or in units of their σ, so intervals span both."
        )


def _scores(scores: Scores) -> Iterator[str]:
    own = "" if scores.plain else " given that scale's answers and the respondent's style"
    yield f"Scores are posterior means{own}, and their standard errors posterior SDs."
    if reliability := _range(scores.reliability):
        yield f"Their marginal reliability was {reliability}."
    table = scores.scale_table
    alpha, omega = _range(table["alpha"]), _range(table["omega"])
    classical = f", and had Cronbach's α of {alpha} and McDonald's ω of {omega}" if omega else ""
    yield f"Sum scores were prorated for missing answers{classical}."
    if len(scores.correlations):
        yield "Correlations between traits are the population's estimates."
    intervals = f"Intervals are {scores.settings.level * 100:g}% Wald intervals"
    if scores.group_differences is not None or scores.coefficients is not None:
        intervals += (
            " or, for comparisons, t intervals with a correction for unequal variances (HC2). "
            "Adjusted p values are Benjamini and Hochberg's"
        )
    yield f"{intervals}."


def _groups(scores: Scores) -> Iterator[str]:
    group, table = scores.responses.answers.group, scores.group_differences
    if group is None or table is None:
        return
    answered = group[scores.persons["N"] > 0]
    sizes = [f"{name}: {n:,}" for name, n in answered.value_counts(sort=False).items()]
    how = (
        "latent scores" if scores.plain or scores.anchored else "traits and style, inside the model"
    )
    yield f"We compared the groups of '{group.name}' ({listed(sizes, 15)}) in their {how}."
    if n := int(answered.isna().sum()):
        yield f"The comparison left out {counted(n, 'respondent')} in none of them."
    rows = clearest(table, MOST_QUOTED)
    what = rows["scale"] + ", " + rows["second"].astype(str) + " less " + rows["first"].astype(str)
    yield _quoted("differences in within-group SDs (d)", len(table), what, rows, "d")


def _predictors(scores: Scores) -> Iterator[str]:
    if (table := scores.coefficients) is None:
        return
    names = listed([f"'{name}'" for name in scores.responses.predictors], 20)
    where = "" if scores.plain or scores.anchored else ", inside the model"
    yield f"We regressed the traits on {names}{where}."
    rows = clearest(table, MOST_QUOTED)
    what = rows["scale"] + " on " + rows["term"]
    yield _quoted("standardised coefficients", len(table), what, rows, "beta")


def _reservations(scores: Scores) -> Iterator[str]:
    """Who the comparisons leave out, and what they hold equal."""
    codes = ("small_groups", "incomplete_predictors", "adjusted", "unlinked_groups")
    yield from (note.text for note in scores.notes if note.code in codes)


def _quoted(noun: str, total: int, what: pd.Series, rows: pd.DataFrame, column: str) -> str:
    each = zip(what, with_interval(rows, column), rows[f"sum_{column}"], strict=True)
    cases = [f"{name}, {ours} (sum scores: {signed(sums)})" for name, ours, sums in each if ours]
    if not cases:
        return f"Too few people answered for {noun} to be estimated."
    which = f"The {len(rows)} clearest of the {total:,}" if len(rows) < total else "The"
    return f"{which} {noun} were: {'; '.join(cases)}."


def _styles(scores: Scores) -> Iterator[str]:
    yield (
        "Response styles were named by likertnorms's own rule, from each respondent's thresholds "
        "and σ: odds of a midpoint answer, or of one side of the scale against the other, at least "
        f"{MARKED['midpoint']:g} times the average respondent's, or {MARKED['extreme']:g} times "
        "for an extreme answer."
    )


def _range(values: pd.Series) -> str:
    """Such as '0.71 to 0.88', or empty if there are none."""
    ends = dict.fromkeys(signed(x) for x in (values.min(), values.max()) if pd.notna(x))
    return " to ".join(ends)
