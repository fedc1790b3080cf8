"""Answers that don't fit the scale: where the first one is, and all that it might be."""

import difflib
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...arrays import Bools, Floats
from ...findings import InputError, Remedy
from ...settings.reading import BY_ROW, Layout
from ...words import counted, listed
from ..scale.prefixes import with_option
from ..scale.responses import Found
from ..scale.spans import Span, span_around
from ..scale.values import OFF_SCALE, fold, number, written
from ..table import named, quoted


class OrderNeeded(InputError):
    """The answers are labels whose order only the user knows."""

    def __init__(self, message: str, labels: Sequence[str] = (), prefix: str = ""):
        super().__init__(message, asks="labels")
        self.labels = tuple(labels)
        self.prefix = prefix


def misfit(
    found: Found,
    odd: Bools,
    why: str,
    wider: Span | None = None,
    labels: Sequence[str] = (),
) -> InputError:
    """`odd` marks the distinct answers that don't fit; the scale `wider` would hold them."""
    is_odd = np.zeros(len(found.table.texts), bool)
    is_odd[found.codes[odd]] = True
    where = is_odd[found.cells]
    row = int(where.any(axis=1).argmax())
    column = int(where[row].argmax())
    text = found.typed[int(np.searchsorted(found.codes, found.cells[row, column]))]
    shown = written(value) if (value := number(text)) is not None else quoted(text)
    places = np.flatnonzero(odd)[:1000]
    spellings = {_meaning(found.typed[p]): found.typed[p] for p in places}
    others = [other for meaning, other in spellings.items() if meaning != _meaning(text)]
    n = sum(found.counts[p] for p in places if _meaning(found.typed[p]) == _meaning(text))

    def adding(setting: str, *codes: str) -> dict[str, Any]:
        given = getattr(found.settings, setting)
        return {setting: (*given, *(found.prefix + code for code in codes))}

    remedies = [
        *_stray_columns(found, where, column),
        *_stray_row(found, where, row),
        Remedy(f"{shown} means no answer", adding("missing", text)),
        Remedy(f"{shown} means “I don't know this item”", adding("unknown", text)),
    ]
    if 0 < len(others) < 20:
        remedies.append(
            Remedy(f"All {len(others) + 1} mean no answer", adding("missing", text, *others))
        )
    if meant := _meant(text, labels or [found.typed[p] for p in np.flatnonzero(~odd)[:200]]):
        remedies.append(
            Remedy(f"{shown} is a slip for {meant}", adding("recode", f"{text}={meant}"))
        )
    is_wording = len(text) > 2 and text[0].isalpha() and not OFF_SCALE.fullmatch(fold(text))
    if is_wording and not (labels or wider):
        remedies += [
            Remedy(f"{shown} is the scale's {end} point, {at}", adding("recode", f"{text}={at}"))
            for end, at in _ends([found.texts[place] for place in np.flatnonzero(~odd)[:30]])
        ]
    if wider and wider.low < wider.high:
        change = {"scale": with_option(found.settings.scale, found.prefix, wider.option())}
        between = "" if wider.step and wider.step >= 1 else ", with fractions"
        remedies.append(Remedy(f"It is a rating: the scale runs from {wider}{between}", change))
    return InputError(
        f"{shown} in {found.table.where(row)}, column {quoted(found.columns[column])}, is {why}."
        + (f" It occurs {counted(n, 'time')}." if n > 1 else "")
        + " What is it?"
        + (f" Also not fitting: {named(others)}." if others else ""),
        remedies,
        asks="labels" if labels else "scale" if wider else None,
    )


def check_columns_alike(found: Found, values: Floats) -> None:
    """Row numbers, ages or means among a wide table's ratings would stretch the scale unseen."""
    distinct, index = np.unique(values, return_inverse=True)
    is_rating = ~np.isnan(distinct)
    counts = np.bincount(index, found.counts)
    could_be_rare = is_rating & (counts <= 2 * len(found.cells))
    if len(found.columns) < 3 or is_rating.sum() < 5 or could_be_rare.sum() < 3:
        return
    has = [np.unique(index[answers]) for answers in found.by_column()]
    is_rare = is_rating & (np.bincount(np.concatenate(has)) <= (1 if len(has) < 6 else 2))
    is_common = is_rating & ~is_rare
    stray = [name for name, own in zip(found.columns, has, strict=True) if is_rare[own].sum() >= 3]
    # On a slider, most values are rare.
    if stray and is_common.sum() <= 11 and counts[is_common].sum() > 3 * counts[is_rare].sum():
        usual, whole = span_around(distinct[is_common]), span_around(distinct[is_rating])
        own = has[found.columns.index(stray[0])]
        examples = listed([written(value) for value in distinct[own[is_rare[own]]][:3]])
        change = {"scale": with_option(found.settings.scale, found.prefix, whole.option())}
        raise InputError(
            f"The column {quoted(stray[0])} has values such as {examples}, while the others run "
            f"from {usual}. Does it hold ratings on the same scale?",
            [*_leaving_out(found, stray), Remedy(f"Yes: the scale runs from {whole}", change)],
            asks="scale",
        )


def _leaving_out(found: Found, columns: Sequence[str]) -> list[Remedy]:
    if not isinstance(found.settings, Layout):
        return []
    label = f"Leave out {named(columns, 3)}: not ratings"
    return [Remedy(label, {"ignore": (*found.settings.ignore, *columns)})]


def _meaning(text: str) -> float | str:
    return fold(text) if (value := number(text)) is None else value


def _stray_columns(found: Found, where: Bools, column: int) -> list[Remedy]:
    """In a wide table, a whole column may be something else."""
    is_stray = 2 * where.sum(axis=0) > np.count_nonzero(found.cells, axis=0)
    if is_stray.all() or not is_stray[column]:
        return []
    return _leaving_out(found, [found.columns[c] for c in np.flatnonzero(is_stray).tolist()])


def _stray_row(found: Found, where: Bools, row: int) -> list[Remedy]:
    """Or a whole row, such as one of means."""
    is_stray = where[row].sum() > max(1, np.count_nonzero(found.cells[row]) / 2)
    if not is_stray or len(found.table.origins) > 1:
        return []
    rule = f"{BY_ROW}={found.table.row[row]}"
    return [Remedy(f"Leave out {found.table.where(row)}", {"drop": (*found.settings.drop, rule)})]


def _ends(texts: Sequence[str]) -> list[tuple[str, str]]:
    """Surveys often give words for a scale's ends, and numbers only for the points between."""
    values = [value for text in texts if (value := number(text)) is not None]
    if not values or len(values) > 11:
        return []
    return [("lowest", written(min(values) - 1)), ("highest", written(max(values) + 1))]


def _meant(text: str, candidates: Sequence[str]) -> str | None:
    """What a slip of the finger was meant to be: 5 for 55, 'Agree' for 'Agre'."""
    if number(text) is not None:
        is_doubled = text == 2 * text[0] and text != "99"
        return text[0] if is_doubled and text[0] in candidates else None
    short = [other for other in candidates if len(other) < 100]
    return next(iter(difflib.get_close_matches(text[:100], short, 1, 0.8)), None)
