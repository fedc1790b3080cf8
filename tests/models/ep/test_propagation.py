"""The engine: its derivatives, its symmetries, and designs that are hard to fit.

LIKERTNORMS_SWEEP=500 widens the sweep of awkward designs.
"""

import os
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from likertnorms.core.data.study import read_study
from likertnorms.core.findings import InputError
from likertnorms.core.models.design import Design
from likertnorms.core.models.ep.fit import fit as fit_by_ep
from likertnorms.core.models.ep.sites import subtract_precision, tilt
from likertnorms.core.models.fitting import fit_model
from likertnorms.core.models.links import LINKS
from likertnorms.core.models.normal import normal_nodes
from likertnorms.core.models.published import location_terms
from likertnorms.core.settings import Settings
from likertnorms.core.settings.model import MODELS
from likertnorms.core.simulation.ratings import simulate_ratings


def design_of(frame, **covariates):
    (items, item), (raters, rater), (values, category) = (
        np.unique(frame[name], return_inverse=True) for name in ("item", "participant", "rating")
    )
    return Design(
        **{"item": item, "participant": rater, "category": category},
        **{"positions": np.arange(len(values)), "labels": tuple(map(str, values))},
        **{"n_items": len(items), "n_participants": len(raters), "group_names": tuple("abcdef")},
        **covariates,
    )


COVARIANCE = np.array([[0.2, 0.02, -0.01], [0.02, 0.01, 0.003], [-0.01, 0.003, 0.01]])


@pytest.mark.parametrize(
    ("link", "rows", "n_random"),
    [
        ("probit", [0, 1, 2], 2),
        ("probit", [0, 2], 2),
        ("probit", [0, 1, 2], 3),
        *((link, [0, 2], 1) for link in LINKS),
    ],
)
@examples(max_examples=8)
@given(
    mean=st.tuples(st.floats(-2, 2), st.floats(-0.5, 0.5), st.floats(-2, 0.5)),
    reach=st.sampled_from([(-1e100, 0), (-1, 0), (-0.5, 0.5), (0, 1), (0, 1e100)]),
)
def test_a_ratings_derivatives_match_brute_force(link, rows, n_random, mean, reach):
    cavity = COVARIANCE[np.ix_(rows[:n_random], rows[:n_random])]
    nodes, weights = (
        np.reshape(np.meshgrid(*[x] * n_random), (n_random, -1)) for x in normal_nodes(14)
    )
    moves = np.zeros((3, nodes.shape[1]))
    moves[rows[:n_random]] = np.linalg.cholesky(cavity) @ nodes

    def log_z(at):
        eta, t, omega = (np.eye(3)[:, rows] @ at)[:, None] + moves
        lower, upper = (LINKS[link].cdf((r * np.exp(omega) - eta) * np.exp(t)) for r in reach)
        return np.log(weights.prod(axis=0) @ (upper - lower))

    mean, steps = np.array(mean)[rows], 1e-2 * np.eye(len(rows))
    gradient = [(log_z(mean + d) - log_z(mean - d)) / 2e-2 for d in steps]
    # ω's three nodes suffice only near the fixed point's shift; five serve for any.
    shift = cavity @ gradient if n_random == 3 else np.array([0.1, -0.02])[:n_random]
    marginal = mean + np.pad(shift, (0, len(rows) - n_random))
    ours = tilt(LINKS[link], *(np.array(x)[..., None] for x in (marginal, shift, cavity, reach)))
    curvature = [
        [
            -sum(s * r * log_z(mean + s * a + r * b) for s in (1, -1) for r in (1, -1))
            for a in steps[:n_random]
        ]
        for b in steps[:n_random]
    ]
    assert ours.log[0] == pytest.approx(log_z(mean), abs=1e-3)
    assert ours.gradient[:, 0] == pytest.approx(gradient, abs=5e-3, rel=5e-3)
    assert ours.curvature[..., 0] == pytest.approx(
        np.array(curvature) / 4e-4, abs=0.1 if n_random == 3 else 0.05, rel=0.02
    )


@pytest.mark.parametrize("size", [1, 2, 3])
def test_taking_out_a_site(size):
    a, b = COVARIANCE[:size, :size], np.array([[1, -2, 3], [-2, -5, 1], [3, 1, 9.0]])[:size, :size]
    ours, determinant = subtract_precision(a[..., None], b[..., None], 0.99)
    assert ours[..., 0] == pytest.approx(np.linalg.inv(np.linalg.inv(a) - b))
    assert determinant[0] == pytest.approx(np.linalg.det(np.eye(size) - a @ b))
    too_large = subtract_precision(a[..., None], 50 * b[..., None], 0.9)[0][..., 0]
    assert np.linalg.eigvals(np.linalg.solve(a, too_large)).max() == pytest.approx(10)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("n_categories", [4, 15])
def test_symmetries(model, n_categories):
    cuts = np.linspace(-1, 2, n_categories - 1)
    frame = simulate_ratings(25, 18, 12, cuts, item_scale_sd=0.3, participant_scale_sd=0.3).frame
    covariates = {"slope": np.arange(18.0)} if model == "equal-variance" else {}
    fit, again, shuffled, mirrored = (
        fit_model(design_of(one, **covariates), Settings(model=model))
        for one in (
            frame,
            frame,
            frame.sample(frac=1, random_state=0),
            frame.assign(rating=-frame["rating"]),
        )
    )
    assert np.array_equal(fit.items.value, again.items.value)
    assert shuffled.items.value == pytest.approx(fit.items.value, abs=1e-6)
    assert mirrored.items.upper == pytest.approx(-fit.items.lower, abs=1e-3)
    assert mirrored.thresholds.value[::-1] == pytest.approx(-fit.thresholds.value, abs=1e-3)

    # Levels without ratings, as exclusions leave them, change nothing.
    roomy = replace(fit.design, n_items=27, n_participants=21)
    roomy = replace(roomy, slope=np.arange(21.0) if covariates else None)
    padded = fit_model(roomy, Settings(model=model))
    assert padded.items.upper[:25] == pytest.approx(fit.items.upper, abs=3e-3)

    item, rater = fit.design.item, fit.design.participant
    logs = [fit.log_predictive(item, rater, 0 * item + k) for k in range(fit.design.n_categories)]
    assert np.exp(logs).sum(axis=0) == pytest.approx(1)
    assert np.abs(np.exp(logs).T - fit.probabilities(item, rater)).mean() < 0.025


def awkward(seed):
    """Tiny, sparse, lopsided or degenerate ratings, perhaps with groups and a slope."""
    rng = np.random.default_rng(seed)

    def pick(*choices):
        return choices[rng.integers(len(choices))]

    n_items, n_raters, k = (
        pick(2, 3, 8, 30, 120),
        pick(1, 2, 3, 10, 40, 150),
        pick(3, 4, 5, 7, 11, 21, 101),
    )
    cuts = np.sort(rng.normal(pick(0, 0, 0, 2, -3), pick(0.3, 1.5), k - 1))
    frame = simulate_ratings(
        *(n_items, n_raters, pick(2, 3, 5, 20)),
        cuts * np.exp(rng.normal(0, pick(0, 0.6), (n_raters, 1))),
        **{"item_sd": pick(0, 0.3, 1, 3), "participant_sd": pick(0, 0.5, 2)},
        **{"item_scale_sd": pick(0, 0.3, 0.8), "participant_scale_sd": pick(0, 0.3, 0.8)},
        **{"lists": min(pick(1, 1, 2, 5), n_items, n_raters), "seed": seed},
        **{"noise": pick("normal", "logistic", "uniform"), "item_shape": pick("normal", "bimodal")},
    ).frame
    rater, rating = frame["participant"], frame["rating"]
    frame = pick(
        frame,
        frame,
        frame.assign(rating=rating.mask(rater % 3 == 0, pick(1, k // 2 + 1, k))),
        frame.assign(rating=rating.mask(rater % 4 == 0, k + 1 - rating)),
        frame.assign(rating=rating.groupby(frame["item"]).transform("first")),
        frame.loc[frame.index.repeat(1 + rater % 2)],
        frame[
            (rng.random(len(frame)) < rng.random(n_items)[frame["item"]] ** 2) | (frame.index < 2)
        ],
    )
    n = frame["participant"].nunique()
    group, slope = rng.integers(pick(0, -1), pick(2, 3, 5), n), rng.exponential(20, n)
    group[group < 0] = group.max() + 1
    covariates = pick(
        {}, {}, {}, {"group": group}, {"slope": slope}, {"group": group, "slope": slope}
    )
    return design_of(frame, **covariates), "group" in covariates and pick(False, True)


def assert_sound(fit):
    columns = fit.item_columns() | {"p": fit.item_probabilities(), "se": fit.thresholds.se}
    columns |= {name: sd.upper for name, sd in fit.sds.items()} | {"log": fit.log_likelihood}
    columns |= fit.participant_columns() if fit.participants else {}
    columns.pop("latent_SD_note", None)
    assert [name for name, values in columns.items() if not np.isfinite(values).all()] == []
    assert np.all(np.diff(fit.thresholds.value) > 0)
    assert np.all(fit.items.lower < fit.items.upper)
    assert columns["p"].sum(axis=1) == pytest.approx(1)


def must_fit(design, model):
    """Whether a design has all that the model is documented to need."""
    repeated = all(
        len(counts) > 1 and counts.max() > 1
        for counts in (design.item_counts, design.participant_counts)
    )
    crossed = design.pairs.nnz > min(design.n_items, design.n_participants)
    n_groups = 1 if design.group is None else len(set(design.group))
    grouped = design.group is None or n_groups > 1
    sloped = design.slope is None or design.n_participants > n_groups
    enough = design.n_categories > (1 if model == "equal-variance" else 2)
    return repeated and crossed and grouped and sloped and enough


def test_most_awkward_designs_must_fit():
    assert sum(must_fit(awkward(seed)[0], "unequal-variance") for seed in range(30)) >= 15


@pytest.mark.parametrize("seed", range(int(os.environ.get("LIKERTNORMS_SWEEP", 30))))
def test_awkward_designs_fit_unless_they_lack_what_the_model_needs(seed):
    design, own = awkward(seed)
    for model in MODELS if design.n_categories > 1 else ():
        settings = Settings(model=model, group_thresholds=own)
        try:
            if model != "equal-variance" or own:
                fit = fit_model(design, settings)
            elif must_fit(design, model):  # by default that would be the Laplace engine's
                fit = fit_by_ep(design, location_terms(design, settings), 0.95)
            else:
                continue
        except InputError:
            if must_fit(design, model):
                raise
        else:
            assert_sound(fit)


@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_laplace_where_both_are_accurate(seed):
    design = design_of(simulate_ratings(150, 80, 25, seed=seed).frame)
    laplace = fit_model(design, Settings(plain=True))
    ours = fit_by_ep(design, laplace.spec, 0.95)
    assert ours.log_likelihood == pytest.approx(laplace.log_likelihood, abs=1.5)
    assert ours.items.value == pytest.approx(laplace.items.value, abs=0.05)
    assert ours.items.se == pytest.approx(laplace.items.se, rel=0.1)
    assert ours.thresholds.value == pytest.approx(laplace.thresholds.value, abs=0.02)
    assert ours.thresholds.se == pytest.approx(laplace.thresholds.se, rel=0.05)
    for name in ("item_sd", "participant_sd"):
        assert ours.sd(name) == pytest.approx(laplace.sd(name), rel=0.03)


LARGE = pytest.mark.skipif("LIKERTNORMS_SWEEP" not in os.environ, reason="set LIKERTNORMS_SWEEP")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("biscuits.csv", {}),
        ("iconicity.csv", {"item": "identifier"}),
        ("emobank.tsv", {"columns": "{item}-{dimension}"}),
        ("dutch_modality.csv", {"columns": "{dimension}{participant}", "unknown": ""}),
        ("probability_words.csv", {"wide": "*"}),
        *(
            pytest.param(name, options, marks=LARGE)
            for name, options in {
                "insteval.csv.gz": {"participant": "s", "item": "d", "rating": "y"},
                "faces.csv": {"wide": "X*", "group": "rater_sex", "slope": "rater_age"},
                "acceptability.tsv.gz": {"item": ["verb", "frame"]},
                "negraising.tsv.gz": {
                    "item": ["verb", "frame", "tense", "subject"],
                    "rating": ["negraising", "acceptability"],
                },
            }.items()
        ),
    ],
)
def test_real_files(shared, name, options):
    for ratings in read_study(shared / "data" / name, Settings(**options)).dimensions:
        for model in MODELS["group" not in options :]:
            fit = fit_model(Design.of(ratings), Settings(model=model))
            assert_sound(fit)
            assert not any("held at a limit" in note.text for note in fit.notes)
