"""Which model and link suit the ratings, by how well each predicts those it has not seen."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from math import ceil
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats, Ints
from ...data.ratings import Ratings
from ...findings import InputError, UserError
from ...models.design import Design
from ...models.fitting import RICH_COST, fit_model
from ...models.predictors import design_for
from ...settings import Settings
from ...settings.model import LINKS, RICHER_MODELS_USE
from ...words import counted
from ..parallel import run_each, workers_for

# Unequal variance can give raters their own thresholds too, so it is richer than person-thresholds.
RICHER = ("person-thresholds", "unequal-variance", "item-thresholds")
FOLDS = 5
ENOUGH = 50_000  # held-out ratings; a large study reaches this in fewer folds
FEWEST = 20
CLEAR = 2.0  # a difference of this many standard errors is beyond chance
FAR_MOVE = 0.1  # of the items' order
COLUMNS = {
    "model": "The model.",
    "link": "The latent distribution.",
    "held_out_log_likelihood": "Log-probability of ratings left out of the fit; higher is better.",
    "difference": "Held-out log-likelihood, less the best model's.",
    "difference_se": "The standard error of that difference.",
    "aic": "AIC on all ratings; lower is better. Given only for the fits whose likelihoods are "
    "approximated in the same way, by Laplace's method.",
    "r_with_chosen": "Correlation of the items' latent means with those of the chosen model.",
    "note": "Which model is preferred and which chosen, or why one wasn't fitted.",
}


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison:
    table: pd.DataFrame  # COLUMNS, best first
    verdict: str
    preferred: Mapping[str, Any]  # the change of settings that selects the preferred model

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.table)} models: {self.verdict}>"


class Trial(NamedTuple):
    """How one model did."""

    held_out: Floats  # the log-probability of each held-out rating
    items: Floats  # latent means
    aic: float


def compare_models(ratings: Ratings, settings: Settings) -> Comparison:
    """Compare every model and link by how well each predicts ratings that it hasn't seen.

    Parameters
    ----------
    ratings, settings
        A result's own, as in the example. Their groups and slope are part of every model.

    Returns
    -------
    Comparison
        With a `table`, best first, a `verdict`, and the keywords of the `preferred` model.

    Examples
    --------
    >>> from likertnorms.core import compare_models, fit_norms
    >>> norms = fit_norms("ratings.csv")
    >>> compare_models(norms.ratings, norms.settings).preferred["model"]
    'unequal-variance'
    """
    design = design_for(ratings, settings)
    folds = held_out_folds(design)
    scored = np.concatenate([np.flatnonzero(fold) for fold in folds])
    if len(scored) < FEWEST:
        text = "There are too few ratings to compare models on ratings held out."
        raise InputError("too_few_to_compare", text)

    candidates = _candidates(settings, design)
    trials, failures = {}, {}
    for one, result in _try_all(ratings, candidates, folds).items():
        if isinstance(result, Trial):
            trials[one] = result
        elif one == settings:
            raise result
        else:
            failures[one] = f"Not fitted. {result}"

    best = max(trials, key=lambda one: trials[one].held_out.sum())
    gaps = {
        one: _gap(trial.held_out - trials[best].held_out, design, scored)
        for one, trial in trials.items()
    }
    # The candidates run from simple to rich, so this is the simplest that isn't clearly worse.
    preferred = next(one for one, (gap, se) in gaps.items() if -gap <= CLEAR * se)
    rated = design.item_counts > 0
    items = {one: trial.items[rated] for one, trial in trials.items()}
    marks = {"preferred": preferred, "chosen": settings}
    rows = [
        {
            "model": one.model,
            "link": one.link,
            "held_out_log_likelihood": trials[one].held_out.sum(),
            "difference": gaps[one][0],
            "difference_se": gaps[one][1],
            "aic": trials[one].aic,
            "r_with_chosen": _correlation(items[one], items[settings]),
            "note": ", ".join(word for word, marked in marks.items() if marked == one),
        }
        for one in sorted(trials, key=lambda one: -trials[one].held_out.sum())
    ]
    rows += [{"model": one.model, "link": one.link, "note": why} for one, why in failures.items()]
    verdict = [_advice(preferred, best, len(scored)), _effect(items, preferred, settings)]
    return Comparison(
        table=pd.DataFrame(rows, columns=list(COLUMNS)),
        verdict=" ".join(verdict).strip(),
        preferred={name: getattr(preferred, name) for name in ("model", *RICHER_MODELS_USE)},
    )


def held_out_folds(design: Design) -> list[Bools]:
    """Each item's raters are dealt into the folds in a fixed, shuffled order.

    A rater's repeats of an item stay together, or one would give the other away. One rating of
    each category is never held out, so that every fit has all the categories.
    """
    pairs, pair = np.unique(
        design.item * design.n_participants + design.participant, return_inverse=True
    )
    shuffled = np.random.default_rng(0).random(len(pairs))
    fold = np.empty(len(pairs), int)
    by_item = np.lexsort([shuffled, pairs // design.n_participants])
    fold[by_item] = np.arange(len(pairs)) % FOLDS
    _, first_of_category = np.unique(design.category, return_index=True)
    fold[pair[first_of_category]] = -1
    needed = min(FOLDS, ceil(ENOUGH * FOLDS / len(pair)))
    return [held for k in range(needed) if (held := fold[pair] == k).any()]


def _candidates(settings: Settings, design: Design) -> list[Settings]:
    """From simple to rich; among the links, the chosen one comes first."""
    shared_by_all = design.group is None and design.slope is None  # or each link takes far longer
    links = dict.fromkeys([settings.link, *(LINKS if shared_by_all else ())])
    simple = [settings.changed(model="equal-variance", link=link) for link in links]
    return simple + [settings.for_model(model) for model in RICHER]


def _try_all(
    ratings: Ratings, candidates: list[Settings], folds: list[Bools]
) -> dict[Settings, Trial | UserError]:
    """Every fit is a job of its own, and the slowest go first, so that processes end together."""
    nothing = np.zeros_like(folds[0])
    tasks = [
        (one, held)
        for one in reversed(candidates)
        # The fit to all the ratings gives the AIC, and the items' means unless one fold does.
        for held in [nothing] * (len(folds) > 1 or one.model == "equal-variance") + folds
    ]
    jobs = [partial(_try, ratings, *task) for task in tasks]
    fits = sum(1 if one.model == "equal-variance" else RICH_COST for one, _ in tasks)
    results = run_each(jobs, "Comparing models", workers_for(fits, len(ratings.item)))
    parts: dict[Settings, list[Trial | UserError]] = {one: [] for one in candidates}
    for (one, _), result in zip(tasks, results, strict=True):
        parts[one].append(result)
    return {one: _joined(own, len(folds)) for one, own in parts.items()}


def _try(ratings: Ratings, settings: Settings, held: Bools) -> Trial | UserError:
    try:
        design = design_for(ratings, settings)
        fit = fit_model(design.subset(~held), settings)
    except UserError as error:
        return error
    return Trial(
        fit.log_predictive(design.item[held], design.participant[held], design.category[held]),
        np.zeros(design.n_items) if fit.items is None else fit.items.value,
        fit.aic if fit.approximation in ("Laplace", "exact") else np.nan,
    )


def _joined(parts: list[Trial | UserError], n_folds: int) -> Trial | UserError:
    """One model's fits as one trial, or the first failure.

    A study so large that one fold is enough takes every model's means from that fold, which spares
    the richer models a second fit.
    """
    trials = []
    for part in parts:
        if isinstance(part, UserError):
            return part
        trials.append(part)
    held_out = np.concatenate([trial.held_out for trial in trials])
    return Trial(held_out, trials[0 if n_folds > 1 else -1].items, trials[0].aic)


def _gap(differences: Floats, design: Design, scored: Ints) -> tuple[float, float]:
    """The total, and the largest of its standard errors by rating, by item and by rater."""
    centred = differences - differences.mean()
    clusters = (np.arange(len(scored)), design.item[scored], design.participant[scored])
    se = max(np.linalg.norm(np.bincount(cluster, centred)) for cluster in clusters)
    return float(differences.sum()), float(se)


def _correlation(x: Floats, y: Floats) -> float:
    return float(np.corrcoef(x, y)[0, 1]) if min(np.ptp(x), np.ptp(y)) > 0 else np.nan


def _name(settings: Settings) -> str:
    link = f" with the {settings.link} link" if settings.model == "equal-variance" else ""
    return f"the {settings.model} model{link}"


def _advice(preferred: Settings, best: Settings, n: int) -> str:
    held_out = counted(n, "held-out rating")
    if preferred == best:
        return f"Prefer {_name(preferred)}: it predicts the {held_out} best."
    return (
        f"Prefer {_name(preferred)}: {_name(best)} predicts the {held_out} better, but by no more "
        "than chance would explain."
    )


def _effect(items: dict[Settings, Floats], preferred: Settings, chosen: Settings) -> str:
    """Whether the choice changes the norms: against the chosen model, or the most unlike one."""
    r = {one: _correlation(items[preferred], means) for one, means in items.items()}
    r = {one: value for one, value in r.items() if one != preferred and np.isfinite(value)}
    if not r:
        return ""
    other = chosen if chosen in r else min(r, key=lambda one: r[one])
    ranks = pd.DataFrame({"a": items[preferred], "b": items[other]}).rank()
    moved = int((np.abs(ranks["a"] - ranks["b"]) > max(FAR_MOVE * len(ranks), 1)).sum())
    if r[other] >= 0.995:
        size = "hardly changes the norms"
    else:
        size = "changes the norms a little" if r[other] >= 0.98 else "changes the norms"
    movers = counted(moved, "item moves", "items move") if moved else "no item moves"
    which = "the one chosen" if other == chosen else "the most different"
    return (
        f"The choice {size}: its latent means correlate {min(r[other], 0.999):.3f} with those of "
        f"{_name(other)} ({which}), and {movers} by more than "
        "a tenth of the way along the items' order."
    )
