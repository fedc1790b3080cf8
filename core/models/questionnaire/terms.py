"""The questionnaire models, as lists of terms."""

from ..spec import INTERCEPT, Effect, ModelSpec, Term

# A participant has a mean on each scale, their own σ and their own thresholds.
PARTICIPANT = Term(
    "participant", "participant", (INTERCEPT, Effect(None, "log scale"), Effect(None, "log width"))
)
DIFFICULTY = Term("difficulty", "item")
LOADING = Term("loading", "item", (Effect(None, "gain"),))
# The exponents γ and κ, by which differences between items and between traits grow with σ
UNIT = Term("unit", None, (Effect("log sigma", "gain"),))

PAPER = ModelSpec((PARTICIPANT,))
WITH_ITEMS = PAPER.with_terms(DIFFICULTY, LOADING, UNIT)


def covariates(predictors: list[str]) -> Term:
    """Groups and predictors move the mean of everything that differs between participants."""
    effects = (Effect(name, part.acts_on) for name in predictors for part in PARTICIPANT.effects)
    return Term("covariates", None, tuple(effects))
