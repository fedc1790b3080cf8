"""What a reader of questionnaire scores should know: about single people, and about the whole."""

from collections.abc import Iterator, Sequence

import pandas as pd

from ...arrays import Ints
from ...data.questionnaire.key import Key
from ...findings import Finding, Phrase, caution, note, phrase
from ...models.normal import critical_value
from ...models.questionnaire.fit import QuestionnaireFit, set_aside
from .calibration import Calibration
from .conclusions import clauses
from .groups import unit_dependent
from .persons import NO_ANSWERS, ODD, ONE_ANSWER, PREDICTED
from .units import Unit

OVERSTATED = note(
    "overstated",
    "Correlations between people's latent scores overstate those between the traits, since each "
    "score borrows from the others. Report the population's correlations.",
)
MISSTATED = note(
    "overstated",
    "Correlations between people's latent scores understate those between the traits, since each "
    "score has some error, and those between pooled scores overstate them. Report the "
    "population's correlations.",
)
UNIT = note(
    "unit",
    "The unit is an assumption. The model's paper measures each person in widths of their own "
    "middle response. The other unit is σ: how much their answers vary within a scale. This "
    "model can't tell which is right, so report both.",
)


def sample_notes(category: Ints, fit: QuestionnaireFit, unused: Sequence[str]) -> Iterator[Finding]:
    """What the fit left out."""
    if unused:
        yield note(
            "rare_categories",
            "Hardly anyone chose {unused:list or}, so the model pools any such answers "
            "with the nearest response, and has no threshold between the two.",
            unused=unused,
        )
    if not fit.estimate:
        yield note(
            "anchored",
            "These people were scored against the earlier results, with no new fit. The "
            "population, the items' difficulties and loadings, the reliabilities and the latent "
            "correlations are the earlier ones.",
        )
        return
    if straightlining := int(set_aside(fit.layout, category).sum()):
        yield note(
            "straightliners_set_aside",
            "The population was fitted without {n:count person/people} who gave "
            "the same answer to every item, plain or reversed. They are scored and flagged.",
            n=straightlining,
        )
    if fit.estimate.n_persons < (usable := (category >= 0).any(axis=1).sum() - straightlining):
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
    calibration: Calibration,
    level: float,
) -> Iterator[Finding]:
    answered = int((persons["N"] > 0).sum()) if fit.estimate else calibration.n_fitted
    symmetric = [one.symmetric for one in fit.layout.response_scales]
    if any(symmetric) and not all(symmetric):
        places = fit.layout.scale[[symmetric[n] for n in fit.layout.response_scale]]
        yield caution(
            "symmetric_thresholds",
            "No scale on the response scale of {scales:list} has both plain and reversed items. "
            "So a lean to its left or right can't be told from the traits, and stays in "
            "their scores.",
            scales=[name for j, name in enumerate(key.scales) if j in places],
        )
    elif all(symmetric):
        yield caution(
            "symmetric_thresholds",
            "No scale has both plain and reversed items, so a lean to the left or right of the "
            "response scale can't be told from the traits, and stays in the scores. Thresholds are "
            "symmetric: only midpoint and extreme styles are removed.",
        )
    if shortfalls := list(_shortfalls(key, fit, answered, calibration.reliability)):
        yield caution(
            "little_information",
            "There is little here to separate style from trait: {shortfalls}. "
            "Run the recovery simulation before relying on the scores.",
            shortfalls=clauses(shortfalls),
        )
    yield from _flag_notes(persons["flags"])
    if len(unsure := correlations[correlations["depends_on_unit"]]):
        case = "{first} with {second}"
        case += "" if fit.own_prior else " ({latent:signed} or {latent_sigma:signed})"
        rows = unsure[["first", "second", "latent", "latent_sigma"]].to_dict("records")
        yield caution(
            "correlations_depend_on_unit",
            "What you conclude about {n:count correlation} depends on the unit, "
            "the paper's or σ: {cases:list 3}.",
            n=len(rows),
            cases=[phrase(case, **row) for row in rows],
        )
    if groups is not None and not fit.own_prior and (scales := unit_dependent(groups)):
        yield caution(
            "differences_depend_on_unit",
            "Whether the groups differ on {scales:list} depends on the unit, the paper's or σ.",
            scales=scales,
        )
    if len(correlations):
        yield MISSTATED if fit.own_prior else OVERSTATED
    yield _unit_note(calibration.unit, level)


def _unit_note(unit: Unit, level: float) -> Finding:
    if unit.se is None:
        return UNIT
    units = (
        " An exponent of 0 measures each person in widths of their own middle response, as the "
        "model's paper does. One of 1 measures them in σ: how much their answers vary within a "
        "scale."
    )
    if unit.known:
        margin = critical_value(level) * unit.se
        return note(
            "unit",
            "The items' differences show the unit: its exponent is {value:signed} "
            "[{lower:signed}, {upper:signed}]." + units,
            value=unit.exponent,
            lower=unit.exponent - margin,
            upper=unit.exponent + margin,
        )
    return note(
        "unit",
        "These answers can't show the unit, as the people are too few, or they or the items too "
        "alike. So each interval for a correlation or difference spans both units, and the scores "
        "use a best guess of {value:signed} for its exponent." + units,
        value=unit.exponent,
    )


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
    if not all(one.symmetric for one in fit.layout.response_scales) and rarer < max(
        3, len(key.items) / 10
    ):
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
        PREDICTED: "skipped a whole scale (its pooled score is predicted from the others)",
    }
    found = [
        phrase("{n:count person/people} " + meaning, n=n)
        for flag, meaning in meanings.items()
        if (n := int(flags.str.contains(flag, regex=False).sum()))
    ]
    if found:
        yield note("participant_flags", "In the column 'flags': {found}.", found=clauses(found))
