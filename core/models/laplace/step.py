"""One Newton step, under the constraint that every covariance stays semidefinite.

Where the plain step would break that, the quadratic model is minimised over a Cholesky factor of
each S, in the basis of its eigenvectors. That takes no pass over the ratings, and a factor with a
column of zeros, a singular fit, is an ordinary minimum there.
"""

from functools import cache

import numpy as np

from ...arrays import Floats
from .covariance import ZERO, Covariances, packed, triangle


def newton_step(
    gradient: Floats, hessian: Floats, covariances: Covariances
) -> tuple[Floats, Floats]:
    """The best step that the quadratic model allows, and the inverse Hessian along the bounds."""
    n = len(gradient) - len(covariances.parameters)
    covariance = np.zeros_like(hessian)
    covariance[:n, :n] = positive_inverse(hessian[:n, :n])
    step = -covariance @ gradient
    if n == len(gradient):
        return step, covariance
    # The fixed parameters have no bounds, so they follow the variance parameters at their best.
    follow = np.vstack([-covariance[:n, :n] @ hessian[:n, n:], np.eye(len(gradient) - n)])
    region = _Region(covariances)
    follow = follow @ region.rotation
    gradient, hessian = follow.T @ gradient, follow.T @ hessian @ follow
    rest, inverse = region.minimise(gradient, hessian)
    if gradient @ rest > 1e-9:  # the model isn't convex, and its minimum lies over a hill
        rest, inverse = region.minimise(gradient, positive_inverse(positive_inverse(hessian)))
    return step + follow @ rest, covariance + follow @ inverse @ follow.T


def positive_inverse(hessian: Floats) -> Floats:
    """The inverse, made positive definite so that steps go downhill."""
    scale = 1 / np.sqrt(np.abs(np.diagonal(hessian)) + 1e-12)
    values, vectors = np.linalg.eigh(hessian * scale * scale[:, None])
    vectors *= scale[:, None]
    return vectors / np.maximum(np.abs(values), 1e-12) @ vectors.T


class _Region:
    """The steps allowed, in the eigenvectors' basis, where each S is diagonal.

    An eigenvalue changes at most about fivefold in a step, but a small one may go to zero.
    """

    def __init__(self, covariances: Covariances):
        n, self.blocks = len(covariances.parameters), covariances.blocks
        self.rotation, self.values = np.zeros((n, n)), np.zeros(n)
        for block in self.blocks:
            own, basis = block.parameters, triangle(len(block.values))[1]
            self.rotation[own, own] = packed(block.vectors @ basis @ block.vectors.T).T
            self.values[own] = packed(np.diag(block.values))
        self.diagonal = self.values > 0
        floor = np.where(self.values < 0.01, ZERO, self.values / 5)
        self.lowest = self.diagonal * (floor - self.values)
        self.highest = np.where(self.diagonal, np.maximum(2 * self.values, 0.1), np.inf)

    def _allows(self, step: Floats) -> bool:
        slack = step - self.lowest
        return bool(np.all(step <= self.highest)) and all(
            np.linalg.eigvalsh(triangle(len(block.values))[1].T @ slack[block.parameters])[0] > 0
            for block in self.blocks
        )

    def minimise(self, gradient: Floats, hessian: Floats) -> tuple[Floats, Floats]:
        inverse = positive_inverse(hessian)
        if self._allows(step := -inverse @ gradient):
            return step, inverse

        # The step is `lowest` + LL′ for a factor x, and going beyond `highest` is penalised.
        products = _products(tuple(len(block.values) for block in self.blocks))
        penalty = 10 * (np.abs(hessian).sum(axis=0) + np.abs(gradient) / self.highest)

        def model(x: Floats) -> tuple[float, Floats, Floats, Floats]:
            jacobian = products @ x
            step = self.lowest + jacobian @ x / 2
            excess = np.maximum(step - self.highest, 0)
            value = step @ (gradient + hessian @ step / 2) + penalty @ excess**2 / 2
            return value, step, jacobian, excess

        # Zero is a stationary point in x, so a variance that should leave it starts off it.
        x = self.diagonal * np.sqrt(np.maximum(-self.lowest, np.where(gradient < 0, 1e-3, 1e-6)))
        value, step, jacobian, excess = model(x)
        for _ in range(60):
            slope = gradient + hessian @ step + penalty * excess
            curvature = jacobian.T @ (hessian + np.diag(penalty * (excess > 0))) @ jacobian
            inverse = positive_inverse(curvature + products.T @ slope)
            change = -inverse @ (slope @ jacobian)
            if np.abs(change).max() < 1e-7:
                break
            change /= max(1, np.abs(change).max())
            while (trial := model(x + change))[0] > value and np.abs(change).max() > 1e-7:
                change /= 2
            x, (value, step, jacobian, excess) = x + change, trial
        return step, jacobian @ inverse @ jacobian.T


@cache
def _products(widths: tuple[int, ...]) -> Floats:
    """The second derivatives of each entry of LL′ by those of L, for blocks of these widths."""
    n = sum(len(triangle(width)[0]) for width in widths)
    result, start = np.zeros((n, n, n)), 0
    for width in widths:
        lower = triangle(width)[0]
        own = slice(start, start := start + len(lower))
        half = packed(np.einsum("iab,jcb->ijac", lower, lower)).transpose(2, 0, 1)
        result[own, own, own] = half + half.transpose(0, 2, 1)
    return result
