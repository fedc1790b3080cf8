"""Attention checks: items with a known answer, which test the participants and aren't modelled."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...arrays import Bools, Ints
from ...data.ratings import Scale
from ...findings import InputError, Phrase, Remedy, phrase
from ...settings.screening import Exclusion


def right_answers(
    settings: Exclusion,
    items: Sequence[str],
    scales: Sequence[Scale],
    dimension: str = "",
    other_dimensions: Sequence[str] = (),
    reverse: bool = False,
) -> dict[int, Bools]:
    """For each check item's place in `items`, which categories of its scale are right."""
    rows = {name: row for row, name in enumerate(items)}
    rows = {name.replace(" · ", " "): row for name, row in rows.items()} | rows
    answers: dict[int, Bools] = {}
    for check in settings.check_item:
        found = [
            (rows[item], answer) for item, answer in _readings(check, dimension) if item in rows
        ]
        if not found and any(check.startswith(f"{name}:") for name in other_dimensions):
            continue
        if not found:
            of = " of {name:name}" if dimension else ""
            cause = "it names no item" + of + ", like {items:list 3}"
            raise _unusable(check, settings, phrase(cause, name=dimension, items=list(items)))
        row, answer = found[0]
        if (right := _categories(answer, scales[row], reverse)) is None:
            cause = "{answer:name} isn't on the scale, which has {has:list 11}"
            raise _unusable(check, settings, phrase(cause, answer=answer, has=scales[row].labels))
        answers[row] = answers.get(row, False) | right
    return answers


def failed_checks(missed: Ints, asked: Ints, settings: Exclusion) -> Bools:
    return missed > (asked // 3 if settings.check_misses is None else settings.check_misses)


def _unusable(check: str, settings: Exclusion, cause: Phrase) -> InputError:
    others = tuple(one for one in settings.check_item if one != check)
    return InputError(
        "unusable_check",
        "The check {check:name} can't be used: {cause}. Write ITEM=ANSWER, or ITEM=LOW..HIGH.",
        remedies=[Remedy("Go on without this check", {"check_item": others})],
        check=check,
        cause=cause,
    )


def _readings(check: str, dimension: str) -> Iterator[tuple[str, str]]:
    """Every way to split a check into an item and its answer, since both may hold '=' and ':'."""
    for name, answer in ((check[:i], check[i + 1 :]) for i, c in enumerate(check) if c == "="):
        yield name.strip(), answer.strip()
        yield name.removeprefix(f"{dimension}:").strip(), answer.strip()


def _categories(answer: str, scale: Scale, reverse: bool) -> Bools | None:
    ends = [answer] if answer in scale.labels else answer.split("..", 1)
    try:
        right = [_category(end.strip(), scale, reverse) for end in ends]
    except ValueError:
        return None
    every = np.arange(len(scale.labels))
    return (every >= min(right)) & (every <= max(right))


def _category(answer: str, scale: Scale, reverse: bool) -> int:
    """Answers are as in the file, so on a reversed scale a number is mirrored."""
    try:
        value = float(answer)
    except ValueError:
        return [label.casefold() for label in scale.labels].index(answer.casefold())
    mirrored = round(scale.values[0] + scale.values[-1] - value, 10)
    return scale.values.index(mirrored if reverse else value)
