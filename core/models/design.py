"""Who rated what, and how, as the arrays that a model needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..arrays import Bools, Floats, Ints
from ..data.ratings import Ratings
from .spec import Term
from .thresholds import modelled_categories


@dataclass(frozen=True)
class Factor:
    """The level of each rating, from 0."""

    level: Ints
    n_levels: int

    @cached_property
    def representatives(self) -> Ints:
        """One rating of each level, or rating 0 for a level that has none."""
        result = np.zeros(self.n_levels, np.intp)
        result[self.level] = np.arange(len(self.level))
        return result

    def is_constant(self, values: Floats) -> bool:
        """Whether these values, a row for each rating, are the same within every level."""
        return np.array_equal(values, values[self.representatives.take(self.level)])


@dataclass(frozen=True)
class Predictor:
    """A number, or a category's contrasts: a row for each rating, and a name for each column."""

    values: Floats
    names: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Design:
    """An entry per rating. An item or rater with no rating is allowed, and keeps its prior."""

    item: Ints
    participant: Ints
    category: Ints  # 0..K − 1, among the categories that the model has
    positions: Ints  # where each of those K categories stands on the user's scale
    labels: tuple[str, ...] = ()  # and what it is called
    n_items: int
    n_participants: int
    group: Ints | None = None  # per rater
    group_names: tuple[str, ...] = ()
    slope: Floats | None = None  # a row per rater, and a column for each number
    slope_names: tuple[str, ...] = ()
    factors: Mapping[str, Factor] = field(default_factory=dict)  # besides items and participants
    predictors: Mapping[str, Predictor] = field(default_factory=dict)  # besides group and slope

    @classmethod
    def of(cls, ratings: Ratings, structure: str = "flexible") -> "Design":
        counts = np.bincount(ratings.category, minlength=len(ratings.scale.values))
        modelled = modelled_categories(counts > 0, structure)
        return cls(
            item=ratings.item,
            participant=ratings.participant,
            category=(np.cumsum(modelled) - 1)[ratings.category],
            positions=np.flatnonzero(modelled),
            labels=tuple(compress(ratings.scale.labels, modelled)),
            n_items=len(ratings.items),
            n_participants=len(ratings.participants),
            group=None if ratings.group is None else ratings.group.cat.codes.to_numpy(np.intp),
            group_names=()
            if ratings.group is None
            else tuple(map(str, ratings.group.cat.categories)),
            slope=None if ratings.slopes is None else ratings.slopes.to_numpy(float),
            slope_names=() if ratings.slopes is None else tuple(map(str, ratings.slopes)),
        )

    @property
    def n_categories(self) -> int:
        return len(self.positions)

    def subset(self, keep: Bools) -> "Design":
        """Only these ratings, with the same categories: keep at least one rating of each."""
        return replace(
            self,
            item=self.item[keep],
            participant=self.participant[keep],
            category=self.category[keep],
            factors={name: replace(x, level=x.level[keep]) for name, x in self.factors.items()},
            predictors={
                name: replace(x, values=x.values[keep]) for name, x in self.predictors.items()
            },
        )

    def factor(self, name: str) -> Factor:
        """The factor "item", "participant", "pair" (of one with the other), or one of `factors`."""
        if name == "item":
            return Factor(self.item, self.n_items)
        if name == "participant":
            return Factor(self.participant, self.n_participants)
        if name == "pair":
            pair = self.item.astype(np.int64) * self.n_participants + self.participant
            pairs, level = np.unique(pair, return_inverse=True)
            return Factor(level, len(pairs))
        return self.factors[name]

    def membership(self, term: Term) -> sparse.csr_array:
        """A multiple-membership term's weights: c/n on each of the n levels that a host meets."""
        host, member = self.factor(str(term.averaged_within)), self.factor(str(term.factor))
        entries = np.ones(len(host.level)), (host.level, member.level)
        matrix = sparse.csr_array(entries, shape=(host.n_levels, member.n_levels))
        n = np.diff(matrix.indptr)
        matrix.data = np.sqrt(np.median(n[n > 0])) / np.repeat(n, n)
        return matrix

    @cached_property
    def above_items(self) -> dict[str, Factor]:
        """Those of `factors` that are the same within each item, with a level for each item."""
        items = self.factor("item")
        return {
            name: replace(factor, level=factor.level[items.representatives])
            for name, factor in self.factors.items()
            if items.is_constant(factor.level)
        }

    @cached_property
    def item_counts(self) -> Ints:
        return np.bincount(self.item, minlength=self.n_items)

    @cached_property
    def participant_counts(self) -> Ints:
        return np.bincount(self.participant, minlength=self.n_participants)

    @cached_property
    def pairs(self) -> sparse.csr_array:
        """How often each rater (column) rated each item (row)."""
        ones = np.ones(len(self.item))
        shape = (self.n_items, self.n_participants)
        return sparse.csr_array((ones, (self.item, self.participant)), shape=shape)

    @cached_property
    def linked_sets(self) -> tuple[Ints, Ints]:
        """A label for each item and each rater; two are equal if a chain of ratings joins them."""
        pairs, size = self.pairs, self.n_items + self.n_participants
        starts = np.pad(pairs.indptr, (0, self.n_participants), mode="edge")
        graph = sparse.csr_array((pairs.data, pairs.indices + self.n_items, starts), (size, size))
        labels = connected_components(graph, directed=False)[1]
        return labels[: self.n_items], labels[self.n_items :]
