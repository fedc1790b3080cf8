"""Which columns hold each dimension's ratings, and what their headers name."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import takewhile

import pandas as pd

from .. import limits
from ..errors import InputError, Remedy
from ..notes import counted
from ..settings import Settings
from .headings import ONLY_AN_ID, SUMMARY, headed, plain
from .labels import is_known, key
from .table import Table, named, quoted
from .values import NO_ANSWER, OFF_SCALE, anchor, fold, number

FIELDS = ("item", "participant", "dimension")
# Columns that hold small numbers, and no ratings
BACKGROUND = re.compile(
    r"(rater|participant)?(age|sex|gender)|education|group|condition|list|status|progress|finished"
    r"|duration.*|missing|total|sum|mean|m|sd|n|trial(index|n|no|number)?|.*order|rt|block|session|consent|length|.*check.*"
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


def matching(table: Table, settings: Settings) -> list[str]:
    """The columns that the patterns choose, before those with a role are set aside."""
    pattern = settings.wide or settings.raters or "*"
    template = _header_pattern(settings.columns) if settings.columns else None
    by_item = across(settings) == "participant"
    exact = set(settings.ignore)
    patterns = [p for p in settings.ignore if p not in table.places]
    return [
        name
        for name in table.columns
        if name not in table.unnamed
        and name not in exact
        and not (by_item and SUMMARY.fullmatch(name.casefold()))
        and _fits(name, pattern)
        and not any(fnmatchcase(name, p) for p in patterns)
        and (template is None or template.fullmatch(name))
    ]


def parts_of(table: Table, settings: Settings) -> list[Part]:
    if not (way := across(settings)):
        return [Part(column, [column]) for column in settings.rating]
    roles = {settings.participant, settings.group, settings.slope, *settings.item, *settings.carry}
    roles |= {
        settings.dimension,
        *(rule.partition("=")[0].strip() for rule in settings.keep + settings.drop),
    }
    columns = [column for column in matching(table, settings) if column not in roles]
    if not columns:
        setting = next(s for s in ("columns", "wide", "raters") if getattr(settings, s))
        raise InputError(
            f"No column of ratings matches {quoted(getattr(settings, setting))}. The columns are "
            f"{named(table.columns, 12)}.",
            list(wide_remedies(table)),
            asks=setting,
        )
    if "{dimension}" not in (settings.columns or "") and len(settings.rating) > 1:
        raise InputError("A wide table has several dimensions only if --columns names them.")
    pattern = _header_pattern(settings.columns or f"{{{way}}}")
    only = settings.rating[0] if settings.rating else "rating"
    heads: dict[str, dict[str, str]] = {}
    for column in columns:
        found = pattern.fullmatch(column)
        assert found
        heads.setdefault(found.groupdict().get("dimension", only).strip(), {})[column] = found[
            way
        ].strip()
    parts = {}
    for name, own in heads.items():
        names = list(own.values())
        parts[name] = Part(
            name, list(own), _item_words(table, list(own), names) if way == "item" else names
        )
    if absent := [name for name in settings.rating if name not in parts]:
        raise InputError(
            f"The headers name the dimensions {named(list(parts))}, and not {named(absent)}.",
            asks="rating",
        )
    limits.DIMENSIONS.check(len(settings.rating or parts))
    return [parts[name] for name in settings.rating or parts]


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
    return len(set(pd.unique(codes).tolist()) - {0}) >= 0.9 * table.filled_rows().sum()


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
