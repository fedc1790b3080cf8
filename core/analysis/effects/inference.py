"""Tests and intervals that hold their level with few raters or items.

Wald's z errs in two ways there. Maximum likelihood makes the variances too small, since it ignores
what the coefficients use up, and z takes the variances as known. So:

- One Newton step goes from the maximum-likelihood variances towards those of restricted maximum
  likelihood. If it adds a share r to an estimate's variance, that variance is divided by 1 − r.
- The degrees of freedom are Satterthwaite's (1946, Biometrics Bulletin 2, 110–114), times 1 − r.
  Several contrasts at once are referred to Hotelling's T², with the degrees of freedom of the
  Wishart distribution that has their covariance's total variance.

In a balanced linear model with one error term for the effect, that gives the exact t and T².
docs/effects.md has the formulas.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ...arrays import Floats
from ...models.laplace.solution import Solution

MOST_LOST = 0.75  # the cap on r, which keeps a test finite where next to nothing is left for error
LARGE = 1e7  # degrees of freedom that stand for a normal distribution


class Test(NamedTuple):
    F: float
    df: int
    df_error: float
    p: float


class Inference:
    """For linear functions of the thresholds and coefficients. Under `wald`, nothing is adjusted."""

    def __init__(self, solution: Solution, level: float = 0.95, wald: bool = False):
        variances = solution.variance_parameters
        n = variances.start
        self.level, self.wald, self.size = level, wald, n
        self.estimates, self.covariance = solution.estimates[:n], solution.covariance[:n, :n]
        self.among_variances = solution.covariance[variances, variances]
        self.slopes = np.zeros((len(self.among_variances), n, n))
        if len(self.slopes) and not wald:
            self.slopes = solution.covariance_slopes
        # The restricted likelihood adds half the log determinant of the estimates' covariance.
        unit = np.sqrt(np.outer(*[np.diagonal(self.covariance)] * 2))
        precision = np.linalg.pinv(self.covariance / unit, 1e-11, hermitian=True) / unit
        self.step = self.among_variances @ np.tensordot(self.slopes, precision) / 2

    def table(self, rows: Floats) -> pd.DataFrame:
        """Each row's estimate. `se` is Wald's; the interval and the test use `se_adjusted`."""
        estimate = rows @ self.estimates
        variance = np.sum(rows @ self.covariance * rows, axis=1)
        slopes = np.sum(rows @ self.slopes * rows, axis=2).T / variance[:, None]
        kept = 1 - np.clip(slopes @ self.step, 0, MOST_LOST)
        spread = np.sum(slopes @ self.among_variances * slopes, axis=1)
        df = np.maximum(2 * kept / np.maximum(spread, 1 / LARGE), 1)
        se = np.sqrt(variance / kept)
        margin = se * special.stdtrit(df, (1 + self.level) / 2)
        columns = {
            "estimate": estimate,
            "se": np.sqrt(variance),
            "lower": estimate - margin,
            "upper": estimate + margin,
            "se_adjusted": se,
            "t": estimate / se,
            "df": np.where(df < LARGE, df, np.nan),
            "p": 2 * special.stdtr(df, -np.abs(estimate / se)),
        }
        return pd.DataFrame(columns)

    def test(self, rows: Floats) -> Test:
        """That all these functions are zero. How they are coded makes no difference."""
        q = len(rows)
        rows = np.linalg.solve(np.linalg.cholesky(rows @ self.covariance @ rows.T), rows)
        slopes = rows @ self.slopes @ rows.T
        lost, axes = np.linalg.eigh(np.tensordot(self.step, slopes, 1))
        kept = 1 - np.clip(lost, 0, MOST_LOST)
        t_squared = float(kept @ (axes.T @ rows @ self.estimates) ** 2)
        spread = np.einsum("kl,kab,lab->", self.among_variances, slopes, slopes, optimize=True)
        wishart = max(q * (q + 1) * kept.mean() / max(spread, 1 / LARGE), q)
        df = wishart - q + 1
        f = t_squared * df / (wishart * q)
        return Test(f, q, df if wishart < LARGE else np.nan, float(special.fdtrc(q, df, f)))


def holm(p: Floats) -> Floats:
    """Holm's adjustment. statsmodels's would add half a second of imports to every analysis."""
    order = np.argsort(p)
    adjusted = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]
