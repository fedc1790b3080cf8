"""jsPsych: a row for every screen, saved as CSV or JSON, with a page's answers in one cell."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ....findings import InputError
from ...grid import as_text, check_size, unreadable
from ...table import Table, Tool

OWN = (
    "trial_type|trial_index|time_elapsed|internal_node_id|plugin_version|question_order|success"
    "|timeout|failed_(images|audio|video)|view_history|slider_start|recorded_at|source_code_version"
)


def frame_of_json(text: str) -> pd.DataFrame:
    """Trials from a list of them, or from several such lists, as JATOS saves a study's results."""
    problem = "This JSON isn't a list of trials or rows. Export the data as CSV."
    with unreadable(InputError("unreadable_json", problem)):
        decoder, gap, place = json.JSONDecoder(), re.compile(r"\s*"), 0
        rows: list[dict[str, Any]] = []
        while place < len(text):
            value, end = decoder.raw_decode(text, place)
            rows += _trials(value)
            place = end + len(gap.findall(text, end, end + 100)[0])
        check_size(len(rows), len({name for row in rows for name in row}))
        cells = [{name: _cell(value) for name, value in row.items()} for row in rows]
        return pd.DataFrame(cells, dtype=str)


def _trials(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        for part in value:
            yield from _trials(part)
    elif isinstance(value.get("trials"), list):
        yield from _trials(value["trials"])
    else:
        yield value


def _cell(value: Any) -> str:
    if isinstance(value, dict | list | bool):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return "" if value is None else as_text(value)


def read(table: Table) -> Table | None:
    if not {"trial_type", "trial_index"} <= table.places.keys():
        return None
    for column in ("response", "responses"):  # the second is from before version 6.3
        if column in table.places and "question" not in table.places:
            table = _a_row_a_question(table, column)
    screens = ("trial_type", "task", "test_part")
    return replace(table, tool=Tool.owning("jsPsych", OWN, table, screens=screens))


def _a_row_a_question(table: Table, column: str) -> Table:
    """A page of several questions becomes a row for each, named in the new column 'question'."""
    index, texts = table.factor(column)
    pages = [_answers(text) for text in texts]
    if max(map(len, pages)) < 2:
        return table
    table, answer = table.repeated(index, np.array([len(page) for page in pages]))
    questions = [question for page in pages for question in page]
    answers = [text for page in pages for text in page.values()]
    return table.with_column(column, answer, answers).with_column("question", answer, questions)


def _answers(text: str) -> dict[str, str]:
    try:
        page = json.loads(text) if text.startswith("{") else {}
    except (ValueError, RecursionError):
        page = {}
    return {question: _cell(answer) for question, answer in page.items()} or {"": text}
