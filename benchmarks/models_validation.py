"""The accuracy of the unequal-variance, person-thresholds and group models (docs/models.md).

python benchmarks/models_validation.py [REPEATS]
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from common import SHARED, print_table
from scipy.special import ndtr, softmax

from likertnorms.core import fit_norms
from likertnorms.core.analysis.norms.result import Norms
from likertnorms.core.arrays import Bools, Floats
from likertnorms.core.models.estimate import Estimate
from likertnorms.core.simulation.ratings import STYLES, Simulated, simulate_ratings

REFERENCE = Path(__file__).parents[1] / "tests" / "reference"
SDS = ("item_sd", "item_scale_sd", "participant_sd", "participant_scale_sd")
PAPER = {"item_scale_sd": 0.5, "participant_scale_sd": 0.5}
UNEQUAL = {  # the arguments of simulate_ratings
    "The paper's simulation 3": PAPER,
    "The same in 5 lists that share no rater": PAPER | {"lists": 5, "per_item": 20},
    "8 ratings an item": PAPER | {"n_items": 300, "per_item": 8},
    "Three quarters at the floor": {
        **{"n_items": 126, "n_participants": 70, "per_item": 20},
        **{"thresholds": (1.2, 1.8, 2.4, 3.1), "item_sd": 1.2, "participant_sd": 0.6},
        **{"item_scale_sd": 0.4, "participant_scale_sd": 0.3},
    },
}


def numbers(names: pd.DataFrame) -> np.ndarray:
    """Each row's number in the simulation."""
    return names.iloc[:, 0].astype(int).to_numpy()


def covers(estimate: Estimate, truth: Floats | float) -> Bools:
    return (estimate.lower <= truth) & (truth <= estimate.upper)


def percent(hits: list) -> str:
    every = np.hstack(hits)
    return f"{every.mean():.1%}" if len(every) >= 40 else "too few"


def against_brms() -> Iterator[list[object]]:
    skewed = json.loads((REFERENCE / "skewed_brms.json").read_text())
    population = {"skewed": [[skewed[part][name] for name in SDS] for part in ("mean", "sd")]}
    population["unequal"] = [[0.90, 0.51, 1.03, 0.52], [0.10, 0.05, 0.12, 0.05]]
    for name, folder in (("unequal", SHARED / "reference"), ("skewed", REFERENCE)):
        if not folder.exists():
            continue
        norms = fit_norms(pd.read_csv(folder / f"{name}.csv"), model="unequal-variance", plain=True)
        brms = pd.read_csv(folder / f"{name}_brms.csv", index_col=0).loc[numbers(norms.items)]
        fit, (mean, sd) = norms.fit, np.array(population[name])
        yield [
            name,
            f"{np.corrcoef(fit.items.value, brms['u'])[0, 1]:.5f}",
            f"{np.corrcoef(-np.log(fit.item_sds.value), brms['a'])[0, 1]:.5f}",
            np.median(fit.items.se / brms["u_sd"]),
            np.median(fit.item_sds.se / fit.item_sds.value / brms["a_sd"]),
            np.max(np.abs([fit.sd(name) for name in SDS] - mean) / sd),
        ]


def unequal_coverage(repeats: int) -> Iterator[list[object]]:
    for name, options in UNEQUAL.items():
        hits: list[list] = [[] for _ in range(6)]
        for seed in range(repeats):
            study = simulate_ratings(**options, seed=seed)
            norms = fit_norms(study.frame, model="unequal-variance", plain=True)
            fit, order = norms.fit, numbers(norms.items)
            mean = covers(fit.items, (study.u - study.u.mean())[order])
            sd = covers(fit.item_sds, np.exp(study.a.mean() - study.a)[order])
            floor = (norms.items["M"] == 1).to_numpy()
            true = {"item_sd": 1, "participant_sd": 1, "thresholds": STYLES[0]} | options
            found = [
                *(mean[~floor], sd[~floor], mean[floor], sd[floor]),
                covers(fit.thresholds, np.array(true["thresholds"])),
                [covers(fit.sds[key], true[key]) for key in SDS],
            ]
            for kept, new in zip(hits, found, strict=True):
                kept.append(new)
        yield [name, *map(percent, hits)]


def oracle(study: Simulated, thresholds: Floats) -> Floats:
    """Items' posterior means, for one who knows every rater's thresholds."""
    grid, frame = np.linspace(-5, 5, 101), study.frame
    cuts = np.pad(thresholds, ((0, 0), (1, 1)), constant_values=(-np.inf, np.inf))
    lower, upper = (cuts[frame["participant"], frame["rating"] - k, None] for k in (1, 0))
    logs = np.log(ndtr(upper - grid) - ndtr(lower - grid) + 1e-300)
    return softmax(logs.reshape(len(study.u), -1, len(grid)).sum(axis=1) - grid**2 / 2, 1) @ grid


def person_recovery(repeats: int) -> Iterator[list[object]]:
    for name, n_patterns in (("Five patterns", 5), ("One pattern", 1)):
        errors, items, raters = [], [], []
        for seed in range(repeats):
            rng = np.random.default_rng([seed, 1])
            cuts = STYLES[rng.integers(n_patterns, size=200)] + rng.normal(0, 0.3, (200, 1))
            study = simulate_ratings(1500, 200, 12, cuts, participant_sd=0, seed=seed)
            equal, person = (
                fit_norms(study.frame, model=one, plain=True)
                for one in ("equal-variance", "person-thresholds")
            )
            means = [equal.items["latent_M"], person.items["latent_M"], oracle(study, cuts)]
            errors.append([1 - np.corrcoef(one, study.u)[0, 1] ** 2 for one in means])
            items.append(covers(person.fit.items, study.u - study.u.mean()))
            true = cuts[numbers(person.participants)] - study.u.mean()
            raters.append(covers(person.fit.rater_thresholds, true).ravel())
        equal, person, best = np.mean(errors, axis=0)
        closed = f"{(equal - person) / (equal - best):.0%}" if n_patterns > 1 else ""
        shown = [f"{error:.4f}" for error in (equal, person, best)]
        yield [name, *shown, closed, percent(items), percent(raters)]


def grouped(seed: int) -> tuple[Norms, Floats, Floats]:
    """Two groups and an age; also each item's true difference and slope."""
    study, rng = (
        simulate_ratings(80, 90, 30, participant_sd=0.7, seed=seed),
        np.random.default_rng([seed, 1]),
    )
    item, rater = study.frame["item"].to_numpy(), study.frame["participant"].to_numpy()
    second, age = rater % 3 == 0, rng.integers(18, 70, 90)[rater]
    difference, slope = rng.normal(0.3, 0.5, 80), rng.normal(0.01, 0.02, 80)
    latent = study.u[item] + study.v[rater] + second * difference[item] + (age - 44) * slope[item]
    rating = 1 + np.searchsorted(STYLES[0], latent + rng.normal(size=len(item)))
    frame = study.frame.assign(rating=rating, group=np.where(second, "b", "a"), age=age)
    return fit_norms(frame, group="group", slope="age"), difference, slope


def group_figures(repeats: int) -> Iterator[list[object]]:
    clmm = json.loads((REFERENCE / "groups_clmm.json").read_text())
    groups = fit_norms(pd.read_csv(REFERENCE / "groups.csv"), group="group").fit.groups
    r = np.corrcoef(groups.differences.value[:, 0], clmm["differences"])[0, 1]
    yield ["r with clmm's differences", f"{r:.5f}"]
    hits: dict[str, list] = {}
    for seed in range(repeats):
        norms, difference, slope = grouped(seed)
        groups, slopes = norms.fit.groups, norms.fit.slopes
        sign = 1 if groups.names == ("a", "b") else -1
        found = {
            "items' differences": covers(groups.differences[:, 0], sign * difference),
            "items' slopes": covers(slopes.items, slope),
            "the overall difference": covers(groups.overall, sign * 0.3),
            "the overall slope": covers(slopes.overall, 0.01),
        }
        for name, new in found.items():
            hits.setdefault(name, []).append(new)
    yield from ([f"Coverage of {name}", percent(all_hits)] for name, all_hits in hits.items())


def main() -> None:
    repeats = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    header = ["Design", "r, means", "r, log SDs", "SD ratio, means", "SD ratio, log SDs"]
    print_table([*header, "Worst effect SD, in posterior SDs"], against_brms())
    print()
    header = ["Design", "Mean", "SD", "Mean, floor items", "SD, floor items"]
    print_table([*header, "Thresholds", "Effect SDs"], unequal_coverage(repeats))
    print()
    header = ["Raters", "Equal-variance", "Person-thresholds", "Oracle", "Gap closed"]
    header += ["Coverage, items", "Coverage, raters' thresholds"]
    print_table(header, person_recovery(max(repeats // 10, 1)))
    print()
    print_table(["Groups and slopes", "Result"], group_figures(repeats))


if __name__ == "__main__":
    main()
