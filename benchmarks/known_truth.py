"""The default models on designs with a known truth, beside raw means and the published models.

python benchmarks/known_truth.py [--seeds N] [--model NAME] [--link NAME] [PART_OF_A_NAME...]
"""

import argparse
from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from common import print_table

from likertnorms.core import FitError, fit_norms
from likertnorms.core.analysis.simulation.accuracy import accuracy
from likertnorms.core.models.links import LINKS
from likertnorms.core.simulation.designs import DESIGNS

HEADER = [
    "Design",
    "r: raw",
    "r: plain",
    "r: default",
    "Coverage: plain",
    "Coverage: default",
    "In the fit's unit",
    "Top tenth",
    "Item SD / true",
    "Reliability − r²",
    "Added",
]


def row(name: str, seeds: int, **options: Any) -> list[str]:
    plain, default, added = [], [], Counter[str]()
    for seed in range(seeds):
        truth = DESIGNS[name](np.random.default_rng(seed))
        given = options | {"scale": (1, truth.frame["rating"].max()), "duplicates": "keep"}
        means = truth.means * LINKS[options["link"]].sd
        with suppress(FitError):  # the published model sometimes fails on rare ratings
            plain.append(accuracy(fit_norms(truth.frame, review=True, plain=True, **given), means))
        norms = fit_norms(truth.frame, review=True, **given)
        default.append(accuracy(norms, means))
        added.update(x for note in norms.notes for x in note.fields.get("added", ()))
    old, new = pd.DataFrame(plain).mean(), pd.DataFrame(default).mean()
    return [
        name,
        *(f"{r:.3f}" for r in (new.r_raw, old.r_latent, new.r_latent)),
        *(
            f"{share:.1%}"
            for share in (old.coverage, *new[["coverage", "rescaled_coverage", "top_coverage"]])
        ),
        f"{new.item_sd_ratio:.2f}",
        f"{new.reliability_error:+.3f}",
        ", ".join(f"{what} {n}" for what, n in added.items()),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=[""])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--model", default="equal-variance")
    parser.add_argument("--link", default="probit")
    given = parser.parse_args()
    names = [name for name in DESIGNS if any(part in name for part in given.parts)]
    if given.model != "equal-variance":  # the other models need three categories
        names = [name for name in names if name not in ("Rare yes", "Binary, 4 ratings an item")]
    print_table(HEADER, (row(x, given.seeds, model=given.model, link=given.link) for x in names))
