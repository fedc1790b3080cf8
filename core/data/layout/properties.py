"""What else a row says: the rater's group or age, the response time, and facts about the item."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ... import limits
from ...arrays import Bools, Floats, Ints
from ...findings import InputError, Remedy
from ...settings import Settings
from ...settings.reading import Reading
from ...words import quoted
from ..grid import EMPTY
from ..scale.spans import Span
from ..table import Codebook, Table, combinations, count_levels, first_rows
from ..values import CODES, NO_ANSWER, NO_NUMBER, fold, matches, numbers, written
from .contents import contents
from .roles import given_roles

FAR = 3  # how many times the others' range or size makes a slope's value an outlier


def _one_each(
    table: Table, column: str, values: Ints, owner: Ints, noun: str, remedy: Remedy
) -> Ints:
    """Each owner's value, which may be given on only some of its rows; -1 where on none."""
    rows = np.flatnonzero(values >= 0)
    source = np.full(count_levels(owner), -1)
    source[owner[rows[::-1]]] = rows[::-1]
    if len(clash := rows[values[rows] != values[source[owner[rows]]]]):
        pair = np.array([source[owner[clash[0]]], clash[0]])
        one, other = table.words(table.codes(column)[pair])
        raise InputError(
            "varies_within",
            "The column {column:name} must have one value for each {noun}, but the same {noun} "
            "has {one:name} in {row} and {other:name} in {other_row}.",
            remedies=[remedy],
            column=column,
            noun=noun,
            one=one,
            row=table.where(pair[0]),
            other=other,
            other_row=table.where(pair[1]),
        )
    return np.where(source >= 0, values[source], -1)


def _absent(table: Table, column: str, words: Sequence[str], settings: Reading) -> Bools:
    """Which of a column's values mean 'not given'. A rating's code of 0 or 9 is none here."""
    book = table.codebooks.get(column)
    declared = {*book.missing, *map(book.labels.get, book.missing)} if book else set()
    general = [c for c in settings.missing if c.lstrip("-") == "999" or re.fullmatch(r"-\d\d+", c)]
    blank = np.array([fold(word) in NO_ANSWER or word in declared for word in words], bool)
    return blank | matches(words, _own_codes(column, settings) + general)


def _own_codes(column: str, settings: Reading) -> list[str]:
    """The codes of --missing that have this column's name in front."""
    return [c.removeprefix(f"{column}=") for c in settings.missing if c.startswith(f"{column}=")]


def categories_of(table: Table, column: str, settings: Reading) -> pd.Categorical:
    """Each row's category, or NaN. They are in the file's order, or else sorted."""
    index, words = table.factor(column)
    absent = _absent(table, column, words, settings)
    if "NA" in words and _is_na_a_category(column, words, absent, settings):
        absent[words.index("NA")] = False
    # Categories are labels rather than IDs, so 'Female' and 'female' are one.
    spellings: dict[str, str] = {}
    same = [spellings.setdefault(fold(word), word) for word in words]
    names = sorted({word for word, gone in zip(same, absent, strict=True) if not gone})
    if order := table.codebooks.get(column, Codebook()).order:
        names.sort(key=order.index)
    elif not np.isnan(values := numbers(names)).any():
        names = [names[place] for place in np.argsort(values)]
    return pd.Categorical.from_codes(
        np.where(absent, -1, pd.Index(names).get_indexer(same))[index], names
    )


def _is_na_a_category(column: str, words: Sequence[str], absent: Bools, settings: Reading) -> bool:
    """R writes NA for a missing value, but beside EU and SA it is North America."""
    others = [word for word, gone in zip(words, absent, strict=True) if not gone]
    if "NA" in _own_codes(column, settings) or not np.isnan(numbers(others)).any():
        return False
    if column in settings.trust or all(re.fullmatch("[A-Z]{2,5}", word) for word in others):
        return True
    raise InputError(
        "na_in_categories",
        "The column {column:name} has 'NA' beside {others:names}. What does it mean?",
        remedies=[
            Remedy("Not given", {"missing": (*settings.missing, f"{column}=NA")}),
            Remedy("It is a group", {"trust": (*settings.trust, column)}),
        ],
        column=column,
        others=others,
    )


def group_of(table: Table, participant: Ints, settings: Reading) -> pd.Series | None:
    """Each participant's group, or NaN. Several columns are crossed."""
    if not (columns := given_roles(settings).get("group")):
        return None
    drop = Remedy("Do without groups", {"group": None})
    cell, names = np.zeros(count_levels(participant), int), [""]
    for column in columns:
        rows = categories_of(table, column, settings)
        each = _one_each(table, column, rows.codes, participant, "participant", drop)
        cell = np.where((cell < 0) | (each < 0), -1, cell * len(rows.categories) + each)
        used = np.unique(cell[cell >= 0])
        pairs = (divmod(n, len(rows.categories)) for n in used)
        names = [f"{names[a]} × {rows.categories[b]}".removeprefix(" × ") for a, b in pairs]
        cell = np.where(cell < 0, -1, np.searchsorted(used, cell))
    if not 2 <= len(names) <= limits.GROUPS.most:
        remedies = [drop]
        if isinstance(settings, Settings) and names[2:] and not np.isnan(numbers(names)).any():
            remedies.insert(0, Remedy("Use it as a slope", {"group": None, "slope": columns}))
        raise InputError(
            "number_of_groups",
            "The column {column:name} has {n:count value} ({names:names}). Comparing needs from 2 "
            "up to the limit of {limit.most} {limit.what}.",
            remedies=remedies,
            column=" × ".join(columns),
            n=len(names),
            names=names,
            limit=limits.GROUPS,
        )
    return pd.Series(pd.Categorical.from_codes(cell, names), name=" × ".join(columns))


def numbers_of(table: Table, column: str, settings: Reading, *undo: Remedy) -> Floats:
    """Each row's number, or NaN. Text, codes and outliers are questioned."""
    index, codes = pd.factorize(table.codes(column))
    words = table.words(codes)
    absent = _absent(table, column, words, settings) | np.isin(words, list(NO_NUMBER))
    values = np.where(absent, np.nan, numbers(words))
    odd, is_code = np.isnan(values) & ~absent, np.isin(values, list(CODES))
    if len(usual := values[~is_code & ~np.isnan(values)]) > 2:  # an age of -99 or 999
        far = (values < min(usual.min(), 0) - np.ptp(usual) / 4) | (values > FAR * abs(usual).max())
        odd |= far & is_code & (np.abs(values) > 9)
    if odd.any():
        word = words[int(odd.argmax())]
        missing = (*settings.missing, f"{column}={word}")
        raise InputError(
            "not_a_number",
            "The column {column:name} should hold numbers, but has {value:name} in {row}. What is "
            "it?",
            remedies=[Remedy(f"{quoted(word)} means not given", {"missing": missing}), *undo],
            column=column,
            value=word,
            row=table.where(int(odd[index].argmax())),
        )
    if column not in settings.trust and (far := _far_from_the_rest(values)).any():
        outliers = [words[place] for place in np.flatnonzero(far)]
        missing = (*settings.missing, *(f"{column}={word}" for word in outliers))
        raise InputError(
            "outlying_number",
            "The column {column:name} has {values:names}, first in {row}, while the rest run from "
            "{span}. That alone would decide every slope. Is it right?",
            remedies=[
                Remedy("No: count it as not given", {"missing": missing}),
                Remedy("Yes: use it", {"trust": (*settings.trust, column)}),
                *undo,
            ],
            column=column,
            values=outliers,
            row=table.where(int(far[index].argmax())),
            span=Span(np.nanmin(values[~far]), np.nanmax(values[~far])),
        )
    return values[index]


def slopes_of(table: Table, participant: Ints, settings: Settings) -> pd.DataFrame | None:
    """Each participant's number for each slope, or NaN."""
    slopes = {}
    for column in settings.slope:
        drop = Remedy("Do without a slope", {"slope": [c for c in settings.slope if c != column]})
        level, levels = pd.factorize(numbers_of(table, column, settings, drop))
        each = _one_each(table, column, level, participant, "participant", drop)
        if len(levels) < 2:
            state = f"is {written(levels[0])} for everyone" if len(levels) else "is empty"
            text = "The column {column:name} {state}, so it gives no slope."
            raise InputError("constant_slope", text, remedies=[drop], column=column, state=state)
        slopes[column] = np.append(levels, np.nan)[each]
    return pd.DataFrame(slopes) if slopes else None


def modelled_of(table: Table, settings: Settings) -> pd.DataFrame | None:
    """Each row's predictors and factors. Those that the file lacks may be an item table's."""
    columns: dict[str, Any] = {}
    for column in filter(table.places.__contains__, settings.modelled_columns):
        held, book = contents(table, column), table.codebooks.get(column, Codebook())
        is_number = len(held.numbers) > 2 * len(held.labels) and not (book.labels or book.order)
        columns[column] = (numbers_of if is_number else categories_of)(table, column, settings)
    return pd.DataFrame(columns) if columns else None


def _far_from_the_rest(values: Floats) -> Bools:
    """A few values of another order of size, beyond a gap that dwarfs the spread of the rest:
    a year among ages, or an age among years."""
    levels = np.unique(values[~np.isnan(values)])
    for n in range(len(levels) // 4, 0, -1):
        for rest, near in ((levels[:-n], levels[-n]), (levels[n:], levels[n - 1])):
            low, high = rest[0], rest[-1]
            is_apart = max(near - high, low - near) > FAR * (high - low)
            if is_apart and (abs(near) > FAR * max(-low, high) or FAR * near < low):
                return (values < low) | (values > high)
    return np.zeros(len(values), bool)


def times_of(table: Table, settings: Reading) -> Floats | None:
    """Each row's response time, or NaN."""
    if not (column := settings.time):
        return None
    # Nearly every time may be distinct, so they are marked among the texts and not numbered again.
    is_time = np.zeros(len(table.texts), bool)
    is_time[table.codes(column)] = True
    values = np.full(len(is_time), np.nan)
    values[is_time] = numbers(table.texts.filter(is_time))
    values[values < 0] = np.nan
    declared = table.codebooks.get(column, Codebook()).missing
    values[np.isin(values, numbers([*declared, *_own_codes(column, settings)]))] = np.nan
    if np.isnan(values).all():
        raise InputError(
            "times_not_numbers",
            "The column {column:name} holds no numbers, so it can't be response times.",
            remedies=[Remedy("Do without times", {"time": ""})],
            column=column,
        )
    return values[table.codes(column)]


def items_of(table: Table, columns: Sequence[str]) -> tuple[Ints, pd.DataFrame]:
    """Each row's item, and the items' names."""
    factors = [table.factor(column) for column in columns]
    item = combinations([index for index, _ in factors]) if len(factors) > 1 else factors[0][0]
    limits.LEVELS.check(count_levels(item))
    first = first_rows(item)
    names = [np.array(words, object)[index[first]] for index, words in factors]
    return item, pd.DataFrame(dict(zip(columns, names, strict=True)), dtype=str)


def carried(table: Table, item: Ints, columns: Collection[str]) -> pd.DataFrame:
    """Columns that describe the items. They are numbers only if that changes none of them."""
    details = pd.DataFrame(index=range(count_levels(item)))
    for column in columns:
        index, words = table.factor(column)
        index = np.where(table.codes(column) == EMPTY, -1, index)
        drop = Remedy("Don't carry it", {"carry": tuple(c for c in columns if c != column)})
        each = _one_each(table, column, index, item, "item", drop)
        values = numbers(words)
        exact = all(w in ("", "NA") or w == written(v) for w, v in zip(words, values, strict=True))
        details[column] = (
            pd.Series(np.append(values, np.nan)[each]).convert_dtypes()
            if exact and not np.isnan(values).all()
            else pd.Series(np.array([*words, ""], object)[each], dtype=str)
        )
    return details
