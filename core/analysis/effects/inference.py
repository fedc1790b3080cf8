"""Tests and intervals that hold their level with few raters or items.

Wald's z errs in three ways there. Maximum likelihood makes the variances too small, since it
ignores what the coefficients use up. Variances that can't go below zero are too large on average
where the truth is near zero. And z takes them as known. So:

- The variances take one Fisher scoring step on the restricted likelihood, with no bound at zero.
  That is Rao's minimum norm quadratic unbiased estimator, with the fit as its prior value.
- The degrees of freedom are Satterthwaite's (1946, Biometrics Bulletin 2, 110–114), from the
  expected information at the fit. Several contrasts at once are referred to Hotelling's T², with
  the degrees of freedom of the Wishart distribution that has their covariance's total variance.

In a balanced linear model that gives the analysis of variance's own error terms. docs/effects.md
has the formulas.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ...arrays import Floats
from ...models.laplace.solution import Solution
from .coding import CodedModel
from .restricted import variance_information

LEAST_RATIO = 0.25  # of an adjusted variance to Wald's, since the step could take it below zero
LARGE = 1e7  # degrees of freedom that stand for a normal distribution


class Test(NamedTuple):
    F: float
    df: int
    df_error: float
    p: float


class Inference:
    """For linear functions of the thresholds and coefficients. `wald` leaves them unadjusted."""

    def __init__(
        self, model: CodedModel, solution: Solution, level: float = 0.95, wald: bool = False
    ):
        self.level, self.size = level, (n := solution.variance_parameters.start)
        self.estimates, self.covariance = solution.estimates[:n], solution.covariance[:n, :n]
        unadjusted: tuple[Floats, Floats, Floats] = (
            np.zeros((0, n, n)),
            np.zeros((0, 0)),
            np.zeros(0),
        )
        self.slopes, self.among_variances, self.step = (
            unadjusted if wald else _scoring_step(model, solution)
        )

    def table(self, rows: Floats) -> pd.DataFrame:
        """Each row's estimate. `se` is Wald's; the interval and the test use `se_adjusted`."""
        estimate = rows @ self.estimates
        variance = np.sum(rows @ self.covariance * rows, axis=1)
        slopes = np.sum(rows @ self.slopes * rows, axis=2).T / variance[:, None]
        ratio = np.maximum(1 + slopes @ self.step, LEAST_RATIO)
        spread = np.sum(slopes @ self.among_variances * slopes, axis=1)
        df = np.maximum(2 / np.maximum(spread, 1 / LARGE), 1)
        se = np.sqrt(variance * ratio)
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
        change, axes = np.linalg.eigh(np.tensordot(self.step, slopes, 1))
        ratios = np.maximum(1 + change, LEAST_RATIO)
        t_squared = float(np.sum((axes.T @ rows @ self.estimates) ** 2 / ratios))
        spread = np.sum(np.tensordot(self.among_variances, slopes, 1) * slopes)
        wishart = max(q * (q + 1) / max(spread, 1 / LARGE), q)
        df = wishart - q + 1
        f = t_squared * df / (wishart * q)
        return Test(f, q, df if wishart < LARGE else np.nan, float(special.fdtrc(q, df, f)))


def _scoring_step(model: CodedModel, solution: Solution) -> tuple[Floats, Floats, Floats]:
    """The covariance's derivatives by the variance parameters, their covariance, and their step."""
    variances, point = solution.variance_parameters, solution.point
    covariance = solution.covariance[: variances.start, : variances.start]
    slopes = solution.covariance_slopes
    # The restricted likelihood adds half the log determinant of the estimates' covariance.
    score = np.tensordot(slopes, _inverse(covariance)) / 2
    if (information := variance_information(model, solution)) is None:
        inverse = solution.covariance[variances, variances]
        return slopes, inverse, inverse @ score
    gradient = point.gradient + point.information @ solution.optimum.step
    score -= gradient[len(gradient) - len(score) :]
    if model.responses.n_categories == 2:
        information = information[:-1, :-1]
    else:  # the gaps between thresholds estimate the noise, as residuals do in a linear model
        slopes = np.concatenate([slopes, [covariance]])
        score = np.append(score, (1 + sum(map(model.variables.width, model.fixed))) / 2)
    inverse = _inverse(information)
    return slopes, inverse, inverse @ score


def _inverse(matrix: Floats) -> Floats:
    """A generalised inverse that doesn't depend on the parameters' units."""
    unit = np.sqrt(np.outer(np.diagonal(matrix), np.diagonal(matrix))) + 1e-300
    return np.linalg.pinv(matrix / unit, 1e-10, hermitian=True) / unit


def holm(p: Floats) -> Floats:
    """Holm's adjustment. statsmodels's would add half a second of imports to every analysis."""
    order = np.argsort(p)
    adjusted = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]
