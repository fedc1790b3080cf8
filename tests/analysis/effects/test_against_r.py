"""Fits, conditions and contrasts, against R's ordinal and emmeans."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from likertnorms.core.runs.effects import fit_effects

DESIGNS = runpy.run_path(str(Path(__file__).parents[2] / "reference" / "effects_designs.py"))
STORED = json.loads(DESIGNS["RESULTS"].read_text())


@pytest.mark.parametrize("name", DESIGNS["DESIGNS"])
def test_it_matches_ordinal_and_emmeans(name):
    (frame, options), r = DESIGNS["design"](name), STORED[name]
    ours = fit_effects(frame, plain=True, **options)
    summary = ours.summary()
    assert (ours.formula, frame["rating"].sum()) == (r["formula"], r["rating_sum"])
    if name == "cauchit":  # whose Laplace approximation is not clmm's; see docs/methods.md
        assert_allclose(ours.coefficients["estimate"], r["coefficients"], atol=0.01)
        return
    assert summary["log_likelihood"] == pytest.approx(r["log_likelihood"][0], abs=1e-3)
    assert_allclose(summary["thresholds"], r["thresholds"], atol=2e-3)
    assert_allclose(ours.coefficients["estimate"], r["coefficients"], atol=2e-3)
    assert_allclose(ours.coefficients["se"], r["se"], rtol=0.03)
    if name == "spread":
        assert_allclose(list(summary["log_sd_coefficients"].values()), r["log_sd"], atol=2e-3)
        return
    assert_allclose(ours.conditions["latent_M"], r["latent"]["emmean"], atol=2e-3)
    assert_allclose(ours.conditions["latent_M_se"], r["latent"]["SE"], rtol=0.03)
    assert_allclose(ours.conditions["typical_rating"], r["typical"], atol=2e-3)
    first, *others = (variable.label for variable in ours.fit.model.categories)
    own = ours.contrasts[ours.contrasts["term"] == first]
    families = {"overall": own[own["within"] == ""]}
    if others and len(simple := own[own["within"].str.fullmatch(rf"{others[0]} = \w+")]):
        families["simple"] = simple
    for family, table in families.items():
        assert_allclose(table["estimate"], r[family]["estimate"], atol=2e-3)
        assert_allclose(table["se"], r[family]["SE"], rtol=0.03)
        assert_allclose(
            np.log(table["p_adjusted"]), np.log(r[family]["p.value"]), rtol=0.03, atol=0.01
        )


@pytest.mark.parametrize(
    ("file", "reference"),
    [
        ("reference/factorial.csv", "factorial"),
        ("reference/factorial.csv", "factorial_intercepts"),
        ("data/aggression.csv", "aggression"),
    ],
)
def test_it_matches_clmm_on_the_shared_references(shared, file, reference):
    r = json.loads((shared / "reference" / f"{reference}_clmm.json").read_text())
    ours = fit_effects(shared / file, formula=r["formula"]).summary()
    assert ours["log_likelihood"] == pytest.approx(r["log_likelihood"], abs=1e-3)
    assert ours["thresholds"] == pytest.approx(r["thresholds"], abs=2e-3)
    assert ours["coefficients"] == pytest.approx(r["coefficients"], abs=2e-3)
    assert ours["standard_errors"] == pytest.approx(r["standard_errors"], rel=0.03)
    for factor, sds in r["sds"].items():
        assert ours["sds"][factor] == pytest.approx(sds, abs=2e-3)
