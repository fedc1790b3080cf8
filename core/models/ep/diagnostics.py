"""A score test of whether participants differ in their categories' widths, or in their gain.

Under the model, a participant's ratings have independent scores for the log widths. If participants
differ, the scores of one person's ratings agree. The statistic is the sum of their products, a
U-statistic whose variance is estimated from the same products, so it needs no further assumption.
"""

import numpy as np
from scipy.special import ndtr

from ...arrays import Floats
from ..design import Design
from ..spec import ModelSpec
from ..threads import blas_threads
from .model import BlockModel
from .solver import sketch
from .widths import MOST_FREE_CATEGORIES


def own_widths_p(design: Design, spec: ModelSpec) -> float:
    """The p value against this model, whose participants share their widths."""
    with blas_threads():
        model = BlockModel(design, spec)
        try:
            gradient = sketch(model)
        except (FloatingPointError, np.linalg.LinAlgError):  # some noise is running off to zero
            return 0.0
    block = model.fixed["thresholds"]
    slopes = block.jacobian[..., 1:]
    if design.n_categories > MOST_FREE_CATEGORIES:
        slopes = slopes.sum(axis=2, keepdims=True)
    scores = np.einsum("rn,rnw->nw", gradient[block.rows], slopes[:, block.cell])
    participant = design.participant
    if model.repeats:  # only ratings of different items are independent
        kept = design.factor("pair").representatives
        scores, gradient, participant = scores[kept], gradient[:, kept], participant[kept]
    # Leave out what a participant's own location and scale explain, and whiten the rest.
    fitted = gradient[:-1].T
    scores -= fitted @ np.linalg.lstsq(fitted, scores)[0]
    scores = np.linalg.svd(scores, full_matrices=False)[0].T

    def agreement(values: Floats) -> float:
        """The sum of products over each participant's pairs of ratings."""
        return float(np.sum(np.bincount(participant, values) ** 2) - values @ values)

    statistic = sum(map(agreement, scores))
    variance = 2 * sum(agreement(one * other) for one in scores for other in scores)
    return float(ndtr(-statistic / np.sqrt(variance))) if variance > 0 else 1.0
