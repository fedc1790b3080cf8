"""The likelihood of one rating, F(upper) − F(lower), and its derivatives. Every model uses it."""

from functools import cached_property

import numpy as np

from ..arrays import Floats
from .links import Link

# Stands for infinity at the scale's ends, where 0 · ∞ would otherwise give NaN.
FAR = 1e100


def padded(thresholds: Floats) -> Floats:
    """Thresholds along the last axis with −FAR and FAR around them: category k lies at k, k + 1."""
    edge = np.full((*thresholds.shape[:-1], 1), FAR)
    return np.concatenate([-edge, thresholds, edge], axis=-1)


def between(cumulative: Floats) -> Floats:
    """Categories' probabilities, from the probabilities of lying below each threshold."""
    return np.maximum(np.diff(cumulative, prepend=0, append=1), 0)


class Likelihood:
    """ℓ = log(F(upper) − F(lower)), elementwise; each derivative is worked out when first needed.

    η is a latent mean, which both bounds have subtracted from them.
    """

    def __init__(self, link: Link, lower: Floats, upper: Floats):
        self.link, self.lower, self.upper = link, lower, upper

    def shifted(self, eta: Floats) -> "Likelihood":
        """With η higher by this much."""
        return Likelihood(self.link, self.lower - eta, self.upper - eta)

    @cached_property
    def log(self) -> Floats:
        return self.link.log_mass(self.lower, self.upper)

    @cached_property
    def d_upper(self) -> Floats:
        """∂ℓ/∂upper."""
        return np.exp(self.link.log_pdf(self.upper) - self.log)

    @cached_property
    def d_lower(self) -> Floats:
        """∂ℓ/∂lower. The mixed second derivative is −d_upper · d_lower."""
        return -np.exp(self.link.log_pdf(self.lower) - self.log)

    @cached_property
    def score(self) -> Floats:
        """r = ∂ℓ/∂η."""
        return -(self.d_upper + self.d_lower)

    @cached_property
    def score_upper(self) -> Floats:
        """∂r/∂upper."""
        return -self.d_upper * (self.link.log_pdf_slope(self.upper) + self.score)

    @cached_property
    def score_lower(self) -> Floats:
        """∂r/∂lower."""
        return -self.d_lower * (self.link.log_pdf_slope(self.lower) + self.score)

    @cached_property
    def weight(self) -> Floats:
        """w = −∂²ℓ/∂η²."""
        return self.score_upper + self.score_lower

    def weight_slopes(self) -> tuple[Floats, Floats]:
        """∂w/∂lower and ∂w/∂upper."""
        twice, rest = 2 * self.score, self.score**2 - self.weight
        curvature = self.link.relative_curvature
        return (
            twice * self.score_lower + self.d_lower * (rest - curvature(self.lower)),
            twice * self.score_upper + self.d_upper * (rest - curvature(self.upper)),
        )
