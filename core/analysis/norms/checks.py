"""Does the model describe these ratings? Five checks, each with a verdict in words."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ...data.layout.headings import rename_clashes
from ...findings import Phrase, phrase
from ...settings import Settings
from ..verdict import Verdict, verdict
from .predictive import (
    Discrepancy,
    Misfit,
    Pattern,
    Responses,
    pattern,
    replicate,
    responses,
    without_repeats,
)
from .result import Norms

# The smallest misfit of each kind that is worth a warning.
MISPLACED = 0.02  # of the ratings
SD_TREND = 0.05  # of the typical raw SD
SD_SCATTER = 1.1  # times the scatter that the model implies
MANY = 0.05  # of the items or raters
_ITEMS_OWN_SPREAD = ("unequal-variance", "item-thresholds")
_PARTICIPANTS_OWN_SPREAD = ("unequal-variance", "person-thresholds")
_CAUSES = {
    "item": ("An erratic item may be ambiguous.", "The unequal-variance model allows for this."),
    "rater": (
        "Such raters may be careless, or may just use the scale in their own way.",
        "The person-thresholds and unequal-variance models allow for this.",
    ),
}


@dataclass(frozen=True, kw_only=True, repr=False)
class Checks:
    norms: Norms
    responses: Responses
    pattern: Pattern | None  # None with too few items, or two categories
    items: Misfit
    participants: Misfit

    def __repr__(self) -> str:
        return "\n".join(f"{v.topic} ({v.kind}): {v.headline}" for v in self.verdicts)

    @property
    def verdicts(self) -> list[Verdict]:
        settings = self.norms.settings
        return [
            _overall(self.responses, settings),
            _along(self.responses.along),
            _pattern(self.pattern, settings),
            _levels(self.items, "item", settings.model in _ITEMS_OWN_SPREAD),
            _levels(self.participants, "rater", settings.model in _PARTICIPANTS_OWN_SPREAD),
        ]

    @property
    def table(self) -> pd.DataFrame:
        rows = [(v.topic, int(v.kind == "caution"), v.headline, v.detail) for v in self.verdicts]
        return pd.DataFrame(rows, columns=["check", "warning", "verdict", "grounds"])

    def worst_items(self, most: int | None = None) -> pd.DataFrame:
        """The worst-fitting items: by default all that fit poorly, and at least ten."""
        return _worst(self.norms.items, self.norms.ratings.items.shape[1], self.items, most)

    def worst_participants(self, most: int | None = None) -> pd.DataFrame:
        return _worst(self.norms.participants, 1, self.participants, most)


def check_model(norms: Norms) -> Checks:
    """Posterior predictive checks: compare the ratings with studies simulated from the fit.

    Parameters
    ----------
    norms : Norms
        What `fit_norms` returned. The same norms always give the same checks.

    Examples
    --------
    >>> from likertnorms.core import check_model, fit_norms
    >>> check_model(fit_norms("ratings.csv")).table.columns.tolist()
    ['check', 'warning', 'verdict', 'grounds']
    """
    checked = without_repeats(norms)
    replicates, design = replicate(checked), checked.fit.design
    return Checks(
        norms=norms,
        responses=responses(checked, replicates),
        pattern=pattern(checked, replicates),
        items=Misfit.of(design.item, design.item_counts, replicates.squares),
        participants=Misfit.of(design.participant, design.participant_counts, replicates.squares),
    )


def _worst(table: pd.DataFrame, n_names: int, misfit: Misfit, most: int | None) -> pd.DataFrame:
    fit = np.where(misfit.ratio > 1, "erratic", "too uniform")
    ours = {"scatter_ratio": misfit.ratio, "model_fit": np.where(misfit.poor, fit, "acceptable")}
    shown = rename_clashes(table[[*table.columns[:n_names], "N", "M", "SD"]], ours)
    return shown.assign(**ours).iloc[misfit.worst(most or max(10, misfit.poor.sum()))]


def _grounds(gap: Discrepancy) -> Phrase:
    return phrase(
        "{observed:.1%} of the ratings would have to change to match the model; chance alone gives "
        "about {chance:.1%}."
        + (" That is too little to matter." if gap.exceeds(0) and gap.excess <= MISPLACED else ""),
        observed=gap.observed,
        chance=gap.chance.mean(),
    )


def _overall(responses: Responses, settings: Settings) -> Verdict:
    say = partial(verdict, "Responses overall", "check_responses", gap=_grounds(responses.overall))
    if not responses.overall.exceeds(MISPLACED):
        return say("good", "The model predicts how often each response was given.", "{gap}")
    surplus = (responses.observed - responses.replicated.mean(axis=0)).sum(axis=0)
    worst = np.abs(surplus).argmax()
    advice = (
        "Try another link." if settings.thresholds == "flexible" else "Try flexible thresholds."
    )
    headline = "Raters chose {label:name} {more:more/less} often than the model predicts."
    return say(
        "caution", headline, "{gap}", advice, label=responses.labels[worst], more=surplus[worst] > 0
    )


def _along(gap: Discrepancy) -> Verdict:
    say = partial(verdict, "Responses along the scale", "check_along_scale", gap=_grounds(gap))
    if not gap.exceeds(MISPLACED):
        headline = "The model predicts the responses from the low end of the scale to the high."
        return say("good", headline, "{gap}")
    return say(
        "caution",
        "In parts of the scale, the responses differ from the model's predictions.",
        "{gap} Careless raters and differing styles of response both do this. Look at the flagged "
        "raters, and compare the models and links: if they give the same norms, the misfit does "
        "little harm.",
    )


def _pattern(pattern: Pattern | None, settings: Settings) -> Verdict:
    say = partial(verdict, "Mean–SD pattern", "check_mean_sd")
    if pattern is None:
        needs = "It needs three response categories, and ten items with two ratings or more."
        return say("info", "The mean–SD pattern can't be checked here.", needs)
    equal = settings.model not in _ITEMS_OWN_SPREAD
    advice = "The unequal-variance model gives each item its own latent SD." if equal else ""
    trend, scatter = pattern.trend, pattern.scatter
    say = partial(say, observed=trend.observed, chance=trend.chance.mean())
    grounds = (
        "The raw SDs lie {observed:.0%} from the curve that the model implies; chance alone gives "
        "about {chance:.0%}."
    )
    if trend.exceeds(SD_TREND):
        headline = "The model doesn't reproduce the way that raw SDs change with raw means."
        return say("caution", headline, grounds, advice)
    # Where items' SDs are fitted, their scatter is an estimate, so it can't test the model.
    ratio = scatter.observed / max(scatter.chance.mean(), 1e-9)
    if equal and scatter.exceeds(0) and ratio > SD_SCATTER:
        headline = "Raters agree more on some items than on others, which this model leaves out."
        grounds = (
            "The raw SDs follow the implied curve, but scatter {ratio:.1f} times as widely around "
            "it as they should."
        )
        return say("caution", headline, grounds, advice, ratio=ratio)
    return say("good", "The model reproduces the raw mean–SD pattern.", grounds)


def _levels(misfit: Misfit, noun: str, modelled: bool) -> Verdict:
    """How the items, or the raters, fit. `modelled` says that each has a spread of its own."""
    poor, n = int(misfit.poor.sum()), int(np.count_nonzero(misfit.n))
    say = partial(verdict, f"{noun.capitalize()}s", f"check_{noun}s", noun=phrase(noun))
    if not poor:
        detail = "No {noun}'s ratings are clearly more erratic, or more uniform, than predicted."
        return say("good", "No {noun} fits poorly.", detail)
    erratic = int(np.sum(misfit.poor & (misfit.ratio > 1)))
    counts = {"more erratic for {k:,} ": erratic, "more uniform for {k:,} ": poor - erratic}
    cause, advice = _CAUSES[noun]
    return say(
        "caution" if poor > max(MANY * n, 1) else "info",
        "{poor:,} of {n:,} {noun}{n:/s} {poor:fits/fit} poorly.",
        "Compared with the model's predictions, the ratings are {kinds:list}.",
        cause,
        "" if modelled else advice,
        poor=poor,
        n=n,
        kinds=[phrase(words + noun + "{k:/s}", k=k) for words, k in counts.items() if k],
    )
