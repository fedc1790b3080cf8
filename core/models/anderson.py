"""Anderson's acceleration of a fixed-point iteration, with safeguards.

The algorithm is that of Walker and Ni (2011, "Anderson acceleration for fixed-point iterations",
SIAM Journal on Numerical Analysis 49), with adaptive damping and a limit on each extrapolation.
"""

import numpy as np

from ..arrays import Floats

MEMORY = 6
MAX_EXTRAPOLATION = 0.5  # in any parameter, beyond the plain update
LEAST_DAMPING = 0.3


class Anderson:
    """Extrapolates from the last few updates to where their changes would cancel.

    Only the first entries of a state, as many as `importance` has, are watched. The rest follow.
    """

    def __init__(self, importance: Floats, damping: float):
        self.importance, self.damping = importance, damping
        self.images: list[Floats] = []
        self.residuals: list[Floats] = []

    def next(self, state: Floats, updated: Floats) -> Floats:
        n = len(self.importance)
        residual = (updated[:n] - state[:n]) * self.importance
        self._adapt(residual)
        image = updated if self.damping == 1 else state + self.damping * (updated - state)
        images, residuals = self.images, self.residuals
        self.images = [*images, image][-MEMORY:]
        self.residuals = [*residuals, residual][-MEMORY:]
        if not images:
            return image

        changes = residual - np.array(residuals)
        gram = changes @ changes.T
        shares = np.linalg.solve(gram + np.diag(1e-6 * np.diag(gram) + 1e-30), changes @ residual)
        extrapolation = shares @ np.array([earlier[:n] - image[:n] for earlier in images])
        # Along a ridge the changes grow at first, and cancel only behind the starting point.
        if (extrapolation * self.importance + self.damping * residual) @ residual < 0:
            return image
        shares *= MAX_EXTRAPOLATION / max(np.abs(extrapolation).max(), MAX_EXTRAPOLATION)
        result = (1 - shares.sum()) * image
        for share, earlier in zip(shares, images, strict=True):
            result += share * earlier
        return result

    def _adapt(self, residual: Floats) -> None:
        """Damp more after a setback, and forget the past after a large one."""
        if not self.residuals:
            return
        growth = residual @ residual / (self.residuals[-1] @ self.residuals[-1])
        self.damping = min(max(self.damping * (0.8 if growth > 2 else 1.03), LEAST_DAMPING), 1)
        if growth > 10:
            self.images, self.residuals = [], []
