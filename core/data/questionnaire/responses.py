"""From a file of answers and a key to a questionnaire that is ready to score."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path

import numpy as np
import pandas as pd

from ...arrays import Ints
from ...findings import Finding, InputError, Remedy, caution, note, phrase
from ...settings import ScoreSettings
from ...settings.questionnaire import KEY_FILE
from ..checks.scale_ends import check_ends
from ..checks.sentinel_codes import check_sentinel_codes
from ..ratings import Answers, Scale
from ..read.files import Source, read_table
from ..study import read_answers
from ..table import combinations
from .key import Key, attention_checks, matched, parse_key
from .keying import MOST_PEOPLE, Keying, check_keying, item_counts, keying_notes, shorter_ranges

MOST_CATEGORIES = 15


@dataclass(frozen=True, kw_only=True)
class Responses:
    """Answers that suit the model, their key, and the settings that read them."""

    answers: Answers  # as they stand in the file
    key: Key
    response_scales: tuple[Scale, ...]  # the one with the most items first
    response_scale: Ints  # each item's place among those
    category: Ints  # persons × items, as the people chose them, from 0 on the item's scale; or −1
    predictors: pd.DataFrame  # a column of numbers or of categories for each, NaN where not given
    carried: pd.DataFrame  # the columns to copy into the table of persons
    keying: Keying
    settings: ScoreSettings
    files: tuple[str, ...]
    notes: tuple[Finding, ...]

    @property
    def excluded(self) -> np.ndarray:
        return np.zeros(len(self.category), bool)

    def scale_of(self, item: int) -> Scale:
        return self.response_scales[self.response_scale[item]]

    def values(self, item: int, keyed: bool = False) -> np.ndarray:
        """Everyone's answer to an item, or NaN. Keyed, a reversed one counts from the other end."""
        points = self.scale_of(item).values[:: -1 if keyed and self.key.item_reversed[item] else 1]
        return np.append(points, np.nan)[self.category[:, item]]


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
    notes += keying_notes(keying, settings.reverse_scored)
    if checks := attention_checks(key.items, table.titles):
        text = (
            "The key includes what may be attention checks: {items:list}. They measure no trait, "
            "so take them out of it."
        )
        notes.append(caution("checks_in_key", text, items=checks))
    return Responses(
        answers=answers,
        key=key,
        response_scales=(answers.scale,),
        response_scale=np.zeros(len(key.items), int),
        category=category,
        predictors=answers.participants[[]],
        carried=answers.participants[[]],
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
