"""From files of answers and a key to a questionnaire that is ready to score."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from ...arrays import Bools, Floats, Ints
from ...findings import Finding, InputError, caution, note
from ...settings import ScoreSettings
from ...settings.questionnaire import KEY_FILE
from ..earlier import Earlier, read_earlier
from ..ratings import Account, Scale
from ..read.files import Source, read_table
from ..scale.coding import MISSING
from ..scale.prefixes import check_prefixes
from ..study import Respondents, read_respondents
from .anchored import earlier_key, earlier_scales
from .attention import Checks, check_columns, read_checks
from .blocks import prefixes
from .coding import Coded, code_items, count_unknown
from .key import Key, attention_checks, key_of_lines, matched, parse_key
from .keying import Keying, check_keying, keying_notes
from .parts import joined_by_id
from .people import carried_columns, groups_of, people_notes, predictors_of, with_columns_found


@dataclass(frozen=True, kw_only=True, eq=False)
class Answers:
    """A row per person, in the file's order, whether or not they answered anything."""

    category: Ints  # persons × items, as they stand in the file: the place on the scale, or −1
    scale: Scale  # the response scale that has the most items
    participants: pd.DataFrame  # one column of IDs, as text
    group: pd.Series | None  # categorical, NaN for someone in none of those that are compared
    time: Floats | None
    unknown: Ints | None  # each person's number of "I don't know", where a code stands for it
    checks: Checks
    column: Ints  # each item's place among the file's columns
    account: Account
    personal_rules: tuple[str, ...]  # those of --keep and --drop that may name someone


@dataclass(frozen=True, kw_only=True, eq=False)
class Responses:
    """Answers that suit the model, their key, and the settings that read them."""

    answers: Answers
    key: Key
    response_scales: tuple[Scale, ...]  # the one with the most items first
    response_scale: Ints  # each item's place among those
    category: Ints  # persons × items, as the people chose them, from 0 on the item's scale; or −1
    predictors: pd.DataFrame  # a column of numbers or of categories for each, NaN where not given
    carried: pd.DataFrame  # the columns to copy into the table of persons
    excluded: Bools  # whose answers screening has taken out of `category`
    keying: Keying
    anchor: Earlier | None  # the results on whose scale these are scored
    settings: ScoreSettings
    files: tuple[str, ...]
    notes: tuple[Finding, ...]

    def scale_of(self, item: int | np.integer) -> Scale:
        return self.response_scales[self.response_scale[item]]

    def items_on(self, place: int) -> list[str]:
        """The items of one response scale."""
        return [self.key.items[item] for item in np.flatnonzero(self.response_scale == place)]

    def values(self, item: int | np.integer, keyed: bool = False) -> Floats:
        """Everyone's answer to an item, or NaN. Keyed, a reversed one counts from the other end."""
        points = self.scale_of(item).values[:: -1 if keyed and self.key.item_reversed[item] else 1]
        return np.append(points, np.nan)[self.category[:, item]]

    def without_people(self, excluded: Bools) -> Self:
        """They keep their rows, with no answers. A category that only they were in goes."""
        if not excluded.any():
            return self

        def remaining(column: pd.Series) -> pd.Series:
            if column.dtype != "category":
                return column
            return column.cat.set_categories(
                column[~excluded].cat.remove_unused_categories().cat.categories
            )

        group = self.answers.group
        return replace(
            self,
            answers=replace(self.answers, group=None if group is None else remaining(group)),
            category=np.where(excluded[:, None], MISSING, self.category),
            predictors=self.predictors.assign(
                **{k: remaining(x) for k, x in self.predictors.items()}
            ),
            excluded=excluded,
        )

    def only_items(self, kept: Bools) -> Self:
        """With only the response scales that these items have."""
        if kept.all():
            return self
        used = [place for place, _ in Counter(self.response_scale[kept].tolist()).most_common()]
        was, scales = self.answers, tuple(self.response_scales[place] for place in used)
        return replace(
            self,
            answers=replace(
                was, category=was.category[:, kept], scale=scales[0], column=was.column[kept]
            ),
            key=self.key.only(set(np.array(self.key.items)[kept].tolist())),
            response_scales=scales,
            response_scale=pd.Index(used).get_indexer(self.response_scale[kept]),
            category=self.category[:, kept],
        )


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


def _with_key(
    settings: ScoreSettings, key: Source | Key | None, anchor: Earlier | None
) -> ScoreSettings:
    """The settings with a key's rows: this key's, their own, their file's or the anchor's."""
    if key is None and settings.key_row:
        return settings.changed(key=settings.key or KEY_FILE, key_row=settings.key_row)
    if key is None:
        key = settings.key or (anchor and earlier_key(anchor))
    if key is None:
        raise InputError(
            "no_key",
            "Scoring needs a key: a table with the columns item, scale and reversed (0 or 1). "
            "The app's Questionnaire page can make one from your file.",
            asks="key",
        )
    name = Path(key).name if isinstance(key, str | Path) else KEY_FILE
    return settings.changed(key=name, key_row=read_key(key).lines())


def read_responses(
    source: Source, key: Source | Key | None, settings: ScoreSettings, anchor: Earlier | None = None
) -> Responses:
    """Everyone's answers, before any exclusions. With no `key`, it is that of the settings."""
    anchor = anchor or (read_earlier(settings.anchor) if settings.anchor else None)
    settings, whole = _with_key(settings, key, anchor), read_table(source, settings)
    checks = check_columns(whole, settings)
    key = matched(key_of_lines(settings.key_row), whole.columns)
    key = key.only(set(key.items) - set(checks))
    check_key(key, np.array([whole.codes(item).any() for item in key.items]), anchor)
    settings, columns = with_columns_found(whole, settings), [*key.items, *checks]
    check_prefixes(whole, list(prefixes(key, settings)), settings)
    whole, settings, lost = joined_by_id(whole, columns, settings)
    people = read_respondents(whole, columns, settings)
    table, settings = people.table, people.settings
    coded = code_items(table, key, settings, earlier_scales(anchor, key) if anchor else {})
    answers = _answers(people, lost, key, coded, read_checks(table, checks, key, coded, settings))
    category, notes = answers.category, [*people.notes, *coded.notes, *answers.account.notes()]
    check_key(key, np.max(category, axis=0) >= 0, anchor)
    if settings.reverse_scored == "yes":
        last = np.array([len(x.values) - 1 for x in coded.scales], np.int8)[coded.item_scale]
        category = np.where(key.reverse & (category >= 0), last - category, category)
        text = "Reversed items were turned back into the answers that people gave."
        notes.append(note("reversal_undone", text))
    predictors = predictors_of(table, settings)
    keying = check_keying(category, key, is_settled=anchor is not None)
    notes += [
        *keying_notes(keying, settings.reverse_scored),
        *people_notes(answers.group, predictors, settings),
    ]
    if likely := attention_checks(key.items, table.titles):
        text = (
            "The key includes what may be attention checks: {items:list}. They measure no trait, "
            "so take them out of it, or give their right answers with {option.check_item}."
        )
        notes.append(caution("checks_in_key", text, items=likely))
    return Responses(
        answers=answers,
        key=key,
        response_scales=coded.scales,
        response_scale=coded.item_scale,
        category=category,
        predictors=predictors,
        carried=carried_columns(table, settings),
        excluded=np.zeros(len(table), bool),
        keying=keying,
        anchor=anchor,
        settings=settings,
        files=table.files,
        notes=tuple(dict.fromkeys(notes)),
    )


def _answers(
    people: Respondents[ScoreSettings], lost: Counter[str], key: Key, coded: Coded, checks: Checks
) -> Answers:
    """`lost` are the people who went before several files were joined."""
    table, settings, account = people.table, people.settings, people.account
    blank = Counter({"no answer": int(np.count_nonzero(checks.category < 0))})
    account = replace(account, left_out=dict(Counter(account.left_out) + coded.left_out + blank))
    return Answers(
        category=np.maximum(coded.category, MISSING),
        scale=coded.scales[0],
        participants=people.participants,
        group=groups_of(table, settings),
        time=people.time,
        unknown=count_unknown(coded.category) if settings.unknown else None,
        checks=checks,
        column=np.array([table.places[item] for item in key.items]),
        account=account.of_participants(len(table), lost + Counter(account.participants_left_out)),
        personal_rules=people.personal_rules,
    )


def check_key(key: Key, is_answered: Bools, anchor: Earlier | None) -> None:
    """Refuse a key that leaves nothing to score."""
    if len(key.items) == len(key.scales):
        text = "The key needs at least one scale with two or more items."
        raise InputError("key_without_scale", text)
    # A new respondent may skip a scale, since nothing is estimated from them.
    answered = np.bincount(key.scale, is_answered | (anchor is not None and is_answered.any()))
    if empty := [scale for scale, items in zip(key.scales, answered, strict=True) if not items]:
        raise InputError(
            "scale_unanswered",
            "Nobody answered any item of {scales:list}. Take it out of the key.",
            scales=empty,
        )
