"""Every analytic derivative against a numerical one, and the links against scipy.stats."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from likertnorms.core.models.likelihood import FAR, Likelihood
from likertnorms.core.models.links import LINKS

SCIPY = {
    "probit": stats.norm,
    "logit": stats.logistic,
    "cloglog": stats.gumbel_l,
    "loglog": stats.gumbel_r,
    "cauchit": stats.cauchy,
}
pytestmark = pytest.mark.parametrize("name", LINKS)


def test_distribution(name):
    link, truth, x = LINKS[name], SCIPY[name], np.linspace(-3, 3, 13)
    assert_allclose(link.cdf(x), truth.cdf(x))
    assert_allclose(link.log_pdf(x), truth.logpdf(x))
    assert_allclose(link.quantile(truth.cdf(x)), x, atol=1e-6)
    assert_allclose(np.exp(link.log_mass(x[:-1], x[1:])), np.diff(truth.cdf(x)))


def test_far_tails_keep_their_digits(name):
    link, truth, x = LINKS[name], SCIPY[name], np.array([6.0, 20.0, 45.0])
    far = np.full(3, FAR)
    assert_allclose(link.log_mass(-far, -x), truth.logcdf(-x), rtol=1e-9)
    assert_allclose(link.log_mass(x, far), truth.logsf(x), rtol=1e-9)


@given(start=st.floats(-3, 3), width=st.floats(0.05, 3))
def test_derivatives(name, start, width):
    lower, upper = np.array([start, -FAR, start]), np.array([start + width, start, FAR])
    at, h = Likelihood(LINKS[name], lower, upper), 1e-6

    def check(analytic, of, d_lower, d_upper):
        ahead, behind = (
            getattr(Likelihood(at.link, lower + s * d_lower, upper + s * d_upper), of)
            for s in (h, -h)
        )
        assert_allclose(analytic, (ahead - behind) / (2 * h), rtol=1e-4, atol=1e-4)

    check(at.d_lower, "log", 1, 0)
    check(at.d_upper, "log", 0, 1)
    check(at.score, "log", -1, -1)
    check(at.score_lower, "score", 1, 0)
    check(at.score_upper, "score", 0, 1)
    check(at.weight, "score", 1, 1)
    check(at.weight_slopes()[0], "weight", 1, 0)
    check(at.weight_slopes()[1], "weight", 0, 1)
    assert np.all(at.weight + at.score**2 >= -1e-9)
