"""What one rating says about the effects behind it.

A rating has three predictors: η, its latent mean less its category's anchor; ω, the log of that
category's width; and t, a second random effect. With r for how far a bound reaches from the anchor,
in widths, the two bounds are

    (−η + r · exp(ω)) · exp(t)    where t is a log precision ("scale"), or
    −η + r · exp(ω + t)           where t widens the category ("width").

Symmetric 2 × 2 matrices over (η, t) are held as three rows: ηη, ηt and tt.
"""

from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from ...arrays import Floats
from ..likelihood import Likelihood
from ..links import LINKS
from ..normal import normal_nodes

Role = Literal["scale", "width"] | None  # what t does, if the model has one


NODES, WEIGHTS = normal_nodes(5)
MAX_SHIFT = 4.0  # cavity SDs: a longer shift comes from a step that overshot


class Tilted(NamedTuple):
    """log Z, a rating's log-likelihood averaged over its cavity, and its derivatives."""

    log: Floats
    gradient: Floats  # g, by the cavity's means of η, t and ω
    curvature: Floats  # H, minus the Hessian over (η, t); often indefinite
    weights: Floats  # a positive stand-in for the curvature: ηη, ηt, tt, ηω, tω, ωω


def tilt(role: Role, marginal: Floats, shift: Floats, cavity: Floats, reach: Floats) -> Tilted:
    """Integrate η in closed form, and t by quadrature around its marginal mean.

    The cavity's mean is `marginal` less `shift`.
    """
    eta, t, omega = marginal
    if role is None:
        z, prior, sd, loading = np.zeros((1, 1)), np.ones((1, 1)), 1.0, np.zeros(1)
        eta = eta - shift[0]
    else:
        sd = np.sqrt(cavity[2] + 1e-12)
        loading, offset = cavity[1] / sd, shift[1] / sd  # η's mean moves by `loading` per SD of t
        z = NODES[:, None] + offset
        prior = WEIGHTS[:, None] * np.exp(-offset * (z - offset / 2))
        eta, t = eta - shift[0] + loading * z, t + sd * NODES[:, None]
    noise = np.exp(-2 * t) if role == "scale" else np.ones((1, 1))
    unit = 1 / np.sqrt(noise + np.maximum(cavity[0] - loading**2, 0))
    spans = reach[:, None] * (np.exp(omega + t if role == "width" else omega) * unit)
    one = Likelihood(LINKS["probit"], *(spans - eta * unit))

    top = one.log.max(axis=0)
    share = prior * np.exp(one.log - top)
    total = share.sum(axis=0)
    share /= total

    average = partial(_dot, share)
    score = one.score * unit
    g_eta, g_omega = average(score), average(one.d_lower * spans[0] + one.d_upper * spans[1])
    # Under the probit link the variance of the score cancels most of the second derivative.
    h_eta = g_eta**2 + average((one.upper * one.d_upper + one.lower * one.d_lower) * unit**2)
    g_t = h_cross = h_t = np.zeros_like(g_eta)
    if role is not None:
        g_z = average(z)
        h_z, h_mixed = 1 + g_z**2 - average(z * z), g_z * g_eta - average(z * score)
        g_t, h_cross = (g_z - loading * g_eta) / sd, (h_mixed - loading * h_eta) / sd
        h_t = (h_z - loading * h_mixed) / sd**2 - loading * h_cross / sd

    mid = len(z) // 2
    unit = unit[mid % len(unit)]
    by_t = noise[mid] * unit**2 if role == "scale" else None
    weights = _gauss_newton(one, mid, unit, spans[:, mid], by_t)
    # The marginal mean includes the rating's own shift, so the curvature by it is larger.
    weights /= np.maximum(1 - cavity[0] * weights[0], 0.05)
    if role == "width":  # a wide category's far bound may be felt only at the outer nodes
        weights[[2, 4, 5]] += np.maximum(h_t - weights[2], 0)
    return Tilted(
        top + np.log(total),
        np.array([g_eta, g_t, g_omega]),
        np.array([h_eta, h_cross, h_t]),
        weights,
    )


def _gauss_newton(
    one: Likelihood, at: int, unit: Floats, by_omega: Floats, by_t: Floats | None
) -> Floats:
    """The curvature through the two bounds at one node. It is positive, as ℓ is concave in them.

    ω moves the bounds by `by_omega`. t multiplies them at the rate `by_t`, or else acts as ω does.
    """
    bounds = np.array([one.lower[at], one.upper[at]])
    slopes = np.array([one.d_lower[at], one.d_upper[at]])
    own, both = slopes * (bounds + slopes), slopes[0] * slopes[1]
    on_omega = own * by_omega + both * by_omega[::-1]
    eta_eta = (own[0] + 2 * both + own[1]) * unit**2
    eta_omega, omega_omega = -(on_omega[0] + on_omega[1]) * unit, _dot(on_omega, by_omega)
    if by_t is None:
        return np.array([eta_eta, eta_omega, omega_omega, eta_omega, omega_omega, omega_omega])
    bounds *= by_t
    on_t = own * bounds + both * bounds[::-1]
    eta_t = -(on_t[0] + on_t[1]) * unit
    return np.array(
        [eta_eta, eta_t, _dot(on_t, bounds), eta_omega, _dot(on_t, by_omega), omega_omega]
    )


def _dot(x: Floats, y: Floats) -> Floats:
    """Summed over the rows, for every rating."""
    return np.einsum("jn,jn->n", x, y)


def subtract_precision(a: Floats, b: Floats, most: Floats | float) -> tuple[Floats, Floats]:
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


def mean_shift(cavity: Floats, gradient: Floats) -> Floats:
    """V g: how far a rating draws its predictors from the cavity's mean."""
    shift = times(cavity, gradient)
    squared = _dot(shift, gradient[:2])  # in SDs of the cavity
    return shift * (MAX_SHIFT / np.sqrt(np.maximum(squared, MAX_SHIFT**2)))


def times(matrix: Floats, vector: Floats) -> Floats:
    """A symmetric 2 × 2 matrix times a vector, for every rating."""
    return matrix[:2] * vector[0] + matrix[1:3] * vector[1]
