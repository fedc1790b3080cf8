"""Items with a known answer, which test the raters and get no norms."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Bools
from ..data.ratings import Ratings, Scale
from ..errors import InputError, Remedy
from ..notes import listed
from ..settings import Settings


def right_answers(ratings: Ratings, settings: Settings) -> dict[int, Bools]:
    """For each check item's row, which of the scale's categories are right."""
    if not settings.check_item:
        return {}
    rows = {name: row for row, name in enumerate(ratings.item_names())}
    rows = {name.replace(" · ", " "): row for name, row in rows.items()} | rows
    answers: dict[int, Bools] = {}
    for check in settings.check_item:
        try:
            if found := _find(check, rows, ratings.name, settings.rating):
                row, answer = found
                answers[row] = answers.get(row, False) | _categories(answer, ratings.scale)
        except InputError as error:
            others = tuple(one for one in settings.check_item if one != check)
            remedy = Remedy("Go on without this check", {"check_item": others})
            raise InputError(f"The check '{check}' can't be used: {error}", [remedy]) from None
    return answers


def _find(
    check: str, rows: dict[str, int], dimension: str, dimensions: Sequence[str]
) -> tuple[int, str] | None:
    """The item's row and its answer, or None for another dimension's check."""
    # An item's name and a label may hold '=' and ':' themselves, so try every reading.
    readings = [(check[:i], check[i + 1 :]) for i, sign in enumerate(check) if sign == "="]
    if not readings:
        raise InputError("give the item and its right answer, as in 'brick=7' or 'brick=6..7'.")
    for name, answer in readings:
        for item in (name.strip(), name.removeprefix(f"{dimension}:").strip()):
            if item in rows:
                return rows[item], answer.strip()
    if any(check.startswith(f"{other}:") for other in dimensions if other != dimension):
        return None
    raise InputError(
        f"'{dimension}' has no such item. Its items are named like {listed(list(rows), most=3)}."
    )


def _categories(answer: str, scale: Scale) -> Bools:
    ends = [answer] if answer in scale.labels else answer.split("..", 1)
    places = [_place(end.strip(), scale) for end in ends]
    every = np.arange(len(scale.labels))
    return (every >= min(places)) & (every <= max(places))


def _place(answer: str, scale: Scale) -> int:
    labels = [label.casefold() for label in scale.labels]
    if answer.casefold() in labels:
        return labels.index(answer.casefold())
    try:
        return scale.values.index(float(answer))
    except ValueError:
        raise InputError(
            f"'{answer}' isn't on the scale, which has {listed(scale.labels, most=11)}."
        ) from None
