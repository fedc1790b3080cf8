"""The unequal-variance fit, beside brms.

brms's time is read from tests/reference/skewed_brms.json; unequal_brms.R there measures it again.
"""

import json
from pathlib import Path

import pandas as pd
from common import print_table, seconds

from likertnorms.core.data.study import read_study
from likertnorms.core.models.design import Design
from likertnorms.core.models.fitting import fit_model
from likertnorms.core.settings import Settings

REFERENCE = Path(__file__).parents[1] / "tests" / "reference"


def main() -> None:
    settings = Settings(model="unequal-variance", plain=True)
    (data,) = read_study(pd.read_csv(REFERENCE / "skewed.csv"), settings).dimensions
    ours = seconds(lambda: fit_model(Design.of(data), settings), 21)
    brms = json.loads((REFERENCE / "skewed_brms.json").read_text())["stan_seconds"]
    parts = {"with its warm-up": brms["warmup"] + brms["sample"], "after warm-up": brms["sample"]}
    print_table(
        ["brms, 3,600 draws on 2,520 ratings", "Its seconds", "Ours", "Times faster"],
        ([name, theirs, ours, f"{theirs / ours:,.0f}"] for name, theirs in parts.items()),
    )


if __name__ == "__main__":
    main()
