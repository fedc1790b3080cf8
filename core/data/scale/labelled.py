"""Answers that are words, which need an order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ... import limits
from ...arrays import Bools, Floats
from ...findings import Finding, InputError, Remedy, note, phrase
from ...settings.reading import Reading
from ..ratings import Scale
from ..values import FALSE, NO_ANSWER, OFF_SCALE, TRUE, fold, numbers
from .known_labels import doubtful_labels, is_known, key, known_order
from .off_scale import off_scale_error
from .prefixes import with_option
from .responses import DistinctResponses
from .spans import declared_span


def declared_labels(responses: DistinctResponses) -> list[str]:
    if not (given := responses.own(responses.settings.labels)):
        return []
    labels = [label.strip() for label in given[-1].split("|")]
    limits.CATEGORIES.check(len(labels))
    if len({key(label) for label in labels} - {""}) < max(len(labels), 2):
        raise InputError(
            "bad_labels",
            "{given:name} is no list of labels. Give each once, from low to high, with | between "
            "them.",
            asks="labels",
            given=given[-1],
        )
    return labels


def on_labels(
    responses: DistinctResponses, declared: list[str], rated: Bools
) -> tuple[Scale, Floats, list[Finding]]:
    """The scale and each answer's value."""
    if not declared and rated.sum() > 10 * limits.CATEGORIES.most:
        raise _not_ratings(responses, rated)
    keys = [key(responses.book.labels.get(text) or text) for text in responses.texts]
    labels = declared or _order(responses, keys, rated)
    points = _points(responses, labels)
    point = dict(zip(map(key, labels), points, strict=True))
    both = zip(map(key, responses.texts), keys, strict=True)
    values = np.array([point.get(text, point.get(label, np.nan)) for text, label in both])
    if np.isnan(values[rated]).all():  # the answers are the labels' numbers
        values = numbers(responses.texts)
        values[~np.isin(values, points)] = np.nan
    if (odd := rated & np.isnan(values)).any():
        raise off_scale_error(
            responses,
            odd,
            phrase("none of the labels {labels:names 11}", labels=labels),
            labels=labels,
        )
    text = "The labels{of} were put in this order: {order}."
    notes = (
        [] if declared else [note("label_order", text, of=responses.of, order=" < ".join(labels))]
    )
    return Scale(tuple(points.tolist()), tuple(labels)), values, notes


def _points(responses: DistinctResponses, labels: list[str]) -> Floats:
    """Labels count from 1, unless a scale is declared. False is 0, so that M is a share."""
    is_truth = len(labels) == 2 and key(labels[0]) in FALSE and key(labels[1]) in TRUE
    points = np.arange(float(len(labels))) + (0 if is_truth else 1)
    if not (given := responses.own(responses.settings.scale)):
        return points
    span = declared_span(given[-1], points, np.ones(len(points), int))
    points = replace(span, step=span.step or 1).points(points)
    if len(points) != len(labels):
        text = (
            "The scale from {span} has {points} points, but there are {n} labels: "
            "{labels:names 11}. List one label for each point."
        )
        raise order_needed(responses, labels, text, span=span, points=len(points), n=len(labels))
    return points


def _order(responses: DistinctResponses, keys: list[str], rated: Bools) -> list[str]:
    """The order that the data declare or that is well known; or else a question."""
    _check_one_set(
        responses, [k if is_rated else "" for k, is_rated in zip(keys, rated, strict=True)]
    )
    settings = responses.settings
    if responses.book.order:
        limits.CATEGORIES.check(len(responses.book.order))
        codes = NO_ANSWER | set(map(fold, responses.own(settings.missing + settings.unknown)))
        return [label for label in responses.book.order if fold(label) not in codes]
    spelling: dict[str, str] = {}  # each label's commonest
    uses = Counter[str]()
    for place in np.argsort(-responses.counts, kind="stable"):
        if rated[place]:
            spelling.setdefault(keys[place], " ".join(responses.texts[place].split()))
            uses[keys[place]] += responses.counts[place]
    likely = [label for label, _ in uses.most_common() if not OFF_SCALE.fullmatch(label)]
    if order := _known_beside_strays(likely, uses):
        spelled = {label: spelling.get(label, label.capitalize()) for label in order}
        labels, absent = list(spelled.values()), [spelled[k] for k in doubtful_labels(order, uses)]
        if absent and set(likely) <= set(order) and not responses.own(settings.scale):
            raise unused_labels_error(labels, absent, responses.prefix, settings)
        return labels
    if len(spelling) > limits.CATEGORIES.most:
        raise _not_ratings(responses, rated)
    labels = [spelling[label] for label in dict.fromkeys(keys) if label in spelling]
    text = (
        "The ratings{of} are the labels {labels:names 11}. What is their order, from low to high?"
    )
    raise order_needed(responses, labels, text, of=responses.of)


def order_needed(
    responses: DistinctResponses, labels: list[str], text: str, **fields: Any
) -> InputError:
    """The app answers this code with a control that puts the field `labels` in order."""
    fields |= {"labels": labels, "prefix": responses.prefix}
    return InputError("order_needed", text, asks="labels", **fields)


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


def _not_ratings(responses: DistinctResponses, rated: Bools) -> InputError:
    texts = [responses.texts[place] for place in np.flatnonzero(rated)[:3]]
    return InputError(
        "not_ratings",
        "{columns:names 3} can't be ratings: there are {n:,} different texts, such as "
        "{texts:names}, and the limit is {most} categories.",
        asks="rating",
        columns=responses.columns,
        n=rated.sum(),
        texts=texts,
        most=limits.CATEGORIES.most,
    )


def _check_one_set(responses: DistinctResponses, keys: Sequence[str]) -> None:
    """Agreement in some columns and frequency in others can't be put in one order."""
    if len(responses.columns) < 2 or known_order(set(keys) - {""}):
        return
    sets = {
        frozenset(keys[place] for place in answers) - {""}: column
        for column, answers in zip(responses.columns, responses.by_column(), strict=True)
    }
    known = [labels for labels in list(sets)[:200] if len(labels) > 2 and known_order(labels)]
    for labels in known[1:]:
        if not known_order(known[0] | labels):
            raise InputError(
                "mixed_label_sets",
                "The columns are on different response scales: {columns[0]:name} has "
                "{one:names 3}, "
                "but {columns[1]:name} has {other:names 3}. Analyse the columns of each scale "
                "separately.",
                columns=[sets[known[0]], sets[labels]],
                one=sorted(known[0]),
                other=sorted(labels),
            )


def unused_labels_error(
    labels: Sequence[str], absent: Sequence[str], prefix: str, settings: Reading
) -> InputError:
    """The labels that were used may be a scale of their own, or part of a longer one."""
    short = [label for label in labels if label not in absent]
    return InputError(
        "unused_labels",
        "Nobody chose {absent:names or}, which usually goes with {used:names}. The labels' "
        "values, and so the results, depend on whether it was offered. What was the scale?",
        remedies=[
            Remedy(
                f"{len(one)} points: {', '.join(one)}",
                {"labels": with_option(settings.labels, prefix, "|".join(one))},
            )
            for one in (short, labels)
        ],
        asks="labels",
        absent=absent,
        used=short,
    )
