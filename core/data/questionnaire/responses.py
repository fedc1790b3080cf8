"""From a file of answers and a key to a questionnaire that is ready to score."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path

import numpy as np

from ...arrays import Ints
from ...findings import Finding, InputError, Remedy, uncoded
from ...settings import ScoreSettings
from ...words import counted, listed, signed
from ..checks.scale_ends import check_ends
from ..checks.sentinel_codes import check_not_disguised
from ..read.files import Source, read_table
from ..table import combinations
from .answers import Answers, read_answers
from .key import Key, attention_checks, matched, parse_key
from .keying import MOST_PEOPLE, Keying, check_keying, shorter_ranges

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
        raise InputError(f"The key couldn't be read. {error}") from error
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
        check_ends(answers)
    if not (settings.scale or settings.labels):
        _check_no_codes(answers, key)
    if settings.reverse_scored == "yes":
        category = np.where(key.reverse & (category >= 0), last - category, category)
        notes.append(uncoded("Reversed items were turned back into the answers that people gave."))
    _require_enough(category, key, last + 1)
    keying = check_keying(category, key)
    notes += _keying_notes(keying, settings)
    if checks := attention_checks(key.items, table.titles):
        text = f"The key includes what may be attention checks: {listed(checks)}. "
        notes.append(uncoded(text + "They measure no trait, so take them out of it.", caution=True))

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
    company = "the person's answers to like items"
    check_not_disguised(answers.scale, category[person, item], sets, company, answers.settings)


def _require_enough(category: Ints, key: Key, n_categories: int) -> None:
    answered = np.bincount(key.scale, (category >= 0).any(axis=0))
    if empty := [scale for scale, items in zip(key.scales, answered, strict=True) if not items]:
        raise InputError(f"Nobody answered any item of {listed(empty)}. Take it out of the key.")
    if n_categories > MOST_CATEGORIES:
        raise InputError(
            f"The response scale has {n_categories} categories. Each person gets a threshold "
            f"between every two, so the limit is {MOST_CATEGORIES}. Group the values into 7 or so."
        )


def _one_response_scale(answers: Answers, key: Key, settings: ScoreSettings) -> Iterator[Finding]:
    labels = answers.scale.labels
    if not (shorter := shorter_ranges(answers.category, key, len(labels))):
        return
    low, high = next(iter(shorter.values()))
    items = [item for item, ends in shorter.items() if ends == (low, high)]
    text = (
        f"The items seem to be on different response scales: the answers to {listed(items)} run "
        f"from {labels[low]} to {labels[high]}, and others from {labels[0]} to {labels[-1]}. "
        "A person's thresholds hold for one set of options, so score each set with its own key."
    )
    if not (settings.scale or settings.labels):
        worded = answers.scale.worded
        same = {"labels": "|".join(labels)} if worded else {"scale": f"{labels[0]}..{labels[-1]}"}
        raise InputError(text, [Remedy("Every item had the same options", same)])
    yield uncoded(text, caution=True)


def _keying_notes(keying: Keying, settings: ScoreSettings) -> Iterator[Finding]:
    if keying.looks_reverse_scored and settings.reverse_scored is None:
        raise InputError(
            "The data look reverse-scored already: the reversed items rise with the rest of their "
            "scales, where raw answers would fall. Reversing them twice would spoil every score.",
            [
                Remedy("They are reverse-scored already", {"reverse_scored": "yes"}),
                Remedy("They are the answers as given", {"reverse_scored": "no"}),
            ],
        )
    if keying.doubtful:
        items = [f"{item} (r = {signed(r)})" for item, r in keying.doubtful.items()]
        yield uncoded(
            f"The key disagrees with the answers for {counted(len(items), 'item')}, which as keyed "
            f"would run against the rest of the scale: {listed(items)}. Check the wording, and "
            "whether the file has it reverse-scored already. A wrong key gives wrong scores.",
            caution=True,
        )
