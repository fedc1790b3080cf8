"""Reliability, planning and linking in words: the conclusion first, and then its grounds."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...words import counted
from .design_notes import count_lists
from .reliability import MOST_RATINGS
from .review import ReviewedNorms

Kind = Literal["good", "info", "caution"]


@dataclass(frozen=True)
class Verdict:
    topic: str
    kind: Kind
    headline: str
    detail: str = ""


def ratings_per_item(norms: ReviewedNorms) -> str:
    """'30', or '12 to 31 (median 28)'."""
    n = norms.fit.design.item_counts
    low, middle, high = np.percentile(n[n > 0], [0, 50, 100])
    return f"{low:,.0f}" if low == high else f"{low:,.0f} to {high:,.0f} (median {middle:,g})"


def coefficient(r: float) -> str:
    """Two decimals, unless they would round an imperfect reliability up to 1."""
    return f"{r:.2f}" if r < 0.995 else f"{min(r, 0.999):.3f}"


def screening_verdict(norms: ReviewedNorms) -> Verdict:
    screened = norms.screened
    flagged, excluded = int(screened.flagged.sum()), int(screened.excluded.sum())
    everyone = counted(screened.n_raters, "rater")
    if not flagged:
        judged = screened.evidence["agreement"].notna().sum() > screened.n_raters / 2
        detail = (
            "" if judged else "Most gave too few comparable ratings for agreement to be judged."
        )
        return Verdict("Screening", "good", f"No flags among {everyone}.", detail)
    headline = f"{flagged:,} of {everyone} {'is' if flagged == 1 else 'are'} flagged"
    if excluded:
        lost = counted(int(screened.log["ratings_removed"].sum()), "rating")
        detail = f"The norms were fitted without their {lost}."
        return Verdict("Screening", "info", f"{headline}, and {excluded:,} excluded.", detail)
    detail = (
        "Their ratings are still in the norms. A flag is a reason to look, and no proof: a few "
        "honest raters in a hundred may get one."
    )
    return Verdict("Screening", "info", f"{headline}.", detail)


def reliability_verdict(norms: ReviewedNorms) -> Verdict:
    reliable = norms.reliability
    split, model = reliable.split_half, reliable.model
    if model is None:
        headline = "Reliability can't be estimated."
        return Verdict("Reliability", "caution", headline, reliable.reason or "")
    grades: list[tuple[float, Kind, str]] = [
        (0.9, "good", "highly reliable"),
        (0.8, "good", "reliable"),
        (0.7, "info", "moderately reliable"),
        (0, "caution", "not very reliable"),
    ]
    lower = round(model if split is None else min(split, model), 2)
    kind, grade = next((kind, grade) for least, kind, grade in grades if lower >= least)
    if split is None:
        detail = f"The model's own reliability is {coefficient(model)}. {reliable.reason}"
    else:
        detail = (
            "The same study with other raters should give latent means that correlate about "
            f"{coefficient(split)} with these."
        )
        if abs(model - split) > 0.03:
            detail += (
                f" The model's own figure is {coefficient(model)}. The two can differ in a small "
                "study, or where the model fits poorly. Report both, and go by the lower."
            )
    if norms.screened.flags["disagrees"][norms.screened.excluded].any():
        detail += " Excluding raters who disagree raises the figure, even if they were honest."
    return Verdict("Reliability", kind, f"The norms are {grade}.", detail)


def planning_verdict(norms: ReviewedNorms, target: float) -> Verdict | None:
    if (precision := norms.reliability.precision) is None:
        return None
    needed, short = precision.ratings_for(target), int(np.sum(precision.more_ratings(target) != 0))
    takes = counted(needed, "rating") if needed else f"over {MOST_RATINGS:,} ratings"
    items = f"{short:,} of the {len(precision.n):,} items {'falls' if short == 1 else 'fall'}"
    return Verdict(
        "Planning",
        "good" if precision.overall >= target else "info",
        f"A reliability of {target:g} takes {'about ' if needed else ''}{takes} an item.",
        f"Ratings per item in this study: {ratings_per_item(norms)}. Taken one by one, "
        + (f"{items} short of that reliability." if short else "every item reaches it."),
    )


def linking_verdict(norms: ReviewedNorms) -> Verdict:
    design = norms.fit.design
    if (lists := count_lists(design)) == 1:
        return Verdict(
            "Linking",
            "good",
            "All items are linked through shared raters or items.",
            "So the model can tell a high item from a generous rater, across any lists.",
        )
    if design.participant_counts.max() == 1:
        headline = "No rater rated two items, so nothing links the items."
    else:
        headline = f"The items fall into {lists:,} lists that share no rater and no item."
    return Verdict(
        "Linking",
        "caution",
        headline,
        "The data can't tell high items from generous raters. Comparisons within a list are safe. "
        "Those between lists, and the reliability, hold only if raters got their list at random. "
        "To link the lists, give all raters a few common items, or some raters several lists.",
    )


def study_verdicts(norms: ReviewedNorms) -> list[Verdict]:
    planning = planning_verdict(norms, norms.settings.target_reliability)
    return [v for v in (reliability_verdict(norms), planning, linking_verdict(norms)) if v]
