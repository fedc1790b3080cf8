"""What a reader of questionnaire scores should know: about single people, and about the whole."""

from collections.abc import Iterator, Sequence

import pandas as pd

from ...arrays import Ints
from ...data.questionnaire.key import Key
from ...findings import Finding, uncoded
from ...models.questionnaire.fit import QuestionnaireFit, set_aside
from ...words import counted, listed, signed
from ..norms.item_flags import flag_text
from .groups import unit_dependent

NO_ANSWERS = "no answers"
ONE_ANSWER = "one answer throughout"
ODD = "odd pattern, so scores are rough"
PREDICTED = "predicted from other scales"
FEWEST_EFFECTIVE_DRAWS = 20

OVERSTATED = (
    "Correlations between people's latent scores overstate those between the traits, since each "
    "score borrows from the others. Report the population's correlations."
)
UNIT = (
    "The unit is an assumption. The model's paper measures each person in widths of their own "
    "middle response. The other unit is σ: how much their answers vary within a scale. Ratings "
    "can't tell which is right, so report both."
)


def person_flags(counts: Ints, fit: QuestionnaireFit, scales: Sequence[str]) -> pd.Series:
    """Empty, or the reasons to look twice at a person's scores."""
    by_category, by_scale = counts.sum(axis=(1, 2)), counts.sum(axis=(2, 3))
    n = by_category.sum(axis=1)
    reasons = {
        NO_ANSWERS: n == 0,
        ONE_ANSWER: (n > 1) & (by_category.max(axis=1) == n),
        ODD: fit.persons.effective_draws < FEWEST_EFFECTIVE_DRAWS,
    }
    for scale, answers in zip(scales, by_scale.T, strict=True):
        reasons[f"{scale} {PREDICTED}"] = (answers == 0) & (n > 0)
    return flag_text(reasons)


def sample_notes(counts: Ints, fit: QuestionnaireFit, unused: Sequence[str]) -> Iterator[Finding]:
    """What the fit left out."""
    if unused:
        yield uncoded(
            f"Hardly anyone chose {listed(unused, last='or')}, so the model pools any such answers "
            "with the nearest response, and has no threshold between the two."
        )
    if ignoring := int(set_aside(counts).sum()):
        yield uncoded(
            f"The population was fitted without {counted(ignoring, 'person', 'people')} who gave "
            "the same answer to every item, plain or reversed. They are scored and flagged."
        )
    if fit.estimate.n_persons < (usable := counts.any(axis=(1, 2, 3)).sum() - ignoring):
        yield uncoded(
            f"The population was fitted to a random {fit.estimate.n_persons:,} of the "
            f"{usable:,} people, and its intervals are for that many. Everyone was scored."
        )


def score_notes(
    key: Key,
    fit: QuestionnaireFit,
    persons: pd.DataFrame,
    correlations: pd.DataFrame,
    groups: pd.DataFrame | None,
    reliability: pd.Series,
) -> Iterator[Finding]:
    answered = int((persons["N"] > 0).sum())
    if fit.model.symmetric:
        yield uncoded(
            "No scale has both plain and reversed items, so a lean to the left or right of the "
            "response scale can't be told from the traits, and stays in the scores. Thresholds are "
            "symmetric: only midpoint and extreme styles are removed.",
            caution=True,
        )
    if shortfalls := list(_shortfalls(key, fit, answered, reliability)):
        yield uncoded(
            f"There is little here to separate style from trait: {'; '.join(shortfalls)}. "
            "Run the recovery simulation before relying on the scores.",
            caution=True,
        )
    yield from _flag_notes(persons["flags"])
    if len(unsure := correlations[correlations["depends_on_unit"]]):
        cases = [
            f"{row.first} with {row.second} ({signed(row.latent)} or {signed(row.latent_sigma)})"
            for row in unsure.itertuples()
        ]
        yield uncoded(
            f"What you conclude about {counted(len(cases), 'correlation')} depends on the unit, "
            f"the paper's or σ: {listed(cases, most=3)}.",
            caution=True,
        )
    if groups is not None and (scales := unit_dependent(groups)):
        text = (
            f"Whether the groups differ on {listed(scales)} depends on the unit, the paper's or σ."
        )
        yield uncoded(text, caution=True)
    if len(correlations):
        yield uncoded(OVERSTATED)
    yield uncoded(UNIT)


def _shortfalls(
    key: Key, fit: QuestionnaireFit, answered: int, reliability: pd.Series
) -> Iterator[str]:
    if len(key.scales) < 3:
        yield f"only {counted(len(key.scales), 'scale')} (the model was made for three or more)"
    if len(key.items) < 15:
        yield f"only {len(key.items)} items"
    if short := [name for name in key.scales if key.item_scales.count(name) < 3]:
        yield f"fewer than three items in {listed(short)}"
    rarer = min(sum(key.item_reversed), len(key.items) - sum(key.item_reversed))
    if not fit.model.symmetric and rarer < max(3, len(key.items) / 10):
        yield f"only {counted(rarer, 'item')} keyed against the rest"
    if answered < 100:
        yield f"only {answered} people"
    if len(weak := reliability[reliability < 0.5]):
        yield f"a reliability under 0.5 for {listed(list(weak.index))}"


def _flag_notes(flags: pd.Series) -> Iterator[Finding]:
    meanings = {
        NO_ANSWERS: "gave no answers (no scores)",
        ONE_ANSWER: "gave one answer throughout (their scores say little)",
        ODD: "answered in a very odd pattern (their scores are rough)",
        PREDICTED: "skipped a whole scale (its latent score is predicted from the others)",
    }
    numbers = {text: flags.str.contains(flag, regex=False).sum() for flag, text in meanings.items()}
    if found := [f"{counted(n, 'person', 'people')} {text}" for text, n in numbers.items() if n]:
        yield uncoded(f"In the column 'flags': {'; '.join(found)}.")
