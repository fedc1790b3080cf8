"""How well the norms would replicate with other raters, and how many ratings would do better."""

from bisect import bisect_left
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from ...arrays import Bools, Floats, Ints
from ...data.ratings import Ratings
from ...findings import Phrase, phrase
from ...models.fit import Fit
from .intraclass import Intraclass, intraclass
from .item_flags import FEW_RATINGS, item_rules
from .locations import Locations

FEWEST_ITEMS = 5
# One split of a small study is noisy, and one of a large study is slow.
MOST_SPLITS, RATINGS_TO_SPLIT = 20, 100_000
MOST_RATINGS = 1_000  # per item; a target that needs more counts as out of reach


@dataclass(frozen=True)
class Precision:
    """What the model's standard errors say about the items that were rated."""

    n: Ints = field(repr=False)
    error: Floats = field(repr=False)  # each item's squared SE, over the items' true variance
    at_end: Bools = field(repr=False)  # five ratings or more, all at one end of the scale

    @property
    def overall(self) -> float:
        """The reliability at each item's real number of ratings."""
        return max(float(1 - self.error.mean()), 0)

    @property
    def information(self) -> Floats:
        """The information per rating: an item's 1 / error is 1 + n · information."""
        return np.maximum(1 / self.error - 1, 1e-9) / self.n

    def reliability_at(self, n: float) -> float:
        """If every item had n ratings."""
        return float(1 - np.mean(1 / (1 + n * self.information)))

    def ratings_for(self, target: float) -> int | None:
        """The fewest ratings an item that reach the target, unless it is out of reach."""
        n = bisect_left(range(MOST_RATINGS + 1), target, key=self.reliability_at)
        return n if n <= MOST_RATINGS else None

    def short_of(self, target: float) -> Bools:
        """The items that more ratings would bring up to the target."""
        return (1 - self.error < target) & ~self.at_end

    def more_ratings(self, target: float) -> Floats:
        """How many each item lacks, to reach the target by itself.

        An item that everyone put at one end of the scale gets no plan: more of the same answer
        can't tell how far beyond the end it lies.
        """
        more = np.maximum(np.ceil(target / (1 - target) / self.information - self.n), 0)
        return np.where((more <= MOST_RATINGS) & ~self.at_end, more, np.nan)


@dataclass(frozen=True, kw_only=True)
class Reliability:
    """The model's figure estimates the latent means' squared correlation with the true values.

    The split-half figure estimates their correlation with a replication's. That is the same, unless
    the means are far from linear in the truth, as where most ratings are at the floor.
    """

    split_half: float | None = None  # of the latent means, at full length
    split_half_raw: float | None = None
    splits: int = 0
    precision: Precision | None = None
    icc: Intraclass | None = None
    reason: Phrase | None = None  # why a figure is missing

    @property
    def model(self) -> float | None:
        return None if self.precision is None else self.precision.overall

    def summary(self, target: float) -> dict[str, Any]:
        return {
            "split_half_reliability": self.split_half,
            "split_half_reliability_raw": self.split_half_raw,
            "split_half_splits": self.splits,
            "model_reliability": self.model,
            "icc": self.icc and asdict(self.icc),
            "reliability_missing_because": self.reason and self.reason.text,
            "target_reliability": target,
            "ratings_per_item_for_target": self.precision and self.precision.ratings_for(target),
        }


def reliability(ratings: Ratings, fit: Fit) -> Reliability:
    return replace(_of_latent_means(ratings, fit), icc=intraclass(ratings))


def _of_latent_means(ratings: Ratings, fit: Fit) -> Reliability:
    if fit.items is None:
        return _missing("The model has no item effects, so there are no latent means.")
    rated = fit.design.item_counts > 0
    if rated.sum() < FEWEST_ITEMS:
        return _missing("Reliability needs at least {fewest} items.")
    u, se = fit.items.value[rated], fit.items.se[rated]
    if fit.sd("item_sd") < 1e-4 or not (se > 0).all():
        return _missing("The items don't differ by more than chance would make them.")
    error, rules = item_errors(fit)[rated], item_rules(ratings)
    at_end = ((rules["floor"] | rules["ceiling"]) & (fit.design.item_counts >= FEW_RATINGS))[rated]
    # Estimates vary less than the truth does, by the variance of their errors.
    precision = Precision(fit.design.item_counts[rated], error / (u.var() + error.mean()), at_end)
    return replace(_split_half(ratings, fit, precision), precision=precision)


def _missing(reason: str) -> Reliability:
    return Reliability(reason=phrase(reason, fewest=FEWEST_ITEMS))


def item_errors(fit: Fit) -> Floats:
    """Each latent mean's squared standard error, less the part that all the items share."""
    assert fit.items is not None
    return np.maximum(fit.items.se**2 - shared_error(fit), fit.items.se**2 / 100)


def shared_error(fit: Fit) -> float:
    """The variance of a shift in all the items at once, which changes no correlation.

    Conditional SDs include it, as every u could be higher and every v lower. Expectation
    propagation centres the effects, and so does a fit with lists or borrowing.
    """
    centred = fit.method != "Laplace" or "item_residual_sd" in fit.sds
    if centred or fit.sd("item_sd") * fit.sd("participant_sd") == 0:
        return 0.0
    items, participants = map(
        np.count_nonzero, (fit.design.item_counts, fit.design.participant_counts)
    )
    return float(
        1 / (items / fit.sd("item_sd") ** 2 + participants / fit.sd("participant_sd") ** 2)
    )


def _split_half(ratings: Ratings, fit: Fit, precision: Precision) -> Reliability:
    """Norm two halves of the raters apart. Every half of every split goes into one solve."""
    design, n_items = fit.design, fit.design.n_items
    splits = int(np.clip(RATINGS_TO_SPLIT // len(design.item), 1, MOST_SPLITS))
    split = np.arange(splits)[:, None]
    half = _halve_participants(ratings, fit, splits)[:, design.participant]
    item = ((half * splits + split) * n_items + design.item).ravel()
    shape, size = (2, splits, n_items), 2 * splits * n_items
    n = np.bincount(item, minlength=size).reshape(shape)
    both = (n[0] > 0) & (n[1] > 0)
    if both.sum() < FEWEST_ITEMS * splits:
        return _missing("Too few items have two or more raters to split them in half.")

    whole = Locations.of(fit)
    halves = replace(
        whole,
        item=item,
        participant=(split * design.n_participants + design.participant).ravel(),
        lower=np.tile(whole.lower, splits),
        upper=np.tile(whole.upper, splits),
        slope=np.tile(whole.slope, splits),
    )
    latent = halves.item_modes(size, splits * design.n_participants).reshape(shape)
    raw = np.bincount(item, np.tile(ratings.value, splits), size).reshape(shape) / np.maximum(n, 1)
    # A rating at the end of the scale says less about a latent mean than one in the middle.
    weight, full = np.zeros(n_items), precision.n
    weight[design.item_counts > 0] = precision.information
    return Reliability(
        split_half=full_length(
            _correlation(latent, both),
            (n * weight)[:, both],
            full * precision.information,
            shrunken=True,
        ),
        split_half_raw=full_length(_correlation(raw, both), n[:, both], full, shrunken=False),
        splits=splits,
    )


def _halve_participants(ratings: Ratings, fit: Fit, splits: int) -> Ints:
    """0 or 1 for each split and rater: even within each list, whatever the rows' order."""
    rng = np.random.default_rng(0)
    by_name = np.argsort(np.array(ratings.participant_names(), dtype=object), kind="stable")
    by_name = by_name[fit.design.participant_counts[by_name] > 0]
    _, first, label = np.unique(
        fit.design.linked_sets[1][by_name], return_index=True, return_inverse=True
    )
    half = np.zeros((splits, fit.design.n_participants), int)
    for row in half:
        order = by_name[np.lexsort((rng.random(len(by_name)), first[label]))]
        row[order[1::2]] = 1
    return half


def _correlation(estimates: Floats, both: Bools) -> float:
    """Between the two halves, pooled over the splits."""
    centres = (estimates * both).sum(axis=2) / np.maximum(both.sum(axis=1), 1)
    a, b = (estimates - centres[..., None])[:, both]
    spread = np.sqrt((a @ a) * (b @ b))
    return float(a @ b / spread) if spread > 1e-12 else 0.0


def full_length(r: float, halves: Floats | Ints, full: Floats | Ints, *, shrunken: bool) -> float:
    """Spearman–Brown for items of any lengths: 2r / (1 + r) where all are equal.

    An item of length n has reliability n / (n + λ). Find the λ at which halves of these lengths
    would correlate r, and apply it to the full lengths.
    """
    if r <= 0:
        return 0.0

    def overall(each: Floats) -> Floats:
        """Raw means let their noisiest items count for more than shrunken estimates do."""
        return each.mean(axis=-1) if shrunken else 1 / (1 / each).mean(axis=-1)

    def expected(noise: float) -> float:
        each = halves / (halves + noise)
        both = np.sqrt(overall(each).prod())
        return float(each.prod(axis=0).mean() / both if shrunken else both)

    # Bisection over log λ from −20 to 20, by the standard library: scipy.optimize is slow to load.
    steps = range(-20 * 10**9, 20 * 10**9)
    noise = np.exp(bisect_left(steps, -r, key=lambda k: -expected(np.exp(k / 1e9))) / 1e9 - 20)
    return float(overall(full / (full + noise)))
