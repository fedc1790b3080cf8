"""The methods paragraph of a norming study, with that study's own numbers."""

from importlib.metadata import version

import numpy as np

from ...analysis.norms.compare import Comparison
from ...analysis.norms.consistency import Consistency
from ...analysis.norms.design_notes import count_lists
from ...analysis.norms.result import Norms
from ...analysis.norms.review import ReviewedNorms
from ...analysis.norms.verdicts import coefficient, ratings_per_item
from ...words import counted, signed
from ..screening import screening_methods
from .model_text import model_sentences


def methods_paragraph(
    norms: ReviewedNorms,
    splits: Consistency | None = None,
    comparison: Comparison | None = None,
    spreads: Norms | None = None,
) -> str:
    parts = [
        screening_methods(norms.screened, "rater", "rating"),
        _data(norms),
        model_sentences(norms),
    ]
    parts += [_anchoring(norms), _reliability(norms), _intraclass(norms)]
    if splits:
        parts.append(splits.finding)
    if comparison:
        fitted = counted(int(comparison.table["held_out_log_likelihood"].count()), "model")
        parts.append(f"We compared {fitted} by how well each predicted held-out ratings.")
    if spreads:
        parts.append("Items' latent SDs come from a second fit, by the unequal-variance model.")
    parts.append(f"All analyses used likertnorms {version('likertnorms')}.")
    return " ".join(filter(None, parts))


def _data(norms: ReviewedNorms) -> str:
    ratings, design = norms.ratings, norms.fit.design
    labels = [f"'{x}'" if any(map(str.isalpha, x)) else x for x in ratings.scale.labels]
    text = (
        f"The norms rest on {counted(len(ratings.item), 'rating')} of "
        f"{counted(int(np.count_nonzero(design.item_counts)), 'item')} by "
        f"{counted(int(np.count_nonzero(design.participant_counts)), 'rater')}, on a "
        f"{len(labels)}-point scale from {labels[0]} to {labels[-1]}. "
        f"The number of ratings per item was {ratings_per_item(norms)}."
    )
    if (lists := count_lists(design)) > 1:
        text += f" The items fell into {lists:,} sets that shared no rater."
    return text


def _reliability(norms: ReviewedNorms) -> str:
    reliable = norms.reliability
    if reliable.model is None:
        return ""
    model = (
        "The model-based reliability, at each item's own number of ratings, was "
        f"{coefficient(reliable.model)}."
    )
    if reliable.split_half is None or reliable.split_half_raw is None:
        return model
    return (
        f"Split-half reliability was {coefficient(reliable.split_half)} for the latent means and "
        f"{coefficient(reliable.split_half_raw)} for the raw means "
        f"({counted(reliable.splits, 'random split')} of the raters, stepped up to full length "
        "by the Spearman–Brown formula, generalised to items with unequal amounts of information). "
        + model
    )


def _intraclass(norms: ReviewedNorms) -> str:
    if (icc := norms.reliability.icc) is None:
        return ""
    return (
        "The raw ratings' intraclass correlation (two-way random effects, absolute agreement) was "
        f"{coefficient(icc.single)} for one rating and {coefficient(icc.average)} for an item's "
        "mean."
    )


def _anchoring(norms: ReviewedNorms) -> str:
    if (anchoring := norms.anchoring) is None:
        return ""
    drifted = int(anchoring.drifted.sum())
    left_out = f", leaving out {drifted:,} whose ratings had drifted" if drifted else ""
    return (
        "The latent means were then placed on the scale of the earlier norms by linear equating on "
        f"{counted(len(anchoring.rows), 'anchor item')}{left_out} (shift "
        f"{signed(anchoring.line.shift)}, slope {anchoring.line.slope:.2f}). The anchors kept "
        "their published values, and the other items' intervals include the error of the equating "
        f"(SE = {anchoring.shift_se:.2f})."
    )
