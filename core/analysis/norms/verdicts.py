"""Reliability, planning and linking in words: the conclusion first, and then its grounds."""

from functools import partial

import numpy as np

from ...models.spec import LIST
from ..screening.notes import exclusion_verdict
from ..verdict import Kind, Verdict, verdict
from .design_notes import count_lists
from .reliability import MOST_RATINGS
from .review import ReviewedNorms

# The least reliability that earns each grade.
GRADES: tuple[tuple[float, Kind, str], ...] = (
    (0.9, "good", "The norms are highly reliable."),
    (0.8, "good", "The norms are reliable."),
    (0.7, "info", "The norms are moderately reliable."),
    (0, "caution", "The norms are not very reliable."),
)


def ratings_per_item(norms: ReviewedNorms) -> str:
    """'30', or '12 to 31 (median 28)'."""
    n = norms.fit.design.item_counts
    low, middle, high = np.percentile(n[n > 0], [0, 50, 100])
    return f"{low:,.0f}" if low == high else f"{low:,.0f} to {high:,.0f} (median {middle:,g})"


def coefficient(r: float) -> str:
    """Two decimals, unless they would round an imperfect reliability up to 1."""
    return f"{r:.2f}" if r < 0.995 else f"{min(r, 0.999):.3f}"


def screening_verdict(norms: ReviewedNorms) -> Verdict:
    return exclusion_verdict(norms.screened, "rater", "rating")


def reliability_verdict(norms: ReviewedNorms) -> Verdict:
    split, model = norms.reliability.split_half, norms.reliability.model
    say = partial(verdict, "Reliability", reason=norms.reliability.reason)
    if model is None:
        return say("no_reliability", "caution", "Reliability can't be estimated.", "{reason}")
    lower = round(model if split is None else min(split, model), 2)
    kind, headline = next((kind, words) for least, kind, words in GRADES if lower >= least)
    grounds = [
        "The model's own reliability is {model}. {reason}"
        if split is None
        else "The same study with other raters should give latent means that correlate about "
        "{split} with these."
    ]
    if split is not None and abs(model - split) > 0.03:
        grounds.append(
            "The model's own figure is {model}. The two can differ in a small study, where the "
            "model fits poorly, or where most ratings are at one end of the scale: such norms "
            "replicate better than they match the truth. Report both, and go by the lower."
        )
    steps = norms.screened.flow.of_kind("rule")
    by_rule = any("agreement" in step.rule and step.participants for step in steps)
    if by_rule or norms.screened.flags["disagrees"][norms.screened.excluded].any():
        grounds.append("Excluding raters who disagree raises the figure, even if they were honest.")
    figures = {"model": coefficient(model), "split": None if split is None else coefficient(split)}
    return say("reliability", kind, headline, *grounds, **figures)


def planning_verdict(norms: ReviewedNorms, target: float) -> Verdict | None:
    if (precision := norms.reliability.precision) is None:
        return None
    needed, short = precision.ratings_for(target), int(precision.short_of(target).sum())
    return verdict(
        "Planning",
        "planning",
        "good" if precision.overall >= target else "info",
        "A reliability of {target:g} takes about {needed:count rating} an item."
        if needed
        else "A reliability of {target:g} takes over {needed:count rating} an item.",
        "Ratings per item in this study: {now}. Taken one by one,",
        "{short:,} of the {n:,} items {short:falls/fall} short of that reliability."
        if short
        else "every item that can reaches it."
        if precision.at_end.any()
        else "every item reaches it.",
        "More ratings won't help the {ends:count item} that everyone put at one end of the scale."
        if precision.at_end.any()
        else "",
        ends=int(precision.at_end.sum()),
        target=target,
        needed=needed or MOST_RATINGS,
        now=ratings_per_item(norms),
        short=short,
        n=len(precision.n),
    )


def linking_verdict(norms: ReviewedNorms) -> Verdict:
    fit, lists = norms.fit, count_lists(norms.fit.design)
    say = partial(verdict, "Linking", lists=lists, sd=fit.sd("list_sd"))
    term = (
        "Items that share raters are alike (SD of lists {sd:.2f}). The model allows for that, and "
        "the intervals include what is unknown of each list's level."
        if LIST.name in fit.spec
        else ""
    )
    if lists == 1:
        headline = "All items are linked through shared raters or items."
        if term:
            weak = "Where lists share few items, their levels also rest on raters being alike."
            return say("linked_lists", "info", headline, term, weak)
        if norms.settings.plain:
            weak = (
                "But the published model takes lists that differ for raters who differ, unless "
                "they share many items. The default model tests for that."
            )
            return say("linked", "info", headline, weak)
        return say(
            "linked", "good", headline, "No list or batch of items stands out from the rest."
        )
    headline = "The items fall into {lists:,} lists that share no rater and no item."
    if fit.design.participant_counts.max() == 1:
        headline = "No rater rated two items, so nothing links the items."
    if norms.settings.plain:
        term = "The published model also assumes that the lists' items are alike on average."
    return say(
        "not_linked",
        "caution",
        headline,
        "The data can't tell high items from generous raters. Comparisons within a list are safe. "
        "Those between lists, and the reliability, hold only if raters got their list at random.",
        term,
        "To link the lists, give all raters a few common items, or some raters several lists.",
    )


def study_verdicts(norms: ReviewedNorms) -> list[Verdict]:
    planning = planning_verdict(norms, norms.settings.target_reliability)
    return [v for v in (reliability_verdict(norms), planning, linking_verdict(norms)) if v]
