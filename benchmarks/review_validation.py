"""How well screening, reliability, planning and the model checks do where the truth is known.

python benchmarks/review_validation.py [flags] [reliability] [planning] [checks] [anchoring]
"""

import sys
from functools import cache, partial
from types import SimpleNamespace

import numpy as np
import pandas as pd
from common import print_table

from likertnorms.core.analysis.norms.checks import check_model
from likertnorms.core.analysis.norms.review import fit_screened, reviewed_norms
from likertnorms.core.analysis.norms.screening import screen_ratings
from likertnorms.core.data.earlier import Earlier
from likertnorms.core.data.study import read_study
from likertnorms.core.export.tables import csv_bytes, json_bytes
from likertnorms.core.settings import Settings
from likertnorms.core.simulation.designs import DESIGNS, SEVEN_POINTS, random_raters
from likertnorms.core.simulation.ratings import STYLES, simulate_ratings
from likertnorms.core.simulation.waves import simulate_waves

FLOOR = (1.2, 1.8, 2.4, 3)
SLIDER = np.linspace(-2.5, 2.5, 100)
# Designs on which the default model adds a term, or changes its method.
ADAPTED = (
    "Lists differ",
    "Lists with 5 calibrators",
    "Second wave",
    "Four repeats",
    "90% at the floor",
    "Rare yes",
)
RICHER = ("unequal-variance", "person-thresholds")


def review(frame, **options):
    study = read_study(frame, Settings(scale=f"1..{frame['rating'].max()}", **options))
    return reviewed_norms(study.dimensions[0], study.settings)


def truth_r2(norms, simulated):
    u = simulated.u[np.array(norms.ratings.item_names(), int)]
    return norms.items[["latent_M", "M"]].corrwith(pd.Series(u)).to_numpy() ** 2


def styled(n_items, n_raters, per_item, **more):
    """Raters take the five response styles in turn."""
    more = {"participant_sd": 0.3} | more
    return simulate_ratings(n_items, n_raters, per_item, STYLES[np.arange(n_raters) % 5], **more)


def planted(per_rater, per_item, seed, **more):
    """300 raters, of whom 15 each are random, constant (with 4% of slips) and reversed."""
    rng = np.random.default_rng([seed, 1])
    frame = styled(300 * per_rater // per_item, 300, per_item, seed=seed, **more).frame
    kind = np.where(np.arange(300) % 5, "Honest, unusual thresholds", "Honest, usual")
    kind[:45] = np.repeat(["Random", "Constant", "Reversed"], 15)
    blind, own = rng.integers(1, 6, len(frame)), rng.integers(1, 6, 300)[frame["participant"]]
    answers = {
        "Random": blind,
        "Constant": np.where(rng.random(len(frame)) < 0.04, blind, own),
        "Reversed": 6 - frame["rating"],
    }
    for name, answer in answers.items():
        frame["rating"] = np.where(kind[frame["participant"]] == name, answer, frame["rating"])
    ratings = read_study(frame, Settings(scale="1..5")).dimensions[0]
    flagged = screen_ratings([ratings], Settings())[0].flagged
    return pd.Series(flagged, kind[np.array(ratings.participant_names(), int)])


def flags():
    designs = {
        "70 ratings a rater, 12 an item": (70, 12, {}),
        "The same, rater SD 1": (70, 12, {"participant_sd": 1}),
        "70 a rater, 5 an item": (70, 5, {}),
        "70 a rater, weak items (SD 0.6)": (70, 12, {"item_sd": 0.6}),
        "20 a rater": (20, 12, {}),
        "8 a rater": (8, 12, {}),
    }
    for name, (per_rater, per_item, more) in designs.items():
        runs = pd.concat(planted(per_rater, per_item, seed, **more) for seed in range(20))
        shares = runs.groupby(level=0).mean()
        yield {"Design": name} | {kind: f"{share:.1%}" for kind, share in shares.items()}


def designs():
    """Name, simulation by seed, and options: each model on data of its own kind."""
    yield "400 items, 20 ratings each", lambda s: simulate_ratings(400, 120, 20, seed=s), {}
    yield "100 items, 25 each", lambda s: simulate_ratings(seed=s), {}
    yield "30 items, 20 raters", lambda s: simulate_ratings(30, 20, 20, seed=s), {}
    yield "1,000 items, 5 each", lambda s: simulate_ratings(1000, 70, 5, seed=s), {}
    yield "1,000 items, 3 each", lambda s: simulate_ratings(1000, 45, 3, seed=s), {}
    yield "12 unlinked lists", lambda s: simulate_ratings(840, 120, 10, lists=12, seed=s), {}
    yield "70% at the floor", lambda s: simulate_ratings(600, 120, 14, FLOOR, seed=s), {}
    yield (
        "Items far apart (SD 2.5)",
        lambda s: simulate_ratings(500, 70, 10, item_sd=2.5, seed=s),
        {},
    )
    yield "Binary", lambda s: simulate_ratings(600, 120, 14, [0.0], seed=s), {}
    yield "Slider", lambda s: simulate_ratings(500, 70, 10, SLIDER, seed=s), {}
    yield (
        "Logit",
        lambda s: simulate_ratings(600, 120, 14, noise="logistic", seed=s),
        {"link": "logit"},
    )
    yield "Unequal variance", unequal, {"model": RICHER[0]}
    yield "Five styles", lambda s: styled(700, 120, 12, seed=s), {"model": RICHER[1]}
    yield "Two groups", grouped, {"group": "group"}
    yield "Items' own thresholds", item_widths, {"model": "item-thresholds"}
    for name in ADAPTED:
        yield name, partial(known, name), {}


def known(name, seed):
    truth = DESIGNS[name](np.random.default_rng(seed))
    return SimpleNamespace(frame=truth.frame, u=truth.means)


def item_widths(seed):
    study = random_raters(np.random.default_rng(seed))
    stretch = study.rng.lognormal(0, 0.3, len(study.means))
    truth = study.rated(np.outer(stretch[study.item], SEVEN_POINTS))
    return SimpleNamespace(frame=truth.frame, u=truth.means)


def grouped(seed):
    """Half the raters see each item somewhat differently. The truth is the groups' average."""
    simulated, rng = simulate_ratings(400, 120, 20, seed=seed), np.random.default_rng([seed, 2])
    frame, differences = simulated.frame, rng.normal(0, 0.6, 400)
    frame["group"] = frame["participant"] % 2
    latent = simulated.u[frame["item"]] + simulated.v[frame["participant"]]
    latent += (frame["group"] - 0.5) * differences[frame["item"]] + rng.normal(size=len(frame))
    frame["rating"] = 1 + np.searchsorted(STYLES[0], latent)
    return simulated


def unequal(seed):
    return simulate_ratings(400, 120, 20, item_scale_sd=0.3, participant_scale_sd=0.3, seed=seed)


def reliability():
    misfitted = ("Five styles, equal-variance", lambda s: styled(700, 120, 12, seed=s), {})
    for name, simulate, options in [*designs(), misfitted]:
        rows = []
        for simulated in map(simulate, range(5)):
            norms = review(simulated.frame, **options)
            (latent, raw), got = truth_r2(norms, simulated), norms.reliability
            rows.append(
                [latent, got.split_half - latent, got.model - latent, got.split_half_raw - raw]
            )
        r2, *errors = np.array(rows).T
        yield {"Design": name, "True r²": f"{r2.mean():.3f}"} | {
            figure: f"{error.mean():+.3f} ({np.abs(error).max():.3f})"
            for figure, error in zip(["Split-half", "Model", "Raw split-half"], errors, strict=True)
        }


def planning():
    for name, cuts in {"Even": STYLES[0], "70% at the floor": FLOOR}.items():
        pilot = review(simulate_ratings(1000, 120, 8, cuts).frame).reliability.precision
        for target in (0.8, 0.9):
            n = pilot.ratings_for(target)
            study = simulate_ratings(1000, 15 * n, n, cuts, seed=1)
            r2 = truth_r2(review(study.frame), study)[0]
            yield {"Pilot": name, "Target": target, "Ratings planned": n, "True r²": f"{r2:.3f}"}


def careless(seed):
    simulated, rng = (
        simulate_ratings(400, 120, 20, item_sd=1.5, seed=seed),
        np.random.default_rng(1),
    )
    slips = rng.random(len(simulated.frame)) < 0.2
    simulated.frame.loc[slips, "rating"] = rng.integers(1, 6, slips.sum())
    return simulated


def checks():
    broken = [
        (
            "Broken: edge-biased, fitted as equidistant",
            lambda s: simulate_ratings(400, 120, 20, (-2, -0.2, 0.2, 2), seed=s),
            {"thresholds": "equidistant"},
        ),
        ("Broken: a fifth of answers random", careless, {}),
        ("Broken: unequal variance", unequal, {}),
        ("Broken: five styles", lambda s: styled(700, 120, 12, seed=s), {}),
    ]
    for name, simulate, options in [*designs(), *broken]:
        runs = [check_model(review(simulate(seed).frame, **options)).verdicts for seed in range(5)]
        yield {"Design": name} | {
            same[0].topic: sum(v.kind != "good" and "can't" not in v.headline for v in same)
            for same in zip(*runs, strict=True)
        }


@cache
def first_wave(seed, per_item):
    """No other part of a design changes it."""
    old = review(simulate_waves(seed, per_item=per_item).first)
    model, items = json_bytes(old.summary()), csv_bytes(old.items)
    return Earlier({"model_rating.json": model, "item_norms_rating.csv": items})


def anchored(seed, per_item=20, **design):
    waves = simulate_waves(seed, per_item=per_item, **design)
    study = read_study(waves.second, Settings(scale="1..7"))
    (screened,) = screen_ratings(study.dimensions, study.settings)
    norms = fit_screened(screened, study.settings, first_wave(seed, per_item))
    new = norms.items.query("anchor == 0").set_index("item")
    truth = waves.truth[new.index]
    covered = truth.between(new["latent_M_lower"], new["latent_M_upper"])
    return abs((new["latent_M"] - truth).mean()), covered.mean(), norms.anchoring.drifted.sum()


def anchoring():
    designs = {
        "As described": {},
        "New raters 1.4 times as noisy": {"noise": 1.4},
        "Their thresholds 0.7 times as far apart": {"spacing": 0.7},
        "Two anchors moved by 1.5": {"drifted": 2},
        "Every item moved, with SD 0.25": {"drift_sd": 0.25},
        "3 anchors": {"anchors": 3},
        "5 ratings an item": {"per_item": 5},
    }
    for name, design in designs.items():
        off, covered, drifted = np.mean([anchored(seed, **design) for seed in range(30)], axis=0)
        yield {
            "Design": name,
            "Off by": f"{off:.2f}",
            "95% intervals cover": f"{covered:.1%}",
            "Anchors called drifted": f"{drifted:.2f}",
        }


def main():
    parts = {part.__name__: part for part in (flags, reliability, planning, checks, anchoring)}
    for name in sys.argv[1:] or parts:
        rows = list(parts[name]())
        print(f"\n{name}\n")
        print_table(list(rows[0]), [row.values() for row in rows])


if __name__ == "__main__":
    main()
