"""Keeping participants' IDs out of a download that is made to be shared."""

import hashlib
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from itertools import count
from pathlib import PurePath, PureWindowsPath
from typing import Any, TypeVar

import numpy as np

from ..data.layout.headings import bare_name, columns_named_for
from ..data.layout.shapes import header_role
from ..data.ratings import Ratings
from ..findings import Finding
from ..settings import RunSettings, Settings
from ..settings.extending import Anchor, Extending
from ..settings.reading import BY_FILE, BY_ROW, Reading
from ..settings.screening import Exclusion
from .command import command_line
from .publication import Publication

S = TypeVar("S", bound=Reading)

PLACEHOLDER = "HIDDEN_ID"
SHORTEST_IN_TEXT = 4  # characters: a shorter ID turns up inside other text by chance
MOST_NAMED_FILES = 20


def anonymous(publication: Publication) -> tuple[Publication, RunSettings, str]:
    """The results under new IDs, unless the settings keep them; and the settings and command."""
    settings, sources = publication.settings, publication.sources
    ids: dict[str, str] = {}
    if not settings.keep_ids:
        ids = pseudonyms(*publication.participants())
        files = sources if _names_identify(sources, settings, ids) else ()
        publication = publication.renamed(ids, partial(without_names, ids=ids, files=files))
    rules = publication.personal_rules
    command = shared_command(publication.command, sources, settings, ids, rules)
    return publication, shared_settings(settings, ids, rules), command


def with_new_ids(ratings: Ratings, new_ids: Mapping[str, str]) -> Ratings:
    names = {ratings.participants.columns[0]: [new_ids[x] for x in ratings.participant_names()]}
    return replace(ratings, participants=ratings.participants.assign(**names))


def pseudonyms(ids: Iterable[str], content: bytes) -> dict[str, str]:
    """New IDs, in a shuffled order that the same data always give.

    `content` is any bytes of the answers in their original order. It seeds the shuffle, so that
    someone who can guess the IDs still can't undo it. Sort shared tables by the new IDs.
    """
    distinct = list(dict.fromkeys(ids))
    seed = hashlib.sha256("\0".join(distinct).encode(errors="replace") + content).digest()
    numbers = np.random.default_rng(int.from_bytes(seed)).permutation(len(distinct)) + 1
    width = len(str(len(distinct)))
    return {old: f"anon_{n:0{width}}" for old, n in zip(distinct, numbers.tolist(), strict=True)}


def shared_command(
    command: str,
    files: Sequence[str],
    settings: Reading,
    ids: Collection[str],
    personal_rules: Collection[str] = (),
) -> str:
    """The reproducing command, with none of `ids` in it. No `ids`, and nothing is hidden."""
    settings = shared_settings(settings, ids, personal_rules)
    if not files:
        return command_line(command, ["DATA_FILE"], settings)
    if not _names_identify(files, settings, ids):
        return command_line(command, files, settings)
    patterns = sorted({"*" + _suffix(name) for name in files})  # unquoted, for the shell to expand
    start, rest = command_line(command, ["FILES"], settings).split("FILES", 1)
    return start + " ".join(patterns) + rest


def _names_identify(files: Sequence[str], settings: Reading, ids: Collection[str]) -> bool:
    """Might the files' names identify anyone? A file per person might, whatever the IDs are."""
    if not ids:
        return False
    if settings.participant == BY_FILE or len(files) > min(len(ids) / 2, MOST_NAMED_FILES):
        return True
    return any(_mentions(name.removesuffix(_suffix(name)), ids) for name in files)


def without_names(finding: Finding, ids: Collection[str], files: Sequence[str]) -> Finding:
    """Notes count participants, but may quote a file, sheet or column that is named for one."""

    def hidden(text: str) -> str:
        if text.startswith(tuple(files)):  # a sheet's name may follow the file's
            return "[a file]"
        could_be_a_response = text.isdigit() and len(text) < SHORTEST_IN_TEXT
        return "[a participant]" if text in ids and not could_be_a_response else text

    return finding.with_texts(hidden)


def _suffix(name: str) -> str:
    """A known format's ending. Any other may be part of an ID, such as an email address."""
    found = re.search(r"(?i)(\.(csv|tsv|txt|dat|xlsx?|ods|sav))?(\.gz)?$", PurePath(name).name)
    return found[0] if found else ""


def _mentions(text: str, ids: Collection[str]) -> list[str]:
    return [one for one in ids if one == text or (len(one) >= SHORTEST_IN_TEXT and one in text)]


def shared_settings(settings: S, ids: Collection[str], personal_rules: Collection[str]) -> S:
    """The settings with none of `ids` in them, and no folder, which may be named for its owner."""
    changes: dict[str, Any] = {}
    if isinstance(settings, Anchor) and settings.anchor:
        changes["anchor"] = PureWindowsPath(settings.anchor).name or settings.anchor
    if isinstance(settings, Extending):
        changes["item_table"] = [PureWindowsPath(path).name for path in settings.item_table]
    if isinstance(settings, Exclusion) and ids:
        numbers = count(1)
        for name in ("exclude_participant", "keep_participant"):
            changes[name] = [f"{PLACEHOLDER}_{next(numbers)}" for _ in getattr(settings, name)]
    return _without_ids(settings.changed(**changes), ids, personal_rules)


def _without_ids(settings: S, ids: Collection[str], personal_rules: Collection[str]) -> S:
    """Options can pick people out by name: a filter on the IDs, or raters' own columns."""
    if not ids:
        return settings

    def hidden(text: str) -> str:
        for one in sorted(_mentions(text, ids), key=len, reverse=True):
            text = text.replace(one, PLACEHOLDER)
        return text

    def hidden_filter(rule: str) -> str:
        column, sign, _ = rule.partition("=")
        is_personal = rule in personal_rules or _holds_ids(column, settings)
        return column + sign + PLACEHOLDER if is_personal else hidden(rule)

    def hidden_pattern(pattern: str) -> str:
        picks_someone = any(fnmatchcase(one, pattern) for one in ids)
        return PLACEHOLDER if picks_someone else hidden(pattern)

    settings = settings.changed(
        keep=tuple(map(hidden_filter, settings.keep)),
        drop=tuple(map(hidden_filter, settings.drop)),
        sheet=settings.sheet and hidden(settings.sheet),
    )
    if not isinstance(settings, Settings):
        return settings
    settings = settings.changed(show_participant=())  # the report's figures pick nobody out
    if header_role(settings) != "participant":
        return settings
    return settings.changed(
        raters=tuple(map(hidden, settings.raters)),
        rename=tuple("=".join(map(hidden, pair.split("="))) for pair in settings.rename),
        trust=tuple(map(hidden, settings.trust)),
        ignore=tuple(map(hidden_pattern, settings.ignore)),
        carry=tuple(PLACEHOLDER if column in ids else column for column in settings.carry),
    )


def _holds_ids(column: str, settings: Reading) -> bool:
    """The participants' own column, or another that names people, such as PROLIFIC_PID."""
    is_own = column.strip().casefold() == (settings.participant or "").casefold()
    names_people = bool(columns_named_for([column], "participant")) or "email" in bare_name(column)
    return column != BY_ROW and (is_own or names_people)
