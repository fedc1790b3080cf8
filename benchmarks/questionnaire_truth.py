"""Score simulated questionnaires under the defaults, and compare with the truth.

python benchmarks/questionnaire_truth.py [SEEDS [WORD ...]] runs the designs with a WORD in their
names. Small studies get five times the seeds. The WORD "tests" checks the tests of differences.
"""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from common import print_table
from questionnaire_designs import DESIGNS, Study

from likertnorms.core import score_questionnaire

TESTED = ("unequal forms", "neighbouring scales", "b avoids the midpoint", "b uses the ends")


def judge(data: Study, **options: Any) -> dict[str, float]:
    """One study's figures, averaged over its scales."""
    scores = score_questionnaire(
        data.answers, data.key, group="group", reverse_scored="no", **options
    )
    b, null = (data.answers["group"] == "b").to_numpy(), data.d == 0
    latent, sums, truth = (
        pd.DataFrame(x) for x in (scores.columns("latent"), scores.columns("sum"), data.traits)
    )
    exported = (latent[b].mean() - latent[~b].mean()) / np.sqrt(
        (latent[b].var() + latent[~b].var()) / 2
    )
    groups, pairs = scores.group_differences, scores.correlations
    first, second = np.triu_indices(len(data.d), 1)
    variance = 1 + data.d**2 / 4
    true_r = data.correlation + data.d[first] * data.d[second] / 4
    true_r /= np.sqrt(variance[first] * variance[second])
    covered = (pairs["latent_lower"] < true_r) & (true_r < pairs["latent_upper"])
    known = data.unit_exponent is not None
    items = scores.item_differences
    return {
        "r_latent": truth.corrwith(latent).mean(),
        "r_gain": (truth.corrwith(latent) - truth.corrwith(sums)).mean(),
        "correlation_error": (pairs["latent"] - true_r).mean(),
        "correlation_covered": covered.mean(),
        "null_d": groups["d"][null].mean(),
        "null_exported": exported[null].mean(),
        "null_sum": groups["sum_d"][null].mean(),
        "rejected": (groups["p"][null] < 0.05).mean(),
        "d_ratio": (groups["d"][~null] / data.d[~null]).mean(),
        "unit_error": scores.unit_exponent - data.unit_exponent if known else np.nan,
        "unit_known": scores.unit_known,
        "item_flagged": np.nan if items is None else items["differs"].any(),
        "steps": scores.fit.estimate.passes,
    }


def rows(names: list[str], seeds: int, columns: list[str], **changes: Any) -> Iterator[list[str]]:
    for name in names:
        repeats = seeds * (5 if DESIGNS[name].keywords.get("people", 1000) < 100 else 1)
        table = pd.DataFrame([judge(DESIGNS[name](seed, **changes)) for seed in range(repeats)])
        means = table.mean()[columns or table.columns]
        yield [
            name,
            *("" if np.isnan(x) else f"{x:z.3f}" for x in means),
            str(table["steps"].max()),
        ]


def main() -> None:
    seeds, words = int(sys.argv[1]) if sys.argv[1:] else 10, sys.argv[2:]
    if words == ["tests"]:
        columns = ["rejected", "correlation_covered", "item_flagged"]
        found = rows([*TESTED, "uneven items"], seeds, columns, people=300, exact=False)
    else:
        names = [name for name in DESIGNS if any(word in name for word in words or [""])]
        columns = list(judge(DESIGNS["30 people"](0)))
        found = rows(names, seeds, columns)
    print_table(["Design", *columns, "most steps"], found)


if __name__ == "__main__":
    main()
