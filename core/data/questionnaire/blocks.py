"""Which of a questionnaire's items were answered with the same options, and so are read together.

An option such as --scale may have a scale's or an item's name in front, or several joined by '+':
--scale=mood+worry=0..3. Each block is read under the options that apply to it, as if it were the
whole questionnaire, and what it asks is put back into those terms.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...findings import Finding, InputError, Remedy
from ...settings import ScoreSettings
from ...words import listed
from ..scale.known_labels import key as label_key
from ..scale.known_labels import known_order
from ..scale.prefixes import with_option
from ..table import Codebook, Table
from ..values import NO_ANSWER, OFF_SCALE, anchor, fold, number
from .anchored import Declared
from .key import Key, KeyRow
from .keying import MOST_PEOPLE

CODES = ("missing", "unknown", "recode")
DECLARATIONS = ("scale", "labels")
NUMBERS = "#"  # stands for the words of items that are answered with numbers
SHARED = 0.9  # of some items' answers, for them to have another's options; the rest may be slips
SURELY_SEEN = 30  # an option that this many were expected to choose, and none did, wasn't offered


@dataclass(frozen=True)
class Block:
    key: Key  # of its own items
    settings: ScoreSettings  # with only the options that apply to it, and no names in front
    name: str  # its scales, or its items, joined by '+'; empty if it is the whole questionnaire

    def about(self, finding: Finding) -> Finding:
        return finding.about(self.title) if self.name else finding

    @contextmanager
    def asking(self, whole: ScoreSettings) -> Iterator[None]:
        """A question about this block names it, and its answers apply to this block alone."""
        try:
            yield
        except InputError as error:
            remedies = [replace(x, change=self._widened(x.change, whole)) for x in error.remedies]
            # The app's control for the labels' order reads these two fields.
            fields = {"labels": error.finding.fields.get("labels", ()), "prefix": self.prefix}
            error.finding = self.about(error.finding)
            error.amend(
                remedies=tuple(x for x in remedies if all(hasattr(whole, k) for k in x.change)),
                fields={**error.finding.fields, **fields},
            )
            raise

    @property
    def title(self) -> str:
        return listed(self.name.split("+"))

    @property
    def prefix(self) -> str:
        return self.name and f"{self.name}="

    def _widened(self, change: Mapping[str, Any], whole: ScoreSettings) -> dict[str, Any]:
        widened = dict(change)
        for setting in set(change) & {*CODES, *DECLARATIONS}:
            options = getattr(whole, setting)
            for value in change[setting]:
                if value in getattr(self.settings, setting):
                    continue
                if setting in DECLARATIONS:
                    options = with_option(options, self.prefix, value)
                else:
                    options = (*options, self.prefix + value)
            widened[setting] = options
        return widened


def name_of(items: Collection[str], key: Key) -> str:
    """What to put in front of an option for these items: whole scales by their names."""
    others = {row.scale for row in key.rows() if row.item not in items}
    names = (r.item if r.scale in others else r.scale for r in key.rows() if r.item in items)
    return "+".join(dict.fromkeys(names))


def prefixes(key: Key, settings: ScoreSettings) -> dict[str, set[str]]:
    """Every name that may be in front of an option, with the scales and items that it means."""
    known = {*key.scales, *key.items}
    found = {name: {name} for name in key.scales}
    for setting in (*CODES, *DECLARATIONS):
        for option in getattr(settings, setting):
            name, equals, value = option.partition("=")
            meant = _names_in(name, known)
            if equals and (setting != "recode" or "=" in value) and meant:
                found[name] = meant
    return found


def _names_in(joined: str, known: Collection[str]) -> set[str]:
    """The names that were joined by '+', which a name may hold too; or none if any is unknown."""
    names, rest = set(), joined.split("+")
    while rest:
        starts = (n for n in range(len(rest), 0, -1) if "+".join(rest[:n]) in known)
        if (n := next(starts, 0)) == 0:
            return set()
        names.add("+".join(rest[:n]))
        rest = rest[n:]
    return names


def blocks_of(table: Table, key: Key, settings: ScoreSettings, saved: Declared) -> list[Block]:
    """`saved` declares the response scales of items that have no declaration of their own."""
    named = prefixes(key, settings)
    declared: dict[ScoreSettings, list[KeyRow]] = {}
    general = settings.changed(key_row=())
    for row in key.rows():
        own = _own_settings(row, named, general)
        defaults = {k: x for k, x in saved.get(row.item, {}).items() if not getattr(own, k)}
        declared.setdefault(own.changed(**defaults), []).append(row)
    parts = [
        (items, own)
        for own, rows in declared.items()
        for items in ([[r.item for r in rows]] if own.labels else _by_words(table, rows, own))
    ]
    is_whole = len(parts) == 1
    return [Block(key.only(x), own, "" if is_whole else name_of(x, key)) for x, own in parts]


def _own_settings(
    row: KeyRow, named: Mapping[str, set[str]], settings: ScoreSettings
) -> ScoreSettings:
    changes = {}
    for setting in (*CODES, *DECLARATIONS):
        general, own = [], []
        for option in getattr(settings, setting):
            name, equals, value = option.partition("=")
            if not (equals and name in named and (setting != "recode" or "=" in value)):
                general.append(option)
            elif named[name] & {row.item, row.scale}:
                if setting == "scale" and row.range not in ("", value):
                    raise _two_ranges(row, option, settings)
                own.append(value)
        own += [row.range] if setting == "scale" and row.range else []
        changes[setting] = (general + own)[-1:] if setting in DECLARATIONS else general + own
    return settings.changed(**changes)


def _two_ranges(row: KeyRow, option: str, settings: ScoreSettings) -> InputError:
    rest = tuple(other for other in settings.scale if other != option)
    return InputError(
        "two_ranges",
        "The key gives {item} the range {span}, but {option.scale} has {given:name}.",
        remedies=[Remedy("Use the key's range", {"scale": rest})],
        item=row.item,
        span=row.range,
        given=option,
    )


def with_scale_renamed(settings: ScoreSettings, old: str, new: str) -> dict[str, list[str]]:
    """The change that keeps a scale's own options with it."""

    def renamed(option: str) -> str:
        names, equals, value = option.partition("=")
        parts = (new if name == old and equals else name for name in names.split("+"))
        return "+".join(parts) + equals + value

    return {x: list(map(renamed, getattr(settings, x))) for x in (*CODES, *DECLARATIONS)}


@dataclass
class _Worded:
    """Some items, and how often each label was chosen on them."""

    items: list[str] = field(default_factory=list)
    uses: Counter[str] = field(default_factory=Counter)

    def take(self, other: "_Worded") -> None:
        self.items += other.items
        self.uses += other.uses


def _by_words(table: Table, rows: Sequence[KeyRow], settings: ScoreSettings) -> list[list[str]]:
    """A scale's items stay together unless their labels clash. Scales join if theirs agree."""
    by_scale: dict[str, list[_Worded]] = {}
    each = [(row.scale, _Worded([row.item], _uses(table, row.item, settings))) for row in rows]
    for scale, item in sorted(each, key=lambda pair: -len(pair[1].uses)):
        sets = by_scale.setdefault(scale, [])
        if not (home := next((one for one in sets if _may_agree(one.uses, item.uses)), None)):
            sets.append(home := _Worded())
        home.take(item)
    blocks: list[_Worded] = []
    for part in sorted((x for sets in by_scale.values() for x in sets), key=lambda x: -len(x.uses)):
        if not (home := next((one for one in blocks if _agree(one.uses, part.uses)), None)):
            blocks.append(home := _Worded())
        home.take(part)
    order = {row.item: place for place, row in enumerate(rows)}
    return sorted((block.items for block in blocks), key=lambda items: min(order[x] for x in items))


def _uses(table: Table, item: str, settings: ScoreSettings) -> Counter[str]:
    sample = table.codes(item)[:: 1 + len(table) // MOST_PEOPLE]
    codes, counts = np.unique(sample, return_counts=True)
    texts, book = table.words(codes), table.codebooks.get(item, Codebook())
    is_code = book.matches(texts, [*settings.missing, *settings.unknown, *book.missing])
    words, numeric = Counter[str](), []
    for text, n, skipped in zip(texts, counts.tolist(), is_code, strict=True):
        label = (book.labels.get(text) or text)[:200]
        if skipped or fold(label) in NO_ANSWER or OFF_SCALE.fullmatch(fold(label)):
            continue
        if number(label) is None and not anchor(label, among_numbers=False):
            words[label_key(label)] += n
        else:
            numeric.append(n)
    # Beside numbers, words are the ends' names or marks for no answer.
    is_numeric = len(numeric) > 2 or 4 * sum(numeric) > words.total() - words["."] - words["-"]
    return Counter({NUMBERS: sum(numeric)}) if is_numeric else words


def _may_agree(first: Counter[str], second: Counter[str]) -> bool:
    """Whether two items of one scale may have had the same options."""
    if not second or known_order({*first, *second}) or second.total() < SURELY_SEEN / 3:
        return True
    clash = len(second) > 2 and known_order(first) and known_order(second)
    return bool(first.keys() & second.keys()) and not clash


def _agree(longer: Counter[str], shorter: Counter[str]) -> bool:
    """Whether two scales had the same options. Five levels of agreement are among the seven."""
    order = known_order({*longer, *shorter})
    if not order and sum(shorter[label] for label in longer) < SHARED * shorter.total():
        return False
    lacking = longer.keys() - shorter.keys()
    if order and (used := [order.index(label) for label in shorter]):
        lacking &= set(order[min(used) : max(used)])  # a skewed scale may leave its ends unused
    return sum(longer[label] for label in lacking) * shorter.total() <= SURELY_SEEN * longer.total()
