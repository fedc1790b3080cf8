"""Does the model describe these ratings? Five checks, each with a verdict in words."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.layout.headings import rename_clashes
from ...settings import Settings
from ...words import counted
from .predictive import Gap, Misfit, Pattern, Responses, pattern, replicate, responses
from .result import Norms
from .verdicts import Verdict

# The least that is worth a warning.
MISPLACED = 0.02  # of the ratings
SD_TREND = 0.05  # of the typical raw SD
SD_SCATTER = 1.1  # times the scatter that the model implies
MANY = 0.05  # of the items or raters


@dataclass(frozen=True, kw_only=True)
class Checks:
    norms: Norms
    responses: Responses
    pattern: Pattern | None  # None with too few items, or two categories
    items: Misfit
    participants: Misfit

    @property
    def verdicts(self) -> list[Verdict]:
        settings = self.norms.settings
        return [
            _overall(self.responses, settings),
            _along(self.responses.along),
            _pattern(self.pattern, settings),
            _levels(self.items, "item", settings.model != "unequal-variance"),
            _levels(self.participants, "rater", settings.model == "equal-variance"),
        ]

    @property
    def table(self) -> pd.DataFrame:
        rows = [(v.topic, int(v.kind == "caution"), v.headline, v.detail) for v in self.verdicts]
        return pd.DataFrame(rows, columns=["check", "warning", "verdict", "grounds"])

    def worst_items(self, most: int | None = None) -> pd.DataFrame:
        """By default all that fit poorly, and at least ten."""
        return _worst(self.norms.items, self.norms.ratings.items.shape[1], self.items, most)

    def worst_participants(self, most: int | None = None) -> pd.DataFrame:
        return _worst(self.norms.participants, 1, self.participants, most)


def check_model(norms: Norms) -> Checks:
    """Compare the ratings with studies simulated from the fit, always with the same seed."""
    replicates, design = replicate(norms), norms.fit.design
    return Checks(
        norms=norms,
        responses=responses(norms, replicates),
        pattern=pattern(norms, replicates),
        items=Misfit.of(design.item, design.item_counts, replicates.squares),
        participants=Misfit.of(design.participant, design.participant_counts, replicates.squares),
    )


def _worst(table: pd.DataFrame, n_names: int, misfit: Misfit, most: int | None) -> pd.DataFrame:
    fit = np.where(misfit.ratio > 1, "erratic", "too uniform")
    ours = {"scatter_ratio": misfit.ratio, "model_fit": np.where(misfit.poor, fit, "acceptable")}
    shown = rename_clashes(table[[*table.columns[:n_names], "N", "M", "SD"]], ours)
    return shown.assign(**ours).iloc[misfit.worst(most or max(10, misfit.poor.sum()))]


def _grounds(gap: Gap) -> str:
    return (
        f"{gap.observed:.1%} of the ratings would have to change to match the model; "
        f"chance alone gives about {gap.chance.mean():.1%}."
        + (" That is too little to matter." if gap.exceeds(0) and gap.excess <= MISPLACED else "")
    )


def _overall(responses: Responses, settings: Settings) -> Verdict:
    topic, gap = "Responses overall", responses.overall
    if not gap.exceeds(MISPLACED):
        headline = "The model predicts how often each response was given."
        return Verdict(topic, "good", headline, _grounds(gap))
    surplus = (responses.observed - responses.replicated.mean(axis=0)).sum(axis=0)
    worst = np.abs(surplus).argmax()
    often = "more" if surplus[worst] > 0 else "less"
    advice = "another link" if settings.thresholds == "flexible" else "flexible thresholds"
    return Verdict(
        topic,
        "caution",
        f"Raters chose '{responses.labels[worst]}' {often} often than the model predicts.",
        f"{_grounds(gap)} Try {advice}.",
    )


def _along(gap: Gap) -> Verdict:
    topic = "Responses along the scale"
    if not gap.exceeds(MISPLACED):
        headline = "The model predicts the responses from the low end of the scale to the high."
        return Verdict(topic, "good", headline, _grounds(gap))
    return Verdict(
        topic,
        "caution",
        "In parts of the scale, the responses differ from the model's predictions.",
        f"{_grounds(gap)} Careless raters and differing styles of response both do this. "
        "Look at the flagged raters, and compare the models and links: if they give the same "
        "norms, the misfit does little harm.",
    )


def _pattern(pattern: Pattern | None, settings: Settings) -> Verdict:
    topic = "Mean–SD pattern"
    if pattern is None:
        needs = "It needs three response categories, and ten items with two ratings or more."
        return Verdict(topic, "info", "The mean–SD pattern can't be checked here.", needs)
    equal = settings.model != "unequal-variance"
    advice = " The unequal-variance model gives each item its own latent SD." if equal else ""
    trend, scatter = pattern.trend, pattern.scatter
    grounds = (
        f"The raw SDs lie {trend.observed:.0%} from the curve that the model implies; "
        f"chance alone gives about {trend.chance.mean():.0%}."
    )
    if trend.exceeds(SD_TREND):
        headline = "The model doesn't reproduce the way that raw SDs change with raw means."
        return Verdict(topic, "caution", headline, grounds + advice)
    # Where items' SDs are fitted, how much they differ is an estimate and no prediction.
    if equal and scatter.exceeds(0) and scatter.observed > SD_SCATTER * scatter.chance.mean():
        return Verdict(
            topic,
            "caution",
            "Raters agree more on some items than on others, which this model leaves out.",
            f"The raw SDs follow the implied curve, but scatter "
            f"{scatter.observed / max(scatter.chance.mean(), 1e-9):.1f} times as widely around it "
            f"as they should.{advice}",
        )
    return Verdict(topic, "good", "The model reproduces the raw mean–SD pattern.", grounds)


def _levels(misfit: Misfit, noun: str, can_be_modelled: bool) -> Verdict:
    topic, poor, n = f"{noun.capitalize()}s", misfit.poor, int(np.count_nonzero(misfit.n))
    if not poor.any():
        detail = f"No {noun}'s ratings are clearly more erratic, or more uniform, than predicted."
        return Verdict(topic, "good", f"No {noun} fits poorly.", detail)
    erratic = int(np.sum(poor & (misfit.ratio > 1)))
    kinds = {"more erratic": erratic, "more uniform": int(poor.sum()) - erratic}
    found = " and ".join(f"{kind} for {counted(k, noun)}" for kind, k in kinds.items() if k)
    causes, model = {
        "item": ("An erratic item may be ambiguous.", "unequal-variance model allows"),
        "rater": (
            "Such raters may be careless, or may just use the scale in their own way.",
            "person-thresholds and unequal-variance models allow",
        ),
    }[noun]
    return Verdict(
        topic,
        "caution" if poor.sum() > max(MANY * n, 1) else "info",
        f"{poor.sum():,} of {counted(n, noun)} {'fits' if poor.sum() == 1 else 'fit'} poorly.",
        f"Compared with the model's predictions, the ratings are {found}. {causes}"
        + (f" The {model} for this." if can_be_modelled else ""),
    )
