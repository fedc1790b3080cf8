"""Finds the fixed point of EP's sweeps, by damped iteration with Anderson's acceleration."""

from contextlib import suppress

import numpy as np

from ... import progress
from ...findings import FitError, Remedy
from ..anderson import Anderson
from ..fit import Convergence
from ..matrices import symmetric
from .grid import refined
from .model import Model
from .sweep import Solution, State, Sweep

TOLERANCE = 5e-4  # of the largest change that a sweep makes to any mean or log variance
MOST_SWEEPS = 150
ATTEMPTS = 7


def solve(model: Model) -> Solution:
    """The fixed point.

    Some ratings, such as exact repeats, can be explained with no noise at all, and the effects
    that would do so grow without end. If damping doesn't help, each new attempt halves the limits
    on their SDs, which brings the model closer to equal-variance.
    """
    for attempt in range(ATTEMPTS):
        failures = suppress(FloatingPointError, np.linalg.LinAlgError)
        with failures, np.errstate(over="raise", invalid="raise", divide="raise"):
            if solution := _iterate(model, damping=0.5 if attempt else 1.0):
                return refined(solution) if model.role == "scale" else solution
        if attempt:  # the first retry only adds damping
            for term in model.terms.values():
                term.limits[1:] /= 2
    simplest = {"model": "equal-variance", "group": None, "slope": None, "group_thresholds": False}
    raise FitError(
        "no_convergence",
        "The model didn't converge: these ratings may be too few or too uniform for it.",
        remedies=[Remedy("Use the plain equal-variance model", simplest)],
    )


def _iterate(model: Model, damping: float) -> Solution | None:
    origin, sigmas = model.start()
    state = State(model)
    for name, mean in origin.items():
        state.means[name][:] = mean
    for name, sigma in sigmas.items():
        state.log_sigmas[name][:] = symmetric(np.log, sigma)
        state.sites[name][[0, 2]] = [[0.5], [0.5 * (model.role == "scale")]]  # a typical rating's
    parts = [*state.means.values(), *state.log_sigmas.values()]
    importance = np.concatenate([np.full(part.size, len(part) ** -0.5) for part in parts])
    n, anderson, done = len(importance), Anderson(importance, damping), 0.0
    for count in range(1, MOST_SWEEPS + 1):
        sweep = Sweep(model, state, origin)
        change = float(np.abs(sweep.new.vector[:n] - state.vector[:n]).max())
        if change < TOLERANCE:
            return sweep.solution(Convergence(count, change))
        done = max(done, float(np.log(change) / np.log(TOLERANCE)))
        progress.report("Fitting the model", done)
        updated = sweep.new.vector
        del sweep  # its arrays are as long as the data
        if count == 1:  # the first change says more about the start than about the iteration
            state = State(model, state.vector + damping * (updated - state.vector))
        else:
            state = State(model, anderson.next(state.vector, updated))
    return None
