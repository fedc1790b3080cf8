"""Items with a known answer, which test the raters and get no norms."""

import numpy as np

from ...arrays import Bools
from ...data.ratings import Ratings, Scale
from ...findings import InputError, Phrase, Remedy, phrase
from ...settings import Settings


def right_answers(ratings: Ratings, settings: Settings) -> dict[int, Bools]:
    """For each check item's row, which of the scale's categories are right."""
    rows = _rows(ratings) if settings.check_item else {}
    answers: dict[int, Bools] = {}
    for check in settings.check_item:
        found = _find(check, rows, ratings.name)
        is_anothers = any(check.startswith(f"{name}:") for name in ratings.other_dimensions)
        if found is None and is_anothers:
            continue
        if found is None:
            cause = "it names no item of {name:name}, like {items:list 3}"
            like = phrase(cause, name=ratings.name, items=ratings.item_names())
            raise _unusable(check, settings, like)
        row, answer = found
        right = _categories(answer, ratings.scale, ratings.name in settings.reverse)
        if right is None:
            cause = "{answer:name} isn't on the scale, which has {has:list 11}"
            raise _unusable(check, settings, phrase(cause, answer=answer, has=ratings.scale.labels))
        answers[row] = answers.get(row, False) | right
    return answers


def _unusable(check: str, settings: Settings, cause: Phrase) -> InputError:
    others = tuple(one for one in settings.check_item if one != check)
    return InputError(
        "unusable_check",
        "The check {check:name} can't be used: {cause}. Write ITEM=ANSWER, or ITEM=LOW..HIGH.",
        remedies=[Remedy("Go on without this check", {"check_item": others})],
        check=check,
        cause=cause,
    )


def _rows(ratings: Ratings) -> dict[str, int]:
    rows = {name: row for row, name in enumerate(ratings.item_names())}
    return {name.replace(" · ", " "): row for name, row in rows.items()} | rows


def _find(check: str, rows: dict[str, int], dimension: str) -> tuple[int, str] | None:
    """The item's row and its answer. Both may hold '=' and ':', so every reading is tried."""
    for name, answer in ((check[:i], check[i + 1 :]) for i, c in enumerate(check) if c == "="):
        for item in (name.strip(), name.removeprefix(f"{dimension}:").strip()):
            if item in rows:
                return rows[item], answer.strip()
    return None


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
