"""What else a row says: the rater's group or age, the response time, and facts about the item."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from ... import limits
from ...arrays import Bools, Floats, Ints
from ...findings import InputError, Remedy
from ...settings import Settings
from ...settings.reading import Reading
from ...words import quoted
from ..grid import EMPTY
from ..table import Codebook, Table, combinations, count_levels, first_rows
from ..values import CODES, NO_ANSWER, NO_NUMBER, fold, matches, numbers, written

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


def group_of(table: Table, participant: Ints, settings: Reading) -> pd.Series | None:
    """Each participant's group, or NaN."""
    if not (column := settings.group):
        return None
    index, words = table.factor(column)
    # Groups are labels rather than IDs, so 'Female' and 'female' are one.
    spellings: dict[str, int] = {}
    same = np.array([spellings.setdefault(fold(word), place) for place, word in enumerate(words)])
    index = np.where(_absent(table, column, words, settings), -1, same)[index]
    drop = Remedy("Do without groups", {"group": None})
    each = _one_each(table, column, index, participant, "participant", drop)
    names = [words[place] for place in np.unique(each[each >= 0])]
    if not 2 <= len(names) <= limits.GROUPS.most:
        remedies = [drop]
        if isinstance(settings, Settings) and names[2:] and not np.isnan(numbers(names)).any():
            remedies.insert(0, Remedy("Use it as a slope", {"group": None, "slope": column}))
        raise InputError(
            "number_of_groups",
            "The column {column:name} has {n:count value} ({names:names}). Comparing needs from 2 "
            "up to the limit of {most} {what}.",
            remedies=remedies,
            column=column,
            n=len(names),
            names=names,
            most=limits.GROUPS.most,
            what=limits.GROUPS.what,
        )
    order = table.codebooks[column].order if column in table.codebooks else ()
    as_numbers = numbers(names)
    if order:
        names.sort(key=order.index)
    else:
        keys = names if np.isnan(as_numbers).any() else as_numbers.tolist()
        names = [name for _, name in sorted(zip(keys, names, strict=True))]
    codes = np.array([names.index(word) if word in names else -1 for word in words] + [-1])
    return pd.Series(pd.Categorical.from_codes(codes[each], names), name=column)


def slope_of(table: Table, participant: Ints, settings: Settings) -> pd.Series | None:
    """Each participant's number, or NaN."""
    if not (column := settings.slope):
        return None
    index, codes = pd.factorize(table.codes(column))
    words = table.words(codes)
    values = numbers(words)
    absent = _absent(table, column, words, settings) | np.isin(words, list(NO_NUMBER))
    values[absent] = np.nan
    usual = values[~np.isin(values, list(CODES)) & ~np.isnan(values)]
    odd = np.isnan(values) & ~absent
    if len(usual) > 2:  # an age of -99 or 999
        far = (values < min(usual.min(), 0) - np.ptp(usual) / 4) | (values > FAR * abs(usual).max())
        odd |= far & np.isin(values, list(CODES)) & (np.abs(values) > 9)
    drop = Remedy("Do without a slope", {"slope": None})
    if odd.any():
        word = words[int(odd.argmax())]
        missing = (*settings.missing, f"{column}={word}")
        raise InputError(
            "slope_not_a_number",
            "A slope needs a number for each participant, but the column {column:name} has "
            "{value:name} in {row}. What is it?",
            remedies=[Remedy(f"{quoted(word)} means not given", {"missing": missing}), drop],
            column=column,
            value=word,
            row=table.where(int(odd[index].argmax())),
        )
    if column not in settings.trust and (far := _far_from_the_rest(values)).any():
        rest, odd_words = values[~far], [words[place] for place in np.flatnonzero(far)]
        missing = (*settings.missing, *(f"{column}={word}" for word in odd_words))
        raise InputError(
            "slope_outlier",
            "The column {column:name} has {values:names}, first in {row}, while the rest run "
            "from {low} to {high}. That alone would decide every slope. Is it right?",
            remedies=[
                Remedy("No: count it as not given", {"missing": missing}),
                Remedy("Yes: use it", {"trust": (*settings.trust, column)}),
                drop,
            ],
            column=column,
            values=odd_words,
            row=table.where(int(far[index].argmax())),
            low=written(np.nanmin(rest)),
            high=written(np.nanmax(rest)),
        )
    level, levels = pd.factorize(values)
    each = _one_each(table, column, level[index], participant, "participant", drop)
    if len(levels) < 2:
        same = f"is {written(levels[0])} for everyone" if len(levels) else "is empty"
        raise InputError(
            "constant_slope",
            "The column {column:name} {state}, so it gives no slope.",
            remedies=[drop],
            column=column,
            state=same,
        )
    return pd.Series(np.append(levels, np.nan)[each], name=column)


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
