"""Fits the model that the settings name, with whatever the ratings show that it lacks.

The equal-variance model is fitted first, by Laplace's method. Score tests at that pilot fit say
which further terms are needed, and quadrature measures the approximation's own error. On ordinary
ratings neither finds anything, and the pilot is the result. docs/defaults.md has the evidence.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..findings import FitError, note
from ..settings import Settings
from .design import Design
from .ep.diagnostics import own_widths_p
from .ep.fit import fit as fit_by_ep
from .fit import Fit
from .identification import identified
from .laplace.diagnostics import laplace_errors, list_test, pair_test, spacing_test
from .laplace.fit import norms, solve_identified
from .laplace.solution import Solution
from .links import LINKS
from .published import check_possible, extended, location_terms
from .spec import GAIN, GROUP_SPACING, LIST, LOG_WIDTH, PAIR, PARTICIPANT, ModelSpec, Term

RICH_COST = 8  # a richer model takes about this many times as long as the default one

# A term is added if its score test rejects at this level.
LEVEL = 0.05
# The list term is tested at other levels. Between lists that share nothing, missing a small
# difference costs more than fitting one that isn't there. Linked lists give the test more power.
LEVEL_FOR_SEPARATE_LISTS, LEVEL_FOR_LINKED_LISTS = 0.25, 0.01
# Laplace's method serves while its modes lie within this many standard errors of the posterior
# means, which costs an interval under half a point of coverage,
MOST_SHIFT = 0.2
# and while exact integration would change no SD by over 1%, and over a fifth of its standard error.
MOST_SD_ERROR, MOST_SD_ERROR_IN_SES = 0.01, 0.2
# Repeats that nearly always agree leave so little noise that each pair's posterior is flat-topped.
# Laplace's method then shrinks the scale. This is the rater-by-item SD, as a share of the unit.
MOST_PAIR_SD = 0.85

_ADDITIONS = {
    LIST.name: "an effect of lists, since items that share raters are alike",
    PAIR.name: "a rater-by-item effect, since raters keep to their own view of an item",
    GROUP_SPACING.name: "each group's own spacing of the scale, since groups use it differently",
    "gain": "each rater's own thresholds and gain, so that narrow isn't taken for precise",
    "method": "expectation propagation with weak priors, in place of Laplace's approximation",
}


def fit_model(design: Design, settings: Settings) -> Fit:
    """Raises InputError for a model that the design can't support, and FitError if it fails."""
    spec = location_terms(design, settings)
    identifiable = identified(design, spec)[0]
    check_possible(design, settings, identifiable)
    if not settings.plain and "item" in identifiable:
        return _with_additions(_adapted(design, spec, settings), settings)
    if _published_by_laplace(settings):
        return norms(solve_identified(design, spec, exact=settings.plain), settings.level)
    return _by_ep(design, spec, settings)


def _published_by_laplace(settings: Settings) -> bool:
    return settings.model == "equal-variance" and not settings.group_thresholds


def _adapted(design: Design, spec: ModelSpec, settings: Settings) -> Fit:
    try:
        pilot = solve_identified(design, spec)
    except FitError:
        # Laplace's method can fail where high ratings are rare, which needs only the other engine.
        # It also fails where the ratings have no noise, and then an SD runs to its limit there.
        fit = _by_ep(design, spec, settings)
        if _published_by_laplace(settings) and any(x.code == "sd_at_limit" for x in fit.notes):
            raise
        return fit
    if "item" not in pilot.spec and _published_by_laplace(settings):
        return norms(pilot, settings.level)
    needed = spec.with_terms(*_needed_terms(pilot, settings))

    def by_ep() -> Fit:
        return _by_ep(design, needed, settings)

    def by_laplace() -> Fit:
        fitted = needed.without(GROUP_SPACING.name)
        return norms(pilot if fitted == spec else solve_identified(design, fitted), settings.level)

    if not _published_by_laplace(settings):
        return by_ep()
    if GROUP_SPACING.name not in needed and _laplace_serves(pilot):
        with suppress(FitError):  # as when repeats agree exactly
            fit = by_laplace()
            if fit.sd(f"{PAIR.name}_sd") <= MOST_PAIR_SD * LINKS[fit.link].sd:
                return fit
        return by_ep()
    with suppress(FitError):  # as under the cauchit link, where Laplace's fit is the best at hand
        return by_ep()
    return by_laplace()


def _needed_terms(pilot: Solution, settings: Settings) -> list[Term]:
    linked = np.ptp(pilot.design.linked_sets[0][pilot.design.item_counts > 0]) == 0
    needed = {
        LIST: list_test(pilot).p < (LEVEL_FOR_LINKED_LISTS if linked else LEVEL_FOR_SEPARATE_LISTS),
        PAIR: pair_test(pilot).p < LEVEL,
        GROUP_SPACING: not settings.group_thresholds and spacing_test(pilot).p < LEVEL,
    }
    return [term for term, is_needed in needed.items() if is_needed]


def _laplace_serves(pilot: Solution) -> bool:
    for name, error in laplace_errors(pilot).items():
        relative_se = 1 / np.sqrt(2 * len(pilot.random[name].modes))  # of an SD, at best
        allowed = max(MOST_SD_ERROR, MOST_SD_ERROR_IN_SES * relative_se)
        if error.shift > MOST_SHIFT or abs(error.sd) > allowed:
            return False
    return True


def _by_ep(design: Design, spec: ModelSpec, settings: Settings) -> Fit:
    """The settings' model, on these terms for the location."""
    spec, notes = identified(design, spec)
    spec = extended(spec, settings)
    adapts = settings.model == "unequal-variance" and "participant" in spec and not settings.plain
    if adapts and own_widths_p(design, spec) < LEVEL:
        spec = spec.with_terms(PARTICIPANT.adding(LOG_WIDTH, GAIN))
    fit = fit_by_ep(design, spec, settings.level)
    return replace(fit, notes=(*notes, *fit.notes))


def _with_additions(fit: Fit, settings: Settings) -> Fit:
    """The fit, with one line on how it departs from the published model."""
    added = [term.name for term in fit.spec.terms if term.name in _ADDITIONS]
    if GAIN in fit.spec.effects():
        added.append("gain")
    if _published_by_laplace(settings) and fit.method == "expectation propagation":
        added.append("method")
    if not added:
        return fit
    line = note(
        "model_adapted",
        "To suit these ratings, the model adds {words}. {option.plain} gives the published model.",
        words="; and ".join(_ADDITIONS[name] for name in added),
        added=added,
    )
    return replace(fit, notes=(line, *fit.notes))
