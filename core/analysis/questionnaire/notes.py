"""What a reader of questionnaire scores should know: about single people, and about the whole."""

from collections.abc import Iterator, Sequence
from functools import reduce

import pandas as pd

from ...arrays import Ints
from ...data.questionnaire.key import Key
from ...findings import Finding, Phrase, caution, note, phrase
from ...models.questionnaire.fit import QuestionnaireFit, set_aside
from ..norms.item_flags import flag_text
from .groups import unit_dependent

NO_ANSWERS = "no answers"
ONE_ANSWER = "one answer throughout"
ODD = "odd pattern, so scores are rough"
PREDICTED = "predicted from other scales"
FEWEST_EFFECTIVE_DRAWS = 20

OVERSTATED = note(
    "overstated",
    "Correlations between people's latent scores overstate those between the traits, since each "
    "score borrows from the others. Report the population's correlations.",
)
UNIT = note(
    "unit",
    "The unit is an assumption. The model's paper measures each person in widths of their own "
    "middle response. The other unit is σ: how much their answers vary within a scale. Ratings "
    "can't tell which is right, so report both.",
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
        yield note(
            "rare_categories",
            "Hardly anyone chose {unused:list or}, so the model pools any such answers "
            "with the nearest response, and has no threshold between the two.",
            unused=unused,
        )
    if straightlining := int(set_aside(counts).sum()):
        yield note(
            "straightliners_set_aside",
            "The population was fitted without {n:count person/people} who gave "
            "the same answer to every item, plain or reversed. They are scored and flagged.",
            n=straightlining,
        )
    if fit.estimate.n_persons < (usable := counts.any(axis=(1, 2, 3)).sum() - straightlining):
        yield note(
            "population_sampled",
            "The population was fitted to a random {n:,} of the {usable:,} people, and its "
            "intervals are for that many. Everyone was scored.",
            n=fit.estimate.n_persons,
            usable=int(usable),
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
        yield caution(
            "symmetric_thresholds",
            "No scale has both plain and reversed items, so a lean to the left or right of the "
            "response scale can't be told from the traits, and stays in the scores. Thresholds are "
            "symmetric: only midpoint and extreme styles are removed.",
        )
    if shortfalls := list(_shortfalls(key, fit, answered, reliability)):
        yield caution(
            "little_information",
            "There is little here to separate style from trait: {shortfalls}. "
            "Run the recovery simulation before relying on the scores.",
            shortfalls=_clauses(shortfalls),
        )
    yield from _flag_notes(persons["flags"])
    if len(unsure := correlations[correlations["depends_on_unit"]]):
        case = "{first} with {second} ({latent:signed} or {latent_sigma:signed})"
        rows = unsure[["first", "second", "latent", "latent_sigma"]].to_dict("records")
        yield caution(
            "correlations_depend_on_unit",
            "What you conclude about {n:count correlation} depends on the unit, "
            "the paper's or σ: {cases:list 3}.",
            n=len(rows),
            cases=[phrase(case, **row) for row in rows],
        )
    if groups is not None and (scales := unit_dependent(groups)):
        yield caution(
            "differences_depend_on_unit",
            "Whether the groups differ on {scales:list} depends on the unit, the paper's or σ.",
            scales=scales,
        )
    if len(correlations):
        yield OVERSTATED
    yield UNIT


def _clauses(clauses: Sequence[Phrase]) -> Phrase:
    """Joined by semicolons."""
    return reduce(lambda a, b: phrase("{a}; {b}", a=a, b=b), clauses)


def _shortfalls(
    key: Key, fit: QuestionnaireFit, answered: int, reliability: pd.Series
) -> Iterator[Phrase]:
    if (n := len(key.scales)) < 3:
        yield phrase("only {n:count scale} (the model was made for three or more)", n=n)
    if len(key.items) < 15:
        yield phrase("only {n} items", n=len(key.items))
    if short := [name for name in key.scales if key.item_scales.count(name) < 3]:
        yield phrase("fewer than three items in {scales:list}", scales=short)
    rarer = min(sum(key.item_reversed), len(key.items) - sum(key.item_reversed))
    if not fit.model.symmetric and rarer < max(3, len(key.items) / 10):
        yield phrase("only {n:count item} keyed against the rest", n=rarer)
    if answered < 100:
        yield phrase("only {n} people", n=answered)
    if len(weak := reliability[reliability < 0.5]):
        yield phrase("a reliability under 0.5 for {scales:list}", scales=list(weak.index))


def _flag_notes(flags: pd.Series) -> Iterator[Finding]:
    meanings = {
        NO_ANSWERS: "gave no answers (no scores)",
        ONE_ANSWER: "gave one answer throughout (their scores say little)",
        ODD: "answered in a very odd pattern (their scores are rough)",
        PREDICTED: "skipped a whole scale (its latent score is predicted from the others)",
    }
    found = [
        phrase("{n:count person/people} " + meaning, n=n)
        for flag, meaning in meanings.items()
        if (n := int(flags.str.contains(flag, regex=False).sum()))
    ]
    if found:
        yield note("participant_flags", "In the column 'flags': {found}.", found=_clauses(found))
