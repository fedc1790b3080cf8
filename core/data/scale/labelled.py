"""Answers that are words, which need an order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ... import limits
from ...arrays import Bools, Floats
from ...findings import Finding, InputError, Remedy, uncoded
from ...settings.reading import Reading
from ..checks.off_scale_values import OrderNeeded, misfit
from ..ratings import Scale
from ..table import named, quoted
from .known_labels import is_known, key, known_order, unsupported
from .prefixes import with_option
from .responses import Found
from .spans import declared_span
from .values import FALSE, NO_ANSWER, OFF_SCALE, TRUE, fold, numbers


def declared_labels(found: Found) -> list[str]:
    if not (given := found.own(found.settings.labels)):
        return []
    labels = [label.strip() for label in given[-1].split("|")]
    limits.CATEGORIES.check(len(labels))
    if len({key(label) for label in labels} - {""}) < max(len(labels), 2):
        raise InputError(
            f"{quoted(given[-1])} is no list of labels. Give each once, from low to high, "
            "with | between them.",
            asks="labels",
        )
    return labels


def on_labels(
    found: Found, declared: list[str], rated: Bools
) -> tuple[Scale, Floats, list[Finding]]:
    """The scale and each answer's value."""
    if not declared and rated.sum() > 10 * limits.CATEGORIES.most:
        raise _not_ratings(found, rated)
    keys = [key(found.book.labels.get(text) or text) for text in found.texts]
    labels = declared or _order(found, keys, rated)
    points = _points(found, labels)
    point = dict(zip(map(key, labels), points, strict=True))
    both = zip(map(key, found.texts), keys, strict=True)
    values = np.array([point.get(text, point.get(label, np.nan)) for text, label in both])
    if np.isnan(values[rated]).all():  # the answers are the labels' numbers
        values = numbers(found.texts)
        values[~np.isin(values, points)] = np.nan
    if (odd := rated & np.isnan(values)).any():
        raise misfit(found, odd, f"none of the labels {named(labels, 11)}", labels=labels)
    note = uncoded(f"The labels{found.of} were put in this order: {' < '.join(labels)}.")
    return Scale(tuple(points.tolist()), tuple(labels)), values, [] if declared else [note]


def _points(found: Found, labels: list[str]) -> Floats:
    """Labels count from 1, unless a scale is declared. False is 0, so that M is a share."""
    is_truth = len(labels) == 2 and key(labels[0]) in FALSE and key(labels[1]) in TRUE
    points = np.arange(float(len(labels))) + (0 if is_truth else 1)
    if not (given := found.own(found.settings.scale)):
        return points
    span = declared_span(given[-1], points, np.ones(len(points), int))
    points = replace(span, step=span.step or 1).points(points)
    if len(points) != len(labels):
        raise OrderNeeded(
            f"The scale from {span} has {len(points)} points, but there are "
            f"{len(labels)} labels: {named(labels, 11)}. List one label for each point.",
            labels,
            found.prefix,
        )
    return points


def _order(found: Found, keys: list[str], rated: Bools) -> list[str]:
    """The order that the data declare or that is well known; or else a question."""
    _check_one_set(found, [k if is_rated else "" for k, is_rated in zip(keys, rated, strict=True)])
    settings = found.settings
    if found.book.order:
        limits.CATEGORIES.check(len(found.book.order))
        codes = NO_ANSWER | set(map(fold, found.own(settings.missing + settings.unknown)))
        return [label for label in found.book.order if fold(label) not in codes]
    spelling: dict[str, str] = {}  # each label's commonest
    uses = Counter[str]()
    for place in np.argsort(-found.counts, kind="stable"):
        if rated[place]:
            spelling.setdefault(keys[place], " ".join(found.texts[place].split()))
            uses[keys[place]] += found.counts[place]
    likely = [label for label, _ in uses.most_common() if not OFF_SCALE.fullmatch(label)]
    if order := _known_beside_strays(likely, uses):
        spelled = {label: spelling.get(label, label.capitalize()) for label in order}
        labels, absent = list(spelled.values()), [spelled[k] for k in unsupported(order, uses)]
        if absent and set(likely) <= set(order) and not found.own(settings.scale):
            raise short_or_whole(labels, absent, found.prefix, settings)
        return labels
    if len(spelling) > limits.CATEGORIES.most:
        raise _not_ratings(found, rated)
    labels = [spelling[label] for label in dict.fromkeys(keys) if label in spelling]
    raise OrderNeeded(
        f"The ratings{found.of} are the labels {named(labels, 11)}. What is their order, from "
        "low to high?",
        labels,
        found.prefix,
    )


def _known_beside_strays(labels: list[str], uses: Mapping[str, int]) -> list[str] | None:
    """A well-known scale that holds the labels, commonest first, or all but a few stray ones."""
    all_but_one = [[k for k in labels if k != stray] for stray in reversed(labels[:12])]
    commonest = [labels[:n] for n in range(min(len(labels), 11), 3, -1)]
    # A well-known label that many chose is a point of the scale, and no stray.
    points = {label for label in labels if is_known(label) and uses[label] > 2}
    for trial in [labels, *all_but_one, *commonest]:
        is_enough = trial and len(trial) >= min(len(labels), 4) and points <= set(trial)
        if is_enough and (order := known_order(trial)):
            return order
    return None


def _not_ratings(found: Found, rated: Bools) -> InputError:
    texts = [found.texts[place] for place in np.flatnonzero(rated)[:3]]
    return InputError(
        f"{named(found.columns, 3)} can't be ratings: there are {rated.sum():,} different "
        f"texts, such as {named(texts)}, and the limit is {limits.CATEGORIES.most} categories.",
        asks="rating",
    )


def _check_one_set(found: Found, keys: Sequence[str]) -> None:
    """Agreement in some columns and frequency in others can't be put in one order."""
    if len(found.columns) < 2 or known_order(set(keys) - {""}):
        return
    sets = {
        frozenset(keys[place] for place in answers) - {""}: column
        for column, answers in zip(found.columns, found.by_column(), strict=True)
    }
    known = [labels for labels in list(sets)[:200] if len(labels) > 2 and known_order(labels)]
    for labels in known[1:]:
        if not known_order(known[0] | labels):
            one, other = (
                f"{quoted(sets[s])} has {named(sorted(s), 3)}" for s in (known[0], labels)
            )
            raise InputError(
                f"The columns are on different response scales: {one}, but {other}. Analyse the "
                "columns of each scale separately."
            )


def short_or_whole(
    labels: Sequence[str], absent: Sequence[str], prefix: str, settings: Reading
) -> InputError:
    """The labels that were used may be a scale of their own, or part of a longer one."""
    short = [label for label in labels if label not in absent]
    return InputError(
        f"Nobody chose {named(absent, last='or')}, which usually goes with {named(short)}. The "
        "labels' values, and so the results, depend on whether it was offered. What was the scale?",
        [
            Remedy(
                f"{len(one)} points: {', '.join(one)}",
                {"labels": with_option(settings.labels, prefix, "|".join(one))},
            )
            for one in (short, labels)
        ],
        asks="labels",
    )
