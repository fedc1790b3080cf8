"""Preconditioned conjugate gradients, for several right-hand sides at once.

scipy's solver takes one at a time, and doesn't give the step lengths, from which the Lanczos
matrix follows (Saad 2003, Iterative Methods for Sparse Linear Systems, section 6.7.3).
"""

from collections.abc import Callable

import numpy as np

from ...arrays import Floats

Operator = Callable[[Floats], Floats]


def conjugate_gradients(
    times: Operator,
    precondition: Operator,
    residual: Floats,
    tolerance: float,
    history: list[tuple[Floats, Floats]] | None = None,
) -> Floats:
    """Solve for each column. `history` collects each step's length and its residual's decline."""
    solution, direction = np.zeros_like(residual), precondition(residual)
    size = _dot(residual, direction) + 1e-300
    goal = size * tolerance**2 + 1e-200
    for _ in range(1000):
        image = times(direction)
        curvature = _dot(direction, image)
        if (curvature < 0).any():  # not yet near a mode; what has been found still leads uphill
            return solution + direction
        length = size / (curvature + 1e-300)
        solution += length * direction
        residual = residual - length * image
        scaled = precondition(residual)
        size, before = _dot(residual, scaled) + 1e-300, size
        if history is not None:
            history.append((length, size / before))
        if (size < goal).all():
            break
        direction = scaled + size / before * direction
    return solution


def _dot(first: Floats, second: Floats) -> Floats:
    return np.einsum("ij,ij->j", first, second)
