"""How often the tests of effects reject at the 5% level when there is no effect.

python benchmarks/effects_level.py [EXPERIMENTS [DESIGN...]]

Each experiment goes through the default analysis: the choice of slopes, the check of spread, and
the tests. The true SD of every slope, for raters and for items, takes each of SLOPE_SDS in turn.
"""

import sys
from copy import copy
from dataclasses import replace

import numpy as np
import pandas as pd
from common import print_table
from scipy import stats

from likertnorms.core.analysis.effects.choice import coded_model
from likertnorms.core.analysis.effects.fitting import fit_model
from likertnorms.core.data.effects import read_experiment
from likertnorms.core.findings import UserError
from likertnorms.core.settings.effects import EffectsSettings
from likertnorms.core.simulation.effects import latin_square, varying

SLOPE_SDS = (0, 0.1, 0.25, 0.4)
SEVEN = (-1.8, -1.1, -0.45, 0.2, 0.85, 1.55)
# Raters, items, the numbers of levels of the predictors, and anything else that sets a design apart
DESIGNS = {
    "2x2-20x12": (20, 12, (2, 2), ""),
    "2x2-60x32": (60, 32, (2, 2), ""),
    "between": (20, 12, (2, 2), "between"),
    "three-levels": (21, 12, (3,), ""),
    "binary": (20, 12, (2,), "binary"),
    "ceiling": (20, 12, (2,), "ceiling"),
    "heavy-tails": (20, 12, (2,), "heavy tails"),
    "unequal-spread": (20, 12, (2,), "unequal spread"),
    "once-a-cell": (20, 4, (2, 2), "no items"),
    "binary-thrice": (40, 6, (2,), "no items, binary"),
    "paired": (30, 2, (2,), "no items"),
    "one-rating": (40, 1, (2, 2), "no items"),
}


def layout(raters, items, levels, kind):
    factors = {name: tuple("xyz"[:n]) for name, n in zip("ab", levels, strict=False)}
    frame = latin_square(raters, items, **factors)
    if kind == "between":  # a is a property of raters, and b of items
        for name, role in ("a", "participant"), ("b", "item"):
            frame[name] = np.array(["x", "y"])[pd.factorize(frame[role])[0] % 2]
    return frame.drop(columns="item") if "no items" in kind else frame, list(factors)


def null_ratings(frame, names, kind, slope_sd, rng):
    """Each condition has its own effect for each rater and item, and all have the same mean."""
    cells = pd.get_dummies(frame[names].sum(axis=1)).to_numpy(float)
    columns = np.column_stack([np.ones(len(frame)), cells - 1 / cells.shape[1]])
    slopes = [slope_sd * np.sqrt(cells.shape[1])] * cells.shape[1]
    noise = (
        rng.standard_t(3, len(frame)) * 0.8
        if kind == "heavy tails"
        else rng.normal(size=len(frame))
    )
    if kind == "unequal spread":
        noise = 0.8 + noise * np.where(frame["a"] == "x", 1.4, 0.7)
    latent = noise + 1.7 * (kind == "ceiling")
    for role, sd in ("participant", 0.6), ("item", 0.4):
        if role in frame:
            latent += varying(rng, frame[role], columns, [sd, *slopes])
    return np.searchsorted([0.2] if "binary" in kind else SEVEN, latent)


def p_values(design, n):
    """For each experiment and term: our p, and that of Wald's test as clmm gives it."""
    raters, items, levels, kind = DESIGNS[design]
    frame, names = layout(raters, items, levels, kind)
    given = EffectsSettings(predictor=names, scale="0..6", item=() if "item" in frame else "(none)")
    study = read_experiment(frame.assign(rating=np.arange(len(frame)) % 7), given)
    p = np.full((n, 2 ** len(names) - 1, 2), np.nan)
    for seed in range(n):
        rng = np.random.default_rng([raters, seed])
        category = null_ratings(frame, names, kind, SLOPE_SDS[seed % len(SLOPE_SDS)], rng)
        try:
            model, _ = coded_model(replace(study.dimensions[0], category=category), study.settings)
            fit = fit_model(model, study.settings)
        except UserError:
            continue
        wald = replace(fit, inference=copy(fit.inference))
        wald.inference.slopes = 0 * fit.inference.slopes  # as if the variances were known
        p[seed] = np.column_stack([fit.tests["p"], wald.tests["p"]])
    return p


def row(design, n):
    p = p_values(design, n)
    fitted = np.isfinite(p[:, 0, 0])
    rejected, sd = p[fitted] < 0.05, (np.arange(n) % len(SLOPE_SDS))[fitted]

    def shares(values):
        return ", ".join(f"{100 * x:.1f}" for x in values)

    by_sd = [rejected[sd == k, :, 0].mean() for k in range(len(SLOPE_SDS))]
    uniform = stats.kstest(p[fitted, 0, 0], "uniform").statistic
    ours, wald = rejected.mean(axis=0).T
    return design, n, int(n - fitted.sum()), shares(ours), shares(by_sd), shares(wald), uniform


if __name__ == "__main__":
    experiments = int(sys.argv[1]) if sys.argv[1:] else 2000
    header = ["Design", "Experiments", "Unfitted", "% by term", "% by slope SD", "Wald, by term"]
    print_table([*header, "KS"], (row(name, experiments) for name in sys.argv[2:] or DESIGNS))
