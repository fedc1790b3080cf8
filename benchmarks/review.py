"""What screening, reliability, the checks, the splits and the report add to a fit.

python benchmarks/review.py [--splits N] [--large]
"""

import argparse

from common import print_table, ratings, seconds

from likertnorms.core.analysis.checks import check_model
from likertnorms.core.analysis.consistency import PAPER_SPLITS, split_consistency
from likertnorms.core.analysis.reliability import reliability
from likertnorms.core.analysis.review import reviewed_norms
from likertnorms.core.analysis.screening import screen
from likertnorms.core.data.reading import read_study
from likertnorms.core.export.report import norms_report
from likertnorms.core.settings import Settings
from likertnorms.core.settings.model import MODELS


def rows(size, models, splits):
    study = read_study(ratings(size), Settings())
    (data,), n = study.dimensions, f"{len(study.dimensions[0].item):,}"
    for model in models:
        norms = reviewed_norms(data, study.settings.changed(model=model))

        def first_figures(norms=norms):
            return screen(data, norms.settings), reliability(data, norms.fit)

        yield "Flags and reliability", model, n, seconds(first_figures, 3)
        yield "Model checks", model, n, seconds(lambda norms=norms: check_model(norms), 1)
        if model == "equal-variance":
            yield "Report", model, n, seconds(lambda norms=norms: norms_report(norms), 1)
            if splits:
                took = seconds(lambda norms=norms: split_consistency(norms, splits), 1)
                yield f"{splits} splits", model, n, took


def main(splits=PAPER_SPLITS, large=False):
    runs = [("small", MODELS[:1], splits), ("paper", MODELS, splits)]
    runs += [("large", MODELS[:1], 0)] if large else []
    print_table(["Task", "Model", "Ratings", "Seconds"], (r for run in runs for r in rows(*run)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=PAPER_SPLITS)
    parser.add_argument("--large", action="store_true", help="also 1,120,000 ratings")
    main(**vars(parser.parse_args()))
