"""From a file of answers and a key to a questionnaire that is ready to score."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path

import numpy as np

from ...arrays import Ints
from ...findings import Finding, InputError, Remedy, caution, note, phrase
from ...settings import ScoreSettings
from ..checks.scale_ends import check_ends
from ..checks.sentinel_codes import check_sentinel_codes
from ..ratings import Answers
from ..read.files import Source, read_table
from ..study import read_answers
from ..table import combinations
from .key import Key, attention_checks, matched, parse_key
from .keying import MOST_PEOPLE, Keying, check_keying, item_counts, shorter_ranges

KEY_FILE = "key.csv"
MOST_CATEGORIES = 15


@dataclass(frozen=True, kw_only=True)
class Responses:
    """Answers that suit the model, their key, and the settings that read them."""

    answers: Answers  # as they stand in the file
    key: Key
    category: Ints  # persons × items, as the people chose them, from 0; or −1
    keying: Keying
    settings: ScoreSettings
    files: tuple[str, ...]
    notes: tuple[Finding, ...]


def read_key(source: Source | Key) -> Key:
    if isinstance(source, Key):
        return source
    try:
        table = read_table(source)
    except InputError as error:  # its remedies would change how the answers are read
        raise InputError(
            "unreadable_key", "The key couldn't be read. {problem}", problem=error.finding
        ) from error
    return parse_key(table.to_frame())


def read_responses(source: Source, key: Source | Key, settings: ScoreSettings) -> Responses:
    key_name = Path(key).name if isinstance(key, str | Path) else KEY_FILE
    key = read_key(key)
    table = read_table(source, settings)
    key = matched(key, list(table.columns))
    answers = read_answers(table, list(key.items), settings)
    category, last = answers.category, len(answers.scale.values) - 1
    notes = [*answers.notes, *_one_response_scale(answers, key, settings)]
    if key.reverse.any() and last < MOST_CATEGORIES:
        check_ends(answers, item_counts(category, last + 1))
    if not (settings.scale or settings.labels):
        _check_no_codes(answers, key)
    if settings.reverse_scored == "yes":
        category = np.where(key.reverse & (category >= 0), last - category, category)
        notes.append(
            note(
                "reversal_undone",
                "Reversed items were turned back into the answers that people gave.",
            )
        )
    _require_enough(category, key, last + 1)
    keying = check_keying(category, key)
    notes += _keying_notes(keying, settings)
    if checks := attention_checks(key.items, table.titles):
        text = (
            "The key includes what may be attention checks: {items:list}. They measure no trait, "
            "so take them out of it."
        )
        notes.append(caution("checks_in_key", text, items=checks))
    return Responses(
        answers=answers,
        key=key,
        category=category,
        keying=keying,
        settings=replace(answers.settings, key=key_name),
        files=table.files,
        notes=tuple(notes),
    )


def _check_no_codes(answers: Answers, key: Key) -> None:
    """A person's answers to one scale's plain items should agree, as should its reversed ones."""
    category = answers.category[:: ceil(len(answers.category) / MOST_PEOPLE)]
    person, item = np.nonzero(category >= 0)
    sets = combinations([person, key.scale[item], key.reverse[item].astype(int)])
    company = phrase("the person's answers to like items")
    check_sentinel_codes(answers.scale, category[person, item], sets, company, answers.settings)


def _require_enough(category: Ints, key: Key, n_categories: int) -> None:
    answered = np.bincount(key.scale, (category >= 0).any(axis=0))
    if empty := [scale for scale, items in zip(key.scales, answered, strict=True) if not items]:
        raise InputError(
            "scale_unanswered",
            "Nobody answered any item of {scales:list}. Take it out of the key.",
            scales=empty,
        )
    if n_categories > MOST_CATEGORIES:
        raise InputError(
            "too_many_categories",
            "The response scale has {n} categories. Each person gets a threshold "
            "between every two, so the limit is {most}. Group the values into 7 or so.",
            n=n_categories,
            most=MOST_CATEGORIES,
        )


def _one_response_scale(answers: Answers, key: Key, settings: ScoreSettings) -> Iterator[Finding]:
    labels = answers.scale.labels
    if not (shorter := shorter_ranges(answers.category, key, len(labels))):
        return
    low, high = next(iter(shorter.values()))
    items = [item for item, ends in shorter.items() if ends == (low, high)]
    text = (
        "The items seem to be on different response scales: the answers to {items:list} run from "
        "{low} to {high}, and others from {first} to {last}. A person's thresholds hold for one "
        "set of options, so score each set with its own key."
    )
    ends = {"low": labels[low], "high": labels[high], "first": labels[0], "last": labels[-1]}
    if not (settings.scale or settings.labels):
        worded = answers.scale.worded
        same = {"labels": "|".join(labels)} if worded else {"scale": f"{labels[0]}..{labels[-1]}"}
        remedies = [Remedy("Every item had the same options", same)]
        raise InputError("mixed_scales", text, remedies=remedies, asks=None, items=items, **ends)
    yield caution("mixed_scales", text, items=items, **ends)


def _keying_notes(keying: Keying, settings: ScoreSettings) -> Iterator[Finding]:
    if keying.looks_reverse_scored and settings.reverse_scored is None:
        raise InputError(
            "looks_reverse_scored",
            "The data look reverse-scored already: the reversed items rise with the rest of their "
            "scales, where raw answers would fall. Reversing them twice would spoil every score.",
            remedies=[
                Remedy("They are reverse-scored already", {"reverse_scored": "yes"}),
                Remedy("They are the answers as given", {"reverse_scored": "no"}),
            ],
        )
    if keying.doubtful:
        items = [
            phrase("{item} (r = {r:signed})", item=item, r=r) for item, r in keying.doubtful.items()
        ]
        yield caution(
            "key_disagrees",
            "The key disagrees with the answers for {n:count item}, which as keyed would run "
            "against the rest of the scale: {items:list}. Check the wording, and whether the file "
            "has it reverse-scored already. A wrong key gives wrong scores.",
            n=len(items),
            items=items,
        )
