"""What a design can and can't tell, in plain words."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...arrays import Ints
from ...data.ratings import Ratings, Scale
from ...findings import Finding, caution, note
from ...models.design import Design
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
    # Not by bincount, which would copy a million people's answers as 64-bit integers.
    counts = [np.count_nonzero(category == k) for k in range(len(scale.labels))]
    points = [f"{label} ({n:,})" for label, n in zip(scale.labels, counts, strict=True)]
    shown = points if len(points) <= 15 else [*points[:3], "…", *points[-3:]]
    return note(
        "scale_counts",
        "The scale has {n} points, with these counts: {counts}.",
        n=len(points),
        counts=", ".join(shown),
    )


def count_lists(design: Design) -> int:
    """The number of sets of items that share no rater with one another."""
    return len(np.unique(design.linked_sets[0][design.item_counts > 0]))


def _unused_categories(ratings: Ratings) -> Iterator[Finding]:
    labels = np.array(ratings.scale.labels)
    unused = labels[np.bincount(ratings.category, minlength=len(labels)) == 0].tolist()
    if unused:
        yield note(
            "unused_categories",
            "Nobody chose {unused:list or}. The other categories keep their values, "
            "and each threshold is named for the categories that it separates.",
            unused=unused,
        )


def _few_raters(design: Design) -> Iterator[Finding]:
    n = np.count_nonzero(design.participant_counts)
    if 2 <= n <= 4:
        yield caution(
            "few_raters",
            "There are only {n} raters. The norms describe these {n} people: they can't tell how "
            "much raters differ in general, or how other people would rate the items. "
            "Read the intervals as too narrow.",
            n=("two", "three", "four")[n - 2],
        )


def _extreme_items(ratings: Ratings) -> Iterator[Finding]:
    rules = item_rules(ratings)
    ends = {"floor": ("lowest", "below"), "ceiling": ("highest", "above")}
    for flag, (end, side) in ends.items():
        if n := int(rules[flag].sum()):
            named = ratings.items[rules[flag]].head(4).to_numpy().tolist()
            yield note(
                "extreme_items",
                "{n:count item} got only the {end} rating, and {n:is/are} flagged '{flag}': "
                "{names:list 4}. The ratings can't tell how far {side} the others such an item "
                "lies, so its latent mean leans on how items vary in general, and its interval is "
                "wide.",
                n=n,
                end=end,
                flag=flag,
                side=side,
                names=[" · ".join(parts) for parts in named] + [""] * (n - len(named)),
            )


def _constant_raters(design: Design) -> Iterator[Finding]:
    chose = np.zeros((design.n_participants, design.n_categories), bool)
    chose[design.participant, design.category] = True
    if n := int(np.sum((chose.sum(axis=1) == 1) & (design.participant_counts > 1))):
        yield note(
            "constant_raters",
            "{n:count rater} used one category throughout. Such ratings stay in the fit, "
            "but say little about which items are higher.",
            n=n,
        )


def _repeated_pairs(design: Design) -> Iterator[Finding]:
    if n := int(np.count_nonzero(design.pairs.data > 1)):
        yield note(
            "repeated_pairs",
            "In {n:count case} a rater rated the same item more than once. "
            "These repeats are kept, and each counts in N.",
            n=n,
        )


def _separate_lists(design: Design) -> Iterator[Finding]:
    if (n := count_lists(design)) > 1 and design.participant_counts.max() > 1:
        yield caution(
            "separate_lists",
            "The ratings fall into {n:,} lists that share no rater and no item. Comparing items "
            "across lists assumes that raters were given their list at random, since the data "
            "can't tell a list of high items from a list of generous raters.",
            n=n,
        )


def borrowing_notes(columns: Sequence[str]) -> Iterator[Finding]:
    if columns:
        yield caution(
            "borrowed",
            "These norms borrowed strength along {columns:names}, which draws like items together. "
            "So they can't be used to test whether ratings depend on {n:it/those}.",
            columns=list(columns),
            n=len(columns),
        )
