"""Which columns hold each dimension's ratings, and what their headers name."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import takewhile

import numpy as np
import pandas as pd

from .. import limits
from ..errors import InputError, Remedy
from ..notes import counted
from ..settings import Settings
from .grid import EMPTY
from .headings import ONLY_AN_ID, SUMMARY, headed, plain
from .labels import is_known, key
from .table import Table, named, quoted
from .values import NO_ANSWER, OFF_SCALE, anchor, fold, number

FIELDS = ("item", "participant", "dimension")
# Columns that hold small numbers, and no ratings
BACKGROUND = re.compile(
    r"(rater|participant)?(age|sex|gender)|education|group|condition|list|status|progress|finished"
    r"|duration.*|missing|total|sum|mean|m|sd|n|trial(index|n|no|number)?|.*order|rt|block|session"
    r"|consent|length|.*check.*"
)
LONG = {"wide": None, "raters": None, "columns": None, "ignore": ()}
NO_ROLES = {"item": (), "rating": (), "dimension": None, "time": None}


@dataclass(frozen=True)
class Part:
    """One dimension's columns. In a wide table each also stands for an item or a participant."""

    name: str
    columns: list[str]
    heads: list[str] | None = None


def across(settings: Settings) -> str | None:
    """What runs across a wide table's header: 'item', 'participant', or None in a long table."""
    fields = _fields(settings.columns) if settings.columns else []
    ways = {"item"} if settings.wide else set()
    ways |= {"participant"} if settings.raters else set()
    ways |= set(fields) - {"dimension"}
    if len(ways) > 1:
        raise InputError(
            "The columns can be items (--wide, {item}) or participants (--raters, {participant}), "
            "but not both."
        )
    return next(iter(ways), None)


def _fields(template: str) -> list[str]:
    fields = re.findall(r"\{(.*?)\}", template)
    if sorted(fields) not in (["item"], ["participant"], *(["dimension", f] for f in FIELDS[:2])):
        raise InputError(
            f"{quoted(template)} is no template for headers. It needs {{item}} or {{participant}}, "
            "and may have {dimension}, as in '{item}-{dimension}'.",
            asks="columns",
        )
    return fields


def _header_pattern(template: str) -> re.Pattern[str]:
    pattern = ""
    pieces = re.split(r"\{(.*?)\}", template)
    for place, piece in enumerate(pieces):
        if place % 2:  # an item's name may hold the separator; a dimension's is short
            pattern += f"(?P<{piece}>.+{'?' if piece == 'dimension' else ''})"
        elif piece or place in (0, len(pieces) - 1):
            pattern += re.escape(piece)
        else:  # two names that touch part where letters meet digits
            pattern += r"(?:(?<=\D)(?=\d)|(?<=\d)(?=\D))"
    return re.compile(pattern, re.DOTALL)


def _fits(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)


def _fitting(table: Table, settings: Settings) -> list[str]:
    """The columns that fit the pattern and the template of a wide table's headers."""
    pattern = settings.wide or settings.raters or "*"
    template = _header_pattern(settings.columns) if settings.columns else None
    by_item = across(settings) == "participant"
    return [
        name
        for name in table.columns
        if name not in table.unnamed
        and not (by_item and SUMMARY.fullmatch(name.casefold()))
        and _fits(name, pattern)
        and (template is None or template.fullmatch(name))
    ]


def _ignored(table: Table, settings: Settings) -> set[str]:
    """A misspelt name would leave its column among the ratings, so it is refused."""
    ignored: set[str] = set()
    for pattern in settings.ignore:
        found = [pattern] if pattern in table.places else _like(table.columns, pattern)
        if not found:
            others = tuple(one for one in settings.ignore if one != pattern)
            remedies = [
                Remedy(f"Leave out {quoted(column)}", {"ignore": (*others, column)})
                for column in table.close_names(pattern)
            ]
            raise InputError(
                f"There is no column {quoted(pattern)} to ignore. The columns are "
                f"{named(table.columns, 12)}.",
                [*remedies, Remedy("Do without it", {"ignore": others})],
            )
        ignored.update(found)
    return ignored


def _like(columns: Sequence[str], pattern: str) -> list[str]:
    return [column for column in columns if fnmatchcase(column, pattern)]


def matching(table: Table, settings: Settings) -> list[str]:
    """The columns that the patterns choose, before those with a role are set aside."""
    ignored = _ignored(table, settings)
    return [column for column in _fitting(table, settings) if column not in ignored]


def parts_of(table: Table, settings: Settings) -> list[Part]:
    if not (way := across(settings)):
        return [Part(column, [column]) for column in settings.rating]
    columns = _wide_columns(table, settings)
    if "{dimension}" not in (settings.columns or "") and len(settings.rating) > 1:
        raise InputError("A wide table has several dimensions only if --columns names them.")
    pattern = _header_pattern(settings.columns or f"{{{way}}}")
    only = settings.rating[0] if settings.rating else "rating"
    heads: dict[str, dict[str, str]] = {}  # by dimension and column
    for column in columns:
        found = pattern.fullmatch(column)
        assert found
        dimension = found.groupdict().get("dimension", only).strip()
        heads.setdefault(dimension, {})[column] = found[way].strip()
    if absent := [name for name in settings.rating if name not in heads]:
        raise InputError(
            f"The headers name the dimensions {named(list(heads))}, and not {named(absent)}.",
            asks="rating",
        )
    limits.DIMENSIONS.check(len(settings.rating or heads))
    parts = []
    for name in settings.rating or heads:
        own, names = list(heads[name]), list(heads[name].values())
        parts.append(Part(name, own, _item_words(table, own, names) if way == "item" else names))
    return parts


def _wide_columns(table: Table, settings: Settings) -> list[str]:
    roles = {settings.participant, settings.group, settings.slope, settings.dimension}
    roles |= {*settings.item, *settings.carry}
    roles |= {rule.partition("=")[0].strip() for rule in settings.keep + settings.drop}
    if columns := [column for column in matching(table, settings) if column not in roles]:
        return columns
    given = {"columns": settings.columns, "wide": settings.wide, "raters": settings.raters}
    setting, pattern = next((name, value) for name, value in given.items() if value)
    raise InputError(
        f"No column of ratings matches {quoted(pattern)}. The columns are "
        f"{named(table.columns, 12)}.",
        list(wide_remedies(table)),
        asks=setting,
    )


def check_all_rated(table: Table, columns: Sequence[str], settings: Settings) -> None:
    """A consent box, a gender code or a total looks like a rating. Yet 'total' may be a rated word,
    so a name alone counts only at either end of the columns."""

    def is_named(column: str) -> bool:
        name = plain(column)
        return bool(BACKGROUND.fullmatch(name) or SUMMARY.fullmatch(name)) and "check" not in name

    odd = {*takewhile(is_named, columns), *takewhile(is_named, reversed(columns))}
    if len(table) >= 8 and len(columns) >= 4:
        has = {c: set(pd.unique(table.codes(c)[:2000]).tolist()) - {EMPTY} for c in columns}
        shared = Counter(code for codes in has.values() for code in codes)
        usual = np.median([len(codes) for codes in has.values()])
        for column, codes in has.items() if usual > 2 else ():
            is_alone = len(codes) == 1 and shared[min(codes)] == 1 and table.codes(column).all()
            if is_alone or (0 < len(codes) <= 2 and is_named(column)):
                odd.add(column)
    if found := [c for c in columns if c in odd and c not in settings.trust]:
        raise InputError(
            f"The columns of ratings include {named(found)}, which may be something else, such as "
            "a total or a fact about the rater. Are these ratings?",
            [
                Remedy(f"Leave out {named(found, 3)}", {"ignore": (*settings.ignore, *found)}),
                Remedy("They are ratings", {"trust": (*settings.trust, *found)}),
            ],
        )


def unused_raters(table: Table, parts: Sequence[Part], settings: Settings) -> tuple[str, ...]:
    """Where columns are raters, the ignored or carried ones whose header may be a rater's ID."""
    if across(settings) != "participant" or not (settings.ignore or settings.carry):
        return ()
    ignored = _ignored(table, settings)
    aside = [c for c in _fitting(table, settings) if c in ignored or c in settings.carry]
    rated = table.block([column for part in parts for column in part.columns])
    answers = np.append(pd.unique(rated.ravel("K")), EMPTY)
    # A rater may have been ignored for using another scale.
    other_scale = like_answers(table, [column for column in aside if column in ignored])
    return tuple(
        column
        for column in aside
        if not BACKGROUND.fullmatch(plain(column))
        and (column in other_scale or np.isin(table.codes(column), answers).mean() >= 0.9)
    )


def _item_words(table: Table, columns: list[str], names: list[str]) -> list[str]:
    """A survey's items by their words, less the question that they share, if these differ."""
    if not table.titles:
        return names
    titles = [table.titles.get(column, "") for column in columns]
    pieces = [re.split(" [-–—] ", title) for title in titles]
    while len(pieces) > 1 and all(len(p) > 1 for p in pieces):
        if len({p[0] for p in pieces}) == 1:
            pieces = [p[1:] for p in pieces]
        elif len({p[-1] for p in pieces}) == 1:
            pieces = [p[:-1] for p in pieces]
        else:
            break
    words = [" - ".join(p).strip() for p in pieces]
    return words if all(words) and len(set(words)) == len(words) else names


# Proposals for a table whose header doesn't say how it is laid out. The user decides.


def answer_columns(table: Table) -> list[str]:
    """The columns that look like answers: small numbers or well-known labels."""
    named_so = [
        c for c in table.columns if c not in table.unnamed and not BACKGROUND.fullmatch(plain(c))
    ]
    found = like_answers(table, named_so)
    # A 'judge' may be an item, but not with a different number in every row.
    ids = {c for tier in headed(found[:2], "participant") for c in tier if is_distinct(table, c)}
    return [c for c in found if c not in ids and not ONLY_AN_ID.fullmatch(plain(c))]


def like_answers(table: Table, columns: Sequence[str]) -> list[str]:
    """Judged by the values alone, in rows from all over the table."""
    kinds: dict[int, bool | None] = {}
    found = []
    for column in columns:
        codes = set(table.codes(column)[:: 1 + len(table) // 300].tolist())
        if new := [code for code in codes if code not in kinds]:
            kinds.update(zip(new, map(_is_answer, table.words(new)), strict=True))
        votes = [kinds[code] for code in codes]
        if votes.count(True) > votes.count(False):
            found.append(column)
    return found


def _is_answer(text: str) -> bool | None:
    if fold(text) in NO_ANSWER or OFF_SCALE.fullmatch(fold(text[:200])):
        return None
    if (value := number(text)) is not None:
        return abs(value) <= 100
    return len(text) <= 60 and (is_known(key(text)) or anchor(text, False) is not None)


def is_distinct(table: Table, column: str) -> bool:
    """Whether nearly every row has a value of its own there, as in a column of IDs."""
    codes = table.codes(column)
    return len(set(pd.unique(codes).tolist()) - {EMPTY}) >= 0.9 * table.filled_rows().sum()


def wide_remedies(table: Table) -> Iterator[Remedy]:
    answers = answer_columns(table)
    if len(answers) < 2 or not _alike(table, answers):
        return
    skipped = set(answers) | table.unnamed
    others = [c for c in table.columns if c not in skipped][:200]
    names = [c for tier in headed(others, "item") for c in tier if is_distinct(table, c)]
    ids = [c for tier in headed(others, "participant") for c in tier]
    if ids and not any(2 * len(table.distinct(c)) > len(table) for c in ids):
        return  # a participant has many rows
    ways = [("item", "wide", "participant"), ("participant", "raters", "item")]
    for way, setting, row in ways[::-1] if names else ways:
        if way == "participant" and (table.titles or ids or not (others or table.unnamed)):
            continue
        clear = {**LONG, **NO_ROLES, "participant": None}
        for template, dimensions in _templates(answers, way):
            fitting = _header_pattern(template).fullmatch
            yield Remedy(
                f"A row per {row}; each header names {'an' if way == 'item' else 'a'} {way} and "
                f"a dimension ({', '.join(dimensions)})",
                {**clear, "columns": template, "ignore": tuple(filter(fitting, others))},
            )
        for pattern, columns in _patterns(answers):
            ignore = tuple(c for c in others if _fits(c, pattern) and c not in ids[:1] + names[:1])
            yield Remedy(
                f"A row per {row}; {counted(len(columns), 'column')} "
                f"({quoted(columns[0])} to {quoted(columns[-1])}) are {way}s",
                {**clear, setting: pattern, "ignore": ignore},
            )


def _alike(table: Table, columns: Sequence[str]) -> bool:
    """Items share a scale. A long table's few columns of small numbers each have their own."""
    if len(columns) >= 10 or len(table) < 200:
        return True
    sizes = [len(pd.unique(table.codes(column))) for column in columns]
    return max(sizes) <= 2 * min(sizes)


def _patterns(columns: Sequence[str]) -> Iterator[tuple[str, Sequence[str]]]:
    """A pattern for all the columns, and one for each question if there are a few."""
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*columns, strict=False))
    stem = re.sub(r"[\d ]*$|[*?\[].*", "", "".join(letters[0] for letters in shared))
    yield stem + "*", columns
    stems = Counter(found[0] for c in columns if (found := re.match(r"\w+?_(?=\d+$)", c)))
    if len(stems) <= 4:
        for one, n in stems.items():
            if 2 <= n < len(columns):
                yield one + "*", [c for c in columns if c.startswith(one)]


def _templates(columns: Sequence[str], way: str) -> Iterator[tuple[str, list[str]]]:
    """Templates under which the headers cross a few dimensions with more items or raters."""
    for between in ("-", "_", ".", " ", ":", ""):
        for template in (f"{{{way}}}{between}{{dimension}}", f"{{dimension}}{between}{{{way}}}"):
            if not (fits := _header_pattern(template).fullmatch)(columns[0]):
                continue
            found = map(fits, columns)
            pairs = {(f["dimension"].strip(), f[way].strip()): None for f in found if f}
            dimensions = list(dict.fromkeys(dimension for dimension, _ in pairs))
            n = len({head for _, head in pairs})
            crossed = len(pairs) == len(columns) == n * len(dimensions)
            if crossed and 2 <= len(dimensions) <= min(n, 12) and not dimensions[0].isdigit():
                yield template, dimensions
                return
