"""Probabilities of answers in single precision, for importance sampling.

Nearly all of the time goes here, and scipy's Φ is several times slower than this polynomial, whose
error is under 1e-7 (Abramowitz and Stegun, Handbook of Mathematical Functions, 26.2.17).
"""

import numpy as np

from ...arrays import Floats

REACH = 12.0  # beyond this many SDs the density nears the smallest single-precision number
STRETCH = 0.2316419
COEFFICIENTS = (1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.319381530)
LOG_ROOT_TAU = 0.9189385332046727


def probit_mass(bounds: Floats) -> tuple[Floats, Floats]:
    """Φ(upper) − Φ(lower), and φ at both. `bounds` is (lower, upper) × …; it gets clipped."""
    bounds.clip(-REACH, REACH, out=bounds)
    density = bounds * bounds
    density *= -0.5
    density -= LOG_ROOT_TAU
    np.exp(density, out=density)
    t = np.abs(bounds)
    t += 1 / STRETCH
    np.divide(1 / STRETCH, t, out=t)
    tail = COEFFICIENTS[0] * t
    for coefficient in COEFFICIENTS[1:]:
        tail += coefficient
        tail *= t
    tail *= density
    # Φ is the tail below 0 and 1 less the tail above it. The 1s cancel first, to keep the digits.
    half = (bounds > 0).astype(bounds.dtype)
    half -= 0.5
    tail *= half
    mass = tail[0] - tail[1]
    mass *= 2
    mass += half[1] - half[0]
    return mass.clip(1e-33, 1, out=mass), density
