"""The equal-variance fit against R's ordinal::clmm; tests/reference/clmm.R makes the values."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from likertnorms.core import fit_norms

REFERENCE = Path(__file__).parents[2] / "reference"
DESIGNS = pd.read_csv(REFERENCE / "clmm_designs.csv")
CASES = [json.loads(line) for line in (REFERENCE / "clmm.jsonl").read_text().splitlines()]
OPTIONS = ("link", "thresholds", "effects")


@pytest.mark.parametrize("r", CASES, ids=lambda r: "-".join(r[k] for k in ("design", *OPTIONS)))
def test_simulated_designs(r):
    frame = DESIGNS[DESIGNS.design == r["design"]].drop(columns="design")
    norms = fit_norms(frame, plain=True, **{name: r[name] for name in OPTIONS})
    fit = norms.fit
    assert fit.log_likelihood == pytest.approx(r["log_likelihood"], abs=1e-3)
    assert fit.aic == pytest.approx(r["aic"], abs=2e-3)
    assert_allclose(fit.thresholds.value, r["tau"], atol=2e-3, rtol=0)
    if r["design"] == "slider":
        # Among such close thresholds clmm's numerical Hessian fails: its standard errors are below
        # what the effects' two means alone allow. test_objective.py checks ours on this design.
        least = np.sqrt(r["item"]["sd"] ** 2 / 25 + r["participant"]["sd"] ** 2 / 16)
        assert max(r["tau_se"]) < least < fit.thresholds.se.min()
    else:
        assert_allclose(fit.thresholds.se, r["tau_se"], rtol=0.02)
    for name, table in {"item": norms.items, "participant": norms.participants}.items():
        if name not in r:
            assert table.latent_M.isna().all()
            continue
        rows = table.set_index(name).loc[[str(level) for level in r[name]["level"]]]
        assert fit.sds[f"{name}_sd"].value == pytest.approx(r[name]["sd"], abs=2e-3)
        assert fit.sds[f"{name}_sd"].se == pytest.approx(r[name]["sd_se"], rel=0.02)
        assert_allclose(rows.latent_M, r[name]["mode"], atol=2e-3, rtol=0)
        assert_allclose(rows.latent_M_se, r[name]["conditional_sd"], rtol=0.01)


@pytest.mark.parametrize(
    ("name", "participant", "item"),
    [("biscuits", "participant", "item"), ("iconicity", "prolificID", "identifier")],
)
def test_real_files(shared, name, participant, item):
    r = json.loads((shared / "reference" / f"{name}_clmm.json").read_text())
    path = shared / "data" / f"{name}.csv"
    norms = fit_norms(path, participant=participant, item=item, rating="rating", plain=True)
    fit, rows = norms.fit, norms.items.set_index(item).loc[r["items"]]
    assert fit.log_likelihood == pytest.approx(r["log_likelihood"], abs=1e-3)
    ours = np.hstack([fit.thresholds.value, fit.sd("item_sd"), fit.sd("participant_sd")])
    assert_allclose(ours, [*r["thresholds"], r["item_sd"], r["participant_sd"]], atol=2e-3, rtol=0)
    assert_allclose(fit.thresholds.se, r["threshold_parameter_se"], rtol=0.02)
    assert_allclose(rows.latent_M, r["latent_M"], atol=2e-3, rtol=0)
    assert_allclose(rows.latent_M_se, r["conditional_sd"], rtol=0.01)
