"""How long each figure of the norms takes to draw and save as a screen PNG, in CPU seconds."""

import time

import numpy as np

from likertnorms.core import fit_norms
from likertnorms.core.analysis.norms.result import Norms
from likertnorms.core.plots.norms.catalogue import NORMS_PLOTS
from likertnorms.core.plots.registry import Plot
from likertnorms.core.plots.style import figure_bytes
from likertnorms.core.plots.view import View
from likertnorms.core.simulation.ratings import simulate_ratings

SEVEN = np.linspace(-2, 2, 6)
DESIGNS = {
    "8 items": (8, 30, 30, SEVEN),
    "2,704 items": (2_704, 677, 30, SEVEN),
    "50,000 items": (50_000, 500, 5, SEVEN),
    "1,000 items, 101 categories": (1_000, 200, 20, np.linspace(-3, 3, 100)),
}
MODELS = (
    {"model": "unequal-variance"},
    {"model": "person-thresholds"},
    {"group": "group", "slope": "age", "group_thresholds": True},
)
VIEW = View(items=(1, 5), participants=(2,), width=6.5)


def seconds(plot: Plot[Norms], norms: Norms) -> float:
    start = time.process_time()
    figure_bytes(plot.draw(norms, VIEW), "png", dpi=192)
    return time.process_time() - start


def main() -> None:
    times: dict[str, dict[str, float]] = {name: {} for name in NORMS_PLOTS}
    for design, size in DESIGNS.items():
        frame = simulate_ratings(*size, item_scale_sd=0.3).frame
        frame = frame.assign(group=frame["participant"] % 2, age=20 + frame["participant"] % 47)
        for options in MODELS:
            norms = fit_norms(frame, **options)
            for name, plot in NORMS_PLOTS.items():
                if plot.applies(norms) and design not in times[name]:
                    times[name][design] = min(seconds(plot, norms) for _ in range(2))
    print("| Figure |", " | ".join(DESIGNS), "|")
    print("|---|" + "---:|" * len(DESIGNS))
    for name, row in times.items():
        print(f"| `{name}` |", " | ".join(f"{row[design]:.2f}" for design in DESIGNS), "|")


if __name__ == "__main__":
    main()
