"""The latent distributions, one small class each."""

from abc import ABC, abstractmethod

import numpy as np
from scipy import special

from ..arrays import Floats


class Link(ABC):
    """A distribution function F with density f."""

    sd: float  # the distribution's SD or, where it has none, a comparable width
    log_concave = True

    @abstractmethod
    def cdf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def quantile(self, p: Floats) -> Floats: ...

    @abstractmethod
    def log_pdf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def log_mass(self, lower: Floats, upper: Floats) -> Floats:
        """log(F(upper) − F(lower)), accurate far into either tail."""

    @abstractmethod
    def log_pdf_slope(self, x: Floats) -> Floats:
        """f′/f."""

    @abstractmethod
    def relative_curvature(self, x: Floats) -> Floats:
        """f″/f."""


class Probit(Link):
    sd = 1.0

    def cdf(self, x: Floats) -> Floats:
        return special.ndtr(x)

    def quantile(self, p: Floats) -> Floats:
        return special.ndtri(p)

    def log_pdf(self, x: Floats) -> Floats:
        return -0.5 * x * x - 0.9189385332046727

    def log_mass(self, lower: Floats, upper: Floats) -> Floats:
        # Mirror each interval into the lower tail, where small probabilities keep their digits.
        low, high = np.minimum(lower, -upper), np.minimum(upper, -lower)
        mass = special.ndtr(high) - special.ndtr(low)
        far = high < -30
        result = np.log(np.maximum(mass, 1e-300))
        if far.any():
            top = special.log_ndtr(high[far])
            result[far] = top + _log1mexp(special.log_ndtr(low[far]) - top)
        return result

    def log_pdf_slope(self, x: Floats) -> Floats:
        return -x

    def relative_curvature(self, x: Floats) -> Floats:
        return x * x - 1


class Logit(Link):
    sd = np.pi / np.sqrt(3)

    def cdf(self, x: Floats) -> Floats:
        return special.expit(x)

    def quantile(self, p: Floats) -> Floats:
        return special.logit(p)

    def log_pdf(self, x: Floats) -> Floats:
        return -np.abs(x) - 2 * np.log1p(np.exp(-np.abs(x)))

    def log_mass(self, lower: Floats, upper: Floats) -> Floats:
        return special.log_expit(upper) + special.log_expit(-lower) + _log1mexp(lower - upper)

    def log_pdf_slope(self, x: Floats) -> Floats:
        return -np.tanh(x / 2)

    def relative_curvature(self, x: Floats) -> Floats:
        return 1.5 * np.tanh(x / 2) ** 2 - 0.5


class Cloglog(Link):
    """F(x) = 1 − exp(−exp(x))."""

    sd = np.pi / np.sqrt(6)

    def cdf(self, x: Floats) -> Floats:
        return -np.expm1(-_exp(x))

    def quantile(self, p: Floats) -> Floats:
        return np.log(-np.log1p(-p))

    def log_pdf(self, x: Floats) -> Floats:
        return np.minimum(x, 300) - _exp(x)

    def log_mass(self, lower: Floats, upper: Floats) -> Floats:
        return _log1mexp(_exp(lower) - _exp(upper)) - _exp(lower)

    def log_pdf_slope(self, x: Floats) -> Floats:
        return 1 - _exp(x)

    def relative_curvature(self, x: Floats) -> Floats:
        return (1 - _exp(x)) ** 2 - _exp(x)


class Loglog(Cloglog):
    """F(x) = exp(−exp(−x)), the mirror image of cloglog."""

    def cdf(self, x: Floats) -> Floats:
        return np.exp(-_exp(-x))

    def quantile(self, p: Floats) -> Floats:
        return -np.log(-np.log(p))

    def log_pdf(self, x: Floats) -> Floats:
        return super().log_pdf(-x)

    def log_mass(self, lower: Floats, upper: Floats) -> Floats:
        return super().log_mass(-upper, -lower)

    def log_pdf_slope(self, x: Floats) -> Floats:
        return -super().log_pdf_slope(-x)

    def relative_curvature(self, x: Floats) -> Floats:
        return super().relative_curvature(-x)


class Cauchit(Link):
    sd = 1.8  # half the width of its central 68%
    log_concave = False

    def cdf(self, x: Floats) -> Floats:
        return np.arctan2(1, -x) / np.pi

    def quantile(self, p: Floats) -> Floats:
        return np.tan(np.pi * (p - 0.5))

    def log_pdf(self, x: Floats) -> Floats:
        return -np.log(np.pi * (1 + x * x))

    def log_mass(self, lower: Floats, upper: Floats) -> Floats:
        return np.log(np.maximum(np.arctan2(upper - lower, 1 + upper * lower) / np.pi, 1e-300))

    def log_pdf_slope(self, x: Floats) -> Floats:
        return -2 * x / (1 + x * x)

    def relative_curvature(self, x: Floats) -> Floats:
        inverse = 1 / (1 + x * x)
        return (6 - 8 * inverse) * inverse


class Scaled(Link):
    """F(scale · x), with a scale for each rating."""

    def __init__(self, link: Link, scale: Floats):
        self.link, self.scale, self.sd, self.log_concave = link, scale, link.sd, link.log_concave

    def cdf(self, x: Floats) -> Floats:
        return self.link.cdf(self.scale * x)

    def quantile(self, p: Floats) -> Floats:
        return self.link.quantile(p) / self.scale

    def log_pdf(self, x: Floats) -> Floats:
        return self.link.log_pdf(self.scale * x) + np.log(self.scale)

    def log_mass(self, lower: Floats, upper: Floats) -> Floats:
        return self.link.log_mass(self.scale * lower, self.scale * upper)

    def log_pdf_slope(self, x: Floats) -> Floats:
        return self.scale * self.link.log_pdf_slope(self.scale * x)

    def relative_curvature(self, x: Floats) -> Floats:
        return self.scale**2 * self.link.relative_curvature(self.scale * x)


def _exp(x: Floats) -> Floats:
    """exp, held where its square is still finite."""
    return np.exp(np.minimum(x, 300))


def _log1mexp(x: Floats) -> Floats:
    """log(1 − exp(x)) for x < 0."""
    return np.log(np.maximum(-np.expm1(x), 1e-300))


LINKS: dict[str, Link] = {
    "probit": Probit(),
    "logit": Logit(),
    "cloglog": Cloglog(),
    "loglog": Loglog(),
    "cauchit": Cauchit(),
}
