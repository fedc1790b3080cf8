"""What a file's columns hold, and a first guess at the items and attention checks among them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..grid import EMPTY
from ..layout.blocks import answer_columns
from ..table import Codebook, Table
from .key import Key, attention_checks, guess_key
from .keying import MOST_PEOPLE

MOST_LISTED = 1_500
MOST_VALUES = 300


@dataclass(frozen=True, eq=False)
class Columns:
    """What a table's columns seem to be."""

    names: list[str]  # all of them, unless there are more than a page can list
    answers: list[str]  # those that look like items
    checks: list[str]
    titles: Mapping[str, str]
    values: Mapping[str, list[str]]  # each one's commonest values, commonest first
    guess: Key


def survey_columns(table: Table) -> Columns:
    answers = answer_columns(table)
    listed = set(list(dict.fromkeys([*answers, *table.columns]))[:MOST_LISTED])
    names = [column for column in table.columns if column in listed]
    return Columns(
        names=names,
        answers=answers[:MOST_LISTED],
        checks=attention_checks(answers, table.titles),
        titles=table.titles,
        values={column: _commonest(table, column) for column in names},
        guess=guess_key(answers, table.titles),
    )


def _commonest(table: Table, column: str) -> list[str]:
    sample = table.codes(column)[:: 1 + len(table) // (4 * MOST_PEOPLE)]
    codes, counts = np.unique(sample[sample != EMPTY], return_counts=True)
    words = table.words(codes[np.argsort(-counts, kind="stable")[:MOST_VALUES]])
    labels = table.codebooks.get(column, Codebook()).labels
    return [(labels.get(word) or word)[:200] for word in words]
