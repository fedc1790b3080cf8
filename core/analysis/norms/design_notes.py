"""What a design can and can't tell, in plain words."""

from collections.abc import Iterator

import numpy as np

from ...arrays import Bools, Ints
from ...data.ratings import Ratings, Scale
from ...findings import Finding, uncoded
from ...models.design import Design
from ...words import counted, listed
from .item_flags import item_rules


def design_notes(ratings: Ratings, design: Design) -> Iterator[Finding]:
    """Needs no fit, so the app can show these first. Raters are counted and never named."""
    yield from _unused_categories(ratings)
    yield from _few_raters(design)
    yield from _extreme_items(ratings)
    yield from _constant_raters(design)
    yield from _repeated_pairs(design)
    yield from _separate_lists(design)


def scale_note(scale: Scale, category: Ints) -> Finding:
    """The scale as it was read, with a count per category, for those who have no app to show it."""
    counts = np.bincount(category[category >= 0], minlength=len(scale.labels))
    points = [f"{label} ({n:,})" for label, n in zip(scale.labels, counts, strict=True)]
    shown = points if len(points) <= 15 else [*points[:3], "…", *points[-3:]]
    return uncoded(f"The scale has {len(points)} points, with these counts: {', '.join(shown)}.")


def count_lists(design: Design) -> int:
    """The number of sets of items that share no rater with one another."""
    return len(np.unique(design.linked_sets[0][design.item_counts > 0]))


def _unused_categories(ratings: Ratings) -> Iterator[Finding]:
    labels = np.array(ratings.scale.labels)
    unused = labels[np.bincount(ratings.category, minlength=len(labels)) == 0].tolist()
    if unused:
        yield uncoded(
            f"Nobody chose {listed(unused, last='or')}. The other categories keep their values, "
            "and each threshold is named for the categories that it separates."
        )


def _few_raters(design: Design) -> Iterator[Finding]:
    n = np.count_nonzero(design.participant_counts)
    if 2 <= n <= 4:
        raters = ("two", "three", "four")[n - 2]
        yield uncoded(
            f"There are only {raters} raters. The norms describe these {raters} people: they can't "
            "tell how much raters differ in general, or how other people would rate the items. "
            "Read the intervals as too narrow.",
            caution=True,
        )


def _extreme_items(ratings: Ratings) -> Iterator[Finding]:
    rules = item_rules(ratings)
    ends = {"floor": ("lowest", "below"), "ceiling": ("highest", "above")}
    for flag, (end, side) in ends.items():
        if n := int(rules[flag].sum()):
            yield uncoded(
                f"{counted(n, 'item')} got only the {end} rating, and {'is' if n == 1 else 'are'} "
                f"flagged '{flag}': {_some_items(ratings, rules[flag])}. The ratings can't tell "
                f"how far {side} the others such an item lies, so its latent mean leans on how "
                "items vary in general, and its interval is wide."
            )


def _some_items(ratings: Ratings, which: Bools) -> str:
    first = np.flatnonzero(which)[:4]
    names = [" · ".join(parts) for parts in ratings.items.iloc[first].to_numpy().tolist()]
    return listed(names + [""] * (int(which.sum()) - len(names)), most=4)


def _constant_raters(design: Design) -> Iterator[Finding]:
    chose = np.zeros((design.n_participants, design.n_categories), bool)
    chose[design.participant, design.category] = True
    if n := int(np.sum((chose.sum(axis=1) == 1) & (design.participant_counts > 1))):
        yield uncoded(
            f"{counted(n, 'rater')} used one category throughout. Such ratings stay in the fit, "
            "but say little about which items are higher."
        )


def _repeated_pairs(design: Design) -> Iterator[Finding]:
    if n := int(np.count_nonzero(design.pairs.data > 1)):
        yield uncoded(
            f"In {counted(n, 'case')} a rater rated the same item more than once. "
            "These repeats are kept, and each counts as a rating."
        )


def _separate_lists(design: Design) -> Iterator[Finding]:
    if (n := count_lists(design)) > 1 and design.participant_counts.max() > 1:
        yield uncoded(
            f"The ratings fall into {n:,} lists that share no rater and no item. Items in "
            "different lists can be compared only if raters were given their list at random: the "
            "data can't tell a list of high items from a list of generous raters.",
            caution=True,
        )
