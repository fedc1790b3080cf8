"""What an analysis of raw means would make of the interactions."""

import numpy as np
from scipy import special

from ...arrays import Floats
from ...models.design import Factor
from .fitting import FittedModel


def raw_p_values(fit: FittedModel, value: Floats) -> Floats:
    """A test of each term in the linear regression of the ratings' values on the same columns.

    The covariance is clustered by every grouping at once (Cameron, Gelbach and Miller, 2011,
    Journal of Business and Economic Statistics 29, 238–249), and is never taken as less than it
    would be by one of them alone. The degrees of freedom are those of the latent test.
    """
    model, variables = fit.model, fit.model.variables
    x = variables.columns(model.fixed)
    x, y = x - x.mean(axis=0), value - value.mean()
    weights = np.linalg.solve(x.T @ x, x.T)
    estimates = weights @ y
    influence = weights * (y - x @ estimates)
    own = influence @ influence.T
    groupings = dict.fromkeys(part.factor for part in model.formula.random)
    clustered = [_clustered(influence, variables.factor(columns)) for columns in groupings]
    candidates = [own + sum(each - own for each in clustered), *clustered]
    p, start = [], 0
    for q, df in zip(fit.tests["df"], fit.tests["df_error"].fillna(len(y)), strict=True):
        block = slice(start, start := start + q)
        sizes = [np.trace(np.linalg.pinv(own[block, block]) @ c[block, block]) for c in candidates]
        covariance = candidates[int(np.argmax(sizes))][block, block]
        f = estimates[block] @ np.linalg.pinv(covariance) @ estimates[block] / q
        p.append(special.fdtrc(q, df, max(f, 0)))
    return np.array(p)


def _clustered(influence: Floats, factor: Factor) -> Floats:
    totals = np.array([np.bincount(factor.level, row) for row in influence])
    return totals @ totals.T * factor.n_levels / (factor.n_levels - 1)
