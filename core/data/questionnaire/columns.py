"""A first guess at a questionnaire's items, attention checks and groups."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...limits import GROUPS
from ..layout.columns import answer_columns
from ..table import Table
from .key import Key, attention_checks, guess_key

MOST_LISTED = 1_000


@dataclass(frozen=True, eq=False)
class Columns:
    """What a table's columns seem to be."""

    answers: list[str]
    others: list[str]
    groups: list[str]
    checks: list[str]
    titles: Mapping[str, str]
    guess: Key


def survey_columns(table: Table) -> Columns:
    answers = answer_columns(table)
    guess = guess_key(answers, table.titles)
    checks = attention_checks(answers, table.titles)
    taken = {*guess.items, *checks}
    others = [column for column in table.columns if column not in taken][:MOST_LISTED]
    groups = [x for x in others if 2 <= len(set(table.distinct(x)) - {""}) <= GROUPS.most]
    return Columns(answers[:MOST_LISTED], others, groups, checks, table.titles, guess)
