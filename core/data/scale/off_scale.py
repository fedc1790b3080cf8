"""Answers that don't fit the scale: where the first one is, and all that it might be."""

import difflib
from collections.abc import Sequence

import numpy as np

from ...arrays import Bools
from ...findings import InputError, Phrase, Remedy
from ...settings.reading import BY_ROW, Layout
from ...words import quoted
from ..table import named
from ..values import OFF_SCALE, fold, number, written
from .responses import DistinctResponses
from .spans import Span


def off_scale_error(
    responses: DistinctResponses,
    odd: Bools,
    why: Phrase,
    wider: Span | None = None,
    labels: Sequence[str] = (),
) -> InputError:
    """`odd` marks the distinct answers that don't fit; the scale `wider` would hold them."""
    is_odd = np.zeros(len(responses.table.texts), bool)
    is_odd[responses.codes[odd]] = True
    where = is_odd[responses.cells]
    row = int(where.any(axis=1).argmax())
    column = int(where[row].argmax())
    text = responses.typed[int(np.searchsorted(responses.codes, responses.cells[row, column]))]
    shown = written(value) if (value := number(text)) is not None else quoted(text)
    places = np.flatnonzero(odd)[:1000]
    spellings = {_meaning(responses.typed[p]): responses.typed[p] for p in places}
    others = [other for meaning, other in spellings.items() if meaning != _meaning(text)]
    n = sum(responses.counts[p] for p in places if _meaning(responses.typed[p]) == _meaning(text))

    remedies = [
        *_stray_columns(responses, where, column),
        *_stray_row(responses, where, row),
        *responses.as_code(text, shown),
    ]
    if 0 < len(others) < 20:
        remedies.append(
            Remedy(
                f"All {len(others) + 1} mean no answer", responses.adding("missing", text, *others)
            )
        )
    if meant := _intended(text, labels or [responses.typed[p] for p in np.flatnonzero(~odd)[:200]]):
        remedies.append(
            Remedy(f"{shown} is a slip for {meant}", responses.adding("recode", f"{text}={meant}"))
        )
    is_wording = len(text) > 2 and text[0].isalpha() and not OFF_SCALE.fullmatch(fold(text))
    if is_wording and not (labels or wider):
        remedies += [
            Remedy(
                f"{shown} is the scale's {end} point, {at}",
                responses.adding("recode", f"{text}={at}"),
            )
            for end, at in _ends([responses.texts[place] for place in np.flatnonzero(~odd)[:30]])
        ]
    if wider and wider.low < wider.high:
        between = "" if wider.step and wider.step >= 1 else ", with fractions"
        remedies.append(
            responses.declaring(f"It is a rating: the scale runs from {wider}{between}", wider)
        )
    return InputError(
        "off_scale_value",
        "{value} in {row}, column {column:name}, is {why}."
        + (" It occurs {n:count time}." if n > 1 else "")
        + " What is it?"
        + (" Also not fitting: {others:names}." if others else ""),
        remedies=remedies,
        asks="labels" if labels else "scale" if wider else None,
        value=shown,
        row=responses.table.where(row),
        column=responses.columns[column],
        why=why,
        n=n,
        others=others,
    )


def ignoring(responses: DistinctResponses, columns: Sequence[str]) -> list[Remedy]:
    if not isinstance(responses.settings, Layout):
        return []
    label = f"Leave out {named(columns, 3)}: not ratings"
    return [Remedy(label, {"ignore": (*responses.settings.ignore, *columns)})]


def _meaning(text: str) -> float | str:
    return fold(text) if (value := number(text)) is None else value


def _stray_columns(responses: DistinctResponses, where: Bools, column: int) -> list[Remedy]:
    """In a wide table, a whole column may be something else."""
    is_stray = 2 * where.sum(axis=0) > np.count_nonzero(responses.cells, axis=0)
    if is_stray.all() or not is_stray[column]:
        return []
    return ignoring(responses, [responses.columns[c] for c in np.flatnonzero(is_stray).tolist()])


def _stray_row(responses: DistinctResponses, where: Bools, row: int) -> list[Remedy]:
    """Or a whole row, such as one of means."""
    is_stray = where[row].sum() > max(1, np.count_nonzero(responses.cells[row]) / 2)
    if not is_stray or len(responses.table.origins) > 1:
        return []
    rule = f"{BY_ROW}={responses.table.row[row]}"
    return [
        Remedy(
            f"Leave out {responses.table.where(row)}", {"drop": (*responses.settings.drop, rule)}
        )
    ]


def _ends(texts: Sequence[str]) -> list[tuple[str, str]]:
    """Surveys often give words for a scale's ends, and numbers only for the points between."""
    values = [value for text in texts if (value := number(text)) is not None]
    if not values or len(values) > 11:
        return []
    step = min(np.diff(np.unique(values)), default=1)
    return [("lowest", written(min(values) - step)), ("highest", written(max(values) + step))]


def _intended(text: str, candidates: Sequence[str]) -> str | None:
    """What a slip of the finger was meant to be: 5 for 55, 'Agree' for 'Agre'."""
    if number(text) is not None:
        is_doubled = text == 2 * text[0] and text != "99"
        return text[0] if is_doubled and text[0] in candidates else None
    short = [other for other in candidates if len(other) < 100]
    return next(iter(difflib.get_close_matches(text[:100], short, 1, 0.8)), None)
