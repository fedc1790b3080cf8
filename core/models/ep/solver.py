"""Finds the fixed point of EP's sweeps, by damped iteration with Anderson's acceleration."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice

import numpy as np

from ... import progress
from ...arrays import Floats
from ...findings import FitError, Remedy
from ..anderson import Anderson
from ..fit import Convergence
from ..matrices import symmetric
from .grid import refined
from .joint import Joint
from .model import BlockModel
from .sweep import Solution, State, Sweep

TOLERANCE = 5e-4  # of the largest change that a sweep makes to any mean or log variance
MOST_SWEEPS = 150
ATTEMPTS = 7
SKETCH_SWEEPS = 4


def solve(model: BlockModel) -> Solution:
    """The fixed point.

    Some ratings, such as exact repeats, can be explained with no noise at all, and the effects
    that would do so grow without end. If damping doesn't help, each new attempt halves the limits
    on their SDs, which brings the model closer to equal-variance.
    """
    for attempt in range(ATTEMPTS):
        failures = suppress(FloatingPointError, np.linalg.LinAlgError)
        with failures, np.errstate(over="raise", invalid="raise", divide="raise"):
            if solution := _iterate(model, damping=0.5 if attempt else 1.0):
                return refined(solution)
        if attempt:  # the first retry only adds damping
            for prior in model.priors.values():
                prior.limits[1:] /= 2
    simplest = {"model": "equal-variance", "group": None, "slope": None, "group_thresholds": False}
    raise FitError(
        "no_convergence",
        "The model didn't converge: these ratings may be too few or too uniform for it.",
        remedies=[Remedy("Use the plain equal-variance model", simplest)],
    )


def sketch(model: BlockModel) -> Floats:
    """Each rating's gradient by its predictors, after the first few sweeps."""
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        sweep, _ = next(islice(_sweeps(model, 1.0), SKETCH_SWEEPS - 1, None))
    return sweep.gradient


def _iterate(model: BlockModel, damping: float) -> Solution | None:
    done, sweeps = 0.0, _sweeps(model, damping)
    for n in range(1, MOST_SWEEPS + 1):
        sweep, change = next(sweeps)
        if change < TOLERANCE:
            return sweep.solution(Convergence(n, change))
        del sweep  # its arrays are as long as the data
        done = max(done, float(np.log(change) / np.log(TOLERANCE)))
        progress.report("Fitting the model", done)
    return None


def _sweeps(model: BlockModel, damping: float) -> Iterator[tuple[Sweep, float]]:
    """Each sweep, with the largest change that it makes."""
    origin, sigmas = model.start()
    state, joint = State(model), Joint(model)
    for name, mean in origin.items():
        state.means[name][:] = mean
    for name, sigma in sigmas.items():
        state.log_sigmas[name][:] = symmetric(np.log, sigma)
    for name, block in model.random.items():  # a typical rating's site
        state.sites[name][0, 0] = 0.5 / model.link.sd**2
        if block.scale is not None:
            state.sites[name][1, 1] = 0.5
    parts = [*state.means.values(), *state.log_sigmas.values()]
    importance = np.concatenate([np.full(part.size, len(part) ** -0.5) for part in parts])
    n, anderson = len(importance), Anderson(importance, damping)
    for done in count():
        sweep = Sweep(model, state, origin, joint)
        old, new = state.vector, sweep.new.vector
        yield sweep, float(np.abs(new[:n] - old[:n]).max())
        del sweep
        # The first change says more about the start than about the iteration.
        state = State(model, anderson.next(old, new) if done else old + damping * (new - old))
