"""A model's random terms as arrays, and the model matrix A = ZΛ that they make.

A level's effects are b = Λu, where ΛΛ′ is their covariance and u is standard normal. The engine
works on u throughout, so a singular covariance is no special case. The vector u holds one term
after another; within a term, the first effect of every level, then the second, and so on.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from ...arrays import Floats, Ints
from ...findings import InputError
from ..contrasts import RaterContrasts
from ..design import Design, Factor
from ..spec import INTERCEPT, ModelSpec, Term

LARGEST_COMPRESSED = 5000  # levels, for which a dense matrix is affordable


@dataclass(frozen=True, eq=False)
class RandomTerm:
    """The effects of one factor. Terms of the spec that share a factor are joined in one."""

    factor: str
    level: Ints  # per rating
    n_levels: int
    # Effects × ratings, orthonormal within each block. An intercept alone has one column for all.
    columns: Floats
    to_original: Floats  # turns effects on these columns into effects on the user's
    blocks: tuple[slice, ...]  # effects correlate only within a block
    parts: dict[str, slice]  # the effects of each term of the spec
    # For a multiple-membership term, `factor` is its host: the term whose intercepts it adds to.
    membership: sparse.csr_array | None = None  # the host's levels × this term's

    @property
    def width(self) -> int:
        return len(self.to_original)

    @property
    def size(self) -> int:
        return self.width * self.n_levels


class RandomTerms(Sequence[RandomTerm]):
    """The terms in the order of u: the largest first, and any multiple-membership term last.

    After even those comes a term that is `nested` in all the others, if there is one.
    """

    def __init__(self, terms: Sequence[RandomTerm], nested: bool = False):
        self.terms, self.nested = tuple(terms), nested
        edges = [0, *accumulate(term.size for term in terms)]
        self.slices, self.size = [slice(*pair) for pair in pairwise(edges)], edges[-1]
        self.direct = [t for t, term in enumerate(terms) if term.membership is None]
        # The places in this sequence of any multiple-membership term, and of its host.
        self.member = next((t for t in range(len(terms)) if t not in self.direct), None)
        self.host = None
        if self.member:
            self.host = next(t for t in self.direct if terms[t].factor == terms[self.member].factor)
        self.n_ratings = len(terms[0].level)

    @property
    def places(self) -> Ints:
        """Where each rating's effects stand in u: a row for each of its effects."""
        rows = []
        for t in self.direct:
            term, start = self.terms[t], self.slices[t].start
            rows += [start + j * term.n_levels + term.level for j in range(term.width)]
        return np.array(rows)

    @cached_property
    def z(self) -> tuple[sparse.csr_array, sparse.csc_array]:
        """Z and its transpose."""
        places = self.places
        width, n = places.shape
        values = self.stacked([self.terms[t].columns for t in self.direct])
        pattern = places.T.astype(np.int32).ravel(), width * np.arange(n + 1, dtype=np.int32)
        matrix = sparse.csr_array((values.T.ravel(), *pattern), shape=(n, self.size))
        return matrix, matrix.T

    def stacked(self, values: Sequence[Floats]) -> Floats:
        """The direct terms' values at every rating, laid out like `places`."""
        return np.concatenate([np.broadcast_to(x, (len(x), self.n_ratings)) for x in values])

    @classmethod
    def of(cls, design: Design, spec: ModelSpec, for_inverting: bool = True) -> "RandomTerms":
        """Without `for_inverting`, no time is spent on making the matrix to invert smaller."""
        by_factor: dict[str, list[Term]] = {}
        for term in spec.random:
            if not term.averaged_within:
                by_factor.setdefault(str(term.factor), []).append(term)
        terms = [_joined(design, factor, parts) for factor, parts in by_factor.items()]
        terms.sort(key=lambda term: -term.width * np.count_nonzero(np.bincount(term.level)))
        averaged = [
            _averaged(design, term, for_inverting) for term in spec.random if term.averaged_within
        ]
        if len(terms) > 1 and terms[0].factor == "pair" and _constant_within(terms[0], terms):
            return cls([*terms[1:], *averaged, terms[0]], nested=True)
        return cls([*terms, *averaged] or [_placeholder(len(design.item))])

    def __len__(self) -> int:
        return len(self.terms)

    def __getitem__(self, index):  # type: ignore[no-untyped-def]
        return self.terms[index]

    def split(self, u: Floats) -> list[Floats]:
        """Views of each term's part of u, as effects × levels (× columns, if u has them)."""
        return [
            u[part].reshape(term.width, term.n_levels, *u.shape[1:])
            for term, part in zip(self.terms, self.slices, strict=True)
        ]

    def transformed(self, matrices: Sequence[Floats], u: Floats) -> Floats:
        """Each level's vector in u, multiplied by its term's matrix."""
        pairs = zip(matrices, self.slices, strict=True)
        parts = [(matrix @ u[part].reshape(len(matrix), -1)).ravel() for matrix, part in pairs]
        return np.concatenate(parts).reshape(u.shape)


class ModelMatrix:
    """A = ZΛ, for one root Λ of each term's covariance."""

    def __init__(self, terms: RandomTerms, roots: Sequence[Floats]):
        self.terms, self.roots = terms, roots
        self.values = [np.dot(roots[t].T, terms[t].columns) for t in terms.direct]
        self._transposed_roots = [root.T for root in roots]
        # A multiple-membership term moves its host's u by `loading` ⊗ M times its own u.
        self.loading = np.zeros(0)
        if terms.member:
            self.member, self.host = terms.member, terms.host or 0
            self.loading = np.linalg.inv(roots[self.host])[:, 0] * roots[self.member].item()

    def with_memberships(self, u: Floats) -> Floats:
        """u, with each host's part holding its multiple-membership term's share too."""
        if not self.loading.size:
            return u
        parts = self.terms.split(result := u.copy())
        mean = self.terms[self.member].membership @ parts[self.member][0]
        parts[self.host] += np.multiply.outer(self.loading, mean)
        return result

    def to_memberships(self, x: Floats) -> Floats:
        """The transpose of `with_memberships`, in place."""
        if self.loading.size:
            parts = self.terms.split(x)
            at_host = np.tensordot(self.loading, parts[self.host], 1)
            parts[self.member][0] += self._membership_transposed @ at_host
        return x

    @cached_property
    def _membership_transposed(self) -> sparse.csc_array:
        return self.terms[self.member].membership.T

    def times(self, u: Floats) -> Floats:
        """Au: the random part of each rating's latent mean."""
        return self.terms.z[0] @ self.terms.transformed(self.roots, self.with_memberships(u))

    def totals(self, x: Floats) -> Floats:
        """A′x."""
        return self._from_totals(self.terms.z[1] @ x)

    def _from_totals(self, totals: Floats) -> Floats:
        return self.to_memberships(self.terms.transformed(self._transposed_roots, totals))

    def cross_products(self, level: Ints, n_levels: int, weight: Floats) -> sparse.coo_array:
        """A′W times the indicators of a factor's levels, apart from a multiple-membership term."""
        places = self.terms.places
        entries = places.ravel(), np.tile(level, len(places))
        values = (self.terms.stacked(self.values) * weight).ravel()
        return sparse.coo_array((values, entries), shape=(self.terms.size, n_levels))

    def totals_by(self, group: Ints, n_groups: int, x: Floats) -> Floats:
        """A′x over each group's ratings alone, with a column for each group."""
        terms = self.terms
        totals = np.zeros((terms.size, n_groups))
        for t in terms.direct:
            term, cell = terms[t], terms[t].level * n_groups + group
            for own, z in zip(terms.split(totals)[t], term.columns, strict=True):
                own[:] = np.bincount(cell, z * x, own.size).reshape(own.shape)
        return self._from_totals(totals)


def at_ratings(values: Floats, ratings: Ints) -> Floats:
    """Some ratings' columns of a term's values, unless one column serves for all."""
    return values if values.shape[1] == 1 else values.take(ratings, axis=1)


def whitening(columns: Floats) -> Floats:
    """The lower triangular matrix that makes these rows orthonormal, as means over the ratings."""
    moments = columns @ columns.T / columns.shape[1]
    root, failed = lapack.dpotrf(moments, lower=1)
    if failed or np.any(np.diagonal(root) ** 2 < 1e-11 * np.diagonal(moments)):
        raise InputError(
            "confounded_predictors",
            "One of the model's predictors is constant, or is fixed by the others, so their "
            "effects can't be told apart. Leave it out.",
        )
    return np.linalg.inv(root)


def _joined(design: Design, name: str, terms: Sequence[Term]) -> RandomTerm:
    factor, whole = design.factor(name), slice(0, 1)
    if [term.effects for term in terms] == [(INTERCEPT,)]:
        one, parts = np.eye(1), {terms[0].name: whole}
        return RandomTerm(name, factor.level, factor.n_levels, one, one, (whole,), parts)
    contrasts = RaterContrasts(design)
    rows: list[Floats] = []
    blocks, parts = [], {}
    for term in terms:
        if any(effect.acts_on != "location" for effect in term.effects):
            raise NotImplementedError("Laplace's method fits random effects on the location only.")
        start = len(rows)
        rows += [row for effect in term.effects for row in contrasts.columns(effect.predictor).T]
        parts[term.name] = slice(start, len(rows))
        separate = [slice(j, j + 1) for j in range(start, len(rows))]
        blocks += separate if term.covariance == "diagonal" else [parts[term.name]]
    columns, matrix = np.array(rows, dtype=float), np.zeros((len(rows), len(rows)))
    for block in blocks:
        matrix[block, block] = whitening(columns[block])
    columns = np.dot(matrix, columns)
    return RandomTerm(name, factor.level, factor.n_levels, columns, matrix.T, tuple(blocks), parts)


def compressed(membership: sparse.csr_array) -> sparse.csr_array:
    """Levels with equal columns, such as the raters of one list, act as one."""
    key = np.random.default_rng(0).random(membership.shape[0]) @ membership
    _, first, count = np.unique(key, return_index=True, return_counts=True)
    if len(first) == len(key):
        return membership
    return (membership[:, first] * np.sqrt(count)).tocsr()


def _averaged(design: Design, term: Term, for_inverting: bool) -> RandomTerm:
    if term.effects != (INTERCEPT,):
        raise NotImplementedError("A multiple-membership term has an intercept only.")
    matrix = compressed(design.membership(term))
    if for_inverting and matrix.shape[0] < min(matrix.shape[1], LARGEST_COMPRESSED):
        # Only MM′ matters to the model, so its Cholesky factor serves, with fewer columns.
        root, order, rank, _ = lapack.dpstrf((matrix @ matrix.T).toarray(), lower=1, tol=1e-10)
        matrix = sparse.csr_array(np.tril(root)[np.argsort(order), :rank])
    none, whole = np.zeros(0, np.intp), slice(0, 1)
    return RandomTerm(
        str(term.averaged_within),
        none,
        matrix.shape[1],
        np.eye(1),
        np.eye(1),
        (whole,),
        {term.name: whole},
        matrix,
    )


def _placeholder(n: int) -> RandomTerm:
    """A model with no random effects gets one that multiplies zero, and has no parameter."""
    return RandomTerm("", np.zeros(n, np.intp), 1, np.zeros((1, 1)), np.eye(1), (), {})


def _constant_within(cells: RandomTerm, terms: Sequence[RandomTerm]) -> bool:
    """Whether `cells` has one effect a level, and a level's ratings share their row of Z."""
    factor = Factor(cells.level, cells.n_levels)
    return cells.width == 1 and all(
        factor.is_constant(term.level)
        and (term.columns.size == 1 or factor.is_constant(term.columns.T.round(9)))
        for term in terms
    )
