"""What one rating says about the effects behind it.

A rating has three predictors: η, its latent mean less its category's centre; ω, the log of that
category's width; and t, a second random effect. Its bounds are

    (−η ± exp(ω) / 2) · exp(t)    where t is a log precision ("scale"), or
    −η ± exp(ω + t) / 2           where t widens the category ("width").

Symmetric 2 × 2 matrices over (η, t) are held as three rows: ηη, ηt and tt.
"""

from typing import Literal, NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from ...arrays import Floats
from ..likelihood import Likelihood
from ..links import LINKS

Role = Literal["scale", "width"] | None  # what t does, if the model has one


def normal_nodes(n: int) -> tuple[Floats, Floats]:
    """Gauss–Hermite nodes and weights, for averages over a standard normal."""
    nodes, weights = hermegauss(n)
    return nodes, weights / weights.sum()


NODES, WEIGHTS = normal_nodes(5)
FURTHEST = 4.0  # cavity SDs: a longer pull comes from a step that overshot


class Tilted(NamedTuple):
    """log Z, a rating's log-likelihood averaged over its cavity, and its derivatives."""

    log: Floats
    gradient: Floats  # g, by the cavity's means of η, t and ω
    curvature: Floats  # H, minus the Hessian over (η, t); often indefinite
    weights: Floats  # a positive stand-in for the curvature: ηη, ηt, tt, ηω, tω, ωω


def tilt(role: Role, marginal: Floats, pull: Floats, cavity: Floats, ends: Floats) -> Tilted:
    """Integrate η in closed form, and t by quadrature around its marginal mean.

    The cavity's mean is `marginal` less `pull`. `ends` opens the outer categories' bounds.
    """
    eta, t, omega = marginal
    if role is None:
        z, prior, sd, lean = np.zeros((1, 1)), np.ones((1, 1)), 1.0, np.zeros(1)
        eta = eta - pull[0]
    else:
        sd = np.sqrt(cavity[2] + 1e-12)
        lean, offset = cavity[1] / sd, pull[1] / sd  # η's mean moves by `lean` per SD of t
        z = NODES[:, None] + offset
        prior = WEIGHTS[:, None] * np.exp(-offset * (z - offset / 2))
        eta, t = eta - pull[0] + lean * z, t + sd * NODES[:, None]
    noise = np.exp(-2 * t) if role == "scale" else np.ones((1, 1))
    unit = 1 / np.sqrt(noise + np.maximum(cavity[0] - lean**2, 0))
    half = np.exp(omega + t if role == "width" else omega) * (ends[0] == ends[1]) * (unit / 2)
    centre = -eta * unit
    one = Likelihood(LINKS["probit"], centre - half + ends[0], centre + half + ends[1])

    top = one.log.max(axis=0)
    share = prior * np.exp(one.log - top)
    total = share.sum(axis=0)
    share /= total

    def average(values: Floats) -> Floats:
        return np.einsum("jn,jn->n", share, values)

    score = one.score * unit
    g_eta, g_omega = average(score), average((one.d_upper - one.d_lower) * half)
    # Under the probit link the variance of the score cancels most of the second derivative.
    h_eta = g_eta**2 + average((one.upper * one.d_upper + one.lower * one.d_lower) * unit**2)
    g_t = h_cross = h_t = np.zeros_like(g_eta)
    if role is not None:
        g_z = average(z)
        h_z, h_mixed = 1 + g_z**2 - average(z * z), g_z * g_eta - average(z * score)
        g_t, h_cross = (g_z - lean * g_eta) / sd, (h_mixed - lean * h_eta) / sd
        h_t = (h_z - lean * h_mixed) / sd**2 - lean * h_cross / sd

    mid = len(z) // 2
    unit = unit[mid % len(unit)]
    by_t = noise[mid] * unit**2 if role == "scale" else None
    weights = _gauss_newton(one, mid, unit, half[mid], by_t)
    # A move of the marginal mean, which includes the rating's own pull, meets more resistance.
    weights /= np.maximum(1 - cavity[0] * weights[0], 0.05)
    return Tilted(
        top + np.log(total),
        np.array([g_eta, g_t, g_omega]),
        np.array([h_eta, h_cross, h_t]),
        weights,
    )


def _gauss_newton(
    one: Likelihood, at: int, unit: Floats, half: Floats, by_t: Floats | None
) -> Floats:
    """The curvature through the two bounds at one node. It is positive, as ℓ is concave in them.

    t multiplies both bounds at the rate `by_t` or, where that is None, acts as ω does.
    """
    lower, upper, d_lower, d_upper = one.lower[at], one.upper[at], one.d_lower[at], one.d_upper[at]
    low, both, up = d_lower * (lower + d_lower), d_lower * d_upper, d_upper * (upper + d_upper)
    eta_eta = (low + 2 * both + up) * unit**2
    eta_omega = (low - up) * unit * half
    omega_omega = (low - 2 * both + up) * half**2
    if by_t is None:
        return np.array([eta_eta, eta_omega, omega_omega, eta_omega, omega_omega, omega_omega])
    on_lower, on_upper = (low * lower + both * upper) * by_t, (both * lower + up * upper) * by_t
    eta_t, t_omega = -(on_lower + on_upper) * unit, (on_upper - on_lower) * half
    t_t = (on_lower * lower + on_upper * upper) * by_t
    return np.array([eta_eta, eta_t, t_t, eta_omega, t_omega, omega_omega])


def without(a: Floats, b: Floats, most: Floats | float) -> tuple[Floats, Floats]:
    """(A⁻¹ − B)⁻¹, which needs no inverse of A, and the determinant of I − AB.

    It takes a site out of a marginal, and turns a curvature into a site. Where AB has an eigenvalue
    over `most` the result would be improper or nearly so, and B is scaled down.
    """
    det_a = a[0] * a[2] - a[1] * a[1]
    half_trace = (a[0] * b[0] + a[2] * b[2]) / 2 + a[1] * b[1]
    det = det_a * (b[0] * b[2] - b[1] * b[1])
    largest = half_trace + np.sqrt(np.maximum(half_trace * half_trace - det, 0))
    scale = most / np.maximum(largest, most)
    rest = 1 - scale * (2 * half_trace - scale * det)
    det_a *= scale
    return np.array([a[0] - det_a * b[2], a[1] + det_a * b[1], a[2] - det_a * b[0]]) / rest, rest


def pulled(cavity: Floats, gradient: Floats) -> Floats:
    """V g: how far a rating draws its predictors from the cavity's mean."""
    pull = times(cavity, gradient)
    squared = pull[0] * gradient[0] + pull[1] * gradient[1]  # in SDs of the cavity
    return pull * (FURTHEST / np.sqrt(np.maximum(squared, FURTHEST**2)))


def times(matrix: Floats, vector: Floats) -> Floats:
    """A symmetric 2 × 2 matrix times a vector, for every rating."""
    return matrix[:2] * vector[0] + matrix[1:3] * vector[1]
