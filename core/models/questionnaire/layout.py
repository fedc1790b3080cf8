"""Which item belongs where, and where each of a participant's parameters stands in θ.

θ holds a trait for each scale. Then, for each response scale, it holds log σ, the thresholds'
location, and the log widths of the inner categories but the central one, whose width is 1.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg

from ...arrays import Bools, Floats, Ints

FAR = 1e6  # stands for infinity at a response scale's ends, in single precision too


@dataclass(frozen=True)
class ResponseScale:
    """A set of response categories, and the parameters of a participant's way of using it."""

    n_categories: int
    symmetric: bool  # no left or right style: the thresholds mirror each other about 0

    @property
    def central(self) -> int:
        """The category whose width is 1, from 0."""
        return (self.n_categories - 1) // 2

    @property
    def gap_categories(self) -> list[int]:
        """The categories whose log width is in θ. A symmetric scale's stand for their mirrors."""
        end = self.central if self.symmetric else self.n_categories - 1
        return [k for k in range(1, end) if k != self.central]

    @property
    def kinds(self) -> list[str]:
        """Of its entries in θ. Two categories have no width to measure σ by, so σ is then 1."""
        sigma, location = self.n_categories > 2, not self.symmetric
        return ["sigma"] * sigma + ["location"] * location + ["gap"] * len(self.gap_categories)

    def widening(self, k: int) -> Floats:
        """How the edges move when category k widens by 1. The outermost two are infinite."""
        place, last = np.arange(self.n_categories - 1), self.n_categories - 1
        if self.symmetric:
            outwards = 1.0 * (place >= last - k) - (place < k)
            step = outwards / 2 if 2 * k == last else outwards  # the midpoint is its own mirror
        else:
            step = -1.0 * (place < k) if k < self.central else 1.0 * (place >= k)
        return np.pad(step * (last > 1), 1)

    @property
    def fixed_edges(self) -> Floats:
        return np.r_[-FAR, self.widening(self.central)[1:-1], FAR]

    @property
    def edge_slopes(self) -> Floats:
        """Edges × its entries in θ: the slope in the location, and in each width."""
        shift, gaps = np.pad(np.ones(self.n_categories - 1), 1), iter(self.gap_categories)
        slopes = np.zeros((len(shift), len(self.kinds)))
        for n, kind in enumerate(self.kinds):
            if kind != "sigma":
                slopes[:, n] = shift if kind == "location" else self.widening(next(gaps))
        return slopes


@dataclass(frozen=True, eq=False)
class Layout:
    """The arrays have an entry per item."""

    scale: Ints
    reverse: Bools
    response_scale: Ints
    response_scales: tuple[ResponseScale, ...]

    @cached_property
    def n_scales(self) -> int:
        return int(self.scale.max()) + 1

    @cached_property
    def sign(self) -> Floats:
        return 1.0 - 2 * self.reverse

    @cached_property
    def n_categories(self) -> Ints:
        return np.array([one.n_categories for one in self.response_scales])[self.response_scale]

    @cached_property
    def kinds(self) -> np.ndarray:
        """Of each entry in θ: "trait", "sigma", "location" or "gap"."""
        styles = [kind for one in self.response_scales for kind in one.kinds]
        return np.array(["trait"] * self.n_scales + styles)

    @property
    def size(self) -> int:
        return len(self.kinds)

    @cached_property
    def gaps(self) -> Ints:
        return np.flatnonzero(self.kinds == "gap")

    @cached_property
    def log_sigma(self) -> Floats:
        """Response scales × θ: picks out each one's log σ."""
        picks = ([[kind == "sigma" for kind in one.kinds]] for one in self.response_scales)
        return self._after_traits(linalg.block_diag(*picks))

    @cached_property
    def main_response_scale(self) -> Ints:
        """For each scale, the response scale of most of its items."""
        used = (self.response_scale[self.scale == j] for j in range(self.n_scales))
        return np.array([np.bincount(one).argmax() for one in used])

    @cached_property
    def trait_log_sigma(self) -> Floats:
        """Scales × θ: picks out the log σ that each scale's unit depends on."""
        return self.log_sigma[self.main_response_scale]

    @cached_property
    def blocks(self) -> tuple[Ints, Ints, Ints]:
        """A block is a scale's items on one response scale.

        Returns each block's scale and response scale, and each item's block.
        """
        pairs = np.array([self.scale, self.response_scale])
        (scale, response_scale), block = np.unique(pairs, axis=1, return_inverse=True)
        return scale, response_scale, block

    @cached_property
    def fixed_edges(self) -> Floats:
        """The categories' edges, of one response scale after another, before θ moves them."""
        return np.concatenate([one.fixed_edges for one in self.response_scales])

    @cached_property
    def edge_slopes(self) -> Floats:
        return self._after_traits(linalg.block_diag(*(x.edge_slopes for x in self.response_scales)))

    @cached_property
    def edge_response_scale(self) -> Ints:
        sizes = [one.n_categories + 1 for one in self.response_scales]
        return np.repeat(np.arange(len(sizes)), sizes)

    def edges_of(self, category: Ints) -> Ints:
        """(lower, upper) × participants × items: the edges about each answer.

        A missing answer lies between the outermost edges, so that its probability is 1.
        """
        first = np.searchsorted(self.edge_response_scale, self.response_scale)
        upper = np.where(category < 0, self.n_categories, category + 1)
        return first + np.stack([category.clip(0), upper])

    def counts(self, category: Ints) -> Ints:
        """Participants × scales × (plain, reversed) × categories; no answer is negative."""
        places = np.arange(self.n_categories.max())
        counts = np.zeros((len(category), self.n_scales, 2, len(places)), np.int16)
        for answers, j, back in zip(category.T, self.scale, self.reverse, strict=True):
            counts[:, j, int(back)] += answers[:, None] == places
        return counts

    def counts_on(self, response_scale: int, category: Ints) -> Ints:
        """As `counts`, for the items of one response scale."""
        answers = np.where(self.response_scale == response_scale, category, -1)
        return self.counts(answers)[..., : self.response_scales[response_scale].n_categories]

    def by_scale(self, values: Floats | Bools) -> Floats:
        """Sums over each scale's items, which lie along the last axis."""
        return values @ np.eye(self.n_scales, dtype=np.float32)[self.scale]

    def _after_traits(self, matrix: Floats) -> Floats:
        return np.hstack([np.zeros((len(matrix), self.n_scales)), matrix])
