"""Fits a list of terms by expectation propagation."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...findings import Finding, caution, note, phrase
from ..covariates import Covariates
from ..design import Design
from ..estimate import Estimate
from ..fit import Fit
from ..spec import ModelSpec
from ..threads import blas_threads
from .item_thresholds import ItemThresholdsFit
from .model import BlockModel
from .person_thresholds import OwnThresholds, PersonFit
from .solver import solve
from .summary import APPROXIMATION, Summary
from .unequal import agreement_with_ratings, unequal_fit
from .widths import MOST_FREE_CATEGORIES

LEVELS = {"item": "items", "participant": "raters"}
# Gains favour the raters who agree most with each other. Where raters hardly agree, those may be a
# few who share a habit, so gains that would overturn the mean ratings are held nearly equal.
OVERTURNED, HELD_GAIN_SD = 0.5, 0.05


def fit(design: Design, spec: ModelSpec, level: float) -> Fit:
    """The design must identify every term. `level` is the intervals'."""
    with blas_threads():
        summary = Summary(solve(BlockModel(design, spec)), level)
        if summary.model.gained and agreement_with_ratings(summary) < OVERTURNED:
            model = BlockModel(design, spec)
            model.priors["participant"].limits[model.random["participant"].gain] = HELD_GAIN_SD
            summary = Summary(solve(model), level)
        fields = _fields(summary)
    items, participants = (OwnThresholds.of(summary, name) for name in LEVELS)
    if summary.model.scaled:
        return unequal_fit(summary, participants, fields)
    if participants:
        return PersonFit(**fields, own=participants)
    return ItemThresholdsFit(**fields, own=items) if items else Fit(**fields)


def _fields(summary: Summary) -> dict[str, Any]:
    """What every Fit holds."""
    model, solution, contrasts = summary.model, summary.solution, summary.model.contrasts
    shares = np.bincount(contrasts.group[contrasts.rated]) / contrasts.rated.sum()
    sds, log_likelihood = dict(_sds(summary)), solution.log_likelihood
    if len(model.item_parts) > 1:
        sds |= {"item_sd": summary.total_item_sd(), "item_residual_sd": sds["item_sd"]}
    if model.repeats:
        name = next(term.name for term in model.spec.terms if term.in_unit)
        cavity, shift = solution.cavity()
        pairs = model.repeats.fit(
            model.link,
            solution.predictors,
            model.reach,
            cavity[0, 0],
            solution.state.counted(shift[0]),
            solution.state.counted(np.ones(len(shift[0]))),
        )
        sds[f"{name}_sd"] = Estimate.positive(pairs.sd, pairs.se, summary.level)
        log_likelihood += pairs.log_likelihood_gain
    in_sigmas = sum(np.triu(prior.free).sum() for prior in model.priors.values())
    return {
        "design": model.design,
        "spec": model.spec,
        "link": model.spec.link,
        "thresholds": summary.thresholds(shares[None])[0],
        "items": summary.locations("item"),
        "participants": summary.locations("participant"),
        "sds": sds,
        "coefficients": dict(summary.coefficients()),
        "log_likelihood": log_likelihood,
        "approximation": APPROXIMATION,
        "n_parameters": int(len(summary.fixed) + in_sigmas + bool(model.repeats)),
        "convergence": solution.convergence,
        "notes": tuple(_notes(summary)),
        "covariates": _covariates(summary) if contrasts.z.size else None,
    }


def _sds(summary: Summary) -> Iterator[tuple[str, Estimate]]:
    """The SD of each random effect that has no predictor."""
    labels = summary.model.design.labels
    for name, block in summary.random.items():
        rows = summary.intercepts[name], *np.eye(block.shape[1])[1:]
        for effect, widths, weights in zip(block.effects, block.widths, rows, strict=True):
            if effect.predictor is None:
                part = (
                    effect.acts_on.replace("location", "")
                    .replace("log ", "_")
                    .replace("gain", "_scale")
                )
                category = f"_{labels[1 + widths.argmax()]}" if widths.any() else ""
                yield f"{name}{part}_sd{category}", summary.sd(name, weights)
    for name in summary.model.above:
        yield f"{name}_sd", summary.sd(name, np.ones(1))


def _covariates(summary: Summary) -> Covariates:
    model, thresholds = summary.model, None
    if len(model.threshold_blocks) > 1:
        thresholds = summary.thresholds(np.eye(len(summary.phi)))
    return Covariates.of(model.contrasts, summary, thresholds, "group_thresholds" not in model.spec)


def _notes(summary: Summary) -> Iterator[Finding]:
    model = summary.model
    for name, block in model.random.items():
        if block.acts_on("log stretch").any():
            yield note(
                "stretched_thresholds",
                "With more than {most} categories, each {level}'s thresholds are the population's, "
                "shifted and stretched.",
                most=MOST_FREE_CATEGORIES,
                level=phrase(LEVELS[name][:-1]),
            )
    yield from model.contrasts.notes("group_thresholds" in model.spec)
    for name, block in model.random.items():
        limits = model.priors[name].limits
        held = np.sqrt(np.diag(summary.solution.sigmas[name])) > 0.98 * limits
        if block.gain is not None and limits[block.gain] <= HELD_GAIN_SD and held[block.gain]:
            held[block.gain] = False
            yield caution(
                "raters_divided",
                "The raters don't share one view of the items: weighting them by how well they "
                "agree would overturn the mean ratings. Their gains were therefore held nearly "
                "equal. Review the raters before using these norms.",
            )
        if held.any():
            yield caution(
                "sd_at_limit",
                "The {levels} differ more than this model can estimate, so an SD of their effects "
                "was held at a limit. That happens when many ratings can be predicted exactly, as "
                "with repeated rows or raters who use one category, or when there are very few. "
                "Read the estimates and their intervals as rough.",
                levels=phrase(LEVELS[name]),
            )
