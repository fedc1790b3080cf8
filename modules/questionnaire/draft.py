"""The key as the page holds it: its rows are a setting, and naming its file accepts them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from likertnorms.core.data.questionnaire.columns import Columns
from likertnorms.core.data.questionnaire.key import Key, KeyRow, rows_of_lines
from likertnorms.core.settings import ScoreSettings
from likertnorms.core.settings.questionnaire import KEY_FILE

from ..wiring import Editable


@dataclass(frozen=True)
class Draft:
    settings: Editable[ScoreSettings]  # of which `key` and `key_row` are read
    columns: Callable[[], Columns | None]

    def lines(self) -> tuple[str, ...]:
        """Until the key is edited or accepted, it is the guess from the columns' names."""
        columns = self.columns()
        return self.settings().key_row or (columns.guess.lines() if columns else ())

    def rows(self) -> list[KeyRow]:
        return rows_of_lines(self.lines())

    def key(self) -> Key:
        return Key.of(self.rows())

    def is_accepted(self) -> bool:
        return bool(self.settings().key and self.key().items)

    def accept(self) -> None:
        if self.key().items:
            self.settings.change(key=self.settings().key or KEY_FILE, key_row=self.lines())

    def suggest(self, key: Key) -> None:
        """Take this key in place of a mere guess."""
        columns = self.columns()
        if not columns or self.lines() == columns.guess.lines():
            self.settings.change(key=self.settings().key, key_row=key.lines())

    def edit(self, rows: Iterable[KeyRow], **more: Any) -> None:
        """An edited key waits to be accepted again."""
        lines = tuple(row.line() for row in rows)
        if lines != self.lines() or more:
            self.settings.change(key=None, key_row=lines, **more)

    def set_cells(self, items: Iterable[str], **cells: Any) -> None:
        rows = {row.item: row for row in self.rows()}
        rows |= {item: rows.get(item, KeyRow(item, ""))._replace(**cells) for item in items}
        self.edit(rows.values())
