"""Weighted sums of a solution's effects, with their uncertainty."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from ...arrays import Floats, Ints
from .solution import Solution


class Sum:
    """One sum for each of some ratings, of the effects of that rating's levels.

    `weights` has a vector for some of the random terms. A host's intercept includes its share of a
    multiple-membership term. `x` has a row for each rating, which weights the solution's estimates.
    """

    def __init__(self, solution: Solution, ratings: Ints, weights: Mapping[str, Floats], x: Floats):
        self.solution, self.ratings, self.weights, self.x = solution, ratings, weights, x
        point, terms = solution.point, solution.problem.terms
        self._on_u = []  # the weights on each term's part of u
        for t in terms.direct:
            own = np.zeros(terms[t].width)
            for name in weights.keys() & terms[t].parts.keys():
                own[terms[t].parts[name]] = weights[name]
            self._on_u.append(own @ terms[t].to_original @ point.covariances.roots[t])
        self._places = terms.places[:, ratings]

        # The effects after the optimiser's last step, on the scale of u before it.
        inverses = [np.linalg.inv(root) for root in point.covariances.roots]
        self.values = self._of(terms.transformed(inverses, solution.b)) + x @ solution.estimates
        # Given the parameters:
        self.variances = point.inverse.variance([w[:, None] for w in self._on_u], ratings)
        # The derivatives by the thresholds and coefficients, which move the modes too.
        back = np.linalg.pinv(solution.problem.fixed.to_original)
        self.slopes = x.copy()
        self.slopes[:, : back.shape[1]] += self._of(point.sensitivity) @ back

    def _of(self, u: Floats) -> Floats:
        at_ratings = self.solution.point.matrix.with_memberships(u)[self._places]
        return np.tensordot(np.concatenate(self._on_u), at_ratings, 1)

    @cached_property
    def covariances_with_mean(self) -> Floats:
        """Each sum's covariance with the mean of them all, given the parameters."""
        point, n = self.solution.point, len(self.ratings)
        weights = np.repeat(np.concatenate(self._on_u) / n, n)
        mean = np.bincount(self._places.ravel(), weights, point.problem.terms.size)
        blocks = point.inverse.blocks
        return self._of(
            point.inverse.hessian.solve(point.matrix.to_memberships(mean), 1e-6, blocks)
        )
