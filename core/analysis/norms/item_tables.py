"""Tables with a row per item, joined to a study: labels, features and other people's norms."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from ...arrays import Ints
from ...data.ratings import Ratings
from ...data.read.files import Source, read_table
from ...data.values import NO_ANSWER, NO_NUMBER, fold, numbers
from ...findings import Finding, InputError, caution, note
from ...limits import Limit

COLUMNS = Limit(200, "columns in the item tables")
MOST_STRAY = 0.1  # of the cells in a column of numbers
_THOUSANDS = r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?"
# A joined column with one of these names gets its table's name as well.
OURS = ("N", "M", "SD", "expected_rating", "share_known", "reliability", "flags", "anchor")


def named_tables(options: Mapping[str, Any]) -> tuple[Mapping[str, Any], list[Source]]:
    """The library's keywords with a name in place of each data frame, and the item tables."""
    if (given := options.get("item_table")) is None:
        return options, []
    tables = list(given) if isinstance(given, list | tuple) else [given]
    names = [f"table_{n}" if isinstance(x, pd.DataFrame) else x for n, x in enumerate(tables, 1)]
    return {**options, "item_table": names}, tables


def with_item_tables(dimensions: Sequence[Ratings], sources: Sequence[Source]) -> list[Ratings]:
    """The dimensions with the tables' columns among their items' details.

    The tables are joined in turn, so that one may give words for the IDs, and the next those
    words' frequencies.
    """
    if not sources:
        return list(dimensions)
    ours = [pd.concat([one.items, one.item_details], axis=1) for one in dimensions]
    items = pd.concat([one.loc[:, ~one.columns.duplicated()] for one in ours])
    names = dimensions[0].items.columns.tolist()
    items = items.drop_duplicates(names).reset_index(drop=True)
    values, notes = joined_columns(items, names, sources, [one.name for one in dimensions])
    values.index = _joined(items[names])
    result: list[Ratings] = []
    for one in dimensions:
        own = values.reindex(one.item_names()).reset_index(drop=True)
        # What didn't match is a fact of the study, so it is told once.
        told = one.notes if result else (*one.notes, *notes)
        details = pd.concat([one.item_details, own], axis=1)
        result.append(replace(one, item_details=details, notes=told))
    return result


def joined_columns(
    items: pd.DataFrame, names: list[str], sources: Sequence[Source], reserved: Sequence[str] = ()
) -> tuple[pd.DataFrame, list[Finding]]:
    """The tables' columns, with a row for each of `items`, whose columns `names` name the items."""
    known, notes = items.shape[1], []
    for number, source in enumerate(sources, start=1):
        name, table, unnamed = _read(source, number)
        keys = _keys(items, names, table, unnamed, name)
        table = table.drop(columns=list(unnamed - set(keys.values()))).drop_duplicates()
        rows, matches = _matched(items, names, table, keys, name)
        values, cautions = _typed(table.drop(columns=list(keys.values())), name)
        COLUMNS.check(items.shape[1] - known + values.shape[1])
        taken, stem = {*items, *OURS, *reserved}, PurePath(name).name.partition(".")[0]
        clashes = [c for c in values if c in taken or c.startswith("latent_")]
        values = values.rename(columns={column: f"{stem}_{column}" for column in clashes})
        if again := [column for column in values if column in taken]:
            template = "{name:name} would add the columns {again:names} a second time."
            raise InputError("item_table_twice", template, name=name, again=again)
        items = pd.concat([items, values.reindex(rows).set_axis(items.index)], axis=1)
        notes += [*matches, *cautions]
    return items.iloc[:, known:], notes


def _read(source: Source, number: int) -> tuple[str, pd.DataFrame, frozenset[str]]:
    """The table's name, its cells as text, and its columns with no header, such as an index."""
    if isinstance(source, pd.DataFrame) and source.index.dtype == int and not source.index.name:
        source = source.reset_index(drop=True)  # row numbers that filtering left are no column
    try:
        table = read_table(source)
    except InputError as error:  # its remedies would change how the ratings are read
        template = "An item table couldn't be read. {problem}"
        raise InputError("unreadable_item_table", template, problem=error.finding) from error
    name = table.files[0] if table.files else f"table_{number}"
    COLUMNS.check(len(table.columns))
    frame = table.to_frame()
    if frame.shape[1] < 2:
        template = "{name:name} has only one column. It needs the items, and something about them."
        raise InputError("empty_item_table", template, name=name)
    return name, frame, table.unnamed


def _plain(text: pd.Series) -> pd.Series:
    return text.astype("str").fillna("").str.normalize("NFC").str.casefold()


def _keys(
    items: pd.DataFrame, names: list[str], table: pd.DataFrame, unnamed: frozenset[str], name: str
) -> dict[str, str]:
    """Our columns that name the items, each with the table's column that does."""
    headed = {column.casefold(): column for column in table}
    same = {ours: headed[ours.casefold()] for ours in names if ours.casefold() in headed}
    if same and all(_plain(items[a]).isin(_plain(table[b])).any() for a, b in same.items()):
        return same
    texts = [c for c in items if c in names or not pd.api.types.is_numeric_dtype(items[c])]
    ours = {column: set(_plain(items[column])) - {""} for column in texts}
    best, keys = 0, {}
    first = next((column for column in table if column not in unnamed), None)
    for column in table:
        theirs = set(_plain(table[column]))
        # Numbers in any other column could be ranks, counts or row numbers that only look like IDs.
        if column != first and not np.isnan(numbers(list(theirs - {""}))).any():
            continue
        for own, values in ours.items():
            if (n := len(values & theirs)) > best:
                best, keys = n, {own: column}
    if not keys:
        raise InputError(
            "item_table_unmatched",
            "No column of {name:name} holds these items, which are called {items:names 3}. Put "
            "their names in its first column.",
            name=name,
            items=items[names[0]].tolist(),
        )
    return keys


def _matched(
    items: pd.DataFrame, names: list[str], table: pd.DataFrame, keys: dict[str, str], name: str
) -> tuple[Ints, list[Finding]]:
    """Each item's row of the table, or −1. Case is ignored only where no exact match is found."""
    ours, theirs = _joined(items[list(keys)]), _joined(table[list(keys.values())])
    theirs = theirs[theirs != ""]
    if twice := theirs[theirs.duplicated() & theirs.isin(ours)].unique().tolist():
        template = (
            "{name:name} has several different rows for {twice:names}. An item table needs one row "
            "an item."
        )
        raise InputError("item_table_repeats", template, name=name, twice=twice)
    exact = ours.map(dict(zip(theirs, theirs.index, strict=True)))
    free = _plain(theirs[~theirs.isin(ours)]).drop_duplicates(keep=False)
    rows = exact.fillna(_plain(ours).map(dict(zip(free, free.index, strict=True))))
    missing = _joined(items[names])[rows.isna()].tolist()
    unused = theirs[~theirs.index.isin(rows)].tolist()
    loose = ours[rows.notna() & exact.isna()].tolist()
    return rows.fillna(-1).to_numpy(int), list(
        _notes(name, keys, len(items), missing, unused, loose)
    )


def _joined(columns: pd.DataFrame) -> pd.Series:
    parts = columns.astype("str").fillna("").to_numpy().tolist()
    return pd.Series([" · ".join(row) for row in parts], columns.index, dtype="str")


def _notes(
    name: str, keys: dict[str, str], n: int, missing: list[str], unused: list[str], loose: list[str]
) -> Iterator[Finding]:
    template = "{name:name} was joined by {keys:names}, and has {found:,} of the {n:count item}."
    template += " It lacks {missing:names}." if missing else ""
    template += " {k:count row} of it matched no item: {unused:names 3}." if unused else ""
    yield (caution if missing else note)(
        "item_table_joined",
        template,
        name=name,
        keys=list(keys.values()),
        found=n - len(missing),
        n=n,
        missing=missing,
        k=len(unused),
        unused=unused[:3] + [""] * (len(unused) - 3),
    )
    if loose:
        template = "In {name:name}, {loose:names} matched only once capitals were ignored."
        yield note("item_table_case", template, name=name, loose=loose)


def _typed(table: pd.DataFrame, name: str) -> tuple[pd.DataFrame, list[Finding]]:
    """Columns of numbers as numbers. A few stray cells, such as "#DIV/0!", count as empty."""
    table, notes = table.copy(), []
    for column in table:
        index, words = pd.factorize(table[column])
        with_commas = words[words.str.contains(",")]
        # Decimal commas would be in every cell, or wouldn't all be followed by three digits.
        if (
            len(with_commas) < len(words[words != ""])
            and with_commas.str.fullmatch(_THOUSANDS).all()
        ):
            words = words.str.replace(",", "")
        values = numbers(words.tolist())
        blank = np.array([fold(word) in NO_ANSWER | NO_NUMBER for word in words], bool)
        stray = ~np.isfinite(values) & ~blank
        are_codes = words.str.match(r"0\d").any()  # such as 007, whose zeros matter
        if are_codes or stray[index].sum() >= MOST_STRAY * np.sum(~blank[index]):
            continue
        table[column] = np.where(blank | stray, np.nan, values)[index]
        if stray.any():
            template = (
                "In {name:name}, {column:name} holds numbers, so {stray:names} counted as empty."
            )
            notes.append(
                caution("stray_cells", template, name=name, column=column, stray=list(words[stray]))
            )
    return table, notes
