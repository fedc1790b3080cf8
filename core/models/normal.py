"""The standard normal, as intervals and averages need it."""

from numpy.polynomial.hermite_e import hermegauss
from scipy.special import ndtri

from ..arrays import Floats


def critical_value(level: float) -> float:
    """How many standard errors a two-sided interval reaches either way: 1.96 at 0.95."""
    return float(ndtri((1 + level) / 2))


def normal_nodes(n: int) -> tuple[Floats, Floats]:
    """Gauss–Hermite nodes and weights, for averages over a standard normal."""
    nodes, weights = hermegauss(n)
    return nodes, weights / weights.sum()
